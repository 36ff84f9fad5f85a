//! Kubernetes' quantities, such as `500m` and `1.5Gi`. Their arithmetic is exact.

use std::cmp::Ordering;
use std::sync::Arc;

use dashu_int::IBig;

use super::conversions::not_a;
use super::{Call, Library, argument, yes_if};
use crate::rules::expression::value::{Outcome, Value};

/// The most digits that a quantity may have, and its largest exponent.
const MAX_DIGITS: usize = 1000;
/// The exponent of the smallest quantity.
const NANO: i32 = -9;

argument!(quantity, Quantity, Quantity);

pub(super) const LIBRARY: Library = &[
    ("quantity(string) quantity", |c| {
        parse(c)?.ok_or_else(|| not_a("quantity", c.text(0)))?.into_value(c)
    }),
    ("isQuantity(string) bool", |c| yes_if(parse(c)?.is_some())),
    ("sign(quantity) int", sign),
    ("quantity sign() int", sign),
    ("quantity isGreaterThan(quantity) bool", |c| yes_if(compare(c).is_gt())),
    ("quantity isLessThan(quantity) bool", |c| yes_if(compare(c).is_lt())),
    ("quantity compareTo(quantity) int", |c| Ok(Value::Int(compare(c) as i64))),
    ("quantity add(quantity|int) quantity", |c| add(c, 1)),
    ("quantity sub(quantity|int) quantity", |c| add(c, -1)),
    ("quantity isInteger() bool", |c| yes_if(c.quantity(0).integer().is_some())),
    ("quantity asInteger() int", |c| {
        c.quantity(0)
            .integer()
            .map(Value::Int)
            .ok_or_else(|| "the quantity is not held as an integer".into())
    }),
    ("quantity asApproximateFloat() double", |c| {
        let it = c.quantity(0);
        c.budget.work(it.weight())?;
        // Go makes a power of ten from two, which shows in the last digit.
        let exact = |exponent: i32| format!("1e{exponent}").parse().unwrap_or(f64::NAN);
        let (coarse, fine) = (exact(it.exponent / 32 * 32), exact((it.exponent % 32).abs()));
        let power = if it.exponent < 0 { coarse / fine } else { coarse * fine };
        Ok(Value::Double(it.digits().to_f64().value() * power))
    }),
];

/// Kubernetes holds a quantity as digits and an exponent, in 64 bits if it sees at once that they
/// fit. That shows: `1000m` and `1.5Gi` are no integers to it. So this keeps track of the same.
#[derive(Clone)]
pub(crate) struct Quantity {
    billionths: IBig,
    exponent: i32,
    compact: bool,
}

impl Quantity {
    pub(crate) fn compare(&self, other: &Self) -> Ordering {
        self.billionths.cmp(&other.billionths)
    }

    fn digits(&self) -> IBig {
        let scale = ten_to(self.exponent - NANO);
        if self.exponent >= NANO { &self.billionths / scale } else { &self.billionths * scale }
    }

    fn integer(&self) -> Option<i64> {
        let whole = (self.compact && self.exponent >= 0).then(|| &self.billionths / ten_to(-NANO));
        whole?.try_into().ok()
    }

    /// The steps that arithmetic on it takes.
    fn weight(&self) -> usize {
        let words = self.billionths.as_sign_words().1.len();
        4 * words + self.exponent.unsigned_abs() as usize / 8
    }

    fn into_value<'a>(self, c: &Call) -> Outcome<'a> {
        c.budget.work(self.weight())?;
        c.budget.build(8 * self.weight())?;
        Ok(Value::Quantity(Arc::new(self)))
    }
}

fn ten_to(exponent: i32) -> IBig {
    IBig::from(10).pow(exponent.unsigned_abs() as usize)
}

fn sign<'a>(c: &Call<'_, 'a>) -> Outcome<'a> {
    Ok(Value::Int(c.quantity(0).billionths.cmp(&IBig::ZERO) as i64))
}

fn compare(c: &Call) -> Ordering {
    c.quantity(0).compare(c.quantity(1))
}

fn add<'a>(c: &Call<'_, 'a>, sign: i8) -> Outcome<'a> {
    let a = c.quantity(0);
    let b = match c.arguments[1] {
        Value::Int(it) => &Quantity { billionths: it * ten_to(-NANO), exponent: 0, compact: true },
        _ => c.quantity(1),
    };
    let compact = a.compact && b.compact;
    let exponent = match (a.billionths.is_zero(), b.billionths.is_zero()) {
        (_, true) if compact => a.exponent,
        (true, _) if compact => b.exponent,
        _ => a.exponent.min(b.exponent),
    };
    let mut sum = Quantity { billionths: &a.billionths + sign * &b.billionths, exponent, compact };
    sum.compact &= i64::try_from(sum.digits()).is_ok();
    sum.into_value(c)
}

/// None if it is no quantity. It fails on one that is too large to work with.
fn parse(c: &Call) -> Result<Option<Quantity>, String> {
    let text = c.source()?;
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (whole, rest) = leading_digits(unsigned);
    let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), leading_digits);
    let Some((tens, twos)) = powers(suffix).filter(|_| !text.is_empty()) else { return Ok(None) };
    if text.len().max(tens.unsigned_abs() as usize) > MAX_DIGITS {
        return Err(format!("the quantity has more than {MAX_DIGITS} digits"));
    }
    c.budget.work(tens.unsigned_abs() as usize / 8)?;

    let length = whole.trim_start_matches('0').len().max(1) + fraction.len();
    let exponent = tens - fraction.len() as i32;
    let compact = match twos {
        0 => length <= 18 && exponent >= NANO,
        _ => fraction.is_empty() && length + twos * 3 / 10 <= 14,
    };
    if !compact && whole.is_empty() && fraction.is_empty() {
        return Ok(None);
    }
    let digits =
        format!("0{whole}{fraction}").parse::<IBig>().map_err(|it| it.to_string())? << twos;
    let scale = ten_to(exponent - NANO);
    // What is finer than a billionth is rounded away from zero.
    let billionths = if exponent >= NANO { digits * scale } else { (digits + &scale - 1) / scale };
    let exponent = if compact || billionths.is_zero() { exponent } else { NANO };
    let mut quantity = Quantity { billionths, exponent, compact };
    let largest = i64::MAX * ten_to(-NANO);
    if twos > 0 && quantity.billionths > largest {
        (quantity.billionths, quantity.exponent) = (largest, 0);
    }
    if text.starts_with('-') {
        quantity.billionths = -quantity.billionths;
    }
    Ok(Some(quantity))
}

fn leading_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// The powers of ten and of two that a suffix stands for.
fn powers(suffix: &str) -> Option<(i32, usize)> {
    let place = |names: &[&str]| names.iter().position(|it| *it == suffix);
    if let Some(at) = place(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]) {
        Some((NANO + 3 * at as i32, 0))
    } else if let Some(at) = place(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]) {
        Some((0, 10 * (at + 1)))
    } else {
        Some((suffix.strip_prefix(['e', 'E'])?.parse().ok()?, 0))
    }
}
