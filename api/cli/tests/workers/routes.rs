//! The methods of `wakegraph_client::Client` that neither a worker nor a command calls.

use std::time::Duration;

use serde_json::json;
use wakegraph_client::protocol::{
    Dependency, DependencyReport, GroupKind, ObjectRef, Outcome, ReconcileResult, WakeRequest,
};
use wakegraph_client::{Client, Error, Walk};

use crate::harness::{RUNTIME, service, versioned};

#[test]
fn each_method_reaches_its_route_with_its_parameters() -> Result<(), Error> {
    let service = service("");
    let client = Client::new(service.url())?;
    let (map, kind) = (versioned("ConfigMap", "a", 1), GroupKind::new("", "ConfigMap"));
    let object = ObjectRef::new("east", "", "ConfigMap", "shop", "a");
    RUNTIME.block_on(async {
        client.check_health().await?;
        client.check_ready().await?;
        let tried = client.dry_run("east", map.to_string().into()).await?;
        assert_eq!(tried.wakes.unwrap()[0].object, object);
        assert_eq!(client.status().await?.objects, 0);

        let list = json!({"apiVersion": "v1", "kind": "List", "items": [map]}).to_string();
        let elsewhere = client.snapshot("east", &kind, Some("bank"), list.clone().into()).await;
        assert_eq!(elsewhere.unwrap_err().status(), Some(400));
        assert_eq!(client.snapshot("east", &kind, None, list.into()).await?.applied, 1);

        let leased = client.lease("maps", "east", 5, Duration::from_secs(60)).await?;
        let done = [ReconcileResult::new(leased[0].id.clone(), Outcome::Done)];
        assert_eq!(client.results("maps", &done).await?.accepted, 1);
        assert_eq!(client.results("maps", &done).await?.stale, [&*leased[0].id]);

        let mut secret = Dependency::new("Secret".into());
        secret.name = Some("db".into());
        client.report("maps", &DependencyReport::new(object.clone(), vec![secret])).await?;
        assert_eq!(client.dependencies(&object, &Walk::default()).await?.items[0].to.name, "db");

        let mut all = WakeRequest::default();
        all.all = true;
        assert_eq!(client.wake("maps", &all).await?, 1);
        Ok(())
    })
}
