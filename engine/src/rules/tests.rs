//! Rules, tested from their text.

mod applying;
mod links;
mod mistakes;
mod probes;
mod updating;

use super::*;
use crate::document::json::Json;
use crate::model::{Identity, Version};

fn rules(body: &str) -> Rules {
    apply(&Rules::builtin(), body).rules
}

fn apply(rules: &Rules, body: &str) -> RuleChange {
    rules.apply(body.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{body}"))
}

fn refusal(rules: &Rules, body: &str) -> String {
    match rules.apply(body.as_bytes()) {
        Err(RuleError::Invalid(mistake)) => mistake.to_string(),
        other => panic!("{:?}\n{body}", other.map(|change| change.changed)),
    }
}

fn kind(text: &str) -> Kind {
    Kind::from(&text.parse().unwrap())
}

/// The facts of an object in the cluster `home`, whose fields are the entries of a YAML flow map.
fn facts(rules: &Rules, of: &str, namespace: &str, fields: &str) -> Facts {
    let (text, options) = (format!("{{{fields}}}"), crate::document::input::yaml::options());
    let value: serde_json::Value = serde_saphyr::from_str_with_options(&text, options).unwrap();
    let labels = value["metadata"]["labels"].as_object().into_iter().flatten();
    rules.derive(Object {
        identity: Identity::new("home", kind(of), namespace, "it"),
        document: Json::from_value(&value),
        version: Version::Absent,
        uid: None,
        content: 0,
        deleting: false,
        labels: labels.map(|(key, it)| (key.into(), it.as_str().unwrap().into())).collect(),
    })
}

/// The field that each failure is about.
fn failed(facts: &Facts) -> Vec<&str> {
    facts.failures.iter().map(|it| it.message.split_once(':').unwrap().0).collect()
}
