//! Replaces a Secret's values with keyed digests, so that changes show but values do not.
//!
//! A slip can put a value anywhere, so this lists what is kept and digests all the rest.

use super::detect::{self, VALUE_FIELDS};
use super::digest;
use crate::document::body::{Body, HeadHash};
use crate::document::json::Json;
use crate::model::Kind;

/// The fields of `ObjectMeta` that hold a scalar.
const METADATA: [&str; 10] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generateName",
    "generation",
    "name",
    "namespace",
    "resourceVersion",
    "selfLink",
    "uid",
];

const OWNER_REFERENCE: [&str; 6] =
    ["apiVersion", "blockOwnerDeletion", "controller", "kind", "name", "uid"];

/// Redacts one object.
pub(crate) struct Redactor<'k> {
    key: &'k [u8; 32],
    /// The object comes from the store, so its digests are digests already.
    is_stored: bool,
    found_secret: bool,
}

impl<'k> Redactor<'k> {
    pub(crate) fn for_input(key: &'k [u8; 32]) -> Self {
        Self { key, is_stored: false, found_secret: false }
    }

    /// Gives for a body that was stored less redacted what `for_input` gives for its object.
    pub(crate) fn for_stored(key: &'k [u8; 32]) -> Self {
        Self { is_stored: true, ..Self::for_input(key) }
    }

    /// Redacts `document`, and makes its body through `scratch`.
    pub(crate) fn body(
        mut self,
        kind: &Kind,
        document: &mut Json,
        scratch: &mut Vec<u8>,
    ) -> (Body, HeadHash) {
        if is_secret(document) {
            self.secret(document);
        } else {
            let whole = Body::new(kind.clone(), document, scratch);
            // A schema has the names of a Secret's fields, and no values.
            let is_schema = kind.name() == "CustomResourceDefinition";
            if is_schema || !detect::may_wrap_secret(scratch) || !self.wrapper(document) {
                return whole;
            }
        }
        Body::new(kind.clone(), document, scratch)
    }

    /// Redacts the Secrets anywhere in another object, and says whether there were any.
    fn wrapper(&mut self, document: &mut Json) -> bool {
        self.search(document);
        if self.found_secret
            && let Some(annotations) =
                document.get_mut("metadata").and_then(|it| it.get_mut("annotations"))
        {
            // Tools copy the whole wrapper into these.
            self.revealing_annotations(annotations);
        }
        self.found_secret
    }

    fn secret(&mut self, secret: &mut Json) {
        self.found_secret = true;
        // Some wrappers, such as Kyverno's policies, give the name beside the kind.
        let is_named = secret.get("metadata").is_some_and(|it| it.get("name").is_some());
        self.fields(secret, |field, value| match field {
            "apiVersion" | "kind" | "type" => self.unless_scalar(value),
            "name" | "namespace" if !is_named => self.unless_scalar(value),
            "immutable" if matches!(value, Json::Bool(_)) => {}
            "metadata" => self.metadata(value),
            _ => self.values(value),
        });
    }

    fn search(&mut self, json: &mut Json) {
        let kind = json.get("kind").and_then(Json::as_str).unwrap_or_default();
        let (is_secret_kind, is_list) = (kind.eq_ignore_ascii_case("Secret"), kind == "SecretList");
        // A mere reference to a Secret has neither.
        let has_content = || json.get("metadata").is_some() || has_values(json);
        if is_secret_kind && has_content() && is_secret(json) {
            return self.secret(json);
        }
        match json {
            Json::Map(fields) => {
                for (field, value) in fields {
                    match (&**field, value) {
                        ("items", Json::List(items)) if is_list => {
                            items.iter_mut().for_each(|item| self.secret(item));
                        }
                        // The template of a Secret, which may have no kind.
                        ("stringData", value @ Json::Map(_)) => {
                            self.found_secret = true;
                            self.values(value);
                        }
                        (_, value) => self.search(value),
                    }
                }
            }
            Json::List(items) => items.iter_mut().for_each(|item| self.search(item)),
            Json::Text(text)
                if detect::has_secret_kind(text.as_bytes()) && detect::has_value_field(text) =>
            {
                self.found_secret = true;
                self.digest(json);
            }
            _ => {}
        }
    }

    fn metadata(&self, metadata: &mut Json) {
        self.fields(metadata, |field, value| match (field, value) {
            ("labels", labels) => self.fields(labels, |_, it| self.unless_scalar(it)),
            ("annotations", annotations) => self.revealing_annotations(annotations),
            ("finalizers", Json::List(items)) => {
                items.iter_mut().for_each(|it| self.unless_scalar(it));
            }
            ("ownerReferences", Json::List(owners)) => {
                for owner in owners {
                    self.fields(owner, |field, it| self.unless_in(&OWNER_REFERENCE, field, it));
                }
            }
            (_, value) => self.unless_in(&METADATA, field, value),
        });
    }

    fn revealing_annotations(&self, annotations: &mut Json) {
        self.fields(annotations, |key, value| {
            if value.scalar_text().is_none_or(|text| detect::is_revealing(key, &text)) {
                self.digest(value);
            }
        });
    }

    /// Visits the fields of what should be a map, and digests anything else.
    fn fields(&self, map: &mut Json, mut visit: impl FnMut(&str, &mut Json)) {
        match map {
            Json::Map(fields) => fields.iter_mut().for_each(|(field, value)| visit(field, value)),
            misshapen => self.digest(misshapen),
        }
    }

    /// Keeps only the keys, so that a rule can look at one of them.
    fn values(&self, map: &mut Json) {
        self.fields(map, |_, value| self.digest(value));
    }

    fn unless_in(&self, standard: &[&str], field: &str, value: &mut Json) {
        if standard.contains(&field) { self.unless_scalar(value) } else { self.values(value) }
    }

    fn unless_scalar(&self, value: &mut Json) {
        if matches!(value, Json::List(_) | Json::Map(_)) {
            self.digest(value);
        }
    }

    fn digest(&self, value: &mut Json) {
        if !(self.is_stored && value.as_str().is_some_and(digest::is_digest)) {
            *value = Json::Text(digest::of(value, self.key).into());
        }
    }
}

/// Whether `manifest` is a Secret, or was meant to be one.
///
/// Operators have kinds named Secret too. Their groups have a dot, and their content is in `spec`.
fn is_secret(manifest: &Json) -> bool {
    let text = |field| manifest.get(field).and_then(Json::as_str).unwrap_or_default();
    detect::is_like_secret(text("kind"))
        && (!super::group(text("apiVersion")).contains('.') || has_values(manifest))
}

fn has_values(manifest: &Json) -> bool {
    VALUE_FIELDS.iter().any(|field| manifest.get(field).is_some())
}
