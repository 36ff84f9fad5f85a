//! What differs from what the Pods were given.

use super::{Doubt, Look, may_return};
use crate::model::mix;
use crate::restart::config::Keys;
use crate::restart::record::{Pending, Readings};
use crate::restart::view::Found;

impl Look<'_> {
    /// Stores what is read for the first time, notes what differs, and gives what a new Pod gets.
    pub(super) fn note_changes(&mut self) -> Readings {
        let (away, given): (Readings, Readings) = std::mem::take(&mut self.record.given)
            .into_iter()
            .partition(|it| may_return(&it.0, self.seen, self.context));
        let (record, now) = (&mut self.record, self.context.now);
        let is_new = self.seen.workload.created > self.context.applied;
        record.given = away;
        let mut current = Readings::new();
        let (mut keys, mut hash) = (Keys::new(), 0);
        for (source, found) in &self.seen.config {
            let (old, new) = match (given.get(source), found) {
                (Some(old), Found::Read(new) | Found::Stale(new)) => (old, new),
                (Some(old), _) => (old, old),
                (None, Found::Read(new) | Found::Gone(new)) => (new, new),
                // What a watch has yet to bring may be from before the rule.
                (None, Found::Stale(new)) if is_new => (new, new),
                (None, _) => continue,
            };
            current.insert(source.clone(), new.clone());
            let changed = new.changed_since(old);
            if changed.is_empty() {
                record.given.insert(source.clone(), new.clone());
                continue;
            }
            hash = changed.iter().fold(hash, |all, key| {
                mix(all ^ new.keys.get(key).copied().flatten().unwrap_or(0), key)
            });
            record.given.insert(source.clone(), new.before(&changed, old));
            keys.insert(source.clone(), changed);
        }
        record.pending = match record.pending.take() {
            _ if keys.is_empty() && !record.is_owed => None,
            Some(old) if old.noticed.1 == hash => Some(Pending { keys, ..old }),
            old => {
                let since = old.map_or(now, |it| it.since);
                Some(Pending { keys, since, noticed: (now, hash), is_uncovered: false })
            }
        };
        current
    }

    /// Counts as given the changes that the workload's own new template rolls out.
    pub(super) fn write_off(&mut self, current: &Readings) -> Result<(), Doubt> {
        let (Some(pending), Some(template)) = (&self.record.pending, &self.record.new_template)
        else {
            return Ok(());
        };
        let noticed = pending.noticed.0;
        let mut sources = pending.keys.keys();
        if pending.is_uncovered
            || !sources.any(|it| template.may_cover(&current[it].version, noticed))
        {
            return Ok(());
        }
        let (live, cluster) = (self.confirmed()?, self.context.cluster);
        let Some(holder) = &live[&self.seen.holder.to_ref(cluster)] else { return Ok(()) };
        let holder = (holder, &self.seen.workload);
        let (covered, keys): (Keys, Keys) =
            pending.keys.clone().into_iter().partition(|(it, _)| {
                let changed = live.get(&it.to_ref(cluster));
                changed.is_some_and(|changed| template.covers(holder, changed.as_ref(), noticed))
            });
        let is_left = !keys.is_empty() || self.record.is_owed;
        self.record.pending =
            is_left.then(|| Pending { keys, is_uncovered: true, ..pending.clone() });
        if !covered.is_empty() {
            self.record.given.extend(covered.keys().map(|it| (it.clone(), current[it].clone())));
            self.record.rolled_out = Some((self.context.now, covered));
        }
        Ok(())
    }
}
