//! Reported dependencies: what a reconcile says that it read.

use std::hash::BuildHasher;
use std::sync::Arc;

use wakegraph_protocol::{Dependency, DependencyReport, Reason, kinds};

use super::{Engine, desk_mut};
use crate::Str;
use crate::error::Error;
use crate::facts::Version;
use crate::graph::{Collection, ObjectId, View};
use crate::identity::{Identity, Kind};
use crate::json::Json;
use crate::key::{EdgeId, Key, Namespaces, Pick};
use crate::queue::{Cause, Notes, Priority};
use crate::selector::Selector;
use crate::time::Time;

/// The most entries in one `dependsOn`.
const MAX_ENTRIES: usize = 10_000;

/// A checked `dependsOn`.
pub(super) struct Report(Vec<Entry>);

struct Entry {
    kind: Kind,
    cluster: Option<Str>,
    namespace: Option<Str>,
    pick: Pick,
    read: Read,
}

/// What the reconcile found.
#[derive(PartialEq)]
enum Read {
    Unsaid,
    Absent,
    At(Version),
}

/// What filing a report found.
#[derive(Default)]
pub(super) struct Finding {
    /// The graph disagrees with what was read. The notes say where.
    pub(super) disputed: Option<Notes>,
    /// A new entry does not say what was read, so its target may have changed unseen.
    pub(super) unverified: Option<Notes>,
}

impl Report {
    pub(super) fn parse(entries: &[Dependency]) -> Result<Self, String> {
        if entries.len() > MAX_ENTRIES {
            return Err(format!(
                "dependsOn has {} entries, and the limit is {MAX_ENTRIES}",
                entries.len()
            ));
        }
        let entries = entries.iter().enumerate().map(|(index, entry)| {
            Entry::parse(entry).map_err(|message| format!("dependsOn[{index}]: {message}"))
        });
        entries.collect::<Result<_, _>>().map(Self)
    }
}

/// An empty string counts as absent.
fn given(field: &Option<String>) -> Option<&str> {
    field.as_deref().filter(|text| !text.is_empty())
}

impl Entry {
    fn parse(entry: &Dependency) -> Result<Self, String> {
        let kind = match (given(&entry.group), entry.kind.split_once('.')) {
            _ if entry.kind.is_empty() => return Err("kind is empty".into()),
            (Some(group), _) => Kind::new(group, &entry.kind),
            (None, Some((kind, group))) => Kind::new(group, kind),
            (None, None) => {
                Kind::new(kinds::by_name(&entry.kind).map_or("", |it| it.group), &entry.kind)
            }
        };
        let pick = match (given(&entry.name), &entry.selector) {
            (Some(name), None) => Pick::Name(name.into()),
            (None, Some(selector)) => {
                Pick::Labels(Selector::from_json(&Json::from_value(selector))?)
            }
            _ => return Err("give either a name or a selector".into()),
        };
        let read = match (given(&entry.resource_version), entry.absent) {
            _ if !matches!(pick, Pick::Name(_)) => Read::Unsaid,
            (Some(_), true) => {
                return Err("give either a resourceVersion or absent, not both".into());
            }
            (Some(version), false) => Read::At(Version::parse(version)),
            (None, true) => Read::Absent,
            (None, false) => Read::Unsaid,
        };
        let (cluster, namespace) = (given(&entry.cluster), given(&entry.namespace));
        Ok(Self {
            kind,
            cluster: cluster.map(Str::from),
            namespace: namespace.map(Str::from),
            pick,
            read,
        })
    }

    fn key(&self, edge: EdgeId, source: View<'_>) -> Key {
        let cluster = self.cluster.as_deref().unwrap_or(source.cluster());
        let namespace = self.namespace.as_deref().unwrap_or(source.namespace());
        Key {
            edge,
            kind: self.kind.clone(),
            cluster: (cluster != "*").then(|| cluster.into()),
            namespaces: Namespaces::of(&self.kind, if namespace == "*" { "" } else { namespace }),
            pick: self.pick.clone(),
        }
    }
}

impl Read {
    /// Whether an object that the graph holds at `version` shows this read to be out of date.
    fn is_behind(&self, version: &Version) -> bool {
        match (self, version) {
            (Self::Absent, _) => true,
            (Self::Unsaid, _) | (_, Version::Absent) => false,
            (Self::At(Version::Number(read)), Version::Number(held)) => read < held,
            // These have no order. In doubt, wake.
            (Self::At(read), held) => read != held,
        }
    }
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
        self.desk(controller)?;
        let entries = Report::parse(&report.depends_on).map_err(Error::Invalid)?;
        let Some(id) = self.graph.find(&Identity::from(&report.object)).map(|it| it.id) else {
            return Ok(());
        };
        let Finding { disputed, unverified } = self.file_report(controller, id, &entries);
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
    ) -> Finding {
        let (desk, source) = (&self.desks[controller], self.graph.view(id));
        let (edge, mut finding) = (desk.rule.reported, Finding::default());
        if !source.passes(&desk.rule.objects) {
            return finding;
        }
        let previous = self.graph.report(id, edge);
        let counted = desk.disputes.get(&id).map_or(&[][..], Vec::as_slice);
        let (mut keys, mut disputes) = (Vec::new(), Vec::new());
        for entry in &report.0 {
            let key = entry.key(edge, source);
            let is_new = previous.binary_search_by(|&it| self.graph.key(it).cmp(&key)).is_err();
            if is_new && entry.read == Read::Unsaid {
                let bare = || Notes::of(Cause::bare(Reason::Reported));
                let notes = finding.unverified.get_or_insert_with(bare);
                self.note_kind(&key.kind, key.cluster.as_ref(), notes);
            }
            if let Some((hash, notes)) = self.dispute(&key, &entry.read) {
                // The retry carries the graph's version in `after`, so counting once is enough.
                if counted.binary_search(&hash).is_err() {
                    finding.disputed.get_or_insert_default().merge(&notes);
                }
                disputes.push(hash);
            }
            keys.push(key);
        }
        keys.sort_unstable();
        keys.dedup();
        disputes.sort_unstable();
        if self.graph.put_report(id, edge, keys) {
            self.unsaved.reports.insert((id, edge));
        }
        let remembered = &mut desk_mut(&mut self.desks, controller).disputes;
        if disputes.is_empty() {
            remembered.remove(&id);
        } else {
            remembered.insert(id, disputes);
        }
        finding
    }

    /// How the graph disagrees with `read`: a hash of the disagreement, and notes for the retry.
    fn dispute(&self, key: &Key, read: &Read) -> Option<(u64, Notes)> {
        let (mut exists, mut ahead) = (false, None);
        if *read == Read::Unsaid {
            return None;
        }
        self.graph.picked(key, |object| {
            exists = true;
            let version =
                object.state().map(|state| &state.version).filter(|it| read.is_behind(it));
            ahead = version.map(|version| (object, version)).or(ahead);
        });
        let (notes, held) = match (ahead, read) {
            (Some((object, version)), _) => {
                let change = Some((object.identity(), version.clone()));
                let mut notes =
                    Notes::of(Arc::new(Cause { reason: Reason::Reported, watch: None, change }));
                version.number().inspect(|&version| notes.raise(object.collection(), version));
                (notes, Some(version.to_string()))
            }
            (None, Read::At(_)) if !exists && self.is_known(key) => {
                (self.deletion_notes(key), None)
            }
            _ => return None,
        };
        let read = if let Read::At(version) = read { version.to_string() } else { String::new() };
        Some((foldhash::fast::FixedState::default().hash_one((key, read, held)), notes))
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
            None => self.collections.keys().any(|collection| collection.kind == key.kind),
        }
    }

    /// Drops an object's reports for the controllers whose object it no longer is.
    pub(super) fn lapse_reports(&mut self, id: ObjectId) {
        let edges: Vec<_> = self.graph.reports(id).map(|(edge, _)| edge).collect();
        for edge in edges {
            let desk = self.desks.values_mut().find(|desk| desk.rule.reported == edge);
            if let Some(desk) = desk {
                if self.graph.view(id).passes(&desk.rule.objects) {
                    continue;
                }
                desk.disputes.remove(&id);
            }
            self.graph.put_report(id, edge, Vec::new());
            self.unsaved.reports.insert((id, edge));
        }
    }
}
