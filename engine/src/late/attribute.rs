//! Whether an event is an operator's write, and for which of its objects.

use wakegraph_protocol::ChangeType;

use super::judge::Write;
use super::observe::Reading;
use super::outline::Field;
use super::{Detector, PROMPT, World, is_custom, noise};
use crate::document::writers::{Writer, Writers};
use crate::graph::View;
use crate::model::{Pick, mix};

impl Detector {
    /// Judges the event if it is an operator's write, and says whether it is.
    pub(super) fn follow(
        &mut self,
        world: World,
        object: View,
        reading: &Reading,
        fields: &mut [Field],
    ) -> bool {
        let Some(trace) = self.traces.get_mut(object.id) else { return false };
        trace.is_listed = reading.is_listed;
        if reading.is_listed || !reading.is_known {
            trace.edited = None;
            return false;
        }
        trace.count_beats(fields, world.now);
        let has = |section| fields.iter().any(|it| it.path.starts_with(section));
        let is_new = reading.effect == ChangeType::Created;
        let is_edit = is_new || has("spec");
        if is_edit && trace.edited.is_none() {
            (trace.edited, trace.is_new) = (Some(world.now), is_new);
        }
        let Writers { status, main, newest, .. } = &reading.writers;
        // Unless a time has moved, or had no time to, this write left no mark.
        let is_marked =
            *newest > trace.stamped || world.now.after(trace.activity.last.at) <= PROMPT;
        let is_latest =
            |it: &&Writer| is_marked && it.at == *newest && !noise::is_person(&it.manager);
        let main = main.as_ref().filter(is_latest).filter(|it| !noise::is_deployer(&it.manager));
        let is_of_status = reading.is_amendment || has("status") || (fields.is_empty() && !is_new);
        let status = status.as_ref().filter(is_latest).filter(|_| is_of_status && !is_edit);
        let write = |writer, child: Option<_>| Write {
            writer,
            child,
            moment: reading.moment,
            fields,
            is_creation: is_new,
            keys_left: if child.is_none() { &reading.keys_left[..] } else { &[] },
            is_work: child.is_some() || status.is_some(),
            stood: child.is_none().then_some((reading.tone, reading.had_status)),
        };
        let own = status.or(main.filter(|it| it.operates && !is_edit && !is_of_status));
        if let Some(writer) = own.filter(|_| is_custom(object.kind())) {
            self.judge(world, object, &write(writer, None));
            return true;
        }
        let maker = main.filter(|it| it.adopted && !has("status"));
        let made = maker.and_then(|it| Some((it, owner(world, object, &reading.writers)?)));
        made.is_some_and(|(writer, owner)| {
            self.judge(world, owner, &write(writer, Some(object)));
            true
        })
    }
}

/// The custom resource that is the controller of `object`, or its only owner.
fn owner<'e>(world: World<'e>, object: View<'e>, writers: &Writers) -> Option<View<'e>> {
    let edge = world.rules.edge_type("owner")?.id;
    let keys = object.links().iter().map(|link| world.graph.key(link.key));
    let mut keys = keys.filter(|key| match (&key.pick, writers.controller) {
        (Pick::Name(name), Some(controller)) => key.edge == edge && mix(0, name) == controller,
        _ => key.edge == edge,
    });
    let (key, None) = (keys.next().filter(|it| is_custom(&it.kind))?, keys.next()) else {
        return None;
    };
    let mut owner = None;
    world.graph.picked(key, |it| owner = Some(it));
    owner
}
