//! Why input was refused.

use std::fmt;

/// Input that cannot be taken. It names the cause and the place.
///
/// It never quotes a value from an object, since that could be a Secret's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputError {
    cause: String,
    line: Option<u64>,
    too_large: bool,
}

impl InputError {
    pub(crate) fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), line: None, too_large: false }
    }

    pub(crate) fn limit(cause: impl Into<String>) -> Self {
        Self { too_large: true, ..Self::new(cause) }
    }

    pub(crate) fn at(self, line: u64) -> Self {
        Self { line: Some(line), ..self }
    }

    /// Moves an error in one document to its place in the input, where that starts on `line`.
    pub(crate) fn in_document_at(self, line: u64) -> Self {
        let within = self.line.unwrap_or(1);
        self.at(line + within - 1)
    }

    /// Says which item of a List or array is at fault; `index` counts from zero.
    pub(crate) fn in_item(self, index: usize) -> Self {
        Self { cause: format!("item {}: {}", index + 1, self.cause), ..self }
    }

    /// The cause without the place.
    pub(crate) fn cause(&self) -> &str {
        &self.cause
    }

    /// Whether the input is over a limit of size, rather than malformed.
    pub fn too_large(&self) -> bool {
        self.too_large
    }

    /// The line of the fault, or the first of the document that has it. The first line is 1.
    pub fn line(&self) -> Option<u64> {
        self.line
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        f.write_str(&self.cause)
    }
}

impl std::error::Error for InputError {}
