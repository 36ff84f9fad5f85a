//! Testing the pairs that keys select against their edge type's `match`.
//!
//! In doubt a pair matches: when the expression fails, and when a change of rules has yet to bring
//! one of its ends up to date.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use wakegraph_protocol::RuleFailures;

use super::{Budget, Cursor, Graph, View};
use crate::model::{EdgeId, Key, Matcher, Pairing, Projection, Qualifier, Role};

/// What one evaluation costs, in the units of a [`Budget`].
pub(crate) const MATCH_COST: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Matchers {
    by_edge: HashMap<EdgeId, Arc<dyn Matcher>>,
    /// Since the last `take_match_failures`, like the failures.
    evaluations: AtomicUsize,
    failures: Mutex<HashMap<EdgeId, RuleFailures>>,
}

impl Graph {
    pub(crate) fn set_matchers(&mut self, all: impl Iterator<Item = (EdgeId, Arc<dyn Matcher>)>) {
        self.matchers.by_edge = all.collect();
    }

    pub(crate) fn has_match(&self, edge: EdgeId) -> bool {
        self.matchers.by_edge.contains_key(&edge)
    }

    /// The cost of the evaluations since the last [`take_match_failures`](Self::take_match_failures).
    pub(crate) fn match_effort(&self) -> usize {
        self.matchers.evaluations.load(Ordering::Relaxed) * MATCH_COST
    }

    pub(crate) fn take_match_failures(&mut self) -> HashMap<EdgeId, RuleFailures> {
        *self.matchers.evaluations.get_mut() = 0;
        std::mem::take(self.matchers.failures.get_mut().unwrap_or_else(PoisonError::into_inner))
    }

    /// Tests one pair at each `match` of an object, so that a faulty expression shows even if no
    /// walk needs it yet.
    pub(crate) fn sample_matches(&self, object: View<'_>) {
        let mut last = None;
        for key in object.links().iter().map(|link| self.key(link.key)) {
            if key.source().is_some() && last.replace(key.edge) != Some(key.edge) {
                self.resume_picked(key, &mut Cursor::default(), &Budget::new(1), |_| ());
            }
        }
        for &(edge, _) in object.projections() {
            let mut first = None;
            self.selecting(edge, object, |key| first = first.or(self.keys.variants(key).next()));
            first.inspect(|&key| _ = self.accepts(self.key(key), object));
        }
    }

    /// Whether `target`, which `key` selects, also passes the `match`.
    pub(crate) fn accepts(&self, key: &Key, target: View<'_>) -> bool {
        let Some(qualifier) = key.qualifier.as_deref() else { return true };
        let Some(own) = target.projection(key.edge) else { return true };
        let matches = |source: &Projection| self.evaluate(key.edge, (source, own), target);
        match qualifier {
            Qualifier::Source(source) => matches(source),
            Qualifier::Untested(pairing) if pairing.role == Role::Source => pairing.takes(matches),
            Qualifier::Untested(_) | Qualifier::Unfiltered => true,
        }
    }

    /// Whether `source`, which is among the [`sources_of`](Self::sources_of) `key`, is one that the
    /// key stands for.
    pub(crate) fn is_source(&self, key: &Key, source: View<'_>) -> bool {
        let Some(pairing @ Pairing { role: Role::Target, .. }) = key.pairing() else { return true };
        let keys = source.links().iter().map(|link| self.key(link.key));
        let own = keys.filter(|it| it.selects_like(key)).filter_map(Key::source);
        pairing.takes(|target| own.clone().any(|it| self.evaluate(key.edge, (it, target), source)))
    }

    /// A failure is put down to the `tested` object.
    fn evaluate(&self, edge: EdgeId, pair: (&Projection, &Projection), tested: View<'_>) -> bool {
        let Some(matcher) = self.matchers.by_edge.get(&edge) else { return true };
        self.matchers.evaluations.fetch_add(1, Ordering::Relaxed);
        matcher.matches(pair.0, pair.1).unwrap_or_else(|message| {
            let mut all = self.matchers.failures.lock().unwrap_or_else(PoisonError::into_inner);
            let count = all.get(&edge).map_or(0, |it| it.count) + 1;
            all.insert(edge, RuleFailures::new(count, message, tested.to_ref()));
            true
        })
    }
}
