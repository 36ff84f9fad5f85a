//! Filters, as hashes of what they look at. The hashes are stored, so they must be stable.

use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::document::json::Json;
use crate::document::object::Object;
use crate::model::mix;
use crate::rules::path::{Path, Segment};
use crate::rules::value::{Found, Input, Value};

/// What a filter looks at.
#[derive(Debug)]
pub(super) enum Looks {
    /// `fields`
    At(Value),
    /// `ignore`
    Outside(Vec<Path>),
}

/// What is left of each ignored path that leads to or through the place being hashed.
type Tails<'a> = SmallVec<[&'a [Segment]; 8]>;

impl Looks {
    /// Looks at the content, less `paths`.
    pub(super) fn outside(mut paths: Vec<Path>) -> Self {
        paths.push(Path::of_keys(&["apiVersion"]));
        paths.push(Path::of_keys(&["metadata", "resourceVersion"]));
        Self::Outside(paths)
    }

    pub(super) fn hash(&self, object: &Object) -> Result<u64, String> {
        match self {
            Self::At(value) => value.0.iter().try_fold(0, |all, term| {
                // Each term has its own hash, so that a result moving to the next one shows.
                let mut hash = 0;
                let mut add = |found: Found| hash = chain(hash, found.to_json().digest());
                term.each(Input::whole(object), &mut add)?;
                Ok(chain(all, hash))
            }),
            Self::Outside(paths) => {
                let tails: Tails = paths.iter().map(Path::segments).collect();
                Ok(remainder(&object.document, &tails).unwrap_or(0))
            }
        }
    }
}

/// Hashes what `tails` leave of `json`, or gives `None` if it counts as absent.
///
/// An empty map is absent only on the way to something ignored. Elsewhere it may mean much: an
/// empty selector selects everything.
fn remainder(json: &Json, tails: &[&[Segment]]) -> Option<u64> {
    if tails.iter().any(|tail| tail.is_empty()) {
        return None;
    }
    match json {
        Json::Map(entries) => {
            let hashes = entries.iter().filter_map(|(key, value)| {
                let tails = advance(tails, |segment| segment.takes_key(key));
                Some(mix(remainder(value, &tails)?, key))
            });
            let mut hashes = hashes.peekable();
            (tails.is_empty() || hashes.peek().is_some()).then(|| hashes.fold(1, chain))
        }
        Json::List(items) => {
            let hashes = items.iter().filter_map(|item| {
                remainder(item, &advance(tails, |segment| segment.takes_item(item)))
            });
            Some(hashes.fold(2, chain))
        }
        Json::Text(text) => Some(mix(3, text)),
        Json::Int(number) => Some(chain(4, number.cast_unsigned())),
        Json::Float(number) => Some(chain(5, number.to_bits())),
        Json::Bool(flag) => Some(chain(6, u64::from(*flag))),
        Json::Null => Some(7),
    }
}

fn advance<'a>(tails: &[&'a [Segment]], takes: impl Fn(&Segment) -> bool) -> Tails<'a> {
    let split = tails.iter().filter_map(|tail| tail.split_first());
    split.filter(|(first, _)| takes(first)).map(|(_, rest)| rest).collect()
}

/// Extends the hash `seed` with `next`.
pub(super) fn chain(seed: u64, next: u64) -> u64 {
    let both = u128::from(seed) << 64 | u128::from(next);
    xxh3_64_with_seed(&both.to_le_bytes(), 0)
}
