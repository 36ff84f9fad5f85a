//! Tells where a Secret may be, from names and text alone.

use std::sync::LazyLock;

use memchr::memmem::Finder;

/// The fields in which people put a Secret's values.
pub(super) const VALUE_FIELDS: [&str; 4] = ["data", "stringData", "stringdata", "binaryData"];

/// Whether a kind is `Secret`, give or take one slip of the finger.
pub(crate) fn is_like_secret(kind: &str) -> bool {
    (5..=7).contains(&kind.len())
        && kind.bytes().filter(|it| b"secrt".contains(&it.to_ascii_lowercase())).count() >= 5
        && strsim::osa_distance(&kind.to_ascii_lowercase(), "secret") <= 1
}

/// False only for JSON that wraps no Secret. Every event passes here, so it builds no tree.
pub(crate) fn may_wrap_secret(json: &[u8]) -> bool {
    static STRING_DATA: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#""stringData":"#));
    has_secret_kind(json) || STRING_DATA.find(json).is_some()
}

/// Whether `text` has `kind: Secret` in JSON or YAML, however often that has been escaped.
pub(super) fn has_secret_kind(text: &[u8]) -> bool {
    static ECRET: LazyLock<Finder> = LazyLock::new(|| Finder::new("ecret"));
    ECRET.find_iter(text).any(|at| {
        let [before @ .., b'S' | b's'] = &text[..at] else { return false };
        let key_end = before.iter().rposition(|it| !b"\\\"': ".contains(it)).map_or(0, |it| it + 1);
        let after = &text[at + "ecret".len()..];
        let after = after.strip_prefix(b"List").unwrap_or(after);
        before[..key_end].ends_with(b"kind")
            && !after.first().is_some_and(u8::is_ascii_alphanumeric)
    })
}

/// Whether `text` has one of the [`VALUE_FIELDS`] as a key, in the same forms.
pub(super) fn has_value_field(text: &str) -> bool {
    let is_key = |(at, field): (usize, &str)| {
        let (before, after) = (&text[..at], &text[at + field.len()..]);
        let starts_word = !before.ends_with(char::is_alphanumeric) || before.ends_with("\\n");
        starts_word && after.trim_start_matches(['\\', '"', '\'', ' ']).starts_with(':')
    };
    VALUE_FIELDS.iter().any(|field| text.match_indices(field).any(is_key))
}

/// Whether an annotation may be a copy of its object's values, or an unkeyed hash of them.
pub(super) fn is_revealing(key: &str, value: &str) -> bool {
    const KEY_PARTS: [&str; 6] = [
        "checksum",
        "hash",
        "kapp.k14s.io/original",
        "last-applied",
        "openshift.io/token-secret.value",
        "sha256",
    ];
    /// How gzip and zip data begin in base64. Some tools pack their copy of a manifest that way.
    const PACKED: [&str; 2] = ["H4sI", "UEsDB"];

    // Vault's annotations have "hash" only in their maker's name.
    let key = key.to_ascii_lowercase().replace("hashicorp", "");
    KEY_PARTS.iter().any(|part| key.contains(part))
        || PACKED.iter().any(|start| value.starts_with(start))
        || has_value_field(value)
}
