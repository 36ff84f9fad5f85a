//! What a URL says: its path's segments, and its query.

use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use axum::extract::{self, FromRequestParts};
use axum::http::request::Parts;
use serde::de::value::StrDeserializer;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use wakegraph_protocol::duration;

use super::problem::Refusal;

/// A path's variable segments, percent-decoded.
pub(super) struct Segments<T>(pub(super) T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Segments<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Refusal> {
        match extract::Path::from_request_parts(parts, state).await {
            Ok(path) => Ok(Self(path.0)),
            Err(rejection) => Err(Refusal::new(rejection.status(), rejection.body_text())),
        }
    }
}

/// A query's parameters. The functions below read its fields, and take an empty value for none.
pub(super) struct Query<T>(pub(super) T);

/// The query of a route with a body, which is read first: a client that is refused while it still
/// sends tends to see a broken pipe, and not the reason.
pub(super) type Deferred<T> = Result<Query<T>, Refusal>;

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Refusal> {
        let query = extract::Query::try_from_uri(&parts.uri);
        query.map(|it| Self(it.0)).map_err(|it| Refusal::invalid(it.body_text()))
    }
}

fn optional<'de, D: Deserializer<'de>, T, E: Display>(
    value: D,
    parse: impl FnOnce(&str) -> Result<T, E>,
) -> Result<Option<T>, D::Error> {
    let text = String::deserialize(value)?;
    (!text.is_empty()).then(|| parse(&text)).transpose().map_err(Error::custom)
}

pub(super) fn parsed<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    value: D,
) -> Result<Option<T>, D::Error> {
    optional(value, str::parse)
}

pub(super) fn variant<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    value: D,
) -> Result<Option<T>, D::Error> {
    optional(value, |text| T::deserialize(StrDeserializer::<D::Error>::new(text)))
}

pub(super) fn span<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Duration>, D::Error> {
    optional(value, duration::parse)
}

pub(super) fn count<'de, D: Deserializer<'de>>(value: D) -> Result<Option<usize>, D::Error> {
    optional(value, |text| match text.parse::<u32>() {
        Ok(count @ 1..) => Ok(count as usize),
        _ => Err(format!("{text:?} is not a whole number from 1 to {}", u32::MAX)),
    })
}

pub(super) fn required<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    value: D,
) -> Result<T, D::Error> {
    parsed(value)?.ok_or_else(|| Error::custom("it is required"))
}

/// A flag with no value is refused: `?dryRun` must not be taken for a real write.
pub(super) fn flag<'de, D: Deserializer<'de>>(value: D) -> Result<bool, D::Error> {
    match String::deserialize(value)?.as_str() {
        "false" | "False" | "0" => Ok(false),
        "true" | "True" | "1" => Ok(true),
        other => Err(Error::custom(format!("{other:?} is neither true nor false"))),
    }
}
