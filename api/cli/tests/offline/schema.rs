//! Holds the JSON Schema of rule files to the parser.

use std::collections::BTreeSet;
use std::fs;
use std::sync::LazyLock;

use jsonschema_valid::Config;
use jsonschema_valid::schemas::Draft;
use serde_json::{Value, json};
use wakegraph_engine::{Rules, read_values};

use crate::support::{doc, output_of};

static SCHEMA: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(&output_of(&["schema"])).unwrap());

const EDGE: &str = "kind: EdgeType, name: e";
const CONTROLLER: &str = "kind: Controller, name: c, for: Pod";

fn fits(rule: &Value) -> bool {
    let config = Config::from_schema(&SCHEMA, Some(Draft::Draft7)).unwrap();
    config.validate(rule).is_ok()
}

fn rule(fields: &str) -> Value {
    let fields = fields.replace("EDGE", EDGE).replace("CONTROLLER", CONTROLLER);
    read_values(format!("{{{fields}}}").as_bytes()).unwrap().remove(0)
}

fn refusal(rule: &Value) -> Option<String> {
    Rules::builtin().apply(rule.to_string().as_bytes()).err().map(|error| error.to_string())
}

#[test]
fn the_published_schema_is_the_one_that_the_program_prints_and_is_itself_valid() {
    assert_eq!(fs::read_to_string(doc("rules.schema.json")).unwrap(), output_of(&["schema"]));
    assert!(Config::from_schema(&SCHEMA, Some(Draft::Draft7)).unwrap().validate_schema().is_ok());
}

#[test]
fn the_published_crds_are_those_that_the_program_derives_from_the_schema() {
    let published = fs::read_to_string(doc("../api/chart/crds/rulesets.yaml")).unwrap();
    assert!(
        published == output_of(&["schema", "--crds"]),
        "renew it with `wakegraph schema --crds`"
    );
}

#[test]
fn every_rule_that_the_project_ships_fits() {
    let folders = [
        "../engine/rules",
        "cookbook",
        "nudges",
        "../api/go/examples/ipam",
        "../api/cli/src/commands/demo",
        "guides",
        "reference",
    ];
    for folder in folders {
        let mut rules = Vec::new();
        for file in fs::read_dir(doc(folder)).unwrap().map(|it| it.unwrap().path()) {
            let text = || fs::read_to_string(&file).unwrap();
            let documents = match file.extension().and_then(|it| it.to_str()) {
                Some("yaml") => read_values(text().as_bytes()).unwrap(),
                Some("md") => examples(&text()),
                _ => continue,
            };
            documents.into_iter().for_each(|document| collect(document, &mut rules));
        }
        assert!(!rules.is_empty(), "{folder}");
        rules.iter().for_each(|rule| assert!(fits(rule), "{folder}: {rule}"));
        assert!(fits(&rules.into()), "{folder}, as one list");
    }
}

fn examples(page: &str) -> Vec<Value> {
    let blocks = page.split("```yaml\n").skip(1).filter_map(|rest| rest.split("```").next());
    blocks.flat_map(|block| read_values(block.as_bytes()).unwrap_or_default()).collect()
}

fn collect(value: Value, rules: &mut Vec<Value>) {
    match value {
        _ if value["kind"] == "EdgeType" || value["kind"] == "Controller" => rules.push(value),
        Value::Array(items) => items.into_iter().for_each(|it| collect(it, rules)),
        Value::Object(fields) => fields.into_iter().for_each(|(_, it)| collect(it, rules)),
        _ => {}
    }
}

#[test]
fn the_rarer_forms_pass_both_the_schema_and_the_parser() {
    for fields in [
        "EDGE, to: [Secret, Branch.], ref: [[a], {value: [b]}, {path: c, as: {name: {value: d}}}]",
        "EDGE, to: {kind: Pod, labels: 'a in (b)', cluster: '*'}, all: true, optional: true",
        "EDGE, to: {kind: Pod, labels: {a: 1}}, selector: a, namespaceSelector: {value: {}}",
        "EDGE, from: {labels: {matchExpressions: [{key: a, operator: Exists}]}}, ref: a",
        "EDGE, ref: a, origin: api, builtin: false",
        "items: [{CONTROLLER, origin: file, queue: {ready: 1}, subscribers: 0}]",
        "CONTROLLER, watches: {via: ^owner+, events: enter, ignore: status}, self: {}",
        "CONTROLLER, lease: 1h 30m, debounce: 0, retry: {max: 1.5s}, throttle: {burst: 1}",
        "kind: Controller, name: c, for: {kind: [Pod]}, nudge: {annotations: {a: 1}, rate: 0.5}",
    ] {
        assert_eq!(refusal(&rule(fields)), None, "{fields}");
        assert!(fits(&rule(fields)), "{fields}");
    }
}

#[test]
fn typical_mistakes_fail_both_the_schema_and_the_parser() {
    for fields in [
        "kind: Edge, name: e, ref: a",
        "kind: EdgeType, ref: a",
        "kind: EdgeType, name: Upper, ref: a",
        "EDGE",
        "EDGE, to: Pod, ref: a, selector: b",
        "EDGE, selector: a",
        "EDGE, to: {cluster: hub}, all: true",
        "EDGE, to: Pod, all: false",
        "EDGE, to: Pod, join: {from: a}",
        "EDGE, to: Pod, selector: a, namespace: b",
        "EDGE, ref: a, namespaces: all",
        "EDGE, ref: a, format: name",
        "EDGE, ref: a, optional: 'true'",
        "EDGE, ref: {cel: a, path: b}",
        "EDGE, ref: {cel: self, as: {name: a}}",
        "EDGE, ref: a, from: apps/Deployment",
        "EDGE, ref: a, from: {labels: {matchExpressions: [{key: a, operator: Equals}]}}",
        "kind: Controller, name: c",
        "kind: Controller, name: c, for: [Pod, Secret]",
        "kind: Controller, name: c, for: {labels: a=b}",
        "CONTROLLER, self: metadata.generation",
        "CONTROLLER, queue: {ready: 1}",
        "CONTROLLER, lease: 30",
        "CONTROLLER, lease: '30'",
        "CONTROLLER, throttle: {burst: 0}",
        "CONTROLLER, nudge: {annotations: {}}",
        "CONTROLLER, watches: [owner]",
        "CONTROLLER, watches: [{kind: Pod}]",
        "CONTROLLER, watches: [{via: owner/owner}]",
        "CONTROLLER, watches: [{via: owner, events: [create]}]",
        "CONTROLLER, watches: [{via: owner, fields: a, ignore: [b]}]",
    ] {
        assert!(refusal(&rule(fields)).is_some() && !fits(&rule(fields)), "{fields}");
    }
}

#[test]
fn each_map_has_the_fields_that_the_parser_lists_when_it_meets_an_unknown_one() {
    for (map, fields) in [
        ("edgeType", "EDGE, ref: a, zzz: 1"),
        ("edgeType/properties/join", "EDGE, to: Pod, join: {from: a, to: a, zzz: 1}"),
        ("end/then", "EDGE, ref: a, from: {zzz: 1}"),
        ("term", "EDGE, ref: {path: a, zzz: 1}"),
        ("controller", "CONTROLLER, zzz: 1"),
        ("controller/properties/retry", "CONTROLLER, retry: {zzz: 1}"),
        ("controller/properties/throttle", "CONTROLLER, throttle: {zzz: 1}"),
        ("controller/properties/nudge", "CONTROLLER, nudge: {annotations: {a: b}, zzz: 1}"),
        ("filter", "CONTROLLER, self: {zzz: 1}"),
        ("watch", "CONTROLLER, watches: [{via: owner, zzz: 1}]"),
    ] {
        let message = refusal(&rule(fields)).unwrap();
        let listed = message.split_once("; expected ").unwrap().1.split(", ");
        let listed: BTreeSet<_> = listed.map(|field| field.trim_matches('`')).collect();
        let map = SCHEMA.pointer(&format!("/definitions/{map}")).unwrap();
        let described = map["properties"].as_object().unwrap().keys().map(String::as_str);
        assert_eq!(described.collect::<BTreeSet<_>>(), listed, "{fields}");
        assert_eq!(map["additionalProperties"], json!(false));
        assert!(!fits(&rule(fields)), "{fields}");
    }
}
