//! Replaces a Secret's values with keyed digests, so that changes show but values do not.

use crate::json::Json;

const VALUE_FIELDS: [&str; 2] = ["data", "stringData"];

/// Parts of the keys of annotations in which tools leave a value, or an unkeyed hash of one.
const REVEALING_KEYS: [&str; 4] = [
    "kapp.k14s.io/original",
    "last-applied",
    "openshift.io/token-secret.value",
    "reconcile.external-secrets.io/data-hash",
];

/// How gzip and zip data begin in base64. Some tools pack their copy of a manifest that way.
const PACKED: [&str; 2] = ["H4sI", "UEsDB"];

pub(super) fn secret(document: &mut Json, key: &[u8; 32]) {
    for field in VALUE_FIELDS {
        match document.get_mut(field) {
            Some(Json::Map(entries)) => entries.iter_mut().for_each(|(_, it)| digest(it, key)),
            Some(misshapen) => digest(misshapen, key),
            None => {}
        }
    }
    let annotations = document.get_mut("metadata").and_then(|it| it.get_mut("annotations"));
    let Some(Json::Map(annotations)) = annotations else { return };
    for (name, value) in annotations {
        if REVEALING_KEYS.iter().any(|part| name.contains(part))
            || value.as_str().is_some_and(embeds_manifest)
        {
            digest(value, key);
        }
    }
}

/// Whether `text` is packed, or has a key `data` or `stringData` in JSON or YAML, however often
/// that has been escaped.
fn embeds_manifest(text: &str) -> bool {
    let is_key = |(at, field): (usize, &str)| {
        let (before, after) = (&text[..at], &text[at + field.len()..]);
        let starts_word = !before.ends_with(char::is_alphanumeric) || before.ends_with("\\n");
        starts_word && after.trim_start_matches(['\\', '"', '\'', ' ']).starts_with(':')
    };
    PACKED.iter().any(|start| text.starts_with(start))
        || VALUE_FIELDS.iter().any(|field| text.match_indices(field).any(is_key))
}

fn digest(value: &mut Json, key: &[u8; 32]) {
    let mut canonical = Vec::new();
    value.write(&mut canonical);
    let hash = blake3::keyed_hash(key, &canonical).to_hex();
    *value = Json::Text(format!("blake3:{}", &hash[..32]).into());
}
