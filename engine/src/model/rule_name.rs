//! The name of a rule.

use std::fmt;
use std::sync::Arc;

/// Which rule. An edge type and a controller may share a name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum RuleName {
    EdgeType(Arc<str>),
    Controller(Arc<str>),
}

impl RuleName {
    pub(crate) fn name(&self) -> &Arc<str> {
        match self {
            Self::EdgeType(name) | Self::Controller(name) => name,
        }
    }

    /// Its kind of rule, in words.
    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Self::EdgeType(_) => "edge type",
            Self::Controller(_) => "controller",
        }
    }
}

impl fmt::Display for RuleName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} `{}`", self.kind(), self.name())
    }
}
