//! Edge types and controllers.

use bytes::Bytes;
use wakegraph_protocol::{ControllerInfo, EdgeTypeInfo, List, RulesReply};

use crate::call::Call;
use crate::{Client, Error};

impl Client {
    /// Creates or replaces the rules in a YAML or JSON body, all or none.
    pub async fn apply_rules(&self, body: Bytes) -> Result<RulesReply, Error> {
        self.call(Call::post(&["rules"])?.body(body)).await
    }

    /// Says what [`apply_rules`](Self::apply_rules) would do, and changes nothing.
    pub async fn check_rules(&self, body: Bytes) -> Result<RulesReply, Error> {
        let call = Call::post(&["rules"])?;
        self.call(call.param("dryRun", true).body(body)).await
    }

    /// Every edge type, the built-in ones too.
    pub async fn edge_types(&self) -> Result<List<EdgeTypeInfo>, Error> {
        self.list(Call::get(&["edge-types"])?).await
    }

    /// One edge type.
    pub async fn edge_type(&self, name: &str) -> Result<EdgeTypeInfo, Error> {
        self.call(Call::get(&["edge-types", name])?).await
    }

    /// Deletes an edge type that no controller follows.
    pub async fn delete_edge_type(&self, name: &str) -> Result<RulesReply, Error> {
        self.call(Call::delete(&["edge-types", name])?).await
    }

    /// Every controller.
    pub async fn controllers(&self) -> Result<List<ControllerInfo>, Error> {
        self.list(Call::get(&["controllers"])?).await
    }

    /// One controller.
    pub async fn controller(&self, name: &str) -> Result<ControllerInfo, Error> {
        self.call(Call::get(&["controllers", name])?).await
    }

    /// Deletes a controller and its queue.
    pub async fn delete_controller(&self, name: &str) -> Result<RulesReply, Error> {
        self.call(Call::delete(&["controllers", name])?).await
    }
}
