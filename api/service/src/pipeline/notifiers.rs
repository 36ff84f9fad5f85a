//! Tells waiting workers when to ask for a lease again.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::watch;

/// One signal for each controller that someone listens to.
#[derive(Default)]
pub(super) struct Notifiers(Mutex<State>);

#[derive(Default)]
struct State {
    signals: HashMap<String, watch::Sender<()>>,
    closed: bool,
}

impl Notifiers {
    pub(super) fn listen(&self, controller: &str) -> watch::Receiver<()> {
        let mut state = self.0.lock();
        if let Some(signal) = state.signals.get(controller) {
            return signal.subscribe();
        }
        // Names come from clients, so those that nobody listens to must not pile up.
        state.signals.retain(|_, signal| !signal.is_closed());
        let (signal, listener) = watch::channel(());
        if !state.closed {
            state.signals.insert(controller.to_owned(), signal);
        }
        listener
    }

    pub(super) fn notify(&self, controllers: &[Arc<str>]) {
        for controller in controllers {
            if let Some(signal) = self.0.lock().signals.get(&**controller) {
                signal.send_replace(());
            }
        }
    }

    /// Ends every wait, now and later.
    pub(super) fn close(&self) {
        *self.0.lock() = State { signals: HashMap::new(), closed: true };
    }
}
