//! Finding objects.

use wakegraph_protocol::{GroupKind, List, ObjectRef};

use super::page::{self, Name, Page, Pager};
use crate::graph::{Graph, View};
use crate::model::{Error, Identity, Kind, Selector, Version};
use crate::state::Engine;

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
    /// Only those whose name has this in it, in either ASCII case.
    pub search: Option<String>,
}

impl ObjectFilter {
    /// The objects of this one's cluster, kind and namespace.
    pub fn like(object: &ObjectRef) -> Self {
        Self {
            cluster: Some(object.cluster.clone()),
            kind: Some(object.group_kind()),
            namespace: Some(object.namespace.clone()),
            ..Self::default()
        }
    }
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
        Ok(Sieve::new(filter)?.objects(&self.graph))
    }
}

/// A checked [`ObjectFilter`].
pub(super) struct Sieve<'f> {
    cluster: Option<&'f str>,
    kind: Option<&'f GroupKind>,
    namespace: Option<&'f str>,
    selector: Selector,
    search: &'f [u8],
}

impl<'f> Sieve<'f> {
    pub(super) fn new(filter: &'f ObjectFilter) -> Result<Self, Error> {
        let selector = Selector::parse(filter.labels.as_deref().unwrap_or_default())
            .map_err(|message| Error::Invalid(format!("labelSelector: {message}")))?;
        Ok(Self {
            cluster: filter.cluster.as_deref().filter(|&cluster| cluster != "*"),
            kind: filter.kind.as_ref(),
            namespace: filter.namespace.as_deref().map(|it| if it == "-" { "" } else { it }),
            selector,
            search: filter.search.as_deref().unwrap_or_default().as_bytes(),
        })
    }

    /// The existing objects that pass, in no order.
    pub(super) fn objects<'g>(&self, graph: &'g Graph) -> Vec<View<'g>> {
        let passes = |it: &View| self.passes(page::name_of(*it), Some(*it));
        match self.kind.map(Kind::from) {
            Some(kind) => graph
                .of_kind(&kind, self.cluster, self.namespace)
                .into_iter()
                .filter(passes)
                .collect(),
            None => graph.nodes().filter(|it| it.exists() && passes(it)).collect(),
        }
    }

    /// Whether the object of this name passes. One that is absent has no labels.
    pub(super) fn passes(&self, name: Name<'_>, object: Option<View<'_>>) -> bool {
        let [cluster, group, kind, namespace, name] = name;
        let is_sought = |part: &[u8]| part.eq_ignore_ascii_case(self.search);
        self.cluster.is_none_or(|it| it == cluster)
            && self.kind.is_none_or(|it| it.group == group && it.kind == kind)
            && self.namespace.is_none_or(|it| it == namespace)
            && (self.search.is_empty() || name.as_bytes().windows(self.search.len()).any(is_sought))
            && object
                .map_or_else(|| self.selector.matches(|_| None), |it| it.matches(&self.selector))
    }
}
