use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use super::{Json, MAX_DEPTH, Rewriter, Skimmer};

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

fn rewritten(text: &str) -> Option<String> {
    let mut rewriter = Rewriter::default();
    let (length, canonical) = rewriter.field(text, &mut |_, _| ())?;
    (length == text.len()).then(|| String::from_utf8(canonical.into()).unwrap())
}

#[test]
fn the_rewriter_takes_what_an_api_server_writes_and_declines_the_rest() {
    let text = r#"{"z":[null,-7,0,{}],"b":{"y":null,"x":"\u003c\"\n"},"ab":false,"a":[]}"#;
    assert_eq!(rewritten(text), Some(canonical(text)));
    for text in [r#"{"b":1,"a":2}"#, r#"{"a":[{"b":null}]}"#, r#"{"a":[1,"\/"]}"#, r#"{"":0}"#] {
        assert_eq!(rewritten(text), Some(canonical(text)));
    }
    let nested = |depth| format!(r#"{{"a":{}{}}}"#, "[".repeat(depth), "]".repeat(depth));
    assert!(rewritten(&nested(MAX_DEPTH - 2)).is_some());
    assert_eq!(rewritten(&nested(MAX_DEPTH - 1)), None);
    for value in ["1.0", "1e3", "-0", "01", "9223372036854775808", " 1", "[1,]", "\"\t\"", "nul"] {
        assert_eq!(rewritten(&format!(r#"{{"a":{value}}}"#)), None, "{value}");
    }
    for text in [r#"{"a":1,"a":null}"#, r#"{"\u0061":1}"#, r#"{"a":1,}"#, "{}}", "[]", "{", ""] {
        assert_eq!(rewritten(text), None, "{text}");
    }
}

/// Compact maps with keys in any order, some of them repeated, and strings that look like syntax.
fn maps() -> impl Strategy<Value = String> {
    let map = |inner: BoxedStrategy<String>| {
        prop::collection::vec(("(longer)?[a-c é]{0,3}", inner), 0..6).prop_map(|entries| {
            let entries = entries.iter().map(|(key, value)| format!(r#""{key}":{value}"#));
            format!("{{{}}}", entries.collect::<Vec<_>>().join(","))
        })
    };
    let leaf = prop_oneof![
        "null|true|false|-?[1-9][0-9]{0,3}",
        "[a-z{}\\[\\],:é]{0,90}".prop_map(|it| Value::from(it).to_string()),
        "[\"\\\\{\\]\\n]{0,70}".prop_map(|it| Value::from(it).to_string()),
    ];
    let value = leaf.prop_recursive(4, 24, 4, move |inner| {
        let list = prop::collection::vec(inner.clone(), 0..4);
        prop_oneof![list.prop_map(|items| format!("[{}]", items.join(","))), map(inner)]
    });
    map(value.boxed())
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
    fn the_rewriter_agrees_with_the_tree_even_on_damaged_text(
        text in maps(),
        cut in any::<prop::sample::Index>(),
        put in r#"[{}\[\]",:\\ 0n.\x01]?"#,
    ) {
        let mut damaged = text.clone();
        let at = damaged.floor_char_boundary(cut.index(text.len()));
        damaged.replace_range(at..damaged.ceil_char_boundary(at + 1), &put);
        for text in [text, damaged] {
            if let Some(rewritten) = rewritten(&text) {
                prop_assert_eq!(rewritten, canonical(&text));
            }
        }
    }

    #[test]
    fn the_skimmer_finds_the_end_of_a_value_wherever_a_block_does_end(
        text in maps(),
        shift in 0..64usize,
    ) {
        let value = format!(r#"["{}",{text}]"#, "x".repeat(shift));
        let followed = format!(r#"{value},"]}}""#);
        prop_assert_eq!(Skimmer::new(&followed).value(), Some(&*value));
        prop_assert_eq!(Skimmer::new(&value[..value.len() - 1]).value(), None);
    }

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
