//! Inference, tested on small schemas.

mod kinds;
mod reading;
mod rules;

use serde_json::{Map, Value, json};

use super::*;
use crate::document::json::Json;

const GROUP: &str = "db.example.com";

fn yaml(text: &str) -> Value {
    let options = crate::document::input::yaml::options();
    serde_saphyr::from_str_with_options(text, options).unwrap_or_else(|it| panic!("{it}\n{text}"))
}

/// The schema that `short` abbreviates. Text is a string with that description, a list is an array
/// and a map is an object. In a map, `$keyword` sets a keyword of the schema itself.
fn expand(short: &Value) -> Value {
    match short {
        Value::Null => json!({"type": "string"}),
        Value::String(description) => json!({"type": "string", "description": description}),
        Value::Bool(_) => json!({"type": "boolean"}),
        Value::Number(_) => json!({"type": "integer"}),
        Value::Array(items) => json!({"type": "array", "items": expand(&items[0])}),
        Value::Object(entries) => {
            let (mut schema, mut properties) = (Map::new(), Map::new());
            for (key, value) in entries {
                match key.strip_prefix('$') {
                    Some("values") => schema.insert("additionalProperties".into(), expand(value)),
                    Some(keyword) => schema.insert(keyword.into(), value.clone()),
                    None => properties.insert(key.clone(), expand(value)),
                };
            }
            let is_string = schema.contains_key("enum") || schema.contains_key("default");
            schema.entry("type").or_insert(if is_string { "string" } else { "object" }.into());
            if !properties.is_empty() {
                schema.insert("properties".into(), properties.into());
            }
            schema.into()
        }
    }
}

/// A CRD for `Kind` or `Kind.group`, with a version for each of `roots`. Kinds that start with
/// `Global` or that are like `ClusterIssuer` have no namespace.
fn crd(kind: &str, roots: &[Value]) -> Value {
    let (kind, group) = kind.split_once('.').unwrap_or((kind, GROUP));
    let is_global = kind.starts_with("Global") || kind.starts_with("Cluster") && kind != "Cluster";
    let versions =
        roots.iter().map(|it| json!({"served": true, "schema": {"openAPIV3Schema": it}}));
    json!({"spec": {
        "group": group,
        "names": {"kind": kind},
        "scope": if is_global { "Cluster" } else { "Namespaced" },
        "versions": Vec::from_iter(versions),
    }})
}

fn read(crd: &Value) -> Schema {
    Schema::read(&Json::from_value(crd)).unwrap()
}

/// The schema of `kind`, whose spec has the entries of the YAML flow map `spec`.
fn schema(kind: &str, spec: &str) -> Schema {
    read(&crd(kind, &[expand(&yaml(&format!("{{spec: {{{spec}}}}}")))]))
}

/// The edge types of `schema`, where the kinds in `others` are installed too.
fn inferred(schema: &Schema, others: &str) -> Vec<Inferred> {
    let others: Vec<Schema> = others.split_whitespace().map(|it| self::schema(it, "")).collect();
    infer(&[schema], &others.iter().chain([schema]).collect(), &|_| false)
}

fn names(all: &[Inferred]) -> Vec<&str> {
    all.iter().map(|it| it.name.strip_suffix(".db.example.com").unwrap()).collect()
}

/// Each field with its kind, sorted. `?` marks an unsure one, and `!` one that is made.
fn summary(all: &[Inferred]) -> String {
    let mut lines = Vec::new();
    for Inferred { document, evidence, .. } in all {
        let to = document["to"].as_str().unwrap_or("*").trim_end_matches(".db.example.com");
        let mark = |key, mark| if document[key] == true { mark } else { "" };
        let marks = [mark("optional", "?"), mark("makes", "!")].concat();
        let paths = evidence.iter().map(|it| it.path.trim_start_matches("spec."));
        lines.extend(paths.map(|path| format!("{path} {to}{marks}")));
    }
    lines.sort();
    lines.join(", ")
}
