use super::*;
use crate::model::{Link, Namespaces, Pick};

fn edge(fields: &str) -> Rules {
    rules(&format!("{{kind: EdgeType, name: e, {fields}}}"))
}

/// Writes `KIND NAMESPACE/PICK@CLUSTER`, then `?` if it is optional.
fn describe(Link { key, optional }: &Link) -> String {
    let namespaces = match &key.namespaces {
        Namespaces::Any => "*".into(),
        Namespaces::One(name) => name.to_string(),
        Namespaces::Selected(selectors) => format!("({} selectors)", selectors.len()),
    };
    let pick = match &key.pick {
        Pick::Name(name) => name.to_string(),
        Pick::Labels(selector) => format!("(label {})", selector.requirements()[0].key),
        Pick::Value(_) => "(value)".into(),
        Pick::All => "*".into(),
    };
    let cluster = key.cluster.as_deref().unwrap_or("*");
    format!("{} {namespaces}/{pick}@{cluster}{}", key.kind, if *optional { "?" } else { "" })
}

fn links(facts: &Facts) -> Vec<String> {
    let mut links: Vec<_> = facts.shape.links.iter().map(describe).collect();
    links.sort();
    links
}

/// Each case is the fields of an object in `shop`, and its links.
fn check(rule: &str, cases: &[(&str, &[&str])]) {
    let rules = edge(rule);
    for (fields, expected) in cases {
        let facts = facts(&rules, "App.x", "shop", fields);
        assert_eq!((links(&facts), failed(&facts)), (strings(expected), vec![]), "{fields}");
    }
}

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(ToString::to_string).collect()
}

#[test]
fn a_reference_is_a_name_or_a_map_whose_gaps_are_filled_from_the_rule() {
    let cases: &[(_, &[_])] = &[
        ("r: a", &["Secret shop/a@home"]),
        ("r: [[a, null], 7, '', {}, {name: ''}]", &["Secret shop/7@home", "Secret shop/a@home"]),
        ("r: x/a", &["Secret shop/x/a@home"]),
        ("r: {name: a, namespace: x, uid: u}", &["Secret x/a@home"]),
        ("r: {name: a, namespace: '', kind: '', group: '', cluster: ''}", &["Secret shop/a@home"]),
        ("r: {name: a, kind: Node, namespace: x}", &["Node */a@home"]),
        ("r: {name: a, kind: Service, apiGroup: ''}", &["Service.y shop/a@home"]),
        ("r: {name: a, kind: Service, apiVersion: y/v1}", &["Service.y shop/a@home"]),
        ("r: {name: a, kind: Service, apiVersion: v1}", &[]),
        ("r: [{name: a, kind: Pod}, {name: a, group: y}]", &[]),
        ("r: {name: a, cluster: far}", &["Secret shop/a@far"]),
        ("r: {name: a, cluster: '*'}", &["Secret shop/a@*"]),
    ];
    check("to: [Secret, Node, Service.y], ref: r", cases);
}

#[test]
fn with_any_kind_allowed_the_group_comes_from_the_result_or_the_table() {
    let cases: &[(_, &[_])] = &[
        ("r: {name: a, kind: Job}", &["Job shop/a@home"]),
        ("r: {name: a, kind: Job, apiGroup: y}", &["Job.y shop/a@home"]),
        ("r: {name: a, kind: Job, apiVersion: v1}", &["Job. shop/a@home"]),
        ("r: {name: a, kind: Branch}", &["Branch. shop/a@home"]),
    ];
    check("ref: r", cases);
    let kindless = facts(&edge("ref: r"), "App.x", "shop", "r: a");
    assert_eq!((links(&kindless).len(), failed(&kindless)), (0, vec!["ref"]));
}

#[test]
fn the_namespace_is_the_results_then_the_rules_then_the_sources() {
    let cases: &[(_, &[_])] = &[
        ("r: x/a/b, m: y", &["Secret x/a/b@hub"]),
        ("r: [a, /b, c/], m: y, o: z", &["Secret y/a@hub", "Secret y/b@hub"]),
        ("r: a, m: '', o: z", &["Secret z/a@hub"]),
        ("r: a", &["Secret shop/a@hub"]),
    ];
    let rule =
        "to: {kind: Secret, cluster: hub}, ref: r, format: namespace/name, namespace: [m, o]";
    check(rule, cases);
    assert_eq!(links(&facts(&edge(rule), "App.x", "", "r: a")), ["Secret */a@hub"]);
}

#[test]
fn a_link_is_optional_only_if_every_mention_is() {
    let cases: &[(_, &[_])] = &[
        ("r: [{name: a, optional: true}, {name: a, optional: true}]", &["Secret shop/a@home?"]),
        ("r: [{name: a, optional: true}, a]", &["Secret shop/a@home"]),
        ("r: [a, {name: a, optional: true}]", &["Secret shop/a@home"]),
    ];
    check("to: Secret, ref: r", cases);
    let required = "r: {name: a, optional: false}";
    check("to: Secret, ref: r, optional: true", &[(required, &["Secret shop/a@home?"])]);
}

#[test]
fn as_makes_a_map_of_each_result() {
    let cases: &[(_, &[_])] = &[
        ("r: [{id: [a, b], o: true}, {id: c}, {}]", &["Secret x/a@home?", "Secret x/c@home"]),
        ("r: text", &[]),
    ];
    check("to: Secret, ref: {path: r, as: {name: id, optional: o, namespace: {value: x}}}", cases);
    let cases: &[(_, &[_])] = &[("r: web", &["Pod shop/(label app)@home"])];
    check("to: Pod, selector: {path: r, as: {app: ., absent: x}}", cases);
}

#[test]
fn only_an_object_that_passes_from_has_links() {
    let linked: &[_] = &["Secret shop/*@home"];
    for (from, expected) in [
        ("{}", linked),
        ("{kind: [Pod, App.x], cluster: home, labels: {a: b}, where: self.go}", linked),
        ("{cluster: '*'}", linked),
        ("Pod", &[]),
        ("{cluster: far, where: self.absent}", &[]),
        ("{labels: a=c, where: self.absent}", &[]),
        ("{where: '!self.go'}", &[]),
    ] {
        let object = "metadata: {labels: {a: b}}, go: true";
        check(&format!("from: {from}, to: Secret, all: true"), &[(object, expected)]);
    }
}

#[test]
fn a_failed_where_passes_and_a_failed_value_leaves_the_others_standing() {
    let rules = edge(
        "from: {where: self.absent}, to: Secret, ref: [{cel: self.absent}, {cel: '[[cluster]]'}], \
         namespace: {cel: self.absent}",
    );
    let facts = facts(&rules, "App.x", "shop", "");
    assert_eq!(links(&facts), ["Secret shop/home@home"]);
    assert_eq!(failed(&facts), ["where", "ref", "namespace"]);
    assert_eq!(facts.failures[0].rule, RuleName::EdgeType("e".into()));
}

#[test]
fn each_selector_gives_a_link_for_each_kind() {
    let cases: &[(_, &[_])] = &[
        ("", &[]),
        ("s: {}", &["Node */*@*", "Pod shop/*@*"]),
        ("s: [a=b, '']", &["Node */*@*", "Pod shop/*@*"]),
        (
            "s: [a=b, {a: b}, {matchLabels: {a: b}}]",
            &["Node */(label a)@*", "Pod shop/(label a)@*"],
        ),
    ];
    check("to: {kind: [Pod, Node], cluster: '*'}, selector: s", cases);
}

#[test]
fn a_search_looks_in_the_namespaces_that_the_rule_says() {
    let cases: &[(_, &[_])] = &[
        ("", &["Node */*@home", "Pod shop/*@home"]),
        ("s: [a=b, c=d, a=b]", &["Node */*@home", "Pod (2 selectors)/*@home"]),
        ("s: [a=b, {}]", &["Node */*@home", "Pod */*@home"]),
    ];
    check("to: [Pod, Node], all: true, namespaceSelector: s", cases);
    let cases: &[(_, &[_])] = &[("", &["Pod */*@home"]), ("s: a", &["Pod (1 selectors)/*@home"])];
    check("to: Pod, all: true, namespaces: all, namespaceSelector: s", cases);
    assert_eq!(links(&facts(&edge("to: Pod, all: true"), "App.x", "", "")), ["Pod */*@home"]);
}

#[test]
fn a_selector_that_cannot_be_read_selects_nothing_and_is_counted() {
    let rules = edge("to: Pod, selector: s, namespaceSelector: m");
    let facts = facts(&rules, "App.x", "shop", "s: [a in b, c=d], m: a in b");
    assert_eq!(links(&facts), ["Pod (0 selectors)/(label c)@home"]);
    assert_eq!(failed(&facts), ["selector", "namespaceSelector"]);
}

#[test]
fn a_join_compares_non_empty_scalars_as_text() {
    let rules = edge("from: App.x, to: {kind: Db.x, where: self.go}, join: {from: a, to: b}");
    let source = facts(&rules, "App.x", "shop", "a: [80, '80', '', {c: d}], b: 80").shape;
    let offered = |fields| facts(&rules, "Db.x", "shop", fields).shape.values;
    let [Link { key, .. }] = &source.links[..] else { panic!("{source:?}") };
    let Pick::Value(wanted) = key.pick else { panic!("{key:?}") };
    assert!(source.values.is_empty());
    assert_eq!(offered("go: true, b: ['80', 80, '']"), [wanted]);
    assert_eq!(offered("b: 80"), [wanted]);
    assert_ne!(offered("go: true, b: 81"), [wanted]);
    assert!(offered("go: false, b: 80").is_empty());
}

#[test]
fn each_keeps_a_name_with_its_namespace() {
    let cases: &[(_, &[_])] = &[
        (
            "a: [{n: x, ns: one}, {n: y}], b: {n: z, ns: two}",
            &["Secret one/x@home", "Secret shop/y@home", "Secret two/z@home"],
        ),
        ("n: x, ns: one, a: []", &[]),
    ];
    check("to: Secret, each: [a, b], ref: n, namespace: ns", cases);
    let cases: &[(_, &[_])] = &[("p: db, a: [{n: x}, {}]", &["Secret shop/db-x@home"])];
    check(r#"to: Secret, each: a, ref: {if: n, cel: "self.p + '-' + item.n"}"#, cases);
    check("to: Secret, each: a, ref: .", &[("a: [x]", &["Secret shop/x@home"])]);
}

#[test]
fn each_keeps_a_selector_with_its_namespace_selector() {
    let cases: &[(_, &[_])] = &[(
        "peers: [{pods: a=1, spaces: z=1}, {pods: b=1}, {pods: c=1, spaces: {}}, {spaces: z=2}]",
        &["Pod (1 selectors)/(label a)@home", "Pod */(label c)@home", "Pod shop/(label b)@home"],
    )];
    check("to: Pod, each: peers, selector: pods, namespaceSelector: spaces", cases);
}

#[test]
fn item_is_known_only_where_each_gives_one() {
    for fields in [
        "ref: {cel: item.n}",
        "each: a, join: {from: n, to: {cel: item.n}}",
        "each: a, ref: n, from: {where: item.n}",
    ] {
        let body = format!("{{kind: EdgeType, name: e, to: Secret, {fields}}}");
        let message = refusal(&Rules::builtin(), &body);
        assert!(message.contains("`item`"), "{message}");
    }
}

#[test]
fn the_status_shortcut_knows_what_is_read_through_each() {
    for (fields, read) in [
        ("each: status.peers, all: true", "peers"),
        ("each: status, ref: peer", "peer"),
        ("each: status, ref: {cel: item.peer}", "peer"),
        ("each: ., ref: {path: status, as: {name: peer}}", "peer"),
        ("each: spec.peers, ref: {cel: self.status.peer}", "peer"),
    ] {
        let rules = edge(&format!("from: App.x, to: Secret, {fields}"));
        let reads = rules.status_reads(&kind("App.x"));
        assert!(reads.has(read.as_bytes()) && !reads.has(b"other") && !reads.is_all(), "{fields}");
    }
    let rules = edge("from: App.x, to: Secret, each: status, ref: {cel: 'item.map(k, k)'}");
    assert!(rules.status_reads(&kind("App.x")).is_all());
}
