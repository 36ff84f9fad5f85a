//! The objects of a universe so small that they keep running into each other.

use serde_json::{Value, json};
use wakegraph_protocol::ObjectRef;

pub(crate) type Text = &'static str;

pub(crate) const CLUSTERS: [Text; 2] = ["default", "edge"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Kind {
    pub(crate) name: Text,
    pub(crate) group: Text,
}

/// Invented, and usually in a namespace.
pub(crate) const APP: Kind = Kind { name: "App", group: "test.example" };
/// Invented, and never in a namespace, which the engine cannot know.
pub(crate) const POOL: Kind = Kind { name: "Pool", group: "test.example" };
pub(crate) const CONFIG_MAP: Kind = Kind { name: "ConfigMap", group: "" };
pub(crate) const NAMESPACE: Kind = Kind { name: "Namespace", group: "" };
pub(crate) const KINDS: [Kind; 4] = [APP, CONFIG_MAP, POOL, NAMESPACE];

impl Kind {
    pub(crate) fn spelling(self) -> String {
        if self.group.is_empty() {
            self.name.to_owned()
        } else {
            format!("{}.{}", self.name, self.group)
        }
    }

    pub(crate) fn api_version(self) -> String {
        if self.group.is_empty() { "v1".to_owned() } else { format!("{}/v1", self.group) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Id {
    pub(crate) name: Text,
    pub(crate) namespace: Text,
    pub(crate) kind: Kind,
    pub(crate) cluster: Text,
}

impl Id {
    /// With a namespace only where the kind has one.
    pub(crate) fn new(cluster: Text, kind: Kind, namespace: Text, name: Text) -> Self {
        let namespace = match kind {
            POOL | NAMESPACE => "",
            CONFIG_MAP if namespace.is_empty() => "a",
            _ => namespace,
        };
        Self { name, namespace, kind, cluster }
    }

    pub(crate) fn to_ref(self) -> ObjectRef {
        ObjectRef::new(self.cluster, self.kind.group, self.kind.name, self.namespace, self.name)
    }
}

impl std::fmt::Debug for Id {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}/{}@{}", self.kind.name, self.namespace, self.name, self.cluster)
    }
}

/// One selector for each way of writing one. No two mean the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Selector {
    TierX,
    TierY,
    TierXZoneY,
    TieredOutsideZoneX,
    Zoned,
    Unzoned,
    Everything,
}

impl Selector {
    pub(crate) fn matches(self, body: &Body) -> bool {
        match self {
            Self::TierX => body.tier == Some("x"),
            Self::TierY => body.tier == Some("y"),
            Self::TierXZoneY => body.tier == Some("x") && body.zone == Some("y"),
            Self::TieredOutsideZoneX => body.tier.is_some() && body.zone != Some("x"),
            Self::Zoned => body.zone.is_some(),
            Self::Unzoned => body.zone.is_none(),
            Self::Everything => true,
        }
    }

    pub(crate) fn json(self) -> Value {
        match self {
            Self::TierX => json!({"tier": "x"}),
            Self::TierY => json!({"matchLabels": {"tier": "y"}}),
            Self::TierXZoneY => json!({"tier": "x", "zone": "y"}),
            Self::TieredOutsideZoneX => json!("tier in (x,y),zone!=x"),
            Self::Zoned => json!("zone"),
            Self::Unzoned => {
                json!({"matchExpressions": [{"key": "zone", "operator": "DoesNotExist"}]})
            }
            Self::Everything => json!({}),
        }
    }
}

/// One result of a `ref`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mention {
    Text(Text),
    Map(Reference),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Reference {
    pub(crate) name: Text,
    pub(crate) namespace: Option<Text>,
    /// The kind, and whether its group is stated.
    pub(crate) kind: Option<(Kind, bool)>,
    pub(crate) cluster: Option<Text>,
    pub(crate) optional: bool,
}

impl Mention {
    fn json(self) -> Value {
        match self {
            Self::Text(text) => json!(text),
            Self::Map(map) => json!({
                "name": map.name,
                "namespace": map.namespace,
                "kind": map.kind.map(|(kind, _)| kind.name),
                "apiVersion": map.kind.and_then(|(kind, stated)| stated.then(|| kind.api_version())),
                "cluster": map.cluster,
                "optional": map.optional,
            }),
        }
    }
}

/// A join value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scalar {
    Text(Text),
    One,
}

impl Scalar {
    pub(crate) fn text(self) -> Text {
        match self {
            Self::Text(text) => text,
            Self::One => "1",
        }
    }

    fn json(self) -> Value {
        if self == Self::One { json!(1) } else { json!(self.text()) }
    }
}

/// An object's content: two bodies are equal exactly when their documents are.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Body {
    pub(crate) uid: Option<Text>,
    pub(crate) deleting: bool,
    pub(crate) tier: Option<Text>,
    pub(crate) zone: Option<Text>,
    pub(crate) owners: Vec<Mention>,
    pub(crate) refs: Vec<Mention>,
    pub(crate) home: Option<Text>,
    pub(crate) selectors: Vec<Selector>,
    pub(crate) spaces: Vec<Selector>,
    pub(crate) wants: Vec<Scalar>,
    pub(crate) offers: Vec<Scalar>,
    /// Times, in hours of the [`timestamp`]s.
    pub(crate) due: Vec<u8>,
    pub(crate) ready: Option<bool>,
    pub(crate) count: Option<u8>,
    pub(crate) noise: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Field {
    Uid,
    Deleting,
    Labels,
    Owners,
    Refs,
    Home,
    Selectors,
    Spaces,
    Wants,
    Offers,
    Due,
    Ready,
    Count,
    Noise,
}

pub(crate) fn timestamp(hour: u8) -> String {
    format!("2030-01-01T{hour:02}:00:00Z")
}

impl Body {
    /// Each of its selectors, with the like-placed selector of namespaces.
    pub(crate) fn peers(&self) -> impl Iterator<Item = (Selector, Option<Selector>)> {
        self.selectors.iter().enumerate().map(|(index, &it)| (it, self.spaces.get(index).copied()))
    }

    /// This body with some fields taken from another.
    pub(crate) fn with(&self, fields: &[Field], other: &Self) -> Self {
        let mut body = self.clone();
        for field in fields {
            match field {
                Field::Uid => body.uid = other.uid,
                Field::Deleting => body.deleting = other.deleting,
                Field::Labels => (body.tier, body.zone) = (other.tier, other.zone),
                Field::Owners => body.owners.clone_from(&other.owners),
                Field::Refs => body.refs.clone_from(&other.refs),
                Field::Home => body.home = other.home,
                Field::Selectors => body.selectors.clone_from(&other.selectors),
                Field::Spaces => body.spaces.clone_from(&other.spaces),
                Field::Wants => body.wants.clone_from(&other.wants),
                Field::Offers => body.offers.clone_from(&other.offers),
                Field::Due => body.due.clone_from(&other.due),
                Field::Ready => body.ready = other.ready,
                Field::Count => body.count = other.count,
                Field::Noise => body.noise = other.noise,
            }
        }
        body
    }

    pub(crate) fn differs_in(&self, fields: &[Field], other: &Self) -> bool {
        self.with(fields, other) != *self
    }

    pub(crate) fn differs_outside(&self, fields: &[Field], other: &Self) -> bool {
        self.with(fields, other) != *other
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Version {
    Absent,
    Number(u64),
    Opaque(u64),
}

impl Version {
    pub(crate) fn json(self) -> Value {
        match self {
            Self::Absent => Value::Null,
            Self::Number(number) => json!(number.to_string()),
            Self::Opaque(number) => json!(format!("v{number}")),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub(crate) version: Version,
    pub(crate) body: Body,
}

/// An upsert, or without a body a deletion.
#[derive(Clone, Debug)]
pub(crate) struct Event {
    pub(crate) id: Id,
    pub(crate) version: Version,
    pub(crate) body: Option<Body>,
}

impl Event {
    pub(crate) fn json(&self) -> Value {
        let change = if self.body.is_some() { "MODIFIED" } else { "DELETED" };
        json!({"type": change, "object": self.object_json()})
    }

    /// Absent fields are written as nulls, which are dropped on arrival.
    pub(crate) fn object_json(&self) -> Value {
        fn list<T: Copy>(items: &[T], json: fn(T) -> Value) -> Value {
            items.iter().copied().map(json).collect()
        }
        let (id, body) = (self.id, self.body.clone().unwrap_or_default());
        let peer = |(pods, space): (Selector, Option<Selector>)| json!({"selector": pods.json(), "space": space.map(Selector::json)});
        let has_status = body.count.is_some() || body.noise.is_some();
        json!({
            "apiVersion": id.kind.api_version(),
            "kind": id.kind.name,
            "metadata": {
                "namespace": (!id.namespace.is_empty()).then_some(id.namespace),
                "name": id.name,
                "uid": body.uid,
                "resourceVersion": self.version.json(),
                "deletionTimestamp": body.deleting.then_some("2030-01-01T00:00:00Z"),
                "labels": {"tier": body.tier, "zone": body.zone},
                "ownerReferences": list(&body.owners, Mention::json),
            },
            "spec": {
                "refs": list(&body.refs, Mention::json),
                "home": body.home,
                "selectors": list(&body.selectors, Selector::json),
                "spaces": list(&body.spaces, Selector::json),
                "wants": list(&body.wants, Scalar::json),
                "offers": list(&body.offers, Scalar::json),
                "peers": Value::from_iter(body.peers().map(peer)),
                "due": list(&body.due, |hour| timestamp(hour).into()),
                "ready": body.ready,
            },
            "status": has_status.then(|| json!({"count": body.count, "noise": body.noise})),
        })
    }
}
