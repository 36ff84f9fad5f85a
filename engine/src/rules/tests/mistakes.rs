use super::*;

/// Each case is some fields, the line of the mistake among them, and part of the message.
fn check(heading: &str, rule: &str, cases: &[(&str, usize, &str)]) {
    for (fields, line, part) in cases {
        let message = refusal(&Rules::builtin(), &format!("{heading}{fields}"));
        let start = format!("line {}: {rule}", heading.lines().count() + line);
        assert!(message.starts_with(&start) && message.contains(part), "{message}\n{fields}");
    }
}

#[test]
fn a_mistake_in_a_body_is_reported_with_its_line() {
    let twice = "- {kind: Controller, name: c, for: Pod}\n".repeat(2);
    let long = format!("kind: Controller\nname: {}", "a".repeat(254));
    let cases = [
        ("name: c\nkind: Controler", 2, "rule `c`: unknown rule kind `Controler`; did you mean"),
        ("name: c\nkind: Pod", 2, "expected `EdgeType`, `Controller`"),
        ("name: c\nknid: Controller", 2, "did you mean `kind`?"),
        ("kind: Controller\nnmae: c", 2, "did you mean `name`?"),
        ("\nkind: Controller\nfor: Pod", 2, "`name` is required"),
        ("kind: Controller\nname: Big", 2, "not a rule name"),
        ("kind: Controller\nname: -c", 2, "not a rule name"),
        (&long, 2, "not a rule name"),
        ("kind: EdgeType\nname: owner\nref: a", 2, "reserved"),
        ("kind: EdgeType\nname: k8s.mine\nref: a", 2, "reserved"),
        (&twice, 2, "controller `c`: it is given twice, first on line 1"),
        ("kind: Controller\nname: c\nfor:\n  where: !self.paused", 4, "quote the text"),
        ("kind: Controller\nname: c\nfor:\n  where: !has(self.a) || self.b", 4, "YAML"),
        ("---\n---\njust text", 3, "expected a rule"),
        ("kind: Controller\nname: c\nname: d", 3, "name"),
        ("kind: Controller\nname: c\n  for: Pod", 3, "invalid YAML"),
        ("{kind: Controller,\n name: @c}", 2, "invalid YAML"),
        ("{\"kind\":1}\n{\"kind\":2}\n{\"kind\" 3}", 3, "invalid JSON"),
        ("[]\n[]\n---\nkind: Controller\nname: c\nfro: Pod", 6, "did you mean `for`?"),
        ("{\"name\":\"c\",\n\"name\":\"d\"}", 2, "`name` is given twice"),
        ("[{\"kind\":\"Controller\",\"name\":\"c\",\n\n\"fro\":\n1}]", 3, "did you mean `for`?"),
    ];
    check("", "", &cases);
}

#[test]
fn a_mistake_in_an_edge_type_is_reported_with_its_line_and_rule() {
    let cases = [
        ("to: Secret\nreff:\n  - a", 2, "unknown field `reff`; did you mean `ref`?"),
        ("ref: a\nto:\n- Secret\n- Secert", 4, "did you mean Secret?"),
        ("ref: a\nto: Certificate", 2, "did you mean Certificate.cert-manager.io?"),
        ("ref: a\nto: []", 2, "a list of kinds"),
        ("ref: a\nto:\n  lables: a=b", 3, "did you mean `labels`?"),
        ("ref: a\nto:\n  labels: a in b", 3, "`labels`"),
        ("ref: a\nfrom:\n  where: 1 +", 3, "invalid CEL"),
        ("to: Pod\nref: a\nall: true", 3, "both `ref` and `all`"),
        ("to: Pod\nall: false", 2, "can only be `true`"),
        ("selector: a", 1, "needs `to` to name a kind"),
        ("to: Pod\njoin: {from: a}", 2, "`to` is required"),
        ("to: Pod\nselector: {matchLabels: {a: b}}", 2, "{value: LITERAL}"),
        ("to: Pod\nselector:\n- a\n- value: a in b", 4, "invalid selector"),
        ("to: Pod\nall: true\nnamespaces: any", 3, "expected `all`"),
        ("to: Pod\nall: true\nnamespace: a", 3, "`namespace` cannot be used with `all`"),
        ("ref: a\nnamespaces: all", 2, "`namespaces` cannot be used with `ref`"),
        ("ref: a\nformat: namespace-name", 2, "did you mean `namespace/name`?"),
        ("ref: a\nnamespace: a[].b", 2, "cannot have `[]` or `*`"),
        ("ref: a\nnamespace:\n- a[b=c].d\n- path: a.*", 4, "cannot have `[]` or `*`"),
        ("ref:\n- a\n- a[0]", 3, "not a path"),
        ("ref: {cel: a, value: b}", 1, "exactly one of"),
        ("ref:\n  as: {name: a}", 2, "needs a `path`"),
        ("ref:\n  path: a\n  as:\n    name: {cel: b}", 4, "unknown field `cel`"),
        ("ref: a\noptional: 'yes'", 2, "expected `true` or `false`"),
    ];
    check("kind: EdgeType\nname: e\n", "edge type `e`: ", &cases);
    check("", "edge type `e`: ", &[("\nkind: EdgeType\nname: e", 2, "exactly one of")]);
}

#[test]
fn a_mistake_in_a_controller_is_reported_with_its_line_and_rule() {
    let steps = format!("watches:\n- via: [{}]", "owner,".repeat(17));
    let watches = format!("watches:\n{}", "- via: owner\n".repeat(257));
    let cases = [
        ("wathces:\n- via: owner", 1, "unknown field `wathces`; did you mean `watches`?"),
        ("wathces:", 1, "did you mean `watches`?"),
        ("nudge: {rate: 5}", 1, "`annotations` is required"),
        ("nudge: {annotations: {}}", 1, "at least one key"),
        ("nudge: {annotations: {a b: c}}", 1, "`a b` is not an annotation key"),
        ("nudge: {annotations: {a: {token}}}", 1, "write \"{token}\""),
        ("nudge: {annotations: {a: b}, rate: 0}", 1, "patches a second"),
        ("self: spec", 1, "{fields: VALUE}"),
        ("self:\n  fields: a\n  ignore: [b]", 3, "not both"),
        ("self:\n  ignore: [{cel: a}]", 2, "expected a path"),
        ("watches:\n- owner", 2, "expected a map"),
        ("watches:\n- via: owner\n- name: a", 3, "`via` is required"),
        ("watches:\n- via: []", 2, "from 1 to 16 steps"),
        (&steps, 2, "from 1 to 16 steps"),
        (&watches, 258, "at most 256 watches"),
        ("watches:\n- via: owner/owner", 2, "several as a list"),
        ("watches:\n- via:\n  - owner\n  - ^onwer+", 4, "edge type `onwer`; did you mean `owner`?"),
        ("watches:\n- via: pod-secret", 2, "did you mean `k8s.pod-secret`?"),
        ("watches:\n- via: ^k8s.pod-secret", 2, "from Secret, not Pod; did you mean `k8s.pod-s"),
        ("watches:\n- via:\n  - k8s.pod-secret\n  - k8s.pod-node", 4, "from Pod, not Secret"),
        ("watches:\n- via: k8s.pod-secret\n  kind: Node", 3, "cannot reach Node"),
        ("watches:\n- via: owner\n  events: [entre]", 3, "did you mean `enter`?"),
        ("watches:\n- via: owner\n  cluster: hub", 3, "unknown field `cluster`"),
        ("lease: 0s", 1, "above zero"),
        ("lease: 30", 1, "not a duration"),
        ("debounce: 11y", 1, "at most 3650 days"),
        ("retry: {min: 2s, max: 1s}", 1, "`min` above its `max`"),
        ("throttle:\n  burst: 0", 2, "a whole number from 1"),
    ];
    check("kind: Controller\nname: c\nfor: Pod\n", "controller `c`: ", &cases);
    let cases = [("for: [Pod, Job]", 1, "exactly one kind"), ("for: {labels: a}", 1, "one kind")];
    check("kind: Controller\nname: c\n", "controller `c`: ", &cases);
}

#[test]
fn deep_nesting_is_refused_in_either_syntax_and_through_aliases() {
    let nest = |depth, inner: &str| format!("{}{inner}{}", "[".repeat(depth), "]".repeat(depth));
    let links = (1..200).map(|n| format!("a{n}: &a{n} {}\n", nest(20, &format!("*a{}", n - 1))));
    for body in [
        nest(50_000, "1"),
        nest(50_000, "a"),
        nest(40, "a"),
        format!("a0: &a0 x\n{}", links.collect::<String>()),
    ] {
        let message = refusal(&Rules::builtin(), &body);
        let causes = ["nested more than 32 deep", "recursion limit", "too complex"];
        assert!(causes.iter().any(|cause| message.contains(cause)), "{message}");
    }
}

#[test]
fn the_number_of_rules_is_limited_across_bodies() {
    let rule = |n| format!(r#"{{"kind":"Controller","name":"c{n}","for":"Pod"}}"#);
    let full = rules(&(0..MAX_RULES).map(rule).collect::<String>());
    assert!(apply(&full, &rule(0)).changed.is_empty());
    assert!(refusal(&full, &rule(MAX_RULES)).contains("at most 4096 rules"));
}
