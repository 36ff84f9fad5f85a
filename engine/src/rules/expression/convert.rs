//! Between JSON trees and CEL's values.

use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cel::common::types::{
    CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelOptional, CelString,
};
use cel::common::value::Val;
use cel::{ExecutionError, Value};

use super::reads::Reads;
use crate::document::json::Json;

/// The longest message of a failure, in bytes. Failures are kept per rule.
const MAX_MESSAGE: usize = 200;

/// Converts the part of `json` that is read. Strings are borrowed.
pub(super) fn to_cel<'v>(json: &'v Json, reads: &'v Reads) -> Box<dyn Val + 'v> {
    match json {
        Json::Null => Box::new(CelNull),
        Json::Bool(it) => Box::new(CelBool::from(*it)),
        Json::Int(it) => Box::new(CelInt::from(*it)),
        Json::Float(it) => Box::new(CelDouble::from(*it)),
        Json::Text(it) => Box::new(CelString::from(it.as_ref())),
        Json::List(items) => {
            let items: Vec<_> = items.iter().map(|item| to_cel(item, &Reads::All)).collect();
            Box::new(CelList::from(items))
        }
        Json::Map(entries) => {
            let entry = |key: &'v str, value, reads| (CelMapKey::from(key), to_cel(value, reads));
            let map: HashMap<_, _> = match reads {
                Reads::All => entries.iter().map(|(key, it)| entry(key, it, reads)).collect(),
                Reads::Fields(fields) => (fields.iter())
                    .filter_map(|(key, reads)| Some(entry(key, json.get(key)?, reads)))
                    .collect(),
            };
            Box::new(CelMap::from(map))
        }
    }
}

pub(super) fn from_cel<'v>(value: &(dyn Val + 'v)) -> Result<Json<'static>, String> {
    if let Some(text) = value.downcast_ref::<CelString>() {
        Ok(Json::Text(text.inner().to_owned().into()))
    } else if let Some(optional) = value.downcast_ref::<CelOptional>() {
        optional.inner().map_or(Ok(Json::Null), from_cel)
    } else if let Some(list) = value.downcast_ref::<CelList>() {
        list.iter().map(|item| from_cel(item.as_ref())).collect::<Result<_, _>>().map(Json::List)
    } else if let Some(map) = value.downcast_ref::<CelMap>() {
        from_map(map)
    } else {
        from_scalar(value)
    }
}

fn from_map(map: &CelMap) -> Result<Json<'static>, String> {
    // `1` and `'1'` become one key, and which of them wins must not be left to chance.
    let mut sorted: Vec<_> = map.inner().iter().collect();
    sorted.sort_unstable_by_key(|(key, _)| *key);
    let mut entries = Vec::with_capacity(sorted.len());
    for (key, value) in sorted {
        let key = from_cel(key.inner())?.scalar_text().unwrap_or_default().into_owned();
        entries.push((key.into(), from_cel(value.as_ref())?));
    }
    Ok(Json::map(entries))
}

fn from_scalar(value: &dyn Val) -> Result<Json<'static>, String> {
    let text = |text: String| Json::Text(text.into());
    Ok(match Value::try_from(value) {
        Ok(Value::Null) => Json::Null,
        Ok(Value::Bool(it)) => Json::Bool(it),
        Ok(Value::Int(it)) => Json::Int(it),
        Ok(Value::UInt(it)) => Json::unsigned(it),
        Ok(Value::Float(it)) => Json::number(it),
        Ok(Value::Bytes(it)) => text(BASE64_STANDARD.encode(it.as_slice())),
        Ok(Value::Timestamp(it)) => text(it.to_utc().format("%Y-%m-%dT%H:%M:%S%.fZ").to_string()),
        Ok(Value::Duration(it)) => text(format!("{}s", it.as_seconds_f64())),
        _ => return Err(format!("a `{}` has no JSON form", value.get_type().name())),
    })
}

/// Names types where the library would print whole values, with their maps in random order.
pub(super) fn describe(error: ExecutionError) -> String {
    let mut message = match error {
        ExecutionError::NoSuchKey(key) => format!("no such key: {key}"),
        ExecutionError::UnsupportedBinaryOperator(operator, left, right) => {
            format!("cannot {operator} {} and {}", left.type_of(), right.type_of())
        }
        ExecutionError::ValuesNotComparable(left, right) => {
            format!("cannot compare {} and {}", left.type_of(), right.type_of())
        }
        ExecutionError::UnsupportedIndex(index, target) => {
            format!("cannot index {} with {}", target.type_of(), index.type_of())
        }
        ExecutionError::UnsupportedKeyType(key) => format!("{} cannot be a key", key.type_of()),
        other => other.to_string(),
    };
    message.truncate(message.floor_char_boundary(MAX_MESSAGE));
    message
}
