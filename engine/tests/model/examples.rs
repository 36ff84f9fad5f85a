//! What the model does not cover: the size of a turn, lists, backups, failures and questions.

mod at;
mod matching;
mod reported;

use serde_json::{Value, json};
use wakegraph_engine::{Page, Position, Preparer, Scope, Surroundings, Take};
use wakegraph_protocol::{ControllerWhy, ObjectRef, Outcome, ReconcileResult, RuleFailures};

use crate::subject::Subject;

fn object(kind: &str, name: impl ToString, spec: Value) -> Value {
    let metadata = json!({"namespace": "a", "name": name.to_string()});
    json!({"apiVersion": "x.io/v1", "kind": kind, "metadata": metadata, "spec": spec})
}

fn named(kind: &str, name: &str) -> ObjectRef {
    ObjectRef::new("default", "x.io", kind, "a", name)
}

impl Subject {
    fn with(rules: &[Value]) -> Self {
        let mut subject = Self::new();
        subject.apply(rules);
        subject
    }

    fn preparer(&self) -> Preparer {
        Preparer::new(self.engine.rules().clone(), [7; 32])
    }

    fn send(&mut self, objects: impl IntoIterator<Item = Value>) {
        let body = Value::from_iter(objects).to_string();
        let events = self.preparer().events("default", body.as_bytes()).unwrap();
        self.engine.ingest(events, self.now).unwrap();
    }

    /// Lists a kind as a watch does.
    fn list(&mut self, kind: &str, items: &[Value]) {
        let scope = Scope::new("default", format!("{kind}.x.io").parse().unwrap(), None);
        let page = json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string();
        let events = self.preparer().list(&scope, page.as_bytes()).unwrap().events;
        let mut list = self.engine.begin_list(scope);
        self.engine.continue_list(&mut list, events, self.now).unwrap();
        self.engine.finish_list(list, Position::new("100", "one"), self.now).unwrap();
    }

    /// Walks the fan-outs to their end, and says how many turns that took.
    fn settle(&mut self) -> usize {
        let mut turns = 0;
        while !self.engine.has_queued(self.engine.last_ticket()) {
            self.flush();
            self.pass_time();
            turns += 1;
        }
        turns
    }

    /// Answers the requests of controller `c`, and gives each as its name and its reasons.
    fn woken(&mut self) -> Vec<String> {
        self.settle();
        self.pass_time();
        let requests = self.engine.lease("c", &Take::new(None, usize::MAX), self.now).unwrap();
        let done = requests.iter().map(|it| ReconcileResult::new(it.id.clone(), Outcome::Done));
        self.engine.results("c", &Vec::from_iter(done), self.now).unwrap();
        let describe = |it: wakegraph_protocol::ReconcileRequest| {
            let reasons = it.causes.iter().map(|cause| cause.reason.as_str());
            Vec::from_iter([&*it.object.name].into_iter().chain(reasons)).join(" ")
        };
        let mut woken = Vec::from_iter(requests.into_iter().map(describe));
        woken.sort();
        woken
    }

    fn why(&self, object: &ObjectRef, changed: Option<&ObjectRef>) -> ControllerWhy {
        let why = self
            .engine
            .why(
                object,
                Some("c"),
                changed,
                &Surroundings::new(Default::default(), Default::default()),
            )
            .unwrap();
        why.answer(&self.engine).controllers.remove(0)
    }

    fn failures(&mut self, rule: &str) -> Option<RuleFailures> {
        self.pass_time();
        let edge_types = self.engine.edge_types(&Page::new(usize::MAX, None)).unwrap().items;
        match edge_types.into_iter().find(|it| it.name == rule) {
            Some(edge_type) => edge_type.failures,
            None => self.engine.controller(rule).unwrap().failures,
        }
    }
}
