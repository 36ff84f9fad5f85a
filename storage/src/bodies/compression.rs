//! Compression of the parts of bodies.
//!
//! Objects of one kind are much alike, so their early heads become the zstd dictionary for the later
//! ones, and so do their tails. A dictionary never changes and is never deleted.

use std::cell::RefCell;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use serde::{Deserialize, Serialize};
use zstd::zstd_safe::{self, CCtx, CDict, DCtx};

use crate::batch::RECORD_LIMIT;
use crate::{Batch, Error, Store, Table, decode};

const MAX_DICTIONARIES: usize = 250;
const MAX_DICTIONARY_SIZE: usize = 16 * 1024;

/// A sort earns a dictionary with this many parts, so that rare kinds do not use them up.
const PARTS_BEFORE_DICTIONARY: usize = 64;
/// Neighbours in a list tend to be replicas of each other, so samples are taken some way apart.
const SAMPLE_EVERY: usize = 8;
const MAX_SAMPLED_SORTS: usize = 512;

/// A zstd block of four bytes stands for at most 128 KiB.
const MAX_RATIO: usize = (128 << 10) / 4;

// The first byte of a stored part says what follows it.
const UNCOMPRESSED: u8 = 0;
const NO_DICTIONARY: u8 = 1;
const FIRST_DICTIONARY: u8 = 2;

thread_local! {
    static DECOMPRESSOR: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
}

/// The parts that share a dictionary.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Sort<T> {
    pub(super) table: u8,
    pub(super) kind: T,
    pub(super) group: T,
}

/// Only grows. A dictionary is here before any part is compressed with it.
pub(super) struct Dictionaries(RwLock<Vec<Dictionary>>);

struct Dictionary {
    record: DictionaryRecord,
    prepared: CDict<'static>,
}

#[derive(Serialize, Deserialize)]
struct DictionaryRecord {
    /// The first byte of the parts that need it.
    tag: u8,
    sort: Sort<String>,
    content: Vec<u8>,
}

pub(super) struct Compressor {
    dictionaries: Arc<Dictionaries>,
    context: CCtx<'static>,
    frame: Vec<u8>,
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
        dictionaries.sort_by_key(|dictionary| dictionary.record.tag);
        // A gap would be filled by a new dictionary, which old bodies would then be read with.
        let mut tags = (FIRST_DICTIONARY..=u8::MAX).zip(&dictionaries);
        if let Some((tag, _)) = tags.find(|(tag, dictionary)| dictionary.record.tag != *tag) {
            return Err(missing_dictionary(tag));
        }
        Ok(Self(RwLock::new(dictionaries)))
    }

    pub(super) fn decompress(&self, stored: &[u8]) -> Result<Vec<u8>, Error> {
        match stored {
            [] => Err(Error::Damaged("a stored body is empty".into())),
            [UNCOMPRESSED, part @ ..] => Ok(part.to_vec()),
            [NO_DICTIONARY, frame @ ..] => decompress_frame(frame, &[]),
            [tag, frame @ ..] => match self.all().get(usize::from(tag - FIRST_DICTIONARY)) {
                Some(dictionary) => decompress_frame(frame, &dictionary.record.content),
                None => Err(missing_dictionary(*tag)),
            },
        }
    }

    fn all(&self) -> RwLockReadGuard<'_, Vec<Dictionary>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Compressor {
    pub(super) fn new(dictionaries: Arc<Dictionaries>) -> Self {
        let (context, samples) = (CCtx::create(), Default::default());
        Self { dictionaries, context, frame: Vec::new(), samples }
    }

    /// If this completes a dictionary, that goes into `batch`.
    pub(super) fn compress(&mut self, sort: Sort<&str>, part: &[u8], batch: &mut Batch) -> Vec<u8> {
        let Self { dictionaries, context, frame, .. } = self;
        let bound = zstd_safe::compress_bound(part.len());
        frame.clear();
        frame.shrink_to(bound.max(MAX_DICTIONARY_SIZE));
        frame.reserve(bound);
        let tag = match dictionaries.all().iter().find(|it| it.record.sort.borrowed() == sort) {
            Some(Dictionary { record, prepared }) => {
                context.compress_using_cdict(frame, part, prepared).map(|_| record.tag)
            }
            None => context.compress(frame, part, sort.level()).map(|_| NO_DICTIONARY),
        };
        if tag == Ok(NO_DICTIONARY) {
            self.learn(sort, part, batch);
        }
        match tag {
            Ok(tag) if self.frame.len() < part.len() => [&[tag], self.frame.as_slice()].concat(),
            _ => [&[UNCOMPRESSED], part].concat(),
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
        sample.add(part);
        if sample.parts_seen < PARTS_BEFORE_DICTIONARY {
            if self.samples.len() >= MAX_SAMPLED_SORTS {
                // The kinds that matter soon catch up.
                self.samples.clear();
            }
            self.samples.insert(sort, sample);
            return;
        }
        let tag = FIRST_DICTIONARY + count as u8;
        if let Some(made) =
            Dictionary::prepare(DictionaryRecord { tag, sort, content: sample.content })
        {
            batch.put(Table::Dictionaries, &[tag], &made.record);
            self.dictionaries.0.write().unwrap_or_else(PoisonError::into_inner).push(made);
        }
    }
}

impl<T> Sort<T> {
    /// Below 1, zstd builds no Huffman table, which is a third of the time for a small part.
    fn level(&self) -> i32 {
        if self.table == Table::Statuses as u8 { -1 } else { 1 }
    }
}

impl Sort<String> {
    fn borrowed(&self) -> Sort<&str> {
        Sort { table: self.table, kind: &self.kind, group: &self.group }
    }
}

impl Dictionary {
    fn prepare(record: DictionaryRecord) -> Option<Self> {
        let prepared = CDict::try_create(&record.content, record.sort.level())?;
        Some(Self { record, prepared })
    }
}

impl Sample {
    fn new() -> Self {
        // zstd takes a dictionary as plain content unless it starts with a magic number.
        Self { parts_seen: 0, content: vec![0] }
    }

    fn add(&mut self, part: &[u8]) {
        if self.parts_seen.is_multiple_of(SAMPLE_EVERY) {
            let room = MAX_DICTIONARY_SIZE - self.content.len();
            self.content.extend_from_slice(&part[..part.len().min(room)]);
        }
        self.parts_seen += 1;
    }
}

fn decompress_frame(frame: &[u8], dictionary: &[u8]) -> Result<Vec<u8>, Error> {
    let damaged = |cause| Error::Damaged(format!("cannot decompress a body: {cause}"));
    let largest = frame.len().saturating_mul(MAX_RATIO).min(RECORD_LIMIT);
    let size = match zstd_safe::get_frame_content_size(frame) {
        Ok(Some(size)) if size <= largest as u64 => size as usize,
        _ => return Err(damaged("its header is invalid")),
    };
    let mut part = Vec::with_capacity(size);
    DECOMPRESSOR
        .with_borrow_mut(|context| context.decompress_using_dict(&mut part, frame, dictionary))
        .map_err(|code| damaged(zstd_safe::get_error_name(code)))?;
    Ok(part)
}

fn missing_dictionary(tag: u8) -> Error {
    Error::Damaged(format!("compression dictionary {tag} is missing"))
}
