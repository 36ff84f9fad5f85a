//! Which proxy leads to a server, decided as kubectl decides it.

use std::env;
use std::net::IpAddr;

use http::Uri;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};

/// A kubeconfig's `proxy-url` always applies. The environment's proxy has exceptions.
pub(crate) fn choose(server: &Uri, proxy_url: Option<&str>) -> Result<Option<Intercept>, String> {
    let from_env = || from_variables(server, |name| env::var(name).ok());
    let Some(url) = proxy_url.map(str::to_owned).or_else(from_env) else { return Ok(None) };
    let proxy = Matcher::builder().all(url).build().intercept(server);
    match proxy.as_ref().and_then(|proxy| proxy.uri().scheme_str()) {
        Some("http" | "https" | "socks5" | "socks5h") => Ok(proxy),
        _ => Err("the proxy is not an http, https or socks5 URL".into()),
    }
}

fn from_variables(server: &Uri, variable: impl Fn(&str) -> Option<String>) -> Option<String> {
    let either_case = |name: &str| {
        let values = [name.to_uppercase(), name.to_owned()].map(|name| variable(&name));
        values.into_iter().flatten().find(|value| !value.is_empty())
    };
    let url = either_case(&format!("{}_proxy", server.scheme_str()?))?;
    (!is_exempt(server, &either_case("no_proxy").unwrap_or_default())).then_some(url)
}

fn is_exempt(server: &Uri, no_proxy: &str) -> bool {
    let (host, port) = (host(server), format!(":{}", port(server)));
    let address = host.parse::<IpAddr>();
    if host == "localhost" || address.is_ok_and(|address| address.to_canonical().is_loopback()) {
        return true;
    }
    no_proxy.split(',').map(str::trim).any(|entry| {
        // The matcher knows no ports or wildcards, and takes `.example.com` for example.com too.
        let pattern = entry.strip_suffix(&port).unwrap_or(entry).trim_matches(['[', ']', '*']);
        let is_own_subdomains = pattern.strip_prefix('.') == Some(host);
        let matcher = Matcher::builder().all("proxy").no(pattern).build();
        entry == "*" || !is_own_subdomains && matcher.intercept(server).is_none()
    })
}

/// The host, without the brackets of an IPv6 address.
pub(crate) fn host(url: &Uri) -> &str {
    url.host().unwrap_or_default().trim_matches(['[', ']'])
}

pub(crate) fn port(url: &Uri) -> u16 {
    url.port_u16().unwrap_or(match url.scheme_str() {
        Some("http") => 80,
        Some("https") => 443,
        _ => 1080,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_is_read_as_go_reads_it() {
        for (server, no_proxy, exempt) in [
            ("127.0.0.1:6443", "", true),
            ("[::1]", "", true),
            ("localhost", "", true),
            ("k.example.com", "", false),
            ("k.example.com", "other.com,", false),
            ("k.example.com", "a, example.com", true),
            ("k.example.com", "*.example.com", true),
            ("example.com", ".example.com", false),
            ("k.example.com", "ample.com", false),
            ("k.example.com", "example.com:443", true),
            ("k.example.com", "example.com:80", false),
            ("10.1.2.3:6443", "10.0.0.0/8", true),
            ("10.1.2.3:6443", "10.1.2.3:6443", true),
            ("10.1.2.3", "*", true),
            ("[fd00::1]:6443", "[fd00::1]:6443", true),
        ] {
            let url = format!("https://{server}").parse().unwrap();
            assert_eq!(is_exempt(&url, no_proxy), exempt, "{server} with {no_proxy}");
        }
    }

    #[test]
    fn the_variable_follows_the_scheme_and_an_empty_one_is_unset() {
        let variable = |name: &str| Some(if name == "https_proxy" { "p:3128" } else { "" }.into());
        let chosen = |url: &str| from_variables(&url.parse().unwrap(), variable);
        assert_eq!(chosen("https://example.com").as_deref(), Some("p:3128"));
        assert_eq!(chosen("http://example.com"), None);
    }
}
