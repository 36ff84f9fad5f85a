//! One connection, which lasts no longer than its term.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::{Client, Config};

use super::term::{LEASE, Term};
use super::tls::Mode;
use super::{DEADLINE, Database, fault};
use crate::Error;

/// For one host, unless the URL has a `connect_timeout`.
const CONNECT_DEADLINE: Duration = Duration::from_secs(10);
/// How often a session is used for nothing, so that no proxy or firewall takes it for dead.
const KEEP_WARM: Duration = Duration::from_secs(15);

/// What every session sets, whatever the role or the database has. The deadlines are kept on this
/// side.
pub(super) fn settings(idle: Duration) -> [(&'static str, String); 7] {
    [
        ("statement_timeout", "0".into()),
        ("lock_timeout", "0".into()),
        ("jit", "off".into()),
        ("search_path", "pg_catalog".into()),
        ("default_transaction_isolation", "read committed".into()),
        ("idle_in_transaction_session_timeout", (2 * LEASE.as_millis()).to_string()),
        ("idle_session_timeout", idle.as_millis().to_string()),
    ]
}

/// Connects to one host. If the connection ends, so does `term`, and the other way round.
///
/// PostgreSQL ends the session after `idle` without a statement, or never if that is zero.
pub(super) async fn open(
    database: &Database,
    server: &Config,
    term: &Arc<Term>,
    idle: Duration,
) -> Result<Arc<Client>, Error> {
    let deadline = server.get_connect_timeout().copied().unwrap_or(CONNECT_DEADLINE);
    let connected = timeout(deadline, connect(database, server.clone(), term.clone())).await;
    let client = Arc::new(connected.map_err(|_| fault::silence(deadline))??);
    let settings = settings(idle).map(|(name, value)| format!("SET {name} = '{value}';")).concat();
    fault::within(DEADLINE, client.batch_execute(&settings)).await?;
    Ok(client)
}

pub(super) fn keep_warm(client: Arc<Client>) {
    tokio::spawn(async move {
        while client.batch_execute("").await.is_ok() {
            sleep(KEEP_WARM).await;
        }
    });
}

async fn connect(
    database: &Database,
    mut config: Config,
    term: Arc<Term>,
) -> Result<Client, Error> {
    if config.get_password().is_none()
        && let Some(password) = database.read_password().await?
    {
        config.password(password);
    }
    let hosts = config.get_hosts();
    let on_socket = !hosts.is_empty() && !hosts.iter().any(|host| matches!(host, Host::Tcp(_)));
    let mode = match database.url.tls.mode {
        _ if on_socket => SslMode::Disable,
        Mode::Disable => SslMode::Disable,
        Mode::Prefer => SslMode::Prefer,
        Mode::Require | Mode::VerifyCa | Mode::VerifyFull => SslMode::Require,
    };
    let tls = database.url.tls.connector()?;
    let connected = match config.ssl_mode(mode).connect(tls.clone()).await {
        Err(error) if mode == SslMode::Prefer && fault::may_work_without_tls(&error) => {
            config.ssl_mode(SslMode::Disable).connect(tls).await.map_err(|_| error)
        }
        connected => connected,
    };
    let (client, connection) = connected.map_err(|error| fault::classify(&error))?;
    check_version(connection.parameter("server_version").unwrap_or_default())?;
    tokio::spawn(async move {
        tokio::select! {
            _ = term.ended() => {}
            closed = connection => drop(match closed {
                Err(error) => term.lose(Error::Unavailable(fault::describe(&error))),
                Ok(()) => term.lose("the session was closed"),
            }),
        }
    });
    Ok(client)
}

/// `idle_session_timeout` came with 14.
fn check_version(version: &str) -> Result<(), Error> {
    match version.split(|c: char| !c.is_ascii_digit()).next().map(str::parse::<u32>) {
        Some(Ok(..14)) => {
            Err(Error::Database(format!("PostgreSQL {version} is too old; 14 or later is needed")))
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_that_cannot_end_a_silent_session_is_refused() {
        let accepted = |version| check_version(version).is_ok();
        assert!(["14.0", "15.18 (Debian 15.18-0+deb12u1)", "19beta1"].into_iter().all(accepted));
        assert!(!["9.6.24", "13.2"].into_iter().any(accepted));
    }
}
