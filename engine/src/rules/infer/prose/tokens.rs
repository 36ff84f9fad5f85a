//! A description as sentences of words.

use crate::model::Str;

/// Descriptions say what a field is first, and then go into details.
const MAX_SENTENCES: usize = 4;
const MAX_BYTES: usize = 600;

/// One word.
pub(super) struct Token<'a> {
    pub(super) text: &'a str,
    pub(super) lower: Str,
    /// Whether it starts with a capital that the start of a sentence does not explain.
    pub(super) capitalized: bool,
    /// Whether punctuation follows it.
    pub(super) pause: bool,
    /// The group in `example.com/Widget`.
    pub(super) group: Option<&'a str>,
}

impl<'a> Token<'a> {
    fn new(text: &'a str, opens_sentence: bool) -> Self {
        let has_capital = |text: &str| text.contains(|c: char| c.is_ascii_uppercase());
        let capitalized = text.starts_with(|c: char| c.is_ascii_uppercase())
            && (!opens_sentence || has_capital(&text[1..]));
        let lower = Str::from(text).to_ascii_lowercase();
        Self { text, lower, capitalized, pause: false, group: None }
    }

    pub(super) fn is(&self, any_of: &[&str]) -> bool {
        any_of.contains(&self.lower.as_str())
    }
}

/// The first sentences of `description`, without links and asides in parentheses.
pub(super) fn sentences(description: &str) -> Vec<Vec<Token<'_>>> {
    let description = &description[..description.floor_char_boundary(MAX_BYTES)];
    let (mut all, mut sentence, mut aside) = (Vec::new(), Vec::new(), false);
    for raw in description.split_whitespace() {
        aside |= raw.starts_with('(');
        if !aside && !raw.contains("://") {
            push(&mut sentence, raw);
        }
        aside &= !raw.contains(')');
        let ends = raw.ends_with(['.', ';']) && !matches!(raw, "e.g." | "i.e.");
        if ends && !aside && !sentence.is_empty() {
            all.push(std::mem::take(&mut sentence));
            if all.len() == MAX_SENTENCES {
                return all;
            }
        }
    }
    all.extend(Some(sentence).filter(|it| !it.is_empty()));
    all
}

fn push<'a>(sentence: &mut Vec<Token<'a>>, raw: &'a str) {
    let word = raw.trim_matches(|c: char| !c.is_ascii_alphanumeric());
    let word = word.strip_suffix("(s").unwrap_or(word);
    let (group, word) = match word.split_once('/') {
        Some((group, kind)) if group.contains('.') => (Some(group), kind),
        _ => (None, word),
    };
    for (index, part) in word.split('/').filter(|it| !it.is_empty()).enumerate() {
        if index > 0 {
            sentence.push(Token::new("or", false));
        }
        // Go's `corev1.Secret` names a kind too.
        let part = match part.split_once('.') {
            Some((package, kind)) if package.ends_with("v1") => kind,
            _ => part,
        };
        sentence.push(Token { group, ..Token::new(part, sentence.is_empty()) });
    }
    if let Some(last) = sentence.last_mut() {
        last.pause |= raw.ends_with([',', ':']) || word.is_empty();
    }
}
