//! Writes verdicts as `EdgeType` rules.
//!
//! If two target kinds have one name, the second gets the first label of its group, as in
//! `backup-secret-vault`. If one pair of kinds needs several rules, because its selectors look in
//! different namespaces or it has hundreds of fields, the later ones get `-2`, `-3` and so on.

mod term;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::field::{Field, Form, Scope, join};
use super::judge::Verdict;
use super::{Evidence, Inferred};
use crate::model::{Kind, mix};

/// Leaves room under the limits of one rule for the terms of a pack's rule of the same name.
const MAX_TERMS: usize = 768;
const MAX_TERM_BYTES: usize = 192 << 10;
const MAX_NAME: usize = 253;

/// The edge types of one kind, as they are collected.
pub(super) struct EdgeTypes<'a> {
    from: &'a Kind,
    /// A rule whose fields are all taken is still here, so that the others' names do not depend on it.
    rules: BTreeMap<Heading, Terms>,
}

/// What the terms of one rule have in common. Of rules that would share a name, the first keeps it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Heading {
    /// Whether the target is in another group than the source or Kubernetes' core.
    distant: bool,
    /// The name and group of the target, if the rule has one.
    to: Option<(String, String)>,
    way: Way,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    Ref,
    Maybe,
    Makes,
    Selector { unsure: bool, each: Option<String>, scope: Scope },
}

/// By the path of the field and the term's text, the term and the reason for it.
type Terms = BTreeMap<(String, String), (Value, String)>;

impl<'a> EdgeTypes<'a> {
    pub(super) fn new(from: &'a Kind) -> Self {
        Self { from, rules: BTreeMap::new() }
    }

    /// Adds `field` as it is found in each of `holders`, in a source that may be `namespaced`.
    pub(super) fn add(
        &mut self,
        field: &Field,
        holders: &[Box<str>],
        verdict: &Verdict,
        namespaced: bool,
        taken: &dyn Fn(&str) -> bool,
    ) {
        let to = verdict.target.map(|it| &it.kind);
        let distant =
            to.is_some_and(|it| !it.group().is_empty() && it.group() != self.from.group());
        let mapping = term::mapping(field, verdict, namespaced);
        for holder in holders {
            let path = join(holder, &field.value);
            let (way, term) = match &field.form {
                Form::Selector(labels) => selector(field, holder, labels, verdict),
                _ => {
                    let way = match verdict.sure {
                        true if field.makes => Way::Makes,
                        true => Way::Ref,
                        false => Way::Maybe,
                    };
                    (
                        way,
                        json!({"path": if holder.is_empty() { "." } else { holder }, "as": mapping}),
                    )
                }
            };
            let to = to.map(|it| (it.name().to_owned(), it.group().to_owned()));
            let terms = self.rules.entry(Heading { distant, to, way }).or_default();
            if !taken(&path) {
                terms.entry((path, term.to_string())).or_insert((term, verdict.reason.clone()));
            }
        }
    }

    pub(super) fn finish(self) -> Vec<Inferred> {
        let mut names = BTreeSet::new();
        let mut all = Vec::new();
        for (heading, terms) in &self.rules {
            // Where versions disagree on how sure a field is, the surer one counts.
            let sure = self.beside(heading, Way::Ref).filter(|_| heading.way == Way::Maybe);
            let sure: BTreeSet<&str> =
                sure.into_iter().flatten().map(|((path, _), _)| path.as_str()).collect();
            let mut terms =
                terms.iter().filter(|((path, _), _)| !sure.contains(path.as_str())).peekable();
            loop {
                let name = self.name(heading, &mut names);
                let (mut values, mut evidence, mut bytes) = (Vec::new(), Vec::<Evidence>::new(), 0);
                while let Some(((path, text), (value, reason))) =
                    terms.next_if(|_| values.len() < MAX_TERMS && bytes < MAX_TERM_BYTES)
                {
                    bytes += text.len();
                    values.push(value.clone());
                    if evidence.last().is_none_or(|it| it.path != *path) {
                        evidence.push(Evidence { path: path.clone(), reason: reason.clone() });
                    }
                }
                if !values.is_empty() {
                    all.push(Inferred {
                        document: self.document(&name, heading, values),
                        name,
                        evidence,
                    });
                }
                if terms.peek().is_none() {
                    break;
                }
            }
        }
        all.sort_by(|a, b| a.name.cmp(&b.name));
        all
    }

    /// The terms of the rule that leads to the same kind in another `way`.
    fn beside(&self, heading: &Heading, way: Way) -> Option<&Terms> {
        self.rules.get(&Heading { distant: heading.distant, to: heading.to.clone(), way })
    }

    /// The first name for `heading` that is not among `names`, to which it is added.
    fn name(&self, heading: &Heading, names: &mut BTreeSet<String>) -> String {
        let has = |way| self.beside(heading, way).is_some();
        // The plain name goes to what is sure, and then to names before selectors.
        let is_selected = self
            .rules
            .keys()
            .any(|it| it.to == heading.to && matches!(it.way, Way::Selector { unsure: false, .. }));
        let verb = match heading.way {
            Way::Maybe if has(Way::Ref) || is_selected => "maybe-",
            Way::Makes => "makes-",
            Way::Selector { unsure, .. }
                if has(Way::Ref) || unsure && (has(Way::Maybe) || is_selected) =>
            {
                "selects-"
            }
            _ => "",
        };
        let (to, group) = heading.to.as_ref().map_or(("object", ""), |(to, group)| (to, group));
        let namesake = self.rules.keys().filter_map(|it| it.to.as_ref()).find(|it| it.0 == to);
        let qualifier = match namesake {
            Some((_, first)) if first != group => {
                group.split('.').next().filter(|it| !it.is_empty()).unwrap_or("core")
            }
            _ => "",
        };
        let stem = format!("{}-{verb}{to}-{qualifier}", self.from.name());
        let stem = stem.trim_end_matches('-');
        let numbered = |number: usize| {
            let number = if number == 1 { String::new() } else { format!("-{number}") };
            shortened(format!("{stem}{number}.{}", self.from.group()).to_ascii_lowercase())
        };
        let mut number = 1;
        while !names.insert(numbered(number)) {
            number += 1;
        }
        numbered(number)
    }

    fn document(&self, name: &str, heading: &Heading, terms: Vec<Value>) -> Value {
        let mut rule = json!({"kind": "EdgeType", "name": name, "from": self.from.to_string()});
        if let Some((kind, group)) = &heading.to {
            rule["to"] = Kind::new(group, kind).to_string().into();
        }
        let mut key = "ref";
        match &heading.way {
            Way::Ref => {}
            Way::Maybe => rule["optional"] = true.into(),
            Way::Makes => rule["makes"] = true.into(),
            Way::Selector { unsure, each, scope } => {
                key = "selector";
                if *unsure {
                    rule["optional"] = true.into();
                }
                if let Some(each) = each {
                    rule["each"] = each.as_str().into();
                }
                match scope {
                    Scope::At(path) => rule["namespaceSelector"] = path.as_str().into(),
                    Scope::Anywhere => rule["namespaces"] = "all".into(),
                    Scope::Local | Scope::Prefixed => {}
                }
            }
        }
        rule[key] = terms.into();
        rule
    }
}

/// A selector shares a rule only with those that look in the same namespaces.
fn selector(field: &Field, holder: &str, labels: &str, verdict: &Verdict) -> (Way, Value) {
    let unsure = !verdict.sure;
    let is_repeated = holder.contains("[]") || holder.contains(".*");
    let (each, start, scope) = match &field.scope {
        _ if verdict.target.is_some_and(|it| !it.namespaced) => (None, holder, Scope::Local),
        Scope::At(_) if is_repeated => (Some(holder.to_owned()), "", field.scope.clone()),
        Scope::At(path) => (None, holder, Scope::At(join(holder, path).into())),
        scope => (None, holder, scope.clone()),
    };
    (Way::Selector { unsure, each, scope }, (join(start, &field.value) + labels).into())
}

fn shortened(mut name: String) -> String {
    if name.len() > MAX_NAME {
        let hash = format!("-{:016x}", mix(0, &name));
        name.truncate(MAX_NAME - hash.len());
        name += &hash;
    }
    name
}
