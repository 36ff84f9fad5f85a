//! The kind that a noun phrase means to one operator.

use std::cmp::Reverse;

use super::Judge;
use crate::rules::infer::clue::{Clue, LIKELY, SURE, Source};
use crate::rules::infer::field::{Field, Form};
use crate::rules::infer::installed::Target;
use crate::rules::infer::vocabulary::{
    COMMON_KINDS, DISTINCT_KINDS, KUBERNETES, OBJECT, ROLE, SERVICE_ROLE, SHARED_DOMAINS, TENANT,
};

/// The kind that a clue names, and how strongly.
pub(super) struct Match<'a> {
    pub(super) target: &'a Target,
    pub(super) score: i8,
    /// Whether the clue gives the kind's whole name, but for the operator's own prefix.
    pub(super) whole: bool,
}

/// How a kind answers to the end of a phrase. Of two that take as many words, the later wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// The whole name, of several words, of another operator's kind.
    Foreign,
    /// The end of the name of one of the operator's kinds, as `claim` is of `IPAddressClaim`.
    Partial,
    /// The name of one of the operator's kinds, without a prefix that the source or the group has too.
    Unprefixed,
    /// One of Kubernetes' kinds whose name is an everyday word, such as `Service`.
    Common,
    /// The whole name of one of the operator's kinds.
    Own,
    /// One of Kubernetes' kinds whose name means little else, such as `ConfigMap`.
    Distinct,
}

/// A kind that the last `words` words of a phrase may mean.
struct Reading<'a> {
    target: &'a Target,
    words: usize,
    fit: Fit,
}

impl<'a> Judge<'a> {
    pub(super) fn lookup(&self, clue: &Clue, field: &Field) -> Option<Match<'a>> {
        if clue.source == Source::Order {
            let target = self
                .installed
                .in_group(self.from.group())
                .iter()
                .find(|it| it.kind == *self.from)?;
            return Some(Match { target, score: clue.weight + 1, whole: true });
        }
        let words = clue.words();
        let mut readings = Vec::new();
        for start in 0..words.len() {
            for (target, whole) in self.installed.ending_in(&words[start..]) {
                let fit = self.fit(target, &words[start..], whole, clue, field);
                readings.extend(fit.map(|fit| Reading { target, words: words.len() - start, fit }));
            }
        }
        let is_ours = |word: &&str| self.from.group().contains(*word);
        let is_particular = clue.weight >= LIKELY || words.iter().rev().nth(1).is_some_and(is_ours);
        if readings.is_empty() && is_particular && matches!(clue.head(), "cluster" | "instance") {
            readings.extend(self.product().map(|target| Reading {
                target,
                words: 1,
                fit: Fit::Unprefixed,
            }));
        }
        // `pushSecret` is a Secret, unless this operator has a kind of just that name.
        if readings.iter().any(|it| it.fit == Fit::Distinct) {
            readings.retain(|it| it.fit >= Fit::Own);
        }
        readings.sort_by_key(|it| Reverse(self.rank(it)));
        let best = readings.first()?;
        if readings
            .get(1)
            .is_some_and(|next| next.target != best.target && self.rank(next) == self.rank(best))
        {
            return None;
        }
        let qualifiers = &words[..words.len() - best.words];
        // A "fleet server" is no `ApmServer`.
        let is_other =
            best.fit == Fit::Partial && best.words == 1 && self.is_qualified(best, qualifiers);
        if is_other || clue.source == Source::Mention && !qualifiers.is_empty() {
            return None;
        }
        Some(Match {
            target: best.target,
            score: clue.weight + self.worth(best, qualifiers, clue),
            whole: best.fit != Fit::Partial,
        })
    }

    /// The kind that the group is named after, which its other kinds call their cluster or instance.
    fn product(&self) -> Option<&'a Target> {
        let is_label =
            |name: &str| self.from.group().split('.').any(|it| it.eq_ignore_ascii_case(name));
        let group = self.installed.in_group(self.from.group());
        group.iter().find(|it| it.kind != *self.from && is_label(it.kind.name()))
    }

    fn fit(
        &self,
        target: &Target,
        words: &[&str],
        whole: bool,
        clue: &Clue,
        field: &Field,
    ) -> Option<Fit> {
        let (name, group) = (target.kind.name(), target.kind.group());
        if let Some(wanted) = clue.group.as_deref() {
            let is_there = group == wanted
                || self.closeness(target) > 0 && group.split('.').next() == Some(wanted);
            return (whole && is_there).then_some(Fit::Own);
        }
        let is_own = self.closeness(target) > 0;
        let is_managed = field.form == Form::Managed;
        let is_selector = matches!(field.form, Form::Selector(_));
        match whole {
            true if target.standard && !is_managed && DISTINCT_KINDS.has(name) => {
                Some(Fit::Distinct)
            }
            true if is_own => Some(Fit::Own),
            true if target.standard => {
                let is_common = COMMON_KINDS.has(name) && (is_selector || name != "Namespace");
                (is_common && !is_managed).then_some(Fit::Common)
            }
            true => {
                // A kind field in the object guards against a coincidence of names.
                let is_guarded = matches!(&field.form, Form::Typed(it) if it.default.is_none() && !it.group_required);
                let is_telling = target.words.len() > 1
                    || is_guarded && clue.weight >= SURE && !OBJECT.has(clue.head());
                (is_telling && !is_managed).then_some(Fit::Foreign)
            }
            false if !is_own || clue.source == Source::Mention => None,
            false if self.has_own_prefix(target, words) => Some(Fit::Unprefixed),
            false => Some(Fit::Partial),
        }
    }

    /// Whether what comes before `words` in the name of `target` is the operator's mark, as `Ceph`
    /// is in `CephBlockPool`.
    fn has_own_prefix(&self, target: &Target, words: &[&str]) -> bool {
        let prefix = &target.words[..target.words.len().saturating_sub(words.len())];
        let is_near = target.kind.group() == self.from.group();
        let is_shared = is_near
            && target.kind != *self.from
            && self.from_words.starts_with(prefix)
            && (prefix.len() == 1 || prefix != self.from_words);
        is_shared || self.from.group().split('.').any(|label| label == prefix.concat())
    }

    /// Whether `qualifiers` make it another thing, as in "external cluster" and "gRPC service".
    fn is_qualified(&self, it: &Reading, qualifiers: &[&str]) -> bool {
        qualifiers.last().is_some_and(|&word| {
            let is_known = ROLE.has(word)
                || SERVICE_ROLE.has(word)
                || KUBERNETES.has(word)
                || it.target.words.iter().any(|it| it == word);
            !is_known && !self.from.group().contains(word)
        })
    }

    /// Orders the readings of one phrase.
    fn rank(&self, it: &Reading) -> impl Ord + use<> {
        let closeness = self.closeness(it.target);
        // A kind in a sibling group gives way to one in the source's own, however that is spelt.
        let is_sibling = it.fit == Fit::Own && !self.from.group().ends_with(it.target.kind.group());
        let is_near = it.target.kind.group() == self.from.group();
        let fit =
            match it.fit {
                Fit::Own if is_sibling => (Fit::Common, 1),
                Fit::Partial | Fit::Unprefixed if is_near && it.target.kind == *self.from => {
                    (Fit::Partial, 1)
                }
                Fit::Unprefixed
                    if is_near
                        && !it.target.words.last().is_some_and(|it| {
                            matches!(it.as_str(), "service" | "pod" | "node")
                        }) =>
                {
                    (Fit::Common, 2)
                }
                fit => (fit, 0),
            };
        // To a `PostgresBackup`, `cluster` is a `PostgresCluster` rather than a `RedisCluster`.
        let shared =
            self.from_words.iter().zip(&it.target.words).take_while(|(a, b)| a == b).count();
        let brevity = if it.fit == Fit::Partial && shared == 0 { 0 } else { it.target.words.len() };
        (it.words, fit, closeness, shared, Reverse(brevity))
    }

    /// What a reading adds to its clue's weight. `qualifiers` are the words before the kind.
    fn worth(&self, it: &Reading, qualifiers: &[&str], clue: &Clue) -> i8 {
        let is_near = it.target.kind.group() == self.from.group();
        let is_whole = !matches!(it.fit, Fit::Partial | Fit::Unprefixed);
        let is_compound = it.words > 1 || is_whole && it.target.words.len() > 1;
        let base = match it.fit {
            Fit::Distinct => return 3,
            Fit::Own | Fit::Unprefixed => i8::from(is_near || is_compound) + i8::from(is_compound),
            Fit::Partial => i8::from(is_near) + i8::from(is_compound) - 1,
            Fit::Common => {
                let is_usual = matches!(
                    it.target.kind.name(),
                    "Service" | "Pod" | "Node" | "Namespace" | "Gateway" | "VolumeSnapshot"
                );
                i8::from(is_compound) - i8::from(!is_usual)
            }
            Fit::Foreign => 0,
        };
        let qualified = if it.fit == Fit::Common { 2 } else { 1 };
        let is_qualified = (!is_compound || clue.weight <= 2) && self.is_qualified(it, qualifiers);
        // A `Bucket` has a `bucketName` because it stands for a bucket elsewhere.
        let has_role = qualifiers.last().is_some_and(|it| ROLE.has(it));
        let is_itself = it.target.kind == *self.from && !has_role && clue.weight < LIKELY;
        let is_branded = it
            .target
            .words
            .split_last()
            .is_some_and(|(_, prefix)| self.from.group().contains(&prefix.concat()));
        let is_tenant = (it.words == 1 || is_branded)
            && TENANT.has_singular(clue.head())
            && clue.weight < LIKELY;
        base - qualified * i8::from(is_qualified)
            - if is_itself { 3 } else { 2 * i8::from(is_tenant) }
    }

    /// How many labels end both the group of `target` and that of the source, if these are one
    /// operator's. Otherwise it is zero.
    pub(super) fn closeness(&self, target: &Target) -> usize {
        let (ours, theirs) = (self.from.group(), target.kind.group());
        if ours == theirs {
            return usize::MAX;
        }
        let shared = ours.rsplit('.').zip(theirs.rsplit('.')).take_while(|(a, b)| a == b).count();
        let domain = ours.rsplit('.').nth(1).unwrap_or("");
        let needed = if SHARED_DOMAINS.has(domain) { 3 } else { 2 };
        // A parent group is closer than a sibling.
        if shared < needed || target.standard {
            0
        } else {
            2 * shared + usize::from(ours.ends_with(theirs))
        }
    }
}
