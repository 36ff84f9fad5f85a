use super::*;
use crate::model::{Digest, Verdict};

fn controller(fields: &str) -> Rules {
    rules(&format!("{{kind: Controller, name: c, {fields}}}"))
}

fn digest(rules: &Rules, fields: &str) -> Digest {
    let [(id, digest)] = facts(rules, "App.x", "shop", fields).state.digests[..] else { panic!() };
    assert_eq!(rules.controllers()[0].own_updates, Some(Filter::Digest(id)));
    digest
}

/// Each case is an object's fields before and after, and whether `filter` sees an update.
fn check(filter: &str, cases: &[(&str, &str, bool)]) {
    let rules = controller(&format!("for: App.x, self: {{{filter}}}"));
    for (before, after, update) in cases {
        let (old, new) = (digest(&rules, before), digest(&rules, after));
        assert!(old != Digest::FAILED && new != Digest::FAILED);
        assert_eq!(old != new, *update, "{before} to {after}");
    }
}

#[test]
fn fields_sees_a_change_in_what_any_one_entry_gives() {
    let cases = [
        ("a: 1, z: 1", "a: 1, z: 2", false),
        ("", "a: []", false),
        ("a: 1", "a: 2", true),
        ("a: 1", "a: '1'", true),
        ("a: 1", "b: 1", true),
        ("a: [1, 2]", "a: [2, 1]", true),
        ("", "a: {}", true),
        ("a: {x: [1]}", "a: {x: [[1]]}", true),
        ("c: 1", "c: 2", false),
        ("c: 2", "c: 3", true),
    ];
    check("fields: [a, b, {cel: 'self.?c.orValue(0) > 2'}]", &cases);
    check("fields: []", &[("a: 1", "a: 2", false)]);
}

#[test]
fn a_failed_expression_fails_the_whole_digest() {
    let rules = controller("for: App.x, self: {fields: [a, {cel: self.b}]}");
    assert_eq!(digest(&rules, "a: 1"), Digest::FAILED);
    assert_eq!(failed(&facts(&rules, "App.x", "shop", "a: 1")), ["fields"]);
}

#[test]
fn ignore_sees_a_change_anywhere_else() {
    let cases = [
        ("a: {b: {c: 1}}", "a: {b: {c: 2}}", false),
        ("", "a: {b: {c: 1}}", false),
        ("a: {}", "a: {b: {c: 1}}", false),
        ("m: {x: {t: 1}}", "m: {y: {t: 2}}", false),
        ("l: [{k: R, t: 1}]", "l: [{k: R, t: 2}]", false),
        ("l: [{k: R}]", "l: [{k: Skip, v: 1}, {k: R}]", false),
        ("apiVersion: x/v1", "apiVersion: x/v2, metadata: {resourceVersion: '2'}", false),
        ("l: [{k: S, t: 1}]", "l: [{k: S, t: 2}]", true),
        ("a: {b: {c: 1}}", "a: {b: {c: 1, d: 1}}", true),
        ("a: {b: 1}", "a: {b: 2}", true),
        ("", "selector: {}", true),
        ("a: {}", "a: {selector: {}}", true),
        ("z: {apiVersion: v1}", "z: {apiVersion: v2}", true),
        ("z: {p: 1, q: 2}", "z: {p: 2, q: 1}", true),
        ("z: [[1], 2]", "z: [[1, 2]]", true),
        ("z: []", "z: {}", true),
        ("z: 1", "z: true", true),
    ];
    check("ignore: [a.b.c, m.*.t, 'l[k=R].t', 'l[k=Skip]']", &cases);
}

#[test]
fn a_where_that_gives_no_boolean_has_failed() {
    let rules = controller("for: {kind: App.x, where: self.go}");
    let id = rules.controllers()[0].objects.condition.unwrap();
    for (fields, verdict, failures) in [
        ("go: true", Verdict::True, 0),
        ("go: false", Verdict::False, 0),
        ("go: 1", Verdict::Failed, 1),
        ("", Verdict::Failed, 1),
    ] {
        let facts = facts(&rules, "App.x", "shop", fields);
        assert_eq!((facts.shape.verdicts, facts.failures.len()), (vec![(id, verdict)], failures));
    }
}

#[test]
fn a_watch_probes_only_the_kinds_that_it_can_reach() {
    let rules = controller(
        "for: Pod, watches: [{via: k8s.pod-secret, where: 'true'}, {via: owner, fields: a}, \
         {via: ^owner, kind: Job, where: 'false', ignore: [a]}]",
    );
    for (kind, expected) in [("Secret", (1, 1)), ("Job", (1, 2)), ("Pod", (0, 1)), ("A.x", (0, 1))]
    {
        let facts = facts(&rules, kind, "shop", "");
        assert_eq!((facts.shape.verdicts.len(), facts.state.digests.len()), expected, "{kind}");
        assert_eq!(facts.state.plan, rules.plan_fingerprint(&super::kind(kind)));
    }
}

#[test]
fn a_probe_that_watches_share_runs_once_if_the_labels_of_any_admit_the_object() {
    let watch = |labels| {
        format!("{{via: owner, labels: {labels}, where: self.go, fields: {{cel: self.go}}}}")
    };
    let rules = controller(&format!("for: Pod, watches: [{}, {}]", watch("a"), watch("b")));
    for (label, verdict, failures) in [
        ("a", Verdict::Failed, &["where", "fields"][..]),
        ("b", Verdict::Failed, &["where", "fields"]),
        ("c", Verdict::False, &[]),
    ] {
        let facts =
            facts(&rules, "App.x", "shop", &format!("metadata: {{labels: {{{label}: x}}}}"));
        assert_eq!(failed(&facts), failures);
        assert_eq!(facts.shape.verdicts.iter().map(|it| it.1).collect::<Vec<_>>(), [verdict]);
        assert_eq!(facts.state.digests.len(), 1);
    }
}
