//! The reconciles that a side owes.
//!
//! A change puts each object that it concerns in debt. Only a reconcile of that object that is as new
//! as the change pays, so a side may merge wakes but cannot drop one. A deletion is paid by a
//! reconcile that finds the object gone, which also pays all else that the object owed.

use std::collections::hash_map::Entry::Occupied;

use anyhow::{Context, Result};
use foldhash::HashMap;

use super::journal::Entry;
use super::object::{Change, Id, Resource, Sort};

#[derive(Default)]
pub(super) struct Ledger {
    /// It holds only the objects that owe something, oldest debt first.
    debts: HashMap<Id, Vec<Debt>>,
    /// By version, the changes for which a reconcile is owed.
    open: HashMap<u64, Open>,
    /// When the last debt was paid.
    pub(super) paid_at: u64,
    pub(super) reconciles: usize,
    /// While latency is measured: the seconds from each change to the last reconcile that it caused.
    pub(super) latencies: Option<Vec<(Sort, f64)>>,
}

struct Debt {
    version: u64,
    /// Which of a journal's versions must reach that. It is `None` for a deletion.
    column: Option<usize>,
}

struct Open {
    sort: Sort,
    debts: usize,
    sent_at: u64,
    paid_at: u64,
}

impl Ledger {
    /// For how many changes a reconcile is still owed.
    pub(super) fn backlog(&self) -> usize {
        self.open.len()
    }

    pub(super) fn charge(&mut self, Change { sort, object, wakes }: &Change, sent_at: u64) {
        let (sort, version) = (*sort, object.version);
        let column = match object.resource {
            _ if sort == Sort::Deletion => None,
            Resource::Pod | Resource::Backup(_) => Some(0),
            Resource::Secret => Some(1),
            Resource::ConfigMap => Some(2),
        };
        for &id in wakes {
            self.debts.entry(id).or_default().push(Debt { version, column });
        }
        if !wakes.is_empty() {
            self.open.insert(version, Open { sort, debts: wakes.len(), sent_at, paid_at: 0 });
        }
    }

    /// Takes a line of a side's journal.
    pub(super) fn credit(&mut self, line: &str) -> Result<()> {
        let entry = Entry::parse(line).with_context(|| format!("{line:?} is not a reconcile"))?;
        self.reconciles += 1;
        let Some(mut debts) = self.debts.remove(&entry.id) else { return Ok(()) };
        let deleted = debts.last().is_some_and(|debt| debt.column.is_none());
        let is_paid = |debt: &mut Debt| match entry.versions {
            Some(versions) => debt.column.is_some_and(|column| versions[column] >= debt.version),
            None => deleted,
        };
        debts.extract_if(.., is_paid).for_each(|debt| self.pay(debt.version, entry.time));
        if !debts.is_empty() {
            self.debts.insert(entry.id, debts);
        }
        Ok(())
    }

    fn pay(&mut self, version: u64, time: u64) {
        self.paid_at = self.paid_at.max(time);
        let Occupied(mut open) = self.open.entry(version) else { unreachable!("it has a debt") };
        let change = open.get_mut();
        (change.debts, change.paid_at) = (change.debts - 1, change.paid_at.max(time));
        if change.debts == 0 {
            let Open { sort, sent_at, paid_at, .. } = open.remove();
            if let Some(latencies) = &mut self.latencies {
                latencies.push((sort, seconds(sent_at, paid_at)));
            }
        }
    }
}

/// The time between two readings of the journal's clock.
pub(super) fn seconds(from: u64, to: u64) -> f64 {
    (to as f64 - from as f64) / 1e6
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compare::object::{Body, Object};

    fn change(sort: Sort, resource: Resource, version: u64, wakes: &[&str]) -> Change {
        let body = Body::Json(bytes::Bytes::new());
        let object = Object { resource, index: 0, id: Id::default(), version, body };
        Change { sort, object, wakes: wakes.iter().map(Id::of).collect() }
    }

    fn backlog_after(ledger: &mut Ledger, line: &str) -> usize {
        ledger.credit(line).unwrap();
        ledger.backlog()
    }

    #[test]
    fn only_a_reconcile_of_that_object_that_is_as_new_as_a_change_pays() {
        let mut ledger = Ledger::default();
        for version in [7, 8, 9] {
            ledger.charge(&change(Sort::Status, Resource::Pod, version, &["shop/a"]), 0);
        }
        assert_eq!(backlog_after(&mut ledger, "shop/a 8 50 50 100"), 1);
        assert_eq!(backlog_after(&mut ledger, "shop/b 9 0 0 110"), 1);
        assert_eq!(backlog_after(&mut ledger, "shop/a 9 0 0 120"), 0);
        assert_eq!(backlog_after(&mut ledger, "shop/a 9 0 0 130"), 0);
        assert_eq!((ledger.paid_at, ledger.reconciles), (120, 4));
    }

    #[test]
    fn a_secrets_change_has_arrived_when_the_last_of_its_users_has_it() {
        let mut ledger = Ledger { latencies: Some(Vec::new()), ..Ledger::default() };
        ledger.charge(&change(Sort::Dependency, Resource::Secret, 7, &["shop/a", "shop/b"]), 0);
        assert_eq!(backlog_after(&mut ledger, "shop/a 0 7 0 2000000"), 1);
        assert_eq!(backlog_after(&mut ledger, "shop/b 8 6 8 500000"), 1);
        // Each operator has a journal of its own, so lines may come out of order.
        assert_eq!(backlog_after(&mut ledger, "shop/b 0 7 0 1000000"), 0);
        assert_eq!(ledger.latencies.unwrap(), [(Sort::Dependency, 2.0)]);
    }

    #[test]
    fn finding_an_object_gone_pays_only_once_it_is_deleted_and_nothing_else_pays_for_that() {
        let mut ledger = Ledger::default();
        ledger.charge(&change(Sort::Dependency, Resource::ConfigMap, 7, &["shop/a"]), 0);
        assert_eq!(backlog_after(&mut ledger, "shop/a gone 0 0 100"), 1);
        ledger.charge(&change(Sort::Deletion, Resource::Pod, 8, &["shop/a"]), 0);
        assert_eq!(backlog_after(&mut ledger, "shop/a 9 0 0 110"), 2);
        assert_eq!(backlog_after(&mut ledger, "shop/a gone 0 0 120"), 0);
    }
}
