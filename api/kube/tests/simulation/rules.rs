//! The controllers of the simulation: each one's rule, and what its reconcile reads.

use serde_json::{Value, json};

use crate::cluster::Cluster;
use crate::objects::{Content, Key, Kind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Controller {
    /// Follows a reference by name.
    Mounts,
    /// Follows a selector.
    Selects,
    /// Has no watches, and reports what it read.
    Reports,
    /// Follows a field of a custom kind.
    Widgets,
    /// Follows `^owner`, to objects of any kind.
    Owns,
    /// Follows two steps.
    Parts,
    /// Follows a `match` over `all`, for `each` volume.
    Matches,
    /// Follows a `match` backwards.
    Matched,
    /// Reports what it read, and narrows that with `reported`.
    Filters,
    /// Waits for the time that its `at` gives.
    Times,
    /// Has no worker, and nudges.
    Nudges,
}

/// How a rule delays its requests. The hours are mistakes, which are corrected before a rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pacing {
    Prompt,
    Debounced,
    DebouncedForAnHour,
    OnceAnHour,
}

/// What a reconcile read. It is empty if the object is gone.
pub(crate) type Reading = Vec<(Key, Content)>;

impl Controller {
    pub(crate) const ALL: [Self; 11] = [
        Self::Mounts,
        Self::Selects,
        Self::Reports,
        Self::Widgets,
        Self::Owns,
        Self::Parts,
        Self::Matches,
        Self::Matched,
        Self::Filters,
        Self::Times,
        Self::Nudges,
    ];

    pub(crate) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub(crate) fn kind(self) -> Kind {
        match self {
            Self::Mounts | Self::Selects | Self::Reports | Self::Matches | Self::Filters => {
                Kind::Pod
            }
            Self::Matched => Kind::Secret,
            Self::Widgets | Self::Owns | Self::Nudges => Kind::Widget,
            Self::Parts | Self::Times => Kind::Part,
        }
    }

    /// The rule, with the edge type that it needs.
    pub(crate) fn rules(self, pacing: Pacing) -> Value {
        let kind = self.kind();
        let group = if kind.is_custom() { ".example.com" } else { "" };
        let mut rule = json!({
            "kind": "Controller",
            "name": self.name(),
            "for": format!("{kind:?}{group}"),
            "lease": "10s",
            "retry": {"min": "1s", "max": "5s"},
        });
        rule["watches"] = match self {
            Self::Mounts => json!([{"via": "k8s.pod-secret", "fields": "data"}]),
            Self::Selects => json!([{"via": "tier"}]),
            Self::Reports | Self::Filters | Self::Times => json!([]),
            Self::Matches => json!([{"via": "same-tier", "fields": "data"}]),
            Self::Matched => json!([{"via": "^mounted", "fields": "spec.value"}]),
            Self::Widgets | Self::Nudges => json!([{"via": "widget-secret", "fields": "data"}]),
            Self::Owns => json!([{"via": "^owner"}]),
            Self::Parts => json!([{"via": ["owner", "widget-secret"], "fields": "data"}]),
        };
        match pacing {
            Pacing::Prompt => {}
            Pacing::Debounced => rule["debounce"] = json!("300ms"),
            Pacing::DebouncedForAnHour => rule["debounce"] = json!("1h"),
            Pacing::OnceAnHour => rule["throttle"] = json!({"burst": 1, "every": "1h"}),
        }
        match self {
            Self::Nudges => {
                rule["nudge"] = json!({"annotations": {"example.com/nudged": "{token}"}})
            }
            Self::Times => rule["at"] = json!("spec.due"),
            Self::Filters => {
                rule["reported"] = json!([{"kind": "ConfigMap", "fields": "data"},
                    {"kind": "Widget.example.com", "fields": "spec.value"}]);
            }
            _ => {}
        }
        let edge_type = match self {
            Self::Matches => json!({"kind": "EdgeType", "name": "same-tier", "from": "Pod",
                "to": "ConfigMap", "each": "spec.volumes", "all": true,
                "match": "item.secret.secretName == target.metadata.labels.tier"}),
            Self::Matched => json!({"kind": "EdgeType", "name": "mounted", "from": "Pod",
                "to": "Secret", "all": true,
                "match": "source.spec.nodeSelector.tier == target.metadata.name"}),
            Self::Selects => json!({"kind": "EdgeType", "name": "tier", "from": "Pod",
                "to": "ConfigMap", "selector": "spec.nodeSelector"}),
            Self::Widgets | Self::Parts | Self::Nudges => json!({"kind": "EdgeType",
                "name": "widget-secret", "from": "Widget.example.com", "to": "Secret",
                "ref": "spec.secretName"}),
            _ => return rule,
        };
        json!([edge_type, rule])
    }

    /// The object and its reach, as they are now.
    pub(crate) fn read(self, cluster: &Cluster, name: u8) -> Reading {
        let get = |key: Key| cluster.get(key).map(|object| (key, object.content));
        let pointing_at = |kind, target| {
            let objects = cluster.of_kind(kind).map(|(key, object)| (key, object.content));
            objects.filter(move |(_, content)| content.target == target)
        };
        let Some(own @ (_, Content { target, .. })) = get((self.kind(), name)) else {
            return Vec::new();
        };
        let mut reading = vec![own];
        match self {
            Self::Mounts | Self::Widgets | Self::Nudges => {
                reading.extend(get((Kind::Secret, target)));
            }
            Self::Selects | Self::Matches => reading.extend(pointing_at(Kind::ConfigMap, target)),
            Self::Matched => reading.extend(pointing_at(Kind::Pod, name)),
            Self::Times => {}
            Self::Reports | Self::Filters => {
                reading.extend(reported(target).into_iter().filter_map(get))
            }
            Self::Owns => reading.extend(pointing_at(Kind::Part, name)),
            Self::Parts => {
                let owner = get((Kind::Widget, target));
                reading.extend(owner.and_then(|(_, owner)| get((Kind::Secret, owner.target))));
            }
        }
        reading
    }
}

/// What [`Controller::Reports`] looks up for a Pod with this target.
pub(crate) fn reported(target: u8) -> [Key; 2] {
    [(Kind::ConfigMap, target), (Kind::Widget, target)]
}
