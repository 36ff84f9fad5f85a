//! References whose kind is given in the object.

use std::cmp::Reverse;

use super::{Case, Judge, Verdict};
use crate::model::Str;
use crate::rules::infer::clue::Source;
use crate::rules::infer::field::KindField;
use crate::rules::infer::installed::Target;
use crate::rules::infer::words::singulars;

/// Up to this many kinds in the source's group each get an edge type, when a reference could name
/// any of them but has no field for the group.
const MAX_NEIGHBOURS: usize = 16;

impl<'a> Judge<'a> {
    /// One verdict for each kind that the schema lists, and one for the rest if it allows others.
    pub(super) fn typed(&self, field: &KindField, cases: &[Case<'a>]) -> Vec<Verdict<'a>> {
        let has_group = !field.group_keys.is_empty();
        // Where the object gives the group, a guess adds nothing to the edge type for any kind.
        let is_plain = |case: &&Case| !has_group || case.whole && case.sources[0] < Source::Mention;
        let usual: Vec<&Target> = cases.iter().filter(is_plain).map(|it| it.target).collect();
        let listed = self.listed(field, &usual);
        let default = self.default(field, &usual, &listed);
        let verdict = |target, sure: bool, reason| Verdict {
            target,
            sure: sure && !field.loose,
            reason,
            default: default.clone(),
            except: Vec::new(),
        };
        let each = listed
            .iter()
            .map(|&(it, why)| verdict(Some(it), true, format!("{} {why}", it.kind.name())));
        let mut verdicts: Vec<Verdict> = each.collect();
        let is_covered = |name: &Str| {
            self.named(name, field).is_some_and(|it| it.standard || self.closeness(it) > 0)
        };
        if !field.closed || has_group && !field.kinds.iter().all(is_covered) {
            // Without a group, only Kubernetes' own kinds can be told.
            let any = verdict(None, has_group, format!("its kind is given by `{}`", field.key));
            verdicts
                .push(Verdict { except: listed.iter().map(|(it, _)| &it.kind).collect(), ..any });
        }
        verdicts
    }

    /// The kinds that get an edge type of their own, each with the reason.
    fn listed(&self, field: &KindField, usual: &[&'a Target]) -> Vec<(&'a Target, &'static str)> {
        let mut listed: Vec<(&Target, &str)> = Vec::new();
        let mut list = |target: &'a Target, reason| {
            if listed.iter().all(|(it, _)| it.kind.name() != target.kind.name()) {
                listed.push((target, reason));
            }
        };
        let default = field.default.as_ref().and_then(|name| self.named(name, field));
        default.into_iter().for_each(|it| list(it, "is the default of its kind field"));
        let reason = match field.closed {
            true => "is in the enum of its kind field",
            false => "is in the description of its kind field",
        };
        field
            .kinds
            .iter()
            .filter_map(|name| self.named(name, field))
            .for_each(|it| list(it, reason));
        if field.closed {
            return listed;
        }
        usual.iter().for_each(|it| list(it, "is what its name or its description says"));
        for twin in usual.iter().copied().chain(default).flat_map(|it| self.twins(it)) {
            list(twin, "is a variant of the kind that it usually names");
        }
        let neighbours = self.installed.in_group(self.from.group());
        let has_group = !field.group_keys.is_empty();
        if !has_group && listed.is_empty() && neighbours.len() <= MAX_NEIGHBOURS {
            listed.extend(
                neighbours
                    .iter()
                    .map(|it| (it, "is in the same group, so its kind field may name it")),
            );
        }
        listed
    }

    /// The kind that is meant where the kind field is absent.
    fn default(
        &self,
        field: &KindField,
        usual: &[&Target],
        listed: &[(&Target, &str)],
    ) -> Option<Str> {
        let is_kind =
            |name: &&Str| field.default_group.is_some() || self.named(name, field).is_some();
        let stated = field.default.as_ref().filter(is_kind).cloned();
        let only = field.kinds.first().filter(|_| field.closed && field.kinds.len() == 1).cloned();
        let usual = usual.iter().find(|&it| listed.iter().any(|(listed, _)| listed == it));
        stated
            .or_else(|| only.or(usual.map(|it| it.kind.name().into())).filter(|_| !field.required))
    }

    /// The kind that `name` means in `field`.
    fn named(&self, name: &str, field: &KindField) -> Option<&'a Target> {
        let all = singulars(name).flat_map(|it| self.installed.named(&it).collect::<Vec<_>>());
        let rank = |it: &Target| {
            let in_default_group = field.default_group.as_deref() == Some(it.kind.group());
            let is_store = it.kind.is_core("Secret") || it.kind.is_core("ConfigMap");
            (in_default_group, is_store, self.closeness(it), it.standard)
        };
        // A capital in a description does not make a word another operator's kind.
        let is_stated = field.closed || field.default.as_deref() == Some(name);
        let is_meant =
            |it: &&Target| is_stated || it.words.len() > 1 || rank(it) != Default::default();
        all.filter(is_meant).min_by_key(|it| Reverse(rank(it)))
    }

    /// `ClusterIssuer` for `Issuer`, and the reverse.
    fn twins(&self, of: &'a Target) -> impl Iterator<Item = &'a Target> {
        let base =
            |it: &'a Target| it.words.iter().filter(|it| *it != "cluster" && *it != "namespaced");
        let group = self.installed.in_group(of.kind.group()).iter();
        group.filter(move |it| it.namespaced != of.namespaced && base(it).eq(base(of)))
    }
}
