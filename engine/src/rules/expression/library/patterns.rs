//! Regular expressions.

use std::cell::RefCell;
use std::sync::Arc;

use foldhash::HashMap;
use regex_automata::meta::Regex;

use super::{Call, Library, re2, yes_if};
use crate::rules::expression::budget::Budget;
use crate::rules::expression::value::{Outcome, Value};

/// The most that one compiled pattern may take, and all that a thread keeps, in bytes.
const MAX_SIZE: usize = 10 << 20;
const MAX_KEPT: usize = 16 << 20;
/// What a pattern may take in each thread to speed its searches up.
const SEARCH_CACHE: usize = 64 << 10;

/// By their source.
pub(crate) type Patterns = HashMap<Box<str>, Arc<Pattern>>;

thread_local! {
    /// The patterns that were used lately, and their size. A `match` often takes its pattern from
    /// one object, and tries it on many others.
    static KEPT: RefCell<(Patterns, usize)> = RefCell::default();
}

pub(super) const LIBRARY: Library = &[
    ("string matches(pattern) bool", matches),
    ("matches(string, pattern) bool", matches),
    ("string find(pattern) string", |c| {
        c.string(pattern(c)?.regex.find(c.text(0)).map_or("", |it| &c.text(0)[it.range()]))
    }),
    ("string findAll(pattern, int?) list", find_all),
];

pub(crate) struct Pattern {
    regex: Regex,
    /// How many states a search may be in at once.
    width: usize,
    /// In bytes.
    pub(crate) size: usize,
}

impl Pattern {
    /// An evaluation pays once for each pattern, whether or not this thread had kept it.
    pub(crate) fn get(source: &str, budget: &Budget) -> Result<Arc<Self>, String> {
        if let Some(paid) = budget.patterns.borrow().get(source) {
            return Ok(Arc::clone(paid));
        }
        budget.work(source.len().saturating_mul(16))?;
        let pattern = KEPT.with_borrow_mut(|(kept, size)| {
            if let Some(pattern) = kept.get(source) {
                return Ok(Arc::clone(pattern));
            }
            let pattern = Arc::new(Self::compile(source, budget)?);
            if *size + pattern.size > MAX_KEPT {
                (*kept, *size) = Default::default();
            }
            *size += pattern.size;
            kept.insert(source.into(), Arc::clone(&pattern));
            Ok::<_, String>(pattern)
        })?;
        budget.build(pattern.size)?;
        budget.patterns.borrow_mut().insert(source.into(), Arc::clone(&pattern));
        Ok(pattern)
    }

    fn compile(source: &str, budget: &Budget) -> Result<Self, String> {
        let invalid = |cause: &str| format!("{cause} in the regular expression `{source}`");
        let (translated, width) = re2::translate(source).map_err(invalid)?;
        let config =
            Regex::config().nfa_size_limit(Some(MAX_SIZE)).hybrid_cache_capacity(SEARCH_CACHE);
        match Regex::builder().configure(config).build(&translated) {
            Ok(regex) => {
                let size = source.len() + regex.memory_usage() + SEARCH_CACHE / 4;
                Ok(Self { regex, width, size })
            }
            Err(error) => {
                budget.build(error.size_limit().unwrap_or(SEARCH_CACHE))?;
                // The last line is the cause. Those before it quote the translation.
                let cause =
                    error.syntax_error().map_or("too many states".into(), ToString::to_string);
                Err(invalid(cause.rsplit("error: ").next().unwrap_or_default()))
            }
        }
    }
}

/// The second argument, with one search of the first paid for.
fn pattern(c: &Call) -> Result<Arc<Pattern>, String> {
    let pattern = match &c.arguments[1] {
        Value::Pattern(constant) => Arc::clone(constant),
        _ => Pattern::get(c.text(1), c.budget)?,
    };
    c.budget.read(c.text(0).len().saturating_mul(pattern.width))?;
    Ok(pattern)
}

fn matches<'a>(c: &Call<'_, 'a>) -> Outcome<'a> {
    yes_if(pattern(c)?.regex.is_match(c.text(0)))
}

fn find_all<'a>(c: &Call<'_, 'a>) -> Outcome<'a> {
    let (text, pattern) = (c.text(0), pattern(c)?);
    let found = pattern.regex.find_iter(text).take(c.limit(2)).map(|it| {
        // Each search may read to the end before it settles on a short match.
        c.budget.read((text.len() - it.end()).saturating_mul(pattern.width))?;
        c.string(&text[it.range()])
    });
    Value::list(found, c.budget)
}
