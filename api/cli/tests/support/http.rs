//! Plain HTTP calls, so that tests see the wire and not the client library's view of it.

use std::sync::LazyLock;
use std::time::Instant;

use reqwest::header::{AUTHORIZATION, HeaderMap};
use reqwest::{Client, Method, Response};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::PATIENCE;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

/// The API of one run of the service. Paths include their query.
#[derive(Clone)]
pub(crate) struct Api {
    url: String,
    client: Client,
}

pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) text: String,
}

impl Api {
    pub(crate) fn new(url: String) -> Self {
        #[allow(deprecated, reason = "ring is the provider that the workspace builds")]
        rustls::crypto::ring::default_provider().install_default().ok();
        Self { url, client: Client::builder().no_proxy().timeout(PATIENCE).build().unwrap() }
    }

    /// The same API, for the holder of a token.
    pub(crate) fn with_token(&self, token: &str) -> Self {
        let header = (AUTHORIZATION, format!("Bearer {}", token.trim()).parse().unwrap());
        let client = Client::builder().no_proxy().timeout(PATIENCE);
        let client = client.default_headers(HeaderMap::from_iter([header])).build().unwrap();
        Self { url: self.url.clone(), client }
    }

    /// `http://127.0.0.1:PORT`.
    pub(crate) fn url(&self) -> &str {
        &self.url
    }

    /// A call that may be refused, or go unanswered.
    pub(crate) fn send(
        &self,
        method: Method,
        path: &str,
        body: impl Into<Vec<u8>>,
    ) -> reqwest::Result<Reply> {
        let request = self.client.request(method, format!("{}{path}", self.url)).body(body.into());
        RUNTIME.block_on(async {
            let response = request.send().await?;
            Ok(Reply { status: response.status().as_u16(), text: response.text().await? })
        })
    }

    /// A call that must succeed.
    #[track_caller]
    pub(crate) fn call(&self, method: Method, path: &str, body: impl Into<Vec<u8>>) -> Value {
        let Reply { status, text } = self.send(method.clone(), path, body).unwrap();
        assert_eq!(status / 100, 2, "{method} {path}: {status} {text}");
        serde_json::from_str(&text).unwrap()
    }

    #[track_caller]
    pub(crate) fn get(&self, path: &str) -> Value {
        self.call(Method::GET, path, "")
    }

    #[track_caller]
    pub(crate) fn post(&self, path: &str, body: impl Into<Vec<u8>>) -> Value {
        self.call(Method::POST, path, body)
    }

    /// The items of every page of a list.
    #[track_caller]
    pub(crate) fn list(&self, path: &str) -> Vec<Value> {
        let mut url = reqwest::Url::parse(&format!("{}{path}", self.url)).unwrap();
        let first_query = url.query().map(str::to_owned);
        let mut items = Vec::new();
        loop {
            let page = self.get(&url.as_str()[self.url.len()..]);
            items.extend_from_slice(page["items"].as_array().unwrap());
            let Some(token) = page["continue"].as_str() else { return items };
            url.set_query(first_query.as_deref());
            url.query_pairs_mut().append_pair("continue", token);
        }
    }

    /// Leases a controller's requests and answers `done` until none is ready or delayed.
    #[track_caller]
    pub(crate) fn drain(&self, controller: &str) -> Vec<Value> {
        self.drain_with(controller, |request| json!({"id": request["id"], "outcome": "done"}))
    }

    /// Like [`Api::drain`], with the results that `answer` gives.
    #[track_caller]
    pub(crate) fn drain_with(
        &self,
        controller: &str,
        answer: impl Fn(&Value) -> Value,
    ) -> Vec<Value> {
        let path = format!("/v1/controllers/{controller}");
        let mut delivered = Vec::new();
        super::eventually("the queue is empty", || {
            let lease = self.post(&format!("{path}/lease?cluster=*&max=500"), "");
            let requests = lease["items"].as_array().unwrap();
            if !requests.is_empty() {
                let results: Value = requests.iter().map(&answer).collect();
                self.post(&format!("{path}/results"), results.to_string());
                delivered.extend_from_slice(requests);
            }
            let queue = &self.get(&path)["queue"];
            (queue["ready"] == 0 && queue["delayed"] == 0).then_some(())
        });
        delivered
    }

    /// Opens an NDJSON stream.
    #[track_caller]
    pub(crate) fn stream(&self, path: &str) -> Frames {
        let request = self.client.get(format!("{}{path}", self.url)).timeout(10 * PATIENCE);
        let response = RUNTIME.block_on(async { request.send().await }).unwrap();
        assert_eq!(response.status(), 200, "GET {path}");
        Frames { response, unread: Vec::new() }
    }
}

/// The frames of a stream, less its heartbeats. Panics if the stream breaks instead of ending.
pub(crate) struct Frames {
    response: Response,
    unread: Vec<u8>,
}

impl Iterator for Frames {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            assert!(Instant::now() < deadline, "only heartbeats came");
            let Some(end) = self.unread.iter().position(|&byte| byte == b'\n') else {
                self.unread.extend(RUNTIME.block_on(self.response.chunk()).unwrap()?);
                continue;
            };
            let line: Vec<u8> = self.unread.drain(..=end).collect();
            let frame: Value = serde_json::from_slice(&line).unwrap();
            if frame["type"] != "heartbeat" {
                return Some(frame);
            }
        }
    }
}
