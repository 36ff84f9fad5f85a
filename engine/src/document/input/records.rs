//! Tells watch events, Lists, arrays and bare objects apart.
//!
//! Only an object has a `metadata.name`. That is what keeps a Secret's `type` from making it an
//! event, and a custom `AllowList`'s `items` from making it a List.

use wakegraph_protocol::kinds;

use super::InputError;
use crate::document::json::Json;
use crate::document::object::{self, text_at};
use crate::model::Version;

/// What is said of one object.
pub(crate) enum Record<'a> {
    Upsert(Json<'a>),
    Delete(Json<'a>),
}

/// Calls `visit` with each record in a document, in order.
pub(crate) fn each<'a>(
    document: Json<'a>,
    visit: &mut impl FnMut(Record<'a>) -> Result<(), InputError>,
) -> Result<(), InputError> {
    let list = match document {
        Json::List(items) => List { items, ..List::default() },
        Json::Map(_) if is_event(&document) => return event(document)?.map_or(Ok(()), visit),
        Json::Map(_) if is_list(&document) => List::read(document)?,
        Json::Map(_) => return visit(Record::Upsert(unless_status(document)?)),
        _ => return Err(InputError::new("expected an object, a watch event, a List or an array")),
    };
    list.each_item(|item| each(item, visit))
}

/// A List of objects.
#[derive(Default)]
pub(crate) struct List<'a> {
    /// The `apiVersion` of a typed List.
    pub(crate) api_version: Option<String>,
    /// The `Pod` of a `PodList`.
    pub(crate) item_kind: Option<String>,
    pub(crate) version: Version,
    pub(crate) next: Option<String>,
    items: Vec<Json<'a>>,
}

impl<'a> List<'a> {
    /// Refuses a document that is anything but a List.
    pub(crate) fn read(document: Json<'a>) -> Result<Self, InputError> {
        if is_event(&document) {
            event(document)?;
            return Err(InputError::new("expected a List, not a watch event"));
        }
        let mut document = unless_status(document)?;
        if !is_list(&document) {
            return Err(InputError::new("expected a List, with its objects in `items`"));
        }
        let items = match document.remove("items") {
            Some(Json::List(items)) => items,
            None => Vec::new(),
            Some(_) => return Err(InputError::new("a List's `items` must be a list")),
        };
        let text = |path| Ok::<_, InputError>(text_at(&document, path)?.map(String::from));
        let item_kind = kind(&document).and_then(|kind| kind.strip_suffix("List"));
        let item_kind = item_kind.filter(|kind| !kind.is_empty()).map(String::from);
        Ok(Self {
            api_version: text("apiVersion")?.filter(|_| item_kind.is_some()),
            item_kind,
            version: object::version(&document)?,
            next: text("metadata.continue")?,
            items,
        })
    }

    /// Calls `visit` with each item, which inherits the `apiVersion` and `kind` that it lacks.
    pub(crate) fn each_item(
        self,
        mut visit: impl FnMut(Json<'a>) -> Result<(), InputError>,
    ) -> Result<(), InputError> {
        for (index, mut item) in self.items.into_iter().enumerate() {
            let heir = if is_event(&item) { item.get_mut("object") } else { Some(&mut item) };
            if let Some(heir) = heir {
                inherit(heir, "apiVersion", self.api_version.as_deref());
                inherit(heir, "kind", self.item_kind.as_deref());
            }
            visit(item).map_err(|error| error.in_item(index))?;
        }
        Ok(())
    }
}

/// Whether some object in `document` has an `object` or `items` of its own, as events and Lists
/// do. Whatever is below those is content.
pub(super) fn has_lookalike_fields(document: &Json) -> bool {
    let mut nested = ["object", "items"].into_iter().filter_map(|field| document.get(field));
    match document {
        Json::List(items) => items.iter().any(has_lookalike_fields),
        _ if is_named(document) => nested.next().is_some(),
        _ => nested.any(has_lookalike_fields),
    }
}

pub(crate) fn inherit(item: &mut Json, field: &'static str, value: Option<&str>) {
    if let Some(value) = value
        && item.get(field).is_none_or(|own| own.as_str() == Some(""))
    {
        item.set_text(field, value.to_owned());
    }
}

fn kind<'j>(document: &'j Json) -> Option<&'j str> {
    document.get("kind")?.as_str()
}

fn is_named(document: &Json) -> bool {
    document.get("metadata").and_then(|metadata| metadata.get("name")).is_some()
}

fn is_event(document: &Json) -> bool {
    let has = |field| document.get(field).is_some();
    has("type") && !is_named(document) && (has("object") || !(has("kind") || has("metadata")))
}

fn is_list(document: &Json) -> bool {
    let Json::Map(fields) = document else { return false };
    let has_items = document.get("items").is_some();
    let Some(kind) = kind(document) else { return has_items && !is_named(document) };
    let Some(item_kind) = kind.strip_suffix("List") else { return false };
    if is_named(document) {
        // Some generators name their Lists. Kubernetes' own List kinds are never objects.
        let group = object::group(document.get("apiVersion").and_then(Json::as_str).unwrap_or(""));
        let is_generic = item_kind.is_empty() && group.is_empty();
        return has_items && (is_generic || kinds::find(group, item_kind).is_some());
    }
    // Go writes an empty List with `items: null`. But with some other field in their place, the
    // items are misspelt, and as a snapshot the List would delete everything.
    has_items || fields.iter().all(|(it, _)| matches!(&**it, "apiVersion" | "kind" | "metadata"))
}

/// A bookmark gives no record.
fn event(mut event: Json) -> Result<Option<Record>, InputError> {
    let object = event.remove("object");
    let record = match event.get("type").and_then(Json::as_str) {
        Some("ADDED" | "MODIFIED") => Record::Upsert,
        Some("DELETED") => Record::Delete,
        Some("BOOKMARK") => return Ok(None),
        Some("ERROR") => return Err(refusal("an ERROR event", object.as_ref().unwrap_or(&event))),
        _ => {
            return Err(InputError::new(
                "an event's `type` is ADDED, MODIFIED, DELETED or BOOKMARK",
            ));
        }
    };
    match object {
        Some(object @ Json::Map(_)) => Ok(Some(record(unless_status(object)?))),
        _ => Err(InputError::new("the event has no `object`")),
    }
}

fn unless_status(document: Json) -> Result<Json, InputError> {
    if kind(&document) == Some("Status") && !is_named(&document) {
        return Err(refusal("a Status", &document));
    }
    Ok(document)
}

/// A Status is the API server's own account of a failure, so its message is safe to quote.
fn refusal(what: &str, status: &Json) -> InputError {
    const MAX_QUOTE: usize = 1024;
    let text = |field| status.get(field).and_then(Json::as_str);
    let message = text("message").or_else(|| text("reason")).unwrap_or("it gives no message");
    let message = &message[..message.floor_char_boundary(MAX_QUOTE)];
    InputError::new(format!("the source sent {what}: {message}"))
}
