//! One page of an API server's list, cut into its items.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::document::json::Skimmer;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Page<Item> {
    pub(super) api_version: String,
    pub(super) kind: String,
    pub(super) metadata: ListMetadata,
    pub(super) items: Option<Vec<Item>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ListMetadata {
    pub(super) resource_version: String,
    pub(super) r#continue: String,
}

impl<'t> Page<&'t str> {
    /// The items are checked only by whoever reads them.
    pub(super) fn read(text: &'t str) -> Option<Self> {
        Self::skim(text.trim_ascii_end()).or_else(|| {
            let Page::<&RawValue> { api_version, kind, metadata, items } =
                serde_json::from_str(text).ok()?;
            let items = items.map(|items| items.into_iter().map(RawValue::get).collect());
            Some(Self { api_version, kind, metadata, items })
        })
    }

    /// For compact JSON, as API servers write it. A parser's pass is an eighth of a first start.
    fn skim(text: &'t str) -> Option<Self> {
        let (mut api_version, mut kind, mut metadata, mut items) = (None, None, None, None);
        let mut skimmer = Skimmer::new(text);
        skimmer.map(|key, at| match key {
            "apiVersion" => at.plain_text().map(|it| api_version = Some(it)),
            "kind" => at.plain_text().map(|it| kind = Some(it)),
            "metadata" => at.value().map(|it| metadata = Some(it)),
            "items" if items.is_none() => {
                let items = items.insert(Vec::new());
                at.list(|at| at.value().map(|it| items.push(it)))
            }
            _ => None,
        })?;
        let metadata = serde_json::from_str(metadata.filter(|_| skimmer.is_at_end())?).ok()?;
        Some(Self { api_version: api_version?.into(), kind: kind?.into(), metadata, items })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_page_reads_the_same_compact_or_not_and_never_when_cut_short() {
        let items = json!([{"a": "\\\"]},{"}, {"items": [1, {}]}, {}]);
        let metadata = json!({"continue": "next", "resourceVersion": "7"});
        let list = json!({"apiVersion": "v1", "kind": "L", "metadata": metadata, "items": items});
        assert!(Page::skim(&list.to_string()).is_some());
        for text in [format!("{list}\n"), format!("{list:#}")] {
            let page = Page::read(&text).unwrap();
            let parse = |item| serde_json::from_str::<Value>(item).unwrap();
            assert_eq!(Value::from_iter(page.items.unwrap().into_iter().map(parse)), items);
            let ListMetadata { resource_version, r#continue } = page.metadata;
            assert_eq!([page.api_version, page.kind], ["v1", "L"]);
            assert_eq!([resource_version, r#continue], ["7", "next"]);
            assert!((0..text.trim_end().len()).all(|end| Page::read(&text[..end]).is_none()));
            assert!(Page::read(&format!("{text}}}")).is_none());
        }
    }
}
