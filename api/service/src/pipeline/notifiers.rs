//! Tells waiting workers when to ask for a lease again.

use std::collections::HashMap;

use parking_lot::Mutex;
use tokio::sync::watch;
use wakegraph_engine::QueueChange;

/// One signal for each controller and cluster that someone listens to.
#[derive(Default)]
pub(super) struct Notifiers(Mutex<State>);

#[derive(Default)]
struct State {
    /// By controller, and then by cluster. `None` is for the workers of all clusters.
    signals: HashMap<String, HashMap<Option<String>, watch::Sender<()>>>,
    closed: bool,
}

impl Notifiers {
    pub(super) fn listen(&self, controller: &str, cluster: Option<&str>) -> watch::Receiver<()> {
        let (mut state, cluster) = (self.0.lock(), cluster.map(str::to_owned));
        if let Some(signal) = state.signals.get(controller).and_then(|it| it.get(&cluster)) {
            return signal.subscribe();
        }
        // Names come from clients, so those that nobody listens to must not pile up.
        if !state.signals.contains_key(controller) {
            state.signals.retain(|_, signals| signals.values().any(|it| !it.is_closed()));
        }
        let (signal, listener) = watch::channel(());
        if !state.closed {
            let signals = state.signals.entry(controller.to_owned()).or_default();
            signals.retain(|_, signal| !signal.is_closed());
            signals.insert(cluster, signal);
        }
        listener
    }

    pub(super) fn notify(&self, changes: &[QueueChange]) {
        for QueueChange { controller, cluster, .. } in changes {
            let state = self.0.lock();
            let Some(signals) = state.signals.get(&**controller) else { continue };
            let send = |signal: &watch::Sender<()>| signal.send_replace(());
            match cluster {
                Some(_) => signals.get(cluster).into_iter().chain(signals.get(&None)).for_each(send),
                None => signals.values().for_each(send),
            }
        }
    }

    /// Ends every wait, now and later.
    pub(super) fn close(&self) {
        *self.0.lock() = State { signals: HashMap::new(), closed: true };
    }
}
