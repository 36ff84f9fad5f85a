//! The connection to a service. Every call goes through [`Client::send`].

use std::net::IpAddr;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Method, RequestBuilder, Response, Url, header, redirect};
use serde::de::DeserializeOwned;
use wakegraph_protocol::{List, Problem};

use crate::Error;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Long enough for a change of rules over a large graph.
const REPLY_TIMEOUT: Duration = Duration::from_secs(300);
const PAGE_SIZE: usize = 2000;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// A client for one service. Clones share their connections.
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    base: Url,
    /// The address without any password, for messages.
    server: String,
}

impl Client {
    /// Makes a client for the service at `server`, a URL or `HOST:PORT`. It connects when first
    /// used, through the environment's proxy unless the service is on this machine.
    pub fn new(server: &str) -> Result<Self, Error> {
        let base = parse_address(server)?;
        let server = base.origin().ascii_serialization() + base.path().trim_end_matches('/');
        // It fails only if the program has chosen a provider already.
        rustls::crypto::ring::default_provider().install_default().ok();
        // A redirect would turn a POST into a GET, whose 2xx would pass for a durable write.
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("wakegraph-client/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT);
        if is_local(&base) {
            builder = builder.no_proxy();
        }
        let http = builder.build().map_err(|error| Error::network(&server, &error))?;
        Ok(Self { http, base, server })
    }

    /// The service's address.
    pub fn server(&self) -> &str {
        &self.server
    }

    /// Starts a request for the route under `/v1` that has these segments.
    pub(crate) fn request(&self, method: Method, route: &[&str]) -> Result<RequestBuilder, Error> {
        let mut path = format!("{}/v1", self.base.path().trim_end_matches('/'));
        for segment in route {
            // URLs resolve these even when they are escaped, which would call another route.
            if matches!(*segment, "" | "." | "..") {
                return Err(Error::Invalid(format!("{segment:?} cannot be used as a name")));
            }
            path.push('/');
            path.extend(utf8_percent_encode(segment, ESCAPED));
        }
        let mut url = self.base.clone();
        url.set_path(&path);
        Ok(self.http.request(method, url))
    }

    /// Sends a request, and gives its response if that is a 2xx.
    pub(crate) async fn send(&self, request: RequestBuilder) -> Result<Response, Error> {
        let response = request.send().await.map_err(|e| Error::network(&self.server, &e))?;
        if response.status().is_success() {
            return Ok(response);
        }
        let status = response.status();
        let retry_after = (response.headers().get(header::RETRY_AFTER))
            .and_then(|value| value.to_str().ok()?.parse().ok())
            .map(Duration::from_secs);
        let detail = match response.json::<Problem>().await {
            Ok(problem) => problem.detail,
            Err(_) => format!("{} answered {status}", self.server),
        };
        Err(Error::Refused { status: status.as_u16(), detail, retry_after })
    }

    pub(crate) async fn call<T: DeserializeOwned>(
        &self,
        request: RequestBuilder,
    ) -> Result<T, Error> {
        self.long_call(request, Duration::ZERO).await
    }

    /// A call that the service may hold for `wait` before it starts to answer.
    pub(crate) async fn long_call<T: DeserializeOwned>(
        &self,
        request: RequestBuilder,
        wait: Duration,
    ) -> Result<T, Error> {
        let response = self.send(request.timeout(REPLY_TIMEOUT.saturating_add(wait))).await?;
        let body = response.bytes().await.map_err(|e| Error::network(&self.server, &e))?;
        serde_json::from_slice(&body).map_err(|error| Error::malformed(&self.server, error))
    }

    /// Gathers every page of a list.
    pub(crate) async fn list<T: DeserializeOwned>(
        &self,
        route: &[&str],
        query: &[(&str, String)],
    ) -> Result<List<T>, Error> {
        let mut all = List::new(Vec::new());
        loop {
            let request = (self.request(Method::GET, route)?.query(query))
                .query(&[("limit", PAGE_SIZE)])
                .query(&[("continue", all.next.take())]);
            let page: List<T> = self.call(request).await?;
            all.items.extend(page.items);
            all.truncated |= page.truncated;
            all.next = page.next;
            if all.next.is_none() {
                return Ok(all);
            }
        }
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").field("server", &self.server).finish_non_exhaustive()
    }
}

fn parse_address(text: &str) -> Result<Url, Error> {
    let invalid = |cause: &dyn std::fmt::Display| {
        Error::Invalid(format!("the server's address must be like http://HOST:PORT: {cause}"))
    };
    let text = text.trim();
    let scheme = if text.contains("://") { "" } else { "http://" };
    let url = Url::parse(&format!("{scheme}{text}")).map_err(|error| invalid(&error))?;
    match url.scheme() {
        "http" => Ok(url),
        other => Err(invalid(&format_args!("{other}:// is not supported"))),
    }
}

fn is_local(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_end_matches('.');
    match host.trim_matches(['[', ']']).parse::<IpAddr>().map(|ip| ip.to_canonical()) {
        Ok(ip) => ip.is_loopback() || ip.is_unspecified(),
        Err(_) => host == "localhost" || host.ends_with(".localhost"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(server: &str, route: &[&str]) -> Result<String, Error> {
        let request = Client::new(server)?.request(Method::GET, route)?;
        Ok(request.build().unwrap().url().to_string())
    }

    #[test]
    fn a_name_stays_one_segment_under_the_servers_prefix() {
        let url = url("example.com:80/graph/", &["objects", "a/b c%\n?"]).unwrap();
        assert_eq!(url, "http://example.com/graph/v1/objects/a%2Fb%20c%25%0A%3F");
    }

    #[test]
    fn a_name_that_would_change_the_route_is_refused() {
        for name in ["", ".", ".."] {
            assert!(matches!(url("example.com", &["clusters", name]), Err(Error::Invalid(_))));
        }
    }

    #[test]
    fn every_spelling_of_this_machine_is_local() {
        let local = |text| is_local(&parse_address(text).unwrap());
        for text in ["LOCALHOST:1", "127.0.0.2", "[::1]:1", "[::ffff:127.0.0.1]", "0.0.0.0:1"] {
            assert!(local(text), "{text}");
        }
        assert!(!local("localhost.example.com") && !local("192.0.2.1"));
    }

    #[test]
    fn a_password_in_the_address_is_never_shown() {
        let client = Client::new("http://me:hunter2@example.com:7420/").unwrap();
        assert_eq!(client.server(), "http://example.com:7420");
        assert!(!format!("{client:?}").contains("hunter2"));
    }
}
