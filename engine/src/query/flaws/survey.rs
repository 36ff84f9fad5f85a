//! One search for the flaws of some objects.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use wakegraph_protocol::{Flaw, FlawType, ObjectRef, Severity};

use super::gaps::Gaps;
use super::parts::{Named, Parts};
use super::related::Related;
use super::selectors::{Selecting, Selections, misses_own_template, namespace_of};
use super::spec::Specs;
use super::{keys, workloads};
use crate::graph::{Budget, View};
use crate::model::{EdgeId, Identity, Key, Kind, Namespaces, Pick, Str};
use crate::query::inquiry::{Bodies, Stored};
use crate::query::objects::all_of;
use crate::query::page;
use crate::rules::{EdgeType, Rules};
use crate::state::Engine;

const INITIAL_NAMESPACES: [&str; 4] = ["default", "kube-node-lease", "kube-public", "kube-system"];

/// The edge type of an ExternalSecret that adds keys to a Secret which it does not make.
const MERGES: &str = "externalsecret-secret.external-secrets.io";

#[derive(Clone, Copy)]
pub(in crate::query) struct Options {
    /// A kind of which nothing has come counts as empty, and not as unknown.
    pub(in crate::query) all: bool,
    /// Keys are judged too.
    pub(in crate::query) keys: bool,
}

/// An object whose body may show a flaw.
struct Source {
    object: Stored,
    named: Vec<Named>,
    selectors: Vec<Selecting>,
    /// No API server is known to have accepted it.
    is_unvalidated: bool,
}

/// [`add`](Self::add) the objects, [`step`](Self::step) to the end, and then [`judge`](Self::judge).
pub(in crate::query) struct Survey {
    rules: Arc<Rules>,
    /// Those that are sure to state a need.
    edge_types: HashMap<EdgeId, Arc<EdgeType>>,
    makers: Vec<EdgeId>,
    gaps: Gaps,
    options: Options,
    sources: Vec<Source>,
    related: Related,
    /// By cluster and name, for an absent Namespace: the first object in it, and how many there are.
    namespaces: BTreeMap<(Str, Str), Option<(Identity, u64)>>,
}

impl Survey {
    pub(in crate::query) fn new(engine: &Engine, gaps: Gaps, options: Options) -> Self {
        let types = engine.rules.edge_types();
        let sure = types.iter().filter(|it| !it.makes && !it.is_unsure && &*it.name != "owner");
        Self {
            rules: engine.rules.clone(),
            edge_types: sure.map(|it| (it.id, it.clone())).collect(),
            makers: types
                .iter()
                .filter(|it| it.makes || &*it.name == MERGES)
                .map(|it| it.id)
                .collect(),
            gaps,
            options,
            sources: Vec::new(),
            related: Related::default(),
            namespaces: BTreeMap::new(),
        }
    }

    /// Adds an object. One that `is_proposed` is not stale, and no API server has accepted it yet.
    pub(in crate::query) fn add(
        &mut self,
        engine: &Engine,
        object: View<'_>,
        is_proposed: bool,
        budget: &Budget,
    ) {
        budget.spend(4 + 4 * object.links().len());
        let (cluster, kind) = (object.cluster(), object.kind());
        if !is_proposed && self.gaps.hide(cluster, kind, object.namespace()) {
            return;
        }
        self.note_namespace(engine, object);
        let is_unvalidated =
            (is_proposed || !self.gaps.is_watched(cluster)) && !keys::has_keys(kind);
        if is_unvalidated && kind.group().contains('.') {
            self.related.list_definitions(cluster);
        }

        let (mut named, mut selectors) = (Vec::new(), BTreeMap::new());
        for (key, _) in object.keys().filter(|(_, optional)| !optional) {
            let Some(edge_type) = self.edge_types.get(&key.edge) else { continue };
            named.extend(self.named(engine, edge_type, key));
            if let Some(key) = self.related.select(key) {
                // A selector for several kinds is content with one of them.
                let selecting = selectors.entry((key.pick.clone(), key.namespaces.clone()));
                let new = || Selecting { edge_type: edge_type.name.clone(), keys: Vec::new() };
                selecting.or_insert_with(new).keys.push(key);
            }
        }
        let selectors = selectors.into_values().filter(|it| self.can_tell(engine, &it.keys));
        let selectors = Vec::from_iter(selectors);
        if is_unvalidated || !named.is_empty() || !selectors.is_empty() {
            self.sources.push(Source {
                object: Stored::of(object),
                named,
                selectors,
                is_unvalidated,
            });
        }
    }

    /// The target of `key`, if it is one that has keys or ports.
    fn named(&self, engine: &Engine, edge_type: &EdgeType, key: &Key) -> Option<Named> {
        let (Pick::Name(name), Namespaces::One(namespace), Some(cluster)) =
            (&key.pick, &key.namespaces, &key.cluster)
        else {
            return None;
        };
        let is_judged =
            key.kind.is_core("Service") || (self.options.keys && keys::has_keys(&key.kind));
        if !is_judged || self.gaps.hide(cluster, &key.kind, namespace) {
            return None;
        }
        let graph = &engine.graph;
        let target = graph.find(&Identity::new(cluster, key.kind.clone(), namespace, name));
        let target = target.filter(|&it| graph.picks(key, it) && it.passes(&edge_type.to))?;
        let is_live = self.gaps.is_watched(cluster);
        let is_made = keys::has_keys(&key.kind)
            && graph.edges_naming(target).iter().any(|edge| self.makers.contains(edge));
        Some(Named {
            edge_type: edge_type.name.clone(),
            target: Stored::of(target),
            is_made,
            is_live,
        })
    }

    /// Whether the graph would show what a selector with these keys selects.
    fn can_tell(&self, engine: &Engine, keys: &[Key]) -> bool {
        let mut is_known = self.options.all;
        for key in keys {
            let templates = workloads::kinds().filter(|_| key.kind.is_core("Pod"));
            for kind in templates.chain([key.kind.clone()]) {
                let cluster = key.cluster.as_deref().unwrap_or_default();
                if self.gaps.hide(cluster, &kind, namespace_of(key)) {
                    return false;
                }
                is_known = is_known || engine.is_known(&all_of(kind, key.cluster.clone(), None));
            }
        }
        is_known
    }

    fn note_namespace(&mut self, engine: &Engine, object: View<'_>) {
        let (cluster, name) = (object.cluster(), object.namespace());
        if name.is_empty() || INITIAL_NAMESPACES.contains(&name) {
            return;
        }
        let absent = self.namespaces.entry((cluster.into(), name.into())).or_insert_with(|| {
            let kind = Kind::new("", "Namespace");
            let is_known = engine.is_known(&all_of(kind.clone(), Some(cluster.into()), None));
            let can_tell = (is_known || self.options.all) && !self.gaps.hide(cluster, &kind, "");
            let found = engine.graph.find(&Identity::new(cluster, kind, "", name));
            (can_tell && !found.is_some_and(|it| it.exists())).then(|| (object.identity(), 0))
        });
        if let Some((first, count)) = absent {
            *count += 1;
            if page::name_of(object) < page::name_of_identity(first) {
                *first = object.identity();
            }
        }
    }

    /// Looks for what the selectors pick, less what is `ignored`, and says whether that was all.
    pub(in crate::query) fn step(
        &mut self,
        engine: &Engine,
        budget: &Budget,
        ignored: impl FnMut(View<'_>) -> bool,
    ) -> bool {
        self.related.step(engine, budget, ignored)
    }

    /// The flaws, in no order. A body that cannot be read gives none.
    pub(in crate::query) fn judge(&self, bodies: Bodies) -> Vec<Flaw> {
        let mut selections = Selections::new(&self.rules, &self.related, bodies);
        let (mut parts, mut specs) = (Parts::default(), Specs::new(&self.related));
        let mut flaws = Vec::from_iter(self.absent_namespaces());
        for Source { object, named, selectors, is_unvalidated } in &self.sources {
            let is_suspect = *is_unvalidated
                || !named.is_empty()
                || selectors.iter().any(|it| selections.is_suspect(it));
            let Some(source) = is_suspect.then(|| object.read(bodies)).flatten() else { continue };
            flaws.extend(parts.judge(&self.rules, &source, named, bodies));
            flaws.extend(selections.judge(&source, selectors, bodies));
            if *is_unvalidated {
                flaws.extend(specs.judge(&object.identity, &source, bodies));
                flaws.extend(misses_own_template(&source));
            }
        }
        flaws
    }

    /// One flaw for each, since one Namespace mends it for all that is in it.
    fn absent_namespaces(&self) -> impl Iterator<Item = Flaw> {
        self.namespaces.iter().filter_map(|((cluster, name), absent)| {
            let (first, count) = absent.as_ref()?;
            let target = ObjectRef::new(cluster, "", "Namespace", "", name);
            let message = format!("is in missing {target}");
            let mut flaw =
                Flaw::new(first.to_ref(), FlawType::Namespace, Severity::Warning, message);
            flaw.hint = (*count > 1).then(|| format!("{count} objects are in it"));
            (flaw.target, flaw.fields) = (Some(target), vec!["metadata.namespace".into()]);
            Some(flaw)
        })
    }
}
