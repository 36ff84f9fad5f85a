//! Why rules are refused.

use wakegraph_protocol::Diagnostic;

use crate::model::RuleName;

/// Why a change of rules was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RuleError {
    /// The body has a mistake.
    #[error("{0}")]
    Invalid(Diagnostic),
    /// No rule has that name.
    #[error("{0}")]
    NotFound(String),
    /// The edge type is in use, or built in.
    #[error("{0}")]
    Conflict(String),
}

/// Something to say about a line of a body: a mistake or a warning.
#[derive(Debug)]
pub(super) struct Remark {
    pub(super) document: Option<u64>,
    pub(super) line: u64,
    pub(super) text: String,
}

impl Remark {
    pub(super) fn new(line: u64, text: impl Into<String>) -> Self {
        Self { document: None, line, text: text.into() }
    }

    pub(super) fn in_document(self, number: u64) -> Self {
        Self { document: Some(number), ..self }
    }

    /// Says which rule this is about.
    pub(super) fn about(&self, rule: &RuleName) -> Self {
        Self { text: format!("{rule}: {}", self.text), ..*self }
    }
}

impl From<Remark> for Diagnostic {
    fn from(Remark { document, line, text }: Remark) -> Self {
        let mut diagnostic = Self::from(text);
        (diagnostic.document, diagnostic.line) = (document, Some(line));
        diagnostic
    }
}

impl From<Remark> for RuleError {
    fn from(mistake: Remark) -> Self {
        Self::Invalid(mistake.into())
    }
}

impl From<RuleError> for Diagnostic {
    fn from(error: RuleError) -> Self {
        match error {
            RuleError::Invalid(mistake) => mistake,
            RuleError::NotFound(message) | RuleError::Conflict(message) => message.into(),
        }
    }
}

/// Says that `word` is no known `what`, and which of `known` was likely meant, if any is close.
pub(super) fn unknown<'a>(
    what: &str,
    word: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> String {
    match likely(word, known) {
        Some(meant) => format!("unknown {what} `{word}`; did you mean `{meant}`?"),
        None => format!("unknown {what} `{word}`"),
    }
}

/// Like [`unknown`], for choices few enough to list when none is close.
pub(super) fn not_among(what: &str, word: &str, choices: &[&str]) -> String {
    let message = unknown(what, word, choices.iter().copied());
    match likely(word, choices.iter().copied()) {
        Some(_) => message,
        None => format!("{message}; expected `{}`", choices.join("`, `")),
    }
}

fn likely<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // No name is longer, and the comparison takes the product of the lengths.
    const LONGEST: usize = 80;
    let word = word.chars().take(LONGEST).collect::<String>().to_lowercase();
    let likeness = |name: &str| strsim::normalized_damerau_levenshtein(&word, &name.to_lowercase());
    let scored = known.into_iter().map(|name| (likeness(name), name));
    scored.filter(|(score, _)| *score >= 0.6).max_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1)
}
