//! Prepares what an API server sends. Nobody could correct it and send it again, so an object that
//! cannot be read whole is reduced to its metadata, and the watch goes on.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Batch, Preparer, check_item};
use crate::event::{Event, Listing, Scope};
use crate::facts::{Digest, Version};
use crate::identity::mix;
use crate::input::{InputError, documents, records};
use crate::json::Json;
use crate::object;

/// Some lines of a watch stream.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Excerpt {
    /// The events before any failure.
    pub events: Vec<Event>,
    /// The version of the last of them, or of a later bookmark.
    pub version: Version,
    /// The `ERROR` event that ended the watch.
    pub failure: Option<WatchFailure>,
}

/// The Status in an `ERROR` event.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct WatchFailure {
    /// An HTTP status, such as 410.
    pub code: u16,
    /// The API server's account.
    pub message: String,
}

#[derive(Deserialize)]
struct RawEvent<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RawList<'a> {
    api_version: String,
    kind: String,
    metadata: ListMetadata,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ListMetadata {
    resource_version: String,
    r#continue: String,
}

/// What is kept of an object that cannot be read whole. Annotations may be what is too large.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Outline {
    api_version: Option<String>,
    kind: Option<String>,
    metadata: OutlineMetadata,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct OutlineMetadata {
    name: String,
    namespace: Option<String>,
    uid: Option<String>,
    resource_version: Option<String>,
    deletion_timestamp: Option<String>,
    labels: Option<serde_json::Value>,
    owner_references: Option<serde_json::Value>,
}

impl Preparer {
    /// Reads whole lines from the watch of `scope`, up to the first `ERROR` event.
    pub fn watched_events(&self, scope: &Scope, lines: &[u8]) -> Result<Excerpt, InputError> {
        let text = decode(lines);
        let mut reader = Reader { batch: Batch::new(self, &text), scope, api_version: None };
        let mut excerpt = Excerpt::default();
        for line in text.lines().filter(|line| !line.trim_start().is_empty()) {
            // The common case takes one pass over the line.
            let version = match reader.whole_event(line) {
                Some(version) => version,
                None => match serde_json::from_str(line).map_err(|_| not_a("watch event"))? {
                    RawEvent { r#type: "ERROR", object } => {
                        excerpt.failure = Some(read(object.get()).unwrap_or_default());
                        break;
                    }
                    RawEvent { r#type: "ADDED" | "MODIFIED", object } => {
                        reader.object(object.get(), true)?
                    }
                    RawEvent { r#type: "DELETED", object } => reader.object(object.get(), false)?,
                    RawEvent { .. } => return Err(not_a("watch event")),
                },
            };
            if version != Version::Absent {
                excerpt.version = version;
            }
        }
        Ok(Excerpt { events: reader.batch.events, ..excerpt })
    }

    /// Reads one page of the list of `scope`.
    pub fn watched_page(&self, scope: &Scope, body: &[u8]) -> Result<Listing, InputError> {
        let text = decode(body);
        let list: RawList = serde_json::from_str(&text).map_err(|_| not_a("List"))?;
        // Anything else that was taken for an empty List would delete every object.
        let is_list = list.items.is_some() || list.kind == format!("{}List", scope.kind.kind);
        if !is_list || object::group(&list.api_version) != scope.kind.group {
            return Err(not_a(&format!("List of {}", scope.kind)));
        }
        let api_version = Some(list.api_version.as_str());
        let mut reader = Reader { batch: Batch::new(self, &text), scope, api_version };
        for item in list.items.unwrap_or_default() {
            reader.object(item.get(), true)?;
        }
        let ListMetadata { resource_version, r#continue: next } = list.metadata;
        let (version, next) = (Version::parse(&resource_version), Some(next));
        Ok(Listing { events: reader.batch.events, version, next: next.filter(|it| !it.is_empty()) })
    }
}

struct Reader<'a> {
    batch: Batch<'a>,
    scope: &'a Scope,
    /// That of the List, whose items may have none.
    api_version: Option<&'a str>,
}

impl Reader<'_> {
    /// Takes a bookmark, or an event that has no fault, and gives its version.
    fn whole_event(&mut self, line: &str) -> Option<Version> {
        let mut event = documents::json(line).ok()?;
        let object = event.remove("object")?;
        match event.get("type")?.as_str()? {
            "ADDED" | "MODIFIED" => self.take(object, true).ok(),
            "DELETED" => self.take(object, false).ok(),
            "BOOKMARK" => object::version(&object).ok(),
            _ => None,
        }
    }

    /// Takes an object whole, or else in outline, and gives its version.
    fn object(&mut self, text: &str, exists: bool) -> Result<Version, InputError> {
        let cause = match documents::json(text).and_then(|object| self.take(object, exists)) {
            Ok(version) => return Ok(version),
            Err(cause) => cause,
        };
        let mut outline: Outline = read(text).ok_or_else(|| cause.clone())?;
        let version = self.take_outline(&outline, exists).or_else(|_| {
            (outline.metadata.labels, outline.metadata.owner_references) = (None, None);
            self.take_outline(&outline, exists)
        })?;
        if let Some(upsert) = self.batch.events.last_mut().and_then(|it| it.upsert.as_mut()) {
            // What changed is unknown, so each version is an update under every filter.
            let state = &mut upsert.facts.state;
            state.content = mix(state.content, &version.to_string());
            state.digests.iter_mut().for_each(|(_, digest)| *digest = Digest::FAILED);
            upsert.unreadable = Some(cause.cause().into());
        }
        Ok(version)
    }

    fn take_outline(&mut self, outline: &Outline, exists: bool) -> Result<Version, InputError> {
        let text = serde_json::to_string(outline).map_err(|_| not_a("Kubernetes object"))?;
        self.take(documents::json(&text)?, exists)
    }

    fn take(&mut self, mut object: Json, exists: bool) -> Result<Version, InputError> {
        if let Some(api_version) = self.api_version {
            records::inherit(&mut object, "apiVersion", Some(api_version));
            records::inherit(&mut object, "kind", Some(&self.scope.kind.kind));
        }
        let identity = object::identify(&self.scope.cluster, &object)?;
        check_item(self.scope, &identity)?;
        let version = object::version(&object)?;
        match exists {
            true => self.batch.upsert(identity, object)?,
            false => self.batch.delete(identity, &object)?,
        }
        Ok(version)
    }
}

/// Checking is several times faster than `from_utf8_lossy` on text that needs no repair.
fn decode(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

fn read<'a, T: Deserialize<'a>>(text: &'a str) -> Option<T> {
    serde_json::from_str(text).ok()
}

/// A parser's own message could quote a Secret.
fn not_a(what: &str) -> InputError {
    InputError::new(format!("the API server sent something that is not a {what}"))
}
