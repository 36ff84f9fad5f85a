//! An object as it is stored.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::document::json::Json;
use crate::model::Kind;

pub(crate) const STATUS: &str = "status";

/// Canonical JSON without `metadata.resourceVersion`, cut in two where the value of `status`
/// starts. Most changes leave the first part alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Body {
    kind: Kind,
    /// `None` keeps the one that is stored.
    head: Option<Vec<u8>>,
    tail: Vec<u8>,
}

/// The two parts of a body, wherever they are kept.
#[derive(Clone, Copy)]
pub(crate) struct Text<'b> {
    pub(crate) head: Option<&'b [u8]>,
    pub(crate) tail: &'b [u8],
}

/// A stable hash of a head, less its `apiVersion`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HeadHash(u64);

impl Body {
    /// Writes through `scratch`, so that each part is allocated once and at its size.
    pub(crate) fn new(kind: Kind, document: &Json, scratch: &mut Vec<u8>) -> (Self, HeadHash) {
        scratch.clear();
        let (mut api_version, mut status) = (0..0, None);
        document.write_locating(scratch, |key, place| match key {
            "apiVersion" => api_version = place,
            STATUS => status = Some(place.start),
            _ => {}
        });
        let (head, tail) = scratch.split_at(status.unwrap_or(scratch.len()));
        let hash = xxh3_64_with_seed(&head[api_version.end..], xxh3_64(&head[..api_version.start]));
        (Self { kind, head: Some(head.into()), tail: tail.into() }, HeadHash(hash))
    }

    /// A new `status`, in canonical form, for an object with no key that sorts after that.
    pub(crate) fn of_status(kind: Kind, status: &[u8]) -> Self {
        Self { kind, head: None, tail: [status, b"}"].concat() }
    }

    /// The object's group and kind.
    pub fn kind(&self) -> (&str, &str) {
        (self.kind.group(), self.kind.name())
    }

    /// The first part, unless the one that is stored is to be kept.
    pub fn head(&self) -> Option<&[u8]> {
        self.head.as_deref()
    }

    /// The second part, which is empty for an object with no `status`.
    pub fn tail(&self) -> &[u8] {
        &self.tail
    }

    pub(crate) fn text(&self) -> Text<'_> {
        Text { head: self.head(), tail: &self.tail }
    }

    /// A stable hash of the object's content.
    pub(crate) fn content(&self, head: HeadHash) -> u64 {
        xxh3_64_with_seed(&self.tail, head.0)
    }

    /// Takes the place of an `earlier` body that has not been stored.
    pub(crate) fn over(self, earlier: Option<Self>) -> Self {
        Self { head: self.head.or_else(|| earlier?.head), ..self }
    }
}

impl Text<'_> {
    pub(crate) fn len(self) -> usize {
        self.head.map_or(0, <[u8]>::len) + self.tail.len()
    }

    pub(crate) fn to_vec(self) -> Vec<u8> {
        [self.head.unwrap_or_default(), self.tail].concat()
    }
}
