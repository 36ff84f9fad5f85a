//! Prepares what an API server sends. Nobody could correct it and send it again, so an object that
//! cannot be read whole is reduced to its metadata, and the watch goes on.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::cache::{Shortcut, Skimmed, StatusCache};
use super::page::{ListMetadata, Page};
use super::{Batch, Preparer, check_item, deletion};
use crate::document::body::HeadHash;
use crate::document::input::{InputError, documents, records};
use crate::document::json::Json;
use crate::document::object;
use crate::document::writers::Writers;
use crate::model::{Digest, Kind, Version, mix};
use crate::prepare::event::{Event, Listing, Scope, Sent, WatchEvent};

/// Some lines of a watch stream.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WatchBatch {
    /// The events before any failure.
    pub events: Vec<WatchEvent>,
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
    /// Reads `lines`, each one event, from the watch of `scope`, up to the first `ERROR` event. With a
    /// `cache` of that watch's earlier objects, most events are read and stored only in part.
    pub fn watched_events(
        &self,
        scope: &Scope,
        lines: &[impl AsRef<[u8]>],
        cache: Option<&mut StatusCache>,
    ) -> Result<WatchBatch, InputError> {
        let batch = Batch::new(self, lines.iter().map(|line| line.as_ref().len()).sum());
        let (mut reader, mut batch) =
            (Reader::new(batch, scope, cache, None), WatchBatch::default());
        if let Some(shortcut) = &mut reader.shortcut {
            // The status of Kubernetes' own kinds is not written by an operator.
            let is_custom = Kind::from(&scope.kind).namespaced().is_none();
            shortcut.reads_writers = self.reads_writers && is_custom;
        }
        for line in lines.iter().map(|it| it.as_ref().trim_ascii()).filter(|it| !it.is_empty()) {
            match reader.line(&decode(line))? {
                Line::Event(sent) => {
                    batch.reach(sent.version());
                    batch.events.push(WatchEvent(sent));
                }
                Line::Bookmark(version) => batch.reach(&version),
                Line::Error(failure) => return Ok(WatchBatch { failure: Some(failure), ..batch }),
            }
        }
        Ok(batch)
    }

    /// Reads one page of the list of `scope`, and adds its objects to `cache`.
    pub fn watched_page(
        &self,
        scope: &Scope,
        body: &[u8],
        cache: &mut StatusCache,
    ) -> Result<Listing, InputError> {
        let text = decode(body);
        let list = Page::read(&text).ok_or_else(|| not_a("List"))?;
        // Anything else that was taken for an empty List would delete every object.
        let is_list = list.items.is_some() || list.kind == format!("{}List", scope.kind.kind);
        if !is_list || object::group(&list.api_version) != scope.kind.group {
            return Err(not_a(&format!("List of {}", scope.kind)));
        }
        let api_version = Some(list.api_version.as_str());
        let mut reader = Reader::new(Batch::new(self, text.len()), scope, Some(cache), api_version);
        let events = list.items.unwrap_or_default().into_iter().map(|item| {
            let skimmed = reader.shortcut.as_mut().and_then(|it| it.skim(item));
            let taken = reader.object(item, true)?;
            Ok(reader.note(taken, skimmed))
        });
        let events = events.collect::<Result<_, _>>()?;
        let ListMetadata { resource_version, r#continue: next } = list.metadata;
        let (version, next) = (Version::parse(&resource_version), Some(next));
        Ok(Listing { events, version, next: next.filter(|it| !it.is_empty()) })
    }
}

impl WatchBatch {
    fn reach(&mut self, version: &Version) {
        if *version != Version::Absent {
            self.version = version.clone();
        }
    }
}

enum Line<E> {
    Event(E),
    Bookmark(Version),
    Error(WatchFailure),
}

/// An event, and the hash of its head if it is an upsert that was read whole.
type Taken = (Event, Option<HeadHash>);

struct Reader<'a> {
    batch: Batch<'a>,
    scope: &'a Scope,
    shortcut: Option<Shortcut<'a>>,
    /// That of the List, whose items may have none.
    api_version: Option<&'a str>,
}

impl<'a> Reader<'a> {
    fn new(
        batch: Batch<'a>,
        scope: &'a Scope,
        cache: Option<&'a mut StatusCache>,
        api_version: Option<&'a str>,
    ) -> Self {
        let (rules, place) = (&batch.preparer.rules, (&*scope.cluster, Kind::from(&scope.kind)));
        let shortcut = cache.and_then(|cache| Shortcut::new(cache, rules, place, api_version));
        Self { batch, scope, shortcut, api_version }
    }

    fn line(&mut self, line: &str) -> Result<Line<Sent>, InputError> {
        let mut skimmed = self.shortcut.as_mut().and_then(|it| it.skim(upserted(line)?));
        if let Some(amendment) = self.shortcut.as_mut().and_then(|it| it.amend(&mut skimmed)) {
            return Ok(Line::Event(Sent::Amendment(amendment)));
        }
        let read = match self.sound_line(line) {
            Some(read) => read,
            None => self.any_line(line)?,
        };
        Ok(match read {
            Line::Event(taken) => {
                let mut event = self.note(taken, skimmed);
                let object = upserted(line).filter(|_| self.batch.preparer.reads_writers);
                if let Some((upsert, object)) = event.upsert.as_mut().zip(object) {
                    upsert.writers = Some(Box::new(Writers::of(object)));
                }
                Line::Event(Sent::Whole(event))
            }
            Line::Bookmark(version) => Line::Bookmark(version),
            Line::Error(failure) => Line::Error(failure),
        })
    }

    /// Takes a bookmark, or an event that has no fault, in one pass over the line.
    fn sound_line(&mut self, line: &str) -> Option<Line<Taken>> {
        let mut event = documents::json(line).ok()?;
        let object = event.remove("object")?;
        match event.get("type")?.as_str()? {
            "ADDED" | "MODIFIED" => self.take(object, true).ok().map(Line::Event),
            "DELETED" => self.take(object, false).ok().map(Line::Event),
            "BOOKMARK" => object::version(&object).ok().map(Line::Bookmark),
            _ => None,
        }
    }

    fn any_line(&mut self, line: &str) -> Result<Line<Taken>, InputError> {
        let RawEvent { r#type, object } =
            serde_json::from_str(line).map_err(|_| not_a("watch event"))?;
        match r#type {
            "ADDED" | "MODIFIED" => self.object(object.get(), true).map(Line::Event),
            "DELETED" => self.object(object.get(), false).map(Line::Event),
            "ERROR" => Ok(Line::Error(read(object.get()).unwrap_or_default())),
            _ => Err(not_a("watch event")),
        }
    }

    /// Takes an object whole, or else in outline.
    fn object(&mut self, text: &str, exists: bool) -> Result<Taken, InputError> {
        let cause = match documents::json(text).and_then(|object| self.take(object, exists)) {
            Ok(taken) => return Ok(taken),
            Err(cause) => cause,
        };
        let mut outline: Outline = read(text).ok_or_else(|| cause.clone())?;
        let (mut event, _) = self.take_outline(&outline, exists).or_else(|_| {
            (outline.metadata.labels, outline.metadata.owner_references) = (None, None);
            self.take_outline(&outline, exists)
        })?;
        if let Some(upsert) = &mut event.upsert {
            // What changed is unknown, so each version is an update under every filter.
            let state = &mut upsert.facts.state;
            state.content = mix(state.content, &event.version.to_string());
            state.digests.iter_mut().for_each(|(_, digest)| *digest = Digest::FAILED);
            upsert.unreadable = Some(cause.cause().into());
        }
        Ok((event, None))
    }

    fn take_outline(&mut self, outline: &Outline, exists: bool) -> Result<Taken, InputError> {
        let text = serde_json::to_string(outline).map_err(|_| not_a("Kubernetes object"))?;
        self.take(documents::json(&text)?, exists)
    }

    fn take(&mut self, mut object: Json, exists: bool) -> Result<Taken, InputError> {
        if let Some(api_version) = self.api_version {
            records::inherit(&mut object, "apiVersion", Some(api_version));
            records::inherit(&mut object, "kind", Some(&self.scope.kind.kind));
        }
        let identity = object::identify(&self.scope.cluster, &object)?;
        check_item(self.scope, &identity)?;
        match exists {
            true => self.batch.upsert(identity, object).map(|(event, head)| (event, Some(head))),
            false => Ok((deletion(identity, &object)?, None)),
        }
    }

    fn note(&mut self, (event, head): Taken, skimmed: Option<Skimmed>) -> Event {
        if let Some(shortcut) = &mut self.shortcut {
            shortcut.note(&event, skimmed.as_ref().zip(head));
        }
        event
    }
}

/// The object in a line that is an upsert, written as an API server writes it.
fn upserted(line: &str) -> Option<&str> {
    let rest = line.strip_prefix(r#"{"type":""#)?;
    let rest = rest.strip_prefix("MODIFIED").or_else(|| rest.strip_prefix("ADDED"))?;
    rest.strip_prefix(r#"","object":"#)?.strip_suffix('}')
}

/// Checking is several times faster than `from_utf8_lossy` on text that needs no repair.
fn decode(bytes: &[u8]) -> Cow<'_, str> {
    simdutf8::basic::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

fn read<'a, T: Deserialize<'a>>(text: &'a str) -> Option<T> {
    serde_json::from_str(text).ok()
}

/// A parser's own message could quote a Secret.
fn not_a(what: &str) -> InputError {
    InputError::new(format!("the API server sent something that is not a {what}"))
}
