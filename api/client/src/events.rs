//! Putting objects into the graph, and taking them out.

use bytes::Bytes;
use reqwest::Method;
use wakegraph_protocol::{ForgetReply, GroupKind, IngestReply};

use crate::{Client, Error};

impl Client {
    /// Ingests watch events, objects or Lists, as JSON or YAML. Resending is safe.
    pub async fn ingest(&self, cluster: &str, body: Bytes) -> Result<IngestReply, Error> {
        let request = self.request(Method::POST, &["events"])?;
        self.call(request.query(&[("cluster", cluster)]).body(body)).await
    }

    /// Says whom these events would wake, and changes nothing.
    pub async fn dry_run(&self, cluster: &str, body: Bytes) -> Result<IngestReply, Error> {
        let request = self.request(Method::POST, &["events"])?;
        self.call(request.query(&[("cluster", cluster), ("dryRun", "true")]).body(body)).await
    }

    /// Replaces the objects of one kind with a List. What it does not list is deleted.
    pub async fn snapshot(
        &self,
        cluster: &str,
        kind: &GroupKind,
        namespace: Option<&str>,
        list: Bytes,
    ) -> Result<IngestReply, Error> {
        let kind = kind.to_string();
        let query = [("cluster", Some(cluster)), ("kind", Some(&kind)), ("namespace", namespace)];
        self.call(self.request(Method::PUT, &["snapshot"])?.query(&query).body(list)).await
    }

    /// Forgets a cluster, and gives the number of objects that went with it.
    pub async fn forget_cluster(&self, cluster: &str) -> Result<u64, Error> {
        let reply: ForgetReply =
            self.call(self.request(Method::DELETE, &["clusters", cluster])?).await?;
        Ok(reply.deleted)
    }
}
