//! The keys in use, each with its sources, filed so that a target can find them.
//!
//! Keys that differ only in what a `match` reads of their sources are the *variants* of one key
//! without a qualifier. That one is filed for them all, and has no sources of its own.

use std::collections::BTreeSet;

use foldhash::HashMap;
use smallvec::{SmallVec, smallvec};

use super::ObjectId;
use super::index::{Index, Location, Token};
use super::pool::Pool;
use super::set::Set;
use crate::model::{EdgeId, Key, Kind, Namespaces, Pick, Requirement, Str, Test};

/// A key that some source uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct KeyId(pub(crate) u32);

pub(super) type Tokens = SmallVec<[Token; 1]>;

#[derive(Debug, Default)]
pub(super) struct Keys {
    pool: Pool<Key, Use>,
    index: Index,
    /// The keys that have a `namespaceSelector`, by their cluster.
    selecting: BTreeSet<(Option<Str>, KeyId)>,
    /// None is empty.
    variants: HashMap<KeyId, Set<KeyId>>,
    /// How many filed keys of each edge type are not names. It holds no zero.
    searches: HashMap<EdgeId, u32>,
}

#[derive(Debug, Default)]
struct Use {
    sources: Set<ObjectId>,
    /// Where it is filed. Every object that it picks offers exactly one of these.
    tokens: Tokens,
}

impl Keys {
    pub(super) fn add(&mut self, key: Key, source: ObjectId) -> KeyId {
        let id = if key.source().is_some() { self.acquire_variant(key) } else { self.acquire(key) };
        self.pool.data_mut(id.0).sources.insert(source);
        id
    }

    fn acquire_variant(&mut self, key: Key) -> KeyId {
        let (id, is_new) = self.pool.acquire(key, |_| Use::default());
        if is_new {
            let filed = self.acquire(self.pool[id].value.unqualified());
            self.variants.entry(filed).or_default().insert(KeyId(id));
        }
        KeyId(id)
    }

    fn acquire(&mut self, key: Key) -> KeyId {
        let (id, is_new) = self.pool.acquire(key, |key| Use {
            sources: Set::default(),
            tokens: tokens(key, true, |token| self.index.count(token.of_edge(key.edge))),
        });
        if is_new {
            let (key, usage) = (&self.pool[id].value, &self.pool[id].data);
            for token in &usage.tokens {
                self.index.insert(filed_under(key, *token), Location::of_key(key), id);
            }
            if !matches!(key.pick, Pick::Name(_)) {
                *self.searches.entry(key.edge).or_default() += 1;
            }
            if matches!(key.namespaces, Namespaces::Selected(_)) {
                self.selecting.insert((key.cluster.clone(), KeyId(id)));
            }
        }
        KeyId(id)
    }

    pub(super) fn remove(&mut self, id: KeyId, source: ObjectId) {
        self.pool.data_mut(id.0).sources.remove(source);
        self.release(id);
    }

    fn release(&mut self, id: KeyId) {
        let Some(entry) = self.pool.release(id.0) else { return };
        if entry.value.source().is_some() {
            let filed = self.find(&entry.value.unqualified()).expect("each variant holds it");
            self.variants.entry(filed).or_default().remove(id);
            return self.release(filed);
        }
        self.variants.remove(&id);
        for token in entry.data.tokens {
            let key = &entry.value;
            self.index.remove(filed_under(key, token), Location::of_key(key), id.0);
        }
        if !matches!(entry.value.pick, Pick::Name(_))
            && let Some(count @ 2..) = self.searches.remove(&entry.value.edge)
        {
            self.searches.insert(entry.value.edge, count - 1);
        }
        self.selecting.remove(&(entry.value.cluster, id));
    }

    pub(super) fn find(&self, key: &Key) -> Option<KeyId> {
        self.pool.find(key).map(KeyId)
    }

    /// The key that has the sources of `key`, itself or through its variants.
    pub(super) fn find_sources(&self, key: &Key) -> Option<KeyId> {
        if key.pairing().is_some() { self.find(&key.unqualified()) } else { self.find(key) }
    }

    /// `None` if the edge type of a filed key has no `match`.
    pub(super) fn variant_count(&self, id: KeyId) -> Option<usize> {
        self.variants.get(&id).map(Set::len)
    }

    /// The keys with sources that `id` stands for: its variants, or else itself.
    pub(super) fn variants(&self, id: KeyId) -> impl Iterator<Item = KeyId> {
        self.variants_from(id, KeyId(0))
    }

    pub(super) fn variants_from(&self, id: KeyId, first: KeyId) -> impl Iterator<Item = KeyId> {
        let set = self.variants.get(&id);
        let variants = set.into_iter().flat_map(move |set| set.range(first..=KeyId(u32::MAX)));
        variants.chain(set.is_none().then_some(id))
    }

    pub(super) fn source_count(&self, id: KeyId) -> usize {
        self.pool[id.0].data.sources.len()
    }

    pub(super) fn get(&self, id: KeyId) -> &Key {
        &self.pool[id.0].value
    }

    pub(super) fn sources(&self, id: KeyId) -> impl Iterator<Item = ObjectId> {
        self.sources_from(id, ObjectId(0))
    }

    pub(super) fn sources_from(
        &self,
        id: KeyId,
        first: ObjectId,
    ) -> impl Iterator<Item = ObjectId> {
        self.pool[id.0].data.sources.range(first..=ObjectId(u32::MAX))
    }

    pub(super) fn has_source(&self, id: KeyId, source: ObjectId) -> bool {
        self.pool[id.0].data.sources.range(source..=source).next().is_some()
    }

    /// Visits the keys of all edge types that may name an object at `place`.
    pub(super) fn naming(&self, name: Token, place: Location, mut visit: impl FnMut(KeyId)) {
        self.index.overlapping(name, place, |id| visit(KeyId(id)));
    }

    /// Whether `edge` has any key that is not a name.
    pub(super) fn has_searches(&self, edge: EdgeId) -> bool {
        self.searches.contains_key(&edge)
    }

    /// Visits those of them that may pick an object at `place` that offers `token`.
    pub(super) fn searching(
        &self,
        edge: EdgeId,
        token: Token,
        place: Location,
        mut visit: impl FnMut(KeyId),
    ) {
        self.index.overlapping(token.of_edge(edge), place, |id| visit(KeyId(id)));
    }

    pub(super) fn selecting_namespaces(&self, cluster: &str) -> impl Iterator<Item = KeyId> {
        let of =
            |it: Option<Str>| self.selecting.range((it.clone(), KeyId(0))..=(it, KeyId(u32::MAX)));
        of(None).chain(of(Some(cluster.into()))).map(|it| it.1)
    }

    pub(super) fn sizes(&self) -> [(&'static str, usize); 5] {
        [
            ("searching edge types", self.searches.len()),
            ("key variants", self.variants.len()),
            ("keys", self.pool.len()),
            ("key index", self.index.len()),
            ("namespace selectors", self.selecting.len()),
        ]
    }
}

/// A name is filed once for all edge types, so that one lookup tells which of them lead to an
/// object. Searches are filed apart, since any number of another edge type's may share a token.
fn filed_under(key: &Key, token: Token) -> Token {
    if matches!(key.pick, Pick::Name(_)) { token } else { token.of_edge(key.edge) }
}

/// Tokens of which every object that `key` picks offers exactly one.
///
/// A selector has a choice, and takes its least `crowd`ed requirement: ten thousand selectors that
/// share `part-of=shop` must not all be filed under it. `label_keys` allows the token of a bare
/// label key, under which keys are filed and objects are not.
pub(super) fn tokens(key: &Key, label_keys: bool, crowd: impl Fn(Token) -> usize) -> Tokens {
    let kind = &key.kind;
    match &key.pick {
        Pick::Name(name) => smallvec![Token::name(kind, name)],
        Pick::Value(value) => smallvec![Token::value(kind, *value)],
        Pick::All => smallvec![Token::kind(kind)],
        Pick::Labels(selector) => (selector.requirements().iter())
            .filter_map(|requirement| required(kind, requirement, label_keys))
            .min_by_key(|tokens| tokens.iter().map(|&token| crowd(token)).sum::<usize>())
            .unwrap_or_else(|| smallvec![Token::kind(kind)]),
    }
}

fn required(kind: &Kind, requirement: &Requirement, label_keys: bool) -> Option<Tokens> {
    let key = &requirement.key;
    match &requirement.test {
        Test::In(values) => {
            Some(values.iter().map(|value| Token::label(kind, key, value)).collect())
        }
        Test::Exists if label_keys => Some(smallvec![Token::label_key(kind, key)]),
        _ => None,
    }
}
