use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::Expression;
use crate::document::input::yaml;
use crate::document::json::Json;

fn object() -> Value {
    json!({
        "metadata": {"name": "web", "labels": {"e": "5", "a": "1", "d": "4", "b": "2", "c": "3"}},
        "spec": {"replicas": 2, "ratio": 0.5, "pick": "a", "ports": [{"port": 80}, {}], "empty": {}},
    })
}

fn evaluate(source: &str) -> Result<Value, String> {
    let result = Expression::compile(source)?.evaluate(&Json::from_value(&object()), "hub")?;
    let mut text = Vec::new();
    result.write(&mut text);
    Ok(serde_json::from_slice(&text).unwrap())
}

#[test]
fn expressions_give_json() {
    for (source, expected) in [
        ("self.spec.replicas + 1", json!(3)),
        ("self.spec.ratio * 4.0", json!(2)),
        ("cluster + '/' + self.metadata.name", json!("hub/web")),
        ("self.?status.?phase", json!(null)),
        ("self.?spec.?paused.orValue(false)", json!(false)),
        ("self.spec.ports.map(p, p.?port)", json!([80, null])),
        ("self.spec.?pick.optMap(p, p + '!')", json!("a!")),
        ("{'name': self.spec.pick, ?'x': self.?x, 1: optional.none()}", json!({"name": "a"})),
        ("' a, b'.split(',').map(s, s.trim().upperAscii()).join('-')", json!("A-B")),
        ("strings.quote('%d'.format([1]))", json!("\"1\"")),
        ("self.metadata.name.matches('^w') && type(self.spec) == map", json!(true)),
        ("timestamp('2026-01-01T01:00:00+01:00') + duration('1m')", json!("2026-01-01T00:01:00Z")),
        ("[duration('90s'), b'hi', 1u]", json!(["90s", "aGk=", 1])),
    ] {
        assert_eq!(evaluate(source), Ok(expected), "{source}");
    }
}

#[test]
fn converting_only_what_is_read_changes_no_result() {
    for (source, expected) in [
        ("self", object()),
        ("[has(self.spec), has(self.spec.empty), has(self.spec.x)]", json!([true, true, false])),
        ("has(self.metadata.labels) ? size(self.metadata.labels) : 0", json!(5)),
        ("self.metadata.labels.a == '1' && 'e' in self.metadata.labels", json!(true)),
        ("self.metadata.labels[self.spec.pick]", json!("1")),
        ("self['metadata'][?'labels'].orValue({}).b", json!("2")),
        ("self.spec.ports[0].port", json!(80)),
        ("{} == self.spec.empty && self.metadata.labels != {}", json!(true)),
        ("[self.spec].map(self, self.replicas)", json!([2])),
    ] {
        assert_eq!(evaluate(source), Ok(expected), "{source}");
    }
}

#[test]
fn comprehensions_walk_a_map_in_the_order_of_its_keys() {
    let walked = evaluate("self.metadata.labels.map(k, {'z': 0, 'y': 0}.map(j, k + j)[0]).join()");
    assert_eq!(walked, Ok(json!("aybycydyey")));
}

#[test]
fn failures_name_their_cause() {
    for (source, cause) in [
        ("self.spec.paused", "no such key: paused"),
        ("self.spec.replicas + self.metadata", "cannot add int and map"),
        ("type(1)", "has no JSON form"),
        ("1 / 0", "Division by zero"),
    ] {
        let error = evaluate(source).unwrap_err();
        assert!(error.contains(cause), "{source}: {error}");
    }
}

#[test]
fn what_can_never_work_does_not_compile() {
    for (source, cause) in [
        ("", "empty"),
        ("self.spec.", "column 11"),
        ("slef.spec", "unknown variable `slef`"),
        ("[1].all(x, true) && x", "unknown variable `x`"),
        ("self.metadata.name.startswith('a')", "unknown function `startswith`"),
        ("len(self)", "unknown function `len`"),
        ("Pod{name: 1}", "unknown message type"),
        (&"1".repeat(9000), "longer than 8192 bytes"),
        (&format!("{}1{}", "(".repeat(4000), ")".repeat(4000)), "deep"),
        (&format!("{}1{}", "[".repeat(70), "]".repeat(70)), "deep"),
        (&format!("1{}", "+1".repeat(4000)), "deep"),
        (&format!("self{}", ".a".repeat(4000)), "deep"),
    ] {
        let error = Expression::compile(source).unwrap_err();
        assert!(error.contains(cause), "{source:.40}: {error}");
    }
}

#[test]
fn the_deepest_expressions_run_on_a_small_stack() {
    let run = || {
        assert_eq!(evaluate(&format!("1{}", "+1".repeat(60))), Ok(json!(61)));
        assert_eq!(evaluate(&format!("[1]{}", ".map(x, x)".repeat(60))), Ok(json!([1])));
        assert_eq!(evaluate(&format!("'a'{}", ".trim()".repeat(60))), Ok(json!("a")));
        assert_eq!(evaluate(&format!("{}1{}", "(".repeat(60), ")".repeat(60))), Ok(json!(1)));
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap();
}

#[test]
fn runaway_loops_fail_and_leave_the_next_evaluation_alone() {
    let source = format!("'{}'.split('').all(a, [a].all(b, true))", "x".repeat(10));
    assert_eq!(evaluate(&source), Ok(json!(true)));
    let runaway = Expression::compile("self.all(a, self.exists(b, true)) || true").unwrap();
    let error = runaway.evaluate(&Json::List(vec![Json::Int(0); 600]), "").unwrap_err();
    assert!(error.contains("loops over more than 250000 items"), "{error}");
    assert_eq!(evaluate(&source), Ok(json!(true)));
}

#[test]
fn an_evaluation_builds_at_most_64_mib() {
    let object = json!({"text": "x".repeat(1 << 20), "list": vec![""; 1000]});
    for source in [
        format!("['ab']{}", ".map(x, x + x)".repeat(40)),
        format!("[[1]]{}", ".map(x, [x, x, x, x, x, x, x, x, self.text])".repeat(40)),
        format!("[1]{}", ".map(x, {'a': x, 'b': x, 'c': self.text})".repeat(40)),
        "self.list.map(x, self.text)".into(),
        "self.list.all(x, self.list[0] != self.text.upperAscii()) || true".into(),
        "self.text.replace('x', self.text)".into(),
        "self.text.replace('', self.text, -1)".into(),
        "self.list.join(self.text)".into(),
        "(self.text + self.text).split('')".into(),
        "self.text.replace('x', '%f').format([])".into(),
    ] {
        let expression = Expression::compile(&source).unwrap();
        let error = expression.evaluate(&Json::from_value(&object), "").unwrap_err();
        assert!(error.contains("builds more than 64 MiB"), "{source:.60}: {error}");
    }
    assert_eq!(evaluate("'a,b'.replace(',', '--', 1).split('-', 2)"), Ok(json!(["a", "-b"])));
    assert_eq!(evaluate("[1, 2].exists_one(x, x + 1 == 2) && [?self.?x] == []"), Ok(json!(true)));
}

#[test]
fn a_long_list_is_mapped_within_the_budget() {
    let source = "size(self.filter(x, x != '').map(x, {'name': x + '-tls'}))";
    let list = Json::List(vec![Json::Text("a-name".into()); 50_000]);
    assert_eq!(Expression::compile(source).unwrap().evaluate(&list, ""), Ok(Json::Int(50_000)));
}

#[test]
fn extreme_operands_fail_without_a_panic() {
    for source in [
        "-(-9223372036854775807 - 1)",
        "(-9223372036854775807 - 1) / -1",
        "(-9223372036854775807 - 1) % -1",
        "[1][-1]",
        "int(1e300)",
        "'é'.substring(1, 0)",
        "'a'.matches('(')",
        "duration('1e300h')",
        "duration('--1e300h')",
        "timestamp(0) - duration('1e300h')",
        "timestamp(9223372036854775807)",
    ] {
        Expression::compile(source).unwrap();
        assert!(evaluate(source).is_err(), "{source}");
    }
}

fn gather<'a>(json: &'a Json<'a>, sources: &mut Vec<&'a str>, objects: &mut Vec<&'a Json<'a>>) {
    sources.extend(["cel", "where"].iter().filter_map(|key| json.get(key)?.as_str()));
    objects.extend(json.get("metadata").map(|_| json));
    match json {
        Json::List(items) => items.iter().for_each(|it| gather(it, sources, objects)),
        Json::Map(entries) => entries.iter().for_each(|(_, it)| gather(it, sources, objects)),
        _ => {}
    }
}

#[test]
fn each_expression_in_the_cookbook_works_on_an_object_of_its_recipe() {
    let mut seen = 0;
    let cookbook = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/cookbook");
    let paths = std::fs::read_dir(cookbook).unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|it| it == "yaml")) {
        let text = std::fs::read_to_string(path).unwrap();
        let recipe: Json = serde_saphyr::from_str_with_options(&text, yaml::options()).unwrap();
        let (mut sources, mut objects) = (Vec::new(), Vec::new());
        gather(&recipe, &mut sources, &mut objects);
        for source in sources {
            let expression = Expression::compile(source).unwrap();
            assert!(objects.iter().any(|it| expression.evaluate(it, "c").is_ok()), "{source}");
            seen += 1;
        }
    }
    assert!(seen > 0);
}

const TOKENS: &str = r#"self self.spec .ports .?x [? . ( ) [ ] { } , : ? ! - + == && in has( .map(x,
    .all( .optMap( x 1 0x 1u 1e 'é' "\u" '\xff' '\ud800' b'\777' r' ''' ` é // null optional.of("#;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_source_gives_one_answer_and_no_panic(
        tokens in prop::collection::vec(
            prop::sample::select(TOKENS.split_whitespace().collect::<Vec<_>>()),
            1..7,
        ),
    ) {
        let source = tokens.concat();
        prop_assert_eq!(evaluate(&source), evaluate(&source));
    }
}
