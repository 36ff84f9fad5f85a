//! Checks, behind a watch that has resumed, that the cluster still has the same history.
//!
//! A restored etcd that has counted past the position takes the watch without complaint. It shows
//! only in the objects' uids and versions, so those are listed and compared with the graph.

use std::time::Duration;

use serde::Deserialize;
use tokio::time::sleep;
use wakegraph_engine::{Discrepancies, ObjectMeta};
use wakegraph_service::Feed;

use crate::api::escape;
use crate::backoff::Backoff;
use crate::fault::Fault;
use crate::session::{End, Session};

/// A server that does not know the first form sends whole objects.
const METADATA: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
const PAGE_ITEMS: usize = 1000;
const PAGE_PATIENCE: Duration = Duration::from_secs(60);
/// A watch that has not moved for this long has caught up.
const QUIET: Duration = Duration::from_millis(500);

#[derive(Deserialize)]
struct Page {
    metadata: ListMeta,
    items: Option<Vec<Item>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ListMeta {
    resource_version: String,
    r#continue: Option<String>,
}

#[derive(Deserialize)]
struct Item {
    metadata: ObjectMeta,
}

/// The check of one watch, whose collection is at `path`.
pub(crate) struct Audit<'a> {
    pub(crate) session: &'a Session,
    pub(crate) feed: &'a Feed,
    pub(crate) path: &'a str,
}

impl Audit<'_> {
    /// Ends the session if the history differs. Fails if the kind cannot be checked this way.
    pub(crate) async fn run(&self) -> Result<(), Fault> {
        let mut backoff = Backoff::default();
        sleep(QUIET).await;
        loop {
            match self.has_diverged().await {
                Ok(false) => return Ok(()),
                Ok(true) => return Err(self.session.end(End::Rewound)),
                Err(fault @ (Fault::Refused { .. } | Fault::Unreachable(_))) => {
                    sleep(backoff.next(fault.retry_after())).await;
                }
                Err(fault) => return Err(fault),
            }
        }
    }

    async fn has_diverged(&self) -> Result<bool, Fault> {
        let mut position = self.position().await?;
        let (listed_at, first) = self.compare(position).await?;
        if listed_at < position || first.is_empty() {
            return Ok(listed_at < position);
        }
        // The watch may have yet to bring a deletion that the list knew of.
        while position < listed_at {
            sleep(QUIET).await;
            if std::mem::replace(&mut position, self.position().await?) == position {
                break;
            }
        }
        Ok(first.persist_in(&self.compare(position).await?.1))
    }

    async fn position(&self) -> Result<u64, Fault> {
        let version = self.feed.position().await?.and_then(|it| it.version.parse().ok());
        version.ok_or_else(|| Fault::Unusable("the watch has lost its position".into()))
    }

    /// Gives the list's version too.
    async fn compare(&self, position: u64) -> Result<(u64, Discrepancies), Fault> {
        let _turn = self.session.audits.acquire().await;
        let (mut auditor, mut rest) = (self.feed.audit(position), String::new());
        loop {
            let path = format!("{}?limit={PAGE_ITEMS}{rest}", self.path);
            let Page { metadata, items } =
                self.session.api.negotiate(&path, METADATA, PAGE_PATIENCE).await?;
            let items = items.into_iter().flatten().map(|item| item.metadata);
            auditor = auditor.page(items.collect()).await?;
            let Some(token) = metadata.r#continue.filter(|token| !token.is_empty()) else {
                let version = metadata.resource_version.parse().unwrap_or(position);
                return Ok((version, auditor.finish().await?));
            };
            rest = format!("&continue={}", escape(&token));
        }
    }
}
