use std::time::Duration;

use super::*;
use crate::model::Pacing;

const EDGE: &str = "{kind: EdgeType, name: uses, from: App.x, to: Secret, ref: spec.secret}";
const CONTROLLER: &str = "{kind: Controller, name: apps, for: App.x, watches: [{via: uses}]}";

fn both() -> Rules {
    rules(&format!("[{CONTROLLER}, {EDGE}]"))
}

fn controller(fields: &str) -> Arc<Controller> {
    let rules = rules(&format!("{{kind: Controller, name: c, for: Pod, {fields}}}"));
    rules.controllers()[0].clone()
}

#[test]
fn the_same_rules_in_any_syntax_and_order_change_nothing() {
    let edge =
        r#"{"ref":"spec.secret","to":"Secret","from":"App.x","name":"uses","kind":"EdgeType"}"#;
    let apps = r#"{"kind":"Controller","name":"apps","for":"App.x","watches":[{"via":"uses"}]}"#;
    let block = "# apps\nkind: Controller\nname: apps\nfor: App.x\nself:\nwatches:\n- via: uses";
    for body in [
        format!("{edge}{apps}"),
        format!("\u{feff}{apps}\r\n{edge}\r\n"),
        format!("[{apps}] null [{edge}]"),
        format!("{edge}\n---\n{apps}"),
        format!("[]\n{edge}\n---\n{block}"),
        format!("---\n{block}\n---\n---\n- {EDGE}\n"),
    ] {
        assert_eq!(apply(&Rules::builtin(), &body).changed.len(), 2, "{body}");
        let again = apply(&both(), &body);
        assert_eq!((again.changed, again.warnings), (vec![], vec![]), "{body}");
    }
}

#[test]
fn a_body_with_no_rules_changes_nothing_and_says_so() {
    for body in ["", "# none\n", "[]"] {
        let change = apply(&both(), body);
        assert_eq!(change.warnings, ["the body holds no rules".to_owned().into()]);
        assert_eq!((change.changed.len(), change.rules.controllers().len()), (0, 1));
    }
}

#[test]
fn stored_documents_read_back_as_the_same_rules() {
    let first = apply(
        &both(),
        r#"
        kind: EdgeType
        name: odd
        from: &end {kind: App.x, labels: {tier: 1, gone: null}, where: "'\u00e9\t' != ''"}
        to: *end
        optional:
        join:
          from: [{value: null}, {value: [1.0, -0.0, 1e300, 0.1234567890123456789, 0644, "no"]}]
          to: [{value: 18446744073709551615}, {path: a, as: {b: {value: null}, c: null}}]
        "#,
    )
    .rules;
    let edges = first
        .edge_types()
        .iter()
        .filter(|it| it.author == crate::rules::Author::User)
        .map(|it| &*it.document);
    let stored: Vec<_> = edges.chain(first.controllers().iter().map(|it| &*it.document)).collect();
    let second = rules(&stored.join("\n"));

    let ids = |rules: &Rules| rules.edge_types().iter().map(|it| it.id).collect::<Vec<_>>();
    assert_eq!(ids(&first), ids(&second));
    assert_eq!(first.controllers()[0].fingerprint, second.controllers()[0].fingerprint);
    let derive = |rules| facts(rules, "App.x", "shop", "metadata: {labels: {tier: '1'}}");
    assert_eq!(derive(&first), derive(&second));
    assert_eq!(derive(&first).shape.links.len(), 6);
}

#[test]
fn replacing_an_edge_type_reconnects_the_controllers_that_follow_it() {
    let before = both();
    let after = apply(&before, &EDGE.replace("Secret", "ConfigMap"));
    assert_eq!(after.changed, ["uses"]);
    let (old, new) = (before.controller("apps").unwrap(), after.rules.controller("apps").unwrap());
    assert_ne!(old.fingerprint, new.fingerprint);
    assert_eq!(old.reported, new.reported);
    assert_eq!(new.watches[0].end.kinds, [kind("ConfigMap")]);
    let in_force = |id| after.rules.edge_types().iter().any(|edge| edge.id == id);
    assert!(
        !in_force(old.watches[0].via[0].edges()[0].id)
            && in_force(new.watches[0].via[0].edges()[0].id)
    );

    let unrelated = apply(&before, &EDGE.replace("uses", "other")).rules;
    assert_eq!(old.fingerprint, unrelated.controller("apps").unwrap().fingerprint);
}

#[test]
fn an_edge_type_cannot_be_replaced_so_that_a_stored_controller_breaks() {
    let moved = EDGE.replace("App.x", "Job");
    assert_eq!(
        refusal(&both(), &format!("\n\n{moved}")),
        "line 3: edge type `uses`: this would break controller `apps`: step `uses` cannot \
         connect: it leaves from Job, not App.x"
    );
    let together = format!("[{moved}, {}]", CONTROLLER.replace("App.x", "Job"));
    assert_eq!(apply(&both(), &together).changed, ["uses", "apps"]);
}

#[test]
fn only_an_edge_type_that_is_neither_in_use_nor_built_in_can_be_deleted() {
    let refusal = |name| both().without_edge_type(name).unwrap_err();
    let conflict = |text: &str| RuleError::Conflict(text.into());
    assert_eq!(refusal("uses"), conflict("edge type `uses` is in use by controller `apps`"));
    assert_eq!(refusal("owner"), conflict("edge type `owner` is built in"));
    assert!(matches!(refusal("apps"), RuleError::NotFound(_)));
    assert!(matches!(both().without_controller("uses"), Err(RuleError::NotFound(_))));

    let bare = both().without_controller("apps").unwrap().without_edge_type("uses").unwrap();
    assert!(bare.controllers().is_empty() && bare.edge_type("uses").is_none());
}

#[test]
fn an_edge_type_and_a_controller_may_share_a_name_and_so_may_two_watches() {
    let twins = "{kind: Controller, name: uses, for: App.x, watches: [{via: uses}, {via: uses}]}";
    let rules = rules(&format!("[{EDGE}, {twins}]"));
    assert_eq!(rules.controller("uses").unwrap().watches.len(), 2);
}

#[test]
fn a_controller_has_the_documented_defaults() {
    let it = controller("watches: [{via: [owner+, ^k8s.pod-secret]}]");
    let seconds = Duration::from_secs;
    let pacing = Pacing {
        lease: seconds(30),
        retry_min: Duration::from_millis(5),
        retry_max: seconds(1000),
        debounce: seconds(0),
        burst: 50,
        every: seconds(1),
    };
    assert_eq!((it.own_updates, it.backfill, it.pacing), (Some(Filter::All), true, pacing));
    let watch = &it.watches[0];
    assert_eq!((&*watch.name, watch.filter), ("owner+/^k8s.pod-secret", Filter::All));
    assert!(watch.on_enter && watch.on_update && watch.on_leave);
    let steps: Vec<_> = watch.via.iter().map(|step| (step.backwards, step.repeated)).collect();
    assert_eq!(steps, [(false, true), (true, false)]);
}

#[test]
fn a_controller_takes_the_settings_that_it_is_given() {
    let it = controller(
        "self: false, backfill: false, lease: 1m, debounce: 2s, retry: {min: 3s, max: 4s}, \
         throttle: {burst: 5, every: 0s}, watches: [{via: owner, name: up, events: [leave]}]",
    );
    let Pacing { lease, debounce, retry_min, retry_max, every, burst } = it.pacing;
    let seconds = [lease, debounce, retry_min, retry_max, every].map(|it| it.as_secs());
    assert_eq!((it.own_updates, it.backfill, seconds, burst), (None, false, [60, 2, 3, 4, 0], 5));
    let it = &it.watches[0];
    assert_eq!((&*it.name, it.on_enter, it.on_update, it.on_leave), ("up", false, false, true));
}

#[test]
fn a_retry_bound_that_is_left_out_gives_way() {
    assert_eq!(controller("retry: {min: 1h}").pacing.retry_max, Duration::from_hours(1));
    assert_eq!(controller("retry: {max: 1ms}").pacing.retry_min, Duration::from_millis(1));
}

#[test]
fn what_is_probably_not_meant_gives_a_warning() {
    let body = "kind: EdgeType\nname: e\nfrom: Deployment.app\nto: Secret\nref: self.spec.secret";
    let warnings = apply(&Rules::builtin(), body).warnings;
    let warnings = Vec::from_iter(warnings.iter().map(Diagnostic::to_string));
    assert_eq!(warnings.len(), 2);
    assert!(warnings[0].starts_with("line 3: edge type `e`: `Deployment.app` is not a known"));
    assert!(warnings[1].starts_with("line 5: edge type `e`: this path looks for a field named"));
}

#[test]
fn a_plan_changes_only_for_the_kinds_whose_facts_do() {
    let all = ["App.x", "Secret", "Pod", "Unheard.of"];
    let changes = |before: &Rules, body: &str| {
        let after = apply(before, body).rules;
        let differs =
            |it: &&str| before.plan_fingerprint(&kind(it)) != after.plan_fingerprint(&kind(it));
        all.into_iter().filter(differs).collect::<Vec<_>>()
    };
    let apps = |fields| format!("{{kind: Controller, name: apps, for: App.x, {fields}}}");
    for (body, expected) in [
        (apps("lease: 5s, watches: [{via: uses, labels: a=b, events: [enter]}]"), &[][..]),
        (apps("self: {fields: spec}"), &["App.x"]),
        (apps("watches: [{via: uses, ignore: [data]}]"), &["Secret"]),
        (apps("watches: [{via: ^owner, kind: Pod, where: 'true'}]"), &["Pod"]),
        (apps("watches: [{via: ^owner, where: 'true'}]"), &all),
        (EDGE.replace("spec.secret", "spec.other"), &["App.x"]),
        (EDGE.replace("ref: spec.secret", "join: {from: a, to: b}"), &["App.x", "Secret"]),
        ("{kind: EdgeType, name: e, from: Other.x, to: Unheard.of, all: true}".into(), &[]),
    ] {
        assert_eq!(changes(&both(), &body), expected, "{body}");
    }

    let gated = apply(&both(), &apps("watches: [{via: uses, labels: a=b, fields: data}]")).rules;
    let widened = apps("watches: [{via: uses, fields: data}]");
    assert_eq!(changes(&gated, &widened), ["Secret"]);
}

#[test]
fn a_stored_rule_is_restored_even_if_applying_would_now_refuse_its_expression() {
    let rule =
        r#"{"kind":"Controller","name":"c","for":{"kind":"Pod","where":"self.a.matches('(')"}}"#;
    assert!(Rules::builtin().apply(rule.as_bytes()).is_err());
    let restored = Rules::restore(&[(rule.to_owned(), crate::rules::RuleSource::Api)]).unwrap();
    assert!(restored.controller("c").is_some());
}
