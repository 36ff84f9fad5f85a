//! A walk back to a controller's objects that goes a few objects at a time.
//!
//! The graph may change between two steps. An object that gains a way to the start is woken for
//! that, and [`Limits`](super::propagate::Limits) sees to one that loses its way. An id that has
//! been reused can only cause a wake too many, since each object is tested when its turn comes.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::HashSet;
use foldhash::fast::FixedState;
use serde::{Deserialize, Serialize};

use super::gap::Gap;
use super::reach::{Objects, Route, is_at_target_end, keys_to_cross};
use crate::graph::{Graph, MATCH_COST, ObjectId, View};
use crate::model::{Key, Str};
use crate::rules::Controller;

/// Which of a controller's objects are to be woken. It is stored, so it holds no id.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Audience {
    /// All of them, in one cluster or in any.
    All { cluster: Option<Str> },
    /// Those whose path comes over one of these keys to `position`.
    Behind { watch: Arc<str>, position: usize, keys: Vec<Key> },
    /// Those that have reported one of these keys.
    Reporters { keys: Vec<Key> },
    /// Those whose path may have led into a gap.
    Exposed { watch: Arc<str>, gap: Gap },
}

impl Audience {
    /// Takes in the pairs that a `match` would have rejected, so that it merges with its like.
    pub(crate) fn skip_matches(&mut self) {
        if let Self::Behind { keys, .. } = self {
            let untested = keys.iter_mut().filter(|key| key.pairing().is_some());
            untested.for_each(|key| key.qualifier = None);
            keys.dedup();
        }
    }

    /// The watch whose path is walked.
    pub(crate) fn watch(&self) -> Option<&Arc<str>> {
        match self {
            Self::Behind { watch, .. } | Self::Exposed { watch, .. } => Some(watch),
            Self::All { .. } | Self::Reporters { .. } => None,
        }
    }
}

/// Objects that may be at a position of the path. Their ids are cheap to copy; testing them is not.
#[derive(Debug)]
struct Batch {
    ids: std::vec::IntoIter<ObjectId>,
    position: usize,
    test: Test,
}

#[derive(Debug)]
enum Test {
    Exists,
    /// It is a target of this key, which is of the step at this index.
    Picked(usize, Box<Key>),
    /// It is a source of this key.
    Source(Box<Key>),
    /// The step at this index may lead from it into the gap.
    Exposed(usize),
}

/// A walk in progress.
#[derive(Debug, Default)]
pub(crate) struct FanOut {
    /// Keys to cross, each with the position to which the path comes over it.
    keys: Vec<(usize, Key)>,
    batches: Vec<Batch>,
    /// Hashes of all that `keys` has held. They end the walk even where the graph has a cycle.
    crossed: HashSet<u64>,
}

impl FanOut {
    pub(crate) fn start(graph: &Graph, controller: &Controller, audience: &Audience) -> Self {
        let mut walk = Self::default();
        let mut add = |ids: Objects, position, test| {
            walk.batches.push(Batch { ids: ids.into_iter(), position, test });
        };
        match (audience, route(controller, audience)) {
            (Audience::All { cluster }, _) => {
                let cluster = cluster.as_deref().or(controller.objects.cluster.as_deref());
                for kind in &controller.objects.kinds {
                    add(graph.candidates_of_kind(kind, cluster, None), 0, Test::Exists);
                }
            }
            (Audience::Reporters { keys }, _) => {
                add(keys.iter().flat_map(|key| graph.sources_of(key)).collect(), 0, Test::Exists);
            }
            (Audience::Behind { position, keys, .. }, Some(route)) if *position <= route.end() => {
                walk.keys.extend(keys.iter().map(|key| (*position, key.clone())));
            }
            (Audience::Exposed { gap, .. }, Some(route)) => {
                for (step, position) in gap.approaches(route) {
                    add(gap.candidates(graph, route, position), position, Test::Exposed(step));
                }
            }
            // The rule has changed, and no longer has that path.
            (Audience::Behind { .. } | Audience::Exposed { .. }, _) => {}
        }
        walk
    }

    pub(crate) fn is_done(&self) -> bool {
        self.keys.is_empty() && self.batches.is_empty()
    }

    /// Goes on until `room` is used up, and gives the controller's objects that it came to.
    pub(crate) fn step(
        &mut self,
        graph: &Graph,
        (controller, audience): (&Controller, &Audience),
        room: &mut usize,
    ) -> Objects {
        let (route, mut found) = (route(controller, audience), Objects::new());
        while *room > 0 && !self.is_done() {
            *room -= 1;
            let Some(batch) = self.batches.last_mut() else {
                if let Some((route, (position, key))) = route.zip(self.keys.pop()) {
                    self.cross(graph, route, position, key);
                }
                continue;
            };
            let Some(id) = batch.ids.next() else {
                self.batches.pop();
                continue;
            };
            let position = batch.position;
            *room = room.saturating_sub(batch.test.cost());
            let object = graph.get(id).filter(|&it| batch.test.holds(graph, route, audience, it));
            match (object, route) {
                (Some(object), _) if position == 0 => {
                    found.extend(object.passes(&controller.objects).then_some(id));
                }
                (Some(object), Some(route)) => {
                    let step = &route.watch.via[position - 1];
                    keys_to_cross(graph, object, (step, !step.backwards), 1, |key| {
                        if self.crossed.insert(FixedState::default().hash_one((&key, position))) {
                            self.keys.push((position, key));
                        }
                    });
                }
                _ => {}
            }
        }
        found
    }

    /// Takes the step that comes to `position` backwards, over one key.
    fn cross(&mut self, graph: &Graph, route: Route<'_>, position: usize, key: Key) {
        let (index, step) = (position - 1, &route.watch.via[position - 1]);
        for position in index..=index + usize::from(step.repeated) {
            let (ids, test) = match step.backwards {
                true => (
                    graph.candidates(&key, usize::MAX).unwrap_or_default(),
                    Test::Picked(index, key.clone().into()),
                ),
                false => (graph.sources_of(&key).collect(), Test::Source(key.clone().into())),
            };
            self.batches.push(Batch { ids: ids.into_iter(), position, test });
        }
    }
}

impl Test {
    /// The work that it takes beyond a look at the object.
    fn cost(&self) -> usize {
        match self {
            Self::Picked(_, key) | Self::Source(key) => key.pairing().map_or(0, |_| MATCH_COST),
            Self::Exists | Self::Exposed(_) => 0,
        }
    }

    fn holds(
        &self,
        graph: &Graph,
        route: Option<Route<'_>>,
        audience: &Audience,
        object: View<'_>,
    ) -> bool {
        match (self, route, audience) {
            (Self::Picked(step, key), Some(route), _) => {
                graph.picks(key, object) && is_at_target_end(&route.watch.via[*step], key, object)
            }
            (Self::Exposed(step), Some(route), Audience::Exposed { gap, .. }) => {
                gap.is_next_to(graph, route, *step, object)
            }
            (Self::Source(key), ..) => object.exists() && graph.is_source(key, object),
            _ => object.exists(),
        }
    }
}

fn route<'r>(controller: &'r Controller, audience: &Audience) -> Option<Route<'r>> {
    let name = audience.watch()?;
    let watch = controller.watches.iter().find(|watch| watch.name == *name)?;
    Some(Route { controller, watch })
}
