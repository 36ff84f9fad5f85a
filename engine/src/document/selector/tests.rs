use serde_json::{Value, json};

use super::Selector;
use crate::document::json::Json;

fn read(value: &Value) -> Result<Selector, String> {
    Selector::from_json(&Json::from_value(value))
}

#[test]
fn every_form_of_a_selector_is_equal() {
    let expression = |key, operator, values: &[&str]| json!({"key": key, "operator": operator, "values": values});
    for (text, value) in [
        (" ", json!({})),
        ("", json!({"matchLabels": {}, "matchExpressions": []})),
        ("b == true, a=1, a in (1)", json!({"a": 1, "b": true})),
        ("a.io/b=", json!({"matchLabels": {"a.io/b": ""}})),
        ("matchLabels=x", json!({"matchLabels": "x"})),
        ("in in(y,x, y)", json!({"matchExpressions": [expression("in", "In", &["x", "y"])]})),
        ("a!=x,a notin (x)", json!({"matchExpressions": [expression("a", "NotIn", &["x"])]})),
        ("a", json!({"matchExpressions": [expression("a", "Exists", &[])]})),
        ("! a", json!({"matchExpressions": [expression("a", "DoesNotExist", &[])]})),
        ("a=b", json!("a==b")),
    ] {
        assert_eq!(Selector::parse(text).unwrap(), read(&value).unwrap(), "{text}");
    }
}

#[test]
fn a_selector_matches_as_in_kubernetes() {
    let matches = |text| Selector::parse(text).unwrap().matches(|key| (key == "a").then_some("x"));
    for text in ["", "a", "!b", "a=x", "a!=y", "b!=y", "a in (x,y),b notin (x)"] {
        assert!(matches(text), "{text}");
    }
    for text in ["b", "!a", "a=", "b=", "a!=x", "a=x,b", "a notin (x,y)"] {
        assert!(!matches(text), "{text}");
    }
}

#[test]
fn malformed_strings_are_refused() {
    for text in ["a=b,", "=b", "!", "!a=b", "a b", "a in (b", "a in b", "a=b=c", "a>1", "a='b'"] {
        assert!(Selector::parse(text).unwrap_err().contains("not a label requirement"), "{text}");
    }
}

#[test]
fn malformed_maps_are_refused_with_the_cause() {
    for (value, cause) in [
        (json!(["a"]), "a selector is"),
        (json!({"matchLabel": {"a": "b"}}), "`matchLabel` must be text"),
        (json!({"matchLabels": {}, "app": "b"}), "unknown field `app`"),
        (json!({"matchExpressions": [{"operator": "Exists"}]}), "needs a `key`"),
        (json!({"matchExpressions": [{"key": "a", "operator": "In"}]}), "needs `values`"),
        (json!({"matchExpressions": [{"key": "a", "operator": "in"}]}), "must be In, NotIn"),
    ] {
        let error = read(&value).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
