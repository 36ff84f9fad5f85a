//! Lists, and lists taken as sets.

use std::cmp::Ordering;

use super::operators::checked;
use super::{Call, Library, yes_if};
use crate::rules::expression::budget::Budget;
use crate::rules::expression::compare::{all, contains, equal, order};
use crate::rules::expression::value::{List, Outcome, Value};

pub(super) const LIBRARY: Library = &[
    ("list indexOf(dyn) int", |c| index_of(c, 0..c.list(0).len())),
    ("list lastIndexOf(dyn) int", |c| index_of(c, (0..c.list(0).len()).rev())),
    ("list isSorted() bool", |c| {
        let mut previous = None;
        let in_order = |item| {
            let item = ordered(item, c.budget)?;
            Ok(previous
                .replace(item.clone())
                .is_none_or(|it| order(&it, &item) != Some(Ordering::Greater)))
        };
        all(c.list(0).iter(), in_order).map(Value::Bool)
    }),
    ("list min() dyn", |c| extreme(c, Ordering::Less)),
    ("list max() dyn", |c| extreme(c, Ordering::Greater)),
    ("list sum() dyn", sum),
    ("list slice(int, int) list", |c| {
        let (list, start, end) = (c.list(0), *c.int(1), *c.int(2));
        if start < 0 || start > end || end > list.len() as i64 {
            return Err(format!("cannot slice {start} to {end} of {} items", list.len()));
        }
        Value::list((start..end).map(|it| Ok(list.at(it as usize))), c.budget)
    }),
    ("list reverse() list", |c| Value::list(c.list(0).iter().rev().map(Ok), c.budget)),
    ("list flatten(int?) list", flatten),
    ("list sort() list", |c| {
        c.budget.build_items(c.list(0).len())?;
        sort_by(c.list(0).iter().map(|it| (it.clone(), it)).collect(), c.budget)
    }),
    ("list distinct() list", |c| {
        let mut kept = Vec::new();
        for item in c.list(0).iter() {
            if all(kept.iter(), |it| Ok(!equal(it, &item, c.budget)?))? {
                kept.push(item);
            }
        }
        Value::list(kept.into_iter().map(Ok), c.budget)
    }),
    ("lists.range(int) list", |c| {
        Value::list((0..*c.int(0)).map(|it| Ok(Value::Int(it))), c.budget)
    }),
    ("sets.contains(list, list) bool", |c| yes_if(covers(c, 0, 1)?)),
    ("sets.equivalent(list, list) bool", |c| yes_if(covers(c, 0, 1)? && covers(c, 1, 0)?)),
    ("sets.intersects(list, list) bool", |c| {
        c.budget.work(c.list(0).len())?;
        yes_if(!all(c.list(0).iter(), |it| Ok(!contains(c.list(1), &it, c.budget)?))?)
    }),
];

fn covers(c: &Call, whole: usize, part: usize) -> Result<bool, String> {
    all(c.list(part).iter(), |it| contains(c.list(whole), &it, c.budget))
}

fn index_of<'a>(c: &Call, indices: impl Iterator<Item = usize>) -> Outcome<'a> {
    for index in indices {
        if equal(&c.list(0).at(index), &c.arguments[1], c.budget)? {
            return Ok(Value::count(index));
        }
    }
    Ok(Value::Int(-1))
}

/// Pays for one comparison of an item, and fails if it has no order.
fn ordered<'a>(item: Value<'a>, budget: &Budget) -> Outcome<'a> {
    budget.read(item.bytes().len())?;
    if item.kind().is_ordered() { Ok(item) } else { Err(item.unlike("items that have an order")) }
}

fn extreme<'a>(c: &Call<'_, 'a>, side: Ordering) -> Outcome<'a> {
    let mut items = c.list(0).iter().map(|it| ordered(it, c.budget));
    let first = items.next().ok_or("the list is empty")??;
    items.try_fold(first, |best, it| {
        it.map(|it| if order(&it, &best) == Some(side) { it } else { best })
    })
}

fn sum<'a>(c: &Call<'_, 'a>) -> Outcome<'a> {
    c.budget.work(c.list(0).len())?;
    let zero = match c.list(0).iter().next() {
        Some(Value::Uint(_)) => Value::Uint(0),
        Some(Value::Double(_)) => Value::Double(0.0),
        Some(Value::Duration(_)) => Value::Duration(0),
        _ => Value::Int(0),
    };
    c.list(0).iter().try_fold(zero, |sum, item| match (sum, item) {
        (Value::Int(a), Value::Int(b)) => checked(a.checked_add(b).map(Value::Int)),
        (Value::Uint(a), Value::Uint(b)) => checked(a.checked_add(b).map(Value::Uint)),
        (Value::Double(a), Value::Double(b)) => Ok(Value::Double(a + b)),
        (Value::Duration(a), Value::Duration(b)) => checked(a.checked_add(b).map(Value::Duration)),
        (sum, item) => Err(format!("cannot add {} and {}", sum.kind(), item.kind())),
    })
}

fn flatten<'a>(c: &Call<'_, 'a>) -> Outcome<'a> {
    fn gather<'a>(
        list: &List<'a>,
        depth: u64,
        into: &mut Vec<Value<'a>>,
        budget: &Budget,
    ) -> Result<(), String> {
        budget.build_items(list.len())?;
        for item in list.iter() {
            match item {
                Value::List(inner) if depth > 0 => gather(&inner, depth - 1, into, budget)?,
                item => into.push(item),
            }
        }
        Ok(())
    }
    let depth = c.optional_int(1).unwrap_or(1).try_into().map_err(|_| "the depth is negative")?;
    let mut items = Vec::new();
    gather(c.list(0), depth, &mut items, c.budget)?;
    Ok(Value::List(List::Built(items.into())))
}

/// Sorts items by the keys that follow them, which must be of one type.
pub(crate) fn sort_by<'a>(mut items: Vec<(Value<'a>, Value<'a>)>, budget: &Budget) -> Outcome<'a> {
    let rounds = 1 + items.len().max(1).ilog2() as usize;
    for (_, key) in &items {
        budget.work(rounds)?;
        budget.read(key.bytes().len() * rounds)?;
        if key.kind() != items[0].1.kind() || order(key, key).is_none() {
            return Err("only values of one type that has an order can be sorted".into());
        }
    }
    items.sort_by(|a, b| order(&a.1, &b.1).unwrap_or(Ordering::Equal));
    Value::list(items.into_iter().map(|(item, _)| Ok(item)), budget)
}
