//! Keeps `version: 1.10` from becoming `1.1`.
//!
//! A parser gives a number's value and not its spelling. Where Kubernetes takes only text, the
//! spelling is what was meant, so a document that has a number or a boolean in such a place is read
//! a second time, for just those scalars.

use std::fmt;

use foldhash::HashMap;
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::document::json::Json;

#[derive(Clone, Copy)]
pub(super) enum Syntax {
    Json,
    Yaml,
}

/// The scalars of one tree that need their spelling, by address.
pub(super) struct Spellings(HashMap<usize, Option<String>>);

impl Spellings {
    /// `None` if every scalar in `tree` is right as it is.
    pub(super) fn wanted_by(tree: &mut Json) -> Option<Self> {
        let mut wanted = HashMap::default();
        each_doubtful(tree, Meaning::Other, &mut |it| drop(wanted.insert(address(it), None)));
        (!wanted.is_empty()).then_some(Self(wanted))
    }

    /// Reads them from the text that `tree` was parsed from, and puts them in.
    pub(super) fn restore<'de, D: Deserializer<'de>>(
        mut self,
        tree: &mut Json,
        syntax: Syntax,
        from: D,
    ) -> Result<(), D::Error> {
        Seed { guide: Some(tree), syntax, spellings: &mut self }.deserialize(from)?;
        each_doubtful(tree, Meaning::Other, &mut |scalar| {
            if let Some(Some(spelling)) = self.0.remove(&address(scalar))
                && (is_unwritable(scalar) || scalar.scalar_text().as_deref() != Some(&spelling))
            {
                *scalar = Json::Text(spelling.into());
            }
        });
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    /// A name, or one of the values below.
    Text,
    /// A map or a list of text, such as labels.
    Texts,
    /// `matchExpressions`, or one of them.
    Requirement,
    Other,
}

impl Meaning {
    /// `holds_data` says that the map is a ConfigMap or a Secret.
    fn below(self, key: &str, holds_data: bool) -> Self {
        let ends = |endings: &[&str]| endings.iter().any(|ending| key.ends_with(ending));
        match key {
            "matchExpressions" => Self::Requirement,
            "key" | "values" if self == Self::Requirement => Self::Texts,
            "data" | "stringData" if holds_data => Self::Texts,
            "name" | "namespace" | "uid" | "resourceVersion" => Self::Text,
            _ if ends(&["labels", "Labels", "annotations", "selector", "Selector"]) => Self::Texts,
            _ if self == Self::Texts || ends(&["Name", "Namespace"]) => Self::Text,
            _ => Self::Other,
        }
    }
}

fn each_doubtful(json: &mut Json, place: Meaning, visit: &mut impl FnMut(&mut Json)) {
    let holds_data =
        matches!(json.get("kind").and_then(Json::as_str), Some("ConfigMap" | "Secret"));
    match json {
        Json::Null | Json::Text(_) => {}
        Json::List(items) => items.iter_mut().for_each(|item| each_doubtful(item, place, visit)),
        Json::Map(entries) => {
            for (key, value) in entries {
                each_doubtful(value, place.below(key, holds_data), visit);
            }
        }
        _ if matches!(place, Meaning::Text | Meaning::Texts) || is_unwritable(json) => visit(json),
        _ => {}
    }
}

/// YAML takes a commit such as `123e456` for an infinite number, which JSON does not have.
fn is_unwritable(scalar: &Json) -> bool {
    matches!(scalar, Json::Float(number) if !number.is_finite())
}

fn address(json: &Json) -> usize {
    std::ptr::from_ref(json).addr()
}

/// Follows the first reading through the second.
struct Seed<'s, 'j> {
    /// `None` for a value that the tree has dropped.
    guide: Option<&'s Json<'j>>,
    syntax: Syntax,
    spellings: &'s mut Spellings,
}

impl<'de> DeserializeSeed<'de> for Seed<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        if let Some(Json::List(_) | Json::Map(_)) = self.guide {
            return from.deserialize_any(self);
        }
        let wanted = self.guide.and_then(|guide| self.spellings.0.get_mut(&address(guide)));
        let Some(spelling) = wanted else { return IgnoredAny::deserialize(from).map(drop) };
        *spelling = Some(match self.syntax {
            Syntax::Json => <&RawValue>::deserialize(from)?.get().to_owned(),
            Syntax::Yaml => String::deserialize(from)?,
        });
        Ok(())
    }
}

/// Of a repeated key's values the tree has the last, so an earlier one may have any other form.
macro_rules! pass_over {
    ($($visit:ident($($scalar:ty)?)),*) => {
        $(fn $visit<E>(self $(, _: $scalar)?) -> Result<(), E> {
            Ok(())
        })*
    };
}

impl<'de> Visitor<'de> for Seed<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    pass_over!(visit_unit(), visit_bool(bool), visit_str(&str), visit_f64(f64));
    pass_over!(visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_u128(u128));

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<(), A::Error> {
        let Self { guide, syntax, spellings } = self;
        let mut items = if let Some(Json::List(items)) = guide { items.iter() } else { [].iter() };
        while seq.next_element_seed(Seed { guide: items.next(), syntax, spellings })?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let Self { guide, syntax, spellings } = self;
        let entries = if let Some(Json::Map(entries)) = guide { &entries[..] } else { &[] };
        while let Some(key) = map.next_key::<String>()? {
            let found = entries.binary_search_by(|(name, _)| name.as_ref().cmp(&key));
            let guide = found.ok().map(|at| &entries[at].1);
            map.next_value_seed(Seed { guide, syntax, spellings })?;
        }
        Ok(())
    }
}
