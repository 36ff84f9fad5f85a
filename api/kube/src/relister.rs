//! Follows a collection that is small enough to list anew before each watch, so that no position
//! need be kept.

use std::time::Duration;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ListMeta;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::time::Instant;

use crate::api::{Api, PROMPT, escape};
use crate::fault::Fault;
use crate::lines::Lines;

pub(crate) struct Relister<'a> {
    pub(crate) api: &'a Api,
    /// The collection's path and query, up to where another parameter can follow.
    pub(crate) path: String,
}

/// An open watch.
pub(crate) struct Changes(Lines);

#[derive(Deserialize)]
struct Page<T> {
    metadata: ListMeta,
    items: Vec<T>,
}

#[derive(Deserialize)]
struct Event<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    object: &'a serde_json::value::RawValue,
}

impl Relister<'_> {
    /// Shows `take` every object, and gives the version of the list.
    pub(crate) async fn list<T: DeserializeOwned>(
        &self,
        limit: usize,
        mut take: impl FnMut(T),
    ) -> Result<String, Fault> {
        let mut token = String::new();
        loop {
            let path = format!("{}limit={limit}&continue={}", self.path, escape(&token));
            let Page { metadata, items } = self.api.json(&path).await?;
            items.into_iter().for_each(&mut take);
            token = metadata.continue_.unwrap_or_default();
            if token.is_empty() {
                let not_a_list = || Fault::Unusable("the answer has no resourceVersion".into());
                return metadata.resource_version.ok_or_else(not_a_list);
            }
        }
    }

    pub(crate) async fn watch(&self, version: &str) -> Result<Changes, Fault> {
        let (start, seconds, version) = (&self.path, self.api.watch_seconds(), escape(version));
        let path = format!("{start}watch=true&timeoutSeconds={seconds}&resourceVersion={version}");
        let expiry = Instant::now() + Duration::from_secs(seconds);
        Ok(Changes(Lines::new(self.api.open(&path, PROMPT).await?, expiry)))
    }
}

impl Changes {
    /// Shows `take` each changed object and whether it still exists. However the watch ends, the
    /// next list makes up for it.
    pub(crate) async fn each<T: DeserializeOwned>(mut self, mut take: impl FnMut(T, bool)) {
        while let Ok(Some(batch)) = self.0.next().await {
            for line in batch {
                let Some((object, exists)) = change(&line) else { return };
                take(object, exists);
            }
        }
    }
}

fn change<T: DeserializeOwned>(line: &[u8]) -> Option<(T, bool)> {
    let event: Event = serde_json::from_slice(line).ok()?;
    let exists = match event.r#type {
        "ADDED" | "MODIFIED" => true,
        "DELETED" => false,
        _ => return None,
    };
    Some((serde_json::from_str(event.object.get()).ok()?, exists))
}
