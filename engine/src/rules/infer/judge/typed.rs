//! References whose kind is given in the object.

use super::{Case, Judge, Verdict};
use crate::model::Str;
use crate::rules::infer::field::KindField;
use crate::rules::infer::installed::Target;
use crate::rules::infer::words::singulars;

/// Up to this many kinds in the source's group each get an edge type, when a reference could name
/// any of them but has no field for the group.
const MAX_NEIGHBOURS: usize = 16;

impl<'a> Judge<'a> {
    /// One verdict for each kind that the schema lists, and one for the rest if it allows others.
    pub(super) fn typed(&self, field: &KindField, cases: &[Case<'a>]) -> Vec<Verdict<'a>> {
        let mut listed: Vec<(&Target, &str)> = Vec::new();
        let mut list = |target: &'a Target, reason| {
            if listed.iter().all(|(it, _)| it.kind.name() != target.kind.name()) {
                listed.push((target, reason));
            }
        };
        let default = field.default.as_ref().and_then(|name| self.named(name, field));
        default.into_iter().for_each(|it| list(it, "is the default of its kind field"));
        let mut unknown = false;
        for name in &field.kinds {
            match self.named(name, field) {
                Some(it) if field.closed => list(it, "is in the enum of its kind field"),
                Some(it) => list(it, "is in the description of its kind field"),
                None => unknown = true,
            }
        }
        let has_group = !field.group_keys.is_empty();
        if !field.closed {
            for case in cases {
                list(
                    case.target,
                    "is what its name or description says, unless its kind field differs",
                );
                self.twins(case.target)
                    .for_each(|it| list(it, "is a variant of the kind that it usually names"));
            }
            let neighbours = self.installed.in_group(self.from.group());
            if !has_group
                && cases.is_empty()
                && default.is_none()
                && neighbours.len() <= MAX_NEIGHBOURS
            {
                neighbours.iter().for_each(|it| {
                    list(it, "is in the same group, and its kind field may name it")
                });
            }
        }
        let usual = cases
            .first()
            .map(|it| it.target)
            .filter(|it| listed.iter().any(|(listed, _)| listed == it));
        let only = listed
            .first()
            .filter(|_| listed.len() == 1 && field.closed && field.kinds.len() == 1)
            .map(|it| it.0);
        let default =
            field.default.clone().filter(|_| default.is_some() || field.default_group.is_some());
        let default = default.or(usual.or(only).map(|it| Str::from(it.kind.name())));
        let mut verdicts: Vec<Verdict> = listed
            .iter()
            .map(|&(target, reason)| Verdict {
                target: Some(target),
                sure: !field.loose,
                reason: format!("{} {reason}", target.kind.name()),
                default: default.clone(),
                except: Vec::new(),
            })
            .collect();
        if !field.closed || unknown && has_group {
            verdicts.push(Verdict {
                target: None,
                // Without a group, only Kubernetes' own kinds can be told.
                sure: !field.loose && has_group,
                reason: format!("its kind is given by `{}`", field.key),
                default,
                except: listed.iter().map(|(it, _)| &it.kind).collect(),
            });
        }
        verdicts
    }

    /// The kind that `name` means in `field`.
    fn named(&self, name: &str, field: &KindField) -> Option<&'a Target> {
        let mut all: Vec<&Target> =
            singulars(name).flat_map(|it| self.installed.named(&it).collect::<Vec<_>>()).collect();
        let in_default_group =
            |it: &Target| field.default_group.as_deref() == Some(it.kind.group());
        // Another operator's kind of the same name may be a coincidence, which the object's own
        // group would show. The edge type for any kind is right either way.
        let has_group = !field.group_keys.is_empty();
        all.retain(|it| {
            it.standard
                || self.closeness(it) > 0
                || in_default_group(it)
                || !has_group && (field.closed || it.words.len() > 1)
        });
        let is_store = |it: &Target| it.kind.is_core("Secret") || it.kind.is_core("ConfigMap");
        all.into_iter()
            .rev()
            .max_by_key(|it| (in_default_group(it), is_store(it), self.closeness(it), it.standard))
    }

    /// `ClusterIssuer` for `Issuer`, and the reverse.
    fn twins(&self, of: &'a Target) -> impl Iterator<Item = &'a Target> {
        let base =
            |it: &'a Target| it.words.iter().filter(|it| *it != "cluster" && *it != "namespaced");
        let group = self.installed.in_group(of.kind.group()).iter();
        group.filter(move |it| it.namespaced != of.namespaced && base(it).eq(base(of)))
    }
}
