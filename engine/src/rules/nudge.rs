//! Nudges, and what keeps them from waking anyone.

use std::collections::BTreeSet;

use super::filter::{Looks, chain};
use crate::document::json::Json;
use crate::document::object::Object;
use crate::model::{Digest, ProbeId, mix};
use crate::rules::path::Path;

/// A controller's `nudge`.
#[derive(Clone, Debug)]
pub(crate) struct Nudge {
    /// Each key with its text, in which `{token}` is still to be filled in.
    pub(crate) annotations: Vec<(String, String)>,
    /// Patches a second for each cluster; above zero.
    pub(crate) rate: f64,
}

impl Nudge {
    pub(crate) const TOKEN: &str = "{token}";
}

/// The annotation keys that any nudge writes.
///
/// They are hidden on every kind, because operators copy annotations to the objects that they make.
#[derive(Debug)]
pub(crate) struct Marks {
    keys: BTreeSet<String>,
    /// Some kinds, such as Deployment, raise their generation when an annotation changes.
    rest: Looks,
}

impl Marks {
    /// The digest of an object's marks.
    pub(crate) const OWN: ProbeId = ProbeId(1);
    /// The digest of all else. A change that leaves this alone and alters the marks is no update.
    pub(crate) const REST: ProbeId = ProbeId(2);

    /// `None` if there is no nudge, so that no event pays for them.
    pub(super) fn of<'a>(nudges: impl Iterator<Item = &'a Nudge>) -> Option<Self> {
        let keys = nudges.flat_map(|nudge| &nudge.annotations).map(|(key, _)| key.clone());
        let keys: BTreeSet<_> = keys.collect();
        let rest = Looks::outside(vec![Path::of_keys(&["metadata", "generation"])]);
        (!keys.is_empty()).then_some(Self { keys, rest })
    }

    pub(super) fn fingerprint(&self) -> u64 {
        self.keys.iter().fold(0, |hash, key| mix(hash, key))
    }

    /// Takes the marks off `object`, so that no filter sees them, and gives the two digests.
    pub(super) fn take(&self, object: &mut Object) -> [(ProbeId, Digest); 2] {
        let mut own = 0;
        if let Some(metadata) = object.document.get_mut("metadata")
            && let Some(Json::Map(annotations)) = metadata.get_mut("annotations")
        {
            let marks = annotations.extract_if(.., |(key, _)| self.keys.contains(&**key));
            own = marks.fold(0, |hash, (key, value)| chain(mix(hash, &key), value.digest()));
            if annotations.is_empty() {
                metadata.remove("annotations");
            }
        }
        let rest = self.rest.hash(object).map_or(Digest::FAILED, Digest::of);
        [(Self::OWN, Digest::of(own)), (Self::REST, rest)]
    }
}
