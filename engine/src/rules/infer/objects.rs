//! Maps with a `name` that may be references, such as `secretRef` or the items of `backendRefs`.

mod kind_field;

use super::clue::{Clue, SURE, Source};
use super::field::{Field, Form, Scope, child, join};
use super::names::{described, described_scope, is_output, is_store};
use super::property::Property;
use super::prose::{self, Cue, Noun};
use super::schema::Site;
use super::vocabulary::{CREDENTIAL, REFERENCE_PARTS};
use super::words::{Stem, Suffix, is, split};

/// How much a map looks like a reference, whatever it names.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    /// It has fields of its own, so its name is likely its own too.
    Definition,
    /// It has little but a name.
    Small,
    Reference,
}

/// The candidate that the `name` of the map at `site` is.
pub(super) fn read(site: &Site) -> Option<Field> {
    let (map, stem) = (site.schema, stem(site));
    let name = map.field("name")?;
    let is_pair = map.has("value") || map.has("valueFrom");
    if site.key.is_empty() || is_pair && !map.has("kind") {
        return None;
    }
    let own = prose::nouns(name.description());
    let outer = [site.description, map.description()].map(prose::nouns);
    let outer: Vec<Noun> = outer.into_iter().flatten().collect();
    let likeness = likeness(map, &stem, &own, &outer);
    let form = match kind_field::read(site, map, "") {
        Some(_) if site.matching => return None,
        Some(kind) => Form::Typed(kind.into()),
        None if map.has("external") || map.field("policy").is_some_and(|it| it.has("resolve")) => {
            Form::Managed
        }
        None => Form::Name,
    };
    let mut clues = key_clues(site, &stem, likeness);
    let bonus = match likeness {
        Likeness::Definition => -1,
        Likeness::Small => 0,
        Likeness::Reference => 2,
    };
    clues.extend(own.iter().filter(|it| !it.entry).map(|noun| described(noun, bonus)));
    if likeness > Likeness::Definition {
        clues.extend(outer.iter().map(|noun| described(noun, bonus.max(1))));
        clues.extend(shape_clues(site, &stem, likeness));
    }
    if likeness == Likeness::Reference {
        let mentions = [name.description(), site.description].map(prose::mentions);
        let mentions =
            mentions.into_iter().flatten().filter(|it| !it.eq_ignore_ascii_case(site.key));
        clues.extend(mentions.take(6).map(|it| Clue::new(&split(it), Source::Mention, 2)));
    }
    let marked = own.iter().chain(&outer).any(|it| it.marked);
    let outside =
        site.outside || is_store(&split(site.parent_key)) || own.iter().any(|it| it.outside);
    if likeness < Likeness::Reference && !marked && (outside || site.matching) {
        clues.iter_mut().for_each(|clue| clue.weight -= 2);
    }
    Some(Field {
        value: "name".into(),
        form,
        scope: match map.string_among(&["namespace"]) {
            Some(key) => Scope::At(key.into()),
            None => described_scope(&[name.description(), site.description].join(" ")),
        },
        optional: map.field("optional").filter(|it| it.is("boolean")).map(|_| "optional".into()),
        makes: is_output(&stem) || own.iter().chain(outer.first()).any(|it| it.made),
        clues,
    })
}

/// The candidate that the map at `site` is, if it only makes sense together with its holder.
pub(super) fn read_wrapped(site: &Site) -> Option<Field> {
    let is_plain = site.schema.fields().len() == 1 && site.schema.string_among(&["name"]).is_some();
    // `{apiVersion, kind, resourceRef: {name}}`
    if matches!(site.key, "resourceRef" | "objectRef" | "ref") && !site.parent.has("name") {
        let is_reference = is_plain || site.schema.has("name") && !site.schema.has("kind");
        let kind = kind_field::read(site, site.parent, "").filter(|_| is_reference)?;
        let inner = child("", site.key);
        let namespace = site.schema.string_among(&["namespace"]);
        return Some(Field {
            value: join(&inner, "name").into(),
            form: Form::Typed(kind.into()),
            scope: namespace.map_or(Scope::Local, |key| Scope::At(join(&inner, key).into())),
            ..Field::default()
        });
    }
    // `vpcRef: {from: {name}}`
    let stem = Stem::of(site.parent_key);
    if site.key == "from" && site.parent.fields().len() == 1 && stem.suffix == Suffix::Ref {
        site.schema.string_among(&["name"])?;
        let namespace = site.schema.string_among(&["namespace"]);
        return Some(Field {
            value: "from.name".into(),
            form: Form::Managed,
            scope: namespace.map_or(Scope::Local, |_| Scope::At("from.namespace".into())),
            clues: vec![Clue::new(&stem.words, Source::Key, SURE)],
            ..Field::default()
        });
    }
    None
}

/// The form of a string such as `issuerName`, which is typed if there is an `issuerKind`.
pub(super) fn form_beside(site: &Site, stem: &Stem) -> Form {
    let prefix = site.key.strip_suffix("Name").unwrap_or(site.key);
    let typed = kind_field::read(site, site.parent, prefix)
        .filter(|_| !stem.words.is_empty() && !site.matching);
    typed.map_or(Form::Name, |kind| Form::Typed(kind.into()))
}

/// The noun in the key of the map at `site`, or in that of its holder if its own has none.
fn stem(site: &Site) -> Stem {
    let mut stem = Stem::of(site.key);
    if stem.words.is_empty() {
        stem.words = Stem::of(site.parent_key).words;
    }
    // As in `secretKeyRef`, `secretKeySelector`, `configMapTargetRef` and `writeSecretToRef`.
    while let [.., noun, last] = &stem.words[..] {
        let is_store = is(noun, "secret") || is(noun, "map") || is(noun, "configmap");
        let is_part =
            matches!(last.as_str(), "key" | "keys" | "target" | "to" | "source" | "value");
        if !(is_store && is_part && !is_output(&stem) || last == "selector" && noun == "key") {
            break;
        }
        stem.words.pop();
    }
    stem
}

fn likeness(map: Property, stem: &Stem, own: &[Noun], outer: &[Noun]) -> Likeness {
    let others =
        map.fields().filter(|(key, _)| !REFERENCE_PARTS.has(key) && !key.ends_with("Key")).count();
    let is_referent = own.iter().any(|it| it.words.last().is_some_and(|word| word == "referent"));
    let is_called_one = outer.first().is_some_and(|it| it.cue == Cue::Reference);
    let is_placed = map.has("namespace") || map.has("key") || map.has("optional");
    if stem.suffix == Suffix::Ref
        || is_referent
        || others <= 2 && is_called_one
        || others <= 1 && is_placed
    {
        Likeness::Reference
    } else if others == 0 || others <= 2 && (is_placed || map.has("port")) {
        Likeness::Small
    } else {
        Likeness::Definition
    }
}

fn key_clues(site: &Site, stem: &Stem, likeness: Likeness) -> Vec<Clue> {
    let weight = match likeness {
        Likeness::Reference if stem.suffix == Suffix::Ref => 5,
        Likeness::Reference => 4,
        Likeness::Small => 3 + i8::from(site.schema.has("port")),
        Likeness::Definition => 1,
    };
    if site.schema.has("resourceClaimName") || site.key == "resourceClaims" {
        return Vec::new();
    }
    let words = match &stem.words[..] {
        [noun @ .., last] if last == "to" && is_output(stem) => noun,
        words => words,
    };
    let mut clues = vec![Clue::new(words, Source::Key, weight)];
    let parent = Stem::of(site.parent_key);
    if likeness == Likeness::Reference
        && ["secret", "map", "configmap"].iter().any(|it| is(parent.head(), it))
    {
        clues.push(Clue::new(&parent.words, Source::Shape, 2));
    }
    clues
}

/// What the parts of a reference say, where its name and description may say nothing.
fn shape_clues(site: &Site, stem: &Stem, likeness: Likeness) -> Vec<Clue> {
    let mut clues = Vec::new();
    let is_credential = CREDENTIAL.has(stem.head());
    if let Some(key) = site.schema.field("key") {
        let nouns = prose::nouns(key.description());
        clues.extend(
            nouns
                .iter()
                .filter(|it| it.entry)
                .map(|it| Clue::new(&it.words, Source::Description, 3)),
        );
        // These are the words of Kubernetes' ConfigMapKeySelector.
        let kind = if key.description() == "The key to select." { "config map" } else { "secret" };
        let is_selector = site
            .schema
            .fields()
            .all(|(key, _)| matches!(key, "name" | "key" | "optional" | "namespace"));
        let weight =
            i8::from(is_selector) + i8::from(CREDENTIAL.has_any(&stem.words) || kind != "secret");
        clues.push(Clue::of(kind, Source::Shape, weight));
    } else if is_credential && likeness == Likeness::Reference {
        clues.push(Clue::of("secret", Source::Shape, 1));
    }
    if stem.words == ["depends", "on"] {
        clues.push(Clue::of("", Source::Order, 2 + likeness as i8));
    }
    clues
}
