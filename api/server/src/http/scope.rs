//! What a token may do.

use std::fmt;
use std::str::FromStr;

use wakegraph_service::Error;
use wakegraph_service::check_cluster;

/// A permission, written `read`, `ingest:CLUSTER`, `worker:CONTROLLER` or `admin`. The name `*`
/// stands for all.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// See every object, rule and queue, and ask questions.
    Read,
    /// Send the events and snapshots of a cluster.
    Ingest(String),
    /// Take and answer the requests of a controller.
    Worker(String),
    /// Do anything.
    Admin,
}

impl Scope {
    pub(super) fn covers(&self, needed: &Self) -> bool {
        match (self, needed) {
            (Self::Admin, _) | (Self::Read, Self::Read) => true,
            (Self::Ingest(own), Self::Ingest(name)) | (Self::Worker(own), Self::Worker(name)) => {
                own == "*" || own == name
            }
            _ => false,
        }
    }
}

/// An error does not quote the text, which may be a token in the wrong place.
impl FromStr for Scope {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let fault = match text.split_once(':') {
            None if text == "read" => return Ok(Self::Read),
            None if text == "admin" => return Ok(Self::Admin),
            Some(("ingest", name)) if name == "*" || check_cluster(name).is_ok() => {
                return Ok(Self::Ingest(name.into()));
            }
            Some(("worker", name)) if name == "*" || is_rule_name(name) => {
                return Ok(Self::Worker(name.into()));
            }
            Some(("ingest", _)) => "`ingest:` takes the whole name of one cluster, or `*`",
            Some(("worker", _)) => "`worker:` takes the whole name of one controller, or `*`",
            _ => "a scope is read, ingest:CLUSTER, worker:CONTROLLER or admin",
        };
        Err(Error::Invalid(fault.into()))
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read => f.write_str("read"),
            Self::Ingest(cluster) => write!(f, "ingest:{cluster}"),
            Self::Worker(controller) => write!(f, "worker:{controller}"),
            Self::Admin => f.write_str("admin"),
        }
    }
}

fn is_rule_name(name: &str) -> bool {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || matches!(c, '.' | '-');
    (1..=253).contains(&name.len()) && name.chars().all(allowed)
}
