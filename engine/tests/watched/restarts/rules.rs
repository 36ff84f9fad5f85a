//! Rules that come, change and go, and the ones that are shipped.

use serde_json::{Value, json};
use wakegraph_engine::{
    AllowedActions, Page, RuleSet, Rules, SourceUpdate, Surroundings, UpdatePolicy,
};
use wakegraph_protocol::FindingType;

use super::world::{NONE, RULE, World, data, reader, shop, workload};

const SHIPPED: &str = concat!(
    include_str!("../../../../api/chart/files/restart.yaml"),
    "---\n",
    include_str!("../../../../api/chart/files/restart-rollouts.yaml"),
);

#[test]
fn editing_a_rule_restarts_nothing_and_keeps_a_change_that_waits() {
    let watching = |kind| {
        RULE.replace("restart:", &format!("watches: [{{via: k8s.deployment-{kind}}}], restart:"))
    };
    let mut world = shop(&watching("configmap"));
    world.write("Secret/db", data("a", "2"));
    assert_eq!(world.restarts(), NONE);
    world.apply_rules(&watching("secret"));
    assert_eq!(world.restarts(), NONE);
    world.write("Secret/db", data("a", "3"));
    world.apply_rules(RULE);
    assert_eq!(world.restarts(), ["web"]);
}

#[test]
fn a_workload_that_returns_to_a_controller_starts_afresh() {
    let mut world = shop(RULE);
    world.apply_rules(&RULE.replace("Deployment", "{kind: Deployment, labels: a=b}"));
    world.write("Secret/db", data("a", "2"));
    world.apply_rules(RULE);
    assert_eq!(world.restarts(), NONE);
    world.set_rules(world.engine.rules().without_controller("c").unwrap());
    assert!(world.engine.residue().iter().all(|it| it.0 != "restarts"));
}

#[test]
fn backfill_restarts_once_what_was_there_before_the_rule() {
    let mut world = shop(RULE);
    world.apply_rules(&RULE.replace("restart:", "backfill: true, restart:"));
    assert_eq!(world.restarts(), ["web"]);
    world.write("Deployment/new", reader("one"));
    world.start();
    assert_eq!(world.restarts(), NONE);
}

#[test]
fn a_workload_on_which_where_fails_is_left_alone() {
    let mut world = shop(&RULE.replace("Deployment", "{kind: Deployment, where: self.absent}"));
    world.write("Secret/db", data("a", "2"));
    assert_eq!(world.restarts(), NONE);
}

#[test]
fn a_rule_set_restarts_only_in_its_namespace_and_learns_nothing_of_another() {
    let elsewhere = |mut object: Value| {
        object["metadata"] = json!({"namespace": "bank"});
        object
    };
    let mut web = reader("one");
    web["metadata"] =
        json!({"annotations": {"wave.pusher.com/extra-secrets": "bank/vault,bank/absent"}});
    let teller = workload(json!({"volumes": [{"secret": {"secretName": "vault"}}]}));
    let borrows = json!({"spec": {"workloadRef": {
        "apiVersion": "apps/v1", "kind": "Deployment", "namespace": "bank", "name": "teller",
    }}});
    let objects = [
        ("Secret/db", data("a", "1")),
        ("Secret/vault", elsewhere(data("a", "1"))),
        ("Deployment/web", web),
        ("Deployment/teller", elsewhere(teller)),
        ("Rollout/borrows", borrows),
    ];
    let rules = json!([
        {"kind": "Controller", "name": "c", "for": "Deployment", "watches": [{"via": "*"}], "restart": {}},
        {"kind": "Controller", "name": "r", "for": "Rollout.argoproj.io", "restart": {}},
    ]);
    for (namespace, read, restarted) in
        [(Some("shop"), 1, &NONE[..]), (None, 3, &["teller", "web"])]
    {
        let mut world = World::new("", &objects);
        let namespace = namespace.map(Into::into);
        let set =
            RuleSet { cluster: "default".into(), namespace, name: "s".into(), is_trusted: false };
        let update = SourceUpdate::of_set(set.into(), &json!({"rules": rules}).to_string());
        let policy = UpdatePolicy {
            may_delete: true,
            allowed: AllowedActions { nudge: false, restart: true },
        };
        world.set_rules(world.engine.rules().update_sets(&[update], policy).rules.unwrap());
        assert_eq!(world.why("Deployment/web").reads.len(), read);
        world.write("Secret/vault", data("a", "2"));
        assert_eq!(world.restarts(), restarted);
        world.write("Secret/db", data("a", "2"));
        assert_eq!(world.restarts(), ["web"]);
    }
}

#[test]
fn mistakes_are_named() {
    for (fields, cause) in [
        ("for: Job, restart: {}", "is for a Deployment"),
        ("for: CronJob, restart: {}", "is for a Deployment"),
        ("for: Deployment, restart: null", "write `restart: {}`"),
        ("for: Deployment, restart: {concurrency: 0}", "whole number"),
        ("for: Deployment, restart: {fieldManager: ''}", "empty text"),
        ("for: Deployment, restart: {}, nudge: {annotations: {a: b}}", "not both"),
    ] {
        let rule = format!("{{kind: Controller, name: c, {fields}}}");
        let error = Rules::builtin().apply(rule.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

/// Which changes restart a workload of `kind` with these annotations, at `place`.
fn honoured(kind: &str, place: &str, annotations: &Value) -> String {
    let by_key = json!([{"valueFrom": {"secretKeyRef": {"name": "db", "key": "a"}}}]);
    let whole =
        ["settings", "ignored", "matched"].map(|name| json!({"configMapRef": {"name": name}}));
    let mut object = workload(
        json!({"containers": [{"env": by_key, "envFrom": whole}], "imagePullSecrets": [{"name": "pull"}]}),
    );
    object.pointer_mut(place).unwrap()["metadata"] = json!({"annotations": annotations});
    let marked = |key: &str| json!({"data": {"a": "1"}, "metadata": {"annotations": {format!("reloader.stakater.com/{key}"): "true"}}});
    let name = format!("{kind}/web");
    let mut objects =
        vec![("ConfigMap/ignored", marked("ignore")), ("ConfigMap/matched", marked("match"))];
    objects.extend(
        ["ConfigMap/settings", "Secret/db", "Secret/extra", "Secret/pull"]
            .map(|it| (it, data("a", "1"))),
    );
    let sources =
        Vec::from_iter(objects.iter().map(|it| (it.0, "a")).chain([("Secret/db", "unused")]));
    objects.push((&name, object));
    let mut world = World::new(SHIPPED, &objects);
    let restarted = sources.into_iter().filter(|(source, key)| {
        world.write(source, data(key, "2"));
        world.pass(900.0);
        !world.restarts().is_empty()
    });
    Vec::from_iter(
        restarted
            .map(|(source, key)| if key == "a" { source.split_once('/').unwrap().1 } else { key }),
    )
    .join(" ")
}

#[test]
fn an_object_that_a_pattern_matches_is_compared_with_its_old_self_when_it_is_recreated() {
    for (secret, value, restarts) in
        [("db", "1", 0), ("db", "2", 1), ("dz", "1", 0), ("dz", "2", 1)]
    {
        let (mut web, secret) = (reader("one"), format!("Secret/{secret}"));
        web["metadata"] = json!({"annotations": {"secret.reloader.stakater.com/reload": "d.*"}});
        let objects =
            [("Secret/db", data("a", "1")), ("Secret/dz", data("a", "1")), ("Deployment/web", web)];
        let mut world = World::new(SHIPPED, &objects);
        world.finish("Deployment/web");
        world.delete(&secret);
        assert!(world.restarts().is_empty());
        world.write(&secret, data("a", value));
        assert_eq!(world.restarts().len(), restarts, "{secret} returns with {value}");
    }
}

/// The type and the `via` of each finding. No worker is on the roster here, which is left out.
fn lint(world: &World) -> Vec<(FindingType, Option<String>)> {
    let nobody = Surroundings::new(Default::default(), Default::default());
    let findings =
        world.engine.lint(nobody, &Page::new(99, None)).unwrap().answer(&world.engine).items;
    let findings = findings.into_iter().map(|it| (it.finding_type, it.via));
    findings.filter(|it| it.0 != FindingType::NoSubscriber).collect()
}

#[test]
fn lint_finds_fault_with_the_shipped_rules_only_while_no_workload_uses_them() {
    let mut world = shop(SHIPPED);
    assert_eq!(lint(&world).iter().filter(|it| it.0 == FindingType::NoObjects).count(), 4);

    let mut opted_in = workload(json!({"serviceAccountName": "web"}));
    opted_in["metadata"] = json!({"annotations": {"reloader.stakater.com/auto": "true"}});
    world.write("Deployment/web", opted_in);
    assert_eq!(lint(&world), []);

    world.apply_rules("{kind: Controller, name: other, for: Deployment}");
    let missing = |via: &str| (FindingType::MissingWatch, Some(via.to_owned()));
    assert_eq!(
        lint(&world),
        ["k8s.deployment-secret", "k8s.deployment-serviceaccount"].map(missing)
    );
}

#[test]
fn the_shipped_rules_honour_the_annotations_of_reloader_and_wave() {
    let (auto, wave) = ("reloader.stakater.com/auto", "wave.pusher.com/update-on-config-change");
    for (annotations, expected) in [
        (json!({"team": "shop"}), ""),
        (json!({auto: "false"}), ""),
        (json!({auto: "true"}), "matched settings db"),
        (json!({"secret.reloader.stakater.com/auto": "true"}), "db"),
        (json!({"configmap.reloader.stakater.com/auto": "true"}), "matched settings"),
        (json!({"reloader.stakater.com/search": "true"}), "matched"),
        (
            json!({auto: "true", "configmaps.exclude.reloader.stakater.com/reload": "x, settings"}),
            "matched db",
        ),
        (json!({"secret.reloader.stakater.com/reload": "extra, db"}), "db extra"),
        (json!({"secret.reloader.stakater.com/reload": "ex.*"}), "extra"),
        (json!({"configmap.reloader.stakater.com/reload": "ignored"}), ""),
        (json!({wave: "true"}), "matched settings db"),
        (
            json!({wave: "true", "wave.pusher.com/extra-secrets": "shop/extra,db"}),
            "matched settings db extra unused",
        ),
    ] {
        assert_eq!(honoured("Deployment", "", &annotations), expected, "{annotations}");
    }
    for kind in ["StatefulSet", "DaemonSet", "Rollout"] {
        assert_eq!(
            honoured(kind, "/spec/template", &json!({auto: "true"})),
            "matched settings db",
            "{kind}"
        );
    }
}
