//! Rules: edge types and controllers.
//!
//! A body is read into nodes (`read`), each is parsed alone (`parse`), controllers are connected
//! to the edge types that they follow (`connect`), and the whole is laid out by kind (`plan`).

mod builtin;
mod compiled;
mod concerns;
mod connect;
mod error;
pub(crate) mod expression;
mod filter;
mod link;
mod mentions;
mod names;
mod node;
mod nudge;
mod parse;
pub(crate) mod path;
mod plan;
mod probe;
mod read;
mod reference;
mod source;
mod status;
#[cfg(test)]
mod tests;
mod update;
pub(crate) mod value;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock};

use wakegraph_protocol::Diagnostic;

pub(crate) use compiled::*;
use concerns::Concerns;
pub(crate) use concerns::{Concern, Part};
use connect::{Draft, Misfit};
pub use error::RuleError;
use error::{Remark, unknown};
use link::{Linker, Search, Targets};
pub(crate) use mentions::Target;
pub(crate) use nudge::{Marks, Nudge};
use parse::{Parsed, Rule};
use plan::Plans;
pub use read::LineIndex;
pub use source::RuleSource;
pub(crate) use status::StatusReads;
pub use update::{SourceOutcome, SourceUpdate, UpdatePolicy, Updated};

use crate::document::object::Object;
use crate::model::{Facts, Kind, RuleName};

/// How many rules a service may hold, apart from the built-in ones.
const MAX_RULES: usize = 4096;

/// An immutable, checked set of rules, the built-in edge types included.
#[derive(Debug)]
pub struct Rules {
    definitions: Definitions,
    edge_types: Vec<Arc<EdgeType>>,
    controllers: Vec<Arc<Controller>>,
    plans: Plans,
    concerns: std::sync::OnceLock<Concerns>,
}

/// The outcome of applying a body of rules.
#[derive(Debug)]
#[non_exhaustive]
pub struct RuleChange {
    /// All the rules, with the body's in place.
    pub rules: Rules,
    /// The names of the body's rules that are new or differ, in its order.
    pub changed: Vec<String>,
    /// Things that are allowed but probably not meant.
    pub warnings: Vec<Diagnostic>,
    /// The first of the body's controllers that has a `nudge`, as a remark that awaits its reason.
    nudging: Option<Remark>,
}

impl RuleChange {
    /// Refuses, with `reason`, a body that has a controller with a `nudge`.
    pub fn forbid_nudges(&self, reason: &str) -> Result<(), RuleError> {
        match &self.nudging {
            Some(it) => Err(Remark { text: format!("{}{reason}", it.text), ..*it }.into()),
            None => Ok(()),
        }
    }
}

/// Rules by name, each valid by itself.
#[derive(Clone, Debug, Default)]
struct Definitions {
    linkers: BTreeMap<Arc<str>, Arc<Linker>>,
    drafts: BTreeMap<Arc<str>, Arc<Draft>>,
    /// Of every rule that is not built in.
    sources: BTreeMap<RuleName, RuleSource>,
}

impl Rules {
    /// The built-in edge types, and nothing else.
    pub fn builtin() -> Arc<Rules> {
        static BUILTIN: LazyLock<Arc<Rules>> = LazyLock::new(|| {
            let mut definitions = Definitions::default();
            for (file, text) in builtin::FILES {
                let rules = parse_body(text.as_bytes());
                for parsed in rules.unwrap_or_else(|error| panic!("built-in {file}: {error}")) {
                    assert!(is_reserved(parsed.name.name()), "{} is not reserved", parsed.name);
                    assert!(definitions.insert(&parsed.rule), "{} is repeated", parsed.name);
                }
            }
            Arc::new(definitions.connect(&[]).expect("edge types need no other rule"))
        });
        BUILTIN.clone()
    }

    /// The built-in edge types and these stored documents.
    pub(crate) fn restore(stored: &[(String, RuleSource)]) -> Result<Rules, RuleError> {
        let mut definitions = Self::builtin().definitions.clone();
        for (document, source) in stored {
            for parsed in parse_body(document.as_bytes())? {
                definitions.admit(&parsed, source)?;
            }
        }
        definitions.connect(&[])
    }

    /// Creates or replaces the rules in `body`, all or none. Those that change become the API's.
    ///
    /// The body is any sequence of JSON values or YAML documents, each a rule or an array of
    /// rules, in any order.
    pub fn apply(&self, body: &[u8]) -> Result<RuleChange, RuleError> {
        let body = parse_body(body)?;
        let mut definitions = self.definitions.clone();
        let mut changed = Vec::new();
        for parsed in body.iter().filter(|it| self.document(&it.name) != Some(it.rule.document())) {
            definitions.admit(parsed, &RuleSource::Api)?;
            changed.push(parsed.name.name().to_string());
        }
        let mut warnings: Vec<_> = body.iter().flat_map(Parsed::warnings).collect();
        if body.is_empty() {
            warnings.push("the body holds no rules".to_owned().into());
        }
        let rules = definitions.connect(&body)?;
        warnings.extend(self.overridden_in(&rules).into_iter().map(Diagnostic::from));
        let nudging = first_nudge(&body).map(|parsed| parsed.remark(""));
        Ok(RuleChange { rules, changed, warnings, nudging })
    }

    /// These rules less one edge type, which must be neither built in nor in use.
    pub fn without_edge_type(&self, name: &str) -> Result<Rules, RuleError> {
        let mut definitions = self.definitions.clone();
        let Some(linker) = self.definitions.linkers.get(name) else {
            let names = self.edge_types.iter().map(|edge| &*edge.name);
            return Err(RuleError::NotFound(unknown("edge type", name, names)));
        };
        if linker.edge.builtin {
            return Err(RuleError::Conflict(format!("edge type `{name}` is built in")));
        }
        let users = definitions.drafts.values().filter(|draft| draft.follows(name));
        let users: Vec<_> = users.map(|draft| format!("controller `{}`", draft.name)).collect();
        if !users.is_empty() {
            let users = users.join(", ");
            return Err(RuleError::Conflict(format!("edge type `{name}` is in use by {users}")));
        }
        definitions.remove(&RuleName::EdgeType(name.into()));
        definitions.connect(&[])
    }

    /// These rules less one controller.
    pub fn without_controller(&self, name: &str) -> Result<Rules, RuleError> {
        let mut definitions = self.definitions.clone();
        if !definitions.drafts.contains_key(name) {
            let names = self.controllers.iter().map(|controller| &*controller.name);
            return Err(RuleError::NotFound(unknown("controller", name, names)));
        }
        definitions.remove(&RuleName::Controller(name.into()));
        definitions.connect(&[])
    }

    /// Sorted by name.
    pub(crate) fn edge_types(&self) -> &[Arc<EdgeType>] {
        &self.edge_types
    }

    /// Sorted by name.
    pub(crate) fn controllers(&self) -> &[Arc<Controller>] {
        &self.controllers
    }

    pub(crate) fn edge_type(&self, name: &str) -> Option<&Arc<EdgeType>> {
        find(&self.edge_types, name, |edge| &edge.name)
    }

    pub(crate) fn controller(&self, name: &str) -> Option<&Arc<Controller>> {
        find(&self.controllers, name, |controller| &controller.name)
    }

    /// Whether `edge` has a `namespaceSelector`.
    pub(crate) fn selects_namespaces(&self, edge: &EdgeType) -> bool {
        let targets = &self.definitions.linkers[&edge.name].targets;
        matches!(targets, Targets::Searched(Search { namespace_selector: Some(_), .. }))
    }

    /// Whether a result of `edge` may name a cluster. Kubernetes' own references never do.
    pub(crate) fn may_name_cluster(&self, edge: &EdgeType) -> bool {
        !edge.builtin && matches!(self.definitions.linkers[&edge.name].targets, Targets::Named(_))
    }

    /// A stable hash that differs between two sets of rules when the facts of this kind may.
    pub(crate) fn plan_fingerprint(&self, kind: &Kind) -> u64 {
        self.plans.get(kind).fingerprint
    }

    pub(crate) fn status_reads(&self, kind: &Kind) -> &StatusReads {
        &self.plans.get(kind).status_reads
    }

    /// What the rules make of one object. Its verdicts and digests are sorted by id.
    pub(crate) fn derive(&self, object: Object<'_>) -> Facts {
        self.plans.get(&object.identity.kind).derive(object)
    }
}

impl Definitions {
    /// Adds or replaces a user's rule. A copy of a built-in one changes nothing.
    fn admit(&mut self, parsed: &Parsed, source: &RuleSource) -> Result<(), Remark> {
        let changes = self.insert(&parsed.rule);
        if matches!(&parsed.name, RuleName::EdgeType(name) if is_reserved(name)) {
            return match changes {
                true => {
                    Err(parsed.remark("`owner` and the prefix `k8s.` are reserved for built-ins"))
                }
                false => Ok(()),
            };
        }
        self.sources.insert(parsed.name.clone(), source.clone());
        if self.sources.len() > MAX_RULES {
            return Err(parsed.remark(format!("there may be at most {MAX_RULES} rules")));
        }
        Ok(())
    }

    fn remove(&mut self, name: &RuleName) {
        self.sources.remove(name);
        match name {
            RuleName::EdgeType(name) => drop(self.linkers.remove(name)),
            RuleName::Controller(name) => drop(self.drafts.remove(name)),
        }
    }

    /// Adds or replaces a rule, and says whether that changed anything.
    fn insert(&mut self, rule: &Rule) -> bool {
        match rule {
            Rule::EdgeType(new) => {
                let old = self.linkers.insert(new.edge.name.clone(), new.clone());
                old.is_none_or(|old| old.edge.document != new.edge.document)
            }
            Rule::Controller(new) => {
                let old = self.drafts.insert(new.name.clone(), new.clone());
                old.is_none_or(|old| old.document != new.document)
            }
        }
    }

    /// Makes a whole of the rules. `body` is those just applied, on which a misfit is blamed.
    fn connect(self, body: &[Parsed]) -> Result<Rules, RuleError> {
        self.try_connect().map_err(|(misfit, draft)| blame(misfit, &draft, body).into())
    }

    /// Makes a whole of the rules, or gives the first controller that does not fit.
    fn try_connect(self) -> Result<Rules, (Misfit, Arc<Draft>)> {
        let linkers: Vec<_> = self.linkers.values().cloned().collect();
        let drafts: Vec<_> = self.drafts.values().cloned().collect();
        let edge_types: Vec<_> = linkers.iter().map(|linker| linker.edge.clone()).collect();
        let controllers = drafts.iter().map(|draft| {
            draft.connect(&edge_types).map(Arc::new).map_err(|misfit| (misfit, draft.clone()))
        });
        let controllers = controllers.collect::<Result<Vec<_>, _>>()?;
        let plans = Plans::new(&linkers, &drafts, &controllers);
        Ok(Rules {
            definitions: self,
            edge_types,
            controllers,
            plans,
            concerns: Default::default(),
        })
    }
}

/// Points at the controller's own line if it is in `body`, or else at the edge type that broke it.
fn blame(Misfit { mistake, edges }: Misfit, draft: &Draft, body: &[Parsed]) -> Remark {
    let controller = RuleName::Controller(draft.name.clone());
    let involved = |parsed: &&Parsed| match &parsed.name {
        RuleName::EdgeType(name) => edges.iter().any(|edge| **edge == **name),
        RuleName::Controller(_) => false,
    };
    match (body.iter().find(|parsed| parsed.name == controller), body.iter().find(involved)) {
        (Some(own), _) => mistake.about(&controller).in_document(own.document),
        (_, Some(edge)) => edge.remark(format!("this would break {controller}: {}", mistake.text)),
        (None, None) => mistake.about(&controller),
    }
}

fn parse_body(body: &[u8]) -> Result<Vec<Parsed>, RuleError> {
    let mut lines = HashMap::new();
    let mut rules = Vec::new();
    for (number, document) in read::documents(body)? {
        let parsed = parse::rule(number, &document).map_err(|it| it.in_document(number))?;
        if let Some(first) = lines.insert(parsed.name.clone(), parsed.line) {
            let mut mistake = Diagnostic::from(parsed.remark("it is given twice"));
            mistake.first_line = Some(first);
            return Err(RuleError::Invalid(mistake));
        }
        if rules.len() == MAX_RULES {
            return Err(parsed.remark(format!("there may be at most {MAX_RULES} rules")).into());
        }
        rules.push(parsed);
    }
    Ok(rules)
}

/// The first controller that has a `nudge`.
fn first_nudge(body: &[Parsed]) -> Option<&Parsed> {
    body.iter().find(|it| matches!(&it.rule, Rule::Controller(it) if it.nudge.is_some()))
}

/// Whether only a built-in edge type may have this name.
fn is_reserved(name: &str) -> bool {
    name == "owner" || name.starts_with("k8s.")
}

/// Looks `name` up among rules that are sorted by name.
fn find<'a, T>(rules: &'a [T], name: &str, name_of: impl Fn(&T) -> &str) -> Option<&'a T> {
    rules.binary_search_by(|rule| name_of(rule).cmp(name)).ok().map(|index| &rules[index])
}
