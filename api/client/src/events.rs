//! Putting objects into the graph, and taking them out.

use bytes::Bytes;
use wakegraph_protocol::{ForgetReply, GroupKind, IngestReply};

use crate::call::Call;
use crate::{Client, Error};

impl Client {
    /// Ingests watch events, objects or Lists, as JSON or YAML. Resending is safe.
    pub async fn ingest(&self, cluster: &str, body: Bytes) -> Result<IngestReply, Error> {
        let call = Call::post(&["events"])?;
        self.call(call.param("cluster", cluster).body(body)).await
    }

    /// Says whom these events would wake, and changes nothing.
    pub async fn dry_run(&self, cluster: &str, body: Bytes) -> Result<IngestReply, Error> {
        let call = Call::post(&["events"])?;
        self.call(call.param("cluster", cluster).param("dryRun", true).body(body)).await
    }

    /// Replaces the objects of one kind with a List. What it does not list is deleted.
    pub async fn snapshot(
        &self,
        cluster: &str,
        kind: &GroupKind,
        namespace: Option<&str>,
        list: Bytes,
    ) -> Result<IngestReply, Error> {
        let call = Call::put(&["snapshot"])?.param("cluster", cluster).param("kind", kind);
        self.call(call.optional("namespace", namespace).body(list)).await
    }

    /// Forgets a cluster, and gives the number of objects that went with it.
    pub async fn forget_cluster(&self, cluster: &str) -> Result<u64, Error> {
        let reply: ForgetReply = self.call(Call::delete(&["clusters", cluster])?).await?;
        Ok(reply.deleted)
    }
}
