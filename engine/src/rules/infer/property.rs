//! One node of an OpenAPI schema.

use crate::document::json::{Entry, Json};

/// The schema of a field. Parts that are absent or malformed read as empty.
#[derive(Clone, Copy)]
pub(super) struct Property<'a>(pub(super) &'a Json<'a>);

impl<'a> Property<'a> {
    fn get(self, keyword: &str) -> Option<&'a Json<'a>> {
        let Json::Map(keywords) = self.0 else { return None };
        find(keywords, keyword)
    }

    fn text(self, key: &str) -> &'a str {
        self.get(key).and_then(Json::as_str).unwrap_or("")
    }

    fn texts(self, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let items = match self.get(key) {
            Some(Json::List(items)) => &items[..],
            _ => &[],
        };
        items.iter().filter_map(Json::as_str)
    }

    pub(super) fn description(self) -> &'a str {
        self.text("description")
    }

    pub(super) fn default(self) -> &'a str {
        self.text("default")
    }

    pub(super) fn choices(self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.texts("enum").filter(|it| !it.is_empty())
    }

    pub(super) fn requires(self, key: &str) -> bool {
        self.texts("required").any(|it| it == key)
    }

    pub(super) fn is(self, json_type: &str) -> bool {
        self.text("type") == json_type
    }

    /// Whether it has the markers that Kubernetes puts on its reference types.
    pub(super) fn is_atomic(self) -> bool {
        self.text("x-kubernetes-map-type") == "atomic"
    }

    pub(super) fn has_type(self) -> bool {
        !self.is("")
    }

    /// Whether it is a string that an object's name could fill.
    pub(super) fn may_be_name(self) -> bool {
        self.is("string")
            && self.choices().next().is_none()
            && matches!(
                self.text("format"),
                "" | "string" | "hostname" | "k8s-short-name" | "k8s-long-name"
            )
    }

    /// Whether the API server keeps fields in it that the schema does not list.
    pub(super) fn keeps_unknown_fields(self) -> bool {
        let is_true = |key| self.get(key) == Some(&Json::Bool(true));
        is_true("x-kubernetes-preserve-unknown-fields") || is_true("additionalProperties")
    }

    /// In the order of their keys.
    pub(super) fn fields(self) -> impl ExactSizeIterator<Item = (&'a str, Self)> {
        self.entries().iter().map(|(key, it)| (&**key, Self(it)))
    }

    pub(super) fn field(self, key: &str) -> Option<Self> {
        find(self.entries(), key).map(Self)
    }

    pub(super) fn has(self, key: &str) -> bool {
        self.field(key).is_some()
    }

    /// The first of `keys` that is a field of type string.
    pub(super) fn string_among<'k>(self, keys: &[&'k str]) -> Option<&'k str> {
        keys.iter().copied().find(|key| self.field(key).is_some_and(|it| it.is("string")))
    }

    /// The schema of a list's items or of a map's values, with the step of a path that leads to them.
    pub(super) fn element(self) -> Option<(&'static str, Self)> {
        let under = |key, step| match self.get(key) {
            Some(schema @ Json::Map(_)) => Some((step, Self(schema))),
            _ => None,
        };
        under("items", "[]").or_else(|| under("additionalProperties", ".*"))
    }

    fn entries(self) -> &'a [Entry<'a>] {
        match self.get("properties") {
            Some(Json::Map(entries)) => entries,
            _ => &[],
        }
    }
}

fn find<'a>(entries: &'a [Entry<'a>], key: &str) -> Option<&'a Json<'a>> {
    let at = entries.binary_search_by(|(name, _)| (**name).cmp(key)).ok()?;
    Some(&entries[at].1)
}
