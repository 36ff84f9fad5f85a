mod answers;
mod limits;
mod reads;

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
        ("[ip('::1'), cidr('10.0.0.1/8').masked()]", json!(["::1", "10.0.0.0/8"])),
        ("[duration('90s'), b'hi', 1u]", json!(["90s", "aGk=", 1])),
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
        ("self.spec.replicas + self.metadata", "no such overload: `int + map`"),
        ("type(1)", "has no JSON form"),
        ("1 / 0", "division by zero"),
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
        ("self.a.startswith('a')", "did you mean `startsWith`?"),
        ("math.abs(-1)", "unknown function `math.abs`"),
        ("self == oldSelf", "never an earlier version"),
        ("object.spec", "the object is `self`"),
        ("format.dns1123Label().validate(self.a)", "`format` library is not available"),
        ("self.a.startsWith(1)", "there is `string.startsWith(string)`"),
        ("self.a.trim(' ')", "no such overload: `dyn.trim(string)`"),
        ("size(self) + 1.0", "no such overload: `int + double`"),
        ("quantity(self.a) > quantity('1')", "no such overload: `quantity > quantity`"),
        ("self.?a && true", "`&&` takes bool, not optional"),
        ("self.all(x)", "`all` has the wrong number of arguments"),
        ("has(self['a'])", "`has` takes a field"),
        ("self.a.matches('a(?=b)')", "look-around"),
        ("self.a.matches('[b-a]')", "invalid character class range"),
        ("duration('1d')", "not a valid duration: `1d`"),
        ("cidr('10.0.0.0').containsIP(self.a)", "not a valid CIDR"),
        ("'%y'.format([self.a])", "`format` knows only"),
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
fn in_a_stored_rule_only_the_part_with_a_mistake_fails() {
    let source = "self == 1 || string(self).matches('(?x) 2')";
    let (expression, mistake) = Expression::compile_anyway(source, &["self"]).unwrap();
    assert_eq!(expression.evaluate_with(&[&Json::Int(1)]), Ok(Json::Bool(true)));
    assert_eq!(expression.evaluate_with(&[&Json::Int(2)]), Err(mistake.unwrap()));
}

#[test]
fn the_deepest_expressions_run_on_a_small_stack() {
    let run = || {
        assert_eq!(evaluate(&format!("1{}", "+1".repeat(60))), Ok(json!(61)));
        assert_eq!(evaluate(&format!("[1]{}", ".map(x, x)".repeat(60))), Ok(json!([1])));
        let wrap = format!(".map(x, {}x{})", "[".repeat(30), "]".repeat(30));
        let deep =
            format!("cel.bind(v, [1]{}, v == v && size('%s'.format([v])) > 0)", wrap.repeat(30));
        assert_eq!(evaluate(&deep), Ok(json!(true)));
        assert_eq!(evaluate(&format!("'a'{}", ".trim()".repeat(60))), Ok(json!("a")));
        assert_eq!(evaluate(&format!("{}1{}", "(".repeat(60), ")".repeat(60))), Ok(json!(1)));
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap();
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
        assert!(evaluate(source).is_err(), "{source}");
    }
}

fn gather<'a>(json: &'a Json<'a>, sources: &mut Vec<&'a str>, objects: &mut Vec<&'a Json<'a>>) {
    // Under an `each` an expression needs an item too.
    if json.get("each").is_some() {
        return;
    }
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
