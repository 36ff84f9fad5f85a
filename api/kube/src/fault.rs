//! Why talking to a cluster failed, in words that hold no credential.

use std::error::Error;
use std::time::Duration;

use http::HeaderMap;
use http::header::RETRY_AFTER;
use kube::client::AuthError;
use kube::config::KubeconfigError;
use serde::Deserialize;

const LONGEST_MESSAGE: usize = 500;
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(300);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Fault {
    /// The server answered with an error.
    #[error("{code}: {message}")]
    Refused {
        code: u16,
        message: String,
        retry_after: Option<Duration>,
        /// The server says which object it means. A 404 that does not is about the path.
        names_object: bool,
    },
    /// There was no answer, or it broke off.
    #[error("{0}")]
    Unreachable(String),
    /// The answer cannot be used.
    #[error("{0}")]
    Unusable(String),
    #[error("the server sent more than {} MiB in one piece", .0 >> 20)]
    TooLarge(usize),
    #[error("the cluster is being disconnected")]
    Stopped,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    message: String,
    details: Option<Details>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Details {
    name: String,
}

impl Fault {
    /// From a response whose body may be a Status or, from a proxy, anything.
    pub(crate) fn refused(code: http::StatusCode, headers: &HeaderMap, body: &[u8]) -> Self {
        let Status { message, details } = serde_json::from_slice(body).unwrap_or_default();
        let message = match message.as_str() {
            "" => code.canonical_reason().unwrap_or("no reason given"),
            message => message,
        };
        let seconds = headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        Self::Refused {
            code: code.as_u16(),
            message: one_line(message),
            retry_after: seconds.map(|s| Duration::from_secs(s).min(LONGEST_RETRY_AFTER)),
            names_object: details.is_some_and(|details| !details.name.is_empty()),
        }
    }

    /// From an ERROR event.
    pub(crate) fn in_stream(code: u16, message: &str) -> Self {
        Self::Refused { code, message: one_line(message), retry_after: None, names_object: false }
    }

    pub(crate) fn silent(waited: Duration) -> Self {
        Self::Unreachable(format!("the server was silent for {}s", waited.as_secs()))
    }

    pub(crate) fn code(&self) -> Option<u16> {
        match self {
            Self::Refused { code, .. } => Some(*code),
            _ => None,
        }
    }

    pub(crate) fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Refused { retry_after, .. } => *retry_after,
            _ => None,
        }
    }

    /// Whether this may be the whole cluster's trouble rather than one request's.
    pub(crate) fn may_be_outage(&self) -> bool {
        matches!(self, Self::Unreachable(_) | Self::Refused { code: 401 | 500.., .. })
    }
}

impl From<wakegraph_service::Error> for Fault {
    fn from(error: wakegraph_service::Error) -> Self {
        match error {
            wakegraph_service::Error::Stopped => Self::Stopped,
            other => Self::Unusable(other.to_string()),
        }
    }
}

impl From<kube::Error> for Fault {
    fn from(error: kube::Error) -> Self {
        Self::Unreachable(describe(&error))
    }
}

fn one_line(text: &str) -> String {
    text.chars().take(LONGEST_MESSAGE).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

/// The innermost cause, which says the most, unless an error on the way could quote a credential.
pub(crate) fn describe(mut error: &(dyn Error + 'static)) -> String {
    let mut context = None;
    loop {
        if let Some(text) = reworded(error) {
            return text;
        }
        let Some(source) = error.source() else { break };
        context = (!error.is::<kube::Error>()).then(|| error.to_string());
        error = source;
    }
    let cause = error.to_string();
    one_line(&match context {
        Some(context) if context.contains(&cause) => context,
        Some(context) => format!("{context}: {cause}"),
        None => cause,
    })
}

fn reworded(error: &(dyn Error + 'static)) -> Option<String> {
    error.downcast_ref().map(of_kubeconfig).or_else(|| error.downcast_ref().map(of_auth))
}

fn of_kubeconfig(error: &KubeconfigError) -> String {
    match error {
        KubeconfigError::Parse(error) => match error.location() {
            Some(at) => format!("not a kubeconfig: see line {}, column {}", at.line(), at.column()),
            None => "not a kubeconfig".into(),
        },
        KubeconfigError::ReadConfig(error, _) => error.to_string(),
        other => one_line(&other.to_string()),
    }
}

/// What an `auth-provider` answered is left out.
fn of_auth(error: &AuthError) -> String {
    match error {
        AuthError::AuthExecRun { cmd, out } => {
            format!("the credential plugin {cmd} failed ({}); run it to see why", out.status)
        }
        AuthError::AuthExecParse(_) | AuthError::ParseTokenKey(_) => {
            "the credential plugin printed no credential".into()
        }
        AuthError::AuthExec(_) | AuthError::Oidc(_) => {
            "the auth-provider gave no token, or is not supported".into()
        }
        other => one_line(&other.to_string()),
    }
}
