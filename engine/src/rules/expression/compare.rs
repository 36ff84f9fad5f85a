//! Equality and order.

use std::cmp::Ordering;

use super::budget::Budget;
use super::value::{List, Value};

/// Numbers are equal across their types. Other values of different types are not.
pub(super) fn equal(a: &Value, b: &Value, budget: &Budget) -> Result<bool, String> {
    budget.read(a.bytes().len().min(b.bytes().len()))?;
    Ok(match (a, b) {
        (Value::String(a), Value::String(b)) => **a == **b,
        (Value::Null, Value::Null) | (Value::Optional(None), Value::Optional(None)) => true,
        (Value::Optional(Some(a)), Value::Optional(Some(b))) => equal(a, b, budget)?,
        (Value::List(a), Value::List(b)) => {
            a.len() == b.len() && all(a.iter().zip(b.iter()), |(a, b)| equal(&a, &b, budget))?
        }
        (Value::Map(a), Value::Map(b)) => {
            let shared = |(key, a): (Value, Value)| {
                budget.read(key.bytes().len())?;
                b.get(&key).map_or(Ok(false), |b| equal(&a, &b, budget))
            };
            a.len() == b.len() && all(a.iter(), shared)?
        }
        (Value::Type(a), Value::Type(b)) => a == b,
        (Value::Quantity(a), Value::Quantity(b)) => a.compare(b).is_eq(),
        (Value::Ip(a), Value::Ip(b)) => a == b,
        (Value::Cidr(a), Value::Cidr(b)) => a == b,
        (Value::Url(a), Value::Url(b)) => budget.read(a.len()).map(|()| a == b)?,
        (Value::Semver(a), Value::Semver(b)) => {
            budget.work(a.pre.len()).map(|()| a.cmp_precedence(b).is_eq())?
        }
        _ => order(a, b) == Some(Ordering::Equal),
    })
}

/// None for values that have no order between them, as a NaN has with any.
pub(super) fn order(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        (Value::Int(_) | Value::Uint(_), Value::Int(_) | Value::Uint(_)) => {
            Some(a.whole().cmp(&b.whole()))
        }
        (Value::Bool(a), Value::Bool(b)) => Some(a.cmp(b)),
        (Value::String(_), Value::String(_)) | (Value::Bytes(_), Value::Bytes(_)) => {
            Some(a.bytes().cmp(b.bytes()))
        }
        (Value::Timestamp(a), Value::Timestamp(b)) => Some(a.cmp(b)),
        (Value::Duration(a), Value::Duration(b)) => Some(a.cmp(b)),
        _ => double(a)?.partial_cmp(&double(b)?),
    }
}

/// A number of any type, rounded.
pub(super) fn double(value: &Value) -> Option<f64> {
    match *value {
        Value::Int(it) => Some(it as f64),
        Value::Uint(it) => Some(it as f64),
        Value::Double(it) => Some(it),
        _ => None,
    }
}

pub(super) fn contains(list: &List, item: &Value, budget: &Budget) -> Result<bool, String> {
    Ok(!all(list.iter(), |it| Ok(!equal(&it, item, budget)?))?)
}

/// [`Iterator::all`] for a test that can fail.
pub(super) fn all<T>(
    items: impl Iterator<Item = T>,
    test: impl FnMut(T) -> Result<bool, String>,
) -> Result<bool, String> {
    items.map(test).find(|it| !matches!(it, Ok(true))).unwrap_or(Ok(true))
}
