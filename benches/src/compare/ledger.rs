//! The reconciles that a side owes.
//!
//! A change puts each Pod that it concerns in debt. Only a reconcile of that Pod that is as new as
//! the last change pays, so a side may merge wakes but cannot drop one.

use std::sync::Arc;

use anyhow::{Context, Result};
use foldhash::HashMap;

use super::journal::Entry;
use crate::workload::{Kind, Object};

pub(super) struct Ledger {
    pods: Arc<HashMap<String, usize>>,
    /// By Pod and then by kind, the version that a reconcile must reach. 0 is none.
    debts: Vec<[u64; 2]>,
    /// How many of the debts are not 0.
    pub(super) owed: usize,
    /// When the last debt was paid.
    pub(super) paid_at: u64,
    pub(super) reconciles: usize,
    /// While latency is measured: by Pod, the Secret's version and the time of each reconcile.
    history: Option<HashMap<usize, Vec<(u64, u64)>>>,
}

impl Ledger {
    pub(super) fn new(pods: Arc<HashMap<String, usize>>) -> Self {
        let debts = vec![[0; 2]; pods.len()];
        Self { pods, debts, owed: 0, paid_at: 0, reconciles: 0, history: None }
    }

    pub(super) fn charge(&mut self, change: &Object) {
        for debts in &mut self.debts[change.pods()] {
            let old = std::mem::replace(&mut debts[change.kind as usize], change.version);
            self.owed += usize::from(old == 0);
        }
    }

    /// Takes a line of a side's journal.
    pub(super) fn credit(&mut self, line: &str) -> Result<()> {
        let entry = Entry::parse(line).with_context(|| format!("{line:?} is not a reconcile"))?;
        let &pod = self.pods.get(entry.pod).with_context(|| format!("no Pod {}", entry.pod))?;
        self.reconciles += 1;
        for (debt, version) in self.debts[pod].iter_mut().zip(entry.versions) {
            if (1..=version).contains(debt) {
                *debt = 0;
                self.owed -= 1;
                self.paid_at = self.paid_at.max(entry.time);
            }
        }
        if let Some(history) = &mut self.history {
            let version = entry.versions[Kind::Secret as usize];
            history.entry(pod).or_default().push((version, entry.time));
        }
        Ok(())
    }

    pub(super) fn keep_history(&mut self) {
        self.history = Some(HashMap::default());
    }

    /// When the last of a Secret's Pods was first reconciled with this change.
    pub(super) fn reached_all(&self, secret: &Object) -> Option<u64> {
        secret.pods().try_fold(0, |latest, pod| {
            let mut reconciles = self.history.as_ref()?.get(&pod)?.iter();
            let &(_, time) = reconciles.find(|(version, _)| *version >= secret.version)?;
            Some(time.max(latest))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ledger() -> Ledger {
        Ledger::new(Arc::new((0..20).map(|pod| (format!("shop/{pod}"), pod)).collect()))
    }

    fn change(kind: Kind, index: usize, version: u64) -> Object {
        Object { kind, index, version, body: bytes::Bytes::new() }
    }

    #[test]
    fn only_a_reconcile_after_the_last_change_pays() {
        let mut ledger = ledger();
        ledger.charge(&change(Kind::Pod, 3, 7));
        ledger.charge(&change(Kind::Pod, 3, 9));
        ledger.credit("shop/3 7 50 100").unwrap();
        ledger.credit("shop/4 9 0 110").unwrap();
        assert_eq!(ledger.owed, 1);
        ledger.credit("shop/3 9 0 120").unwrap();
        ledger.credit("shop/3 9 0 130").unwrap();
        assert_eq!((ledger.owed, ledger.paid_at), (0, 120));
    }

    #[test]
    fn a_secrets_change_has_arrived_when_the_last_of_its_pods_has_it() {
        let (mut ledger, secret) = (ledger(), change(Kind::Secret, 1, 7));
        ledger.keep_history();
        ledger.charge(&secret);
        ledger.credit("shop/19 8 6 50").unwrap();
        (10..19).for_each(|pod| ledger.credit(&format!("shop/{pod} 0 7 100")).unwrap());
        assert_eq!((ledger.owed, ledger.reached_all(&secret)), (1, None));
        ledger.credit("shop/19 0 7 200").unwrap();
        ledger.credit("shop/10 0 7 300").unwrap();
        assert_eq!((ledger.owed, ledger.reached_all(&secret)), (0, Some(200)));
    }
}
