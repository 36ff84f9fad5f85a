//! Which objects a key picks, and which keys pick an object.
//!
//! A key *selects* objects by their name, labels or values, and *picks* those of them that pass
//! its edge type's `match`.

use smallvec::SmallVec;

use super::index::{Location, Token};
use super::{Budget, Graph, KeyId, MATCH_COST, ObjectId, View};
use crate::model::{Boundary, EdgeId, Identity, Key, Kind, Namespaces, Pick};

/// A key that leads to an object.
#[derive(Clone, Copy)]
pub(crate) enum Picking {
    Key(KeyId),
    /// It selects the object, and has more variants than there was room to test.
    Untested(KeyId),
}

impl Picking {
    pub(crate) fn key(self) -> KeyId {
        let (Self::Key(key) | Self::Untested(key)) = self;
        key
    }
}

impl Graph {
    /// Visits each existing object that `key` picks, once.
    pub(crate) fn picked<'g>(&'g self, key: &Key, mut visit: impl FnMut(View<'g>)) {
        self.each_candidate(key, |id| {
            if self.picks(key, self.view(id)) {
                visit(self.view(id));
            }
            true
        });
    }

    /// Whether `key` names an object that does not exist.
    pub(crate) fn dangles(&self, key: &Key) -> bool {
        self.dangles_within(key, &Boundary::default())
    }

    /// The same, to a rule for which nothing exists outside `boundary`.
    pub(crate) fn dangles_within(&self, key: &Key, boundary: &Boundary) -> bool {
        let is_target = |it: View<'_>| it.is_within(boundary) && self.selects(key, it);
        matches!(key.pick, Pick::Name(_))
            && self.each_candidate(key, |id| !is_target(self.view(id)))
    }

    /// The existing objects of a kind; `None` is any cluster or namespace.
    pub(crate) fn of_kind(
        &self,
        kind: &Kind,
        cluster: Option<&str>,
        namespace: Option<&str>,
    ) -> Vec<View<'_>> {
        let place = Location::new(cluster.unwrap_or_default(), namespace.unwrap_or_default());
        let mut found = Vec::new();
        self.index.overlapping(Token::kind(kind), place, |id| found.push(self.view(ObjectId(id))));
        found.retain(|it| {
            it.kind() == kind
                && cluster.is_none_or(|cluster| cluster == it.cluster())
                && namespace.is_none_or(|namespace| namespace == it.namespace())
        });
        found
    }

    /// Whether some object of a kind exists in a cluster.
    pub(crate) fn holds(&self, kind: &Kind, cluster: &str) -> bool {
        let found = self.index.in_cluster(Token::kind(kind), Location::new(cluster, ""));
        found
            .map(|id| self.view(ObjectId(id)))
            .any(|it| it.kind() == kind && it.cluster() == cluster)
    }

    /// Visits each key of `edge` that picks `object`, once.
    pub(crate) fn picking(&self, edge: EdgeId, object: View<'_>, mut visit: impl FnMut(KeyId)) {
        self.picking_within(edge, object, &Budget::unlimited(), |it| visit(it.key()));
    }

    /// The same, as far as the `budget` pays for evaluations of the edge type's `match`.
    pub(crate) fn picking_within(
        &self,
        edge: EdgeId,
        object: View<'_>,
        budget: &Budget,
        mut visit: impl FnMut(Picking),
    ) {
        self.selecting(edge, object, |id| match self.keys.variant_count(id) {
            None => visit(Picking::Key(id)),
            Some(count) if budget.take_all(count * MATCH_COST) => {
                let picks = |&it: &KeyId| self.accepts(self.key(it), object);
                self.keys.variants(id).filter(picks).map(Picking::Key).for_each(&mut visit);
            }
            Some(_) => visit(Picking::Untested(id)),
        });
    }

    /// Visits each filed key of `edge` that selects `object`, once.
    pub(crate) fn selecting(&self, edge: EdgeId, object: View<'_>, mut visit: impl FnMut(KeyId)) {
        let (kind, place) = (object.kind(), object.home.place);
        let mut test = |id| {
            if self.key(id).edge == edge && self.selects(self.key(id), object) {
                visit(id);
            }
        };
        if self.keys.has_searches(edge) {
            let label_keys = object.labels().map(|(key, _)| Token::label_key(kind, key));
            for token in object.tokens().chain(label_keys) {
                self.keys.searching(edge, token, place, &mut test);
            }
        }
        self.keys.naming(Token::name(kind, object.name()), place, test);
    }

    /// The edge types with a key that may name `object`, which need not exist. They are sorted.
    pub(crate) fn edges_naming(&self, object: View<'_>) -> SmallVec<[EdgeId; 8]> {
        let (name, mut edges) = (Token::name(object.kind(), object.name()), SmallVec::new());
        self.keys.naming(name, object.home.place, |id| {
            if let Err(at) = edges.binary_search(&self.key(id).edge) {
                edges.insert(at, self.key(id).edge);
            }
        });
        edges
    }

    /// Visits each filed key of `edge` that names `object`, whether or not that exists.
    pub(crate) fn naming(&self, edge: EdgeId, object: &Identity, mut visit: impl FnMut(KeyId)) {
        let token = Token::name(&object.kind, &object.name);
        self.keys.naming(token, Location::new(&object.cluster, &object.namespace), |id| {
            let key = self.key(id);
            if key.edge == edge
                && matches!(&key.pick, Pick::Name(name) if *name == object.name)
                && self.covers(key, &object.kind, &object.cluster, &object.namespace)
            {
                visit(id);
            }
        });
    }

    pub(crate) fn sources(&self, key: KeyId) -> impl Iterator<Item = ObjectId> {
        self.keys.sources(key)
    }

    pub(crate) fn has_source(&self, key: KeyId, source: ObjectId) -> bool {
        self.keys.has_source(key, source)
    }

    pub(crate) fn source_count(&self, key: KeyId) -> usize {
        self.keys.source_count(key)
    }

    /// The filed keys with a `namespaceSelector` that look in `cluster`.
    pub(crate) fn selecting_namespaces(&self, cluster: &str) -> impl Iterator<Item = KeyId> {
        self.keys.selecting_namespaces(cluster)
    }

    /// Whether `object` exists and `key` picks it. Everything else here only finds candidates.
    pub(crate) fn picks(&self, key: &Key, object: View<'_>) -> bool {
        self.selects(key, object) && self.accepts(key, object)
    }

    /// The same, whatever the edge type's `match` says.
    pub(crate) fn selects(&self, key: &Key, object: View<'_>) -> bool {
        let picked = match &key.pick {
            Pick::Name(name) => name == object.name(),
            Pick::Labels(selector) => object.matches(selector),
            Pick::Value(value) => object.node.shape.values.binary_search(value).is_ok(),
            Pick::All => true,
        };
        picked
            && object.exists()
            && self.covers(key, object.kind(), object.cluster(), object.namespace())
    }

    /// Whether `key` looks at this kind in this place.
    fn covers(&self, key: &Key, kind: &Kind, cluster: &str, namespace: &str) -> bool {
        if key.kind != *kind || key.cluster.as_ref().is_some_and(|wanted| wanted != cluster) {
            return false;
        }
        match &key.namespaces {
            _ if namespace.is_empty() => true,
            Namespaces::Any => true,
            Namespaces::One(wanted) => wanted == namespace,
            Namespaces::Selected(selectors) => self
                .find(&Identity::new(cluster, namespace_kind().clone(), "", namespace))
                .is_some_and(|it| {
                    it.exists() && selectors.iter().any(|selector| it.matches(selector))
                }),
        }
    }
}

fn namespace_kind() -> &'static Kind {
    static KIND: std::sync::LazyLock<Kind> =
        std::sync::LazyLock::new(|| Kind::new("", "Namespace"));
    &KIND
}
