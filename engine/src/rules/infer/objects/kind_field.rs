//! The field beside a name that gives its kind.

use crate::model::Str;
use crate::rules::infer::field::KindField;
use crate::rules::infer::property::Property;
use crate::rules::infer::prose;
use crate::rules::infer::site::Site;

/// More kinds than this in one enum are left to the edge type for any kind.
const MAX_KINDS: usize = 64;

/// The kind field of `map`, which is `kind`, or `issuerKind` for the `prefix` `issuer`.
pub(super) fn read(site: &Site, map: Property, prefix: &str) -> Option<KindField> {
    let named = |key: &str| match prefix {
        "" => Str::from(key),
        _ => Str::from(prefix) + &key[..1].to_uppercase() + &key[1..],
    };
    let string = |key: &Str| map.field(key).filter(|it| it.is("string"));
    let is_kind = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_uppercase())
            && text.len() <= 63
            && text.chars().all(|c| c.is_ascii_alphanumeric())
    };
    // A `type` says all sorts of things, so it counts only if it chooses between the two stores.
    let chooses_store = |it: &Property| {
        ["Secret", "ConfigMap"].iter().all(|kind| it.choices().any(|it| it == *kind))
    };
    let (key, field) = match string(&named("kind")) {
        Some(field) => (named("kind"), field),
        None => (named("type"), string(&named("type")).filter(chooses_store)?),
    };
    // An embedded object has a name of its own.
    if map.has("metadata") && map.has("spec") || !key.chars().all(|c| c.is_ascii_alphanumeric()) {
        return None;
    }
    let group_keys: Vec<Str> = ["apiGroup", "group", "apiVersion"]
        .map(named)
        .into_iter()
        .filter(|key| string(key).is_some())
        .collect();
    let default_group = group_keys.iter().find_map(|key| {
        let field = string(key)?;
        let only = field.choices().next().filter(|_| field.choices().count() == 1);
        let default = Some(field.default()).filter(|it| !it.is_empty()).or(only)?;
        let group = if key.ends_with("ersion") { default.split_once('/')?.0 } else { default };
        Some(group.into())
    });
    let choices: Vec<&str> = field.choices().collect();
    if !choices.is_empty() && !choices.iter().any(|it| is_kind(it)) {
        return None;
    }
    let default = Some(field.default()).filter(|it| is_kind(it));
    let default =
        default.or_else(|| prose::default_kind(field.description()).filter(|it| is_kind(it)));
    // Of RBAC's subjects, users and groups are not objects.
    let is_subject = site.key == "subjects" && map.has("apiGroup");
    let closed = is_subject || (1..=MAX_KINDS).contains(&choices.len());
    // Where the group is given, the edge type for any kind serves the examples as well.
    let described = if group_keys.is_empty() { prose::mentions } else { prose::listed };
    let mut kinds: Vec<Str> = match closed {
        true if is_subject => vec!["ServiceAccount".into()],
        true => choices.into_iter().filter(|it| is_kind(it)).map(Str::from).collect(),
        false => described(field.description())
            .into_iter()
            .filter(|it| is_kind(it))
            .map(Str::from)
            .collect(),
    };
    kinds.sort();
    kinds.dedup();
    let name = map.field("name").map_or("", Property::description);
    Some(KindField {
        required: map.requires(&key),
        group_required: group_keys.iter().any(|key| map.requires(key)),
        key,
        group_keys,
        kinds,
        closed,
        default: default.map(Str::from),
        default_group,
        loose: is_subject
            || ["`*`", "'*'", "\"*\"", "wildcard", "regex", "regular expression"]
                .iter()
                .any(|it| name.contains(it)),
    })
}
