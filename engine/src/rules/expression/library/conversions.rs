//! From one type to another, by the rules of Go's `strconv`.

use std::borrow::Cow;

use super::operators::checked;
use super::{Call, Library, time};
use crate::document::json::Json;
use crate::rules::expression::budget::Budget;
use crate::rules::expression::compare::double;
use crate::rules::expression::value::{Outcome, Value};

pub(super) const LIBRARY: Library = &[
    ("dyn(dyn) dyn", same),
    ("type(dyn) type", |c| Ok(Value::Type(c.arguments[0].kind()))),
    ("bool(bool) bool", same),
    ("bool(string) bool", |c| match c.text(0) {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Ok(Value::Bool(true)),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Ok(Value::Bool(false)),
        text => Err(not_a("bool", text)),
    }),
    ("bytes(string|bytes) bytes", |c| {
        let bytes = c.arguments[0].bytes();
        c.budget.build(bytes.len()).map(|()| Value::Bytes(bytes.into()))
    }),
    ("int(int|uint|double) int", |c| {
        let whole = match c.arguments[0] {
            Value::Double(it) if it <= i64::MIN as f64 => None,
            Value::Double(it) => Value::Double(it.trunc()).whole(),
            ref other => other.whole(),
        };
        checked(whole.and_then(|it| it.try_into().ok()).map(Value::Int))
    }),
    ("int(string) int", |c| {
        c.source()?.parse().map(Value::Int).map_err(|_| not_a("int", c.text(0)))
    }),
    ("uint(int|uint|double) uint", |c| {
        let whole = match c.arguments[0] {
            Value::Double(it) if it < 0.0 => None,
            Value::Double(it) => Value::Double(it.trunc()).whole(),
            ref other => other.whole(),
        };
        checked(whole.and_then(|it| it.try_into().ok()).map(Value::Uint))
    }),
    ("uint(string) uint", |c| {
        let text = c.source()?;
        let number = text.parse().ok().filter(|_| !text.starts_with('+'));
        number.map(Value::Uint).ok_or_else(|| not_a("uint", text))
    }),
    ("double(int|uint|double) double", |c| checked(double(&c.arguments[0]).map(Value::Double))),
    ("double(string) double", |c| {
        parse_double(c.source()?).map(Value::Double).ok_or_else(|| not_a("double", c.text(0)))
    }),
    ("string(string) string", same),
    ("string(bool|int|uint|double|bytes|timestamp|duration|ip|cidr) string", |c| {
        c.string(&to_text(&c.arguments[0])?)
    }),
    ("fromJSON(string) dyn", |c| {
        let text = c.source()?;
        // The most values that it can have are paid for before any is made.
        c.budget
            .build_items(2 * memchr::memchr3_iter(b',', b':', b'[', text.as_bytes()).count())?;
        let json = serde_json::from_str(text).map_err(|error| format!("invalid JSON: {error}"))?;
        from_json(&json, c.budget)
    }),
];

pub(super) fn same<'a>(c: &Call<'_, 'a>) -> Outcome<'a> {
    Ok(c.arguments[0].clone())
}

pub(super) fn not_a(what: &str, text: &str) -> String {
    format!("not a valid {what}: `{text}`")
}

/// What `string` gives.
pub(crate) fn to_text<'v>(value: &'v Value) -> Result<Cow<'v, str>, String> {
    Ok(Cow::Owned(match value {
        Value::String(it) => return Ok(Cow::Borrowed(it)),
        Value::Bytes(it) => {
            return str::from_utf8(it)
                .map(Cow::Borrowed)
                .map_err(|_| "the bytes are not UTF-8".into());
        }
        Value::Bool(it) => it.to_string(),
        Value::Int(it) => it.to_string(),
        Value::Uint(it) => it.to_string(),
        Value::Double(it) => shortest(*it),
        Value::Timestamp(it) => time::timestamp_text(it),
        Value::Duration(it) => time::duration_text(*it),
        Value::Ip(it) => it.to_string(),
        Value::Cidr(it) => it.to_string(),
        other => return Err(other.unlike("a value that can be written as text")),
    }))
}

fn parse_double(text: &str) -> Option<f64> {
    let number = text.parse().ok().or_else(|| parse_hexadecimal(&text.to_ascii_lowercase()))?;
    // Digits that overflow are no way to write an infinity, and a NaN has no sign.
    let overflows = number.is_infinite() && text.contains(|it: char| it.is_ascii_digit());
    (!overflows && (!number.is_nan() || text.len() == "NaN".len())).then_some(number)
}

/// Such as `-0x1.8p3`.
fn parse_hexadecimal(text: &str) -> Option<f64> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (digits, exponent) = unsigned.strip_prefix("0x")?.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let digits = Some([whole, fraction].concat()).filter(|it| !it.starts_with('+'))?;
    let exponent = f64::from(exponent.parse::<i32>().ok()?) - 4.0 * fraction.len() as f64;
    let size = u128::from_str_radix(&digits, 16).ok()? as f64 * exponent.exp2();
    Some(if text.starts_with('-') { -size } else { size })
}

/// Go's `%g`.
fn shortest(number: f64) -> String {
    if number.is_infinite() {
        return if number > 0.0 { "+Inf" } else { "-Inf" }.into();
    }
    let text = format!("{number:e}");
    let Some((digits, exponent)) = scientific(&text) else { return text };
    let places = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    if (-4..6).contains(&exponent) {
        return format!("{number:.*}", places.saturating_add_signed(-exponent as isize));
    }
    // Between two shortest forms Go takes the even one, as Rust does only when given a precision.
    let even = Some(format!("{number:.places$e}")).filter(|it| it.parse() == Ok(number));
    let digits = even.as_deref().and_then(scientific).map_or(digits, |(digits, _)| digits);
    format!("{digits}e{exponent:+03}")
}

/// The digits and the exponent of what `{:e}` wrote.
pub(super) fn scientific(text: &str) -> Option<(&str, i32)> {
    let (digits, exponent) = text.split_once('e')?;
    Some((digits, exponent.parse().ok()?))
}

/// Reads it as an object is read, so that a null field is absent and `1.0` is an int.
fn from_json<'a>(json: &Json, budget: &Budget) -> Outcome<'a> {
    match json {
        Json::Null => Ok(Value::Null),
        Json::Bool(it) => Ok(Value::Bool(*it)),
        Json::Int(it) => Ok(Value::Int(*it)),
        Json::Float(it) => Ok(Value::Double(*it)),
        Json::Text(it) => Value::string(it, budget),
        Json::List(items) => Value::list(items.iter().map(|it| from_json(it, budget)), budget),
        Json::Map(entries) => {
            let entries = (entries.iter())
                .map(|(key, it)| Ok((Value::string(key, budget)?, from_json(it, budget)?)));
            Value::map(entries.collect::<Result<_, String>>()?, budget)
        }
    }
}
