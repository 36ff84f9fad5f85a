//! Functions of text. Positions count code points.

use super::{Call, Library, format, yes_if};
use crate::rules::expression::value::{Outcome, Text, Value};

pub(super) const LIBRARY: Library = &[
    ("string contains(string) bool", |c| yes_if(c.text(0).contains(c.text(1)))),
    ("string startsWith(string) bool", |c| yes_if(c.text(0).starts_with(c.text(1)))),
    ("string endsWith(string) bool", |c| yes_if(c.text(0).ends_with(c.text(1)))),
    ("string charAt(int) string", |c| {
        let rest = &c.text(0)[position(c.text(0), *c.int(1))?..];
        c.string(&rest[..rest.ceil_char_boundary(1)])
    }),
    ("string indexOf(string, int?) int", index_of),
    ("string lastIndexOf(string, int?) int", last_index_of),
    ("string substring(int, int?) string", substring),
    ("string lowerAscii() string", |c| c.string(&c.text(0).to_ascii_lowercase())),
    ("string upperAscii() string", |c| c.string(&c.text(0).to_ascii_uppercase())),
    ("string trim() string", |c| c.string(c.text(0).trim())),
    ("string reverse() string", |c| c.string(&c.text(0).chars().rev().collect::<String>())),
    ("string replace(string, string, int?) string", replace),
    ("string split(string, int?) list", split),
    ("list join() string", |c| join(c, "")),
    ("list join(string) string", |c| join(c, c.text(1))),
    ("string format(list) string", format::format),
    ("strings.quote(string) string", |c| c.string(&format::quote(c.text(0), false))),
];

/// The byte at which a code point starts. The text's end has a position too.
fn position(text: &str, index: i64) -> Result<usize, String> {
    let mut starts = text.char_indices().map(|(at, _)| at).chain([text.len()]);
    usize::try_from(index).ok().and_then(|it| starts.nth(it)).ok_or_else(|| out_of_range(index))
}

fn out_of_range(index: i64) -> String {
    format!("index out of range: {index}")
}

/// Searches with `find`, which is given the byte at which the offset is.
fn search<'a>(c: &Call, offset: i64, find: impl FnOnce(usize) -> Option<usize>) -> Outcome<'a> {
    let text = c.text(0);
    if c.text(1).is_empty() {
        return Ok(Value::Int(offset));
    }
    if offset < 0 {
        return Err(out_of_range(offset));
    }
    let found = position(text, offset).ok().filter(|at| *at < text.len()).and_then(find);
    Ok(found.map_or(Value::Int(-1), |at| Value::count(text[..at].chars().count())))
}

fn index_of<'a>(c: &Call<'_, 'a>) -> Outcome<'a> {
    search(c, c.optional_int(2).unwrap_or(0), |at| Some(at + c.text(0)[at..].find(c.text(1))?))
}

fn last_index_of<'a>(c: &Call<'_, 'a>) -> Outcome<'a> {
    let (text, part) = (c.text(0), c.text(1));
    let last = text.chars().count().saturating_sub(usize::from(!part.is_empty()));
    search(c, c.optional_int(2).unwrap_or(last as i64), |at| {
        text[..text.floor_char_boundary(at + part.len())].rfind(part)
    })
}

fn substring<'a>(c: &Call<'_, 'a>) -> Outcome<'a> {
    let text = c.text(0);
    let end = c.optional_int(2).map_or(Ok(text.len()), |it| position(text, it))?;
    c.string(
        text.get(position(text, *c.int(1))?..end).ok_or("the substring ends before it starts")?,
    )
}

fn replace<'a>(c: &Call<'_, 'a>) -> Outcome<'a> {
    let (text, old, new) = (c.text(0), c.text(1), c.text(2));
    let count = text.matches(old).take(c.limit(3)).count();
    c.budget.work(count)?;
    c.budget.build(count.saturating_mul(new.len()).saturating_add(text.len()))?;
    Ok(Value::String(Text::Built(text.replacen(old, new, count).into())))
}

fn split<'a>(c: &Call<'_, 'a>) -> Outcome<'a> {
    let (text, separator, limit) = (c.text(0), c.text(1), c.limit(2));
    if !separator.is_empty() {
        return c.strings(text.splitn(limit, separator));
    }
    let pieces = text.char_indices().zip(1..=limit).map(|((at, it), count)| {
        if count == limit { &text[at..] } else { &text[at..at + it.len_utf8()] }
    });
    c.strings(pieces)
}

fn join<'a>(c: &Call<'_, 'a>, separator: &str) -> Outcome<'a> {
    c.budget.work(c.list(0).len())?;
    let mut joined = String::new();
    for (index, item) in c.list(0).iter().enumerate() {
        let Value::String(text) = &item else { return Err(item.unlike("strings to join")) };
        c.budget.build(separator.len() + text.len())?;
        joined.extend([if index == 0 { "" } else { separator }, text]);
    }
    Ok(Value::String(Text::Built(joined.into())))
}
