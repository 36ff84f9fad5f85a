//! Builds a tree from any self-describing format, borrowing what the format lets it.

use std::borrow::Cow;
use std::fmt;

use serde::de::{
    Deserialize, DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor,
};

use super::Json;

/// How deep lists and maps may nest. It bounds every recursion over a tree, and leaves a reply
/// room to wrap an object within the 127 levels that common JSON readers take.
pub(crate) const MAX_DEPTH: usize = 120;

impl<'de: 'a, 'a> Deserialize<'de> for Json<'a> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Seed { place: Place::Elsewhere, depth: 0 }.deserialize(from)
    }
}

/// A tree read without building `metadata.managedFields`, which is 40% of a Pod.
///
/// The field is passed over at the top and below `object` and `items`, before it is known
/// whether those belong to an event and a List or are an object's own fields.
pub(crate) struct Lean<'a>(pub(crate) Json<'a>);

impl<'de> Deserialize<'de> for Lean<'de> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Seed { place: Place::Object, depth: 0 }.deserialize(from).map(Self)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Object,
    Metadata,
    Elsewhere,
}

impl Place {
    fn below(self, key: &str) -> Self {
        match (self, key) {
            (Self::Object, "object" | "items") => Self::Object,
            (Self::Object, "metadata") => Self::Metadata,
            _ => Self::Elsewhere,
        }
    }
}

#[derive(Clone, Copy)]
struct Seed {
    place: Place,
    depth: usize,
}

impl Seed {
    fn descend<E: Error>(self) -> Result<Self, E> {
        if self.depth == MAX_DEPTH {
            return Err(E::custom(format_args!("nested more than {MAX_DEPTH} levels deep")));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }
}

impl<'de> DeserializeSeed<'de> for Seed {
    type Value = Json<'de>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Json<'de>, D::Error> {
        from.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seed {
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
        Ok(Json::unsigned(it))
    }

    fn visit_i128<E>(self, it: i128) -> Result<Json<'de>, E> {
        Ok(i64::try_from(it).map_or(Json::number(it as f64), Json::Int))
    }

    fn visit_u128<E>(self, it: u128) -> Result<Json<'de>, E> {
        Ok(i64::try_from(it).map_or(Json::number(it as f64), Json::Int))
    }

    fn visit_f64<E>(self, it: f64) -> Result<Json<'de>, E> {
        Ok(Json::number(it))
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
            items.push(item);
        }
        Ok(Json::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Json<'de>, A::Error> {
        let inner = self.descend()?;
        let mut entries = Vec::new();
        while let Some(key) = map.next_key_seed(Key)? {
            if self.place == Place::Metadata && key == "managedFields" {
                map.next_value::<IgnoredAny>()?;
                continue;
            }
            let value = map.next_value_seed(Seed { place: self.place.below(&key), ..inner })?;
            entries.push((key, value));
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
