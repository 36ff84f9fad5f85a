//! What a change would do: it is put into the graph, looked at, and taken out again.

mod cascade;
mod keys;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use wakegraph_protocol::{self as wire, ChangeType, Impact, Wake};
use xxhash_rust::xxh3::xxh3_64;

use self::cascade::Contents;
use self::keys::Suspects;
use super::edges::EdgePager;
use super::fields::Fields;
use super::finder::{Finder, Found};
use super::inquiry::{Bodies, Inquiry, Stored};
use super::objects::ObjectFilter;
use super::page::{self, Page, Pager};
use crate::document::json::Json;
use crate::document::manifest;
use crate::document::object::Object;
use crate::graph::ObjectId;
use crate::model::{EdgeId, Error, Facts, Identity, Kind, Shape, State, Str, Version};
use crate::prepare::Proposal;
use crate::queue::{Cause, Notes};
use crate::rules::Rules;
use crate::state::Engine;
use crate::wake::propagate::{self, Change};

/// A proposal, completed from the stored objects and with the rules applied to it.
#[derive(Debug)]
pub struct ProposedChange {
    rules: Arc<Rules>,
    /// Each object once.
    items: Vec<Supposed>,
}

impl ProposedChange {
    /// The objects that it concerns, with those that would go with them.
    pub fn subjects(&self) -> Vec<ObjectFilter> {
        let mut subjects = Vec::new();
        for Supposed { identity, contents, .. } in &self.items {
            let own = ObjectFilter::like(&identity.to_ref());
            subjects.extend(contents.as_ref().map(|contents| {
                let (kind, namespace) = match contents {
                    Contents::Namespace => (None, Some(identity.name.to_string())),
                    Contents::Kind(kind) => (Some(kind.to_group_kind()), None),
                };
                ObjectFilter { kind, namespace, ..own.clone() }
            }));
            subjects.push(own);
        }
        subjects
    }
}

#[derive(Debug)]
struct Supposed {
    identity: Identity,
    /// With the body that they come from. `None` is a deletion.
    facts: Option<(Facts, Vec<u8>)>,
    /// It has the stored content.
    is_same: bool,
    /// It is deleted first.
    is_new: bool,
    /// What goes with it, if it is deleted.
    contents: Option<Contents>,
    /// It is a Secret or a ConfigMap that would lack a key that it has now.
    loses_keys: bool,
}

/// The last word of a proposal on one object.
struct Proposed {
    identity: Identity,
    document: Option<Json<'static>>,
    stored: Option<Stored>,
    is_new: bool,
}

impl Proposed {
    fn complete(self, rules: &Rules, bodies: Bodies) -> Supposed {
        let Self { identity, document, stored, is_new } = self;
        let kind = &identity.kind;
        let is_wanted = document.is_some() || cascade::is_definition(kind);
        let stored = stored.filter(|_| is_wanted).and_then(|it| it.read(bodies));
        let old = stored.as_ref().map(|it| &it.document);
        let is_replaced = uid(old).zip(uid(document.as_ref())).is_some_and(|it| it.0 != it.1);
        let contents = Contents::of(kind, old).filter(|_| is_new || is_replaced);
        let (mut is_same, mut loses_keys) = (false, false);
        let facts = document.map(|mut document| {
            if let Some(stored) = stored.as_ref().filter(|_| !is_new) {
                manifest::apply(&identity.kind, &mut document, &stored.document);
                is_same = manifest::is_same(&document, &stored.document, &[]);
            }
            loses_keys = keys::has_keys(kind)
                && old.is_some_and(|old| !keys::keys_of(old).is_subset(&keys::keys_of(&document)));
            let mut body = Vec::new();
            document.write(&mut body);
            let object =
                Object::from_body(identity.clone(), document, Version::Absent, xxh3_64(&body));
            (rules.derive(object), body)
        });
        Supposed { identity, facts, is_same, is_new, contents, loses_keys }
    }
}

fn uid<'a>(document: Option<&'a Json>) -> Option<&'a str> {
    document?.get("metadata")?.get("uid")?.as_str()
}

impl Supposed {
    fn deletion(identity: Identity) -> Self {
        Self {
            identity,
            facts: None,
            is_same: false,
            is_new: true,
            contents: None,
            loses_keys: false,
        }
    }

    fn change_type(&self, stored: Option<&State>) -> ChangeType {
        match (stored, self.facts.as_ref().map(|(facts, _)| facts.state.uid)) {
            (None, None) => ChangeType::Unchanged,
            (None, Some(_)) => ChangeType::Created,
            (Some(_), None) => ChangeType::Deleted,
            (Some(_), Some(_)) if self.is_same => ChangeType::Unchanged,
            (Some(old), Some(uid))
                if self.is_new || old.uid.zip(uid).is_some_and(|it| it.0 != it.1) =>
            {
                ChangeType::Replaced
            }
            (Some(_), Some(_)) => ChangeType::Updated,
        }
    }
}

/// An edge between two nodes: its source, target and type.
type Pair = (ObjectId, ObjectId, EdgeId);

/// The edges of the objects whose shape changes, before it does.
#[derive(Default)]
struct Before {
    /// With whether each is optional.
    present: HashMap<Pair, bool>,
    dangling: HashSet<(ObjectId, EdgeId, wire::ObjectRef)>,
}

impl Engine {
    /// The first half of [`impact`](Self::impact).
    pub fn suppose(&self, proposal: Proposal) -> Inquiry<ProposedChange> {
        let (mut items, mut places) = (Vec::<Proposed>::new(), HashMap::default());
        let mut namespaces = HashMap::default();
        for (mut identity, mut document) in proposal.items {
            if identity.namespace.is_empty()
                && self.graph.find(&identity).is_none_or(|it| !it.exists())
            {
                let Identity { cluster, kind, namespace, .. } = &mut identity;
                let implied = || self.implied_namespace(cluster, kind, proposal.namespace.as_ref());
                namespace.clone_from(namespaces.entry(kind.clone()).or_insert_with(implied));
                let metadata = document.as_mut().and_then(|it| it.get_mut("metadata"));
                if let Some(metadata) = metadata.filter(|_| !namespace.is_empty()) {
                    metadata.set_text("namespace", namespace.to_string());
                }
            }
            let place = *places.entry(identity.clone()).or_insert(items.len());
            if place == items.len() {
                let stored = self.graph.find(&identity).filter(|it| it.exists()).map(Stored::of);
                items.push(Proposed { identity, document: None, stored, is_new: false });
            }
            items[place].is_new |= document.is_none();
            items[place].document = document;
        }
        let rules = self.rules.clone();
        Inquiry::ready(move |bodies| {
            let items = items.into_iter().map(|it| it.complete(&rules, bodies)).collect();
            ProposedChange { rules, items }
        })
    }

    /// The namespace of a manifest that gives none. A custom kind's objects show if it has one.
    fn implied_namespace(&self, cluster: &str, kind: &Kind, given: Option<&Str>) -> Str {
        match self.graph.of_kind(kind, Some(cluster), None).first() {
            _ if kind.is_global() => Str::default(),
            Some(other) if other.namespace().is_empty() => Str::default(),
            Some(_) => given.cloned().unwrap_or("default".into()),
            None => given.cloned().unwrap_or_default(),
        }
    }

    /// Says what a change would do, in lists of up to `limit` items, and changes nothing.
    pub fn impact(
        &mut self,
        change: ProposedChange,
        limit: usize,
    ) -> Result<Inquiry<Impact>, Error> {
        if !Arc::ptr_eq(&change.rules, &self.rules) {
            return Err(Error::Outdated);
        }
        let (mut impact, page) = (Impact::default(), Page::new(limit, None));
        let (mut changes, mut reshaped, mut undo) = (Vec::new(), Vec::new(), Vec::new());
        let mut bodies = HashMap::default();
        let (mut shrunk, mut created) = (Vec::new(), HashSet::default());
        let deletions = cascade::deletions(self, &change.items);
        for item in change.items.into_iter().chain(deletions) {
            let found = self.graph.find(&item.identity);
            let change_type = item.change_type(found.and_then(|it| it.state()));
            impact.changes.push(wire::Change::new(item.identity.to_ref(), change_type));
            if change_type == ChangeType::Unchanged {
                continue;
            }
            let old: Option<(State, Shape)> =
                found.and_then(|it| Some((it.state()?.clone(), it.shape())));
            let found = found.map(|it| it.id);
            let id = found.unwrap_or_else(|| self.graph.add(&item.identity, None));
            let facts = item.facts.map(|(Facts { state, shape, .. }, body)| {
                bodies.insert(id.0, body);
                (state, shape)
            });
            if old.as_ref().map(|it| &it.1) != facts.as_ref().map(|it| &it.1) {
                reshaped.push(id);
            }
            shrunk.extend(item.loses_keys.then_some(id));
            created.extend(old.is_none().then_some(id.0));
            undo.push((id, old, found.is_none()));
            changes.push(Change { id, facts, replaced: change_type == ChangeType::Replaced });
        }

        let before = self.edges_before(&reshaped);
        self.try_changes(changes, &page, &mut impact);
        self.compare_edges(&reshaped, before, &page, &mut impact);
        let fields = Fields::new(self, &impact.broken);
        let changed: Vec<_> = undo.iter().map(|it| it.0).collect();
        let suspects = Suspects::new(self, &changed, &shrunk, created);
        for (id, facts, added) in undo.into_iter().rev() {
            self.graph.put(id, facts);
            if added {
                self.graph.free(id);
            }
        }
        Ok(Inquiry::ready(move |stored| {
            fields.fill(&mut impact.broken, &mut |id| {
                bodies.get(&id).cloned().or_else(|| stored(id))
            });
            let lacking_keys = suspects.broken(&bodies, stored);
            impact.totals.broken += lacking_keys.len() as u64;
            impact.broken.extend(lacking_keys);
            impact.broken.sort_unstable();
            impact.broken.truncate(limit);
            impact
        }))
    }

    /// Puts `changes` into the graph, and notes whom they wake.
    fn try_changes(&mut self, changes: Vec<Change>, page: &Page, impact: &mut Impact) {
        let rules = self.rules.clone();
        let mut wakes = HashMap::<(&str, ObjectId), Notes>::default();
        for change in changes {
            let changed = self.graph.view(change.id).identity();
            for woken in propagate::apply(&mut self.graph, &rules, change).woken {
                let (watch, change) =
                    (woken.watch.cloned(), Some((changed.clone(), Version::Absent)));
                let notes = Notes::of(Arc::new(Cause { reason: woken.reason, watch, change }));
                for id in woken.objects {
                    wakes.entry((&woken.controller.name, id)).or_default().merge(&notes);
                }
            }
        }
        impact.totals.wakes = wakes.len() as u64;
        let mut pager = Pager::first(page);
        for (&(controller, id), notes) in &wakes {
            let [cluster, group, kind, namespace, name] = page::name_of(self.graph.view(id));
            pager.offer([controller, cluster, group, kind, namespace, name], notes);
        }
        let wake = |[controller, name @ ..]: [&str; 6], notes: &Notes| {
            let causes = notes.causes.iter().map(|cause| cause.to_wire());
            Wake::new(controller.to_owned(), page::to_ref(name), causes.collect())
        };
        impact.wakes = pager.finish(wake).items;
    }

    fn edges_before(&self, reshaped: &[ObjectId]) -> Before {
        let (finder, mut before) = (Finder::all(self), Before::default());
        let mut note = |found: Found| match found.target {
            Some(to) => {
                let pair = (found.from.id, to.id, found.edge);
                *before.present.entry(pair).or_insert(true) &= found.optional;
            }
            None => before.dangling.extend([(found.from.id, found.edge, page::to_ref(found.to))]),
        };
        for object in reshaped.iter().map(|&id| self.graph.view(id)).filter(|it| it.exists()) {
            finder.out_of(object, &mut note);
            finder.leading_to(object, &mut note);
        }
        before
    }

    /// Notes which of the edges from `before` are broken or gone, and which new ones are broken.
    fn compare_edges(
        &self,
        reshaped: &[ObjectId],
        before: Before,
        page: &Page,
        impact: &mut Impact,
    ) {
        let Before { mut present, dangling } = before;
        let objects: Vec<_> = reshaped.iter().map(|&id| self.graph.view(id)).collect();
        let deleted = objects.iter().filter(|it| !it.exists());
        let deleted: Vec<_> = deleted.map(|it| (it.id, it.identity())).collect();
        let reshaped: HashSet<_> = reshaped.iter().copied().collect();
        let finder = Finder::all(self);

        let mut broken = EdgePager(Pager::first(page));
        for &object in objects.iter().filter(|it| it.exists()) {
            let mut stays = |found: Found| {
                found.target.map(|to| present.remove(&(found.from.id, to.id, found.edge)));
            };
            finder.out_of(object, &mut stays);
            finder.leading_to(object, &mut stays);
            finder.dangling(object, |found| {
                if !dangling.contains(&(object.id, found.edge, page::to_ref(found.to))) {
                    impact.totals.broken += 1;
                    broken.offer(found);
                }
            });
        }
        for (id, identity) in &deleted {
            finder.awaiting(identity, |found| {
                let was_whole = present.remove(&(found.from.id, *id, found.edge)).is_some();
                if was_whole && !reshaped.contains(&found.from.id) {
                    impact.totals.broken += 1;
                    broken.offer(found);
                }
            });
        }
        impact.broken = broken.finish().items;

        let mut removed = EdgePager(Pager::first(page));
        for ((from, to, edge), optional) in present {
            let (from, to) = (self.graph.view(from), self.graph.view(to));
            if from.exists() {
                impact.totals.removed += 1;
                removed.offer(finder.between(from, to, edge, optional));
            }
        }
        impact.removed = removed.finish().items;
    }
}
