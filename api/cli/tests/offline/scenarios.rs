//! `wakegraph test`

use serde_json::json;

use crate::folder::{Ended, Folder};

const RULES: &str = "{kind: Controller, name: pods, for: Pod, watches: [{via: k8s.pod-secret}]}";
const POD: &str = "{apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: web}, \
                   spec: {imagePullSecrets: [{name: db}]}}";
const SECRET: &str = "{apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: db}}";

/// A scenario whose first step, on line 3, adds the Pod. `steps` start on line 4.
fn scenario(rules: &str, steps: &str) -> String {
    format!("rules: {rules}\nsteps:\n- {{apply: [{POD}], may: any}}\n{steps}\n")
}

fn play(rules: &str, steps: &str, more: &str) -> Ended {
    Folder::with(&[("s.yaml", &scenario(rules, steps))]).run(format!("test s.yaml {more}").trim())
}

#[test]
fn a_failure_shows_the_step_and_the_expected_and_actual_wakes() {
    let steps = format!("- note: it comes\n  apply: [{SECRET}]\n  wakes: {{pods: [shop/api]}}");
    let expected = "\
FAILED  s.yaml
  s.yaml:4: step 2 (it comes), controller pods
    expected:   shop/api
    actual:     shop/web
    missing:    shop/api
    unexpected: shop/web (enter Secret/shop/db via k8s.pod-secret)
0 passed, 1 failed
";
    let ended = play(RULES, &steps, "");
    assert_eq!((ended.code, &*ended.out), (1, expected));

    let report = play(RULES, &steps, "-o json").json();
    let failure = &report["scenarios"][0]["failures"][0];
    assert_eq!([&report["failed"], &failure["step"], &failure["line"]], [1, 2, 4]);
    assert_eq!(failure["expected"], json!(["shop/api"]));
    assert_eq!(failure["actual"], json!(["shop/web"]));
}

#[test]
fn a_step_allows_only_the_wakes_that_it_lists() {
    for (expectation, code) in [
        ("wakes: {pods: [shop/web@default]}", 0),
        ("may: {pods: [shop/web, shop/api]}", 0),
        ("may: any", 0),
        ("note: nobody", 1),
        ("wakes: {pods: [shop/web@east]}", 1),
        ("may: any, wakes: {pods: [shop/api]}", 1),
    ] {
        let ended = play(RULES, &format!("- {{apply: [{SECRET}], {expectation}}}"), "");
        assert_eq!(ended.code, code, "{expectation}: {ended:?}");
    }
}

#[test]
fn rules_may_be_in_files_beside_the_scenarios_which_are_not_played() {
    let step = format!("- {{apply: [{SECRET}], wakes: {{pods: [shop/web], keys: [shop/db]}}}}");
    let mixed = "[../rules, {kind: Controller, name: keys, for: Secret}]";
    let folder = Folder::with(&[
        ("all/rules/pods.yaml", RULES),
        ("all/tests/c.yaml", "# to do"),
        ("all/tests/a.yaml", &scenario("../rules/pods.yaml", "")),
        ("all/tests/b.yaml", &scenario(mixed, &step)),
    ]);
    let ended = folder.run("test all");
    assert!(ended.code == 0 && ended.out.ends_with("\n2 passed, 0 failed\n"), "{ended:?}");
    assert!(ended.err.contains("c.yaml is empty"), "{ended:?}");
    folder.run("test all/rules").assert_refused("holds no scenarios");
}

#[test]
fn a_mistake_in_a_scenario_is_refused_with_its_line() {
    for (steps, cause) in [
        ("- note: a\n  wake: {pods: [shop/web]}", "s.yaml:5: unknown field `wake`"),
        ("step: []", "s.yaml:4: unknown field `step`"),
        ("- wakes: {pod: []}", "s.yaml:4: no controller is named `pod`; the rules have pods"),
        ("- wakes: {}\n  wakes: {}", "s.yaml:5: `wakes` is given twice"),
        ("- {apply: [], restart: true}", "s.yaml:4: a step has one action"),
        ("- {hold: true, wakes: {pods: [a]}}", "s.yaml:4: with `hold`"),
        ("- may: all", "s.yaml:4: expected a map"),
        ("- snapshot: {kind: Pod}", "s.yaml:4: a snapshot needs"),
        ("- reports: {pods: {a: [{kind: Pod, nam: a}]}}", "s.yaml:4: unknown field `nam`"),
        (
            "- apply:\n  - {apiVersion: v1, kind: Pod}",
            "s.yaml:5: the object has no `metadata.name`",
        ),
        (
            "- rules:\n  - {kind: Controller, name: a}",
            "s.yaml:5: controller `a`: `for` is required",
        ),
        ("- rules:\n  - for:\n      where: !self.paused", "s.yaml:6: YAML reads a leading `!`"),
        ("- rules: absent.yaml", "s.yaml:4: cannot read absent.yaml"),
    ] {
        play(RULES, steps, "").assert_refused(cause);
    }
}

#[test]
fn an_invalid_file_does_not_keep_the_others_from_being_played() {
    let folder = Folder::with(&[("a.yaml", "name: no steps"), ("b.yaml", &scenario(RULES, ""))]);
    folder.run("test .").assert_refused("1 passed, 0 failed, 1 invalid");
}

#[test]
fn a_delayed_request_is_waited_for_until_the_timeout() {
    let rules = |delay| format!("{{kind: Controller, name: keys, for: Secret, debounce: {delay}}}");
    let step = format!("- {{apply: [{SECRET}], wakes: {{keys: [shop/db]}}}}");
    assert_eq!(play(&rules("300ms"), &step, "").code, 0);
    play(&rules("1h"), &step, "--timeout 100ms").assert_refused("still has requests after 100ms");
}

#[test]
fn the_wakes_of_a_controller_that_nudges_are_tested_like_any_others() {
    let rules = "{kind: Controller, name: pods, for: Pod, watches: [{via: k8s.pod-secret}], \
                 nudge: {annotations: {a: '{token}'}}}";
    let ended = play(rules, &format!("- {{apply: [{SECRET}], wakes: {{pods: [shop/web]}}}}"), "");
    assert_eq!(ended.code, 0, "{ended:?}");
}
