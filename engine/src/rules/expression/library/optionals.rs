//! Optional values. `or`, `orValue`, `optMap` and `optFlatMap` are macros.

use std::sync::Arc;

use super::{Call, Library, argument, time, yes_if};
use crate::rules::expression::value::{Outcome, Value};

argument!(optional, Optional, Option<Arc<Value<'a>>>);

pub(super) const LIBRARY: Library = &[
    ("optional.none() optional", |_| Ok(Value::Optional(None))),
    ("optional.of(dyn) optional", |c| some_if(true, c)),
    ("optional.ofNonZeroValue(dyn) optional", |c| some_if(!is_zero(&c.arguments[0]), c)),
    ("optional hasValue() bool", |c| yes_if(c.optional(0).is_some())),
    ("optional value() dyn", |c| {
        c.optional(0).as_deref().cloned().ok_or_else(|| "the optional is empty".into())
    }),
    ("list first() optional", |c| Ok(Value::optional(c.list(0).iter().next()))),
    ("list last() optional", |c| Ok(Value::optional(c.list(0).iter().next_back()))),
    ("optional.unwrap(list) list", unwrap),
    ("list unwrapOpt() list", unwrap),
];

fn some_if<'a>(condition: bool, c: &Call<'_, 'a>) -> Outcome<'a> {
    c.budget.build_items(1)?;
    Ok(Value::optional(condition.then(|| c.arguments[0].clone())))
}

fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) | Value::Duration(0) => true,
        Value::String(_) | Value::Bytes(_) => value.bytes().is_empty(),
        Value::List(list) => list.len() == 0,
        Value::Map(map) => map.len() == 0,
        Value::Timestamp(it) => it.timestamp() == *time::SECONDS.start(),
        other => other.whole() == Some(0),
    }
}

fn unwrap<'a>(c: &Call<'_, 'a>) -> Outcome<'a> {
    c.budget.work(c.list(0).len())?;
    let present = c.list(0).iter().filter_map(|item| match item {
        Value::Optional(it) => it.as_deref().cloned().map(Ok),
        other => Some(Err(other.unlike("an optional"))),
    });
    Value::list(present, c.budget)
}
