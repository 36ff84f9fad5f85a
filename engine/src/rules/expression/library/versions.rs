//! Semantic versions.

use std::cmp::Ordering;
use std::sync::Arc;

use semver::Version;

use super::conversions::not_a;
use super::{Call, Library, argument, yes_if};
use crate::rules::expression::value::Value;

argument!(version, Semver, Version);

pub(super) const LIBRARY: Library = &[
    ("semver(string, bool?) semver", |c| {
        let version = parse(c)?.ok_or_else(|| not_a("semantic version", c.text(0)))?;
        Ok(Value::Semver(Arc::new(version)))
    }),
    ("isSemver(string, bool?) bool", |c| yes_if(parse(c)?.is_some())),
    ("semver major() int", |c| Ok(Value::Int(c.version(0).major.cast_signed()))),
    ("semver minor() int", |c| Ok(Value::Int(c.version(0).minor.cast_signed()))),
    ("semver patch() int", |c| Ok(Value::Int(c.version(0).patch.cast_signed()))),
    ("semver isGreaterThan(semver) bool", |c| yes_if(compare(c)?.is_gt())),
    ("semver isLessThan(semver) bool", |c| yes_if(compare(c)?.is_lt())),
    ("semver compareTo(semver) int", |c| Ok(Value::Int(compare(c)? as i64))),
];

fn compare(c: &Call) -> Result<Ordering, String> {
    c.budget.work(c.version(0).pre.len())?;
    Ok(c.version(0).cmp_precedence(c.version(1)))
}

fn parse(c: &Call) -> Result<Option<Version>, String> {
    let text = c.source()?;
    c.budget.build(text.len())?;
    let lenient = c.arguments.len() > 1 && *c.bool(1);
    Ok(if lenient { normalize(text).and_then(|it| it.parse().ok()) } else { text.parse().ok() })
}

/// Drops a `v` and leading zeros, and adds a missing minor or patch number.
fn normalize(text: &str) -> Option<String> {
    let mut parts = text.strip_prefix('v').unwrap_or(text).splitn(3, '.').map(|part| {
        let bare = part.trim_start_matches('0');
        match bare.starts_with(|it: char| it.is_ascii_digit()) {
            _ if part.len() <= 1 => part.to_owned(),
            true => bare.to_owned(),
            false => format!("0{bare}"),
        }
    });
    let mut next = || parts.next().unwrap_or_else(|| "0".into());
    let [major, minor, patch] = [next(), next(), next()];
    let short = text.matches('.').count() < 2;
    (!short || !text.contains(['+', '-'])).then(|| format!("{major}.{minor}.{patch}"))
}
