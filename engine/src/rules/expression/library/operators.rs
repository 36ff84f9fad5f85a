//! Arithmetic, comparison and membership.

use std::cmp::Ordering;

use super::{Call, Library, argument, mismatch, yes_if};
use crate::rules::expression::compare::{contains, equal, order};
use crate::rules::expression::kind::Kind;
use crate::rules::expression::value::{Outcome, Text, Value};

argument!(uint, Uint, u64);
argument!(double, Double, f64);

pub(super) const LIBRARY: Library = &[
    ("_==_(dyn, dyn) bool", |c| same(c).map(Value::Bool)),
    ("_!=_(dyn, dyn) bool", |c| yes_if(!equal(&c.arguments[0], &c.arguments[1], c.budget)?)),
    ("_<_(ordered, ordered) bool", |c| yes_if(compare(c)?.is_lt())),
    ("_<=_(ordered, ordered) bool", |c| yes_if(compare(c)?.is_le())),
    ("_>_(ordered, ordered) bool", |c| yes_if(compare(c)?.is_gt())),
    ("_>=_(ordered, ordered) bool", |c| yes_if(compare(c)?.is_ge())),
    ("!_(bool) bool", |c| yes_if(!c.bool(0))),
    ("-_(int) int", |c| checked(c.int(0).checked_neg().map(Value::Int))),
    ("-_(double) double", |c| Ok(Value::Double(-c.double(0)))),
    ("_+_(int, int) int", |c| ints(c, i64::checked_add)),
    ("_-_(int, int) int", |c| ints(c, i64::checked_sub)),
    ("_*_(int, int) int", |c| ints(c, i64::checked_mul)),
    ("_/_(int, int) int", |c| ints(divisible(c)?, i64::checked_div)),
    ("_%_(int, int) int", |c| ints(divisible(c)?, i64::checked_rem)),
    ("_+_(uint, uint) uint", |c| uints(c, u64::checked_add)),
    ("_-_(uint, uint) uint", |c| uints(c, u64::checked_sub)),
    ("_*_(uint, uint) uint", |c| uints(c, u64::checked_mul)),
    ("_/_(uint, uint) uint", |c| uints(divisible(c)?, u64::checked_div)),
    ("_%_(uint, uint) uint", |c| uints(divisible(c)?, u64::checked_rem)),
    ("_+_(double, double) double", |c| Ok(Value::Double(c.double(0) + c.double(1)))),
    ("_-_(double, double) double", |c| Ok(Value::Double(c.double(0) - c.double(1)))),
    ("_*_(double, double) double", |c| Ok(Value::Double(c.double(0) * c.double(1)))),
    ("_/_(double, double) double", |c| Ok(Value::Double(c.double(0) / c.double(1)))),
    ("_+_(string, string) string", |c| {
        c.budget.build(c.text(0).len() + c.text(1).len())?;
        Ok(Value::String(Text::Built([c.text(0), c.text(1)].concat().into())))
    }),
    ("_+_(bytes, bytes) bytes", |c| {
        let parts = [c.arguments[0].bytes(), c.arguments[1].bytes()];
        c.budget.build(parts[0].len() + parts[1].len())?;
        Ok(Value::Bytes(parts.concat().into()))
    }),
    ("_+_(list, list) list", |c| {
        Value::list(c.list(0).iter().chain(c.list(1).iter()).map(Ok), c.budget)
    }),
    ("@in(dyn, list|map) bool", |c| match &c.arguments[1] {
        Value::Map(map) => yes_if(map.get(&c.arguments[0]).is_some()),
        _ => yes_if(contains(c.list(1), &c.arguments[0], c.budget)?),
    }),
    ("size(string|bytes|list|map) int", size),
    ("string|bytes|list|map size() int", size),
];

pub(super) fn checked(result: Option<Value<'_>>) -> Outcome<'_> {
    result.ok_or_else(|| "integer overflow".into())
}

fn ints<'a>(c: &Call, operation: fn(i64, i64) -> Option<i64>) -> Outcome<'a> {
    checked(operation(*c.int(0), *c.int(1)).map(Value::Int))
}

fn uints<'a>(c: &Call, operation: fn(u64, u64) -> Option<u64>) -> Outcome<'a> {
    checked(operation(*c.uint(0), *c.uint(1)).map(Value::Uint))
}

fn divisible<'r, 'c, 'a>(c: &'r Call<'c, 'a>) -> Result<&'r Call<'c, 'a>, String> {
    if c.arguments[1].whole() == Some(0) { Err("division by zero".into()) } else { Ok(c) }
}

fn same(c: &Call) -> Result<bool, String> {
    let [a, b] = [&c.arguments[0], &c.arguments[1]];
    // On Kubernetes' own types `==` takes only their like, though `!=` takes anything.
    let strict =
        matches!(a.kind(), Kind::Quantity | Kind::Ip | Kind::Cidr | Kind::Url | Kind::Semver);
    if strict && ![a.kind(), Kind::Null].contains(&b.kind()) {
        return Err(mismatch("_==_", false, &[a.kind(), b.kind()]));
    }
    equal(a, b, c.budget)
}

fn compare(c: &Call) -> Result<Ordering, String> {
    let [a, b] = [&c.arguments[0], &c.arguments[1]];
    order(a, b).ok_or_else(|| format!("cannot compare {} and {}", a.kind(), b.kind()))
}

fn size<'a>(c: &Call<'_, 'a>) -> Outcome<'a> {
    Ok(Value::count(match &c.arguments[0] {
        Value::String(text) => text.chars().count(),
        Value::List(list) => list.len(),
        Value::Map(map) => map.len(),
        other => other.bytes().len(),
    }))
}
