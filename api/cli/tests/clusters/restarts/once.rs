//! One rollout for each real change, and none for anything else.

use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

use k8s_openapi::api::core::v1::Event;
use reqwest::Method;

use super::postgres::{Postgres, Replica};
use super::shop::{RULE, Shop, secret, size, workload};
use crate::access::grant;
use crate::shared::serve;
use crate::support::{Api, eventually, output_of, program};

fn web(image: &str) -> String {
    workload("Deployment", "web", 0, image)
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn each_real_change_gives_one_rollout_with_no_more_rights_than_rbac_prints() {
    let shop = Shop::open("real", &web("one"));
    let account = shop.cluster.kubeconfig_for("restarter");
    grant(shop.cluster, "restarter", RULE, &["--minimal"]);
    let mut service =
        serve(RULE, &format!("--kubeconfig {account} --allow-restart --minimal -n real"));
    assert_eq!(shop.rollouts_once_quiet(&service), 0);

    shop.set("a", "hunter2");
    assert_eq!(shop.rollouts_once_quiet(&service), 1, "a used key");
    let printed = output_of(&["why", "deploy/web", "-n", "real", "--server", service.url()]);
    assert!(
        printed.contains("for Secret/real/db (a)") && !printed.contains("hunter2"),
        "{printed}"
    );
    let metrics = service.send(Method::GET, "/metrics", "").unwrap().text;
    assert!(
        metrics.contains(r#"wakegraph_restarts_total{controller="restarter",cluster="default"} 1"#)
    );

    shop.apply(&web("one"));
    assert_eq!(shop.rollouts_once_quiet(&service), 1, "server-side apply of the same manifest");
    shop.set("a", 2);
    shop.set("b", 2);
    assert_eq!(shop.rollouts_once_quiet(&service), 2, "two keys together");
    shop.apply(&secret("0"));
    assert_eq!(shop.rollouts_once_quiet(&service), 3, "back to the first values");

    service.kill();
    shop.set("a", 3);
    shop.set("a", 4);
    service.restart();
    assert_eq!(shop.rollouts_once_quiet(&service), 4, "while the service was down");

    service.kill();
    shop.apply(&web("two"));
    sleep(Duration::from_millis(1100));
    shop.set("a", 5);
    // The template's own manager, whose one time in `managedFields` is now later than the Secret's.
    shop.apply(&web("two").replace(r#""name":"web""#, r#""name":"web","labels":{"later":"yes"}"#));
    service.restart();
    assert_eq!(shop.rollouts_once_quiet(&service), 6, "after a new template, while it was down");

    let mut events = shop.list::<Event>();
    events.retain(|it| it["reason"] == "Restarted" && it["involvedObject"]["name"] == "web");
    assert_eq!(events.len(), 5);
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn nothing_else_gives_a_rollout() {
    let shop = Shop::open("unreal", &web("one"));
    let mut service = serve("", &shop.flags());
    for rule in [RULE.to_owned(), format!("{RULE}watches: [{{via: '*'}}]")] {
        service.post("/v1/rules", rule);
        assert_eq!(shop.rollouts_once_quiet(&service), 0, "a rule");
    }
    let taken = service.send(Method::POST, "/v1/controllers/restarter/lease", "").unwrap();
    assert!(taken.text.contains("its only worker"), "{}", taken.text);
    shop.kubectl("label secret db team=data");
    shop.set("unused", 2);
    assert_eq!(shop.rollouts_once_quiet(&service), 0, "a label and an unused key");
    shop.kubectl("delete secret db");
    assert_eq!(shop.rollouts_once_quiet(&service), 0, "a missing Secret");
    shop.apply(&secret("0"));
    assert_eq!(shop.rollouts_once_quiet(&service), 0, "an equal Secret");

    // A restore also makes every watch list again.
    let (folder, data) = (tempfile::tempdir().unwrap(), service.data_dir());
    let backup = folder.path().join("backup").display().to_string();
    output_of(&["backup", "--server", service.url(), &backup]);
    let restore = |service: &mut crate::support::Service| {
        service.kill();
        fs::remove_dir_all(&data).unwrap();
        output_of(&["restore", &backup, "--data-dir", data.to_str().unwrap()]);
        service.restart();
    };
    restore(&mut service);
    assert_eq!(shop.rollouts_once_quiet(&service), 0, "a fresh backup");
    shop.set("a", 1);
    assert_eq!(shop.rollouts_once_quiet(&service), 1);
    restore(&mut service);
    assert_eq!(shop.rollouts_once_quiet(&service), 1, "a backup from before a restart");

    shop.apply(&(secret("2") + &web("two")));
    assert_eq!(shop.rollouts_once_quiet(&service), 2, "a change with a new template");
    service.kill();
    shop.apply(&(secret("3") + &web("three")));
    service.restart();
    assert_eq!(shop.rollouts_once_quiet(&service), 3, "the same while the service was down");
    shop.kubectl("rollout undo deployment/web");
    assert_eq!(shop.rollouts_once_quiet(&service), 3, "a rollback");
}

#[test]
#[ignore = "needs a Kubernetes API server and PostgreSQL; .ci/run runs it"]
fn a_failover_before_or_after_the_patch_gives_one_rollout() {
    let (shop, postgres) = (Shop::open("failover", &web("one")), Postgres::start());
    let replica = || {
        Replica::start(
            program().args(["serve", "--store", &postgres.url]).args(shop.flags().split(' ')),
        )
    };
    let mut leader = replica();
    leader.wait_until_it_leads();
    Api::new(leader.url.clone()).post("/v1/rules", RULE);
    assert_eq!(shop.rollouts_once_quiet(&Api::new(leader.url.clone())), 0);
    for (change, is_after) in [(1, false), (2, true)] {
        let standby = replica();
        standby.wait_until_it_stands_by();
        shop.set("a", change);
        eventually("it is patched", || (!is_after || shop.generation() > change).then_some(()));
        leader = standby;
        leader.wait_until_it_leads();
        assert_eq!(shop.rollouts_once_quiet(&Api::new(leader.url.clone())) as u64, change);
    }
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn kills_around_the_patch_neither_lose_nor_double_a_rollout() {
    let shop = Shop::open("killed", &web("one"));
    let mut service = serve(&RULE.replace("300ms", "0s"), &shop.flags());
    assert_eq!(shop.rollouts_once_quiet(&service), 0);
    shop.set("a", 1);
    let began = Instant::now();
    eventually("it is patched", || (shop.generation() == 2).then_some(()));
    let (mut delay, mut late) = (began.elapsed(), 0);
    assert_eq!(shop.rollouts_once_quiet(&service), 1);

    let kills = size(12, 100);
    for change in 2..kills + 2 {
        shop.set("a", change);
        sleep(delay.mul_f64(0.7 + 0.6 * fastrand::f64()));
        service.kill();
        // The delay homes in on the moment of the patch.
        let was_patched = shop.generation() > change as u64;
        delay = delay.mul_f64(if was_patched { 0.8 } else { 1.25 });
        late += usize::from(was_patched);
        service.restart();
        assert_eq!(shop.rollouts_once_quiet(&service), change);
    }
    assert_eq!(
        shop.list::<Event>().iter().filter(|it| it["reason"] == "Restarted").count(),
        kills + 1
    );
    println!("{late} of {kills} kills came after the patch");
}
