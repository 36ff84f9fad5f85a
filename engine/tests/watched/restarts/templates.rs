//! Changes that come near a change of the template.

use serde_json::json;
use wakegraph_protocol::RestartState;

use super::world::{NONE, RULE, World, data, reader, shop};

/// Changes the Secret and the template, `gap` seconds apart, and lets a status follow.
fn change_both(world: &mut World, is_secret_first: bool, gap: f64) {
    let mut writes = [("Secret/db", data("a", "2")), ("Deployment/web", reader("two"))];
    writes.rotate_left(usize::from(!is_secret_first));
    for (name, fields) in writes {
        world.write(name, fields);
        world.pass(gap);
    }
    world.finish("Deployment/web");
}

#[test]
fn a_new_template_rolls_out_what_came_before_it_however_the_two_are_seen() {
    for (is_secret_first, expected) in [(true, &NONE[..]), (false, &["web"])] {
        for behind in ["nothing", "Secret", "Deployment", "the service"] {
            let mut world = shop(RULE);
            world.lagging.insert(behind);
            world.is_down = behind == "the service";
            change_both(&mut world, is_secret_first, 2.0);
            world.pass(30.0);
            world.lagging.clear();
            if world.is_down {
                world.start();
            }
            assert_eq!(world.restarts(), expected, "{behind} is behind");
            assert_eq!(world.why("Deployment/web").rolled_out.is_some(), is_secret_first);
        }
    }
}

#[test]
fn one_apply_may_write_in_either_order_but_a_secret_that_is_later_by_a_moment_restarts() {
    for (is_secret_first, gap, expected) in
        [(true, 0.05, &NONE[..]), (false, 0.05, &NONE), (false, 0.5, &["web"])]
    {
        let mut world = shop(RULE);
        change_both(&mut world, is_secret_first, gap);
        assert_eq!(world.restarts(), expected);
    }
}

#[test]
fn a_later_change_of_replicas_does_not_make_the_template_seem_later() {
    let mut world = shop(RULE);
    world.is_down = true;
    change_both(&mut world, false, 10.0);
    world.write("Deployment/web", json!({"spec": {"replicas": 2}}));
    world.start();
    assert_eq!(world.restarts(), ["web"]);
}

#[test]
fn a_later_change_of_metadata_does_not_make_the_template_seem_later() {
    for metadata in [
        json!({"labels": {"team": "shop"}}),
        json!({"annotations": {"team": "shop"}}),
        json!({"finalizers": ["example.com/hold"]}),
    ] {
        for behind in ["nothing", "Secret", "Deployment", "the service"] {
            let mut world = shop(RULE);
            world.lagging.insert(behind);
            world.is_down = behind == "the service";
            change_both(&mut world, false, 10.0);
            world.write("Deployment/web", json!({"metadata": metadata}));
            world.pass(30.0);
            world.lagging.clear();
            if world.is_down {
                world.start();
            }
            assert_eq!(world.restarts(), ["web"], "{metadata} while {behind} is behind");
        }
    }
}

#[test]
fn metadata_that_is_known_to_have_come_with_a_template_causes_no_second_rollout() {
    let version = json!({"labels": {"version": "two"}});
    let revision = json!({"annotations": {"deployment.kubernetes.io/revision": "2"}});
    for (metadata, behind) in
        [(&version, "nothing"), (&version, "Secret"), (&revision, "the service")]
    {
        let (mut world, mut upgrade) = (shop(RULE), reader("two"));
        upgrade["metadata"] = metadata.clone();
        world.lagging.insert(behind);
        world.is_down = behind == "the service";
        world.write("Secret/db", data("a", "2"));
        world.pass(2.0);
        world.write("Deployment/web", upgrade);
        world.pass(30.0);
        world.lagging.clear();
        if world.is_down {
            world.start();
        }
        assert_eq!(world.restarts(), NONE, "{behind} is behind");
    }
}

#[test]
fn what_a_new_template_rolled_out_is_what_the_next_change_is_compared_with() {
    let mut world = shop(RULE);
    change_both(&mut world, true, 1.0);
    world.write("Secret/db", data("a", "1"));
    assert_eq!(world.restarts(), ["web"]);
}

#[test]
fn a_rollback_is_not_fought_and_does_not_hide_a_change_from_the_pods_that_it_keeps() {
    let mut world = shop(RULE);
    world.write("Secret/db", data("a", "bad"));
    assert_eq!(world.restarts(), ["web"]);
    world.write("Deployment/web", json!({"spec": {"template": {"metadata": null}}}));
    world.finish("Deployment/web");
    assert_eq!(world.restarts(), NONE);

    world.write("Deployment/web", reader("never ready"));
    world.pass(30.0);
    world.write("Secret/db", data("a", "good"));
    world.write("Deployment/web", reader("one"));
    assert_eq!(world.restarts(), ["web"]);
}

#[test]
fn a_recreated_workload_starts_afresh_even_if_the_secrets_watch_lags() {
    for behind in ["nothing", "Secret", "Deployment"] {
        let mut world = shop(RULE);
        world.lagging.insert(behind);
        world.write("Secret/db", data("a", "2"));
        world.delete("Deployment/web");
        world.write("Deployment/web", reader("one"));
        world.pass(30.0);
        world.lagging.clear();
        assert_eq!(world.restarts(), NONE, "{behind} is behind");
        world.write("Secret/db", data("a", "3"));
        assert_eq!(world.restarts(), ["web"]);
    }
}

#[test]
fn a_paused_workload_restarts_when_it_is_resumed_unless_it_then_rolls_anyway() {
    for (image, expected) in [("one", &["web"][..]), ("two", &NONE)] {
        let mut world = shop(RULE);
        world.write("Deployment/web", json!({"spec": {"paused": true}}));
        world.write("Deployment/web", reader(image));
        world.pass(10.0);
        world.write("Secret/db", data("a", "2"));
        assert_eq!(world.restarts(), NONE);
        assert_eq!(world.state("Deployment/web"), RestartState::Paused);
        world.write("Deployment/web", json!({"spec": {"paused": null}}));
        assert_eq!(world.restarts(), expected);
    }
}

#[test]
fn on_delete_is_never_patched() {
    for kind in ["StatefulSet", "DaemonSet"] {
        let name = format!("{kind}/web");
        let mut world = World::new(
            &RULE.replace("Deployment", kind),
            &[("Secret/db", data("a", "1")), (&name, reader("one"))],
        );
        world.write(&name, json!({"spec": {"updateStrategy": {"type": "OnDelete"}}}));
        world.write("Secret/db", data("a", "2"));
        assert_eq!(world.restarts(), NONE);
        assert_eq!(world.state(&name), RestartState::OnDelete);
        world.write(&name, json!({"spec": {"updateStrategy": {"type": "RollingUpdate"}}}));
        assert_eq!(world.restarts(), ["web"]);
    }
}
