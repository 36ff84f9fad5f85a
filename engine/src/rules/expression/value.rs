//! The values of an evaluation. They borrow from the objects, and are cheap to clone.

use std::net::IpAddr;
use std::ops::Deref;
use std::sync::Arc;

use chrono::{DateTime, FixedOffset};
use ipnet::IpNet;
use semver::Version;

use super::budget::Budget;
use super::kind::Kind;
use super::library::{Pattern, Quantity, Url};
use crate::document::json::{Entry, Json};

pub(super) type Outcome<'a> = Result<Value<'a>, String>;

#[derive(Clone)]
pub(crate) enum Value<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    String(Text<'a>),
    Bytes(Arc<[u8]>),
    List(List<'a>),
    Map(Map<'a>),
    Optional(Option<Arc<Value<'a>>>),
    Type(Kind),
    Timestamp(DateTime<FixedOffset>),
    /// In nanoseconds.
    Duration(i64),
    Quantity(Arc<Quantity>),
    Ip(IpAddr),
    Cidr(IpNet),
    Url(Arc<Url>),
    Semver(Arc<Version>),
    Pattern(Arc<Pattern>),
}

#[derive(Clone)]
pub(crate) enum Text<'a> {
    Borrowed(&'a str),
    Built(Arc<str>),
}

#[derive(Clone)]
pub(crate) enum List<'a> {
    Borrowed(&'a [Json<'a>]),
    Built(Arc<[Value<'a>]>),
}

/// Sorted by key, each key once.
#[derive(Clone)]
pub(crate) enum Map<'a> {
    Borrowed(&'a [Entry<'a>]),
    Built(Arc<[(Value<'a>, Value<'a>)]>),
}

/// What tells a map's keys apart. Equal numbers are one key, whatever their types.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key<'v> {
    Whole(i128),
    Fraction(u64),
    Bool(bool),
    Text(&'v str),
    Timestamp(DateTime<FixedOffset>),
    Duration(i64),
    Ip(IpAddr),
    Cidr(IpNet),
}

impl<'a> Value<'a> {
    pub(super) fn of(json: &'a Json<'a>) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(it) => Self::Bool(*it),
            Json::Int(it) => Self::Int(*it),
            Json::Float(it) => Self::Double(*it),
            Json::Text(it) => Self::String(Text::Borrowed(it)),
            Json::List(items) => Self::List(List::Borrowed(items)),
            Json::Map(entries) => Self::Map(Map::Borrowed(entries)),
        }
    }

    pub(super) fn string(text: &str, budget: &Budget) -> Outcome<'a> {
        budget.build(text.len())?;
        Ok(Self::String(Text::Built(text.into())))
    }

    /// Stops at the first failure, or when the budget runs out.
    pub(super) fn list(items: impl Iterator<Item = Outcome<'a>>, budget: &Budget) -> Outcome<'a> {
        let items = items.map(|item| budget.build_items(1).and(item));
        Ok(Self::List(List::Built(items.collect::<Result<_, _>>()?)))
    }

    /// Of the entries with one key, the last counts.
    pub(super) fn map(mut entries: Vec<(Self, Self)>, budget: &Budget) -> Outcome<'a> {
        budget.build_items(2 * entries.len())?;
        let rounds = 1 + entries.len().max(1).ilog2() as usize;
        for (key, _) in &entries {
            key.key().ok_or_else(|| format!("{} cannot be a key", key.kind()))?;
            budget.read(key.bytes().len() * rounds)?;
        }
        entries.reverse();
        entries.sort_by(|a, b| a.0.key().cmp(&b.0.key()));
        entries.dedup_by(|a, b| a.0.key() == b.0.key());
        Ok(Self::Map(Map::Built(entries.into())))
    }

    pub(super) fn optional(value: Option<Self>) -> Self {
        Self::Optional(value.map(Arc::new))
    }

    pub(super) fn count(count: usize) -> Self {
        Self::Int(count as i64)
    }

    pub(super) fn kind(&self) -> Kind {
        match self {
            Self::Null => Kind::Null,
            Self::Bool(_) => Kind::Bool,
            Self::Int(_) => Kind::Int,
            Self::Uint(_) => Kind::Uint,
            Self::Double(_) => Kind::Double,
            Self::String(_) => Kind::String,
            Self::Bytes(_) => Kind::Bytes,
            Self::List(_) => Kind::List,
            Self::Map(_) => Kind::Map,
            Self::Optional(_) => Kind::Optional,
            Self::Type(_) => Kind::Type,
            Self::Timestamp(_) => Kind::Timestamp,
            Self::Duration(_) => Kind::Duration,
            Self::Quantity(_) => Kind::Quantity,
            Self::Ip(_) => Kind::Ip,
            Self::Cidr(_) => Kind::Cidr,
            Self::Url(_) => Kind::Url,
            Self::Semver(_) => Kind::Semver,
            Self::Pattern(_) => Kind::Pattern,
        }
    }

    /// The content of a string or of bytes. Other values have none.
    pub(super) fn bytes(&self) -> &[u8] {
        match self {
            Self::String(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
            _ => &[],
        }
    }

    /// A whole number of any type.
    pub(super) fn whole(&self) -> Option<i128> {
        match *self {
            Self::Int(it) => Some(it.into()),
            Self::Uint(it) => Some(it.into()),
            Self::Double(it) if it.fract() == 0.0 && it.abs() < 1e38 => Some(it as i128),
            _ => None,
        }
    }

    /// The complaint that this is not what `wanted` describes.
    pub(super) fn unlike(&self, wanted: &str) -> String {
        format!("expected {wanted}, found {}", self.kind())
    }

    fn key(&self) -> Option<Key<'_>> {
        match self {
            Self::Bool(it) => Some(Key::Bool(*it)),
            Self::String(it) => Some(Key::Text(it)),
            Self::Timestamp(it) => Some(Key::Timestamp(*it)),
            Self::Duration(it) => Some(Key::Duration(*it)),
            Self::Ip(it) => Some(Key::Ip(*it)),
            Self::Cidr(it) => Some(Key::Cidr(*it)),
            Self::Double(it) if self.whole().is_none() => Some(Key::Fraction(it.to_bits())),
            _ => self.whole().map(Key::Whole),
        }
    }
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Self::Borrowed(text) => text,
            Self::Built(text) => text,
        }
    }
}

impl<'a> List<'a> {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Borrowed(items) => items.len(),
            Self::Built(items) => items.len(),
        }
    }

    /// `index` must be less than the length.
    pub(super) fn at(&self, index: usize) -> Value<'a> {
        match self {
            Self::Borrowed(items) => Value::of(&items[index]),
            Self::Built(items) => items[index].clone(),
        }
    }

    pub(super) fn iter(&self) -> impl DoubleEndedIterator<Item = Value<'a>> {
        (0..self.len()).map(|index| self.at(index))
    }
}

impl<'a> Map<'a> {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Borrowed(entries) => entries.len(),
            Self::Built(entries) => entries.len(),
        }
    }

    /// The key and the value of an entry. `index` must be less than the length.
    pub(super) fn at(&self, index: usize) -> (Value<'a>, Value<'a>) {
        match self {
            Self::Borrowed(entries) => {
                let (key, value) = &entries[index];
                (Value::String(Text::Borrowed(key)), Value::of(value))
            }
            Self::Built(entries) => entries[index].clone(),
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (Value<'a>, Value<'a>)> {
        (0..self.len()).map(|index| self.at(index))
    }

    pub(super) fn get(&self, key: &Value) -> Option<Value<'a>> {
        match (self, key.key()?) {
            (Self::Borrowed(entries), Key::Text(key)) => {
                let index = entries.binary_search_by(|(name, _)| name.as_ref().cmp(key)).ok()?;
                Some(Value::of(&entries[index].1))
            }
            (Self::Borrowed(_), _) => None,
            (Self::Built(entries), _) => {
                let index =
                    entries.binary_search_by(|(name, _)| name.key().cmp(&key.key())).ok()?;
                Some(entries[index].1.clone())
            }
        }
    }
}
