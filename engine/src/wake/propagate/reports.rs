//! Whom a change wakes among the objects that reported a dependency on it.

use smallvec::SmallVec;

use super::delta::Delta;
use super::side::Side;
use super::{Limits, Reached};
use crate::graph::{Graph, KeyId, ObjectId, View};
use crate::model::{Qualifier, Verdict};
use crate::rules::{Controller, Filter};

/// What one controller's reports see of the changed object in one state of the graph.
pub(super) struct Reporters {
    /// Those that hear of every change.
    unfiltered: Side,
    /// Those for which the controller's `reported` decides.
    filtered: Side,
    /// For each of its entries for the object's kind, what the `where` gave.
    verdicts: SmallVec<[Verdict; 2]>,
}

impl Reporters {
    pub(super) fn new(graph: &Graph, rule: &Controller, id: ObjectId, limits: Limits<'_>) -> Self {
        let object = graph.view(id);
        let verdict = |end| if object.exists() { object.verdict(end) } else { Verdict::False };
        let verdicts =
            SmallVec::from_iter(rule.filters_of(object.kind()).map(|it| verdict(&it.end)));
        let (mut unfiltered, mut filtered) = (Vec::new(), Vec::new());
        graph.picking(rule.reported, object, |key| {
            let is_exempt = graph.key(key).qualifier.as_deref() == Some(&Qualifier::Unfiltered);
            if is_exempt || verdicts.is_empty() { &mut unfiltered } else { &mut filtered }
                .push(key);
        });
        let side = |keys: &[KeyId]| sources(graph, rule, object, keys, limits.objects);
        Self { unfiltered: side(&unfiltered), filtered: side(&filtered), verdicts }
    }

    /// Those to wake, if this is the state before the change to `object`.
    pub(super) fn woken(
        &self,
        after: &Self,
        (rule, object): (&Controller, View<'_>),
        delta: &Delta,
    ) -> Reached {
        let mut wakes = [false; 3];
        let verdicts = self.verdicts.iter().zip(&after.verdicts);
        for (entry, (&old, &new)) in rule.filters_of(object.kind()).zip(verdicts) {
            let (was_in, is_in) = (old != Verdict::False, new != Verdict::False);
            let (leaves, enters) = (was_in && entry.on_leave, is_in && entry.on_enter);
            // As in a watch, it then leaves, enters and is updated all at once.
            let renewed = old != new || delta.replaced;
            let is_update = was_in && is_in && (renewed || delta.passes(Some(entry.filter)));
            wakes[0] |= leaves;
            wakes[1] |= (renewed && (leaves || enters)) || (is_update && entry.on_update);
            wakes[2] |= enters;
        }
        // What left through one key may be back through another, and so have stayed.
        wakes[0] |= wakes[1] && !after.filtered.keys.is_empty();

        let mut reached = Reached::default();
        let always = [true, delta.passes(Some(Filter::All)), true];
        for (old, new, wakes) in [
            (&self.unfiltered, &after.unfiltered, always),
            (&self.filtered, &after.filtered, wakes),
        ] {
            let sides = old.split(new).into_iter().zip(wakes).filter(|(_, wakes)| *wakes);
            sides.for_each(|(side, _)| reached.add(side.at(0)));
        }
        reached
    }
}

/// The controller's objects that have one of `keys`, or the keys if they are more than `most`.
fn sources(
    graph: &Graph,
    rule: &Controller,
    changed: View<'_>,
    keys: &[KeyId],
    most: usize,
) -> Side {
    let mut side = Side::default();
    side.objects
        .extend(keys.iter().flat_map(|&key| graph.sources(key)).take(most.saturating_add(1)));
    if side.objects.len() > most {
        side.objects.clear();
        side.keys.extend(keys.iter().map(|&key| graph.key(key).clone()));
    }
    // A dry run leaves the reports of objects that it takes from the controller.
    side.objects.retain(|&id| id != changed.id && graph.view(id).passes(&rule.objects));
    side.objects.sort_unstable();
    side.objects.dedup();
    side.keys.sort_unstable();
    side
}
