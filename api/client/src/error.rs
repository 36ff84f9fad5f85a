//! What can go wrong with a call.

use std::time::Duration;

use wakegraph_protocol::Diagnostic;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting or a name that cannot be used. Nothing was sent.
    #[error("{0}")]
    Invalid(String),
    /// No connection could be made. Nothing was sent.
    #[error("cannot reach wakegraph at {server}: {cause}")]
    #[non_exhaustive]
    Unreachable {
        /// The address that was tried.
        server: String,
        /// What the network said.
        cause: String,
    },
    /// The connection broke or fell silent. A write may or may not have happened.
    #[error("lost the connection to {server}: {cause}")]
    #[non_exhaustive]
    Interrupted {
        /// The address of the service.
        server: String,
        /// What the network said.
        cause: String,
    },
    /// The service answered with an error. After a 4xx, nothing has changed.
    #[error("{detail}")]
    #[non_exhaustive]
    Refused {
        /// The HTTP status.
        status: u16,
        /// The cause, in the service's words.
        detail: String,
        /// The parts of `detail`, if it is about a position in the body that was sent.
        diagnostic: Option<Box<Diagnostic>>,
        /// How long the service asks to be left alone.
        retry_after: Option<Duration>,
    },
    /// The reply is not one that wakegraph gives.
    #[error("{server} does not answer like wakegraph: {cause}")]
    #[non_exhaustive]
    Malformed {
        /// The address that answered.
        server: String,
        /// What is wrong with the reply.
        cause: String,
    },
}

impl Error {
    /// The HTTP status, if the service refused the call.
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Refused { status, .. } => Some(*status),
            _ => None,
        }
    }

    /// The cause, with its position in the body that was sent if it has one.
    pub fn diagnostic(&self) -> Diagnostic {
        match self {
            Self::Refused { diagnostic: Some(diagnostic), .. } => (**diagnostic).clone(),
            other => other.to_string().into(),
        }
    }

    /// Whether the same call may succeed later.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Unreachable { .. } | Self::Interrupted { .. })
            || matches!(self.status(), Some(408 | 429 | 500 | 502..=504))
    }

    /// How long the service asked the caller to wait, if it did.
    pub fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Refused { retry_after, .. } => *retry_after,
            _ => None,
        }
    }

    pub(crate) fn network(server: &str, error: &reqwest::Error) -> Self {
        // The outer layers only say that a request failed.
        let mut root: &dyn std::error::Error = error;
        while let Some(source) = root.source() {
            root = source;
        }
        let (server, cause) = (server.to_owned(), root.to_string());
        if error.is_connect() {
            Self::Unreachable { server, cause }
        } else {
            Self::Interrupted { server, cause }
        }
    }

    pub(crate) fn interrupted(server: &str, cause: impl ToString) -> Self {
        Self::Interrupted { server: server.to_owned(), cause: cause.to_string() }
    }

    pub(crate) fn malformed(server: &str, cause: impl ToString) -> Self {
        Self::Malformed { server: server.to_owned(), cause: cause.to_string() }
    }
}
