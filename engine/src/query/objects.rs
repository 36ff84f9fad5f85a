//! Finding objects.

use wakegraph_protocol::{GroupKind, List, ObjectRef};

use super::page::{self, Page, Pager};
use crate::engine::Engine;
use crate::error::Error;
use crate::facts::Version;
use crate::graph::View;
use crate::identity::{Identity, Kind};
use crate::selector::Selector;

/// Narrows a list of objects. An absent filter matches all.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ObjectFilter {
    /// Only this cluster's; `*` is all.
    pub cluster: Option<String>,
    /// Only this kind's.
    pub kind: Option<GroupKind>,
    /// Only this namespace's; empty or `-` for objects that have none.
    pub namespace: Option<String>,
    /// Only those that match this selector string.
    pub labels: Option<String>,
}

/// Where an object's body is stored.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Located {
    /// The id of its body, until it is deleted.
    pub id: u32,
    /// Its identity.
    pub object: ObjectRef,
    /// Its version, which the body lacks.
    pub version: Version,
}

impl Engine {
    /// Lists objects.
    pub fn objects(&self, filter: &ObjectFilter, page: &Page) -> Result<List<ObjectRef>, Error> {
        let mut pager = Pager::new(page)?;
        for object in self.filtered(filter)? {
            pager.offer(page::name_of(object), ());
        }
        Ok(pager.finish(|name, ()| page::to_ref(name)))
    }

    /// Finds an existing object.
    pub fn locate(&self, object: &ObjectRef) -> Result<Located, Error> {
        let found = self.graph.find(&Identity::from(object)).and_then(|it| {
            Some(Located { id: it.id.0, object: it.to_ref(), version: it.state()?.version.clone() })
        });
        found.ok_or_else(|| Error::NotFound(format!("there is no object {object}")))
    }

    /// The existing objects that pass `filter`, in no order.
    pub(super) fn filtered(&self, filter: &ObjectFilter) -> Result<Vec<View<'_>>, Error> {
        let selector = Selector::parse(filter.labels.as_deref().unwrap_or_default())
            .map_err(|message| Error::Invalid(format!("labelSelector: {message}")))?;
        let cluster = filter.cluster.as_deref().filter(|&cluster| cluster != "*");
        let namespace = filter.namespace.as_deref().map(|it| if it == "-" { "" } else { it });
        let mut objects = match &filter.kind {
            Some(kind) => self.graph.of_kind(&Kind::from(kind), cluster, namespace),
            None => self.graph.nodes().filter(|it| it.exists()).collect(),
        };
        objects.retain(|it| {
            cluster.is_none_or(|cluster| cluster == it.cluster())
                && namespace.is_none_or(|namespace| namespace == it.namespace())
                && it.matches(&selector)
        });
        Ok(objects)
    }
}
