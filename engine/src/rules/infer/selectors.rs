//! Fields that may be label selectors over other objects.

use super::clue::{Clue, Source};
use super::field::{Field, Form, Scope, child};
use super::property::Property;
use super::prose;
use super::site::Site;
use super::words::{is, split};
use crate::model::Str;

/// The candidate that the field at `site` is.
pub(super) fn read(site: &Site) -> Option<Field> {
    let (step, selector) = match site.schema.element() {
        Some(("[]", item)) => ("[]", item),
        _ => ("", site.schema),
    };
    let is_map = || selector.element().is_some_and(|(step, it)| step == ".*" && it.is("string"));
    let labels = match () {
        () if is_label_selector(selector) => step.to_owned(),
        // The other fields of such a map are not part of a LabelSelector.
        () if selector.has("matchLabels") && !selector.has("kind") => format!("{step}.matchLabels"),
        () if site.key.ends_with("elector") && is_map() => step.to_owned(),
        () => return None,
    };
    let noun = noun(site.key);
    let is_namespaces = noun.last().is_some_and(|it| is(it, "namespace"));
    let is_own = noun.is_empty()
        && ["template", "accessModes", "signerName", "ports", "minAvailable"]
            .iter()
            .any(|it| site.parent.has(it));
    let is_scheduling =
        noun.last().is_some_and(|it| it == "node") && (is_map() || site.parent.has("tolerations"));
    if is_own || is_scheduling || site.matching || is_namespaces && has_partner(site, &noun) {
        return None;
    }
    let mut clues = vec![Clue::new(&noun, Source::Key, 5)];
    if noun.is_empty() {
        clues = vec![Clue::new(&split(site.parent_key), Source::Key, 3)];
    }
    for noun in prose::selected(site.description) {
        let weight = 4 + i8::from(noun.capitalized || noun.marked);
        clues.push(Clue {
            group: noun.group,
            ..Clue::new(&noun.words, Source::Description, weight)
        });
    }
    Some(Field {
        value: child("", site.key).into(),
        form: Form::Selector(labels.into()),
        scope: if is_namespaces { Scope::Local } else { scope(site, &noun) },
        clues,
        ..Field::default()
    })
}

fn is_label_selector(it: Property) -> bool {
    it.fields().len() > 0
        && it.fields().all(|(key, _)| matches!(key, "matchLabels" | "matchExpressions"))
}

/// What `podLabelSelector` selects.
fn noun(key: &str) -> Vec<Str> {
    let mut words = split(key);
    words.retain(|word| !is(word, "selector") && !is(word, "label") && word != "match");
    words
}

/// Whether the namespace selector at `site`, which selects `noun`, says where another one looks.
fn has_partner(site: &Site, noun: &[Str]) -> bool {
    let prefix = &noun[..noun.len() - 1];
    site.parent.fields().any(|(key, it)| {
        key != site.key && it.has("matchLabels") && self::noun(key).starts_with(prefix)
    })
}

fn scope(site: &Site, noun: &[Str]) -> Scope {
    let own = [noun, &["namespace".into()]].concat();
    let mut siblings: Vec<_> =
        site.parent.fields().filter(|(key, _)| key.contains("amespace")).collect();
    siblings.retain(|(key, _)| {
        let words = self::noun(key);
        words == own
            || matches!(&words[..], [only] if is(only, "namespace"))
            || key.starts_with("allowCross")
    });
    match siblings.iter().max_by_key(|(key, _)| self::noun(key) == own) {
        Some((key, it)) if is_label_selector(*it) => Scope::At(child("", key).into()),
        Some(_) => Scope::Anywhere,
        None => Scope::Local,
    }
}
