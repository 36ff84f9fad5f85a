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
    let missing = service.query(move |it| it.missing(&ObjectFilter::default(), true, &page));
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

/// Takes three events a turn.
struct Slow(Posted);

impl Sink for Slow {
    type Event = Event;
    const ORIGIN: Origin = Origin::Http;

    fn apply(&mut self, engine: &mut Engine, events: &mut Vec<Event>, now: Time) -> Applied {
        self.0.apply(engine, &mut events.drain(..events.len().min(3)).collect(), now)
    }
}

#[tokio::test]
async fn what_the_engine_leaves_of_a_slice_is_given_to_it_again_in_order() {
    let service = start().await;
    let events = prepare(&service, (1..=COUNT).map(|version| config_map(0, version))).await;
    let applied = service.apply(Slow(Posted::default()), events).await.unwrap();
    let Slow(Posted(counts)) = applied.durable().await.unwrap();
    assert_eq!((counts.applied, counts.stale), (COUNT as u64, 0));
}
