//! The short way through a change of `status` alone, which most events are.
//!
//! An API server writes the same value as the same bytes. So if an object's bytes are those of its
//! last event but for `status`, `resourceVersion` and `managedFields`, and what the rules read of
//! `status` is the same too, then its facts are the same, and nothing but `status` need be read.
//! Whatever is at all unusual goes the long way.

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::document::body::{Body, HeadHash, STATUS};
use crate::document::json::{Rewriter, Skimmer};
use crate::document::object::{is_like_secret, may_wrap_secret};
use crate::document::writers::{Entries, Writers};
use crate::model::{Identity, Kind, Version, mix, name_hash};
use crate::prepare::event::{Amendment, Event};
use crate::rules::{Rules, StatusReads};

/// The most bytes in an object that takes the short way, which is thereby far below every limit.
const LARGEST: usize = 1 << 20;

/// What one watch last sent of each object that has a `status`: 32 bytes.
///
/// It is only a guess at what the engine holds, which checks it. So it may be dropped at any time.
#[derive(Debug, Default)]
pub struct StatusCache(HashMap<u64, Memory>);

#[derive(Debug)]
struct Memory {
    /// A hash of all that the facts depend on.
    likeness: u64,
    head: HeadHash,
    content: u64,
}

/// A [`StatusCache`] at work on the objects of one kind in one cluster.
pub(super) struct Shortcut<'a> {
    cache: &'a mut StatusCache,
    cluster: &'a str,
    kind: Kind,
    plan: u64,
    reads: &'a StatusReads,
    /// That of the List, whose items may have none.
    api_version: &'a str,
    rewriter: Rewriter,
    pub(super) reads_writers: bool,
}

/// An object of which only `status` has been read.
pub(super) struct Skimmed {
    identity: Identity,
    version: Version,
    body: Body,
    writers: Option<Box<Writers>>,
    likeness: u64,
}

/// The parts of an object's text. All but `status` are as they are written.
#[derive(Default)]
struct Parts<'t> {
    api_version: Option<&'t str>,
    kind: Option<&'t str>,
    namespace: Option<&'t str>,
    name: Option<&'t str>,
    version: Option<&'t str>,
    status: Option<Body>,
    /// Of `managedFields`, if they are asked for.
    entries: Option<Entries<'t>>,
    /// A hash of all else but `managedFields`.
    rest: u64,
}

impl<'a> Shortcut<'a> {
    /// `None` if under these rules no event could take it.
    pub(super) fn new(
        cache: &'a mut StatusCache,
        rules: &'a Rules,
        (cluster, kind): (&'a str, Kind),
        api_version: Option<&'a str>,
    ) -> Option<Self> {
        let (plan, reads) = (rules.plan_fingerprint(&kind), rules.status_reads(&kind));
        if reads.is_all() || is_like_secret(kind.name()) {
            *cache = StatusCache::default();
            return None;
        }
        let (api_version, rewriter) = (api_version.unwrap_or(""), Rewriter::default());
        Some(Self {
            cache,
            cluster,
            kind,
            plan,
            reads,
            api_version,
            rewriter,
            reads_writers: false,
        })
    }

    pub(super) fn skim(&mut self, object: &str) -> Option<Skimmed> {
        let (rewriter, reads, mut read) = (&mut self.rewriter, self.reads, self.plan);
        let mut note = |key: &[u8], value: &[u8]| {
            if reads.has(key) {
                read = xxh3_64_with_seed(value, xxh3_64_with_seed(key, read));
            }
        };
        let object = Some(object).filter(|text| text.len() <= LARGEST)?;
        let parts = Parts::of(object, self.reads_writers, |text| {
            let (length, status) = rewriter.field(text, &mut note)?;
            // Only the long way redacts.
            (!may_wrap_secret(status)).then(|| (length, Body::of_status(self.kind.clone(), status)))
        })?;
        let (namespace, name) = (parts.namespace.unwrap_or(""), parts.name?);
        let api_version = parts.api_version.unwrap_or(self.api_version);
        let texts = [api_version, parts.kind.unwrap_or(self.kind.name()), namespace, name];
        let likeness = texts.into_iter().fold(parts.rest ^ read, mix);
        let identity = Identity::new(self.cluster, self.kind.clone(), namespace, name);
        let (version, body) = (Version::parse(parts.version?), parts.status?);
        let writers = parts.entries.map(|it| Box::new(it.of_status()));
        Some(Skimmed { identity, version, body, writers, likeness })
    }

    /// Takes `skimmed` if it differs from the object's last event only in its `status`.
    pub(super) fn amend(&mut self, skimmed: &mut Option<Skimmed>) -> Option<Amendment> {
        let memory = self.cache.0.get_mut(&key(&skimmed.as_ref()?.identity))?;
        let Skimmed { identity, version, body, writers, .. } =
            skimmed.take_if(|it| it.likeness == memory.likeness)?;
        let content = body.content(memory.head);
        let basis = (self.plan, std::mem::replace(&mut memory.content, content));
        Some(Amendment { identity, version, basis, content, body, writers })
    }

    /// Notes an event that went the long way. `skimmed` is what was made of it if it was read whole.
    pub(super) fn note(&mut self, event: &Event, skimmed: Option<(&Skimmed, HeadHash)>) {
        // Failures are counted at each event.
        let facts = event.upsert.as_ref().map(|it| &it.facts).filter(|it| it.failures.is_empty());
        let key = key(&event.identity);
        match facts.zip(skimmed) {
            Some((facts, (&Skimmed { likeness, .. }, head))) => {
                self.cache.0.insert(key, Memory { likeness, head, content: facts.state.content })
            }
            None => self.cache.0.remove(&key),
        };
    }
}

fn key(object: &Identity) -> u64 {
    name_hash(&object.namespace, &object.name)
}

impl<'t> Parts<'t> {
    /// `status` reads the value that starts a text, and gives its length.
    fn of(
        object: &'t str,
        reads_writers: bool,
        mut status: impl FnMut(&str) -> Option<(usize, Body)>,
    ) -> Option<Self> {
        let (mut parts, mut skimmer) = (Self::default(), Skimmer::new(object));
        parts.entries = reads_writers.then(Entries::default);
        let mut metadata = None;
        skimmer.map(|key, at| match key {
            "apiVersion" => once(&mut parts.api_version, at.plain_text()?),
            "kind" => once(&mut parts.kind, at.plain_text()?),
            "metadata" => once(&mut metadata, parts.pass_metadata(at)?),
            STATUS => once(&mut parts.status, at.read(&mut status)?),
            // It would be in a body's tail.
            _ if key > STATUS => None,
            _ => parts.pass_field(key, at),
        })?;
        skimmer.is_at_end().then_some(parts)
    }

    fn pass_metadata(&mut self, at: &mut Skimmer<'t>) -> Option<()> {
        self.rest = mix(self.rest, "{");
        at.map(|key, at| match key {
            "namespace" => once(&mut self.namespace, at.plain_text()?),
            "name" => once(&mut self.name, at.plain_text()?),
            "resourceVersion" => once(&mut self.version, at.plain_text()?),
            "managedFields" => match &mut self.entries {
                Some(entries) => entries.pass(at),
                None => at.value().map(drop),
            },
            _ => self.pass_field(key, at),
        })?;
        self.rest = mix(self.rest, "}");
        Some(())
    }

    fn pass_field(&mut self, key: &str, at: &mut Skimmer<'t>) -> Option<()> {
        self.rest = mix(mix(self.rest, key), at.value()?);
        Some(())
    }
}

/// Fails for a key that is repeated.
fn once<T>(slot: &mut Option<T>, value: T) -> Option<()> {
    slot.replace(value).is_none().then_some(())
}
