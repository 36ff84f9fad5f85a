//! Strings that only look like names: a cloud's secret, a password, a database's user.

use crate::model::Str;
use crate::rules::infer::clue::{Clue, Source};
use crate::rules::infer::prose::{Cue, Noun};
use crate::rules::infer::site::Site;
use crate::rules::infer::vocabulary::{CREDENTIAL, KUBERNETES_FIELDS, NOT_A_NAME, OUTSIDE};
use crate::rules::infer::words::{Stem, Suffix, is, split};

/// How much the surroundings of the string at `site` speak against `clue`. Its description leads
/// up to `nouns`.
pub(super) fn doubt(site: &Site, stem: &Stem, clue: &Clue, nouns: &[Noun]) -> i8 {
    let is_marked = nouns.iter().any(|it| it.marked) || site.description.contains("same namespace");
    let is_value =
        |it: &Noun| it.cue == Cue::None && it.words.last().is_some_and(|it| NOT_A_NAME.has(it));
    if !is_marked && stem.suffix == Suffix::None && nouns.first().is_some_and(is_value) {
        return 3;
    }
    let is_config_map = clue.is_store() && !clue.ends_in("secret");
    if is_marked || is_config_map || KUBERNETES_FIELDS.has(site.key) && !site.is_forwarded {
        return 0;
    }
    let elsewhere = 3 * i8::from(nouns.first().is_some_and(|it| it.outside));
    elsewhere
        + if clue.ends_in("secret") {
            of_secret(site, stem, clue, nouns)
        } else {
            of_other(site, stem, clue, nouns)
        }
}

/// Secrets often hold the credentials for a cloud, so a cloud's name nearby means little.
fn of_secret(site: &Site, stem: &Stem, clue: &Clue, nouns: &[Noun]) -> i8 {
    let is_named = stem.suffix != Suffix::None || nouns.iter().any(|it| it.cue >= Cue::Container);
    let is_beside_key = site.parent.has("key") && site.parent.fields().len() <= 3;
    let is_explained = !nouns.is_empty() && !nouns.iter().any(|it| it.capitalized);
    let as_value = match () {
        () if is_named || is_beside_key => 0,
        () if clue.is_literal_secret()
            || clue.phrase == "secret" && site.parent.has("clientId") =>
        {
            3
        }
        () if clue.phrase == "secret" => 1 + 2 * i8::from(is_explained),
        () => 0,
    };
    let holds_credentials = nouns.iter().any(|it| it.cue == Cue::Container)
        || stem.words.split_last().is_some_and(|(_, qualifiers)| CREDENTIAL.has_any(qualifiers));
    let is_foreign = is_secret_store(&split(site.parent_key))
        || is_secret_store(&stem.words[..stem.words.len().saturating_sub(1)])
        || clue.source == Source::Description && clue.is_outside() && !holds_credentials;
    as_value + 3 * i8::from(is_foreign || site.is_forwarded) + i8::from(site.outside)
}

fn of_other(site: &Site, stem: &Stem, clue: &Clue, nouns: &[Noun]) -> i8 {
    if stem.suffix == Suffix::Ref && !site.outside {
        return 0;
    }
    if site.outside || clue.is_outside() || nouns.iter().any(|it| OUTSIDE.has_any(&it.words)) {
        return 3;
    }
    let is_near_cloud = OUTSIDE.has_any(&split(site.parent_key))
        || site.parent.string_among(&["bucket", "bucketName"]).is_some();
    2 * i8::from(is_near_cloud && (stem.suffix == Suffix::None || clue.ends_in("class")))
}

/// Whether a field with these words configures a store of secrets outside Kubernetes.
pub(in crate::rules::infer) fn is_secret_store(words: &[Str]) -> bool {
    matches!(words, [.., a, b] if is(a, "secret") && b == "manager" || a == "key" && b == "vault")
}
