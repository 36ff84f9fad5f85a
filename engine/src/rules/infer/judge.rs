//! Weighs a field's clues against the installed kinds.

mod lookup;
mod typed;

use lookup::Match;

use super::clue::{LIKELY, SURE, Source};
use super::field::{Field, Form};
use super::installed::{Installed, Target};
use super::words::split;
use crate::model::{Kind, Str};

/// A kind that a field is taken to name.
pub(super) struct Verdict<'a> {
    /// `None` is whichever kind the object gives.
    pub(super) target: Option<&'a Target>,
    pub(super) sure: bool,
    pub(super) reason: String,
    /// The kind that an absent kind field means.
    pub(super) default: Option<Str>,
    /// Where there is no `target`, the kinds that other verdicts cover.
    pub(super) except: Vec<&'a Kind>,
}

/// Judges the fields of one kind.
pub(super) struct Judge<'a> {
    from: &'a Kind,
    from_words: Vec<Str>,
    installed: &'a Installed,
}

/// The clues that point to one kind.
struct Case<'a> {
    target: &'a Target,
    score: i8,
    sources: Vec<Source>,
}

impl<'a> Judge<'a> {
    pub(super) fn new(from: &'a Kind, installed: &'a Installed) -> Self {
        Self { from, from_words: split(from.name()), installed }
    }

    pub(super) fn verdicts(&self, field: &Field) -> Vec<Verdict<'a>> {
        let cases = self.cases(field);
        if let Form::Typed(kind_field) = &field.form {
            return self.typed(kind_field, &cases);
        }
        // With several, as in "a Secret or a ConfigMap", all but one will be absent.
        let alone = cases.len() == 1;
        let verdict = |case: &Case<'a>| Verdict {
            target: Some(case.target),
            sure: alone && case.score >= SURE,
            reason: reason(field, case),
            default: None,
            except: Vec::new(),
        };
        cases.iter().map(verdict).collect()
    }

    /// The likeliest kinds, if they are likely at all.
    fn cases(&self, field: &Field) -> Vec<Case<'a>> {
        let mut cases: Vec<Case> = Vec::new();
        let mut matches: Vec<(Source, Match)> = field
            .clues
            .iter()
            .filter_map(|clue| Some((clue.source, self.lookup(clue, field)?)))
            .collect();
        // What a schema only hints at counts when it says nothing outright.
        let is_hint = |source: Source| source >= Source::Mention;
        let is_stated = |(source, it): &(Source, Match)| !is_hint(*source) && it.score >= LIKELY;
        if matches.iter().any(is_stated) {
            matches.retain(|(source, _)| !is_hint(*source));
        }
        matches.sort_by_key(|(source, it)| (-it.score, *source));
        for (source, Match { target, score }) in matches {
            match cases.iter_mut().find(|case| case.target == target) {
                None => cases.push(Case { target, score, sources: vec![source] }),
                Some(case) if case.sources.contains(&source) => {}
                Some(case) => {
                    case.score += i8::from(score >= LIKELY && case.sources.len() == 1);
                    case.sources.push(source);
                }
            }
        }
        cases.retain(|case| case.score >= LIKELY);
        // A description may list alternatives, unless the field's name has chosen one of them.
        let Some(best) = cases.iter().min_by_key(|case| (-case.score, case.sources[0])) else {
            return cases;
        };
        let (target, listed) = (best.target, best.sources == [Source::Description]);
        let floor = best.score - 1;
        let keeps_all = matches!(field.form, Form::Typed(_));
        cases.retain(|it| {
            keeps_all
                || it.target == target
                || listed && it.sources == [Source::Description] && it.score >= floor
        });
        cases
    }
}

fn reason(field: &Field, case: &Case) -> String {
    let kind = case.target.kind.name();
    let has = |source| case.sources.contains(&source);
    let said = match case.sources[0] {
        Source::Embedded => return format!("it names a {kind} in one of Kubernetes' own types"),
        Source::Shape => return format!("it has the shape of a reference to a {kind}"),
        Source::Order => return "it lists what the object depends on, and gives no kind".into(),
        Source::Mention => "its description mentions",
        _ if has(Source::Key) && has(Source::Description) => "its name and its description say",
        Source::Key => "its name says",
        Source::Description => "its description says",
    };
    match field.form {
        Form::Selector(_) => format!("it is a label selector, and {said} {kind}"),
        _ => format!("{said} {kind}"),
    }
}
