//! Why an answer may be incomplete.

use serde::{Deserialize, Serialize};

/// Why a kind is listed in `blind`.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum BlindReason {
    /// Its watch is listing, failing or forbidden.
    #[default]
    NotInSync,
    /// It is not watched.
    NotWatched,
    /// Its cluster cannot be reached, or is no longer watched.
    Disconnected,
    /// It is watched only in some namespaces.
    Namespace,
    /// It has objects, or may have, and no rule says what they refer to.
    UnknownReferences,
    /// A reason that this version does not know.
    #[serde(other)]
    Unknown,
}
