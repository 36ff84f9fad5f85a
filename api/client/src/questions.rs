//! Why something ran, what a change would do, and what looks wrong. None of these changes
//! anything. A `limit` of `None` is the service's default.

use std::time::Duration;

use bytes::Bytes;
use wakegraph_protocol::{
    Cycle, Deliveries, Finding, Hot, Impact, List, ObjectRef, Path, QueueState, Queued, Why,
    duration,
};

use crate::call::Call;
use crate::graph::{about, spelt_out};
use crate::{Client, Error, ObjectFilter};

impl Client {
    /// How an object stands with one controller, or with each of its kind. With `changed`: how a
    /// change to that object wakes it, or what stands in the way.
    pub async fn why(
        &self,
        object: &ObjectRef,
        controller: Option<&str>,
        changed: Option<&ObjectRef>,
    ) -> Result<Why, Error> {
        let call = about(object, &["why"])?.optional("controller", controller);
        self.call(call.optional("changed", changed.map(spelt_out))).await
    }

    /// The requests in a controller's queue, or those of one cluster or in one state.
    pub async fn queue(
        &self,
        controller: &str,
        cluster: Option<&str>,
        state: Option<QueueState>,
    ) -> Result<List<Queued>, Error> {
        let state = serde_json::to_value(state).expect("a state is a word");
        let call = Call::get(&["controllers", controller, "queue"])?;
        self.list(call.optional("cluster", cluster).optional("state", state.as_str())).await
    }

    /// A controller's recent deliveries. Given an earlier reply's `cursor` as `after`, only those
    /// that have begun or ended since.
    pub async fn deliveries(
        &self,
        controller: &str,
        after: Option<&str>,
        limit: Option<u32>,
    ) -> Result<Deliveries, Error> {
        let call = Call::get(&["controllers", controller, "deliveries"])?;
        self.call(call.optional("after", after).optional("limit", limit)).await
    }

    /// What the manifests or events in a YAML or JSON body would do. `namespace` is for the
    /// objects that need one and give none.
    pub async fn impact(
        &self,
        cluster: &str,
        namespace: Option<&str>,
        body: Bytes,
        limit: Option<u32>,
    ) -> Result<Impact, Error> {
        let call = Call::post(&["impact"])?.param("cluster", cluster).body(body);
        self.call(call.optional("namespace", namespace).optional("limit", limit)).await
    }

    /// What deleting an object would do.
    pub async fn impact_of_deleting(
        &self,
        object: &ObjectRef,
        limit: Option<u32>,
    ) -> Result<Impact, Error> {
        self.call(about(object, &["impact"])?.optional("limit", limit)).await
    }

    /// A shortest path between two objects. `directed` takes only one by which `from` depends on
    /// `to`.
    pub async fn path(
        &self,
        from: &ObjectRef,
        to: &ObjectRef,
        edge_type: Option<&str>,
        directed: bool,
    ) -> Result<Path, Error> {
        let call = Call::get(&["path"])?.param("from", spelt_out(from)).param("to", spelt_out(to));
        self.call(call.optional("type", edge_type).param("directed", directed)).await
    }

    /// The sets of matching objects that all depend on one another.
    pub async fn cycles(
        &self,
        filter: &ObjectFilter,
        edge_type: Option<&str>,
    ) -> Result<List<Cycle>, Error> {
        self.list(filter.narrow(Call::get(&["cycles"])?).optional("type", edge_type)).await
    }

    /// The objects that recent changes have woken most, and what woke them.
    pub async fn hot(
        &self,
        controller: Option<&str>,
        window: Option<Duration>,
        limit: Option<u32>,
    ) -> Result<Hot, Error> {
        let call = Call::get(&["hot"])?.optional("controller", controller);
        let window = window.map(duration::format);
        self.call(call.optional("window", window).optional("limit", limit)).await
    }

    /// What looks wrong with the rules, given the objects and the workers that there are.
    pub async fn lint(&self) -> Result<List<Finding>, Error> {
        self.list(Call::get(&["lint"])?).await
    }
}
