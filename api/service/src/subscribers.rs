//! Who takes each controller's requests. None of it is stored.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use wakegraph_protocol::Subscribers;

/// How long a worker that has polled still counts.
const RECENT: Duration = Duration::from_secs(60);
/// The workers that have gone are forgotten when the table has doubled, but not below this size.
const MIN_SWEEP: usize = 64;

/// A controller, and a cluster or `*`.
type WorkerGroup = (String, String);

#[derive(Default)]
pub(crate) struct Roster(Mutex<State>);

#[derive(Default)]
struct State {
    workers: BTreeMap<WorkerGroup, Workers>,
    sweep_at: usize,
}

#[derive(Default)]
struct Workers {
    streams: u64,
    polls: u64,
    last_poll: Option<Instant>,
}

/// How a worker takes requests.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Manner {
    Stream,
    Poll,
}

/// A worker, which counts until this is dropped.
pub(crate) struct Presence {
    roster: Arc<Roster>,
    group: WorkerGroup,
    manner: Manner,
}

impl Workers {
    fn count(&mut self, manner: Manner) -> &mut u64 {
        if manner == Manner::Stream { &mut self.streams } else { &mut self.polls }
    }

    fn since_poll(&self) -> Option<Duration> {
        self.last_poll.map(|at| at.elapsed()).filter(|&age| age < RECENT)
    }

    fn is_there(&self) -> bool {
        self.streams + self.polls > 0 || self.since_poll().is_some()
    }
}

impl Roster {
    /// Counts a worker of one cluster, or of all.
    pub(crate) fn enter(
        self: &Arc<Self>,
        controller: &str,
        cluster: Option<&str>,
        manner: Manner,
    ) -> Presence {
        let group = (controller.to_owned(), cluster.unwrap_or("*").to_owned());
        let mut state = self.0.lock();
        if state.workers.len() >= state.sweep_at {
            state.workers.retain(|_, workers| workers.is_there());
            state.sweep_at = MIN_SWEEP.max(2 * state.workers.len());
        }
        *state.workers.entry(group.clone()).or_default().count(manner) += 1;
        Presence { roster: self.clone(), group, manner }
    }

    /// The workers, by controller.
    pub(crate) fn list(&self) -> BTreeMap<String, Vec<Subscribers>> {
        let mut list = BTreeMap::<_, Vec<_>>::new();
        for ((controller, cluster), workers) in
            self.0.lock().workers.iter().filter(|it| it.1.is_there())
        {
            let mut entry = Subscribers::new(cluster.clone());
            (entry.streams, entry.polls) = (workers.streams, workers.polls);
            let polled = workers.since_poll().map(|age| SystemTime::now() - age);
            entry.last_poll = polled.map(|at| humantime::format_rfc3339_millis(at).to_string());
            list.entry(controller.clone()).or_default().push(entry);
        }
        list
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        if let Some(workers) = self.roster.0.lock().workers.get_mut(&self.group) {
            *workers.count(self.manner) -= 1;
            if self.manner == Manner::Poll {
                workers.last_poll = Some(Instant::now());
            }
        }
    }
}
