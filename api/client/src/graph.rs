//! Questions about objects and edges. Lists come whole: their pages are followed to the end.

use wakegraph_protocol::{Edge, GroupKind, List, ObjectRef, StoredObject};

use crate::call::Call;
use crate::{Client, Error};

/// Which objects a list is about. The default matches all.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ObjectFilter {
    /// Only this cluster.
    pub cluster: Option<String>,
    /// Only this kind.
    pub kind: Option<GroupKind>,
    /// Only this namespace.
    pub namespace: Option<String>,
    /// Only objects that match this label selector. [`Client::missing`] takes none.
    pub labels: Option<String>,
}

impl ObjectFilter {
    fn narrow(&self, call: Call) -> Call {
        call.optional("cluster", self.cluster.as_ref())
            .optional("kind", self.kind.as_ref())
            .optional("namespace", self.namespace.as_ref())
            .optional("labelSelector", self.labels.as_ref())
    }
}

/// Which edges to follow from an object. The default is one hop over any edge.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Walk {
    /// How many hops; 0 is unlimited.
    pub depth: Option<u32>,
    /// Only this edge type, at every hop.
    pub edge_type: Option<String>,
}

impl Client {
    /// The objects that match.
    pub async fn objects(&self, filter: &ObjectFilter) -> Result<List<ObjectRef>, Error> {
        self.list(filter.narrow(Call::get(&["objects"])?)).await
    }

    /// The first object that matches, without listing the rest.
    pub async fn first_object(&self, filter: &ObjectFilter) -> Result<Option<ObjectRef>, Error> {
        let call = filter.narrow(Call::get(&["objects"])?);
        let page: List<ObjectRef> = self.call(call.param("limit", 1)).await?;
        Ok(page.items.into_iter().next())
    }

    /// One object, with its body.
    pub async fn object(&self, object: &ObjectRef) -> Result<StoredObject, Error> {
        let kind = object.group_kind().to_string();
        self.call(Call::get(&route(object, &kind))?).await
    }

    /// The edges out of an object.
    pub async fn dependencies(&self, object: &ObjectRef, walk: &Walk) -> Result<List<Edge>, Error> {
        self.edges(object, "dependencies", walk).await
    }

    /// The edges into an object, whether or not it exists.
    pub async fn dependents(&self, object: &ObjectRef, walk: &Walk) -> Result<List<Edge>, Error> {
        self.edges(object, "dependents", walk).await
    }

    /// The required edges from matching objects to missing ones. `all` adds optional edges, and
    /// those to kinds that the service has not seen.
    pub async fn missing(&self, from: &ObjectFilter, all: bool) -> Result<List<Edge>, Error> {
        self.list(from.narrow(Call::get(&["missing"])?).param("all", all)).await
    }

    async fn edges(&self, object: &ObjectRef, way: &str, walk: &Walk) -> Result<List<Edge>, Error> {
        let kind = object.group_kind().to_string();
        let mut route = route(object, &kind).to_vec();
        route.push(way);
        let call = Call::get(&route)?.optional("depth", walk.depth);
        self.list(call.optional("type", walk.edge_type.as_ref())).await
    }
}

fn route<'a>(object: &'a ObjectRef, kind: &'a str) -> [&'a str; 5] {
    let namespace = if object.namespace.is_empty() { "-" } else { &object.namespace };
    ["objects", &object.cluster, kind, namespace, &object.name]
}
