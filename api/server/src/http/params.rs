//! What a URL says: its path's segments, and its query.

use std::fmt::Display;
use std::time::Duration;

use axum::extract::{FromRequestParts, Path, Query};
use axum::http::request::Parts;
use serde::de::DeserializeOwned;
use wakegraph_engine::Page;
use wakegraph_protocol::{DEFAULT_CLUSTER, GroupKind, duration};

use super::problem::Refusal;
use wakegraph_service::check_cluster;

pub(super) const DEFAULT_LIMIT: usize = 500;

/// A path's variable segments, percent-decoded.
pub(super) struct Segments<T>(pub(super) T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Segments<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Refusal> {
        match Path::from_request_parts(parts, state).await {
            Ok(Path(segments)) => Ok(Self(segments)),
            Err(rejection) => Err(Refusal::new(rejection.status(), rejection.body_text())),
        }
    }
}

/// A query's parameters. One with an empty value counts as absent.
///
/// Values are judged when a route asks for them, which is after it has read its body: a client
/// that is refused while it still sends tends to see a broken pipe, and not the reason.
pub(super) struct Params(Vec<(String, String)>);

impl<S: Send + Sync> FromRequestParts<S> for Params {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Refusal> {
        match Query::try_from_uri(&parts.uri) {
            Ok(Query(pairs)) => Ok(Self(pairs)),
            Err(rejection) => Err(Refusal::invalid(rejection.body_text())),
        }
    }
}

impl Params {
    /// Refuses other parameters. For the writes where ignoring a misspelt `dryRun` or
    /// `namespace` would do harm.
    pub(super) fn only(&self, known: &[&str]) -> Result<(), Refusal> {
        let Some((name, _)) = self.0.iter().find(|(name, _)| !known.contains(&name.as_str()))
        else {
            return Ok(());
        };
        let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
        Err(Refusal::invalid(format!("unknown query parameter `{name}`; this route takes {known}")))
    }

    pub(super) fn text(&self, name: &str) -> Result<Option<&str>, Refusal> {
        Ok(self.given(name)?.filter(|value| !value.is_empty()))
    }

    pub(super) fn string(&self, name: &str) -> Result<Option<String>, Refusal> {
        Ok(self.text(name)?.map(str::to_owned))
    }

    pub(super) fn required(&self, name: &str) -> Result<String, Refusal> {
        self.string(name)?.ok_or_else(|| wrong(name, "it is required"))
    }

    /// The meaning of one of some words.
    pub(super) fn choice<T: Copy>(
        &self,
        name: &str,
        words: &[(&str, T)],
    ) -> Result<Option<T>, Refusal> {
        self.parse(name, |text| {
            let known: Vec<_> = words.iter().map(|it| it.0).collect();
            let meaning = words.iter().find(|it| it.0 == text).map(|it| it.1);
            meaning.ok_or_else(|| format!("{text:?} is none of {}", known.join(", ")))
        })
    }

    /// A flag with no value is refused: `?dryRun` must not be taken for a real write.
    pub(super) fn flag(&self, name: &str) -> Result<bool, Refusal> {
        match self.given(name)? {
            None | Some("false" | "False" | "0") => Ok(false),
            Some("true" | "True" | "1") => Ok(true),
            Some(other) => Err(wrong(name, format!("{other:?} is neither true nor false"))),
        }
    }

    pub(super) fn number(&self, name: &str, least: u32) -> Result<Option<u32>, Refusal> {
        self.parse(name, |text| {
            let number = text.parse().ok().filter(|&number| number >= least);
            number.ok_or(format!("{text:?} is not a whole number from {least} to {}", u32::MAX))
        })
    }

    /// A number that is at least 1.
    pub(super) fn count(&self, name: &str, default: usize) -> Result<usize, Refusal> {
        Ok(self.number(name, 1)?.map_or(default, |count| count as usize))
    }

    pub(super) fn duration(&self, name: &str) -> Result<Option<Duration>, Refusal> {
        self.parse(name, duration::parse)
    }

    pub(super) fn kind(&self) -> Result<Option<GroupKind>, Refusal> {
        self.parse("kind", str::parse)
    }

    pub(super) fn cluster(&self) -> Result<&str, Refusal> {
        Ok(self.text("cluster")?.unwrap_or(DEFAULT_CLUSTER))
    }

    /// The one cluster that `cluster` names, or `None` for all.
    pub(super) fn clusters<'a>(&'a self, default: &'a str) -> Result<Option<&'a str>, Refusal> {
        match self.text("cluster")?.unwrap_or(default) {
            "*" => Ok(None),
            name => Ok(check_cluster(name).map(|()| Some(name))?),
        }
    }

    pub(super) fn page(&self) -> Result<Page, Refusal> {
        Ok(Page::new(self.count("limit", DEFAULT_LIMIT)?, self.string("continue")?))
    }

    fn given(&self, name: &str) -> Result<Option<&str>, Refusal> {
        let mut values = self.0.iter().filter(|(it, _)| it == name).map(|(_, it)| it.as_str());
        match (values.next(), values.next()) {
            (value, None) => Ok(value),
            _ => Err(wrong(name, "it is given more than once")),
        }
    }

    fn parse<T, E: Display>(
        &self,
        name: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, Refusal> {
        self.text(name)?.map(parse).transpose().map_err(|error| wrong(name, error))
    }
}

fn wrong(name: &str, fault: impl Display) -> Refusal {
    Refusal::invalid(format!("query parameter `{name}`: {fault}"))
}
