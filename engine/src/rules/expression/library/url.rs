//! URLs, as Go's `net/url` splits them. A browser's parser would not do: it changes the case of a
//! host, drops a default port and resolves `..`.

use std::collections::BTreeMap;
use std::net::Ipv6Addr;
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use super::conversions::not_a;
use super::{Call, Library, argument, yes_if};
use crate::rules::expression::value::{Outcome, Value};

/// The marks that each part may have unescaped.
const IN_PATH: &str = "-_.~$&+,/:;=@!'()*[]%";
const IN_HOST: &str = "-_.~!$&'()*+,;=:[]<>\"";
const IN_USER: &str = "-._:~!$&'()*+,;=%@";

/// What is escaped in a path that had to be escaped anew.
const ESCAPED: &AsciiSet = &{
    let (mut set, mut kept) =
        (NON_ALPHANUMERIC.union(AsciiSet::EMPTY), b"-_.~$&+,/:;=@".as_slice());
    while let [first, rest @ ..] = kept {
        (set, kept) = (set.remove(*first), rest);
    }
    set
};

argument!(url, Url, Url);

pub(super) const LIBRARY: Library = &[
    ("isURL(string) bool", |c| yes_if(parse(c.source()?, true).is_some())),
    ("url(string) url", |c| {
        let text = c.source()?;
        let url =
            parse(text, true).and_then(|_| parse(text, false)).ok_or_else(|| not_a("URL", text))?;
        c.budget.build(size_of::<Url>() + url.len())?;
        Ok(Value::Url(Arc::new(url)))
    }),
    ("url getScheme() string", |c| c.string(&c.url(0).scheme)),
    ("url getHost() string", |c| c.string(&c.url(0).host)),
    ("url getHostname() string", |c| {
        let name = host_and_port(c)?.0;
        c.string(name.strip_prefix('[').and_then(|it| it.strip_suffix(']')).unwrap_or(name))
    }),
    ("url getPort() string", |c| c.string(host_and_port(c)?.1)),
    ("url getEscapedPath() string", |c| c.string(&c.url(0).path)),
    ("url getQuery() map", query),
];

#[derive(Default, PartialEq)]
pub(crate) struct Url {
    scheme: String,
    /// What follows the scheme, if that is no path, as in `mailto:a@b`.
    opaque: String,
    user: Option<Vec<u8>>,
    host: String,
    /// Escaped.
    path: String,
    query: Option<String>,
    fragment: String,
}

impl Url {
    /// About that of its text.
    pub(crate) fn len(&self) -> usize {
        let parts = [&self.scheme, &self.opaque, &self.host, &self.path, &self.fragment];
        let length: usize = parts.into_iter().chain(&self.query).map(String::len).sum();
        length + self.user.as_ref().map_or(0, Vec::len)
    }
}

/// In a `request`, as in HTTP's first line, `#` starts no fragment and a leading `//` no host.
fn parse(text: &str, request: bool) -> Option<Url> {
    let (text, fragment) = text.split_once('#').filter(|_| !request).unwrap_or((text, ""));
    unescape(fragment)?;
    let mut url = Url { fragment: fragment.into(), ..Url::default() };
    if text == "*" {
        return Some(Url { path: text.into(), ..url });
    }
    if text.contains(|it: char| it.is_ascii_control()) {
        return None;
    }
    let is_scheme =
        |it: &str| it.starts_with(|it: char| it.is_ascii_alphabetic()) && only(it, "+-.");
    let (scheme, rest) = text.split_once(':').filter(|it| is_scheme(it.0)).unwrap_or(("", text));
    let (mut path, query) = rest.split_once('?').map_or((rest, None), |it| (it.0, Some(it.1)));
    (url.scheme, url.query) = (scheme.to_ascii_lowercase(), query.map(Into::into));
    if !path.starts_with('/') {
        return (!scheme.is_empty()).then(|| Url { opaque: path.into(), ..url });
    }
    if path.starts_with("//") && (!scheme.is_empty() || !request && !path.starts_with("///")) {
        let mut authority;
        (authority, path) = path[2..].split_at(path[2..].find('/').unwrap_or(path.len() - 2));
        if let Some((user, host)) = authority.rsplit_once('@') {
            url.user = Some(unescape(user).filter(|_| only(user, IN_USER))?);
            authority = host;
        }
        url.host = parse_host(authority)?;
    }
    let plain = unescape(path)?;
    url.path =
        if only(path, IN_PATH) { path.into() } else { percent_encode(&plain, ESCAPED).to_string() };
    Some(url)
}

fn parse_host(text: &str) -> Option<String> {
    // Go drops whatever comes before an opening bracket.
    let text = &text[text.rfind('[').unwrap_or(0)..];
    let (name, port) = match text.strip_prefix('[') {
        Some(rest) => {
            let (inside, port) = rest.rsplit_once(']')?;
            inside.split("%25").next()?.parse::<Ipv6Addr>().ok()?;
            (inside, port)
        }
        None => text.split_at(text.rfind(':').unwrap_or(text.len())),
    };
    let good_port = port.is_empty() || port.strip_prefix(':').is_some_and(is_number);
    let good_mark = |it: char| {
        !it.is_ascii() || it.is_ascii_alphanumeric() || it == '%' || IN_HOST.contains(it)
    };
    // Only a `%` itself, and what is not ASCII, may be escaped.
    let good_escape = |it: &str| it.starts_with("25") || it >= "8";
    let good = good_port && name.chars().all(good_mark) && name.split('%').skip(1).all(good_escape);
    Some(String::from_utf8_lossy(&unescape(text).filter(|_| good)?).into_owned())
}

fn only(text: &str, marks: &str) -> bool {
    text.chars().all(|it| it.is_ascii_alphanumeric() || marks.contains(it))
}

fn is_number(text: &str) -> bool {
    text.bytes().all(|it| it.is_ascii_digit())
}

/// None if a `%` is not followed by two hexadecimal digits.
fn unescape(text: &str) -> Option<Vec<u8>> {
    let is_escape = |it: &str| it.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    text.split('%').skip(1).all(is_escape).then(|| percent_decode_str(text).collect())
}

fn host_and_port<'c>(c: &Call<'c, '_>) -> Result<(&'c str, &'c str), String> {
    let host = &c.url(0).host;
    c.budget.read(host.len())?;
    Ok(host.rsplit_once(':').filter(|it| is_number(it.1)).unwrap_or((host, "")))
}

/// Pairs that are malformed are left out.
fn query<'a>(c: &Call<'_, 'a>) -> Outcome<'a> {
    let query = c.url(0).query.as_deref().unwrap_or_default();
    c.budget.work(query.len())?;
    let decode =
        |it: &str| Some(String::from_utf8_lossy(&unescape(&it.replace('+', " "))?).into_owned());
    let mut values = BTreeMap::<_, Vec<_>>::new();
    for pair in query.split('&').filter(|it| !it.is_empty() && !it.contains(';')) {
        c.budget.build_items(2)?;
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        if let Some((key, value)) = decode(key).zip(decode(value)) {
            values.entry(key).or_default().push(value);
        }
    }
    let entries = (values.iter())
        .map(|(key, all)| Ok((c.string(key)?, c.strings(all.iter().map(String::as_str))?)));
    Value::map(entries.collect::<Result<_, String>>()?, c.budget)
}
