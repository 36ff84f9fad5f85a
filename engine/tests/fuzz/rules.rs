//! Rule documents, and the paths and selectors in them.

use std::sync::Arc;

use serde_json::{Value, json};
use wakegraph_engine::{Engine, ObjectFilter, Page, Rules, Time};

use crate::mutation::{Input, mutated, mutated_text};
use crate::records::Records;
use crate::{assert_placed, check, preparer};

const RULES: &[&str] = &[
    "kind: EdgeType\nname: uses\nfrom: &a {kind: Pod, labels: {v: 1.10}}\nto: *a\noptional: true\n\
     ref:\n- spec.items[type=a].name\n- {path: spec, as: {name: x, optional: {value: true}}}\n---\n\
     kind: Controller\nname: c\nfor: Pod\nlease: 1m30s\nthrottle: {burst: 5, every: 1s}\nwatches:\n\
     - via: [uses+, ^owner]\n  events: [enter]\n  ignore: [status.*]\n",
    r#"[{"kind": "EdgeType", "name": "e", "to": "Pod", "selector": {"value": {"v": 1e3}},
  "namespaceSelector": {"value": "a in (b), !c"}}]
---
{"kind": "Controller", "name": "c", "for": {"kind": "Pod", "where": "has(self.spec)"}}"#,
];

const PATHS: &[&str] =
    &["spec.items[type=a].name", r#"$.spec["a.b/c"].*"#, "spec.items[*]['q\\'']", "spec.items[]"];

const SELECTORS: &[&str] = &["v=1.10,tier!=db", "v in (1.10, b),!gone", "tier notin (a),v", ""];

fn pod(name: &str, selector: &str) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": name, "labels": {"v": "1.10", "tier": "web"}},
        "spec": {"items": [{"type": "a", "name": "b"}, [1]], "a.b/c": {"x": "y"}, "picks": selector},
    })
}

fn engine(rules: Rules, objects: &Value) -> Engine {
    let (mut engine, rules) = (Engine::new(1), Arc::new(rules));
    let events = preparer(&rules).events("default", objects.to_string().as_bytes()).unwrap();
    engine.set_rules(rules, Vec::new(), Time::default()).unwrap();
    assert!(engine.ingest(events, Time::default()).unwrap().applied > 0);
    engine
}

#[test]
fn every_seed_is_valid() {
    for body in RULES {
        assert_eq!(Rules::builtin().apply(body.as_bytes()).unwrap().changed.len(), 2);
    }
}

#[test]
fn rules_are_refused_at_one_of_their_lines_or_are_the_same_after_a_restart() {
    let builtin = Rules::builtin();
    check(mutated(RULES), |Input(body)| match builtin.apply(body) {
        Err(error) => assert_placed(&error.to_string(), body),
        Ok(change) => {
            let records = Records::of(engine(change.rules, &pod("a", "")));
            let restored = Engine::restore(&records, 2, Time::default()).unwrap();
            assert_eq!(restored.rules().apply(body).unwrap().changed, [""; 0]);
            assert!(
                restored
                    .outdated(restored.rules(), &restored.affected_by(restored.rules()))
                    .is_empty()
            );
        }
    });
}

#[test]
fn text_is_refused_as_a_path_or_can_be_walked() {
    let builtin = Rules::builtin();
    check(mutated_text(PATHS), |path| {
        let rules = json!([
            {"kind": "EdgeType", "name": "e", "to": "Pod", "ref": path},
            {"kind": "Controller", "name": "c", "for": "Pod", "self": {"ignore": [path]}},
        ]);
        match builtin.apply(rules.to_string().as_bytes()) {
            Err(error) => assert!(error.to_string().contains("a path"), "{error}"),
            Ok(change) => assert_eq!(engine(change.rules, &pod("a", "")).object_count(), 1),
        }
    });
}

#[test]
fn a_selector_picks_the_same_in_an_object_as_in_a_query() {
    let builtin = Rules::builtin();
    let rule = "{kind: EdgeType, name: e, from: Pod, to: Pod, selector: spec.picks}";
    check(mutated_text(SELECTORS), |selector| {
        let rules = builtin.apply(rule.as_bytes()).unwrap().rules;
        let engine = engine(rules, &json!([pod("a", selector), pod("b", "gone")]));
        let (page, mut filter) = (Page::new(10, None), ObjectFilter::default());
        let source = engine.objects(&filter, &page).unwrap().answer(&engine).items.remove(0);
        let edges = engine.edges(&source, &wakegraph_engine::Walk::dependencies(), &page);
        filter.labels = Some(selector.clone());
        let is_listed =
            engine.objects(&filter, &page).is_ok_and(|list| !list.answer(&engine).items.is_empty());
        assert_eq!(edges.unwrap().answer(&engine).items.len(), usize::from(is_listed));
    });
}
