//! Reading CRDs of any size and quality.

use proptest::prelude::*;

use super::*;

fn is_complete(root: &str) -> bool {
    read(&crd("Backup", &[expand(&yaml(root))])).is_complete()
}

#[test]
fn a_schema_is_complete_if_its_spec_is_typed() {
    let opaque = "$x-kubernetes-preserve-unknown-fields: true";
    assert!(is_complete("{spec: {size: 1}}"));
    assert!(is_complete("{size: 1}"));
    assert!(is_complete(&format!("{{spec: {{values: {{{opaque}}}}}, status: {{{opaque}}}}}")));
    assert!(!is_complete(&format!("{{spec: {{{opaque}}}}}")));
    assert!(!is_complete(&format!("{{spec: {{size: 1, {opaque}}}}}")));
    assert!(!is_complete(&format!("{{{opaque}}}")));
    assert!(!read(&crd("Backup", &[])).is_complete());
    assert!(
        !read(&crd("Backup", &[expand(&yaml("{spec: {size: 1}}")), Value::Null])).is_complete()
    );
}

#[test]
fn a_deep_or_huge_schema_gives_what_was_read_and_is_incomplete() {
    let deep = (0..60).fold(json!({"secretName": null}), |inner, _| json!({"next": inner}));
    let map =
        |width, of: &Value| Value::from_iter((0..width).map(|it| (format!("f{it}"), of.clone())));
    let (wide, huge) = (map(1100, &json!(1)), map(25, &map(1000, &json!(1))));
    for rest in [deep, wide, huge] {
        let root = expand(&json!({"spec": {"caSecret": null, "rest": rest}}));
        let schema = read(&crd("Backup", &[root]));
        assert!(!schema.is_complete());
        assert_eq!(summary(&inferred(&schema, "")), "caSecret Secret");
    }
}

#[test]
fn the_served_versions_are_merged() {
    let roots =
        ["{spec: {aSecret: ~}}", "{spec: {aSecret: ~, bSecret: ~}}", "{spec: {cSecret: ~}}"];
    let mut crd = crd("Backup", &roots.map(|it| expand(&yaml(it))));
    crd["spec"]["versions"][2]["served"] = false.into();
    assert_eq!(summary(&inferred(&read(&crd), "")), "aSecret Secret, bSecret Secret");
}

#[test]
fn the_schemas_of_several_clusters_are_merged_in_any_order() {
    let (old, new) = (schema("Backup", "aSecret: ~"), schema("Backup", "aSecret: ~, bSecret: ~"));
    let installed = [&old, &new].into_iter().collect();
    let merged = infer(&[&old, &new], &installed, &|_| false);
    assert_eq!(merged, inferred(&new, ""));
    assert_eq!(merged, infer(&[&new, &old], &installed, &|_| false));
}

#[test]
fn a_crd_without_a_valid_kind_has_no_schema() {
    for kind in [".example.com", "A B.example.com", "Backup.", "Backup.a/b"] {
        assert_eq!(Schema::read(&Json::from_value(&crd(kind, &[]))), None, "{kind}");
    }
}

fn any_short_schema() -> impl Strategy<Value = Value> {
    const KEYS: &[&str] = &[
        "name",
        "kind",
        "group",
        "namespace",
        "key",
        "secretRef",
        "secretName",
        "ref",
        "from",
        "Name",
        "resourceRef",
        "podSelector",
        "namespaceSelector",
        "matchLabels",
        "class",
        "ClassName",
        "é",
        "",
        "a.b",
        "q\"\\",
        "*",
        "secretKind",
        "$values",
        "$description",
        "$enum",
        "$default",
        "$items",
    ];
    const WORDS: &[&str] = &[
        "name",
        "of",
        "the",
        "Secret",
        "or",
        "and",
        "namespace",
        "selects",
        "reference",
        "to",
        "a/B",
        "(",
        ")",
        ",",
        "If",
        "defaults",
        "for",
        "é.",
        "selector",
        "/",
        "Pods,",
    ];
    let words = prop::collection::vec(prop::sample::select(WORDS), 0..8);
    words.prop_map(|it| Value::from(it.join(" "))).prop_recursive(4, 48, 6, |inner| {
        let entries = prop::collection::vec((prop::sample::select(KEYS), inner.clone()), 0..6);
        prop_oneof![inner.prop_map(|it| json!([it])), entries.prop_map(Value::from_iter)]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(15),
        failure_persistence: None,
        ..ProptestConfig::with_cases(200)
    })]

    #[test]
    fn any_schema_gives_valid_rules(spec in any_short_schema(), beside in any_short_schema()) {
        let root = expand(&json!({"spec": spec, "secretRef": beside}));
        rules::applied(&inferred(&read(&crd("Backup", &[root])), "Cluster"));
    }
}
