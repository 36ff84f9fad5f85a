//! The graph: objects, and the keys through which they point at each other.
//!
//! It knows edge types only by their ids, and nothing of controllers or queues. Adding or removing
//! an edge costs at most a logarithm of the degree of either end.

mod alarms;
mod candidates;
mod cursor;
mod index;
mod keys;
mod lookup;
mod matching;
mod node;
mod pool;
mod references;
mod set;

use std::collections::BTreeMap;
use std::sync::Arc;

use alarms::Alarms;
pub(crate) use cursor::{Budget, Cursor};
use foldhash::HashMap;
use index::{Index, Location, Token};
pub(crate) use keys::KeyId;
use keys::Keys;
pub(crate) use lookup::Picking;
pub(crate) use matching::MATCH_COST;
use matching::Matchers;
pub(crate) use node::{Collection, ObjectId, PooledLink, View};
use node::{Home, Node, PooledShape};
use pool::Pool;
use references::References;
pub(crate) use references::{Reference, ReferenceGroup};
use slab::Slab;
use smallvec::SmallVec;

use crate::model::{Alarm, EdgeId, Identity, Key, Kind, Shape, State, Str, Version};

#[derive(Debug, Default)]
pub(crate) struct Graph {
    nodes: Slab<Node>,
    /// One of each, so that equal collections are told by their addresses.
    collections: Pool<Arc<Collection>>,
    homes: Pool<Home>,
    labels: Pool<(Str, Str)>,
    /// Every node by its name, and those that exist by their other tokens too.
    index: Index,
    keys: Keys,
    /// Reported dependencies. No list is empty.
    reports: BTreeMap<(ObjectId, EdgeId), Box<[KeyId]>>,
    /// How many keys of reports name each kind, by their cluster and their edge.
    reported: HashMap<Kind, HashMap<Option<Str>, HashMap<EdgeId, u64>>>,
    /// How many of `collections` are of each kind.
    kinds: HashMap<Kind, u32>,
    references: References,
    matchers: Matchers,
    alarms: Alarms,
    existing: u64,
    /// No node has ever had this id or a higher one.
    id_limit: u32,
}

impl Graph {
    /// The node `id`, which must be live.
    pub(crate) fn view(&self, id: ObjectId) -> View<'_> {
        let node = &self.nodes[id.0 as usize];
        View { id, graph: self, node, home: &self.homes[node.home].value }
    }

    pub(crate) fn get(&self, id: ObjectId) -> Option<View<'_>> {
        self.nodes.get(id.0 as usize).filter(|it| !it.is_gap()).map(|_| self.view(id))
    }

    /// The node of `identity`, which may be that of an absent object.
    pub(crate) fn find(&self, identity: &Identity) -> Option<View<'_>> {
        let token = Token::name(&identity.kind, &identity.name);
        let place = Location::new(&identity.cluster, &identity.namespace);
        self.index.at(token, place).map(|id| self.view(ObjectId(id))).find(|it| it.is(identity))
    }

    /// Every node, present or absent.
    pub(crate) fn nodes(&self) -> impl Iterator<Item = View<'_>> {
        self.nodes.iter().map(|(id, _)| self.view(ObjectId(id as u32)))
    }

    /// No node has this id or a higher one.
    pub(crate) fn id_limit(&self) -> u32 {
        self.id_limit
    }

    /// How many objects exist.
    pub(crate) fn existing(&self) -> u64 {
        self.existing
    }

    pub(crate) fn key(&self, id: KeyId) -> &Key {
        self.keys.get(id)
    }

    /// Makes room for this many nodes.
    pub(crate) fn reserve(&mut self, nodes: usize) {
        self.nodes.reserve(nodes.next_power_of_two());
        self.index.reserve(nodes);
    }

    /// Ends a restore: the ids between the stored ones become free for new nodes.
    pub(crate) fn free_gaps(&mut self) {
        self.nodes.retain(|_, node| !node.is_gap());
    }

    /// Makes a node for an absent object that has none, under `id` if that was stored.
    pub(crate) fn add(&mut self, identity: &Identity, id: Option<ObjectId>) -> ObjectId {
        let place = Location::new(&identity.cluster, &identity.namespace);
        let count = |_: &_| *self.kinds.entry(identity.kind.clone()).or_default() += 1;
        let (pooled, _) = self.collections.acquire(Arc::new(Collection::of(identity)), count);
        let collection = self.collections[pooled].value.clone();
        let home = Home { collection, pooled, namespace: identity.namespace.clone(), place };
        let (home, _) = self.homes.acquire(home, |_| ());
        let node = Node {
            home,
            name: identity.name.as_str().into(),
            state: None,
            shape: PooledShape::default(),
        };
        let id = match id {
            Some(ObjectId(id)) => {
                // A slab hands out ids in order, so the ones before this are held until `free_gaps`.
                while self.nodes.len() <= id as usize {
                    self.nodes.insert(Node::gap());
                }
                self.nodes[id as usize] = node;
                id
            }
            None => self.nodes.insert(node) as u32,
        };
        self.id_limit = self.id_limit.max(id + 1);
        self.index.insert(Token::name(&identity.kind, &identity.name), place, id);
        ObjectId(id)
    }

    /// Frees the node of an absent object.
    pub(crate) fn free(&mut self, id: ObjectId) {
        let view = self.view(id);
        debug_assert!(!view.exists() && self.reports(id).next().is_none());
        let (token, place) = (Token::name(view.kind(), view.name()), view.home.place);
        self.index.remove(token, place, id.0);
        let node = self.nodes.remove(id.0 as usize);
        if let Some(last) = self.collections.release(self.homes[node.home].value.pooled)
            && let Some((kind, count @ 2..)) = self.kinds.remove_entry(&last.value.kind)
        {
            self.kinds.insert(kind, count - 1);
        }
        self.homes.release(node.home);
    }

    /// Replaces an object's facts; `None` makes it absent. Returns its new alarms that are due.
    pub(crate) fn put(&mut self, id: ObjectId, facts: Option<(State, Shape)>) -> Vec<Alarm> {
        let source = self.view(id).collection().clone();
        let states = self.view(id).state().zip(facts.as_ref());
        let reborn = states.is_some_and(|(old, (new, _))| old.is_reborn_as(new));
        let mut old = PooledShape::default();
        if self.view(id).exists() {
            self.file(id, Index::remove);
            let node = &mut self.nodes[id.0 as usize];
            node.state = None;
            old = std::mem::take(&mut node.shape);
            old.labels.iter().for_each(|&label| drop(self.labels.release(label)));
            old.links.iter().for_each(|link| self.unlink(id, &source, link.key));
            self.existing -= 1;
        }
        if let Some(facts) = facts {
            self.fill(id, &source, facts);
        }
        self.reschedule(id, old.alarms(), reborn)
    }

    /// Gives facts to an absent object.
    fn fill(&mut self, id: ObjectId, source: &Arc<Collection>, (state, shape): (State, Shape)) {
        shape.links.iter().for_each(|link| self.references.add(source, &link.key));
        let labels = shape.labels.into_iter().map(|label| self.labels.acquire(label, |_| ()).0);
        let links = (shape.links.into_iter())
            .map(|link| PooledLink { key: self.keys.add(link.key, id), optional: link.optional });
        let node = &mut self.nodes[id.0 as usize];
        node.state = Some(state);
        node.shape = PooledShape {
            labels: labels.collect(),
            links: links.collect(),
            values: shape.values.into(),
            verdicts: shape.verdicts.into(),
            extras: shape.extras,
        };
        self.file(id, Index::insert);
        self.existing += 1;
    }

    /// Replaces the state of an existing object whose shape stays.
    pub(crate) fn put_state(&mut self, id: ObjectId, state: State) {
        debug_assert!(self.view(id).exists());
        self.nodes[id.0 as usize].state = Some(state);
    }

    pub(crate) fn put_version(&mut self, id: ObjectId, version: Version) {
        if let Some(state) = &mut self.nodes[id.0 as usize].state {
            state.version = version;
        }
    }

    fn unlink(&mut self, id: ObjectId, source: &Arc<Collection>, key: KeyId) {
        self.references.remove(source, self.keys.get(key));
        self.keys.remove(key, id);
    }

    fn file(&mut self, id: ObjectId, change: fn(&mut Index, Token, Location, u32)) {
        let view = self.view(id);
        let (tokens, place) = (view.tokens().collect::<SmallVec<[Token; 16]>>(), view.home.place);
        tokens.into_iter().for_each(|token| change(&mut self.index, token, place, id.0));
    }

    /// What one controller reported for an object, in the keys' order.
    pub(crate) fn report(&self, id: ObjectId, edge: EdgeId) -> &[KeyId] {
        self.reports.get(&(id, edge)).map_or(&[], |keys| keys)
    }

    /// What any controller reported for an object.
    pub(crate) fn reports(&self, id: ObjectId) -> impl Iterator<Item = (EdgeId, &[KeyId])> {
        let all = self.reports.range((id, EdgeId(0))..=(id, EdgeId(u64::MAX)));
        all.map(|((_, edge), keys)| (*edge, &**keys))
    }

    /// Every object with a report, and whose it is.
    pub(crate) fn reporters(&self) -> impl Iterator<Item = (ObjectId, EdgeId)> {
        self.reports.keys().copied()
    }

    /// Replaces a report with `keys`, which are sorted and distinct. Returns whether it differs.
    pub(crate) fn put_report(&mut self, id: ObjectId, edge: EdgeId, keys: Vec<Key>) -> bool {
        if self.report(id, edge).iter().map(|&key| self.key(key)).eq(&keys) {
            return false;
        }
        let source = self.view(id).collection().clone();
        for key in self.reports.remove(&(id, edge)).unwrap_or_default() {
            self.count_reported(&self.key(key).clone(), false);
            self.unlink(id, &source, key);
        }
        for key in &keys {
            self.count_reported(key, true);
            self.references.add(&source, key);
        }
        if !keys.is_empty() {
            self.reports
                .insert((id, edge), keys.into_iter().map(|key| self.keys.add(key, id)).collect());
        }
        true
    }

    /// Which kinds point at which, through edges and reports.
    pub(crate) fn references(&self) -> impl Iterator<Item = &Reference> {
        self.references.iter()
    }

    /// One group of those.
    pub(crate) fn references_of(
        &self,
        group: &ReferenceGroup,
    ) -> impl Iterator<Item = &Reference> + use<'_> {
        self.references.of(group)
    }

    /// Differs when the group's references do.
    pub(crate) fn references_digest(&self, group: &ReferenceGroup) -> u64 {
        self.references.digest(group)
    }

    /// Whether some key of `edge` looks outside its source's cluster.
    pub(crate) fn crosses_clusters(&self, edge: EdgeId) -> bool {
        self.references.of(&ReferenceGroup::Crossing(edge)).next().is_some()
    }

    /// The groups whose references differ from what they were at the last call.
    pub(crate) fn take_changed_references(&mut self) -> Vec<ReferenceGroup> {
        self.references.take_changed()
    }

    /// The size of each table and index.
    pub(crate) fn sizes(&self) -> impl Iterator<Item = (&'static str, usize)> {
        let own = [
            ("nodes", self.nodes.len()),
            ("pooled collections", self.collections.len()),
            ("homes", self.homes.len()),
            ("labels", self.labels.len()),
            ("object index", self.index.len()),
            ("reports", self.reports.len()),
            ("reported kinds", self.reported.len()),
            ("kinds", self.kinds.len()),
            ("references", self.references().count()),
            ("alarms", self.alarms.pending.len()),
        ];
        own.into_iter().chain(self.keys.sizes())
    }
}
