use serde_json::json;

use super::{Expression, Json, evaluate};

#[test]
fn runaway_loops_fail_and_leave_the_next_evaluation_alone() {
    let source = format!("'{}'.split('').all(a, [a].all(b, true))", "x".repeat(10));
    assert_eq!(evaluate(&source), Ok(json!(true)));
    let runaway =
        Expression::compile("self.all(a, self.exists(b, false) || true) || true").unwrap();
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
        "lists.range(9223372036854775807)".into(),
        "size([1, 2].map(x, self.list.map(y, self.list)).flatten(9))".into(),
        "size(self.list.map(x, fromJSON('\"' + self.text + '\"')))".into(),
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
fn an_evaluation_takes_a_bounded_number_of_steps() {
    let object = json!({"text": "x".repeat(1 << 20), "list": vec![0; 1000]});
    for source in [
        "self.list.exists(x, self.text.contains('y')) || true",
        "self.list.all(x, [[self.text]] == [[self.text]])",
        "sets.contains(self.list.map(x, self.text), self.list.map(x, self.text))",
        "self.list.map(x, self.text).sort()",
        "self.list.map(x, self.text).max()",
        "self.text.matches('(x?){1000}y')",
        "self.text.findAll('x')",
        "'a'.matches(self.text)",
        "self.list.all(x, {self.text: 1}.size() == 1)",
    ] {
        let expression = Expression::compile(source).unwrap();
        let error = expression.evaluate(&Json::from_value(&object), "").unwrap_err();
        assert!(error.contains("takes more than 10000000 steps"), "{source}: {error}");
    }
}

#[test]
fn one_call_cannot_be_made_huge() {
    for (source, cause) in [
        ("quantity('1e2000000000')", "more than 1000 digits"),
        ("'%.2000000000f'.format([1.0])", "a number up to 100"),
        ("''.matches('((a{100}){100}){100}')", "more than 1000 repetitions"),
        (&format!("''.matches(r'{}')", r"\pL".repeat(101)), "more than 100 Unicode classes"),
        (&format!("fromJSON('{}')", "[".repeat(5000)), "invalid JSON"),
    ] {
        let error = evaluate(source).unwrap_err();
        assert!(error.contains(cause), "{source:.40}: {error}");
    }
}

#[test]
fn a_pattern_from_an_object_is_paid_for_once() {
    let source = "lists.range(20000).all(i, 'web'.matches(self.metadata.name + '$'))";
    assert_eq!(evaluate(source), Ok(json!(true)));
}

#[test]
fn a_simple_match_allocates_nothing() {
    let source = "source.name.matches('^w') && target.ports.exists(p, p == source.port)";
    let expression = Expression::compile_with(source, &["source", "target"]).unwrap();
    let (source, target) = (json!({"name": "web", "port": 443}), json!({"ports": [80, 443]}));
    let values = [&Json::from_value(&source), &Json::from_value(&target)];
    let run = || assert_eq!(expression.evaluate_with(&values), Ok(Json::Bool(true)));
    run();
    assert_eq!(allocation_counter::measure(run).count_total, 0);
}
