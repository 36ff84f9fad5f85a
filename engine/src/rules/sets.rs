//! The rules of RuleSets and ClusterRuleSets.
//!
//! - A set is applied all or none. One that is refused keeps the rules that it has.
//! - A set takes no name from another source, and gives none up.
//! - A set holds back no change of another source, and nothing holds back its deletion. A watch
//!   that loses its edge type that way is dormant, and its controller blind.

mod limits;
pub(super) mod marks;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::value::RawValue;
use wakegraph_protocol::Diagnostic;

use super::definitions::{Definitions, blame};
use super::error::{Remark, not_among};
use super::parse::{Parsed, Provenance};
use super::update::parse;
use super::{
    Author, EdgeType, RuleError, RuleSet, RuleSource, Rules, SourceOutcome, SourceUpdate,
    UpdatePolicy, Updated, parse_rules,
};
use crate::model::{Boundary, RuleName};

/// A name has one queue and one boundary, so equal sets in two clusters cannot share it.
const ONE_FOR_A_FLEET: &str = "all clusters share the names of rules, so give it a name of its \
    own, or serve them all from one ClusterRuleSet in a cluster that `--trust-cluster` names";

impl SourceUpdate {
    /// What a set's `spec`, as JSON, asks for.
    pub fn of_set(set: Arc<RuleSet>, spec: &str) -> Self {
        let body = limits::check_texts(&set.boundary(), [spec]).and_then(|()| body(spec));
        let mistake = body.as_ref().err().cloned();
        Self { source: RuleSource::Set(set), body: body.unwrap_or_default().into(), mistake }
    }
}

/// One document for each rule, so that a document's number says which rule is meant.
fn body(spec: &str) -> Result<String, String> {
    let spec: BTreeMap<String, &RawValue> =
        serde_json::from_str(spec).map_err(|_| "`spec` must be a map with `rules`")?;
    if let Some(stray) = spec.keys().find(|key| *key != "rules") {
        return Err(format!("spec: {}", not_among("field", stray, &["rules"])));
    }
    let rules = spec.get("rules").and_then(|it| serde_json::from_str(it.get()).ok());
    let rules: Vec<&RawValue> = rules.ok_or("`spec.rules` must be a list of rules")?;
    Ok(rules.iter().flat_map(|rule| [rule.get(), "\n"]).collect())
}

/// Lines mean nothing to somebody who wrote YAML for an API server.
fn locate(remark: Diagnostic) -> Diagnostic {
    match remark.document {
        Some(number) => format!("spec.rules[{}]: {}", number - 1, remark.message).into(),
        None => remark.message.into(),
    }
}

impl Rules {
    /// Gives each set the rules of its update, or leaves it all those that it has.
    pub fn update_sets(&self, updates: &[SourceUpdate], policy: UpdatePolicy) -> Updated {
        let bodies = Vec::from_iter(updates.iter().map(|update| parse(update, policy)));
        let mut mistakes = Vec::from_iter(bodies.iter().map(|it| it.as_ref().err().cloned()));
        let mut waiting = Vec::from_iter(
            bodies.iter().enumerate().filter_map(|(index, it)| Some((index, it.as_ref().ok()?))),
        );
        let mut definitions = self.definitions.clone();
        // A set may need an edge type that a later one brings, or a name that it gives up.
        loop {
            let before = waiting.len();
            waiting.retain(|&(index, body)| {
                let next = definitions.with_set(&updates[index].source, body);
                mistakes[index] = next.map(|next| definitions = next).err();
                mistakes[index].is_some()
            });
            if waiting.len() == before {
                break;
            }
        }
        let outcomes = bodies.iter().zip(mistakes).map(|(body, mistake)| match mistake {
            Some(mistake) => SourceOutcome::Failed(locate(mistake)),
            None => {
                let warnings = body.iter().flatten().flat_map(Parsed::warnings);
                SourceOutcome::Applied(warnings.map(locate).collect())
            }
        });
        self.updated_to(definitions.connect_anyway(), outcomes.collect())
    }

    /// These rules with each set as `revise` gives it, and without those for which it gives none.
    /// `None` if that changes nothing.
    pub fn revise_sets(&self, revise: impl Fn(&RuleSet) -> Option<RuleSet>) -> Option<Rules> {
        let mut definitions = self.definitions.clone();
        for (name, source) in &self.definitions.sources {
            let RuleSource::Set(old) = source else { continue };
            let new = revise(old).map(|set| RuleSource::Set(set.into()));
            if new.as_ref() == Some(source) {
                continue;
            }
            definitions.remove(name);
            if let Some((document, new)) = self.document(name).zip(new) {
                definitions.restore(document, &new).expect("the rule was admitted before");
            }
        }
        (definitions.sources != self.definitions.sources).then(|| definitions.connect_anyway())
    }

    /// For each set with rules in force: how many, and why any of its watches reach nothing.
    pub fn sets(&self) -> BTreeMap<Arc<RuleSet>, (usize, Vec<String>)> {
        let mut sets = BTreeMap::<_, (usize, Vec<String>)>::new();
        for (name, source) in &self.definitions.sources {
            let RuleSource::Set(set) = source else { continue };
            let (count, causes) = sets.entry(set.clone()).or_default();
            *count += 1;
            let RuleName::Controller(controller) = name else { continue };
            let dormant = self.controller(controller).into_iter().flat_map(|it| &it.dormant);
            causes.extend(dormant.map(|it| format!("{name}: watch `{}`: {}", it.watch, it.cause)));
        }
        sets
    }

    /// Refuses a change, over the API, to a rule of a set.
    pub(super) fn check_not_in_set(&self, name: &RuleName) -> Result<(), RuleError> {
        match self.source(name).filter(|it| it.is_set()) {
            Some(set) => Err(RuleError::Conflict(format!("{name} belongs to {set}"))),
            None => Ok(()),
        }
    }
}

impl Definitions {
    /// Adds a rule that was in force before.
    pub(super) fn restore(&mut self, document: &str, source: &RuleSource) -> Result<(), RuleError> {
        let rules = parse_rules(document.as_bytes(), Provenance::Stored(source.boundary()))?;
        Ok(rules.iter().try_for_each(|parsed| self.admit(parsed, source))?)
    }

    fn with_set(&self, set: &RuleSource, body: &[Parsed]) -> Result<Self, Diagnostic> {
        let (mut next, boundary) = (self.clone(), set.boundary());
        self.sources.iter().filter(|it| it.1 == set).for_each(|(name, _)| next.remove(name));
        if body.is_empty() {
            return Ok(next);
        }
        for parsed in body {
            next.check_free(parsed, &boundary)?;
            next.admit(parsed, set)?;
        }
        limits::check(&next, &boundary)?;
        // No other source sees a tenant's edge types.
        let judged = |it: &RuleSource| it == set || (!it.is_set() && !boundary.is_tenant());
        match next.first_misfit(judged) {
            Some((misfit, draft)) => Err(blame(&misfit, &draft, body).into()),
            None => Ok(next),
        }
    }

    fn check_free(&self, parsed: &Parsed, boundary: &Boundary) -> Result<(), Remark> {
        let edge = match &parsed.name {
            RuleName::EdgeType(name) => Some(name),
            RuleName::Controller(_) => None,
        };
        let author = edge.and_then(|name| self.linkers.get(name)).map(|it| it.edge.author);
        let owner = match (self.sources.get(&parsed.name), author) {
            (Some(source @ RuleSource::Set(set)), _)
                if !boundary.has_cluster(&set.cluster) && !set.is_trusted =>
            {
                format!("{source}; {ONE_FOR_A_FLEET}")
            }
            (Some(source), _) => source.to_string(),
            (None, Some(Author::Pack)) => "a pack".to_owned(),
            (None, Some(Author::Inference)) => "a CRD".to_owned(),
            (None, Some(_)) => "the service itself".to_owned(),
            // It would hide, from everybody, an edge type that a CRD brings later.
            _ if !boundary.is_open() && edge.is_some_and(|it| it.matches('.').count() > 1) => {
                let text = "a full name with two dots or more is kept for packs and inference";
                return Err(parsed.remark(text));
            }
            (None, None) => return Ok(()),
        };
        Err(parsed.remark(format!("the name is in conflict with a rule from {owner}")))
    }
}

impl EdgeType {
    /// Whether a controller with this boundary can follow it, by name or with `*`.
    pub(super) fn is_visible_to(&self, controller: &Boundary) -> bool {
        let own = &self.from.boundary;
        own.encloses(controller) || (controller.is_open() && !own.is_tenant())
    }

    /// What those controllers call it.
    pub(super) fn local_name(&self) -> &str {
        let prefix = self.from.boundary.namespace.as_ref().map_or(0, |it| it.len() + 1);
        self.name.get(prefix..).unwrap_or(&self.name)
    }
}

/// The edge type that a step names among the visible ones. A tenant's own comes first.
pub(super) fn resolve<'a>(edges: &'a [Arc<EdgeType>], name: &str) -> Option<&'a Arc<EdgeType>> {
    let named = edges.iter().filter(|edge| edge.local_name() == name);
    named.max_by_key(|edge| edge.from.boundary.is_tenant())
}
