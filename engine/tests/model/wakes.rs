//! What wakes what: one change, judged on the graph just before it and just after it.

use std::collections::{BTreeMap, BTreeSet};

use wakegraph_protocol::Reason;

use crate::graph::{Dependents, View, Views, World};
use crate::objects::{Body, Id, NAMESPACE, Text};
use crate::rules::{Filter, Watch};

/// A controller's name and one of its objects.
pub(crate) type Key = (Text, Id);

/// Who must be woken and why, and who else may be.
#[derive(Clone, Debug, Default)]
pub(crate) struct Wakes {
    pub(crate) must: BTreeMap<Key, BTreeSet<Reason>>,
    pub(crate) may: BTreeSet<Key>,
}

impl Wakes {
    pub(crate) fn require(&mut self, key: Key, reason: Reason) {
        self.must.entry(key).or_default().insert(reason);
    }

    /// Both happen.
    pub(crate) fn and(mut self, other: Self) -> Self {
        for (key, reasons) in other.must {
            self.must.entry(key).or_default().extend(reasons);
        }
        self.may.extend(other.may);
        self
    }

    /// One or the other happens.
    pub(crate) fn or(mut self, other: Self) -> Self {
        self.may.extend(self.must.keys().chain(other.must.keys()).chain(&other.may));
        self.must.retain(|key, _| other.must.contains_key(key));
        self
    }
}

/// A change to one object's content, existence or incarnation.
#[derive(Clone)]
pub(crate) struct Change {
    pub(crate) id: Id,
    pub(crate) old: Option<Body>,
    pub(crate) new: Option<Body>,
    pub(crate) replaces: bool,
}

impl Change {
    /// `world` gives the rules.
    pub(crate) fn judge(&self, world: &World, before: &Views, after: &Views) -> Wakes {
        let mut wakes = Wakes::default();
        for &key in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
            let (Some(old), Some(new)) = (before.get(&key), after.get(&key)) else {
                wakes.require(key, Reason::Itself);
                continue;
            };
            let controller = &world.controllers[key.0];
            let dependents = || controller.watches.iter().zip(old.watches.iter().zip(&new.watches));
            if key.1 == self.id {
                if self.wakes_itself(controller.own_updates, old, new) {
                    wakes.require(key, Reason::Itself);
                }
            } else {
                for reason in
                    dependents().flat_map(|(watch, (old, new))| self.seen_by(watch, old, new))
                {
                    wakes.require(key, reason);
                }
                let passes = |entry: &Watch| {
                    let reach = |view: &View, body: &Option<Body>| {
                        let passes = body.as_ref().is_some_and(|it| entry.end.passes(self.id, it));
                        let reach = view.reported.get(&self.id).filter(|_| passes);
                        Dependents {
                            reach: reach.copied().into_iter().collect(),
                            ..Default::default()
                        }
                    };
                    !self.seen_by(entry, &reach(old, &self.old), &reach(new, &self.new)).is_empty()
                };
                if [old, new].iter().any(|view| view.unfiltered.contains(&self.id))
                    || controller.filters(self.id.kind).any(passes)
                {
                    wakes.require(key, Reason::Reported);
                }
            }
            if dependents().any(|(watch, (old, new))| self.may_wake(world, key.1, watch, old, new))
            {
                wakes.may.insert(key);
            }
        }
        wakes
    }

    fn bodies(&self) -> Option<(&Body, &Body)> {
        self.old.as_ref().zip(self.new.as_ref())
    }

    /// `None` is `self: false`.
    fn is_update(&self, filter: Option<Filter>) -> bool {
        self.bodies().is_some_and(|(old, new)| {
            (new.deleting && !old.deleting) || filter.is_some_and(|f| f.passes(old, new))
        })
    }

    fn wakes_itself(&self, filter: Option<Filter>, old: &View, new: &View) -> bool {
        let moved = |(old, new): (&Dependents, &Dependents)| {
            old.reach != new.reach || old.absent != new.absent
        };
        self.replaces || self.is_update(filter) || old.watches.iter().zip(&new.watches).any(moved)
    }

    fn seen_by(&self, watch: &Watch, old: &Dependents, new: &Dependents) -> Vec<Reason> {
        let (was, is) = (old.reach.contains(&self.id), new.reach.contains(&self.id));
        let fails = |body| watch.end.condition.is_some_and(|c| c.verdict(self.id, body).is_none());
        let anew = self.replaces || self.bodies().is_some_and(|(a, b)| fails(a) != fails(b));
        let happened = |event: &Reason| match event {
            Reason::Enter => is && (anew || !was),
            Reason::Leave => was && (anew || !is),
            _ => was && is && (anew || self.is_update(Some(watch.filter))),
        };
        let relinked = old.reach.symmetric_difference(&new.reach).any(|&id| id != self.id);
        let events = watch.events.iter().copied().filter(happened);
        events.chain(relinked.then_some(Reason::Relink)).collect()
    }

    /// The one freedom.
    fn may_wake(
        &self,
        world: &World,
        id: Id,
        watch: &Watch,
        old: &Dependents,
        new: &Dependents,
    ) -> bool {
        let placed = self.id == id
            || old.middle.contains(&self.id)
            || new.middle.contains(&self.id)
            || (self.id.kind == NAMESPACE && selects_namespaces(world, watch));
        let named = |(old, new): (&Body, &Body)| {
            watch.via.iter().any(|step| old.differs_in(&world.edge_types[step.edge].fields(), new))
        };
        placed && (self.replaces || self.bodies().is_none_or(named))
    }
}

fn selects_namespaces(world: &World, watch: &Watch) -> bool {
    watch.via.iter().any(|step| world.edge_types[step.edge].selects_namespaces())
}

/// The wakes in other clusters when all of one cluster's objects go, in whatever order.
pub(crate) fn of_forgetting(cluster: Text, world: &World, before: &Views, after: &Views) -> Wakes {
    let gone = |id: &Id| id.cluster == cluster;
    let mut wakes = Wakes::default();
    for (&key, new) in after {
        let old = &before[&key];
        if old.unfiltered != new.unfiltered {
            wakes.require(key, Reason::Reported);
        } else if old.reported != new.reported {
            wakes.may.insert(key);
        }
        let dependents = old.watches.iter().zip(&new.watches);
        for (watch, (old, new)) in world.controllers[key.0].watches.iter().zip(dependents) {
            for lost in old.reach.difference(&new.reach) {
                if !gone(lost) {
                    wakes.require(key, Reason::Relink);
                } else if watch.events.contains(&Reason::Leave) {
                    wakes.require(key, Reason::Leave);
                }
            }
            if old.middle.iter().any(gone) || selects_namespaces(world, watch) {
                wakes.may.insert(key);
            }
        }
    }
    wakes
}
