use wakegraph_engine::{ObjectFilter, Page};
use wakegraph_storage::MemoryStore;

use super::*;
use crate::Options;

const COUNT: usize = SLICE + 10;
const RULE: &str = "{kind: EdgeType, name: uses, from: ConfigMap, to: Secret, ref: data.secret}";

async fn start() -> Service {
    Service::start(Arc::new(MemoryStore::default()), Options::default()).await.unwrap()
}

fn config_map(name: usize, version: usize) -> String {
    let metadata = format!(r#"{{"name":"c{name}","resourceVersion":"{version}"}}"#);
    let data = format!(r#"{{"secret":"s{version}"}}"#);
    format!(r#"{{"apiVersion":"v1","kind":"ConfigMap","metadata":{metadata},"data":{data}}}"#)
}

async fn prepare(service: &Service, objects: impl Iterator<Item = String>) -> Vec<Event> {
    let body = Vec::from_iter(objects).join("\n");
    service.preparer().await.events("default", body.as_bytes()).unwrap()
}

#[tokio::test]
async fn events_that_were_prepared_before_a_rule_change_get_its_edges() {
    let service = start().await;
    let events = prepare(&service, (0..COUNT).map(|name| config_map(name, 1))).await;
    service.apply_rules(RULE.into(), false).await.unwrap();
    drop(service.apply(Posted::default(), events).await.unwrap());

    let page = Page::new(usize::MAX, None);
    let missing = service.inquire(move |it| it.missing(&ObjectFilter::default(), true, &page));
    let missing = missing.await.unwrap().items;
    assert_eq!(missing.iter().filter(|edge| edge.edge_type == "uses").count(), COUNT);
}

#[tokio::test]
async fn only_a_change_to_the_rules_of_its_kind_outdates_an_event() {
    let service = start().await;
    let mut events = prepare(&service, [config_map(0, 1)].into_iter()).await;
    let nodes = "{kind: Controller, name: nodes, for: Node}";
    service.apply_rules(nodes.into(), false).await.unwrap();
    assert!(!any_outdated(&service.preparer().await, &mut events));
    service.apply_rules(RULE.into(), false).await.unwrap();
    assert!(any_outdated(&service.preparer().await, &mut events));
}

/// Counts the events that it is given in a turn that is already spent.
#[derive(Default)]
struct Counted {
    posted: Posted,
    overdue: usize,
}

impl Sink for Counted {
    type Event = Event;
    const ORIGIN: Origin = Origin::Http;

    fn apply(&mut self, engine: &mut Engine, events: Vec<Event>, now: Time) -> Applied {
        self.overdue += if engine.has_spent_turn() { events.len() } else { 0 };
        self.posted.apply(engine, events, now)
    }
}

#[tokio::test]
async fn costly_events_take_several_turns_and_keep_their_order() {
    let service = start().await;
    let controller = "{kind: Controller, name: c, for: ConfigMap, watches: [{via: uses}]}";
    service.apply_rules(format!("[{RULE}, {controller}]").into(), false).await.unwrap();
    let dependents = prepare(&service, (0..200).map(|name| config_map(name, 1))).await;
    drop(service.apply(Posted::default(), dependents).await.unwrap());

    let hub = |version| config_map(0, version).replace("ConfigMap", "Secret").replace("c0", "s1");
    let events = prepare(&service, (1..=COUNT).map(hub)).await;
    let applied = service.apply(Counted::default(), events).await.unwrap();
    let Counted { posted: Posted { counts, .. }, overdue } = applied.durable().await.unwrap();
    assert_eq!((counts.applied, counts.stale, overdue), (COUNT as u64, 0, 0));
}
