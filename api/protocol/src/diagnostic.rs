//! A mistake or a warning, with its position in a request's body.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A mistake or a warning, with its position in a request's body. All positions count from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Diagnostic {
    /// The cause, without the position.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// Which JSON value or YAML document of the body. Empty ones are not counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub document: Option<u64>,
    /// The line of the body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    /// Which item, if the document is a List or an array of objects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item: Option<u64>,
    /// For something that is given twice, the line of the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_line: Option<u64>,
}

impl From<String> for Diagnostic {
    fn from(message: String) -> Self {
        Self { message, ..Self::default() }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.line.map_or(Ok(()), |line| write!(f, "line {line}: "))?;
        self.item.map_or(Ok(()), |item| write!(f, "item {item}: "))?;
        f.write_str(&self.message)?;
        self.first_line.map_or(Ok(()), |line| write!(f, ", first on line {line}"))
    }
}
