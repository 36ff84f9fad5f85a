//! Weighs a field's clues against the installed kinds.

mod lookup;
mod typed;

use lookup::Match;

use super::clue::{Clue, LIKELY, SURE, Source};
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
    /// Whether a clue gives the kind's whole name.
    whole: bool,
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
        let matches = field.clues.iter().filter_map(|clue| Some((clue, self.lookup(clue, field)?)));
        let (mut stated, mut hinted): (Vec<_>, Vec<_>) =
            matches.partition(|(clue, _)| clue.source < Source::Mention);
        let mut cases = likely(&mut stated);
        // What a schema only hints at counts when it says nothing sure outright.
        if cases.iter().all(|it| it.score < SURE) {
            hinted.retain(|(_, it)| {
                cases.is_empty() || cases.iter().any(|case| case.target == it.target)
            });
            stated.append(&mut hinted);
            cases = likely(&mut stated);
        }
        // The `serviceAccountRef` that is described as an IAMServiceAccount is one.
        let described: Vec<&str> = cases
            .iter()
            .filter(|it| it.whole && it.sources.contains(&Source::Description))
            .map(|it| it.target.kind.name())
            .collect();
        cases.retain(|case| {
            let name = case.target.kind.name();
            case.sources != [Source::Key]
                || !described.iter().any(|it| it.len() > name.len() && it.ends_with(name))
        });
        let Some(best) = cases.first() else { return cases };
        if !matches!(field.form, Form::Typed(_)) {
            // A description may list alternatives, unless the field's name has chosen one of them.
            let (target, floor, listed) =
                (best.target, best.score - 1, best.sources == [Source::Description]);
            cases.retain(|it| {
                it.target == target
                    || listed && it.sources == [Source::Description] && it.score >= floor
            });
        }
        cases
    }
}

/// One case for each kind that `matches` make likely, the best first.
fn likely<'a>(matches: &mut [(&Clue, Match<'a>)]) -> Vec<Case<'a>> {
    matches.sort_by_key(|(clue, it)| (-it.score, clue.source));
    let mut cases: Vec<Case> = Vec::new();
    for &(clue, Match { target, score, whole }) in &*matches {
        match cases.iter_mut().find(|case| case.target == target) {
            None => cases.push(Case { target, score, whole, sources: vec![clue.source] }),
            Some(case) if case.sources.contains(&clue.source) => {}
            Some(case) => {
                // A description that only repeats the field's name confirms nothing.
                let is_firm = |(it, found): &(&Clue, Match)| {
                    found.target == target
                        && it.source != Source::Key
                        && (it.weight >= 3 || found.score >= LIKELY)
                };
                case.score += i8::from(case.sources.len() == 1 && matches.iter().any(is_firm));
                case.whole |= whole;
                case.sources.push(clue.source);
            }
        }
    }
    cases.retain(|case| case.score >= LIKELY);
    cases.sort_by_key(|case| (-case.score, case.sources[0]));
    cases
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
