//! Tells workers when to ask for a lease again, and clusters when to ask what is needed from them.

use std::collections::HashMap;

use parking_lot::Mutex;
use tokio::sync::watch;
use wakegraph_engine::{ChangedClusters, Engine, QueueChange};

/// The name under which those listen whom every cluster concerns.
const ALL_CLUSTERS: &str = "*";

#[derive(Default)]
pub(super) struct Notifiers(Mutex<State>);

#[derive(Default)]
struct State {
    /// By controller.
    queues: HashMap<String, Signals>,
    needs: Signals,
    closed: bool,
}

/// One signal for each cluster that someone listens to.
#[derive(Default)]
struct Signals {
    by_cluster: HashMap<String, watch::Sender<()>>,
    /// Names come from clients, so unused ones are dropped whenever the table has doubled.
    sweep_at: usize,
}

impl Signals {
    fn listen(&mut self, cluster: &str) -> watch::Receiver<()> {
        if self.by_cluster.len() > self.sweep_at {
            self.by_cluster.retain(|_, signal| !signal.is_closed());
            self.sweep_at = 2 * self.by_cluster.len();
        }
        self.by_cluster.entry(cluster.to_owned()).or_default().subscribe()
    }

    fn notify(&self, changed: &ChangedClusters) {
        let send = |signal: &watch::Sender<()>| signal.send_replace(());
        match changed {
            ChangedClusters::All => self.by_cluster.values().for_each(send),
            ChangedClusters::Only(clusters) => {
                let names = clusters.iter().map(String::as_str).chain([ALL_CLUSTERS]);
                names.filter_map(|name| self.by_cluster.get(name)).for_each(send);
            }
        }
    }

    fn is_unused(&self) -> bool {
        self.by_cluster.values().all(watch::Sender::is_closed)
    }
}

impl Notifiers {
    pub(super) fn listen_to_queue(
        &self,
        controller: &str,
        cluster: Option<&str>,
    ) -> watch::Receiver<()> {
        self.listen(cluster.unwrap_or(ALL_CLUSTERS), |state| {
            if !state.queues.contains_key(controller) {
                state.queues.retain(|_, signals| !signals.is_unused());
            }
            state.queues.entry(controller.to_owned()).or_default()
        })
    }

    pub(super) fn listen_to_needs(&self, cluster: &str) -> watch::Receiver<()> {
        self.listen(cluster, |state| &mut state.needs)
    }

    fn listen(
        &self,
        cluster: &str,
        signals: impl FnOnce(&mut State) -> &mut Signals,
    ) -> watch::Receiver<()> {
        let mut state = self.0.lock();
        if state.closed { watch::channel(()).1 } else { signals(&mut state).listen(cluster) }
    }

    /// Tells of what has changed in the engine since the last call.
    pub(super) fn notify(&self, engine: &mut Engine) {
        for QueueChange { controller, cluster, .. } in engine.take_changed_queues() {
            if let Some(signals) = self.0.lock().queues.get(&*controller) {
                signals.notify(
                    &cluster.map_or(ChangedClusters::All, |it| ChangedClusters::Only([it].into())),
                );
            }
        }
        let clusters = engine.take_needs_changed();
        if clusters != ChangedClusters::default() {
            self.0.lock().needs.notify(&clusters);
        }
    }

    /// Ends every wait, now and later.
    pub(super) fn close(&self) {
        *self.0.lock() = State { closed: true, ..State::default() };
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use wakegraph_engine::{Preparer, Take, Time};
    use wakegraph_protocol::{Outcome, ReconcileResult};

    use super::*;

    #[test]
    fn a_worker_hears_only_of_its_own_cluster() {
        let (mut engine, now, notifiers) = (Engine::new(1), Time::default(), Notifiers::default());
        let rules = engine.rules().apply(b"{kind: Controller, name: c, for: Pod}").unwrap().rules;
        engine.set_rules(Arc::new(rules), Vec::new(), now).unwrap();
        let mut workers = [Some("a"), Some("b"), None].map(|it| notifiers.listen_to_queue("c", it));
        let mut told = |engine: &mut Engine| {
            notifiers.notify(engine);
            workers.each_mut().map(|it| it.borrow_and_update().has_changed())
        };

        let pods = br#"{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}}
            {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "q"}}"#;
        let events = Preparer::new(engine.rules().clone(), [0; 32]).events("a", pods).unwrap();
        engine.ingest(events, now).unwrap();
        assert_eq!(told(&mut engine), [true, false, true]);

        // The end of a lease makes room in its window, which matters only while a request waits.
        for expected in [[true, false, true], [false; 3]] {
            let request = engine.lease("c", &Take::new(Some("a"), 1), now).unwrap().remove(0);
            assert_eq!(told(&mut engine), [false; 3]);
            engine.results("c", &[ReconcileResult::new(request.id, Outcome::Done)], now).unwrap();
            assert_eq!(told(&mut engine), expected);
        }

        let rules = engine.rules().without_controller("c").unwrap();
        engine.set_rules(Arc::new(rules), Vec::new(), now).unwrap();
        assert_eq!(told(&mut engine), [true; 3]);
    }
}
