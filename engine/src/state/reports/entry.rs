//! Reading a `dependsOn`.

use std::num::NonZeroU64;

use wakegraph_protocol::Dependency;

use super::kind::{self, Seen};
use crate::document::json::Json;
use crate::graph::View;
use crate::model::{EdgeId, Key, Kind, Namespaces, Pick, Selector, Str, Version, uid_hash};

/// The most entries in one `dependsOn`.
const MAX_ENTRIES: usize = 10_000;

/// A checked `dependsOn`.
pub(in crate::state) struct Report(pub(super) Vec<Entry>);

pub(super) struct Entry {
    kind: Kind,
    cluster: Option<Str>,
    namespace: Option<Str>,
    pick: Pick,
    pub(super) read: Read,
}

/// What the reconcile found.
#[derive(PartialEq)]
pub(super) enum Read {
    Unsaid,
    Absent,
    /// With the uid hashed as in [`State`](crate::model::State).
    At(Version, Option<NonZeroU64>),
}

impl Report {
    pub(in crate::state) fn parse(entries: &[Dependency], seen: &Seen) -> Result<Self, String> {
        if entries.len() > MAX_ENTRIES {
            return Err(format!(
                "dependsOn has {} entries, and the limit is {MAX_ENTRIES}",
                entries.len()
            ));
        }
        let entries = entries.iter().enumerate().map(|(index, entry)| {
            Entry::parse(entry, seen).map_err(|message| format!("dependsOn[{index}]: {message}"))
        });
        entries.collect::<Result<_, _>>().map(Self)
    }
}

/// An empty string counts as absent.
fn given(field: &Option<String>) -> Option<&str> {
    field.as_deref().filter(|text| !text.is_empty())
}

impl Entry {
    fn parse(entry: &Dependency, seen: &Seen) -> Result<Self, String> {
        let kind = kind::parse(&entry.kind, given(&entry.group), seen)?;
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
            (Some(version), false) => {
                let uid = given(&entry.uid).map(uid_hash);
                Read::At(Version::parse(version), uid)
            }
            (None, true) => Read::Absent,
            (None, false) => Read::Unsaid,
        };
        // A reconcile may well look for an impossible name that a user wrote, but it finds none.
        if let (Pick::Name(name), Read::At(..)) = (&pick, &read)
            && kind.namespaced().is_some()
            && name.contains('/')
        {
            return Err(format!("no {kind} is named {name:?}; give its namespace apart"));
        }
        let (cluster, namespace) = (given(&entry.cluster), given(&entry.namespace));
        let is_illegal = |it: char| it == '*' || it.is_whitespace() || it.is_control();
        if let Some(name) = cluster.filter(|&name| name != "*" && name.contains(is_illegal)) {
            return Err(format!("no cluster can be named {name:?}"));
        }
        Ok(Self {
            kind,
            cluster: cluster.map(Str::from),
            namespace: namespace.map(Str::from),
            pick,
            read,
        })
    }

    pub(super) fn key(&self, edge: EdgeId, source: View<'_>) -> Key {
        let cluster = self.cluster.as_deref().unwrap_or(source.cluster());
        let namespace = self.namespace.as_deref().unwrap_or(source.namespace());
        Key {
            edge,
            kind: self.kind.clone(),
            cluster: (cluster != "*").then(|| cluster.into()),
            namespaces: Namespaces::of(&self.kind, if namespace == "*" { "" } else { namespace }),
            pick: self.pick.clone(),
            qualifier: None,
        }
    }
}
