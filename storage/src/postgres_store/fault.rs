//! Tells an outage, which passes, from a mistake, which does not.

use std::error::Error as _;
use std::io;
use std::time::Duration;

use tokio_postgres::error::SqlState;

use crate::Error;

/// The SQLSTATE classes of a server that is away, full, read-only or stopping.
const PASSING: [&str; 7] = ["08", "25", "40", "53", "55", "57", "58"];
/// PgBouncer sends every error as a protocol violation, also one that it relays from a login to
/// PostgreSQL, so only the text tells a mistake from an outage.
const POOLER_MISTAKES: [&str; 14] = [
    "authentication failed",
    "certificate required",
    "does not exist",
    "is not permitted to log in",
    "login rejected",
    "no pg_hba.conf entry",
    "no such database",
    "no such user",
    "not allowed in statement pooling mode",
    "permission denied",
    "SSL required",
    "TLS connection required",
    "unsupported startup parameter",
    "wrong password type",
];
const DAMAGE: [SqlState; 4] = [
    SqlState::UNDEFINED_TABLE,
    SqlState::UNDEFINED_COLUMN,
    SqlState::DATA_CORRUPTED,
    SqlState::INDEX_CORRUPTED,
];

/// Waits for an answer from PostgreSQL, but not for ever.
pub(super) async fn within<T>(
    deadline: Duration,
    call: impl Future<Output = Result<T, tokio_postgres::Error>>,
) -> Result<T, Error> {
    match tokio::time::timeout(deadline, call).await {
        Ok(answer) => answer.map_err(|error| classify(&error)),
        Err(_) => Err(silence(deadline)),
    }
}

pub(super) fn silence(deadline: Duration) -> Error {
    Error::Unavailable(format!("it did not answer for {deadline:?}"))
}

pub(super) fn classify(error: &tokio_postgres::Error) -> Error {
    let passing = match (error.code(), error.source()) {
        (Some(code), _) if DAMAGE.contains(code) => return Error::Damaged(describe(error)),
        (Some(&SqlState::PROTOCOL_VIOLATION), _) => {
            let message = describe(error);
            !POOLER_MISTAKES.iter().any(|mistake| message.contains(mistake))
        }
        (Some(code), _) => PASSING.iter().any(|class| code.code().starts_with(class)),
        (None, Some(cause)) => cause.downcast_ref().is_some_and(|cause| !is_from_tls(cause)),
        (None, None) => error.is_closed(),
    };
    if passing { Error::Unavailable(describe(error)) } else { Error::Database(describe(error)) }
}

/// Whether the handshake failed, or the server takes no such connection over TLS.
pub(super) fn may_work_without_tls(error: &tokio_postgres::Error) -> bool {
    error.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION)
        || error.source().and_then(|cause| cause.downcast_ref()).is_some_and(is_from_tls)
}

fn is_from_tls(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|cause| cause.is::<rustls::Error>())
}

/// A column does not have the type that it was created with.
pub(super) fn misshapen(error: tokio_postgres::Error) -> Error {
    Error::Damaged(describe(&error))
}

/// Leaves out the server's DETAIL, which may quote a row.
pub(super) fn describe(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}
