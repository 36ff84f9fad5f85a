//! Questions about objects and edges. Lists come whole: their pages are followed to the end.

use reqwest::Method;
use wakegraph_protocol::{Edge, GroupKind, List, ObjectRef, Status, StoredObject};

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
    fn query(&self) -> Vec<(&'static str, String)> {
        present([
            ("cluster", self.cluster.clone()),
            ("kind", self.kind.as_ref().map(GroupKind::to_string)),
            ("namespace", self.namespace.clone()),
            ("labelSelector", self.labels.clone()),
        ])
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

impl Walk {
    fn query(&self) -> Vec<(&'static str, String)> {
        present([("depth", self.depth.map(|d| d.to_string())), ("type", self.edge_type.clone())])
    }
}

fn present<const N: usize>(pairs: [(&str, Option<String>); N]) -> Vec<(&str, String)> {
    pairs.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

impl Client {
    /// The service's state.
    pub async fn status(&self) -> Result<Status, Error> {
        self.call(self.request(Method::GET, &["status"])?).await
    }

    /// The objects that match.
    pub async fn objects(&self, filter: &ObjectFilter) -> Result<List<ObjectRef>, Error> {
        self.list(&["objects"], &filter.query()).await
    }

    /// The first object that matches, without listing the rest.
    pub async fn first_object(&self, filter: &ObjectFilter) -> Result<Option<ObjectRef>, Error> {
        let request = self.request(Method::GET, &["objects"])?.query(&filter.query());
        let page: List<ObjectRef> = self.call(request.query(&[("limit", 1)])).await?;
        Ok(page.items.into_iter().next())
    }

    /// One object, with its body.
    pub async fn object(&self, object: &ObjectRef) -> Result<StoredObject, Error> {
        let kind = object.group_kind().to_string();
        self.call(self.request(Method::GET, &route(object, &kind))?).await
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
        let mut query = from.query();
        query.push(("all", all.to_string()));
        self.list(&["missing"], &query).await
    }

    async fn edges(&self, object: &ObjectRef, way: &str, walk: &Walk) -> Result<List<Edge>, Error> {
        let kind = object.group_kind().to_string();
        let mut route = route(object, &kind).to_vec();
        route.push(way);
        self.list(&route, &walk.query()).await
    }
}

fn route<'a>(object: &'a ObjectRef, kind: &'a str) -> [&'a str; 5] {
    let namespace = if object.namespace.is_empty() { "-" } else { &object.namespace };
    ["objects", &object.cluster, kind, namespace, &object.name]
}
