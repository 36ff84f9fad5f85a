//! Pages of a list.
//!
//! A `continue` token is the sort key of a page's last item, so an item that exists throughout is
//! listed exactly once whatever else comes and goes, and the service keeps nothing between pages.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use base64::Engine as _;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use wakegraph_protocol::{List, ObjectRef};

use crate::graph::View;
use crate::model::{Error, Identity};

/// Which part of a list to return.
#[derive(Clone, Debug)]
pub struct Page {
    limit: usize,
    token: Option<String>,
}

impl Page {
    /// Up to `limit` items, and at least one, after the page that gave `token`.
    pub fn new(limit: usize, token: Option<String>) -> Self {
        Self { limit: limit.max(1), token: token.filter(|token| !token.is_empty()) }
    }
}

/// A ref's five parts, in the order that lists have.
pub(super) type Name<'a> = [&'a str; 5];

pub(super) fn name_of(object: View<'_>) -> Name<'_> {
    [
        object.cluster(),
        object.kind().group(),
        object.kind().name(),
        object.namespace(),
        object.name(),
    ]
}

pub(super) fn name_of_identity(it: &Identity) -> Name<'_> {
    [&it.cluster, it.kind.group(), it.kind.name(), &it.namespace, &it.name]
}

pub(super) fn to_ref([cluster, group, kind, namespace, name]: Name<'_>) -> ObjectRef {
    ObjectRef::new(cluster, group, kind, namespace, name)
}

/// Picks one page out of items that are offered in any order, holding no more than that page.
pub(super) struct Pager<'a, const N: usize, T> {
    limit: usize,
    after: Option<Vec<String>>,
    /// One more than the page, if there is another.
    kept: BTreeMap<[&'a str; N], T>,
}

impl<'a, const N: usize, T> Pager<'a, N, T> {
    pub(super) fn new(page: &Page) -> Result<Self, Error> {
        let decode = |token: &String| {
            let key = BASE64
                .decode(token)
                .ok()
                .and_then(|json| serde_json::from_slice::<Vec<String>>(&json).ok());
            key.filter(|key| key.len() == N)
                .ok_or_else(|| Error::Invalid("continue is not a token that this list gave".into()))
        };
        Ok(Self {
            limit: page.limit,
            after: page.token.as_ref().map(decode).transpose()?,
            kept: BTreeMap::new(),
        })
    }

    /// For the first page, whatever the token.
    pub(super) fn first(page: &Page) -> Self {
        Self { limit: page.limit, after: None, kept: BTreeMap::new() }
    }

    /// Offers an item. If one with the same key is kept, returns that instead.
    pub(super) fn offer(&mut self, key: [&'a str; N], item: T) -> Option<&mut T> {
        if self
            .after
            .as_ref()
            .is_some_and(|after| key.into_iter().le(after.iter().map(String::as_str)))
        {
            return None;
        }
        if self.kept.len() > self.limit
            && self.kept.last_key_value().is_some_and(|(last, _)| key > *last)
        {
            return None;
        }
        if self.kept.len() > self.limit && !self.kept.contains_key(&key) {
            self.kept.pop_last();
        }
        match self.kept.entry(key) {
            Entry::Occupied(kept) => Some(kept.into_mut()),
            Entry::Vacant(slot) => {
                slot.insert(item);
                None
            }
        }
    }

    pub(super) fn finish<U>(mut self, render: impl Fn([&'a str; N], T) -> U) -> List<U> {
        let more = self.kept.len() > self.limit && self.kept.pop_last().is_some();
        let last = self.kept.last_key_value().filter(|_| more);
        let next = last.map(|(key, _)| BASE64.encode(serde_json::json!(key[..]).to_string()));
        let mut list =
            List::new(self.kept.into_iter().map(|(key, item)| render(key, item)).collect());
        list.next = next;
        list
    }
}
