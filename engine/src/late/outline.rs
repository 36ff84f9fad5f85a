//! The names of an object's fields with a hash of each, so that a change can be named without the
//! old body.
//!
//! An outline is a sequence of nodes: a header, the key, and then the children of a branch. A node
//! whose text is unchanged is copied, so an event costs only as much as it changes.

use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64;

use super::noise::{self, Tone};
use crate::document::json::Skimmer;
use crate::model::Str;

/// Enough for `status.conditions[type=Ready].status`.
const DEPTH: usize = 4;
/// A map with more entries than this is one field.
const WIDTH: usize = 64;
/// Once an outline has this many bytes, the rest gets no detail.
const ROOM: usize = 4096;
const MOST_FIELDS: usize = 24;

/// The key's length, the flags, the hash of the text, and then `Node::essence` or the children's length.
const HEADER: usize = 10;
const BRANCH: u8 = 4;
/// The key is the `type` of an item in a list, as of a condition.
const ITEM: u8 = 8;

/// A field that has changed in more than a timestamp.
#[derive(Clone, Debug)]
pub(super) struct Field {
    /// As rules write it.
    pub(super) path: Str,
    /// The essence before and after; zero if it is absent.
    pub(super) old: u32,
    pub(super) new: u32,
    /// How many times in a row it has changed at a steady pace.
    pub(super) beats: u8,
}

#[derive(Debug, Default)]
pub(super) struct Outline(Vec<u8>);

/// A key and the text of its value.
pub(super) type Entries<'t> = SmallVec<[(&'t str, &'t str); 12]>;

#[derive(Clone, Copy)]
struct Node<'o> {
    bytes: &'o [u8],
}

/// Revises outlines. It holds only room to work in, and the fields that it has found changed.
#[derive(Debug, Default)]
pub(super) struct Reviser {
    pub(super) changed: Vec<Field>,
    out: Vec<u8>,
    path: String,
    is_quiet: bool,
}

impl<'o> Node<'o> {
    fn word(self, at: usize) -> u32 {
        u32::from_le_bytes(std::array::from_fn(|index| self.bytes[at + index]))
    }

    fn has(self, flag: u8) -> bool {
        self.bytes[1] & flag != 0
    }

    fn tone(self) -> Tone {
        self.bytes[1] & (noise::BUSY | noise::BLOCKED)
    }

    fn hash(self) -> u32 {
        self.word(2)
    }

    /// For a branch, any number that is not zero.
    fn essence(self) -> u32 {
        if self.has(BRANCH) { self.hash().max(1) } else { self.word(6) }
    }

    fn key(self) -> &'o [u8] {
        &self.bytes[HEADER..HEADER + usize::from(self.bytes[0])]
    }

    fn name(self) -> &'o str {
        str::from_utf8(self.key()).unwrap_or_default()
    }

    fn children(self) -> &'o [u8] {
        &self.bytes[HEADER + usize::from(self.bytes[0])..]
    }
}

fn nodes(mut bytes: &[u8]) -> impl Iterator<Item = Node<'_>> + Clone {
    std::iter::from_fn(move || {
        let node = Node { bytes: bytes.get(..HEADER)? };
        let children = if node.has(BRANCH) { node.word(6) as usize } else { 0 };
        let own;
        (own, bytes) = bytes.split_at(HEADER + usize::from(node.bytes[0]) + children);
        Some(Node { bytes: own })
    })
}

impl Outline {
    pub(super) fn is_empty(&self) -> bool {
        nodes(&self.0).all(|it| it.has(BRANCH) && it.children().is_empty())
    }

    pub(super) fn tone(&self) -> Tone {
        nodes(&self.0).fold(0, |tone, it| tone | it.tone())
    }

    /// What the object holds, two levels deep: the fields that come and go with it.
    pub(super) fn contents(&self) -> Vec<Str> {
        const MOST: usize = 6;
        let mut paths = Vec::new();
        for section in nodes(&self.0).filter(|it| !matches!(it.name(), "metadata" | "type")) {
            let fields = nodes(section.children()).filter(|it| it.essence() != 0);
            let path = |below: Option<Node>| {
                let mut path = String::new();
                let keys = [section].into_iter().chain(below);
                keys.for_each(|it| extend(&mut path, it.name(), it.has(ITEM)));
                Str::from(path)
            };
            match fields.clone().count() {
                1..=MOST => paths.extend(fields.map(|it| path(Some(it)))),
                _ => paths.push(path(None)),
            }
        }
        paths
    }
}

impl Reviser {
    /// Makes `outline` that of these top-level fields. Adds to `changed` if there was one before.
    pub(super) fn revise(&mut self, outline: &mut Option<Outline>, fields: &[(&str, &str)]) {
        self.is_quiet = outline.is_none();
        let Outline(bytes) = outline.get_or_insert_default();
        self.out.clear();
        self.level(bytes, fields, 0, 1);
        bytes.clear();
        bytes.reserve_exact(self.out.len());
        bytes.extend_from_slice(&self.out);
    }

    fn level(&mut self, old: &[u8], entries: &[(&str, &str)], item: u8, depth: usize) -> Tone {
        let (mut tone, mut rest, mut is_aligned) = (0, nodes(old).peekable(), true);
        for &(key, value) in entries {
            if is_constant(&self.path, key) {
                continue;
            }
            let was = rest.next_if(|it| it.key() == key.as_bytes()).or_else(|| {
                is_aligned = false;
                nodes(old).find(|it| it.key() == key.as_bytes())
            });
            tone |= self.node(was, (key, value), item, depth);
        }
        if !is_aligned || rest.peek().is_some() {
            let is_gone = |it: &Node| entries.iter().all(|(key, _)| key.as_bytes() != it.key());
            nodes(old).filter(is_gone).for_each(|it| self.remove(it));
        }
        tone
    }

    fn node(&mut self, was: Option<Node>, entry: (&str, &str), item: u8, depth: usize) -> Tone {
        let ((key, value), start, parent) = (entry, self.out.len(), self.path.len());
        let hash = xxh3_64(value.as_bytes()) as u32;
        if let Some(same) = was.filter(|it| it.hash() == hash) {
            self.out.extend_from_slice(same.bytes);
            return same.tone();
        }
        self.out.extend_from_slice(&[0; HEADER]);
        self.out.extend_from_slice(key.as_bytes());
        let is_clock = item == 0
            && key != "deletionTimestamp"
            && noise::is_clock(key, self.path.starts_with("spec"));
        extend(&mut self.path, key, item != 0);
        let has_room = !is_clock && depth < DEPTH && start < ROOM;
        let old = was.map_or(0, Node::essence);
        let (flags, word) = match has_room.then(|| split(value)).flatten() {
            Some((entries, item)) => {
                let was_quiet = self.is_quiet;
                if was.is_some_and(|it| !it.has(BRANCH)) {
                    self.note(old, noise::essence(value));
                    self.is_quiet = true;
                }
                let children = was.map_or(&[][..], Node::children);
                let tone = self.level(children, &entries, item, depth + 1);
                self.is_quiet = was_quiet;
                (BRANCH | tone, (self.out.len() - start - HEADER - key.len()) as u32)
            }
            None => {
                let new = match key {
                    "deletionTimestamp" => 1,
                    _ if is_clock => 0,
                    _ => noise::essence(value),
                };
                self.note(old, new);
                (if self.path.starts_with("status") { noise::tone(key, value) } else { 0 }, new)
            }
        };
        self.path.truncate(parent);
        let header = &mut self.out[start..start + HEADER];
        (header[0], header[1]) = (key.len() as u8, flags | item);
        header[2..6].copy_from_slice(&hash.to_le_bytes());
        header[6..].copy_from_slice(&word.to_le_bytes());
        flags & !BRANCH
    }

    fn remove(&mut self, node: Node) {
        let parent = self.path.len();
        extend(&mut self.path, node.name(), node.has(ITEM));
        match node.has(BRANCH) {
            true => nodes(node.children()).for_each(|it| self.remove(it)),
            false => self.note(node.essence(), 0),
        }
        self.path.truncate(parent);
    }

    fn note(&mut self, old: u32, new: u32) {
        if old != new && !self.is_quiet && self.changed.len() < MOST_FIELDS {
            self.changed.push(Field { path: self.path.as_str().into(), old, new, beats: 0 });
        }
    }
}

/// Whether a field never changes, or only along with another.
fn is_constant(parent: &str, key: &str) -> bool {
    match parent {
        "" => matches!(key, "apiVersion" | "kind"),
        "metadata" => {
            matches!(key, "name" | "namespace" | "uid" | "creationTimestamp" | "generation")
        }
        _ => key == "type" && parent.ends_with(']'),
    }
}

/// The entries of a map, or the items of a list in which each has a `type` of its own.
pub(super) fn split(value: &str) -> Option<(Entries<'_>, u8)> {
    let mut entries = Entries::new();
    let mut add = |key, value| {
        (entries.len() < WIDTH && str::len(key) < 256).then(|| entries.push((key, value)))
    };
    match value.as_bytes() {
        b"{}" | b"[]" => Some((entries, 0)),
        [b'{', ..] => {
            Skimmer::new(value).map(|key, at| add(key, at.value()?)).map(|()| (entries, 0))
        }
        [b'[', b'{', ..] => {
            Skimmer::new(value).list(|at| at.value().and_then(|item| add(type_of(item)?, item)))?;
            let is_new = |at: usize| entries[..at].iter().all(|it| it.0 != entries[at].0);
            (0..entries.len()).all(is_new).then_some((entries, ITEM))
        }
        _ => None,
    }
}

fn type_of(item: &str) -> Option<&str> {
    // Keys are sorted, so that of a condition comes last.
    let last = item.strip_suffix("\"}").and_then(|it| it.rsplit_once('"'));
    if let Some((_, name)) = last.filter(|(before, _)| before.ends_with(r#","type":"#)) {
        return Some(name).filter(|it| !it.contains('\\'));
    }
    let mut found = None;
    Skimmer::new(item).map(|key, at| match key {
        "type" => at.plain_text().map(|it| found = Some(it)),
        _ => at.value().map(drop),
    })?;
    found
}

/// No key here has a quote or a backslash.
fn extend(path: &mut String, key: &str, is_item: bool) {
    let is_word = !key.is_empty() && key.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
    let (open, close) = match (is_item, is_word) {
        (true, true) => ("[type=", "]"),
        (true, false) => ("[type=\"", "\"]"),
        (false, true) => (if path.is_empty() { "" } else { "." }, ""),
        (false, false) => ("[\"", "\"]"),
    };
    path.extend([open, key, close]);
}
