//! What one watch sees of a changed object in one state of the graph.

use std::cmp::Ordering;

use crate::graph::{Graph, ObjectId, View};
use crate::model::{Key, Namespaces, Selector, Shape, Str, Verdict};
use crate::wake::reach::{Objects, Route};

/// The changed object as others see it. None of these sets holds that object.
pub(super) struct Dependents {
    /// The objects whose reach has it.
    pub(super) reached_by: Objects,
    /// The watch's `where` fails on it.
    pub(super) failing: bool,
    /// One for each position in the middle of the path.
    passages: Vec<Passage>,
    /// The objects with a path over an edge that it makes or breaks as a Namespace.
    gated: Objects,
}

/// The paths that go through the changed object at one position.
#[derive(Default)]
struct Passage {
    from: Objects,
    /// Left empty when `from` is.
    to: Objects,
}

impl Dependents {
    pub(super) fn new(graph: &Graph, route: Route<'_>, id: ObjectId, flips: &Flips) -> Self {
        let object = graph.view(id);
        let passage = |position: usize| {
            if !object.exists() || !route.watch.via[position - 1].arrival().takes(object.kind()) {
                return Passage::default();
            }
            let from = without(id, route.backwards(graph, &[id], position));
            let to =
                if from.is_empty() { Vec::new() } else { route.forwards(graph, &[id], position) };
            Passage { from, to: without(id, to) }
        };
        Self {
            reached_by: reached_by(graph, route, id),
            failing: object.verdict(&route.watch.end) == Verdict::Failed,
            passages: route.middles().map(passage).collect(),
            gated: without(id, flips.gated(graph, route)),
        }
    }
}

/// The controller's objects whose reach has `id`.
pub(super) fn reached_by(graph: &Graph, route: Route<'_>, id: ObjectId) -> Objects {
    if !graph.view(id).passes(&route.watch.end) {
        return Vec::new();
    }
    without(id, route.backwards(graph, &[id], route.end()))
}

/// The objects that gained or lost a way to some other object.
///
/// That is a few more than those whose reach changed, since another way may lead to the same
/// object. Telling them apart would take a walk for each.
pub(super) fn relinked(before: &Dependents, after: &Dependents) -> Objects {
    let mut relinked = [&before.gated[..], &after.gated[..]].concat();
    for (before, after) in before.passages.iter().zip(&after.passages) {
        let (left, stayed, entered) = split(&before.from, &after.from);
        let (lost, _, gained) = split(&before.to, &after.to);
        let moved = [lost, gained].concat();
        for (objects, differing) in [(left, &before.to), (stayed, &moved), (entered, &after.to)] {
            // An object is not in its own reach.
            relinked.extend(objects.into_iter().filter(|id| differing.iter().any(|it| it != id)));
        }
    }
    relinked.sort_unstable();
    relinked.dedup();
    relinked
}

/// The changed object's own side of a watch.
#[derive(PartialEq)]
pub(super) struct OwnReach {
    reach: Objects,
    /// The keys of the first step that name an absent object.
    dangling: Vec<Key>,
}

impl OwnReach {
    pub(super) fn new(graph: &Graph, route: Route<'_>, id: ObjectId) -> Self {
        let first = route.watch.via.first().filter(|step| !step.backwards);
        let keys = graph.view(id).links().iter().map(|link| graph.key(link.key));
        let dangles =
            |key: &&Key| first.is_some_and(|step| step.edge.id == key.edge) && graph.dangles(key);
        Self {
            reach: without(id, route.forwards(graph, &[id], 0)),
            dangling: keys.filter(dangles).cloned().collect(),
        }
    }
}

/// The keys whose `namespaceSelector` a change to a Namespace starts or stops satisfying, each
/// narrowed to that namespace, with its sources.
///
/// It holds no key id: the Namespace may itself be a key's last source, and the change frees it.
pub(super) struct Flips(Vec<(Key, Objects)>);

impl Flips {
    /// `object` is about to get `shape`, or to go.
    pub(super) fn new(graph: &Graph, object: View<'_>, shape: Option<&Shape>) -> Self {
        if !object.kind().is_core("Namespace") {
            return Self(Vec::new());
        }
        let will_match = |selector: &Selector| {
            shape.is_some_and(|shape| {
                selector.matches(|key| {
                    shape.labels.iter().find(|it| it.0 == key).map(|it| it.1.as_str())
                })
            })
        };
        let flips = graph.selecting_namespaces().filter_map(|id| {
            let key = graph.key(id);
            let Namespaces::Selected(selectors) = &key.namespaces else { return None };
            let matched = object.exists() && selectors.iter().any(|it| object.matches(it));
            let here = key.cluster.as_ref().is_none_or(|cluster| cluster == object.cluster());
            (here && matched != selectors.iter().any(will_match)).then(|| {
                let cluster = Some(Str::from(object.cluster()));
                let namespaces = Namespaces::One(object.name().into());
                (Key { cluster, namespaces, ..key.clone() }, graph.sources(id).collect())
            })
        });
        Self(flips.collect())
    }

    /// The controller's objects with a whole path over one of the flipped edges.
    fn gated(&self, graph: &Graph, route: Route<'_>) -> Objects {
        let mut gated = Objects::new();
        for (index, step) in route.watch.via.iter().enumerate() {
            for (key, sources) in self.0.iter().filter(|(key, _)| key.edge == step.edge.id) {
                let mut targets = Objects::new();
                graph.picked(key, |it| {
                    if !it.namespace().is_empty() && it.passes(&step.edge.to) {
                        targets.push(it.id);
                    }
                });
                let (near, far) =
                    if step.backwards { (&targets, sources) } else { (sources, &targets) };
                if !route.forwards(graph, far, index + 1).is_empty() {
                    gated.extend(route.backwards(graph, near, index));
                    if step.repeated {
                        gated.extend(route.backwards(graph, near, index + 1));
                    }
                }
            }
        }
        gated
    }
}

fn without(id: ObjectId, mut objects: Objects) -> Objects {
    objects.retain(|&it| it != id);
    objects
}

/// Sorts the members of two sets into: only before, in both, only after.
pub(super) fn split(
    mut before: &[ObjectId],
    mut after: &[ObjectId],
) -> (Objects, Objects, Objects) {
    let (mut left, mut stayed, mut entered) = (Vec::new(), Vec::new(), Vec::new());
    while let ([old, older @ ..], [new, newer @ ..]) = (before, after) {
        match old.cmp(new) {
            Ordering::Less => {
                left.push(*old);
                before = older;
            }
            Ordering::Greater => {
                entered.push(*new);
                after = newer;
            }
            Ordering::Equal => {
                stayed.push(*old);
                (before, after) = (older, newer);
            }
        }
    }
    left.extend(before);
    entered.extend(after);
    (left, stayed, entered)
}
