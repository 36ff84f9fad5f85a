//! Keeps out the requests that a web page makes a browser send.
//!
//! A page of another site shows in `Origin` or `Sec-Fetch-Site`. One whose own name has been
//! pointed at this machine is of the same origin for the browser, and shows only in `Host`.

use std::net::IpAddr;

use axum::extract::Request;
use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{Method, StatusCode};

use super::problem::Refusal;

/// With `local`, the service must also be called by a name that can only mean this machine.
pub(super) fn check(request: &Request, local: bool) -> Result<(), Refusal> {
    let all = |name: &str| {
        request.headers().get_all(name).into_iter().map(|it| it.to_str().unwrap_or_default())
    };
    let forbid = |detail: String| Err(Refusal::new(StatusCode::FORBIDDEN, detail));
    let authority = request.uri().authority().map(Authority::as_str);
    let hosts = || authority.into_iter().chain(all(HOST.as_str()));
    if local && let Some(host) = hosts().find(|host| !is_local(host)) {
        return forbid(format!(
            "the Host {host:?} is not a loopback name; use localhost or 127.0.0.1, or start the \
             service with --token-file"
        ));
    }

    let site = all("sec-fetch-site").next();
    // A proxy may have replaced the Host, and the browser knows best.
    let vouched = !local && site == Some("same-origin");
    let is_own = |origin: &str| vouched || hosts().any(|host| is_origin_of(origin, host));
    if let Some(origin) = all(ORIGIN.as_str()).find(|origin| !is_own(origin)) {
        return forbid(format!("the Origin {origin:?} is not this service's own page"));
    }

    // Links to the page work. Links to the API do not, because a subscription is a GET.
    let opens_page = request.method() == Method::GET
        && all("sec-fetch-dest").next() == Some("document")
        && !request.uri().path().starts_with("/v1/");
    match site {
        None | Some("same-origin" | "none") => Ok(()),
        Some(_) if opens_page => Ok(()),
        Some(site) => forbid(format!("another site's page sent this (Sec-Fetch-Site: {site})")),
    }
}

/// Any port will do, since it may be forwarded. Browsers send no `Sec-Fetch-Site` to other
/// addresses that reach this machine, such as 0.0.0.0, so those are not local.
fn is_local(host: &str) -> bool {
    let Ok(authority) = host.parse::<Authority>() else { return false };
    let name = authority.host().to_ascii_lowercase();
    let name = name.strip_suffix('.').unwrap_or(&name);
    match name.trim_matches(['[', ']']).parse::<IpAddr>() {
        _ if host.contains('@') => false,
        Ok(address) => address.is_loopback(),
        Err(_) => name == "localhost" || name.ends_with(".localhost"),
    }
}

/// The scheme may be either, since a proxy may have ended TLS.
fn is_origin_of(origin: &str, host: &str) -> bool {
    let (authority, implied_port) = match origin.split_once("://") {
        Some(("http", authority)) => (authority, ":80"),
        Some(("https", authority)) => (authority, ":443"),
        _ => return false,
    };
    authority.eq_ignore_ascii_case(host.strip_suffix(implied_port).unwrap_or(host))
}
