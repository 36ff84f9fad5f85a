//! Which objects of its kind are within a rule's `for`.

use std::collections::BTreeSet;

use kube::core::{Expression, Selector};
use serde_json::{Map, Value};

/// The labels of the objects that `end` takes in `cluster`, or why the fallback may queue none.
pub(super) fn selector(end: &Value, cluster: &str) -> Result<Selector, String> {
    let mut selector = Selector::default();
    for (field, value) in end.as_object().into_iter().flatten() {
        match field.as_str() {
            "kind" => {}
            _ if value.is_null() => {}
            "cluster" if value == cluster || value == "*" => {}
            "cluster" => return Err(format!("its `for` names the cluster {value}")),
            "labels" => {
                let read = expressions(value);
                selector.extend(read.ok_or_else(|| format!("cannot read the selector {value}"))?);
            }
            // A stored object may lack fields that the service sees, so CEL here could disagree.
            _ => return Err(format!("only the service can evaluate the `{field}` of its `for`")),
        }
    }
    Ok(selector)
}

/// Reads a string, a label map or a LabelSelector. The service has checked it.
fn expressions(selector: &Value) -> Option<Vec<Expression>> {
    if let Value::String(text) = selector {
        let mut depth = 0;
        let terms = text.split(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            c == ',' && depth == 0
        });
        return terms.map(str::trim).filter(|term| !term.is_empty()).map(term).collect();
    }
    let mut all = Vec::new();
    for (key, value) in selector.as_object()? {
        match (key.as_str(), value) {
            (_, Value::Null) => {}
            ("matchLabels", Value::Object(_)) => all.extend(expressions(value)?),
            ("matchExpressions", Value::Array(items)) => {
                for item in items {
                    all.push(requirement(item.as_object()?)?);
                }
            }
            _ => all.push(Expression::Equal(key.clone(), text(value)?)),
        }
    }
    Some(all)
}

fn term(term: &str) -> Option<Expression> {
    let word = |text: &str| text.trim().to_owned();
    if let Some((head, values)) = term.split_once('(') {
        let values = values.strip_suffix(')')?.split(',').map(word).collect();
        return match head.trim_end().rsplit_once(char::is_whitespace)? {
            (key, "in") => Some(Expression::In(word(key), values)),
            (key, "notin") => Some(Expression::NotIn(word(key), values)),
            _ => None,
        };
    }
    Some(if let Some((key, value)) = term.split_once("!=") {
        Expression::NotEqual(word(key), word(value))
    } else if let Some((key, value)) = term.split_once("==").or(term.split_once('=')) {
        Expression::Equal(word(key), word(value))
    } else if let Some(key) = term.strip_prefix('!') {
        Expression::DoesNotExist(word(key))
    } else {
        Expression::Exists(word(term))
    })
}

fn requirement(fields: &Map<String, Value>) -> Option<Expression> {
    let key = text(fields.get("key")?)?;
    let values =
        || -> Option<BTreeSet<_>> { fields.get("values")?.as_array()?.iter().map(text).collect() };
    match fields.get("operator")?.as_str()? {
        "In" => Some(Expression::In(key, values()?)),
        "NotIn" => Some(Expression::NotIn(key, values()?)),
        "Exists" => Some(Expression::Exists(key)),
        "DoesNotExist" => Some(Expression::DoesNotExist(key)),
        _ => None,
    }
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use kube::core::SelectorExt;
    use serde_json::json;

    use super::*;

    #[test]
    fn every_form_of_selector_is_read() {
        let labels = |it| serde_json::from_value(it).unwrap();
        let inside = labels(json!({"tier": "web", "ready": "true", "shard": "7"}));
        let outside = labels(json!({"tier": "db", "old": ""}));
        for form in [
            json!("tier = web"),
            json!("tier==web, ready"),
            json!("tier!=db"),
            json!("!old"),
            json!("tier in (edge, web),shard"),
            json!("tier  notin(db,cache)"),
            json!({"ready": true, "shard": 7}),
            json!({"matchLabels": {"tier": "web"}}),
            json!({"matchExpressions": [{"key": "shard", "operator": "In", "values": [7]}]}),
            json!({"matchExpressions": [{"key": "old", "operator": "DoesNotExist"}]}),
        ] {
            let read = selector(&json!({"kind": "Pod", "labels": form}), "default").unwrap();
            assert!(read.matches(&inside) && !read.matches(&outside), "{form}");
        }
    }

    #[test]
    fn a_where_or_another_cluster_leaves_nothing_to_queue() {
        let read = |end| selector(&end, "edge");
        assert!(read(json!("Pod")).unwrap().selects_all());
        assert!(read(json!({"kind": "Pod", "cluster": "edge"})).unwrap().selects_all());
        assert!(read(json!({"kind": "Pod", "cluster": "hub"})).unwrap_err().contains("hub"));
        assert!(read(json!({"kind": "Pod", "where": "true"})).unwrap_err().contains("`where`"));
    }
}
