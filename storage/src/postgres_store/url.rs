//! libpq's URLs. tokio-postgres reads all of one but what concerns TLS.
//!
//! No message quotes the URL, and one whose password could pass for another part is refused.

use std::fmt::Display;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::TargetSessionAttrs;

use super::fault::describe;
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
            match parameter.split_once('=') {
                Some(("sslmode", value)) => mode = Some(decode(value)),
                Some(("sslrootcert", value)) => roots = Some(decode(value)),
                _ => others.push(parameter),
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
        let servers = hosts.split(',').map(server).collect::<Result<_, _>>()?;
        let user = login.split_once(':').map_or(login.into(), |(user, _)| format!("{user}@"));
        Ok(Self { servers, tls, shown: format!("postgres://{user}{place}") })
    }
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
