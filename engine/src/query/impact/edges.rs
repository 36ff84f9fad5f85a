//! The edges that a change breaks or removes.
//!
//! Keys are compared, not pairs of objects: 300 policies that each select 15,000 Pods and keep their
//! selectors cost 300 comparisons.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use wakegraph_protocol::{Impact, ObjectRef};

use crate::graph::{Budget, Cursor, Graph, ObjectId, View};
use crate::model::{EdgeId, Key};
use crate::query::edges::EdgePager;
use crate::query::finder::Finder;
use crate::query::page;
use crate::state::Engine;
use crate::wake::propagate::Change;

/// A key, and whether it is optional.
type Link<'a> = (&'a Key, bool);

/// What the objects whose shape changes are linked to, before it does.
#[derive(Default)]
pub(super) struct Before {
    /// Each of them, with its own keys.
    links: HashMap<ObjectId, Vec<(Key, bool)>>,
    /// The keys that lead to each.
    incoming: HashMap<Key, Vec<ObjectId>>,
    /// Where the keys lead that one of them gives up.
    targets: HashMap<Key, Vec<ObjectId>>,
    dangling: HashSet<(ObjectId, EdgeId, ObjectRef)>,
}

impl Before {
    pub(super) fn new(engine: &Engine, changes: &[Change]) -> Self {
        let (graph, finder, mut before) = (&engine.graph, Finder::all(engine), Self::default());
        for Change { id, facts, .. } in changes {
            let (object, shape) = (graph.view(*id), facts.as_ref().map(|it| &it.1));
            if object.exists() && shape.is_some_and(|it| object.has_shape(it)) {
                continue;
            }
            before.links.insert(*id, finder.links(object).map(|it| (it.0.clone(), it.1)).collect());
            for (key, _) in finder.keys(Ok(object), true, &Budget::unlimited()) {
                before.incoming.entry(key.clone()).or_default().push(*id);
            }
            let dangling = finder.dangling(object);
            before.dangling.extend(dangling.map(|it| (*id, it.edge, page::to_ref(it.to))));

            let Some(shape) = shape else { continue };
            let kept: HashSet<_> = shape.links.iter().map(|link| &link.key).collect();
            let own = object.links().iter().map(|link| graph.key(link.key));
            for key in own.filter(|key| !kept.contains(key)) {
                before.targets.entry(key.clone()).or_insert_with(|| {
                    let mut targets = Vec::new();
                    graph.picked(key, |it| targets.extend(finder.leads(key, it).then_some(it.id)));
                    targets
                });
            }
        }
        before
    }

    /// Takes the graph with the change in it, and fills in `broken` and `removed`.
    pub(super) fn compare(mut self, engine: &Engine, limit: usize, impact: &mut Impact) {
        let (graph, finder, budget) = (&engine.graph, Finder::all(engine), Budget::unlimited());
        let (mut broken, mut removed) = (EdgePager::first(limit), EdgePager::first(limit));
        // From here on, these are the targets that each key loses.
        self.incoming.retain(|key, targets| {
            targets.retain(|&id| !finder.leads(key, graph.view(id)));
            !targets.is_empty()
        });

        let reshaped = self.links.keys().map(|&id| graph.view(id));
        let (staying, deleted): (Vec<_>, Vec<_>) = reshaped.partition(|it| it.exists());
        for found in staying.iter().flat_map(|&it| finder.dangling(it)) {
            if !self.dangling.contains(&(found.from.id, found.edge, page::to_ref(found.to))) {
                impact.totals.broken += 1;
                broken.offer_edge(&found);
            }
        }
        let deleted: Vec<_> = deleted.iter().map(|it| (it.id, it.identity())).collect();
        let mut awaiting = HashMap::default();
        for (id, identity) in &deleted {
            finder.hop(Err(identity), true, &budget, |found| {
                awaiting.entry((found.from.id, *id, found.edge)).or_insert(found);
            });
        }

        let mut sources: HashSet<_> = staying.iter().map(|it| it.id).collect();
        for key in self.incoming.keys() {
            graph.resume_sources(key, &mut Cursor::default(), &budget, |it, _| {
                sources.extend(it.exists().then_some(it.id));
            });
        }
        // Sources with the same keys before and after lose the same targets.
        let mut losses = HashMap::default();
        for from in sources.into_iter().map(|id| graph.view(id)) {
            let lost = losses.entry(self.keys_at_stake(&finder, from));
            let lost = lost.or_insert_with_key(|keys| self.losses(graph, &finder, keys));
            for (&(to, edge), &optional) in lost.iter() {
                match awaiting.get(&(from.id, to, edge)) {
                    None if to != from.id => {
                        impact.totals.removed += 1;
                        removed.offer_edge(&finder.between(from, graph.view(to), edge, optional));
                    }
                    Some(found) if !self.links.contains_key(&from.id) => {
                        impact.totals.broken += 1;
                        broken.offer_edge(found);
                    }
                    _ => {}
                }
            }
        }
        (impact.broken, impact.removed) = (broken.edges(), removed.edges());
    }

    /// The old links of `from` that may have lost a target, and its new keys of the same types.
    fn keys_at_stake<'a>(
        &'a self,
        finder: &Finder<'a>,
        from: View<'a>,
    ) -> (Vec<Link<'a>>, BTreeSet<&'a Key>) {
        let mut new: BTreeSet<_> = finder.links(from).map(|(key, _)| key).collect();
        let mut old: Vec<_> = match self.links.get(&from.id) {
            Some(links) => links.iter().map(|(key, optional)| (key, *optional)).collect(),
            None => finder.links(from).collect(),
        };
        old.retain(|(key, _)| !new.contains(key) || self.incoming.contains_key(*key));
        let types: HashSet<_> = old.iter().map(|(key, _)| key.edge).collect();
        new.retain(|key| types.contains(&key.edge));
        (old, new)
    }

    /// The targets that `old` led to and `new` does not, by type, with whether each was optional.
    fn losses(
        &self,
        graph: &Graph,
        finder: &Finder<'_>,
        (old, new): &(Vec<Link<'_>>, BTreeSet<&Key>),
    ) -> BTreeMap<(ObjectId, EdgeId), bool> {
        let mut lost = BTreeMap::new();
        for &(key, optional) in old {
            let candidates = if new.contains(key) { &self.incoming } else { &self.targets };
            for &to in candidates.get(key).into_iter().flatten() {
                *lost.entry((to, key.edge)).or_insert(true) &= optional;
            }
        }
        lost.retain(|&(to, edge), _| {
            let (to, mut stays) = (graph.view(to), false);
            graph.picking(edge, to, |key| {
                stays |= new.contains(graph.key(key)) && finder.leads(graph.key(key), to);
            });
            !stays
        });
        lost
    }
}
