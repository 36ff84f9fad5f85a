//! Strings that may be names, such as `secretName` or the items of `configMaps`.

use super::clue::{Clue, Source};
use super::field::{Field, Scope, child};
use super::objects;
use super::prose::{self, Cue, Noun};
use super::schema::Site;
use super::vocabulary::{CREDENTIAL, OUTSIDE, VALUE};
use super::words::{Stem, Suffix, is, split};
use crate::model::Str;

/// The candidate that the string at `site` is.
pub(super) fn read(site: &Site) -> Option<Field> {
    let stem = Stem::of(site.key);
    let is_value = stem.suffix == Suffix::None && VALUE.has(stem.head());
    let is_data = site.step == ".*" && stem.suffix == Suffix::None;
    if is_data || site.matching && stem.suffix == Suffix::None || has_reference_twin(site, &stem) {
        return None;
    }
    let nouns: Vec<Noun> =
        prose::nouns(site.description).into_iter().filter(|it| !it.entry).collect();
    let mut clues = if is_value { Vec::new() } else { key_clues(site, &stem, &nouns) };
    let bonus = match stem.suffix {
        Suffix::Ref => 1,
        _ if is_value => -2,
        _ => 0,
    };
    clues.extend(nouns.iter().map(|noun| described(noun, bonus)));
    for clue in &mut clues {
        clue.weight -= doubt(site, &stem, clue, &nouns);
    }
    let is_scalar = site.step.is_empty();
    let namespace = namespace_key(site, &stem);
    Some(Field {
        value: if is_scalar { child("", site.key).into() } else { ".".into() },
        form: if is_scalar { objects::form_beside(site, &stem) } else { Default::default() },
        scope: match namespace {
            Some(key) if is_scalar => Scope::At(child("", key).into()),
            Some(_) => Scope::Anywhere,
            None => described_scope(site.description),
        },
        optional: (is_scalar && site.parent.field("optional").is_some_and(|it| it.is("boolean")))
            .then(|| "optional".into()),
        makes: is_output(&stem) || nouns.first().is_some_and(|it| it.made),
        clues,
    })
}

/// The clue that a description's `noun` gives.
pub(super) fn described(noun: &Noun, bonus: i8) -> Clue {
    let cue = match noun.cue {
        Cue::None => -1,
        Cue::Container => 1,
        Cue::Name => 2,
        Cue::Reference => 3,
    };
    let weight = cue + i8::from(noun.capitalized) + i8::from(noun.marked) + bonus;
    Clue { group: noun.group.clone(), ..Clue::new(&noun.words, Source::Description, weight) }
}

/// Whether the field's name says that the source writes to its target.
pub(super) fn is_output(stem: &Stem) -> bool {
    stem.words.first().is_some_and(|it| it == "write") && stem.words.iter().any(|it| it == "to")
}

/// Where a description says that an object is, if no field says so.
pub(super) fn described_scope(description: &str) -> Scope {
    let text = description[..description.floor_char_boundary(1000)].to_ascii_lowercase();
    let text = text.replace(['<', '>', '{', '}', '`'], "").replace('\n', " ");
    let elsewhere = [
        "operator namespace",
        "operator's namespace",
        "controller namespace",
        "controller's namespace",
        "namespace as the operator",
        "namespace of the operator",
        "namespace as the controller",
    ];
    if text.contains("namespace/") {
        Scope::Prefixed
    } else if elsewhere.iter().any(|it| text.contains(it)) {
        Scope::Anywhere
    } else {
        Scope::Local
    }
}

fn key_clues(site: &Site, stem: &Stem, nouns: &[Noun]) -> Vec<Clue> {
    let weight = match stem.suffix {
        Suffix::Ref => 4,
        Suffix::Name => 3,
        Suffix::None => 2,
    };
    let has_port = site.parent.has("port") || site.parent.has("servicePort");
    let weight = weight
        + i8::from(site.is_top_level() && stem.suffix == Suffix::None)
        + i8::from(namespace_key(site, stem).is_some() || has_port && stem.head() == "service");
    let mut clues = vec![Clue::new(&stem.words, Source::Key, weight)];
    let parent = Stem::of(site.parent_key);
    let head = Str::from(stem.head());
    match stem.head() {
        // `storage.className` and `secretRef.objectName` leave the kind to their holder.
        "class" => clues.push(Clue::new(&[parent.words, vec![head]].concat(), Source::Key, weight)),
        "object" | "resource" | "" if stem.suffix != Suffix::None => {
            clues.push(Clue::new(&parent.words, Source::Key, weight - 1));
        }
        "claim"
            if stem.words[0] == "existing"
                || parent.words.iter().any(|it| it == "volume" || it == "pvc") =>
        {
            clues.push(Clue::of("persistent volume claim", Source::Key, weight));
        }
        _ if stem.suffix != Suffix::None && nouns.is_empty() && head.starts_with("cred") => {
            clues.push(Clue::of("secret", Source::Shape, 1));
        }
        _ if parent.head() == "secrets"
            && nouns.is_empty()
            && site.parent_description.is_empty() =>
        {
            // In `secrets: {users: …, tls: …}`, each field names one. An item of a list is a Secret itself.
            let is_table =
                !site.parent_is_element && site.parent.fields().all(|(_, it)| it.is("string"));
            clues.extend(is_table.then(|| Clue::of("secret", Source::Key, 1)));
        }
        _ => {}
    }
    clues
}

/// How much the surroundings of a string speak against `clue`.
fn doubt(site: &Site, stem: &Stem, clue: &Clue, nouns: &[Noun]) -> i8 {
    let marked = nouns.iter().any(|it| it.marked) || site.description.contains("same namespace");
    if marked {
        return 0;
    }
    let named = stem.suffix != Suffix::None || nouns.iter().any(|it| it.cue >= Cue::Container);
    let parent = split(site.parent_key);
    let around =
        OUTSIDE.has_any(&parent) || site.parent.fields().any(|(key, _)| key.starts_with("bucket"));
    let mut doubt = 0;
    if nouns.first().is_some_and(|it| it.outside) {
        doubt += 3;
    }
    if clue.ends_in("secret") {
        let is_bare = clue.phrase == "secret" || clue.is_literal_secret();
        let is_explained = !nouns.is_empty() && !nouns.iter().any(|it| it.capitalized);
        let beside_key = site.parent.has("key") && site.parent.fields().len() <= 3;
        if !named && is_bare && !beside_key {
            doubt += if clue.is_literal_secret() || is_explained { 3 } else { 1 };
        }
        let holds_credentials = nouns.iter().any(|it| it.cue == Cue::Container)
            || CREDENTIAL.has_any(&stem.words[..stem.words.len().saturating_sub(1)]);
        if is_store(&parent)
            || clue.source == Source::Description && clue.is_outside() && !holds_credentials
        {
            doubt += 2;
        }
        doubt += i8::from(site.outside);
    } else if clue.is_outside() || nouns.iter().any(|it| OUTSIDE.has_any(&it.words)) || site.outside
    {
        doubt += 3;
    } else if around && (stem.suffix == Suffix::None || clue.ends_in("class")) {
        doubt += 2;
    }
    doubt
}

/// Whether a field with these words configures a store of secrets outside Kubernetes.
pub(super) fn is_store(words: &[Str]) -> bool {
    matches!(words, [.., a, b] if is(a, "secret") && b == "manager" || a == "key" && b == "vault")
}

/// Whether a sibling such as `vpcRef` or `vpcIdSelector` fills this string with an outside
/// identifier.
fn has_reference_twin(site: &Site, stem: &Stem) -> bool {
    let singular = site.key.strip_suffix('s').unwrap_or(site.key);
    let has = |base: &str, suffix: &str| {
        site.parent.field(&format!("{base}{suffix}")).is_some_and(|it| !it.is("string"))
    };
    let is_secret = is(stem.head(), "secret") && stem.suffix == Suffix::Name;
    !is_secret && (has(site.key, "Ref") || has(singular, "Refs") || has(site.key, "SecretRef"))
}

/// The sibling that gives the namespace for the name at `site`.
fn namespace_key<'a>(site: &Site<'a>, stem: &Stem) -> Option<&'a str> {
    let mut keys =
        site.parent.fields().filter(|(key, it)| key.ends_with("amespace") && it.is("string"));
    let own = keys.find(|(key, _)| {
        let words = split(key);
        words.len() > 1 && stem.words.ends_with(&words[..words.len() - 1])
    });
    let is_only_name =
        !site.parent.has("name") && site.parent.fields().len() <= 5 && site.parent_key != "spec";
    own.map(|(key, _)| key).or(site.parent.string_among(&["namespace"]).filter(|_| is_only_name))
}
