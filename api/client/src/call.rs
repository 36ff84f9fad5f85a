//! A request, apart from the server that it goes to.

use std::time::Duration;

use bytes::Bytes;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Method, Url};
use serde::Serialize;

use crate::Error;

/// Long enough for a change of rules over a large graph.
pub(crate) const PATIENCE: Duration = Duration::from_secs(300);
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// A route is given as its segments under `/v1`.
#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) method: Method,
    path: String,
    params: Vec<(&'static str, String)>,
    pub(crate) body: Option<Bytes>,
    /// How long the server may stay silent.
    pub(crate) patience: Duration,
}

impl Call {
    pub(crate) fn get(route: &[&str]) -> Result<Self, Error> {
        Self::new(Method::GET, route)
    }

    pub(crate) fn post(route: &[&str]) -> Result<Self, Error> {
        Self::new(Method::POST, route)
    }

    pub(crate) fn put(route: &[&str]) -> Result<Self, Error> {
        Self::new(Method::PUT, route)
    }

    pub(crate) fn delete(route: &[&str]) -> Result<Self, Error> {
        Self::new(Method::DELETE, route)
    }

    /// A route outside `/v1`.
    pub(crate) fn probe(path: &str) -> Self {
        Self::at(Method::GET, path.to_owned())
    }

    fn new(method: Method, route: &[&str]) -> Result<Self, Error> {
        let mut path = "/v1".to_owned();
        for segment in route {
            // URLs resolve these even when they are escaped, which would call another route.
            if matches!(*segment, "" | "." | "..") {
                return Err(Error::Invalid(format!("{segment:?} cannot be used as a name")));
            }
            path.push('/');
            path.extend(utf8_percent_encode(segment, ESCAPED));
        }
        Ok(Self::at(method, path))
    }

    fn at(method: Method, path: String) -> Self {
        Self { method, path, params: Vec::new(), body: None, patience: PATIENCE }
    }

    pub(crate) fn param(self, name: &'static str, value: impl ToString) -> Self {
        self.optional(name, Some(value))
    }

    pub(crate) fn optional(mut self, name: &'static str, value: Option<impl ToString>) -> Self {
        self.params.extend(value.map(|value| (name, value.to_string())));
        self
    }

    pub(crate) fn body(self, body: Bytes) -> Self {
        Self { body: Some(body), ..self }
    }

    pub(crate) fn json(self, body: &(impl Serialize + ?Sized)) -> Self {
        self.body(serde_json::to_vec(body).expect("wire types have only text keys").into())
    }

    pub(crate) fn patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    pub(crate) fn url(&self, base: &Url) -> Url {
        let mut url = base.clone();
        url.set_path(&format!("{}{}", base.path().trim_end_matches('/'), self.path));
        if !self.params.is_empty() {
            url.query_pairs_mut().extend_pairs(&self.params);
        }
        url
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_one_segment_under_the_servers_prefix() {
        let call = Call::get(&["objects", "a/b c%\n?"]).unwrap().param("kind", "a&b");
        let url = call.url(&"http://example.com/graph/".parse().unwrap());
        assert_eq!(
            url.as_str(),
            "http://example.com/graph/v1/objects/a%2Fb%20c%25%0A%3F?kind=a%26b"
        );
    }

    #[test]
    fn a_name_that_would_change_the_route_is_refused() {
        for name in ["", ".", ".."] {
            assert!(matches!(Call::delete(&["clusters", name]), Err(Error::Invalid(_))));
        }
    }
}
