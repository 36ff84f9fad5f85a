//! The output of `kubectl get -A -o json` is one List, often larger than a request may be.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use wakegraph_engine::newlines;

use crate::bundle::Document;

const LARGE: usize = 1 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct List<'a> {
    api_version: Option<String>,
    kind: String,
    metadata: Option<Metadata>,
    #[serde(borrow)]
    items: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct Metadata {
    name: Option<IgnoredAny>,
}

/// Turns a large JSON List or array into one for each item. Anything else is left for the service
/// to judge.
pub(super) fn divide(document: Document) -> Vec<Document> {
    let large = !document.yaml && document.text.len() > LARGE;
    large.then(|| items(&document)).flatten().unwrap_or_else(|| vec![document])
}

fn items(document: &Document) -> Option<Vec<Document>> {
    let text = &document.text[..];
    // Each item keeps its wrapper, from which it may inherit its kind.
    let (head, items, tail) = if text.trim_ascii_start().starts_with(b"[") {
        ("[".to_owned(), serde_json::from_slice(text).ok()?, "]")
    } else {
        let list: List = serde_json::from_slice(text).ok().filter(is_list)?;
        let (version, kind) = (serde_json::json!(list.api_version), serde_json::json!(list.kind));
        (format!(r#"{{"apiVersion":{version},"kind":{kind},"items":["#), list.items, "]}")
    };
    let (mut line, mut counted) = (document.line, 0);
    let documents = items.into_iter().zip(1..).map(|(item, number): (&RawValue, _)| {
        let start = item.get().as_ptr().addr() - text.as_ptr().addr();
        line += newlines(&text[counted..start]);
        counted = start;
        let text = [&head, item.get(), tail].concat().into_bytes();
        Document { file: document.file.clone(), line, text, yaml: false, item: Some(number) }
    });
    Some(documents.collect())
}

/// One with a name may be an object, such as an `AllowList`.
fn is_list(list: &List) -> bool {
    list.kind.ends_with("List") && list.metadata.as_ref().is_none_or(|it| it.name.is_none())
}
