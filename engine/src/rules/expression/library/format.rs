//! `format`, in the early version that Kubernetes has, which writes numbers as in the US.

use std::fmt::Write;
use std::sync::LazyLock;

use regex_automata::meta::Regex;

use super::conversions::scientific;
use super::{Call, to_text};
use crate::rules::expression::budget::Budget;
use crate::rules::expression::compare::double;
use crate::rules::expression::value::{Outcome, Text, Value};

const MAX_PRECISION: usize = 100;
const SUPERSCRIPTS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];

/// A `%`, with its precision and its letter.
struct Clause(usize, char);

/// Takes the next clause off a template, and gives the text before it too.
fn next_clause<'t>(rest: &mut &'t str) -> Result<(&'t str, Option<Clause>), String> {
    let Some((before, mut after)) = rest.split_once('%') else {
        return Ok((std::mem::take(rest), None));
    };
    if let Some(after) = after.strip_prefix('%') {
        return Ok((&std::mem::replace(rest, after)[..=before.len()], None));
    }
    let mut precision = 6;
    if let Some(digits) = after.strip_prefix('.') {
        after = digits.trim_start_matches(|it: char| it.is_ascii_digit());
        let given =
            digits[..digits.len() - after.len()].parse().ok().filter(|it| *it <= MAX_PRECISION);
        precision =
            given.ok_or_else(|| format!("a precision is a number up to {MAX_PRECISION}"))?;
    }
    let letter = after.chars().next().filter(|it| "sdfebxXo".contains(*it));
    let letter = letter.ok_or("`format` knows only %s, %d, %f, %e, %b, %x, %X, %o and %%")?;
    *rest = &after[1..];
    Ok((before, Some(Clause(precision, letter))))
}

pub(crate) fn check_template(mut template: &str) -> Result<(), String> {
    while !template.is_empty() {
        next_clause(&mut template)?;
    }
    Ok(())
}

pub(super) fn format<'a>(c: &Call<'_, 'a>) -> Outcome<'a> {
    let (mut template, mut values) = (c.source()?, c.list(1).iter());
    let mut out = Output { text: String::new(), budget: c.budget };
    while !template.is_empty() {
        let (before, clause) = next_clause(&mut template)?;
        out.push(before)?;
        if let Some(clause) = clause {
            out.clause(clause, &values.next().ok_or("`format` has more clauses than values")?)?;
        }
    }
    Ok(Value::String(Text::Built(out.text.into())))
}

struct Output<'b> {
    text: String,
    budget: &'b Budget,
}

impl Output<'_> {
    fn push(&mut self, text: &str) -> Result<(), String> {
        self.budget.work(1 + text.len() / 4)?;
        self.budget.build(text.len()).map(|()| self.text.push_str(text))
    }

    fn clause(&mut self, Clause(precision, letter): Clause, value: &Value) -> Result<(), String> {
        let unfit = || value.unlike(&format!("a value for %{letter}"));
        let text = match (letter, value) {
            ('s', _) => return self.plain(value),
            ('d', Value::Int(_) | Value::Uint(_) | Value::Double(_)) => to_text(value)?.into(),
            ('f' | 'e', _) => {
                let number = match value {
                    Value::String(it) if ["NaN", "Infinity", "-Infinity"].contains(&&**it) => {
                        it.parse().ok()
                    }
                    other => double(other),
                };
                localized(number.ok_or_else(unfit)?, precision, letter)
            }
            ('b', Value::Bool(it)) => u8::from(*it).to_string(),
            ('x' | 'X', Value::String(_) | Value::Bytes(_)) => {
                self.budget.work(value.bytes().len())?;
                value.bytes().iter().map(|it| format!("{it:02x}")).collect()
            }
            ('b' | 'o' | 'x' | 'X', Value::Int(_) | Value::Uint(_)) => {
                let whole = value.whole().unwrap_or_default();
                let (sign, size) = (if whole < 0 { "-" } else { "" }, whole.unsigned_abs());
                match letter {
                    'b' => format!("{sign}{size:b}"),
                    'o' => format!("{sign}{size:o}"),
                    _ => format!("{sign}{size:x}"),
                }
            }
            _ => return Err(unfit()),
        };
        self.push(&if letter == 'X' { text.to_ascii_uppercase() } else { text })
    }

    /// `%s`.
    fn plain(&mut self, value: &Value) -> Result<(), String> {
        match value {
            Value::Null => self.push("null"),
            Value::Type(kind) => self.push(kind.identifier().ok_or("this type has no name")?),
            Value::List(list) => {
                self.push("[")?;
                for (index, item) in list.iter().enumerate() {
                    self.push(if index == 0 { "" } else { ", " })?;
                    self.literal(&item)?;
                }
                self.push("]")
            }
            Value::Map(map) => {
                let mut entries = Vec::new();
                for (key, value) in map.iter() {
                    let mut written = Output { text: String::new(), budget: self.budget };
                    written.literal(&key)?;
                    entries.push((written.text, value));
                }
                entries.sort_by(|a, b| a.0.cmp(&b.0));
                self.push("{")?;
                for (index, (key, value)) in entries.iter().enumerate() {
                    self.push(&format!("{}{key}:", if index == 0 { "" } else { ", " }))?;
                    self.literal(value)?;
                }
                self.push("}")
            }
            other => self.push(&to_text(other)?),
        }
    }

    /// A value in a list or a map.
    fn literal(&mut self, value: &Value) -> Result<(), String> {
        self.budget.work(value.bytes().len())?;
        let quoted = || to_text(value).map(|it| quote(&it, true));
        match value {
            Value::Double(it) if it.is_finite() => self.push(&format!("{it:.6}")),
            Value::String(_) | Value::Double(_) => self.push(&quoted()?),
            Value::Bytes(_) => self.push(&format!("b{}", quoted()?)),
            Value::Timestamp(_) | Value::Duration(_) => {
                self.push(&format!("{}({})", value.kind(), quoted()?))
            }
            other => self.plain(other),
        }
    }
}

/// `%f` with commas between thousands, or `%e`, in which the precision is only a width.
fn localized(number: f64, precision: usize, letter: char) -> String {
    let sign = if number < 0.0 { "-" } else { "" };
    let text = if !number.is_finite() {
        format!("{sign}{}", if number.is_nan() { "NaN" } else { "∞" })
    } else if letter == 'e' {
        let text = format!("{:.6e}", number.abs());
        let (digits, exponent) = scientific(&text).unwrap_or_default();
        let raise = |it: char| it.to_digit(10).map_or('⁻', |it| SUPERSCRIPTS[it as usize]);
        let width = if exponent < 0 { 3 } else { 2 };
        let exponent: String = format!("{exponent:0width$}").chars().map(raise).collect();
        format!("{sign}{digits}×10{exponent}")
    } else {
        let mut text = format!("{:.precision$}", number.abs());
        let point = text.find('.').unwrap_or(text.len());
        (1..point).rev().skip(2).step_by(3).for_each(|at| text.insert(at, ','));
        format!("{sign}{text}")
    };
    if letter == 'e' { format!("{text:>precision$}") } else { text }
}

/// In double quotes. `thorough` is Go's `%q`, which escapes all that is not printable.
pub(super) fn quote(text: &str, thorough: bool) -> String {
    static PRINTABLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[\pL\pM\pN\pP\pS ]").expect("the pattern is valid"));
    let mut quoted = String::from('"');
    for it in text.chars() {
        let code = u32::from(it);
        let _ = match "\x07\x08\x0c\n\r\t\x0b\\\"".find(it) {
            Some(at) => write!(quoted, "\\{}", &"abfnrtv\\\""[at..=at]),
            None if !thorough || PRINTABLE.is_match(&*it.encode_utf8(&mut [0; 4])) => {
                quoted.write_char(it)
            }
            None if code < 0x80 => write!(quoted, "\\x{code:02x}"),
            None if code < 0x10000 => write!(quoted, "\\u{code:04x}"),
            None => write!(quoted, "\\U{code:08x}"),
        };
    }
    quoted + "\""
}
