use crate::harness::{Rig, skip, until};
use crate::mock::{Kind, Reply, SECRETS, WIDGETS, kind};

const GATEWAYS: Kind = kind("gateway.networking.k8s.io/v1", "Gateway", "gateways");

fn uninstall(rig: &Rig, kind: Kind) {
    rig.mock.world().kinds.retain(|served| *served != kind);
    rig.mock.end_watches();
}

#[tokio::test]
async fn the_preferred_version_is_watched_unless_only_another_has_the_kind() {
    let gadgets = kind("example.com/v1beta1", "Gadget", "gadgets");
    for legacy in [false, true] {
        let mut rig = Rig::new(&[WIDGETS, gadgets]).await;
        rig.mock.world().legacy = legacy;
        rig.mock.world().kinds.extend([kind("example.com/v1beta1", "Widget", "widgets"), gadgets]);
        rig.start().await;
        rig.until_state(WIDGETS, "synced").await;
        rig.until_state(gadgets, "synced").await;
        assert_eq!(rig.mock.requests("/apis/example.com/v1/widgets?watch").len(), 1);
    }
}

#[tokio::test]
async fn a_kind_whose_version_is_retired_is_listed_in_the_new_one() {
    let rig = Rig::synced(WIDGETS, &["a"]).await;
    rig.mock.world().kinds.push(kind("example.com/v2", "Widget", "widgets"));
    uninstall(&rig, WIDGETS);
    rig.until_requests("/v2/widgets?watch", 1).await;
    assert_eq!(rig.mock.lists(WIDGETS), 2);
    assert_eq!(rig.names(WIDGETS).await, ["a"]);
}

#[tokio::test]
async fn a_stale_or_broken_group_loses_no_object_and_holds_up_no_other() {
    for legacy in [false, true] {
        let mut rig = Rig::synced(WIDGETS, &["a"]).await;
        rig.stop().await;
        rig.mock.world().legacy = legacy;
        rig.mock.world().stale = Some("example.com");
        rig.mock.always("/apis/example.com/v1", Reply::Status(503));
        rig.options.watch.push("Secret".parse().unwrap());
        rig.start().await;
        rig.until_state(SECRETS, "synced").await;
        let discoveries = rig.mock.requests("GET /apis").len();
        rig.until_requests("GET /apis", discoveries + 1).await;
        let source = rig.until_state(WIDGETS, "failing").await;
        assert!(source["error"].as_str().unwrap().starts_with("discovery of /apis/example.com"));
        assert_eq!(rig.names(WIDGETS).await, ["a"]);
        rig.mock.world().stale = None;
        rig.mock.heal();
        skip(3).await;
        rig.until_state(WIDGETS, "synced").await;
    }
}

#[tokio::test]
async fn a_kind_is_emptied_only_by_a_server_that_is_ready_and_is_watched_when_it_returns() {
    let rig = Rig::synced(WIDGETS, &["a"]).await;
    rig.mock.always("/readyz", Reply::Status(500));
    uninstall(&rig, WIDGETS);
    rig.until_requests("/readyz", 2).await;
    assert_eq!(rig.names(WIDGETS).await, ["a"]);
    rig.mock.heal();
    rig.until_state(WIDGETS, "not-served").await;
    rig.until_names(WIDGETS, &[]).await;
    rig.mock.world().kinds.push(WIDGETS);
    rig.until_names(WIDGETS, &["a"]).await;
}

#[tokio::test]
async fn a_kind_that_discovery_hides_is_kept_while_its_path_does_not_answer_404() {
    let rig = Rig::synced(WIDGETS, &["a"]).await;
    rig.mock.script("/widgets?watch", 1, Reply::Status(404));
    rig.mock.always("/widgets", Reply::Status(503));
    uninstall(&rig, WIDGETS);
    rig.until_requests("/widgets?limit=1", 2).await;
    assert_eq!(rig.names(WIDGETS).await, ["a"]);
}

#[tokio::test]
async fn a_built_in_kind_shows_only_while_it_is_served_and_is_emptied_after_a_restart() {
    let mut rig = Rig::new(&[]).await;
    rig.options.minimal = false;
    rig.start().await;
    rig.until_state(SECRETS, "synced").await;
    assert!(rig.source(GATEWAYS).await.is_null());
    rig.mock.world().kinds.push(GATEWAYS);
    rig.mock.put(GATEWAYS, &["a"]);
    skip(30).await;
    rig.until_state(GATEWAYS, "synced").await;
    rig.stop().await;
    uninstall(&rig, GATEWAYS);
    rig.start().await;
    rig.until_names(GATEWAYS, &[]).await;
    until(async || rig.source(GATEWAYS).await, |source| source.is_null()).await;
}
