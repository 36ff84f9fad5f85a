//! The kind that a noun phrase means to one operator.

use std::cmp::Reverse;

use super::Judge;
use crate::rules::infer::clue::{Clue, Source};
use crate::rules::infer::field::{Field, Form};
use crate::rules::infer::installed::Target;
use crate::rules::infer::vocabulary::{
    COMMON_KINDS, DISTINCT_KINDS, KUBERNETES, ROLE, SHARED_DOMAINS,
};

/// The kind that a clue names, and how strongly.
pub(super) struct Match<'a> {
    pub(super) target: &'a Target,
    pub(super) score: i8,
}

/// How a kind answers to the end of a phrase. Of two that take as many words, the later wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// The whole name, of several words, of another operator's kind.
    Foreign,
    /// The end of the name of one of the operator's kinds, as `claim` is of `IPAddressClaim`.
    Partial,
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
            return Some(Match { target, score: clue.weight + 1 });
        }
        let words = clue.words();
        let mut readings = Vec::new();
        for start in 0..words.len() {
            for (target, whole) in self.installed.ending_in(&words[start..]) {
                let fit = self.fit(target, whole, clue, field);
                readings.extend(fit.map(|fit| Reading { target, words: words.len() - start, fit }));
            }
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
        if clue.source == Source::Mention && !qualifiers.is_empty() {
            return None;
        }
        Some(Match {
            target: best.target,
            score: clue.weight + self.worth(best, qualifiers, field),
        })
    }

    fn fit(&self, target: &Target, whole: bool, clue: &Clue, field: &Field) -> Option<Fit> {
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
            true => (target.words.len() > 1 && !is_managed).then_some(Fit::Foreign),
            false => (is_own && clue.source != Source::Mention).then_some(Fit::Partial),
        }
    }

    /// Orders the readings of one phrase.
    fn rank(&self, it: &Reading) -> impl Ord + use<> {
        let is_other = it.target.kind != *self.from;
        // To a `PostgresBackup`, `cluster` is a `PostgresCluster` rather than a `RedisCluster`.
        let shared =
            self.from_words.iter().zip(&it.target.words).take_while(|(a, b)| a == b).count();
        let is_near = it.target.kind.group() == self.from.group();
        let fit = if it.fit == Fit::Partial && is_near && is_other {
            (Fit::Partial, 1)
        } else {
            (it.fit, 0)
        };
        (it.words, fit, self.closeness(it.target), shared, Reverse(it.target.words.len()))
    }

    /// What a reading adds to its clue's weight. `qualifiers` are the words before the kind.
    fn worth(&self, it: &Reading, qualifiers: &[&str], field: &Field) -> i8 {
        let is_near = it.target.kind.group() == self.from.group();
        let is_compound = it.words > 1 || it.target.words.len() > 1 && it.fit != Fit::Partial;
        let base = match it.fit {
            Fit::Distinct => return 3,
            Fit::Own => i8::from(is_near || is_compound) + i8::from(is_compound),
            Fit::Partial => i8::from(is_near) + i8::from(is_compound) - 1,
            Fit::Common => {
                i8::from(is_compound)
                    - i8::from(!matches!(
                        it.target.kind.name(),
                        "Service" | "Pod" | "Node" | "Namespace"
                    ))
            }
            Fit::Foreign => 0,
        };
        // An "external cluster" or a "gRPC service" is likely not the kind of that name.
        let is_plain = |word: &&str| {
            ROLE.has(word)
                || KUBERNETES.has(word)
                || self.from.group().contains(*word)
                || it.target.words.iter().any(|it| it == word)
        };
        let is_qualified = !is_compound && !qualifiers.last().is_none_or(is_plain);
        // A `Bucket` has a `bucketName` because it stands for a bucket elsewhere.
        let is_itself = it.target.kind == *self.from
            && !qualifiers.last().is_some_and(|it| ROLE.has(it))
            && field.form != Form::Managed;
        base - i8::from(is_qualified) - 2 * i8::from(is_itself)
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
