//! Identifiers and prose as lists of lower-case words.

use crate::model::Str;

/// The words of `tlsCASecretRef`, `pod_secret` or `IPAddressClaim`.
pub(super) fn split(identifier: &str) -> Vec<Str> {
    let mut words = Vec::new();
    for part in identifier.split(|c: char| !c.is_ascii_alphanumeric()) {
        let bytes = part.as_bytes();
        let mut start = 0;
        for at in 1..=bytes.len() {
            if at == bytes.len() || starts_word(bytes, at) {
                words.push(Str::from(&part[start..at]).to_ascii_lowercase());
                start = at;
            }
        }
    }
    words
}

fn starts_word(bytes: &[u8], at: usize) -> bool {
    let lower = |at| bytes.get(at).is_some_and(u8::is_ascii_lowercase);
    // The last capital of `PVCs` does not start a word, but that of `CASecret` does.
    let plural = bytes.get(at + 1) == Some(&b's') && !lower(at + 2);
    bytes[at].is_ascii_uppercase()
        && (!bytes[at - 1].is_ascii_uppercase() || lower(at + 1) && !plural)
}

/// `word`, and then each word of which it may be the plural.
pub(super) fn singulars(word: &str) -> impl Iterator<Item = Str> {
    let endings = [("", ""), ("s", ""), ("es", ""), ("ies", "y")].into_iter();
    endings.filter_map(move |(plural, singular)| {
        Some(Str::from(word.strip_suffix(plural)?) + singular)
    })
}

/// Whether `word` is `singular` or its plural.
pub(super) fn is(word: &str, singular: &str) -> bool {
    singulars(word).any(|it| it == singular)
}

/// Whether `word` ends the name of one of the two kinds that have keys.
pub(super) fn is_store(word: &str) -> bool {
    ["secret", "map", "configmap"].iter().any(|it| is(word, it))
}

/// What the last word of a field's name says that its value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Suffix {
    None,
    /// As in `secretName`.
    Name,
    /// As in `secretRef`.
    Ref,
}

/// A field's name, as a noun and the suffix that follows it.
#[derive(Debug)]
pub(super) struct Stem {
    pub(super) words: Vec<Str>,
    pub(super) suffix: Suffix,
}

impl Stem {
    pub(super) fn of(key: &str) -> Self {
        let mut words = split(key);
        let mut suffix = Suffix::None;
        if let Some(last) = words.last_mut() {
            let glued = last.strip_suffix("name").or(last.strip_suffix("ref"));
            if let Some(noun @ ("secret" | "configmap")) = glued {
                (*last, suffix) = (noun.into(), Suffix::Name);
            }
        }
        while let Some(last) = words.last() {
            suffix = match (last.as_str(), suffix) {
                ("ref" | "refs" | "reference" | "references", _) => Suffix::Ref,
                ("name" | "names", Suffix::None) => Suffix::Name,
                ("name" | "names" | "object" | "resource" | "cr", Suffix::Ref | Suffix::Name)
                    if words.len() > 1 =>
                {
                    suffix
                }
                _ => break,
            };
            words.pop();
        }
        Self { words, suffix }
    }

    /// Without the last word of `vpcId` or `roleArn`.
    pub(super) fn without_identifier(mut self) -> Self {
        if self.words.len() > 1
            && matches!(self.head(), "id" | "ids" | "identifier" | "identifiers" | "arn" | "arns")
        {
            self.words.pop();
        }
        self
    }

    /// The last word, which is the noun that the others qualify.
    pub(super) fn head(&self) -> &str {
        self.words.last().map_or("", Str::as_str)
    }
}
