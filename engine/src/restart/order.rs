//! Whether a workload's own new template came after a change, and so rolls it out.
//!
//! Versions order the two, but the template's is known only from above: by the time it is looked
//! at, a status may have followed it, and a kind may even have an etcd of its own. So the times in
//! `managedFields` must agree. Where the two cannot be ordered, the workload is restarted.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wakegraph_protocol::ObjectRef;

use super::workload::Workload;
use crate::model::Time;

/// No Pod starts this soon after its template, so one `kubectl apply` may write in either order.
const TOGETHER: Duration = Duration::from_millis(250);
/// How old a write that was just made may look, since the API server keeps whole seconds.
const JUST_NOW: Duration = Duration::from_secs(2);

/// What the API server says now of some objects, or why it could not be asked. `None` is absent.
pub type Live = Result<BTreeMap<ObjectRef, Option<LiveMetadata>>, String>;

/// Of an object's `metadata`, what tells when it was written.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LiveMetadata {
    /// Its name.
    pub name: String,
    pub(super) resource_version: String,
    creation_timestamp: Option<String>,
    managed_fields: Option<Vec<Entry>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    time: Option<String>,
    fields_v1: Value,
}

impl LiveMetadata {
    /// The last write by a manager whose fields `count`.
    fn written(&self, counts: impl Fn(&Value) -> bool) -> Time {
        let entries = self.managed_fields.iter().flatten().filter(|it| counts(&it.fields_v1));
        let times = entries.map(|it| &it.time).chain([&self.creation_timestamp]).flatten();
        times.filter_map(|it| Time::parse(it)).max().unwrap_or_default()
    }
}

/// The last change of the template that was not our restart.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct NewTemplate {
    /// The version at which it was first seen.
    pub(super) version: u64,
    /// When that was, unless it may have waited for a watch to catch up.
    pub(super) seen: Option<Time>,
    /// Its generation, if no other came between the look before and that one.
    pub(super) generation: Option<u64>,
    /// The hash of the workload's metadata at the look before.
    pub(super) metadata: u64,
    /// It was written while the workload was paused, and began to roll out only at `version`.
    pub(super) was_held: bool,
}

impl NewTemplate {
    /// Whether [`covers`](Self::covers) can hold for a change to `version` that was `noticed`.
    pub(super) fn may_cover(&self, version: &str, noticed: Time) -> bool {
        self.is_after(version) || self.came_with(noticed)
    }

    /// `holder` is the object with the template of `workload`.
    pub(super) fn covers(
        &self,
        (holder, workload): (&LiveMetadata, &Workload),
        changed: Option<&LiveMetadata>,
        noticed: Time,
    ) -> bool {
        let is_alone = |fields: &Value| fields.as_object().is_some_and(|it| it.len() == 1);
        let written = |is_last: bool| {
            holder.written(|fields| {
                fields["f:spec"]["f:template"].is_object()
                    && (is_last || (is_alone(fields) && is_alone(&fields["f:spec"])))
            })
        };
        // A manager has one time for all its fields, which a later change of `replicas` moves on.
        let is_last = self.generation == Some(workload.generation);
        // A template that a lagging watch brought late only seems to have come with the change.
        let is_prompt =
            self.was_held || self.seen.is_some_and(|seen| seen <= written(is_last) + JUST_NOW);
        // A label moves that time too, and nothing says whether it came with a template or later.
        let written = written(is_last && (is_prompt || self.metadata == workload.metadata));
        let is_earlier = |it: &LiveMetadata| {
            self.is_after(&it.resource_version)
                && (self.was_held || it.written(|_| true) <= written)
        };
        changed.is_some_and(is_earlier)
            || (self.came_with(noticed) && (is_prompt || noticed <= written))
    }

    fn is_after(&self, version: &str) -> bool {
        version.parse().is_ok_and(|version: u64| version < self.version)
    }

    fn came_with(&self, noticed: Time) -> bool {
        self.seen.is_some_and(|seen| noticed <= seen + TOGETHER)
    }
}
