//! libpq's URLs. tokio-postgres reads all of one but what concerns TLS and the choice of host.
//!
//! No message quotes the URL, and one whose password could pass for another part is refused.

use std::fmt::Display;
use std::hash::{BuildHasher, RandomState};

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::{LoadBalanceHosts, TargetSessionAttrs};

use super::fault::describe;
use super::session;
use super::term::LEASE;
use super::tls::Tls;
use crate::Error;

#[derive(Clone)]
pub(super) struct Url {
    /// One for each host, so that each has a deadline of its own. Never empty.
    pub(super) servers: Vec<Config>,
    pub(super) tls: Tls,
    /// Without the password and the parameters.
    pub(super) shown: String,
}

impl Url {
    pub(super) fn parse(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        let rest = (text.strip_prefix("postgres://").or(text.strip_prefix("postgresql://")))
            .ok_or_else(|| invalid("write postgres://USER@HOST:PORT/DATABASE"))?;
        let (login, rest) = rest.split_at(rest.find('@').map_or(0, |at| at + 1));
        if login.contains('?') || rest.contains('@') {
            return Err(invalid("in a name or a password, write `@` as %40 and `?` as %3F"));
        }
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (hosts, path) = place.split_at(place.find('/').unwrap_or(place.len()));

        let (mut mode, mut roots, mut others) = (None, None, Vec::new());
        for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
            let decode = |value| percent_decode_str(value).decode_utf8_lossy();
            let (name, value) = parameter.split_once('=').unwrap_or((parameter, ""));
            let (name, value) = (decode(name), decode(value));
            match &*name {
                "sslmode" => mode = Some(value),
                "sslrootcert" => roots = Some(value),
                // `complete` asks for a server that takes writes, which satisfies each of these.
                "target_session_attrs" if matches!(&*value, "read-write" | "primary" | "any") => {}
                _ => {
                    check_parameter(&name, &value, !hosts.is_empty()).map_err(invalid)?;
                    others.push(parameter);
                }
            }
        }
        let tls = Tls::new(mode.as_deref(), roots.as_deref()).map_err(invalid)?;

        let others = others.join("&");
        let server = |host| match format!("postgres://{login}{host}{path}?{others}").parse() {
            Ok(config) => complete(config),
            // What follows a `&` in that password would be named as an unknown parameter.
            Err(_) if others.contains("password=") => Err(invalid("a part of it is not known")),
            Err(error) => Err(invalid(describe(&error))),
        };
        let mut servers: Vec<_> = hosts.split(',').map(server).collect::<Result<_, _>>()?;
        if servers[0].get_load_balance_hosts() == LoadBalanceHosts::Random {
            servers.sort_by_cached_key(|_| RandomState::new().hash_one(()));
        }
        let user = login.split_once(':').map_or(login.into(), |(user, _)| format!("{user}@"));
        Ok(Self { servers, tls, shown: format!("postgres://{user}{place}") })
    }
}

/// Refuses what libpq would honour and the store would not.
fn check_parameter(name: &str, value: &str, has_hosts: bool) -> Result<(), String> {
    let cause = match name {
        "target_session_attrs" => {
            "target_session_attrs is read-write, primary or any, since the store needs a server \
             that takes writes"
        }
        "connect_timeout" if value.parse().is_ok_and(|seconds: i64| seconds <= 0) => {
            "connect_timeout must be 1 or more, or a silent host would be waited for without end"
        }
        "host" | "port" if has_hosts => {
            "write each HOST:PORT before the path, and no `host` or `port` parameter beside them"
        }
        "options" => return check_options(value),
        _ => return Ok(()),
    };
    Err(cause.into())
}

/// A setting in `options` is `-c NAME=VALUE`, `-cNAME=VALUE` or `--NAME=VALUE`.
fn check_options(options: &str) -> Result<(), String> {
    let own = session::settings(LEASE);
    for word in options.to_lowercase().replace("\\ ", "\0").split_whitespace() {
        let setting = word.strip_prefix("--").or(word.strip_prefix("-c")).unwrap_or(word);
        let Some((name, value)) = setting.split_once('=') else { continue };
        let (name, value) = (name.replace('-', "_"), value.replace('\0', " "));
        if own.iter().any(|own| own.0 == name && own.1 != value) {
            return Err(format!("`options` cannot set {name}, which the store sets itself"));
        }
    }
    Ok(())
}

fn complete(mut config: Config) -> Result<Config, Error> {
    if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
        return Err(invalid("it names no host"));
    }
    if config.get_application_name().is_none() {
        config.application_name("wakegraph");
    }
    // A replica of the database grants the lock to anyone, whoever holds it on the primary.
    config.target_session_attrs(TargetSessionAttrs::ReadWrite);
    Ok(config)
}

fn invalid(cause: impl Display) -> Error {
    Error::Database(format!("cannot use the store's URL: {cause}"))
}
