//! Timestamps and durations, as Go reads and writes them.

use std::ops::RangeInclusive;

use chrono::{DateTime, Datelike, FixedOffset, NaiveDateTime, TimeDelta, Timelike};
use chrono_tz::Tz;

use super::conversions::{not_a, same};
use super::operators::checked;
use super::{Call, Library, argument};
use crate::rules::expression::value::{Outcome, Value};

type Time = DateTime<FixedOffset>;

/// The years 1 to 9999, in Unix time.
pub(super) const SECONDS: RangeInclusive<i64> = -62_135_596_800..=253_402_300_799;
const SECOND: i64 = 1_000_000_000;

argument!(timestamp, Timestamp, Time);
argument!(duration, Duration, i64);

pub(super) const LIBRARY: Library = &[
    ("timestamp(timestamp) timestamp", same),
    ("timestamp(string) timestamp", |c| {
        in_range(Some(parse_timestamp(c.source()?).ok_or_else(|| not_a("timestamp", c.text(0)))?))
    }),
    ("timestamp(int) timestamp", |c| {
        in_range(DateTime::from_timestamp(*c.int(0), 0).map(Into::into))
    }),
    ("duration(duration) duration", same),
    ("duration(string) duration", |c| {
        parse_duration(c.source()?).map(Value::Duration).ok_or_else(|| not_a("duration", c.text(0)))
    }),
    ("int(timestamp) int", |c| Ok(Value::Int(c.timestamp(0).timestamp()))),
    ("int(duration) int", |c| in_units(c, 1)),
    ("_+_(timestamp, duration) timestamp", |c| {
        in_range(c.timestamp(0).checked_add_signed(delta(c, 1)))
    }),
    ("_+_(duration, timestamp) timestamp", |c| {
        in_range(c.timestamp(1).checked_add_signed(delta(c, 0)))
    }),
    ("_-_(timestamp, duration) timestamp", |c| {
        in_range(c.timestamp(0).checked_sub_signed(delta(c, 1)))
    }),
    ("_-_(timestamp, timestamp) duration", |c| {
        span((*c.timestamp(0) - c.timestamp(1)).num_nanoseconds())
    }),
    ("_+_(duration, duration) duration", |c| span(c.duration(0).checked_add(*c.duration(1)))),
    ("_-_(duration, duration) duration", |c| span(c.duration(0).checked_sub(*c.duration(1)))),
    ("-_(duration) duration", |c| span(c.duration(0).checked_neg())),
    ("duration getHours() int", |c| in_units(c, 3600 * SECOND)),
    ("duration getMinutes() int", |c| in_units(c, 60 * SECOND)),
    ("duration getSeconds() int", |c| in_units(c, SECOND)),
    ("duration getMilliseconds() int", |c| in_units(c, SECOND / 1000)),
    ("timestamp getFullYear(string?) int", |c| Ok(Value::Int(local(c)?.year().into()))),
    ("timestamp getMonth(string?) int", |c| part(c, Datelike::month0)),
    ("timestamp getDayOfYear(string?) int", |c| part(c, Datelike::ordinal0)),
    ("timestamp getDayOfMonth(string?) int", |c| part(c, Datelike::day0)),
    ("timestamp getDate(string?) int", |c| part(c, Datelike::day)),
    ("timestamp getDayOfWeek(string?) int", |c| part(c, |it| it.weekday().num_days_from_sunday())),
    ("timestamp getHours(string?) int", |c| part(c, Timelike::hour)),
    ("timestamp getMinutes(string?) int", |c| part(c, Timelike::minute)),
    ("timestamp getSeconds(string?) int", |c| part(c, Timelike::second)),
    ("timestamp getMilliseconds(string?) int", |c| part(c, |it| it.nanosecond() / 1_000_000)),
];

fn in_range<'a>(time: Option<Time>) -> Outcome<'a> {
    let time = time.filter(|it| SECONDS.contains(&it.timestamp()));
    time.map(Value::Timestamp).ok_or_else(|| "the timestamp is outside the years 1 to 9999".into())
}

fn span<'a>(nanoseconds: Option<i64>) -> Outcome<'a> {
    checked(nanoseconds.map(Value::Duration))
}

fn delta(c: &Call, index: usize) -> TimeDelta {
    TimeDelta::nanoseconds(*c.duration(index))
}

fn in_units<'a>(c: &Call, unit: i64) -> Outcome<'a> {
    Ok(Value::Int(c.duration(0) / unit))
}

fn part<'a>(c: &Call, read: fn(&NaiveDateTime) -> u32) -> Outcome<'a> {
    Ok(Value::Int(read(&local(c)?).into()))
}

/// The time in UTC, or in the zone that is given by its name or as `-08:00`.
fn local(c: &Call) -> Result<NaiveDateTime, String> {
    let (time, zone) = (c.timestamp(0), if c.arguments.len() > 1 { c.text(1) } else { "" });
    let local = match zone.split_once(':') {
        None if zone.is_empty() => Some(time.naive_utc()),
        None => zone.parse::<Tz>().ok().map(|it| time.with_timezone(&it).naive_local()),
        Some((hours, minutes)) => {
            hours.parse::<i16>().ok().zip(minutes.parse::<i16>().ok()).map(|(hours, minutes)| {
                let sign = if zone.starts_with('-') { -1 } else { 1 };
                time.naive_utc()
                    + TimeDelta::minutes(60 * i64::from(hours) + sign * i64::from(minutes))
            })
        }
    };
    local.ok_or_else(|| not_a("time zone", zone))
}

/// RFC 3339 in capitals and without leap seconds. Go also takes a decimal comma and `T1:00:00`.
fn parse_timestamp(text: &str) -> Option<Time> {
    let (date, clock) = text.split_once('T').filter(|_| text.is_ascii() && !text.ends_with('z'))?;
    let padding = if clock.find(':') == Some(1) { "0" } else { "" };
    let time =
        DateTime::parse_from_rfc3339(&format!("{date}T{padding}{}", clock.replace(',', ".")));
    time.ok().filter(|it| i64::from(it.nanosecond()) < SECOND)
}

pub(super) fn timestamp_text(time: &Time) -> String {
    let fraction = format!(".{:09}", time.nanosecond());
    let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
    let offset = time.offset();
    let zone = if offset.local_minus_utc() == 0 { "Z".into() } else { offset.to_string() };
    format!("{}{fraction}{zone}", time.format("%Y-%m-%dT%H:%M:%S"))
}

/// A sign, and then numbers with units, such as `-1h30.5m`.
fn parse_duration(text: &str) -> Option<i64> {
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let in_number = |it: char| it == '.' || it.is_ascii_digit();
    let mut total = 0_i128;
    loop {
        let (number, after) = rest.split_at(rest.find(|it| !in_number(it))?);
        let (unit, after) = after.split_at(after.find(in_number).unwrap_or(after.len()));
        let unit = match unit {
            "ns" => 1,
            "us" | "µs" | "μs" => 1000,
            "ms" => 1_000_000,
            "s" => SECOND,
            "m" => 60 * SECOND,
            "h" => 3600 * SECOND,
            _ => return None,
        };
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if whole.is_empty() && fraction.is_empty() || fraction.contains('.') {
            return None;
        }
        let digits = |it: &str| if it.is_empty() { Some(0) } else { it.parse::<u64>().ok() };
        let fraction = &fraction[..fraction.len().min(18)];
        let part = digits(fraction)? as f64 * (unit as f64 / 10_f64.powi(fraction.len() as i32));
        total = total.checked_add(i128::from(digits(whole)?) * i128::from(unit) + part as i128)?;
        rest = after;
        if rest.is_empty() {
            return (if text.starts_with('-') { -total } else { total }).try_into().ok();
        }
    }
}

pub(super) fn duration_text(nanoseconds: i64) -> String {
    format!("{}s", (nanoseconds / SECOND) as f64 + (nanoseconds % SECOND) as f64 / 1e9)
}
