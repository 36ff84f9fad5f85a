//! The story of a late reaction. Those are looked for only in watched clusters, so this plays the
//! watches of one.

use std::collections::BTreeMap;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use wakegraph_client::Client;
use wakegraph_engine::{Served, Time};
use wakegraph_protocol::{GroupKind, SourceState, duration};
use wakegraph_service::{Feed, ManualClock, Service, Watched};

use crate::output::line;

/// Long enough for the service to have judged a write.
const SETTLE: Duration = Duration::from_secs(3);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Story {
    pub(super) title: String,
    cluster: String,
    writes: Vec<Write>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Write {
    say: Option<String>,
    #[serde(default)]
    after: u64,
    manager: String,
    object: Value,
}

impl Story {
    /// How far telling it moves the clock.
    pub(super) fn length(&self) -> Duration {
        Duration::from_secs(self.writes.iter().map(|it| it.after).sum()) + SETTLE
    }

    /// The cluster stays connected for as long as the watches that this gives are kept.
    pub(super) async fn tell(
        &self,
        service: &Service,
        clock: &ManualClock,
        client: &Client,
    ) -> Result<Vec<Feed>> {
        let (cluster, mut feeds) = (service.watch_cluster(&self.cluster)?, BTreeMap::new());
        let kinds = self.writes.iter().map(Write::kind).collect::<Result<Vec<_>>>()?;
        cluster.set_served(Served::new(kinds, [])).await?;
        cluster.set_connection(Ok(()));
        for (write, version) in self.writes.iter().zip(2..) {
            let kind = write.kind()?;
            if !feeds.contains_key(&kind) {
                feeds.insert(
                    kind.clone(),
                    watch(&cluster, &kind, &write.object["apiVersion"]).await?,
                );
            }
            // The service gets no real time to itself, so a question lets it catch up.
            service.late(None).await?;
            clock.advance(Duration::from_secs(write.after));
            feeds[&kind].events(vec![write.event(version, clock).into()], "").await?;
            write.say.iter().try_for_each(|say| line(format_args!("   {say}")))?;
        }
        clock.advance(SETTLE);
        for it in client.late(None).await?.items {
            let (fields, delay) = (it.fields.join(", "), duration::format(it.longest));
            line(format_args!("     -> `wakegraph late` finds that {} lacks a watch", it.manager))?;
            line(format_args!("        {delay} late for {fields} via {}", it.edge_type))?;
        }
        Ok(feeds.into_values().collect())
    }
}

impl Write {
    fn kind(&self) -> Result<GroupKind> {
        let text = |field| self.object[field].as_str().context("the script's object has no kind");
        let group = text("apiVersion")?.split_once('/').map_or("", |it| it.0);
        Ok(GroupKind::new(group, text("kind")?))
    }

    /// As an API server would send it.
    fn event(&self, version: u64, clock: &ManualClock) -> String {
        let mut object = self.object.clone();
        let time =
            Time::from_unix(clock.now().duration_since(UNIX_EPOCH).unwrap_or_default()).to_string();
        let subresource = if object["status"].is_null() { "" } else { "status" };
        let entry = json!({"manager": self.manager, "subresource": subresource, "time": time});
        object["metadata"]["managedFields"] = json!([entry]);
        object["metadata"]["resourceVersion"] = version.to_string().into();
        format!(r#"{{"type":"MODIFIED","object":{object}}}"#)
    }
}

async fn watch(cluster: &Watched, kind: &GroupKind, api_version: &Value) -> Result<Feed> {
    let (feed, metadata) = (cluster.feed(kind.clone(), None), json!({"resourceVersion": "1"}));
    let empty =
        json!({"apiVersion": api_version, "kind": "List", "metadata": metadata, "items": []});
    let mut list = feed.relist();
    list.page(empty.to_string().into()).await?;
    list.finish("").await?;
    feed.set_state(SourceState::Synced, None);
    Ok(feed)
}
