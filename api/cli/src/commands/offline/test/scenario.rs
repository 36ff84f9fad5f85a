//! Scenario files. Anything unknown is refused, since a misspelt expectation would pass.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wakegraph_engine::Time;
use wakegraph_protocol::{DEFAULT_CLUSTER, Dependency, GroupKind, ObjectRef};

use super::super::source::{self, SourceLine};
use super::super::warn;
use crate::bundle::{Document, file_name};
use crate::rule_files;

const ACTIONS: [&str; 6] = ["apply", "delete", "snapshot", "rules", "restart", "clock"];
const STEP_FIELDS: [&str; 6] = ["note", "cluster", "wakes", "may", "hold", "reports"];

pub(super) struct Scenario {
    pub(super) name: Option<String>,
    pub(super) rules: Vec<Document>,
    pub(super) steps: Vec<Step>,
}

pub(super) struct Step {
    pub(super) place: SourceLine,
    pub(super) note: Option<String>,
    pub(super) cluster: String,
    pub(super) action: Option<Action>,
    pub(super) hold: bool,
    pub(super) reports: BTreeMap<String, BTreeMap<String, Vec<Dependency>>>,
    pub(super) wakes: Keys,
    /// `None` allows every wake.
    pub(super) may: Option<Keys>,
}

pub(super) enum Action {
    Events(Vec<Document>),
    Snapshot {
        kind: GroupKind,
        namespace: Option<String>,
        list: Document,
    },
    Rules(Vec<Document>),
    Restart,
    /// Sets the wall clock.
    Clock(SystemTime),
}

/// By controller, the [`key`]s of objects.
pub(super) type Keys = BTreeMap<String, BTreeSet<String>>;

/// `[namespace/]name[@cluster]`
pub(super) fn key(object: &ObjectRef) -> String {
    let ObjectRef { namespace, name, cluster, .. } = object;
    let slash = if namespace.is_empty() { "" } else { "/" };
    shortest(&format!("{namespace}{slash}{name}@{cluster}"))
}

fn shortest(key: &str) -> String {
    key.strip_suffix(&format!("@{DEFAULT_CLUSTER}")).unwrap_or(key).to_owned()
}

/// One scenario for each document. Rules are passed over, as they are kept beside their scenarios.
pub(super) fn read(file: &Path) -> Vec<Result<Scenario>> {
    let documents = match source::read(file) {
        Ok(documents) => documents,
        Err(error) => return vec![Err(error)],
    };
    if documents.is_empty() {
        warn(format_args!("{} is empty", file_name(file)));
    }
    let folder = file.parent().unwrap_or(Path::new(""));
    let nodes = documents.iter().map(|(value, place)| Node { value, place: place.clone() });
    nodes.filter(|node| !node.is_rules()).map(|node| scenario(&node, folder)).collect()
}

fn scenario(node: &Node, folder: &Path) -> Result<Scenario> {
    node.place.refuse_losses()?;
    node.allow("a scenario", &["name", "source", "rules", "steps"])?;
    let steps = node.get("steps").map(|it| it.items()).unwrap_or_default();
    if steps.is_empty() {
        return Err(node.place.error("a scenario needs `steps`"));
    }
    Ok(Scenario {
        name: node.read("name", Node::text)?,
        rules: node.read("rules", |it| rules(it, folder))?.unwrap_or_default(),
        steps: steps.iter().map(|it| step(it, folder)).collect::<Result<_>>()?,
    })
}

/// Each item is a rule, or the path of a file or a directory of rules.
fn rules(node: &Node, folder: &Path) -> Result<Vec<Document>> {
    let mut documents = Vec::new();
    for Node { value, place } in node.items() {
        match value.as_str() {
            Some(path) => {
                let read = rule_files::read(&[folder.join(path)]);
                documents.extend(read.with_context(|| place.to_string())?);
            }
            None => documents.push(place.document(value)),
        }
    }
    Ok(documents)
}

fn step(node: &Node, folder: &Path) -> Result<Step> {
    node.allow("a step", &[&ACTIONS[..], &STEP_FIELDS].concat())?;
    let may = node.read("may", |it| if it.value == "any" { Ok(None) } else { keys(it).map(Some) });
    let step = Step {
        place: node.place.clone(),
        note: node.read("note", Node::text)?,
        cluster: node.read("cluster", Node::text)?.unwrap_or_else(|| DEFAULT_CLUSTER.into()),
        action: action(node, folder)?,
        hold: node.read("hold", Node::parse)?.unwrap_or(false),
        reports: node.read("reports", |it| it.map(reports))?.unwrap_or_default(),
        wakes: node.read("wakes", keys)?.unwrap_or_default(),
        may: may?.unwrap_or(Some(Keys::new())),
    };
    if step.hold && step.wakes.values().any(|keys| !keys.is_empty()) {
        return Err(node.place.error("with `hold`, the `wakes` belong to the next step"));
    }
    Ok(step)
}

fn action(step: &Node, folder: &Path) -> Result<Option<Action>> {
    let mut given = ACTIONS.iter().filter_map(|name| Some((*name, step.get(name)?)));
    let Some((name, node)) = given.next() else { return Ok(None) };
    if let Some((other, _)) = given.next() {
        return Err(step.place.error(format!("a step has one action, not `{name}` and `{other}`")));
    }
    let events = |change| {
        let event = |it: &Node| it.place.document(&json!({"type": change, "object": it.value}));
        Some(Action::Events(node.items().iter().map(event).collect()))
    };
    Ok(match name {
        "apply" => events("MODIFIED"),
        "delete" => events("DELETED"),
        "snapshot" => Some(snapshot(&node)?),
        "rules" => Some(Action::Rules(rules(&node, folder)?)),
        "clock" => Some(Action::Clock(clock(&node)?)),
        _ => node.parse::<bool>()?.then_some(Action::Restart),
    })
}

fn clock(node: &Node) -> Result<SystemTime> {
    let wanted = || node.place.error("`clock` takes a timestamp such as 2030-01-01T00:00:00Z");
    let time = Time::parse(&node.text()?).ok_or_else(wanted)?;
    Ok(SystemTime::UNIX_EPOCH + time.since_unix())
}

fn snapshot(node: &Node) -> Result<Action> {
    node.allow("a snapshot", &["kind", "namespace", "items"])?;
    let (Some(kind), Some(items)) = (node.get("kind"), node.get("items")) else {
        return Err(node.place.error("a snapshot needs `kind` and `items`"));
    };
    let list = json!({"apiVersion": "v1", "kind": "List", "items": items.value});
    Ok(Action::Snapshot {
        kind: kind.text()?.parse().map_err(|error| kind.place.error(error))?,
        namespace: node.read("namespace", Node::text)?,
        list: items.place.document(&list),
    })
}

fn keys(node: &Node) -> Result<Keys> {
    node.map(|keys| keys.items().iter().map(|key| Ok(shortest(&key.text()?))).collect())
}

fn reports(node: &Node) -> Result<BTreeMap<String, Vec<Dependency>>> {
    let reports = node.map(|entries| entries.items().iter().map(Node::parse).collect())?;
    Ok(reports.into_iter().map(|(key, entries)| (shortest(&key), entries)).collect())
}

/// A value, and where it is written.
#[derive(Clone)]
struct Node<'a> {
    value: &'a Value,
    place: SourceLine,
}

impl<'a> Node<'a> {
    fn is_rules(&self) -> bool {
        let is_rule =
            |it: &Self| it.value["kind"] == "EdgeType" || it.value["kind"] == "Controller";
        self.items().iter().all(is_rule)
    }

    fn get(&self, key: &str) -> Option<Self> {
        Some(Self { value: self.value.get(key)?, place: self.place.key(key) })
    }

    fn read<T>(&self, key: &str, read: impl FnOnce(&Self) -> Result<T>) -> Result<Option<T>> {
        self.get(key).as_ref().map(read).transpose()
    }

    /// The items of a list; anything else stands for a list of one.
    fn items(&self) -> Vec<Self> {
        let Value::Array(items) = self.value else { return vec![self.clone()] };
        let items = items.iter().enumerate();
        items.map(|(index, value)| Self { value, place: self.place.item(index) }).collect()
    }

    fn map<T>(&self, read: impl Fn(&Self) -> Result<T>) -> Result<BTreeMap<String, T>> {
        let entries = self.value.as_object().ok_or_else(|| self.place.error("expected a map"))?;
        let entry = |(key, value): (&String, &'a Value)| {
            Ok((key.clone(), read(&Self { value, place: self.place.key(key) })?))
        };
        entries.iter().map(entry).collect()
    }

    fn text(&self) -> Result<String> {
        match self.value {
            Value::String(text) => Ok(text.clone()),
            Value::Number(_) | Value::Bool(_) => Ok(self.value.to_string()),
            _ => Err(self.place.error("expected text; quote it if it has a colon or brackets")),
        }
    }

    fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(self.value).map_err(|error| self.place.error(error))
    }

    /// Checks that this is a map with no fields but `known`.
    fn allow(&self, what: &str, known: &[&str]) -> Result<()> {
        let fields = format!("{what} is a map with `{}`", known.join("`, `"));
        let map = self.value.as_object().ok_or_else(|| self.place.error(&fields))?;
        match map.keys().find(|key| !known.contains(&key.as_str())) {
            Some(key) => Err(self.place.key(key).error(format!("unknown field `{key}`; {fields}"))),
            None => Ok(()),
        }
    }
}
