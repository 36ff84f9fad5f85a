//! Compression of the parts of bodies.
//!
//! Objects of one kind are much alike, so their early heads become the dictionary for the later
//! ones, and so do their tails. A dictionary never changes while a part needs it, and its tag is
//! never used again. It is committed no later than the first part that needs it.
//!
//! The first byte of a stored part is 0 if the JSON itself follows, because compression would not
//! have made it smaller. It is 1 if the output of a [`Method`] follows, and otherwise the tag of
//! the dictionary with which that output was made.

use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use serde::{Deserialize, Serialize};

use super::method::{Method, Primer};
use crate::{Batch, Error, Store, Table, decode};

const MAX_DICTIONARIES: usize = 250;

/// A sort earns a dictionary with this many parts, so that rare kinds do not use them up.
const PARTS_BEFORE_DICTIONARY: usize = 64;
/// Neighbours in a list tend to be replicas of each other, so samples are taken some way apart.
const SAMPLE_EVERY: usize = 8;
const MAX_SAMPLED_SORTS: usize = 512;

/// When a dictionary is retired.
const PARTS_IN_A_COMMIT: usize = 256;

/// The room for a compressed part that is kept between parts.
const ROOM_KEPT: usize = 64 << 10;

// The first byte of a stored part says what follows it.
const UNCOMPRESSED: u8 = 0;
const NO_DICTIONARY: u8 = 1;
const FIRST_DICTIONARY: u8 = 2;

/// The parts that share a dictionary.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Sort<T> {
    table: u8,
    kind: T,
    group: T,
}

/// Only grows. A dictionary is here before any part is compressed with it.
pub(super) struct Dictionaries(RwLock<Vec<Dictionary>>);

struct Dictionary {
    tag: u8,
    sort: Sort<String>,
    primer: Primer,
}

#[derive(Clone, Serialize, Deserialize)]
struct DictionaryRecord {
    /// The first byte of the parts that need it.
    tag: u8,
    sort: Sort<String>,
    content: Vec<u8>,
}

pub(super) struct Compressor {
    dictionaries: Arc<Dictionaries>,
    room: Vec<u8>,
    samples: foldhash::HashMap<Sort<String>, Sample>,
}

/// A dictionary in the making.
struct Sample {
    parts_seen: usize,
    content: Vec<u8>,
}

impl Dictionaries {
    pub(super) fn load(store: &dyn Store) -> Result<Self, Error> {
        let mut dictionaries = Vec::new();
        store.scan(Table::Dictionaries, &mut |_, value| {
            let dictionary = Dictionary::prepare(decode(value)?)
                .ok_or_else(|| Error::Damaged("zstd refuses a stored dictionary".into()))?;
            dictionaries.push(dictionary);
            Ok(())
        })?;
        dictionaries.sort_by_key(|dictionary| dictionary.tag);
        // A gap would be filled by a new dictionary, which old bodies would then be read with.
        let mut tags = (FIRST_DICTIONARY..=u8::MAX).zip(&dictionaries);
        if let Some((tag, _)) = tags.find(|(tag, dictionary)| dictionary.tag != *tag) {
            return Err(missing_dictionary(tag));
        }
        Ok(Self(RwLock::new(dictionaries)))
    }

    pub(super) fn decompress(&self, table: Table, stored: &[u8]) -> Result<Vec<u8>, Error> {
        let method = Method::of(table as u8);
        match stored {
            [] => Err(Error::Damaged("a stored body is empty".into())),
            [UNCOMPRESSED, part @ ..] => Ok(part.to_vec()),
            [NO_DICTIONARY, part @ ..] => method.decompress(part, &[]),
            [tag, part @ ..] => match self.all().get(usize::from(tag - FIRST_DICTIONARY)) {
                Some(dictionary) => method.decompress(part, &dictionary.primer.content),
                None => Err(missing_dictionary(*tag)),
            },
        }
    }

    /// Compresses without them the parts that need the unwanted dictionaries, and then empties those.
    pub(super) fn retire(
        &self,
        store: &dyn Store,
        is_unwanted: impl Fn(&str, &[u8]) -> bool,
    ) -> Result<(), Error> {
        let tags: Vec<_> = (self.all().iter())
            .filter(|it| is_unwanted(&it.sort.kind, &it.primer.content))
            .map(|it| it.tag)
            .collect();
        if tags.is_empty() {
            return Ok(());
        }
        let mut room = Vec::new();
        for table in [Table::Bodies, Table::Statuses] {
            let mut keys = Vec::new();
            store.scan(table, &mut |key, stored| {
                keys.extend(stored.first().filter(|tag| tags.contains(tag)).map(|_| key.to_vec()));
                Ok(())
            })?;
            for keys in keys.chunks(PARTS_IN_A_COMMIT) {
                let mut batch = Batch::default();
                for key in keys {
                    let part =
                        self.decompress(table, &store.get(table, key)?.unwrap_or_default())?;
                    put_compressed(&mut batch, (table, key), &part, None, &mut room);
                }
                store.commit(batch)?;
            }
        }
        let mut batch = Batch::default();
        for tag in tags {
            // No object has a kind without a name, so no part will use this one.
            let sort =
                Sort { table: Table::Bodies as u8, kind: String::new(), group: String::new() };
            let record = DictionaryRecord { tag, sort, content: Sample::new().content };
            batch.put(Table::Dictionaries, &[tag], &record);
        }
        store.commit(batch)
    }

    fn all(&self) -> RwLockReadGuard<'_, Vec<Dictionary>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Compressor {
    pub(super) fn new(dictionaries: Arc<Dictionaries>) -> Self {
        Self { dictionaries, room: Vec::new(), samples: Default::default() }
    }

    /// Writes a part under `key`. If it completes a dictionary, that goes into `batch` too.
    pub(super) fn put(
        &mut self,
        batch: &mut Batch,
        (table, key): (Table, &[u8]),
        (group, kind): (&str, &str),
        part: &[u8],
    ) {
        let sort = Sort { table: table as u8, kind, group };
        let dictionaries = self.dictionaries.all();
        let dictionary = dictionaries.iter().find(|it| it.sort.borrowed() == sort);
        let has_dictionary = dictionary.is_some();
        put_compressed(batch, (table, key), part, dictionary, &mut self.room);
        drop(dictionaries);
        if !has_dictionary {
            self.learn(sort, part, batch);
        }
    }

    /// Counts a part towards its sort's dictionary.
    fn learn(&mut self, Sort { table, kind, group }: Sort<&str>, part: &[u8], batch: &mut Batch) {
        let count = self.dictionaries.all().len();
        if count >= MAX_DICTIONARIES {
            return;
        }
        let sort = Sort { table, kind: kind.to_owned(), group: group.to_owned() };
        let mut sample = self.samples.remove(&sort).unwrap_or_else(Sample::new);
        sample.add(part, Method::of(table).dictionary_size());
        if sample.parts_seen < PARTS_BEFORE_DICTIONARY {
            if self.samples.len() >= MAX_SAMPLED_SORTS {
                // The kinds that matter soon catch up.
                self.samples.clear();
            }
            self.samples.insert(sort, sample);
            return;
        }
        let tag = FIRST_DICTIONARY + count as u8;
        let record = DictionaryRecord { tag, sort, content: sample.content };
        if let Some(made) = Dictionary::prepare(record.clone()) {
            batch.put(Table::Dictionaries, &[tag], &record);
            self.dictionaries.0.write().unwrap_or_else(PoisonError::into_inner).push(made);
        }
    }
}

impl Sort<String> {
    fn borrowed(&self) -> Sort<&str> {
        Sort { table: self.table, kind: &self.kind, group: &self.group }
    }
}

impl Dictionary {
    fn prepare(DictionaryRecord { tag, sort, content }: DictionaryRecord) -> Option<Self> {
        Some(Self { tag, primer: Method::of(sort.table).prime(content)?, sort })
    }
}

impl Sample {
    fn new() -> Self {
        // zstd takes a dictionary as plain content unless it starts with a magic number.
        Self { parts_seen: 0, content: vec![0] }
    }

    fn add(&mut self, part: &[u8], size: usize) {
        if self.parts_seen.is_multiple_of(SAMPLE_EVERY) {
            let room = size - self.content.len();
            self.content.extend_from_slice(&part[..part.len().min(room)]);
        }
        self.parts_seen += 1;
    }
}

fn put_compressed(
    batch: &mut Batch,
    (table, key): (Table, &[u8]),
    part: &[u8],
    dictionary: Option<&Dictionary>,
    room: &mut Vec<u8>,
) {
    let method = Method::of(table as u8);
    room.resize(ROOM_KEPT.max(1 + method.bound(part.len())), 0);
    room.shrink_to_fit();
    room[0] = dictionary.map_or(NO_DICTIONARY, |it| it.tag);
    match method.compress(part, dictionary.map(|it| &it.primer), &mut room[1..]) {
        Some(size) if size < part.len() => batch.put_bytes(table, key, &room[..1 + size]),
        _ => batch.put_bytes(table, key, [&[UNCOMPRESSED], part].concat()),
    }
}

fn missing_dictionary(tag: u8) -> Error {
    Error::Damaged(format!("compression dictionary {tag} is missing"))
}
