//! An engine with only the rules that ship with it.

use std::sync::Arc;
use std::time::Duration;

use wakegraph_engine::{Engine, Knowledge, ObjectFilter, Page, Preparer, Time, Walk};
use wakegraph_protocol::{DEFAULT_CLUSTER, Edge, EdgeTypeInfo, List, ObjectRef};

pub(crate) struct Graph {
    engine: Engine,
    preparer: Preparer,
}

impl Graph {
    pub(crate) fn new() -> Self {
        Self::of(Engine::new(1))
    }

    pub(crate) fn with_packs() -> Self {
        let mut engine = Engine::new(1);
        engine.resume_with(Arc::new(engine.rules().knowing(Knowledge::default())));
        Self::of(engine)
    }

    fn of(engine: Engine) -> Self {
        let preparer = Preparer::new(engine.rules().clone(), [0; 32]);
        Self { engine, preparer }
    }

    pub(crate) fn ingest(&mut self, body: &str) {
        let events = self.preparer.events(DEFAULT_CLUSTER, body.as_bytes()).unwrap();
        self.engine.ingest(events, Time::from_unix(Duration::ZERO)).unwrap();
    }

    pub(crate) fn edge_types(&self) -> Vec<EdgeTypeInfo> {
        whole(|page| self.engine.edge_types(page).unwrap())
    }

    pub(crate) fn dependencies(&self, object: &ObjectRef) -> Vec<Edge> {
        whole(|page| {
            self.engine.edges(object, &Walk::dependencies(), page).unwrap().answer(&self.engine)
        })
    }

    pub(crate) fn missing(&self, all: bool) -> Vec<Edge> {
        whole(|page| {
            self.engine.missing(&ObjectFilter::default(), all, page).unwrap().answer(&self.engine)
        })
    }

    pub(crate) fn assert_no_failures(&self) {
        let failures: Vec<_> = (self.edge_types().into_iter())
            .filter_map(|edge_type| Some((edge_type.name, edge_type.failures?)))
            .collect();
        assert!(failures.is_empty(), "{failures:#?}");
    }
}

fn whole<T>(query: impl Fn(&Page) -> List<T>) -> Vec<T> {
    let list = query(&Page::new(1000, None));
    assert!(list.next.is_none(), "the list no longer fits on one page");
    list.items
}
