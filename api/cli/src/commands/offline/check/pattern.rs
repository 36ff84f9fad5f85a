//! The objects that an `--assume` stands for.

use std::fmt::{self, Display};
use std::str::FromStr;

use wakegraph_protocol::{GroupKind, ObjectRef};

use crate::kinds::is_called;

/// `KIND[/[NAMESPACE/]NAME]`. What is left out matches anything.
#[derive(Clone)]
pub(super) struct Pattern(String);

impl Pattern {
    pub(super) fn matches(&self, object: &ObjectRef) -> bool {
        let (kind, rest) = self.0.split_once('/').unwrap_or((&self.0, "*"));
        let (namespace, name) = rest.split_once('/').unwrap_or(("*", rest));
        let own_namespace = if object.namespace.is_empty() { "-" } else { &object.namespace };
        glob(name, &object.name)
            && glob(namespace, own_namespace)
            && is_kind(&kind.to_lowercase(), &object.group_kind())
    }
}

impl FromStr for Pattern {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.trim().splitn(3, '/').any(str::is_empty) {
            return Err("write KIND, KIND/NAME or KIND/NAMESPACE/NAME, such as secret/shop/db-*");
        }
        Ok(Self(text.trim().to_owned()))
    }
}

impl Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Whether `pattern` is the singular, the plural or a short name of `kind`, with its group or not.
fn is_kind(pattern: &str, kind: &GroupKind) -> bool {
    let (name, group) = pattern.split_once('.').unwrap_or((pattern, "*"));
    glob(group, &kind.group) && (glob(name, &kind.kind.to_lowercase()) || is_called(name, kind))
}

/// Whether `text` is `pattern`, with any text in place of each `*`.
pub(super) fn glob(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(start).and_then(|it| it.strip_suffix(end));
    inner
        .and_then(|inner| {
            middle.split('*').try_fold(inner, |it, part| Some(it.split_once(part)?.1))
        })
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_any_text_and_the_parts_around_it_do_not_overlap() {
        for (pattern, text) in [("*", ""), ("a*", "a"), ("*-tls", "a-tls"), ("a*b*c", "abbxc")] {
            assert!(glob(pattern, text), "{pattern} {text}");
        }
        for (pattern, text) in [("a", "ab"), ("a*a", "a"), ("*b*c*", "cb"), ("a*b*b", "ab")] {
            assert!(!glob(pattern, text), "{pattern} {text}");
        }
    }
}
