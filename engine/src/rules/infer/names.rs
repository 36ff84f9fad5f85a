//! Strings that may be names, such as `secretName` or the items of `configMaps`.

mod doubt;

use doubt::doubt;
pub(super) use doubt::is_secret_store;

use super::clue::{Clue, Source};
use super::field::{Field, Scope, child};
use super::prose::{self, Cue, Noun};
use super::site::Site;
use super::vocabulary::{SERVICE_ROLE, VALUE, VOLUME};
use super::words::{Stem, Suffix, is, is_store, split};
use super::{embedded, objects};
use crate::model::Str;

/// The candidate that the string at `site` is.
pub(super) fn read(site: &Site) -> Option<Field> {
    let stem = Stem::of(site.key);
    // The noun of `timeoutForControlPlane` comes first.
    let noun = stem
        .words
        .split(|it| matches!(it.as_str(), "for" | "per" | "of"))
        .next()
        .and_then(<[_]>::last);
    let is_value = stem.suffix == Suffix::None && noun.is_some_and(|it| VALUE.has(it));
    let is_inline = stem.words.first().is_some_and(|it| it == "inline");
    let is_data = (site.step == ".*" || is_inline) && stem.suffix == Suffix::None;
    let is_part =
        matches!(stem.head(), "namespace" | "key" | "external") && stem.suffix == Suffix::None;
    if is_data
        || is_part
        || site.closed && !embedded::is_name_in_closed(site.key)
        || site.matching && stem.suffix == Suffix::None
        || has_reference_twin(site, &stem)
    {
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
    let weight = cue
        + i8::from(noun.capitalized)
        + i8::from(noun.marked)
        + i8::from(noun.kubernetes)
        + bonus;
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
    let weight = weight
        + i8::from(site.is_top_level() && stem.suffix == Suffix::None)
        + i8::from(namespace_key(site, stem).is_some())
        + if stem.head() == "service" { service_signs(site, stem) } else { 0 };
    let mut clues = vec![Clue::new(&stem.words, Source::Key, weight)];
    let parent = Stem::of(site.parent_key);
    let head = Str::from(stem.head());
    match stem.head() {
        // `storage.className` and `secretRef.objectName` leave the kind to their holder.
        "class" if stem.words.len() == 1 || stem.suffix == Suffix::Name => {
            let weight = weight.min(2);
            clues.push(Clue::new(&[parent.words, vec![head]].concat(), Source::Key, weight));
        }
        "object" | "resource" | "" if stem.suffix != Suffix::None && is_store(parent.head()) => {
            clues.push(Clue::new(&parent.words, Source::Key, 2));
        }
        "claim"
            if site.parent.has("readOnly")
                || VOLUME.has_any(&stem.words)
                || VOLUME.has_any(&parent.words) =>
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

/// How much speaks for a `service` being a Service, rather than one of gRPC or in a trace.
fn service_signs(site: &Site, stem: &Stem) -> i8 {
    if site.parent_key == "grpc"
        || ["tracing", "traces", "elemetry"].iter().any(|it| site.description.contains(it))
    {
        return -2;
    }
    let has_port =
        site.parent.has("servicePort") || site.parent.has("port") && !site.parent.has("host");
    let has_role = matches!(&stem.words[..], [role, _] if SERVICE_ROLE.has(role));
    let is_described =
        ["StatefulSet", "headless", "ClusterIP"].iter().any(|it| site.description.contains(it));
    2 * i8::from(has_port || has_role || is_described)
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
