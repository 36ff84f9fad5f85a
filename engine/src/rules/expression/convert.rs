//! The JSON form of a result.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::budget::Budget;
use super::library::to_text;
use super::value::Value;
use crate::document::json::{Json, MAX_DEPTH};

/// The depth of the deepest object, and as much again for what an expression puts around it.
const MAX_RESULT_DEPTH: usize = 2 * MAX_DEPTH;

/// This copies what values share, so it is on the budget too.
pub(super) fn to_json(
    value: &Value,
    budget: &Budget,
    depth: usize,
) -> Result<Json<'static>, String> {
    if depth > MAX_RESULT_DEPTH {
        return Err(format!("the result is more than {MAX_RESULT_DEPTH} levels deep"));
    }
    budget.build(value.bytes().len())?;
    let below = |value: &Value| to_json(value, budget, depth + 1);
    let text = |text: String| Json::Text(text.into());
    Ok(match value {
        Value::Null | Value::Optional(None) => Json::Null,
        Value::Optional(Some(it)) => below(it)?,
        Value::Bool(it) => Json::Bool(*it),
        Value::Int(it) => Json::Int(*it),
        Value::Uint(it) => Json::unsigned(*it),
        Value::Double(it) => Json::number(*it),
        Value::Bytes(it) => text(BASE64_STANDARD.encode(it)),
        Value::Timestamp(it) => text(it.to_utc().format("%Y-%m-%dT%H:%M:%S%.fZ").to_string()),
        Value::String(_) | Value::Duration(_) | Value::Ip(_) | Value::Cidr(_) => {
            text(to_text(value)?.into_owned())
        }
        Value::List(list) => {
            budget.build_items(list.len())?;
            Json::List(list.iter().map(|it| below(&it)).collect::<Result<_, _>>()?)
        }
        Value::Map(map) => {
            budget.build_items(map.len())?;
            let entries = map.iter().map(|(key, value)| {
                budget.build(key.bytes().len())?;
                Ok((to_text(&key)?.into_owned().into(), below(&value)?))
            });
            Json::map(entries.collect::<Result<_, String>>()?)
        }
        _ => return Err(format!("a `{}` has no JSON form", value.kind())),
    })
}
