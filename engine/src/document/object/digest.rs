//! The keyed digests that stand in for a Secret's values.
//!
//! A stored digest depends on the value alone, so rules can compare two. A served one depends on
//! its place too, so a reader cannot.

use serde_json::Value;

use crate::document::json::Json;
use crate::model::mix;

const PREFIX: &str = "blake3:";
const DIGITS: usize = 32;

/// The digest to store. Changing this would make every Secret seem to have changed.
pub(super) fn of(value: &Json, key: &[u8; 32]) -> String {
    let mut canonical = Vec::new();
    value.write(&mut canonical);
    keyed(key, &canonical)
}

pub(super) fn is_digest(text: &str) -> bool {
    text.strip_prefix(PREFIX)
        .is_some_and(|hex| hex.len() == DIGITS && hex.bytes().all(|it| it.is_ascii_hexdigit()))
}

/// Makes each digest in a stored `document` particular to its object and its field.
pub(crate) fn bind_digests(document: &mut Value, cluster: &str, key: &[u8; 32]) {
    let group = super::group(document["apiVersion"].as_str().unwrap_or_default());
    let [namespace, name, uid] = ["namespace", "name", "uid"].map(|it| &document["metadata"][it]);
    let object = serde_json::json!([cluster, group, document["kind"], namespace, name, uid]);
    // Under a key of its own, or a Secret whose value is this text would have the object's key.
    let serving = blake3::derive_key("wakegraph served digests", key);
    bind_below(document, 0, blake3::keyed_hash(&serving, object.to_string().as_bytes()).as_bytes());
}

fn bind_below(value: &mut Value, path: u64, key: &[u8; 32]) {
    match value {
        Value::String(text) if is_digest(text) => {
            *text = keyed(key, &[&path.to_le_bytes(), text.as_bytes()].concat());
        }
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                bind_below(item, mix(path, &index.to_string()), key);
            }
        }
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(name, it)| bind_below(it, mix(path, name), key));
        }
        _ => {}
    }
}

/// A message without the digits of the stored digests that it quotes.
pub(crate) fn mask_digests(message: &str) -> String {
    let mut parts = message.split(PREFIX);
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |masked, part| {
        masked + PREFIX + "…" + part.trim_start_matches(|it: char| it.is_ascii_hexdigit())
    })
}

fn keyed(key: &[u8; 32], bytes: &[u8]) -> String {
    format!("{PREFIX}{}", &blake3::keyed_hash(key, bytes).to_hex()[..DIGITS])
}
