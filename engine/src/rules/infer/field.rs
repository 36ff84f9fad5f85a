//! A field that may be a reference, as far as its own CRD can tell.

use serde::{Deserialize, Serialize};

use super::clue::Clue;
use crate::model::Str;

/// A candidate. Its paths start at its *holder*, the map that has all the parts of the reference,
/// so that one value serves every place where a type is embedded.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Field {
    /// The path to the name or the selector. It is `.` if the holder is itself the name.
    pub(super) value: Str,
    pub(super) form: Form,
    pub(super) scope: Scope,
    /// The path to a boolean that makes the reference optional.
    pub(super) optional: Option<Str>,
    /// Whether the source creates the target.
    pub(super) makes: bool,
    pub(super) clues: Vec<Clue>,
}

impl Field {
    /// About how many terms it can become. A selector may need a whole rule.
    pub(super) fn cost(&self) -> usize {
        match (&self.form, &self.scope) {
            (Form::Typed(kind), _) => 2 + kind.kinds.len(),
            (Form::Selector(_), Scope::At(_)) => 64,
            _ => 1,
        }
    }

    /// Whether some set of installed kinds could make it a reference.
    pub(super) fn is_plausible(&self) -> bool {
        matches!(self.form, Form::Typed(_)) || self.clues.iter().any(|clue| clue.weight > 0)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Form {
    /// A name, whose kind the clues must tell.
    #[default]
    Name,
    /// A name that stands in for the identifier of something outside Kubernetes. Its kind is
    /// therefore a custom one, even if it is called `Secret` or `ServiceAccount`.
    Managed,
    /// A name beside a field that gives its kind.
    Typed(Box<KindField>),
    /// A label selector, with the rest of the path to its labels.
    Selector(Str),
}

/// The field that gives a reference's kind.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct KindField {
    pub(super) key: Str,
    pub(super) required: bool,
    /// The keys that give its group: `apiGroup`, `group` or `apiVersion`.
    pub(super) group_keys: Vec<Str>,
    pub(super) group_required: bool,
    /// The kinds that its enum or its description lists.
    pub(super) kinds: Vec<Str>,
    /// Whether no other kind is allowed.
    pub(super) closed: bool,
    pub(super) default: Option<Str>,
    pub(super) default_group: Option<Str>,
    /// Whether the name may be a pattern, or the object need not exist.
    pub(super) loose: bool,
}

/// Where the target is.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Scope {
    /// In the source's namespace.
    #[default]
    Local,
    /// In the namespace, or for a selector under the namespace selector, at this path.
    At(Str),
    /// The name may be `namespace/name`.
    Prefixed,
    /// In a namespace that the object does not give in a form that a rule can read.
    Anywhere,
}

/// `path`, extended by the field `key`.
pub(super) fn child(path: &str, key: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    if key.is_empty() || !key.chars().all(plain) {
        return format!("{path}[\"{}\"]", key.replace('\\', "\\\\").replace('"', "\\\""));
    }
    join(path, key)
}

/// The path `rest`, which starts where `path` ends.
pub(super) fn join(path: &str, rest: &str) -> String {
    match rest {
        "" | "." => path.to_owned(),
        _ if path.is_empty() || rest.starts_with('[') => format!("{path}{rest}"),
        _ => format!("{path}.{rest}"),
    }
}
