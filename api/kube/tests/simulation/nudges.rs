//! Which patches the nudging rule may make, and which it must. It patches a Widget when the
//! Secret that the Widget names changes.

use std::collections::BTreeSet;

use crate::cluster::Cluster;
use crate::objects::{Key, Kind, NAMES};

#[derive(Default)]
pub(crate) struct Nudges {
    /// The objects whose changes may still be news to the service.
    changed: BTreeSet<Key>,
    /// Each Widget and Secret between which the graph may have an edge.
    edges: BTreeSet<(u8, u8)>,
    is_applied: bool,
    /// The rule's watches have caught up since it was applied, so a change must cause a patch.
    is_armed: bool,
    /// The Widgets that have not been patched since their Secret was written.
    owed: BTreeSet<u8>,
}

impl Nudges {
    /// Notes an edit that has just been made. Only one of `content` can call for a patch.
    pub(crate) fn edited(&mut self, cluster: &Cluster, key: Key, content: bool) {
        self.changed.insert(key);
        self.note_edges(cluster);
        match key {
            // Its operator sees that, and reads the Secret.
            (Kind::Widget, name) if content => _ = self.owed.remove(&name),
            (Kind::Secret, name) if content && self.is_armed => {
                for ((_, widget), object) in cluster.of_kind(Kind::Widget) {
                    // A Secret that came and went unseen is only a guess, which patches nothing.
                    match (object.content.target == name, cluster.get(key)) {
                        (true, Some(_)) => self.owed.insert(widget),
                        (true, None) => self.owed.remove(&widget),
                        (false, _) => false,
                    };
                }
            }
            _ => {}
        }
    }

    /// Notes that any object may be another than it was.
    pub(crate) fn history_changed(&mut self, cluster: &Cluster) {
        let keys = |kind| (0..NAMES).map(move |name| (kind, name));
        self.changed.extend(Kind::ALL.into_iter().flat_map(keys));
        self.note_edges(cluster);
        self.disarm();
    }

    /// The rule is new. What happened to a kind that was not `watched` is no cause for a patch.
    pub(crate) fn forget_unwatched(&mut self, watched: [bool; Kind::ALL.len()]) {
        self.changed.retain(|&(kind, _)| watched[kind as usize]);
    }

    pub(crate) fn is_applied(&self) -> bool {
        self.is_applied
    }

    pub(crate) fn set_applied(&mut self, is_applied: bool) {
        self.is_applied = is_applied;
        if !is_applied {
            self.disarm();
        }
    }

    /// Says whether the patch had a cause.
    pub(crate) fn patched(&mut self, widget: u8) -> bool {
        self.owed.remove(&widget);
        let mut secrets = self.edges.iter().filter(|edge| edge.0 == widget);
        self.changed.contains(&(Kind::Widget, widget))
            || secrets.any(|&(_, secret)| self.changed.contains(&(Kind::Secret, secret)))
    }

    /// Gives the patches that never came.
    pub(crate) fn come_to_rest(
        &mut self,
        cluster: &Cluster,
        watched: [bool; Kind::ALL.len()],
    ) -> Vec<String> {
        self.changed.retain(|&(kind, _)| !watched[kind as usize]);
        if watched[Kind::Widget as usize] {
            self.edges.clear();
        }
        self.note_edges(cluster);
        self.is_armed = self.is_applied;
        let owed = std::mem::take(&mut self.owed).into_iter().map(|name| (Kind::Widget, name));
        let lost = owed.filter(|&key| cluster.get(key).is_some());
        lost.map(|key| format!("{key:?} was not patched after its Secret changed")).collect()
    }

    fn note_edges(&mut self, cluster: &Cluster) {
        let widgets = cluster.of_kind(Kind::Widget);
        self.edges.extend(widgets.map(|((_, name), object)| (name, object.content.target)));
    }

    fn disarm(&mut self) {
        self.is_armed = false;
        self.owed.clear();
    }
}
