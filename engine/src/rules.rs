//! Rules: edge types and controllers.
//!
//! A body is read into nodes (`read`), each is parsed alone (`parse`), controllers are connected
//! to the edge types that they follow (`connect`), and the whole is laid out by kind (`plan`).
//! Beneath users' rules lie the built-in edge types, and those of packs and CRDs (`derived`).

mod action;
mod at;
mod compiled;
mod concerns;
mod connect;
mod definitions;
mod derived;
mod embedded;
mod error;
pub(crate) mod expression;
mod filter;
mod infer;
mod kinds;
mod link;
mod matching;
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
mod schemas;
mod sets;
mod source;
mod status;
mod step;
#[cfg(test)]
mod tests;
mod update;
pub(crate) mod value;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, OnceLock};

use wakegraph_protocol::Diagnostic;

pub use action::AllowedActions;
pub(crate) use action::{Action, Restart};
pub(crate) use compiled::*;
use concerns::Concerns;
pub(crate) use concerns::{Concern, Part};
use definitions::Definitions;
pub use derived::Knowledge;
pub use error::RuleError;
use error::unknown;
pub use infer::{Evidence, Inferred};
pub(crate) use kinds::NamedKinds;
use link::{Search, Targets};
pub(crate) use mentions::Target;
pub(crate) use nudge::{Marks, Nudge};
use parse::{Parsed, Provenance, Rule};
use plan::Plans;
pub use read::LineIndex;
pub use schemas::Schemas;
pub use source::{RuleSet, RuleSource};
pub(crate) use status::StatusReads;
pub(crate) use step::Step;
pub use update::{SourceOutcome, SourceUpdate, UpdatePolicy, Updated};

use crate::document::object::Object;
use crate::model::{EdgeId, Facts, Kind, Matcher, RuleName};

/// How many rules users may give a service.
const MAX_RULES: usize = 4096;

/// An immutable, checked set of rules, the built-in edge types included.
#[derive(Debug)]
pub struct Rules {
    definitions: Definitions,
    edge_types: Vec<Arc<EdgeType>>,
    controllers: Vec<Arc<Controller>>,
    plans: Plans,
    concerns: OnceLock<Concerns>,
    kinds: OnceLock<NamedKinds>,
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
    /// The body's controllers that have an action.
    actions: Vec<action::Asked>,
}

impl RuleChange {
    /// Refuses a body that has a controller with any other action.
    pub fn check_actions(&self, allowed: AllowedActions) -> Result<(), RuleError> {
        Ok(allowed.check(&self.actions)?)
    }
}

impl Rules {
    /// The built-in edge types, and nothing else.
    pub fn builtin() -> Arc<Rules> {
        static BUILTIN: LazyLock<Arc<Rules>> =
            LazyLock::new(|| Arc::new(Definitions::builtin().connect_anyway()));
        BUILTIN.clone()
    }

    /// The built-in edge types and these stored documents.
    pub(crate) fn restore(stored: &[(String, RuleSource)]) -> Result<Rules, RuleError> {
        let mut definitions = Definitions::builtin();
        for (document, source) in stored {
            definitions.restore(document, source)?;
        }
        Ok(definitions.connect_anyway())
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
            self.check_not_in_set(&parsed.name)?;
            definitions.admit(parsed, &RuleSource::Api)?;
            changed.push(parsed.name.name().to_string());
        }
        let rules = definitions.connect(&body)?;
        let mut warnings = rules.warnings(&body);
        if body.is_empty() {
            warnings.push("the body holds no rules".to_owned().into());
        }
        warnings.extend(self.overridden_in(&rules).into_iter().map(Diagnostic::from));
        Ok(RuleChange { rules, changed, warnings, actions: action::asked_in(&body) })
    }

    /// What is allowed but probably not meant in `body`, which these rules include.
    fn warnings(&self, body: &[Parsed]) -> Vec<Diagnostic> {
        let mut warnings = Vec::from_iter(body.iter().flat_map(Parsed::warnings));
        for parsed in body.iter().filter(|it| matches!(it.rule, Rule::Controller(_))) {
            let dormant =
                self.controller(parsed.name.name()).into_iter().flat_map(|it| &it.dormant);
            warnings.extend(dormant.map(|Dormant { watch, cause, .. }| {
                parsed.remark(format!("watch `{watch}` waits for a CRD: {cause}")).into()
            }));
        }
        warnings
    }

    /// These rules less one edge type, which a user must have written and none may need.
    pub fn without_edge_type(&self, name: &str) -> Result<Rules, RuleError> {
        let mut definitions = self.definitions.clone();
        let Some(linker) = self.definitions.linkers.get(name) else {
            let names = self.edge_types.iter().map(|edge| &*edge.name);
            return Err(RuleError::NotFound(unknown("edge type", name, names)));
        };
        const WAY: &str = "to switch it off, apply an EdgeType of that name with `ref: []`";
        let refusal = match linker.edge.author {
            Author::Builtin => Some("is built in".to_owned()),
            Author::Pack => Some(format!("is from a pack; {WAY}")),
            Author::Inference => Some(format!("is inferred from a CRD; {WAY}")),
            Author::User => None,
        };
        if let Some(refusal) = refusal {
            return Err(RuleError::Conflict(format!("edge type `{name}` {refusal}")));
        }
        self.check_not_in_set(&RuleName::EdgeType(name.into()))?;
        let users = definitions.stranded_without(name);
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
        self.check_not_in_set(&RuleName::Controller(name.into()))?;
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

    /// The `match` of each edge type that has one.
    pub(crate) fn matchers(&self) -> impl Iterator<Item = (EdgeId, Arc<dyn Matcher>)> {
        let linkers = self.definitions.linkers.values();
        linkers.filter_map(|it| Some((it.edge.id, it.matcher.clone()? as Arc<dyn Matcher>)))
    }

    /// Whether `edge` has a `namespaceSelector`.
    pub(crate) fn selects_namespaces(&self, edge: &EdgeType) -> bool {
        let targets = &self.definitions.linkers[&edge.name].targets;
        matches!(targets, Targets::Searched(Search { namespace_selector: Some(_), .. }))
    }

    /// Whether a result of `edge` may name a cluster. Only those of users' edge types do.
    pub(crate) fn may_name_cluster(&self, edge: &EdgeType) -> bool {
        edge.author == Author::User && edge.from.boundary.is_open() && self.names_targets(edge)
    }

    /// Whether every key of `edge` is a name.
    fn names_targets(&self, edge: &EdgeType) -> bool {
        matches!(self.definitions.linkers[&edge.name].targets, Targets::Named(_))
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

fn parse_body(body: &[u8]) -> Result<Vec<Parsed>, RuleError> {
    parse_rules(body, Provenance::By(Author::User))
}

fn parse_rules(body: &[u8], provenance: Provenance) -> Result<Vec<Parsed>, RuleError> {
    let mut lines = HashMap::new();
    let mut rules = Vec::new();
    for (number, document) in read::documents(body)? {
        let parsed =
            parse::rule(number, document, &provenance).map_err(|it| it.in_document(number))?;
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

/// Whether only a built-in edge type may have this name.
fn is_reserved(name: &str) -> bool {
    name == "owner" || name.starts_with("k8s.")
}

/// Looks `name` up among rules that are sorted by name.
fn find<'a, T>(rules: &'a [T], name: &str, name_of: impl Fn(&T) -> &str) -> Option<&'a T> {
    rules.binary_search_by(|rule| name_of(rule).cmp(name)).ok().map(|index| &rules[index])
}
