//! What a description says that a field names.
//!
//! Descriptions of references follow a small grammar: "Foo is the name of the Secret that…", "A
//! reference to a ConfigMap or Secret". This reads the noun phrase at its end, and nothing after it,
//! since the rest of a sentence is about other things.

mod clauses;
mod tokens;

use clauses::{contains, is_made};
use tokens::{Token, sentences};

use super::vocabulary::{
    BREAK, COLLECTION, FILLER, KUBERNETES, LINKING, OBJECT, OUTSIDE, REFERRING,
};
use super::words::{is, is_store, split};
use crate::model::Str;

/// How a sentence leads up to a noun.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cue {
    /// "The client secret."
    None,
    /// "A Secret that contains…"
    Container,
    /// "The name of a Secret."
    Name,
    /// "A reference to a Secret."
    Reference,
}

/// A noun phrase that a description gives as what its field is or names.
#[derive(Debug)]
pub(super) struct Noun {
    pub(super) words: Vec<Str>,
    pub(super) cue: Cue,
    /// Whether it is spelt as a kind is.
    pub(super) capitalized: bool,
    /// Whether it is called an object, a resource or Kubernetes'.
    pub(super) marked: bool,
    /// Whether it is called Kubernetes' in so many words.
    pub(super) kubernetes: bool,
    /// Whether it is said to be in a system outside Kubernetes.
    pub(super) outside: bool,
    /// Whether it is said to be created or written.
    pub(super) made: bool,
    /// Whether the field is a key or an entry in it.
    pub(super) entry: bool,
    pub(super) group: Option<Box<str>>,
}

/// The nouns that the first sentences of `description` lead up to.
pub(super) fn nouns(description: &str) -> Vec<Noun> {
    let mut nouns = Vec::new();
    for (index, sentence) in sentences(description).iter().enumerate() {
        let found = read(without_condition(sentence));
        nouns.extend(found.into_iter().filter(|it| index == 0 || it.cue >= Cue::Name));
    }
    nouns
}

/// The nouns that `description` says are selected.
pub(super) fn selected(description: &str) -> Vec<Noun> {
    let mut nouns = Vec::new();
    for sentence in sentences(description).iter().take(2) {
        for (at, token) in sentence.iter().enumerate() {
            let next = sentence.get(at + 1).map_or("", |it| &it.lower);
            let skipped = match (token.lower.as_str(), next) {
                ("query" | "selector" | "selectors", "over" | "for" | "of" | "on") => 2,
                ("select" | "selects" | "selecting" | "filter" | "filters", "which") => 2,
                ("select" | "selects" | "selecting" | "match" | "matches" | "filter", _) => 1,
                _ => continue,
            };
            nouns.extend(read(&sentence[at + skipped..]));
        }
        if nouns.is_empty() {
            nouns = read(sentence);
        }
    }
    nouns
}

/// The words of `description` that are spelt as kinds are.
pub(super) fn mentions(description: &str) -> Vec<&str> {
    let tokens = sentences(description).into_iter().flatten();
    tokens.filter(|it| it.capitalized).map(|it| it.text).collect()
}

/// Those [`mentions`] that are not given as mere examples.
pub(super) fn listed(description: &str) -> Vec<&str> {
    let sentences = sentences(description).into_iter();
    let tokens =
        sentences.flat_map(|it| it.into_iter().take_while(|it| !it.is(&["example", "e.g"])));
    tokens.filter(|it| it.capitalized).map(|it| it.text).collect()
}

/// Which of `secret` and `configmap` occur in `description`, however they are spelt.
pub(super) fn stores(description: &str) -> impl Iterator<Item = &'static str> + use<> {
    let words: Vec<Str> = sentences(description).into_iter().flatten().map(|it| it.lower).collect();
    let occurs = move |store: &&str| {
        words.iter().any(|it| is(it, store)) || words.windows(2).any(|it| is(&it.concat(), store))
    };
    ["secret", "configmap"].into_iter().filter(occurs)
}

/// The kind that `description` gives as a default.
pub(super) fn default_kind(description: &str) -> Option<&str> {
    sentences(description).into_iter().find_map(|sentence| {
        let at = sentence.iter().position(|it| it.lower.starts_with("default"))?;
        let after = sentence[at + 1..].iter().take(4).find(|it| it.capitalized);
        after.map(|it| it.text)
    })
}

/// `sentence` without an opening such as "If set,".
fn without_condition<'s, 'a>(sentence: &'s [Token<'a>]) -> &'s [Token<'a>] {
    let opens = sentence.first().is_some_and(|it| it.is(&["if", "when", "for", "in"]));
    let comma = sentence.iter().position(|it| it.pause).filter(|_| opens);
    comma.map_or(sentence, |at| &sentence[at + 1..])
}

fn read(mut rest: &[Token]) -> Vec<Noun> {
    let (mut cue, mut entry, mut opening) = (Cue::None, false, true);
    loop {
        let (phrase, after) = phrase(rest);
        let head = phrase.last().map_or("", |it| it.lower.as_str());
        let Some(next) = after.first() else { return alternatives(rest, cue, entry) };
        let alone = phrase.iter().rev().skip(1).all(|it| {
            OBJECT.has(&it.lower) || KUBERNETES.has(&it.lower) || it.is(&["name", "namespaced"])
        });
        let mut skipped = 1;
        match (head, next.lower.as_str()) {
            ("name" | "names", "and") if after.get(1).is_some_and(|it| it.is(&["namespace"])) => {
                (cue, skipped) = (Cue::Reference, after.len().min(3));
            }
            ("name" | "names", "of" | "for") if alone => cue = cue.max(Cue::Name),
            ("reference" | "references" | "ref" | "refs" | "pointer", "to" | "of" | "for")
                if alone || next.lower == "to" =>
            {
                cue = Cue::Reference;
            }
            ("key" | "keys" | "entry", "in" | "of" | "within" | "from" | "inside") => entry = true,
            (_, "of") if COLLECTION.has(head) && alone => {}
            ("", "or" | "to") => {}
            (_, verb) if LINKING.has(verb) && (opening || head.is_empty()) => {}
            (_, verb) if REFERRING.has(verb) && (opening || head.is_empty()) => {
                cue = Cue::Reference;
            }
            // The sentence opens with the field's own name, as in "Port: The port to use".
            _ if opening && phrase.len() == 1 && next.is(&["a", "an", "the"]) => {}
            _ => return alternatives(rest, cue, entry),
        }
        (rest, opening) = (&after[skipped..], false);
    }
}

/// The noun phrase at the start of `tokens`, and what follows it.
fn phrase<'s, 'a>(tokens: &'s [Token<'a>]) -> (&'s [Token<'a>], &'s [Token<'a>]) {
    let is_filler = |at: usize| {
        let lists = tokens.get(at + 1).is_some_and(|it| it.is(&["of"]));
        FILLER.has(&tokens[at].lower) && !(lists && COLLECTION.has(&tokens[at].lower))
    };
    let start = (0..tokens.len()).find(|&at| !is_filler(at)).unwrap_or(tokens.len());
    let tokens = &tokens[start..];
    let ends = |at: usize| {
        let (word, next) = (tokens[at].lower.as_str(), tokens.get(at + 1));
        // "Names" and "references" are nouns too.
        let is_verb = REFERRING.has(word)
            && next.is_some_and(|it| match word {
                "names" | "references" => it.is(&["a", "an", "the"]) || it.capitalized,
                _ => true,
            });
        let participle = word.len() > 5
            && (word.ends_with("ing") || word.ends_with("ed"))
            && !tokens[at].capitalized
            && !matches!(word, "binding" | "managed" | "namespaced");
        BREAK.has(word)
            || LINKING.has(word)
            || is_verb
            || at > 0 && (participle || tokens[at - 1].pause)
    };
    tokens.split_at((0..tokens.len()).find(|&at| ends(at)).unwrap_or(tokens.len()))
}

/// The nouns of "a Secret or a ConfigMap", which share the words around them.
fn alternatives(mut rest: &[Token], cue: Cue, entry: bool) -> Vec<Noun> {
    let mut nouns: Vec<Noun> = Vec::new();
    loop {
        let (phrase, after) = phrase(rest);
        nouns.extend(noun(phrase, after, cue, entry));
        let listed = phrase.last().is_some_and(|it| it.pause && it.capitalized);
        rest = match after {
            [next, more @ ..] if next.is(&["or"]) => more,
            [next, ..] if listed && next.capitalized => after,
            _ => break,
        };
    }
    let shared =
        nouns.iter().filter(|it| it.capitalized || it.words.last().is_some_and(|it| is_store(it)));
    let cue = shared.map(|it| it.cue).max().unwrap_or(cue);
    let (marked, made) = (nouns.iter().any(|it| it.marked), nouns.iter().any(|it| it.made));
    nouns.into_iter().map(|noun| Noun { cue: cue.max(noun.cue), marked, made, ..noun }).collect()
}

fn noun(mut phrase: &[Token], after: &[Token], mut cue: Cue, entry: bool) -> Option<Noun> {
    let kubernetes = phrase.iter().any(|it| KUBERNETES.has(&it.lower));
    let mut marked = kubernetes;
    while let [before @ .., last] = phrase {
        match last.lower.as_str() {
            "name" | "names" => cue = cue.max(Cue::Name),
            "reference" | "references" | "ref" | "refs" => cue = Cue::Reference,
            "custom" if marked => {}
            "instance" | "instances" if before.last().is_some_and(|it| it.capitalized) => {}
            word if OBJECT.has(word) => marked = true,
            _ => break,
        }
        phrase = before;
    }
    let head = phrase.last()?;
    let following: Vec<&str> = after.iter().take(12).map(|it| it.lower.as_str()).collect();
    if contains(&following) {
        cue = cue.max(Cue::Container);
    }
    let place = match following[..] {
        ["in" | "inside" | "within" | "on" | "from", ref place @ ..] => {
            &place[..place.len().min(4)]
        }
        _ => &[],
    };
    let place = place.iter().take_while(|it| FILLER.has(it) || !BREAK.has(it));
    marked |= place.clone().any(|it| it.ends_with("namespace") || KUBERNETES.has(it));
    let group = match following[..] {
        ["in", group, "to", "populate", ..] => Some(group),
        _ => head.group,
    };
    Some(Noun {
        words: phrase.iter().flat_map(|it| split(it.text)).collect(),
        cue,
        capitalized: head.capitalized,
        marked,
        kubernetes,
        outside: !marked
            && group.is_none()
            && place.clone().any(|it| OUTSIDE.has(it) || *it == "database"),
        made: is_made(&following),
        entry,
        group: group.map(Box::from),
    })
}
