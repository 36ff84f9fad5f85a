//! Who owns a rule.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wakegraph_protocol::Origin;

/// The owner of a rule that is not built in. It is stored, so new variants go last.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum RuleSource {
    /// Whoever applies rules over HTTP.
    Api,
    /// A file, by its path.
    File(Arc<str>),
}

impl RuleSource {
    /// The origin of its rules.
    pub fn origin(&self) -> Origin {
        match self {
            Self::Api => Origin::Api,
            Self::File(_) => Origin::File,
        }
    }

    /// Whether it states all of its rules at once, so that one which it leaves out is deleted.
    pub fn is_declarative(&self) -> bool {
        *self != Self::Api
    }
}

impl fmt::Display for RuleSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Api => "the API",
            Self::File(path) => path,
        })
    }
}
