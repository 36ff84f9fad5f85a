//! Builds a tree from any self-describing format, borrowing what the format lets it.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;

use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor,
};

use super::Json;

/// How deep lists and maps may nest. It bounds every recursion over a tree, and leaves a reply
/// room to wrap an object within the 127 levels that common JSON readers take.
pub(crate) const MAX_DEPTH: usize = 120;

/// How many values the lists and maps of one object may hold. A value of two bytes takes 32 in a
/// tree, so the size of a body alone would bound memory poorly.
const MAX_VALUES: usize = 2_000_000;

pub(crate) fn too_deep() -> String {
    format!("nested more than {MAX_DEPTH} levels deep")
}

pub(crate) fn too_many_values() -> String {
    format!("the object has more than {MAX_VALUES} values")
}

/// Reads what wakegraph wrote itself, whose values need no counting.
impl<'de: 'a, 'a> Deserialize<'de> for Json<'a> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Reading { max_values: usize::MAX, ..Reading::default() }.read(from)
    }
}

/// A document as it was sent.
pub(crate) struct Sent<'a, const LEAN: bool> {
    /// It may hold numbers that are not finite.
    pub(crate) tree: Json<'a>,
    /// Some number was not a plain integer, so the tree may spell it otherwise.
    pub(crate) has_floats: bool,
}

/// Read without building `metadata.managedFields`, which is 40% of a Pod.
///
/// The field is passed over at the top and below `object` and `items`, before it is known
/// whether those belong to an event and a List or are an object's own fields.
pub(crate) type Lean<'a> = Sent<'a, true>;
pub(crate) type Whole<'a> = Sent<'a, false>;

impl<'de, const LEAN: bool> Deserialize<'de> for Sent<'de, LEAN> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let reading = Reading { lean: LEAN, max_values: MAX_VALUES, ..Reading::default() };
        Ok(Self { tree: reading.read(from)?, has_floats: reading.has_floats.get() })
    }
}

/// What the levels of one document share.
#[derive(Default)]
struct Reading {
    lean: bool,
    max_values: usize,
    /// Since the end of the last object.
    values: Cell<usize>,
    has_floats: Cell<bool>,
}

impl Reading {
    fn read<'de, D: Deserializer<'de>>(&self, from: D) -> Result<Json<'de>, D::Error> {
        Seed { reading: self, place: Field::Object, depth: 0 }.deserialize(from)
    }

    fn count<E: Error>(&self) -> Result<(), E> {
        match self.values.replace(self.values.get() + 1) < self.max_values {
            true => Ok(()),
            false => Err(E::custom(too_many_values())),
        }
    }

    fn float<'a>(&self, number: f64) -> Json<'a> {
        self.has_floats.set(true);
        if number.is_finite() { Json::number(number) } else { Json::Float(number) }
    }

    fn integer<'a>(&self, number: impl TryInto<i64>, rounded: f64) -> Json<'a> {
        number.try_into().map_or_else(|_| self.float(rounded), Json::Int)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Object,
    Metadata,
    Elsewhere,
}

impl Field {
    fn below(self, key: &str) -> Self {
        match (self, key) {
            (Self::Object, "object" | "items") => Self::Object,
            (Self::Object, "metadata") => Self::Metadata,
            _ => Self::Elsewhere,
        }
    }
}

#[derive(Clone, Copy)]
struct Seed<'r> {
    reading: &'r Reading,
    place: Field,
    depth: u8,
}

impl Seed<'_> {
    fn descend<E: Error>(self) -> Result<Self, E> {
        if usize::from(self.depth) == MAX_DEPTH {
            return Err(E::custom(too_deep()));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }
}

impl<'de> DeserializeSeed<'de> for Seed<'_> {
    type Value = Json<'de>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Json<'de>, D::Error> {
        from.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seed<'_> {
    type Value = Json<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Json<'de>, E> {
        Ok(Json::Null)
    }

    fn visit_none<E>(self) -> Result<Json<'de>, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, it: bool) -> Result<Json<'de>, E> {
        Ok(Json::Bool(it))
    }

    fn visit_i64<E>(self, it: i64) -> Result<Json<'de>, E> {
        Ok(Json::Int(it))
    }

    fn visit_u64<E>(self, it: u64) -> Result<Json<'de>, E> {
        Ok(self.reading.integer(it, it as f64))
    }

    fn visit_i128<E>(self, it: i128) -> Result<Json<'de>, E> {
        Ok(self.reading.integer(it, it as f64))
    }

    fn visit_u128<E>(self, it: u128) -> Result<Json<'de>, E> {
        Ok(self.reading.integer(it, it as f64))
    }

    fn visit_f64<E>(self, it: f64) -> Result<Json<'de>, E> {
        Ok(self.reading.float(it))
    }

    fn visit_borrowed_str<E>(self, it: &'de str) -> Result<Json<'de>, E> {
        Ok(Json::Text(it.into()))
    }

    fn visit_str<E>(self, it: &str) -> Result<Json<'de>, E> {
        Ok(Json::Text(it.to_owned().into()))
    }

    fn visit_string<E>(self, it: String) -> Result<Json<'de>, E> {
        Ok(Json::Text(it.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Json<'de>, A::Error> {
        let inner = self.descend()?;
        let mut items = Vec::new();
        while let Some(item) = seq.next_element_seed(inner)? {
            self.reading.count()?;
            items.push(item);
        }
        Ok(Json::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Json<'de>, A::Error> {
        let inner = self.descend()?;
        let mut entries = Vec::new();
        while let Some(key) = map.next_key_seed(Key)? {
            if self.place == Field::Metadata && key == "managedFields" && self.reading.lean {
                map.next_value::<IgnoredAny>()?;
                continue;
            }
            let value = map.next_value_seed(Seed { place: self.place.below(&key), ..inner })?;
            self.reading.count()?;
            entries.push((key, value));
        }
        if self.place == Field::Object && entries.iter().any(|(key, _)| key == "metadata") {
            self.reading.values.set(0);
        }
        Ok(Json::map(entries))
    }
}

/// Reads a key as text, so that YAML's `80:` and `true:` keep their spelling.
struct Key;

impl<'de> DeserializeSeed<'de> for Key {
    type Value = Cow<'de, str>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        from.deserialize_str(self)
    }
}

impl<'de> Visitor<'de> for Key {
    type Value = Cow<'de, str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_borrowed_str<E>(self, it: &'de str) -> Result<Self::Value, E> {
        Ok(it.into())
    }

    fn visit_str<E>(self, it: &str) -> Result<Self::Value, E> {
        Ok(it.to_owned().into())
    }
}
