//! The questions that `wakegraph_client::Client` can ask and no command does.

use std::time::Duration;

use wakegraph_client::protocol::{GroupKind, ObjectRef, QueueState};
use wakegraph_client::{Client, Error, ObjectFilter, Walk};

use crate::program::RELOADER;
use crate::queries::shop;

#[test]
fn each_question_reaches_its_route_with_its_parameters() -> Result<(), Error> {
    let service = shop();
    service.post("/v1/rules", format!("{RELOADER}lease: 1h\n"));
    let client = Client::new(service.url())?;
    let secret = ObjectRef::new("default", "", "Secret", "shop", "db-credentials");
    let web = ObjectRef::new("default", "apps", "Deployment", "shop", "web");
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let mut filter = ObjectFilter::default();
        filter.search = Some("CRED".into());
        assert_eq!(client.objects(&filter).await?.items, std::slice::from_ref(&secret));
        let mut walk = Walk::default();
        walk.kind = Some(GroupKind::new("batch", "CronJob"));
        assert_eq!(client.dependents(&secret, &walk).await?.items.len(), 1);
        assert_eq!(client.dependent_groups(&secret).await?.items.len(), 3);
        let groups = client.dependency_groups(&web).await?.items;
        assert_eq!(groups.iter().find(|it| it.kind == "Secret").unwrap().count, 4);

        let before = client.deliveries("reloader", None, None).await?;
        client.lease("reloader", "default", 1, Duration::from_secs(60)).await?;
        let since = client.deliveries("reloader", Some(&before.cursor), Some(5)).await?;
        assert_eq!(since.items[0].object, web);
        assert_eq!(client.deliveries("reloader", Some(&since.cursor), None).await?.items, []);
        for (cluster, state, length) in [
            (None, None, 1),
            (Some("default"), Some(QueueState::Leased), 1),
            (None, Some(QueueState::Ready), 0),
            (Some("east"), None, 0),
        ] {
            assert_eq!(client.queue("reloader", cluster, state).await?.items.len(), length);
        }
        Ok(())
    })
}
