//! Reported dependencies: what a reconcile says that it read.

mod entry;
mod kind;

use std::hash::BuildHasher;
use std::sync::Arc;

use entry::Read;
pub(super) use entry::Report;
pub(super) use kind::Seen;
use wakegraph_protocol::{DependencyReport, Reason};

use super::{Engine, work_mut};
use crate::graph::{Collection, ObjectId, View};
use crate::model::{
    Boundary, Error, Failure, Identity, Key, Kind, Namespaces, Pick, Qualifier, RuleName, Time,
    Version,
};
use crate::prepare::event::Scope;
use crate::queue::{Cause, Notes, Priority};

/// What filing a report found.
#[derive(Default)]
pub(super) struct Finding {
    /// The graph disagrees with what was read. The notes say where.
    pub(super) disputed: Option<Notes>,
    /// A new entry does not say what was read, so its target may have changed unseen.
    pub(super) unverified: Option<Notes>,
}

/// When a reconcile began, which decides how far the versions that it read can be compared.
#[derive(Clone, Copy)]
pub(super) enum Began {
    /// With the lease of this serial.
    Leased(u64),
    Unknown,
}

impl Engine {
    /// Takes the dependencies of a reconcile that holds no lease. They are ignored for an object
    /// that is not the controller's.
    pub fn report(
        &mut self,
        controller: &str,
        report: &DependencyReport,
        now: Time,
    ) -> Result<(), Error> {
        let work = self.work(controller)?;
        let queue = work.registration.queue;
        let seen = Seen(&self.collections, &work.rule.objects.boundary);
        let entries = Report::parse(&report.depends_on, &seen).map_err(Error::Invalid)?;
        let Some(id) = self.graph.find(&Identity::from(&report.object)).map(|it| it.id) else {
            return Ok(());
        };
        self.membership.mark_known(id, queue);
        let Finding { disputed, unverified } =
            self.file_report(controller, id, &entries, Began::Unknown);
        for notes in [unverified, disputed].into_iter().flatten() {
            self.wake_each(controller, &[id], Priority::Ordinary, &notes, now);
        }
        Ok(())
    }

    /// Replaces an object's reported dependencies, and holds what was read against the graph.
    pub(super) fn file_report(
        &mut self,
        controller: &str,
        id: ObjectId,
        report: &Report,
        began: Began,
    ) -> Finding {
        let (work, source) = (&self.controllers[controller], self.graph.view(id));
        let (edge, mut finding) = (work.rule.reported, Finding::default());
        if !source.passes(&work.rule.objects) {
            return finding;
        }
        let previous = self.graph.report(id, edge);
        let counted = work.disputes.get(&id).map_or(&[][..], Vec::as_slice);
        let (mut keys, mut disputes) = (Vec::new(), Vec::new());
        let boundary = &work.rule.objects.boundary;
        let mut outside = None;
        for entry in &report.0 {
            // A worker may well have read something outside, so the rest of its report stands.
            let Some(key) = boundary.narrow(entry.key(edge, source)) else {
                outside = Some(entry);
                continue;
            };
            let is_new = previous.binary_search_by(|&it| self.graph.key(it).cmp(&key)).is_err();
            if is_new && entry.read == Read::Unsaid {
                let bare = || Notes::of(Cause::bare(Reason::Reported));
                let notes = finding.unverified.get_or_insert_with(bare);
                self.note_kind(&key.kind, key.cluster.as_ref(), notes);
            }
            if let Some((hash, notes)) = self.dispute((&key, boundary), &entry.read, began) {
                // The retry carries the graph's version in `after`, so counting once is enough.
                if counted.binary_search(&hash).is_err() {
                    finding.disputed.get_or_insert_default().merge(&notes);
                }
                disputes.push(hash);
            }
            let is_filtered = work.rule.filters_of(&key.kind).next().is_some();
            let is_exempt = is_filtered && !self.holds_as_read((&key, boundary), &entry.read);
            keys.push(if is_exempt { key.qualified(Qualifier::Unfiltered) } else { key });
        }
        if let Some(kind) = outside.map(|entry| entry.key(edge, source).kind) {
            let rule = RuleName::Controller(work.rule.name.clone());
            let message = format!("dependsOn: no {kind} outside {boundary} can wake it");
            self.count_failures(id, vec![Failure { rule, message }]);
        }
        keys.sort_unstable();
        keys.dedup();
        disputes.sort_unstable();
        if self.graph.put_report(id, edge, keys) {
            self.unsaved.reports.insert((id, edge));
        }
        let remembered = &mut work_mut(&mut self.controllers, controller).disputes;
        if disputes.is_empty() {
            remembered.remove(&id);
        } else {
            remembered.insert(id, disputes);
        }
        finding
    }

    /// Whether the graph holds what was read, as far as that is known. A filter compares each change
    /// with the graph, so it could otherwise hide one that is news to the worker.
    fn holds_as_read(&self, (key, boundary): (&Key, &Boundary), read: &Read) -> bool {
        if *read == Read::Unsaid {
            return true;
        }
        let (mut exists, mut differs) = (false, false);
        self.picked_within(key, boundary, |object| {
            exists = true;
            differs |= self.may_be_outdated(read, object, Began::Unknown);
        });
        !differs && exists == (*read != Read::Absent)
    }

    fn picked_within<'g>(
        &'g self,
        key: &Key,
        boundary: &Boundary,
        mut visit: impl FnMut(View<'g>),
    ) {
        self.graph.picked(key, |object| {
            if object.is_within(boundary) {
                visit(object);
            }
        });
    }

    /// How the graph disagrees with `read`: a hash of the disagreement, and notes for the retry.
    fn dispute(
        &self,
        (key, boundary): (&Key, &Boundary),
        read: &Read,
        began: Began,
    ) -> Option<(u64, Notes)> {
        let (mut exists, mut differing) = (false, None);
        if *read == Read::Unsaid {
            return None;
        }
        self.picked_within(key, boundary, |object| {
            exists = true;
            if self.may_be_outdated(read, object, began) {
                differing = object.state().map(|state| (object, &state.version));
            }
        });
        let (notes, held) = match (differing, read) {
            (Some((object, version)), _) => {
                let change = Some((object.identity(), version.clone()));
                let mut notes =
                    Notes::of(Arc::new(Cause { reason: Reason::Reported, watch: None, change }));
                version.number().inspect(|&version| notes.raise(object.collection(), version));
                (notes, Some(version.to_string()))
            }
            (None, Read::At(..)) if !exists && (self.is_known(key) || self.is_not_served(key)) => {
                (self.deletion_notes(key), None)
            }
            _ => return None,
        };
        let read = if let Read::At(at, uid) = read { Some((at.to_string(), uid)) } else { None };
        let disagreement = (key, read, held, self.leases_before_rewind);
        Some((foldhash::fast::FixedState::default().hash_one(disagreement), notes))
    }

    /// Whether `object`, as the graph holds it, may be newer than what was read.
    fn may_be_outdated(&self, read: &Read, object: View<'_>, began: Began) -> bool {
        let (Read::At(version, uid), Some(held)) = (read, object.state()) else { return true };
        let rewound = matches!(began, Began::Leased(serial) if serial < self.leases_before_rewind);
        if rewound || uid.zip(held.uid).is_some_and(|(read, held)| read != held) {
            return true;
        }
        match (version, &held.version, began) {
            (_, Version::Absent, _) => false,
            // The graph lags, and the change will wake the object when it comes. But none will
            // come if its kind has passed that version, which then belongs to another history.
            (Version::Number(read), Version::Number(held), Began::Leased(_)) if read > held => {
                self.collections.get(&**object.collection()).is_some_and(|it| it.newest >= *read)
            }
            (read, held, _) => read != held,
        }
    }

    /// At the end of a watch's list, or of the first snapshot of `scope`, wakes the objects that may
    /// have read something that is not in it. The graph never knew that, so no event tells. Under
    /// `reported` that is every reader, since the list's own events may have been filtered out.
    pub(super) fn wake_early_readers(
        &mut self,
        scope: &Scope,
        is_list: bool,
        version: &Version,
        now: Time,
    ) {
        let (cluster, kind) = (scope.cluster.as_str().into(), Kind::from(&scope.kind));
        let listed = Arc::new(Collection { cluster, kind });
        if !is_list && self.collections.get(&*listed).is_some_and(|it| !it.unlisted) {
            return;
        }
        // Usually nobody has read the kind yet, and then no report is looked at.
        let is_read = self.graph.references().any(|it| {
            it.kind == listed.kind
                && it.cluster.as_ref().is_none_or(|cluster| *cluster == listed.cluster)
                && self.controllers.reporting(it.edge).is_some()
        });
        if !is_read {
            return;
        }
        let is_unsure = |key: &Key| {
            self.controllers.reporting(key.edge).is_some_and(|work| {
                self.graph.dangles_within(key, &work.rule.objects.boundary)
                    || work.rule.filters_of(&key.kind).next().is_some()
            })
        };
        let may_have_gone = |key: &Key| {
            let elsewhere = matches!(
                (&key.namespaces, &scope.namespace),
                (Namespaces::One(read), Some(listed)) if read.as_str() != listed.as_str()
            );
            key.kind == listed.kind
                && key.cluster.as_ref().is_none_or(|it| *it == listed.cluster)
                && !elsewhere
                && (!matches!(key.pick, Pick::Name(_)) || is_unsure(key))
        };
        let readers = self.graph.reporters().filter(|&(id, edge)| {
            self.graph.report(id, edge).iter().any(|&key| may_have_gone(self.graph.key(key)))
        });
        let mut readers: Vec<_> = readers.collect();
        readers.sort_by_key(|(_, edge)| *edge);
        let mut notes = Notes::of(Cause::bare(Reason::Reported));
        version.number().inspect(|&version| notes.raise(&listed, version));
        for readers in readers.chunk_by(|a, b| a.1 == b.1) {
            let Some(work) = self.controllers.reporting(readers[0].1) else { continue };
            let ids: Vec<_> = readers.iter().map(|(id, _)| *id).collect();
            self.wake_each(&work.rule.name.clone(), &ids, Priority::Ordinary, &notes, now);
        }
    }

    /// Notes for an object that was read and that the graph lacks. If it was deleted, that was at
    /// or before its kind's newest version.
    fn deletion_notes(&self, key: &Key) -> Notes {
        let mut notes = Notes::of(Cause::bare(Reason::Reported));
        if let Some(cluster) = key.cluster.clone() {
            let collection = Arc::new(Collection { cluster, kind: key.kind.clone() });
            let newest = self.collections.get(&collection).map(|it| it.newest);
            newest.filter(|&it| it > 0).inspect(|&newest| notes.raise(&collection, newest));
        }
        notes
    }

    /// Whether an object or a snapshot of the key's kind has come from its cluster.
    pub(crate) fn is_known(&self, key: &Key) -> bool {
        match key.cluster.clone() {
            Some(cluster) => {
                self.collections.contains_key(&Collection { cluster, kind: key.kind.clone() })
            }
            None => self.collections.of_kind(&key.kind).next().is_some(),
        }
    }

    /// Drops an object's reports for the controllers whose object it no longer is.
    pub(super) fn lapse_reports(&mut self, id: ObjectId) {
        let edges: Vec<_> = self.graph.reports(id).map(|(edge, _)| edge).collect();
        for edge in edges {
            if let Some(work) = self.controllers.reporting(edge) {
                if self.graph.view(id).passes(&work.rule.objects) {
                    continue;
                }
                let name = work.rule.name.clone();
                work_mut(&mut self.controllers, &name).disputes.remove(&id);
            }
            self.graph.put_report(id, edge, Vec::new());
            self.unsaved.reports.insert((id, edge));
        }
    }
}
