use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::{Expression, Json, answers};
use crate::rules::path::Path;

#[test]
fn paths_reach_through_bindings_and_optionals() {
    for (source, expected) in [
        ("1", ""),
        ("self", "."),
        ("size(self) + self.a", "."),
        ("has(self.a.b) && self.?c[?'d'].orValue(0) > 1", "a.b c.d"),
        ("cel.bind(s, self.status, s.phase)", "status.phase"),
        ("cel.bind(s, self.status, s.phase == s)", "status"),
        ("cel.bind(self, self.a, self.b) + self.c", "a.b c"),
        ("self.?status.orValue({}).?phase", "status.phase"),
        ("self.?status.optMap(s, s.phase).orValue('')", "status.phase"),
        ("(self.t ? self.a : self.b).c", "t a.c b.c"),
        ("self.a.exists(self, self.b)", "a"),
        ("self.a[self.k].b", "a k"),
        ("self.a.__namespace__", "a.__namespace__ a.namespace"),
    ] {
        let keys =
            |path: &'static str| path.split('.').filter(|it| !it.is_empty()).collect::<Vec<_>>();
        let expected: Vec<_> =
            expected.split_whitespace().map(|it| Path::of_keys(&keys(it))).collect();
        assert_eq!(Expression::compile(source).unwrap().paths(), expected, "{source}");
    }
}

#[test]
fn a_projection_keeps_only_what_is_read() {
    let object = json!({"l": [{"a": 1, "b": [2]}, {"b": [3]}], "m": {"a": {"x": 1}, "b": "text"}});
    for (source, expected) in [
        ("target.l", json!({})),
        ("source.l.exists(it, it.a == 1)", json!({"l": [{"a": 1}, {}]})),
        (
            "source.l.filter(it, has(it.a)).map(it, size(it.b))",
            json!({"l": [{"a": 1, "b": [2]}, {"b": [3]}]}),
        ),
        ("size(source.l)", json!({"l": [{}, {}]})),
        ("'a' in source.m", json!({"m": {"a": {}}})),
        ("source.m.a.x + size(source.m)", json!({"m": {"a": {"x": 1}, "b": "text"}})),
    ] {
        let expression = Expression::compile_with(source, &["source", "target"]).unwrap();
        let kept = expression.project("source", &Json::from_value(&object));
        assert_eq!(kept, Json::from_value(&expected), "{source}");
    }
}

fn assert_sound(source: &str, object: &Json) {
    let Ok(expression) = Expression::compile(source) else { return };
    let kept = expression.project("self", object);
    assert_eq!(expression.evaluate(&kept, ""), expression.evaluate(object, ""), "{source}");
}

#[test]
fn a_projection_changes_no_answer_in_the_table() {
    let (object, rows) = answers::table();
    rows.iter().filter(|it| it.0.contains("self")).for_each(|it| assert_sound(it.0, &object));
}

/// `$` and `@` stand for two smaller expressions.
const FORMS: &str = "$.a; $.b; $.?a; $.?b; $[0]; $[?1]; $['a']; $[@]; has($.a); size($); 'a' in $; \
    @ in $; $.orValue(@); $.or(@); $.value(); $.hasValue(); optional.of($); type($) == map; [$]; \
    $ == @; (has(self.a) ? $ : @); cel.bind(x, $, @); $.optMap(x, @); $.optFlatMap(x, @); \
    $.map(x, @); $.filter(x, has(x.a)); $.filter(x, true); $.transformList(k, x, @); \
    $.sortBy(x, size(x)); $.exists(x, x == @)";

fn sources() -> impl Strategy<Value = String> {
    let leaf =
        prop::sample::select(&["self", "x", "x", "self.b", "x.a"][..]).prop_map(String::from);
    leaf.prop_recursive(4, 12, 2, |inner| {
        let forms = prop::sample::select(FORMS.split("; ").collect::<Vec<_>>());
        (forms, inner.clone(), inner).prop_map(|(form, a, b)| {
            form.replace('$', &format!("dyn({a})")).replace('@', &format!("({b})"))
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_projection_changes_no_answer(source in sources()) {
        let list = json!([{"a": {"a": "a", "b": 1}, "b": [0]}, {"b": {"a": 0}}, ["a", [1]]]);
        let object = json!({"a": {"a": list, "b": {"a": "b", "b": list}}, "b": list});
        assert_sound(&format!("cel.bind(x, self.a, {source})"), &Json::from_value(&object));
    }
}
