//! Compression of object bodies.
//!
//! Objects of one kind are much alike, so early bodies of a kind become the zstd dictionary for
//! the later ones. A dictionary never changes and is never deleted.

use std::cell::RefCell;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard};

use serde::{Deserialize, Serialize};
use zstd::zstd_safe::{self, CCtx, CDict, DCtx};

use crate::batch::RECORD_LIMIT;
use crate::{Batch, Error, Store, Table, decode};

const LEVEL: i32 = 1;
const MAX_DICTIONARIES: usize = 128;
const MAX_DICTIONARY_SIZE: usize = 16 * 1024;

/// A kind earns a dictionary with this many bodies, so that rare kinds do not use them up.
const BODIES_BEFORE_DICTIONARY: usize = 64;
/// Neighbours in a list tend to be replicas of each other, so samples are taken some way apart.
const SAMPLE_EVERY: usize = 8;
const MAX_SAMPLED_KINDS: usize = 256;

/// A zstd block of four bytes stands for at most 128 KiB.
const MAX_RATIO: usize = (128 << 10) / 4;

// The first byte of a stored body says what follows it.
const UNCOMPRESSED: u8 = 0;
const NO_DICTIONARY: u8 = 1;
const FIRST_DICTIONARY: u8 = 2;

thread_local! {
    static COMPRESSOR: RefCell<CCtx<'static>> = RefCell::new(CCtx::create());
    static DECOMPRESSOR: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
}

/// Compresses and decompresses the bodies of one store, on any number of threads.
pub struct Bodies {
    /// Only grows. A dictionary is here before any body is compressed with it.
    dictionaries: RwLock<Vec<Arc<Dictionary>>>,
    /// How many of `dictionaries` are in the store, or in a batch on its way there.
    saved: Mutex<usize>,
    /// By group and kind. Locked before `dictionaries`.
    samples: Mutex<foldhash::HashMap<(String, String), Sample>>,
}

struct Dictionary {
    record: DictionaryRecord,
    prepared: CDict<'static>,
}

#[derive(Serialize, Deserialize)]
struct DictionaryRecord {
    /// The first byte of the bodies that need it.
    tag: u8,
    group: String,
    kind: String,
    content: Vec<u8>,
}

/// A dictionary in the making.
struct Sample {
    bodies_seen: usize,
    content: Vec<u8>,
}

impl Bodies {
    /// Reads the store's dictionaries. Make only one `Bodies` for an open store.
    pub fn load(store: &dyn Store) -> Result<Self, Error> {
        let mut dictionaries = Vec::new();
        store.scan(Table::Dictionaries, &mut |_, value| {
            let dictionary = Dictionary::prepare(decode(value)?)
                .ok_or_else(|| Error::Damaged("zstd refuses a stored dictionary".into()))?;
            dictionaries.push(Arc::new(dictionary));
            Ok(())
        })?;
        dictionaries.sort_by_key(|dictionary| dictionary.record.tag);
        // A gap would be filled by a new dictionary, which old bodies would then be read with.
        let mut tags = (FIRST_DICTIONARY..=u8::MAX).zip(&dictionaries);
        if let Some((tag, _)) = tags.find(|(tag, dictionary)| dictionary.record.tag != *tag) {
            return Err(missing_dictionary(tag));
        }
        Ok(Self {
            saved: Mutex::new(dictionaries.len()),
            dictionaries: RwLock::new(dictionaries),
            samples: Mutex::default(),
        })
    }

    /// Compresses a body. Commit the result only with or after a later [`save`](Self::save).
    pub fn compress(&self, group: &str, kind: &str, body: &[u8]) -> Vec<u8> {
        let dictionary = self.dictionary_for(group, kind);
        if dictionary.is_none() {
            self.learn(group, kind, body);
        }
        let mut frame = Vec::with_capacity(zstd_safe::compress_bound(body.len()));
        let tag = COMPRESSOR.with_borrow_mut(|context| match &dictionary {
            Some(dictionary) => context
                .compress_using_cdict(&mut frame, body, &dictionary.prepared)
                .map(|_| dictionary.record.tag),
            None => context.compress(&mut frame, body, LEVEL).map(|_| NO_DICTIONARY),
        });
        match tag {
            Ok(tag) if frame.len() < body.len() => [&[tag], frame.as_slice()].concat(),
            _ => [&[UNCOMPRESSED], body].concat(),
        }
    }

    /// Gives back the body that [`compress`](Self::compress) took.
    pub fn decompress(&self, stored: &[u8]) -> Result<Vec<u8>, Error> {
        match stored {
            [] => Err(Error::Damaged("a stored body is empty".into())),
            [UNCOMPRESSED, body @ ..] => Ok(body.to_vec()),
            [NO_DICTIONARY, frame @ ..] => decompress_frame(frame, &[]),
            [tag, frame @ ..] => {
                let found = self.dictionaries().get(usize::from(tag - FIRST_DICTIONARY)).cloned();
                let dictionary = found.ok_or_else(|| missing_dictionary(*tag))?;
                decompress_frame(frame, &dictionary.record.content)
            }
        }
    }

    /// Adds the dictionaries that are not yet stored.
    ///
    /// Call it for every commit, after that commit's bodies have been compressed, and do commit
    /// the batch: each dictionary is handed out once.
    pub fn save(&self, batch: &mut Batch) {
        let mut saved = self.saved.lock().unwrap_or_else(PoisonError::into_inner);
        for dictionary in self.dictionaries().iter().skip(*saved) {
            batch.put(Table::Dictionaries, &[dictionary.record.tag], &dictionary.record);
            *saved += 1;
        }
    }

    fn dictionaries(&self) -> RwLockReadGuard<'_, Vec<Arc<Dictionary>>> {
        self.dictionaries.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn dictionary_for(&self, group: &str, kind: &str) -> Option<Arc<Dictionary>> {
        let dictionaries = self.dictionaries();
        dictionaries.iter().find(|it| it.record.kind == kind && it.record.group == group).cloned()
    }

    /// Counts a body towards its kind's dictionary.
    fn learn(&self, group: &str, kind: &str, body: &[u8]) {
        // Dictionaries are added only under this lock, so the checks below stay true.
        let mut samples = self.samples.lock().unwrap_or_else(PoisonError::into_inner);
        let count = self.dictionaries().len();
        if count >= MAX_DICTIONARIES || self.dictionary_for(group, kind).is_some() {
            return;
        }
        let key = (group.to_owned(), kind.to_owned());
        let mut sample = samples.remove(&key).unwrap_or_else(Sample::new);
        sample.add(body);
        if sample.bodies_seen < BODIES_BEFORE_DICTIONARY {
            if samples.len() >= MAX_SAMPLED_KINDS {
                // The kinds that matter soon catch up.
                samples.clear();
            }
            samples.insert(key, sample);
            return;
        }
        let (tag, (group, kind)) = (FIRST_DICTIONARY + count as u8, key);
        let record = DictionaryRecord { tag, group, kind, content: sample.content };
        let dictionary = Dictionary::prepare(record).map(Arc::new);
        self.dictionaries.write().unwrap_or_else(PoisonError::into_inner).extend(dictionary);
    }
}

impl fmt::Debug for Bodies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dictionaries = self.dictionaries().len();
        f.debug_struct("Bodies").field("dictionaries", &dictionaries).finish_non_exhaustive()
    }
}

impl Dictionary {
    fn prepare(record: DictionaryRecord) -> Option<Self> {
        let prepared = CDict::try_create(&record.content, LEVEL)?;
        Some(Self { record, prepared })
    }
}

impl Sample {
    fn new() -> Self {
        // zstd takes a dictionary as plain content unless it starts with a magic number.
        Self { bodies_seen: 0, content: vec![0] }
    }

    fn add(&mut self, body: &[u8]) {
        if self.bodies_seen.is_multiple_of(SAMPLE_EVERY) {
            let room = MAX_DICTIONARY_SIZE - self.content.len();
            self.content.extend_from_slice(&body[..body.len().min(room)]);
        }
        self.bodies_seen += 1;
    }
}

fn decompress_frame(frame: &[u8], dictionary: &[u8]) -> Result<Vec<u8>, Error> {
    let damaged = |cause| Error::Damaged(format!("cannot decompress a body: {cause}"));
    let largest = frame.len().saturating_mul(MAX_RATIO).min(RECORD_LIMIT);
    let size = match zstd_safe::get_frame_content_size(frame) {
        Ok(Some(size)) if size <= largest as u64 => size as usize,
        _ => return Err(damaged("its header is invalid")),
    };
    let mut body = Vec::with_capacity(size);
    DECOMPRESSOR
        .with_borrow_mut(|context| context.decompress_using_dict(&mut body, frame, dictionary))
        .map_err(|code| damaged(zstd_safe::get_error_name(code)))?;
    Ok(body)
}

fn missing_dictionary(tag: u8) -> Error {
    Error::Damaged(format!("compression dictionary {tag} is missing"))
}
