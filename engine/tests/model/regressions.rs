//! Histories on which the engine and the model once parted.

use crate::objects::{APP, Body, Event, Id, NAMESPACE, Selector, Version};
use crate::play::Player;
use crate::rules::{Controller, EdgeType, End, Filter, Namespaces, Search, Step, Targets, Watch};

#[test]
fn a_namespace_that_selects_itself_can_be_deleted() {
    let apps = End { kinds: vec![APP], ..End::default() };
    let targets = Targets::Search(Search::All, Namespaces::Selected);
    let edge_type = EdgeType::new(End::default(), apps.clone(), targets);
    let watch = Watch {
        via: vec![Step { edge: "e0", backwards: true, repeated: false }],
        end: End::default(),
        events: vec![wakegraph_protocol::Reason::Leave],
        filter: Filter::None,
    };
    let controller = Controller {
        objects: apps,
        own_updates: None,
        watches: vec![watch],
        reported: Vec::new(),
        timed: false,
        backfill: false,
        debounce: false,
    };
    let event = |kind, body| Event {
        id: Id::new("default", kind, "a", "a"),
        version: Version::Absent,
        body,
    };
    let selecting = Body { zone: Some("x"), spaces: vec![Selector::Zoned], ..Body::default() };

    let mut player = Player::new();
    player.apply(&[("e0", edge_type)], &[("c0", controller)]);
    player.ingest(&[event(APP, Some(Body::default())), event(NAMESPACE, Some(selecting))]);
    player.drain();
    player.ingest(&[event(NAMESPACE, None)]);
    assert_eq!(Vec::from_iter(player.drain()), ["c0 App.test.example/a/a"]);
}
