//! The missed wakes of operators that know nothing of the service.

use serde::de::IgnoredAny;
use wakegraph_protocol::{
    GroupKind, LateFinding, List, ObjectRef, ProbePlan, ProbeReply, ProbeRequest,
};

use crate::call::{Call, PATIENCE};
use crate::{Client, Error};

impl Client {
    /// The operators that have reacted late, in one cluster or in all.
    pub async fn late(&self, cluster: Option<&str>) -> Result<List<LateFinding>, Error> {
        self.call(Call::get(&["late"])?.optional("cluster", cluster)).await
    }

    /// Drops those findings.
    pub async fn clear_late(&self) -> Result<(), Error> {
        self.call::<IgnoredAny>(Call::delete(&["late"])?).await.map(drop)
    }

    /// The quiet objects of a kind, and what a probe would write on them. It changes nothing.
    pub async fn plan_probe(
        &self,
        kind: &GroupKind,
        cluster: Option<&str>,
        namespace: Option<&str>,
        limit: Option<u32>,
    ) -> Result<ProbePlan, Error> {
        let call = Call::get(&["late", "probe"])?.param("kind", kind).optional("cluster", cluster);
        self.call(call.optional("namespace", namespace).optional("limit", limit)).await
    }

    /// Writes annotations on quiet objects, and reports those that their operator then changes.
    pub async fn probe(&self, objects: Vec<ObjectRef>) -> Result<ProbeReply, Error> {
        let call = Call::post(&["late", "probe"])?.json(&ProbeRequest::new(objects));
        self.call(call.patience(3 * PATIENCE)).await
    }
}
