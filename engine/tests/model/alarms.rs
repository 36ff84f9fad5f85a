//! The times that `at` gives, worked out anew after each change.

use std::collections::BTreeMap;

use wakegraph_protocol::Reason;

use crate::graph::World;
use crate::objects::Text;
use crate::wakes::{Key, Wakes};

#[derive(Clone, Default)]
pub(crate) struct Alarms {
    /// On the wall clock.
    pub(crate) hour: u8,
    /// Those that have fired and are still given, each with the uid that its object last had.
    fired: BTreeMap<(Key, u8), Option<Text>>,
}

impl Alarms {
    /// Catches up with a change to the world or to the clock.
    pub(crate) fn follow(&mut self, world: &World) -> Wakes {
        let (earlier, mut wakes) = (std::mem::take(&mut self.fired), Wakes::default());
        for (&name, _) in world.controllers.iter().filter(|(_, rule)| rule.timed) {
            for (&id, object) in world.objects.iter().filter(|it| world.is_object_of(name, *it.0)) {
                for &hour in &object.body.due {
                    let (alarm, uid) = (((name, id), hour), object.body.uid);
                    let is_same = |old: &Option<Text>| old.zip(uid).is_none_or(|(a, b)| a == b);
                    if !earlier.get(&alarm).is_some_and(is_same) {
                        if hour > self.hour {
                            continue;
                        }
                        wakes.require((name, id), Reason::Time);
                    }
                    self.fired.insert(alarm, uid);
                }
            }
        }
        wakes
    }
}
