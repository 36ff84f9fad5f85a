//! The generated pages of `docs/reference`, which say what the program says of itself.

mod commands;
mod edge_types;
// One metric exists only on Linux.
#[cfg(target_os = "linux")]
mod metrics;

use std::{env, fs};

use crate::support::doc;

/// When this is set, the tests write the pages instead of comparing them.
const RENEW: &str = "RENEW_DOCS";

/// Fails unless the page is `text`, under a comment that names its `source`.
fn assert_current(page: &str, source: &str, text: &str) {
    let command = format!("{RENEW}=1 cargo test --workspace --test commands reference");
    let text =
        format!("<!-- This page is generated from {source}. Renew it: {command} -->\n{text}");
    let path = doc("reference").join(page);
    if env::var_os(RENEW).is_some() {
        fs::write(&path, &text).unwrap();
    }
    let stored = fs::read_to_string(path).unwrap_or_default();
    let difference = stored.lines().zip(text.lines()).find(|(old, new)| old != new);
    assert!(stored == text, "{page} is stale; run `{command}`\n{difference:#?}");
}

/// Each word as code, with commas between them.
fn code_list(words: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    Vec::from_iter(words.into_iter().map(|word| format!("`{word}`"))).join(", ")
}
