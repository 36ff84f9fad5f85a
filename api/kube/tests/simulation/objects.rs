//! The kinds of the simulated cluster, and their objects as JSON.

use std::time::Duration;

use serde_json::{Value, json};
use wakegraph_engine::Time;

/// The group of the custom kinds.
pub(crate) const GROUP: &str = "example.com";
/// Each kind has objects named `n0` up to this. So few make references meet often.
pub(crate) const NAMES: u8 = 3;
/// How long after the Unix epoch a simulation starts.
pub(crate) const START: Duration = Duration::from_hours(24 * 20_000);
/// How long after its last edit an object is due.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(6);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    /// Mounts a Secret, selects ConfigMaps, and has a worker that reads more.
    Pod,
    Secret,
    /// Kept in an etcd of its own, so it can be restored alone.
    ConfigMap,
    /// A custom kind that names a Secret, in a field that only `v1` has.
    Widget,
    /// A custom kind that a Widget owns.
    Part,
}

impl Kind {
    pub(crate) const ALL: [Self; 5] =
        [Self::Pod, Self::Secret, Self::ConfigMap, Self::Widget, Self::Part];

    pub(crate) fn is_custom(self) -> bool {
        matches!(self, Self::Widget | Self::Part)
    }

    pub(crate) fn etcd(self) -> usize {
        usize::from(self == Self::ConfigMap)
    }

    pub(crate) fn plural(self) -> String {
        format!("{self:?}s").to_lowercase()
    }

    pub(crate) fn api_version(self, version: &str) -> String {
        if self.is_custom() { format!("{GROUP}/{version}") } else { version.to_owned() }
    }
}

/// An object's kind, and the number in its name.
pub(crate) type Key = (Kind, u8);

pub(crate) fn parse_name(name: &str) -> u8 {
    name.strip_prefix('n').and_then(|it| it.parse().ok()).expect("a name of the simulation")
}

/// What a reconcile depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Content {
    pub(crate) uid: u64,
    /// No two edits write the same.
    pub(crate) value: u64,
    /// The name that its references, selector or label hold.
    pub(crate) target: u8,
    /// The simulated time of its last edit.
    pub(crate) edited: Duration,
}

#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub(crate) content: Content,
    pub(crate) version: u64,
    pub(crate) annotations: Value,
}

impl Object {
    pub(crate) fn to_json(&self, (kind, name): Key, api_version: &str) -> Value {
        let Content { uid, value, target, edited } = self.content;
        let target = format!("n{target}");
        let mut object = json!({
            "apiVersion": kind.api_version(api_version),
            "kind": format!("{kind:?}"),
            "metadata": {
                "namespace": "default",
                "name": format!("n{name}"),
                "uid": format!("uid-{uid}"),
                "resourceVersion": self.version.to_string(),
                "annotations": self.annotations,
            },
        });
        match kind {
            Kind::Secret | Kind::ConfigMap => object["data"] = json!({"k": format!("{value:08}")}),
            _ => object["spec"] = json!({"value": value}),
        }
        match kind {
            Kind::Pod => {
                object["spec"]["volumes"] = json!([{"secret": {"secretName": target}}]);
                object["spec"]["nodeSelector"] = json!({"tier": target});
            }
            Kind::ConfigMap => object["metadata"]["labels"] = json!({"tier": target}),
            Kind::Widget if api_version == "v1" => object["spec"]["secretName"] = json!(target),
            Kind::Part => {
                let api_version = Kind::Widget.api_version("v1");
                let owner = json!({"apiVersion": api_version, "kind": "Widget", "name": target});
                object["metadata"]["ownerReferences"] = json!([owner]);
                let due = Time::from_unix(START + edited + TIMEOUT);
                object["spec"]["due"] = json!(due.to_string());
            }
            Kind::Secret | Kind::Widget => {}
        }
        object
    }
}
