use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use super::{Json, MAX_DEPTH};

fn canonical(text: &str) -> String {
    let mut out = Vec::new();
    serde_json::from_str::<Json>(text).unwrap().write(&mut out);
    String::from_utf8(out).unwrap()
}

#[test]
fn equal_content_has_one_spelling() {
    for (text, expected) in [
        (r#"{ "b": 1, "a": [null, {"c": null}] }"#, r#"{"a":[null,{}],"b":1}"#),
        (r#"{"a":1,"b":1,"a":2,"b":null,"a":3}"#, r#"{"a":3}"#),
        ("[1.0, 1e3, -0.0, 0.50, 9223372036854775807]", "[1,1000,0,0.5,9223372036854775807]"),
        (r#""\u0041\/\u00e9\u000a\"""#, r#""A/é\n\"""#),
    ] {
        assert_eq!(canonical(text), expected);
    }
}

#[test]
fn a_digest_is_the_same_in_every_release() {
    let tree: Json = serde_json::from_str(r#"{"a": [1, "b"]}"#).unwrap();
    assert_eq!(tree.digest(), 15_973_584_826_909_497_647);
}

#[test]
fn nesting_is_limited() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert!(serde_json::from_str::<Json>(&nested(MAX_DEPTH)).is_ok());
    assert!(serde_json::from_str::<Json>(&nested(MAX_DEPTH + 1)).is_err());
}

fn values() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<i64>().prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        "(?s).{0,8}".prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 32, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec(("(?s).{0,2}", inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn what_is_written_reads_back_equal(value in values()) {
        let tree = Json::from_value(&value).into_owned();
        let mut text = Vec::new();
        tree.write(&mut text);
        prop_assert_eq!(&serde_json::from_slice::<Json>(&text).unwrap(), &tree);
        let plain = value.to_string();
        prop_assert_eq!(&serde_json::from_str::<Json>(&plain).unwrap(), &tree);
    }
}
