//! Rules as plain data, each with its document and its meaning written out by hand.

use serde_json::{Value, json};
use wakegraph_protocol::{Dependency, Reason};

use crate::objects::{Body, Field, Id, KINDS, Kind, Selector, Text};

/// A `where`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Condition {
    Ready,
    NotReady,
    SurelyReady,
    Counted,
    AtHome,
}

impl Condition {
    fn source(self) -> Text {
        match self {
            Self::Ready => "self.spec.ready",
            Self::NotReady => "!self.spec.ready",
            Self::SurelyReady => "self.?spec.?ready.orValue(false)",
            Self::Counted => "self.status.count > 0",
            Self::AtHome => "cluster == 'default'",
        }
    }

    /// `None` when it fails.
    pub(crate) fn verdict(self, id: Id, body: &Body) -> Option<bool> {
        match self {
            Self::Ready => body.ready,
            Self::NotReady => body.ready.map(|ready| !ready),
            Self::SurelyReady => Some(body.ready == Some(true)),
            Self::Counted => body.count.map(|count| count > 0),
            Self::AtHome => Some(id.cluster == "default"),
        }
    }

    fn field(self) -> Option<Field> {
        match self {
            Self::Ready | Self::NotReady | Self::SurelyReady => Some(Field::Ready),
            Self::Counted => Some(Field::Count),
            Self::AtHome => None,
        }
    }
}

/// A `match`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Match {
    EquallyReady,
    CountsUp,
    OtherName,
    SameTier,
}

impl Match {
    fn source(self) -> Text {
        match self {
            Self::EquallyReady => "source.spec.ready == target.spec.ready",
            Self::CountsUp => "source.status.count < target.status.count",
            Self::OtherName => "source.metadata.name != target.metadata.name",
            Self::SameTier => {
                "source.metadata.?labels.?tier.orValue('') == target.metadata.?labels.?tier.orValue('')"
            }
        }
    }

    /// One that fails is true.
    pub(crate) fn keeps(self, (from, source): (Id, &Body), (to, target): (Id, &Body)) -> bool {
        match self {
            Self::EquallyReady => source.ready.zip(target.ready).is_none_or(|(a, b)| a == b),
            Self::CountsUp => source.count.zip(target.count).is_none_or(|(a, b)| a < b),
            Self::OtherName => from.name != to.name,
            Self::SameTier => source.tier == target.tier,
        }
    }

    fn field(self) -> Option<Field> {
        match self {
            Self::EquallyReady => Some(Field::Ready),
            Self::CountsUp => Some(Field::Count),
            Self::OtherName => None,
            Self::SameTier => Some(Field::Labels),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct End {
    /// Empty is any.
    pub(crate) kinds: Vec<Kind>,
    pub(crate) cluster: Option<Text>,
    pub(crate) labels: Option<Selector>,
    pub(crate) condition: Option<Condition>,
}

impl End {
    pub(crate) fn takes(&self, kind: Kind) -> bool {
        self.kinds.is_empty() || self.kinds.contains(&kind)
    }

    pub(crate) fn possible_kinds(&self) -> Vec<Kind> {
        KINDS.into_iter().filter(|&kind| self.takes(kind)).collect()
    }

    /// Whether the object passes `labels` and `where`.
    pub(crate) fn passes(&self, id: Id, body: &Body) -> bool {
        self.labels.is_none_or(|labels| labels.matches(body))
            && self.condition.is_none_or(|condition| condition.verdict(id, body) != Some(false))
    }

    /// Whether the object is at this end. Not for a `to`, whose cluster is only a default.
    pub(crate) fn holds(&self, id: Id, body: &Body) -> bool {
        self.takes(id.kind) && self.cluster.is_none_or(|c| c == id.cluster) && self.passes(id, body)
    }

    fn fields(&self) -> impl Iterator<Item = Field> {
        let labels = self.labels.map(|_| Field::Labels);
        labels.into_iter().chain(self.condition.and_then(Condition::field))
    }

    fn json(&self) -> Value {
        let kind = match self.kinds.as_slice() {
            [] => Value::Null,
            [kind] => json!(kind.spelling()),
            kinds => kinds.iter().map(|kind| kind.spelling()).collect(),
        };
        json!({
            "kind": kind,
            "cluster": self.cluster,
            "labels": self.labels.map(Selector::json),
            "where": self.condition.map(Condition::source),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Targets {
    Owners,
    Ref { split: bool, at_home: bool, optional: bool },
    Search(Search, Namespaces),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Search {
    Selector,
    JoinOffers,
    JoinName,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Namespaces {
    Own,
    All,
    Selected,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct EdgeType {
    pub(crate) from: End,
    pub(crate) to: End,
    pub(crate) targets: Targets,
    /// It goes through the references, or else the peers, one at a time.
    pub(crate) each: bool,
    pub(crate) pairs: Option<Match>,
}

impl EdgeType {
    /// The built-in `owner`.
    pub(crate) fn owner() -> Self {
        Self::new(End::default(), End::default(), Targets::Owners)
    }

    pub(crate) fn new(from: End, to: End, targets: Targets) -> Self {
        Self { from, to, targets, each: false, pairs: None }
    }

    /// The ends at which a step leaves and arrives.
    pub(crate) fn ends(&self, backwards: bool) -> (&End, &End) {
        if backwards { (&self.to, &self.from) } else { (&self.from, &self.to) }
    }

    pub(crate) fn selects_namespaces(&self) -> bool {
        matches!(self.targets, Targets::Search(_, Namespaces::Selected))
    }

    /// The fields that it names.
    pub(crate) fn fields(&self) -> Vec<Field> {
        let mut fields = match self.targets {
            Targets::Owners => vec![Field::Owners],
            Targets::Ref { at_home: true, .. } => vec![Field::Refs, Field::Home],
            Targets::Ref { .. } => vec![Field::Refs],
            Targets::Search(Search::Selector, _) => vec![Field::Selectors, Field::Labels],
            Targets::Search(Search::JoinOffers, _) => vec![Field::Wants, Field::Offers],
            Targets::Search(Search::JoinName, _) => vec![Field::Wants],
            Targets::Search(Search::All, _) => vec![],
        };
        if self.selects_namespaces() {
            fields.extend([Field::Spaces, Field::Labels]);
        }
        if self.each && matches!(self.targets, Targets::Search(..)) {
            fields.push(Field::Selectors);
        }
        fields.extend(self.pairs.and_then(Match::field));
        fields.extend(self.from.fields().chain(self.to.fields()));
        fields
    }

    pub(crate) fn json(&self, name: &str) -> Value {
        let ends = json!({"from": self.from.json(), "to": self.to.json()});
        let value = |whole: Text, of_item: Value| if self.each { of_item } else { whole.into() };
        let wants = value("spec.wants[]", json!({"cel": "self.spec.wants"}));
        let join = |to| json!({"join": {"from": wants, "to": to}});
        let targets = match self.targets {
            Targets::Owners => unreachable!("`owner` is built in"),
            Targets::Ref { split, at_home, optional } => json!({
                "ref": value("spec.refs[]", json!({"cel": "item"})),
                "format": split.then_some("namespace/name"),
                "namespace": at_home.then(|| value("spec.home", json!({"cel": "self.spec.?home"}))),
                "optional": optional.then_some(true),
            }),
            Targets::Search(Search::Selector, _) => {
                json!({"selector": value("spec.selectors[]", "selector".into())})
            }
            Targets::Search(Search::JoinOffers, _) => join("spec.offers[]"),
            Targets::Search(Search::JoinName, _) => join("metadata.name"),
            Targets::Search(Search::All, _) => json!({"all": true}),
        };
        let namespaces = json!({
            "namespaces": matches!(self.targets, Targets::Search(_, Namespaces::All)).then_some("all"),
            "namespaceSelector": self.selects_namespaces().then(|| value("spec.spaces[]", "space".into())),
        });
        let items =
            if matches!(self.targets, Targets::Ref { .. }) { "spec.refs" } else { "spec.peers" };
        let own = json!({
            "kind": "EdgeType",
            "name": name,
            "each": self.each.then_some(items),
            "match": self.pairs.map(Match::source),
        });
        merge([own, ends, targets, namespaces])
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Filter {
    None,
    Count,
    ReadyOrTier,
    /// An expression that fails when there is no count.
    CountByCel,
    IgnoreNoise,
    IgnoreStatusAndLabels,
}

impl Filter {
    /// Whether a change of content is an update.
    pub(crate) fn passes(self, old: &Body, new: &Body) -> bool {
        match self {
            Self::None => true,
            Self::Count => old.count != new.count,
            Self::ReadyOrTier => old.ready != new.ready || old.tier != new.tier,
            Self::CountByCel => old.count != new.count || old.count.is_none(),
            Self::IgnoreNoise => old.differs_outside(&[Field::Noise], new),
            Self::IgnoreStatusAndLabels => {
                old.differs_outside(&[Field::Count, Field::Noise, Field::Labels], new)
            }
        }
    }

    fn json(self) -> Value {
        match self {
            Self::None => json!({}),
            Self::Count => json!({"fields": "status.count"}),
            Self::ReadyOrTier => json!({"fields": ["spec.ready", "metadata.labels.tier"]}),
            Self::CountByCel => json!({"fields": {"cel": "self.status.count"}}),
            Self::IgnoreNoise => json!({"ignore": ["status.noise"]}),
            Self::IgnoreStatusAndLabels => json!({"ignore": ["status", "metadata.labels"]}),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Step {
    pub(crate) edge: Text,
    pub(crate) backwards: bool,
    pub(crate) repeated: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Watch {
    pub(crate) via: Vec<Step>,
    pub(crate) end: End,
    pub(crate) events: Vec<Reason>,
    pub(crate) filter: Filter,
}

impl Watch {
    fn json(&self, index: usize) -> Value {
        let spell = |step: &Step| {
            let (back, again) = (usize::from(step.backwards), usize::from(step.repeated));
            format!("{}{}{}", "^".repeat(back), step.edge, "+".repeat(again))
        };
        let via: Vec<_> = self.via.iter().map(spell).collect();
        let own = json!({"name": format!("watch-{index}"), "via": via, "events": self.events});
        merge([own, self.end.json(), self.filter.json()])
    }

    fn as_reported(&self) -> Value {
        merge([json!({"events": self.events}), self.end.json(), self.filter.json()])
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Controller {
    pub(crate) objects: End,
    /// `None` is `self: false`.
    pub(crate) own_updates: Option<Filter>,
    pub(crate) watches: Vec<Watch>,
    /// Its `reported`, as watches without steps.
    pub(crate) reported: Vec<Watch>,
    /// It has `at: spec.due`.
    pub(crate) timed: bool,
    pub(crate) backfill: bool,
    pub(crate) debounce: bool,
}

impl Controller {
    pub(crate) fn filters(&self, kind: Kind) -> impl Iterator<Item = &Watch> {
        self.reported.iter().filter(move |entry| entry.end.takes(kind))
    }

    pub(crate) fn follows(&self, edge: &str) -> bool {
        self.watches.iter().flat_map(|watch| &watch.via).any(|step| step.edge == edge)
    }

    pub(crate) fn json(&self, name: &str) -> Value {
        let watches: Vec<_> = self.watches.iter().enumerate().map(|(i, w)| w.json(i)).collect();
        merge([json!({
            "kind": "Controller",
            "name": name,
            "for": self.objects.json(),
            "self": match self.own_updates {
                None => json!(false),
                Some(Filter::None) => json!(true),
                Some(filter) => filter.json(),
            },
            "watches": watches,
            "reported": Value::from_iter(self.reported.iter().map(Watch::as_reported)),
            "at": self.timed.then_some("spec.due"),
            "backfill": self.backfill,
            "debounce": self.debounce.then_some("100ms"),
            "retry": {"min": "5ms", "max": "1s"},
            "lease": "24h",
        })])
    }
}

/// An entry of `dependsOn`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Read {
    pub(crate) kind: Kind,
    pub(crate) cluster: Option<Text>,
    pub(crate) namespace: Option<Text>,
    pub(crate) pick: Pick,
    pub(crate) saw: Option<Saw>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Pick {
    Name(Text),
    Labels(Selector),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Saw {
    Absence,
    Version(u64),
}

impl Read {
    pub(crate) fn dependency(&self) -> Dependency {
        let mut entry = Dependency::new(self.kind.name.to_owned());
        entry.group = (!self.kind.group.is_empty()).then(|| self.kind.group.to_owned());
        entry.cluster = self.cluster.map(str::to_owned);
        entry.namespace = self.namespace.map(str::to_owned);
        match self.pick {
            Pick::Name(name) => entry.name = Some(name.to_owned()),
            Pick::Labels(selector) => entry.selector = Some(selector.json()),
        }
        match self.saw {
            Some(Saw::Absence) => entry.absent = true,
            Some(Saw::Version(version)) => entry.resource_version = Some(version.to_string()),
            None => {}
        }
        entry
    }
}

/// The fields of all these maps, less nulls and empty maps.
fn merge(maps: impl IntoIterator<Item = Value>) -> Value {
    let fields = maps.into_iter().flat_map(|map| map.as_object().cloned().unwrap_or_default());
    fields
        .map(|(key, value)| (key, if value.is_object() { merge([value]) } else { value }))
        .filter(|(_, value)| !value.is_null() && *value != json!({}))
        .collect()
}
