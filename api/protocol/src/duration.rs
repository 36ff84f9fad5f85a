//! Durations as Kubernetes users write them: `90s`, `1h30m`, `1.5s`, `5ms`.

use std::time::Duration;

/// Text that is not a duration.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a duration; write a number with a unit, such as 500ms, 90s or 1h30m")]
pub struct DurationError(String);

/// Parses a duration.
pub fn parse(text: &str) -> Result<Duration, DurationError> {
    humantime::parse_duration(text).map_err(|_| DurationError(text.to_owned()))
}

/// Writes a duration so that both [`parse`] and Go's `time.ParseDuration` read it, rounded up to
/// a millisecond.
pub fn format(duration: Duration) -> String {
    match duration.as_nanos().div_ceil(1_000_000) {
        millis if millis % 1000 == 0 => format!("{}s", millis / 1000),
        millis => format!("{millis}ms"),
    }
}

/// For `#[serde(with)]` on an `Option<Duration>`.
pub(crate) mod optional {
    use std::time::Duration;

    use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

    pub(crate) fn serialize<S: Serializer>(
        it: &Option<Duration>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        it.map(super::format).serialize(to)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Option<Duration>, D::Error> {
        let text = Option::<String>::deserialize(from)?;
        text.map(|text| super::parse(&text).map_err(D::Error::custom)).transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_go_writes() {
        for (text, millis) in [("0s", 0), ("5ms", 5), ("1.5s", 1500), ("1h0m30s", 3_630_000)] {
            assert_eq!(parse(text), Ok(Duration::from_millis(millis)));
            assert_eq!(parse(&format(Duration::from_millis(millis))), parse(text));
        }
    }

    #[test]
    fn refuses_a_number_with_no_unit_and_a_negative_one() {
        assert!(parse("90").is_err());
        assert!(parse("-1s").is_err());
    }
}
