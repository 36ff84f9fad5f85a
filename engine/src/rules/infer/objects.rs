//! Maps with a `name` that may be references, such as `secretRef` or the items of `backendRefs`.

mod kind_field;

use super::clue::{Clue, SURE, Source};
use super::field::{Field, Form, KindField, Scope, child, join};
use super::names::{described, described_scope, is_output, is_secret_store};
use super::property::Property;
use super::prose::{self, Cue, Noun};
use super::site::Site;
use super::vocabulary::{CREDENTIAL, REFERENCE_PARTS};
use super::words::{Stem, Suffix, is_store, split};

/// How much a map looks like a reference, whatever it names.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    /// It has fields of its own, so its name is likely its own too.
    Definition,
    /// It has little but a name.
    Small,
    /// It has a namespace or a key too.
    Placed,
    /// It is called a reference, or has the markers of one.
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
        Some(kind) if is_object_kind(&kind, map, likeness) => Form::Typed(kind.into()),
        _ if map.has("external") || map.field("policy").is_some_and(|it| it.has("resolve")) => {
            Form::Managed
        }
        _ => Form::Name,
    };
    let stem = if form == Form::Managed { stem.without_identifier() } else { stem };
    let mut clues = key_clues(site, &stem, likeness);
    let bonus = match likeness {
        Likeness::Definition => -1 - i8::from(site.key == "spec"),
        Likeness::Small => 0,
        Likeness::Placed | Likeness::Reference => 2,
    };
    clues.extend(own.iter().filter(|it| !it.entry).map(|noun| described(noun, bonus)));
    if likeness > Likeness::Definition {
        clues.extend(outer.iter().map(|noun| described(noun, bonus.max(1))));
        clues.extend(shape_clues(site, &stem, likeness));
    }
    if likeness == Likeness::Reference {
        let mentions = [name.description(), site.description]
            .map(|it| prose::mentions(it.split(". ").next().unwrap_or(it)));
        let mentions =
            mentions.into_iter().flatten().filter(|it| !it.eq_ignore_ascii_case(site.key));
        clues.extend(mentions.take(6).map(|it| Clue::new(&split(it), Source::Mention, 2)));
    }
    let marked = own.iter().chain(&outer).any(|it| it.marked);
    let outside =
        site.outside || is_secret_store(&split(site.parent_key)) || own.iter().any(|it| it.outside);
    if likeness < Likeness::Placed && !marked && (outside || site.matching) {
        clues.iter_mut().for_each(|clue| clue.weight -= 3);
    }
    if is_key_selector(map) && form == Form::Name {
        clues.retain(Clue::is_store);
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
            clues: vec![Clue::new(&stem.without_identifier().words, Source::Key, SURE + 1)],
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
        let is_part =
            matches!(last.as_str(), "key" | "keys" | "target" | "to" | "source" | "value");
        if !(is_store(noun) && is_part && !is_output(&stem) || last == "selector" && noun == "key")
        {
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
    let is_placed =
        map.string_among(&["namespace", "key"]).is_some() || map.has("optional") && others == 0;
    if stem.suffix == Suffix::Ref
        || is_referent
        || others <= 2 && is_called_one
        || others == 0 && map.is_atomic()
    {
        Likeness::Reference
    } else if others <= 1 && is_placed {
        Likeness::Placed
    } else if others == 0 || others <= 2 && (is_placed || map.has("port")) {
        Likeness::Small
    } else {
        Likeness::Definition
    }
}

fn key_clues(site: &Site, stem: &Stem, likeness: Likeness) -> Vec<Clue> {
    let weight = match likeness {
        Likeness::Reference if stem.suffix == Suffix::Ref => 5,
        Likeness::Placed | Likeness::Reference => 4,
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
    if likeness >= Likeness::Placed && is_store(parent.head()) {
        clues.push(Clue::new(&parent.words, Source::Shape, 2));
    }
    clues
}

/// What the parts of a reference say, where its name and description may say nothing.
fn shape_clues(site: &Site, stem: &Stem, likeness: Likeness) -> Vec<Clue> {
    let mut clues = Vec::new();
    let is_reference = likeness == Likeness::Reference;
    if let Some(key) = site.schema.field("key").filter(|it| it.is("string")) {
        let entries = prose::nouns(key.description()).into_iter().filter(|it| it.entry);
        clues.extend(entries.map(|it| Clue::new(&it.words, Source::Description, 3)));
        // These are the words of Kubernetes' ConfigMapKeySelector.
        if key.description() == "The key to select." {
            clues.push(Clue::of("config map", Source::Shape, 3));
        } else if is_key_selector(site.schema) {
            let is_confirmed = is_reference || CREDENTIAL.has_any(&stem.words);
            clues.push(Clue::of("secret", Source::Shape, 1 + i8::from(is_confirmed)));
        }
    } else if CREDENTIAL.has(stem.head())
        && (likeness >= Likeness::Placed
            || site.schema.fields().len() == 1 && stem.head().starts_with("cred"))
    {
        clues.push(Clue::of("secret", Source::Shape, 1));
    }
    if likeness >= Likeness::Placed {
        let weight = 1 + i8::from(is_reference) + i8::from(is_key_selector(site.schema));
        clues.extend(
            prose::stores(site.description).map(|it| Clue::of(it, Source::Mention, weight)),
        );
    }
    // As in `configMapFile`.
    if let Some(at) =
        stem.words.iter().position(|it| is_store(it)).filter(|_| is_key_selector(site.schema))
    {
        clues.push(Clue::new(&stem.words[..=at], Source::Key, 3));
    }
    if stem.words == ["depends", "on"] {
        clues.push(Clue::of("", Source::Order, 3 + i8::from(likeness >= Likeness::Placed)));
    }
    clues
}

/// Whether `map` has the fields of a SecretKeySelector and no others.
fn is_key_selector(map: Property) -> bool {
    map.string_among(&["key"]).is_some()
        && map.fields().all(|(key, _)| matches!(key, "name" | "key" | "optional" | "namespace"))
}

/// Whether the `kind` of `map` is an object's, rather than that of a plugin or of a definition.
fn is_object_kind(kind: &KindField, map: Property, likeness: Likeness) -> bool {
    let is_listed = kind.closed || kind.default.is_some();
    let has_group = !kind.group_keys.is_empty();
    is_listed
        || likeness >= Likeness::Placed
        || map.has("namespace")
        || (has_group || !kind.kinds.is_empty()) && !map.has("description")
        || map.fields().len() == 2
}
