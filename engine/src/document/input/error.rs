//! Why input was refused.

use wakegraph_protocol::Diagnostic;

/// Input that cannot be taken. It names the cause and the place.
///
/// It never quotes a value from an object, since that could be a Secret's.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{diagnostic}")]
pub struct InputError {
    diagnostic: Box<Diagnostic>,
    too_large: bool,
}

impl InputError {
    pub(crate) fn new(cause: impl Into<String>) -> Self {
        Self { diagnostic: Box::new(cause.into().into()), too_large: false }
    }

    pub(crate) fn limit(cause: impl Into<String>) -> Self {
        Self { too_large: true, ..Self::new(cause) }
    }

    pub(crate) fn at(mut self, line: u64) -> Self {
        self.diagnostic.line = Some(line);
        self
    }

    /// Moves an error in a part of the input down by the `lines` before that part.
    pub(crate) fn below(self, lines: u64) -> Self {
        let within = self.line().unwrap_or(1);
        self.at(lines + within)
    }

    pub(crate) fn in_document(mut self, number: u64) -> Self {
        self.diagnostic.document = Some(number);
        self
    }

    /// Says which item of a List or array is at fault; `index` counts from zero.
    pub(crate) fn in_item(mut self, index: usize) -> Self {
        if let Some(inner) = self.diagnostic.item.replace(index as u64 + 1) {
            self.diagnostic.message.insert_str(0, &format!("item {inner}: "));
        }
        self
    }

    /// The cause without the place.
    pub(crate) fn cause(&self) -> &str {
        &self.diagnostic.message
    }

    /// Whether the input is over a limit of size, rather than malformed.
    pub fn too_large(&self) -> bool {
        self.too_large
    }

    /// The line of the fault, or the first of the document that has it. The first line is 1.
    pub fn line(&self) -> Option<u64> {
        self.diagnostic.line
    }
}

impl From<InputError> for Diagnostic {
    fn from(error: InputError) -> Self {
        *error.diagnostic
    }
}
