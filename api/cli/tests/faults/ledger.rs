//! What the service has promised, by its replies, and what it has delivered.
//!
//! Each App names a ConfigMap, and each controller watches that edge. An App is *due* to every
//! controller when it or its ConfigMap changes, and is *served* by a reconcile that begins later.

use std::collections::{BTreeMap, HashSet};

pub(crate) const NAMESPACES: usize = 3;
pub(crate) const PER_NAMESPACE: usize = 24;
pub(crate) const NUMBERS: usize = NAMESPACES * PER_NAMESPACE;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Controller {
    /// Has workers all the time.
    Busy,
    /// Has no worker until after a fault, so all of its wakes must come from the disk.
    Away,
    /// Its rule keeps changing. The others' do not, since a backfill would hide a lost wake.
    Changing,
}

impl Controller {
    pub(crate) const ALL: [Self; 3] = [Self::Busy, Self::Away, Self::Changing];

    pub(crate) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// Whatever a write changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Subject {
    App(usize),
    ConfigMap(usize),
    /// The rule of [`Controller::Changing`].
    Rule,
}

/// A subject's version, or `None` for its absence. Versions are times on the ledger's clock.
pub(crate) type State = Option<u64>;

/// The ConfigMap that a version of an App names.
pub(crate) fn config_of(app: usize, version: u64) -> usize {
    app - app % PER_NAMESPACE + version as usize % PER_NAMESPACE
}

/// A reconcile that was answered `done`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Reconcile {
    pub(crate) began: u64,
    /// The App and its ConfigMap, as it read them.
    pub(crate) saw: (State, State),
}

#[derive(Default)]
pub(crate) struct Ledger {
    clock: u64,
    /// What must be stored.
    settled: BTreeMap<Subject, State>,
    /// The writes that have no reply yet, with when they were sent. They may be stored.
    unanswered: BTreeMap<Subject, (State, u64)>,
    due: BTreeMap<(Controller, usize), u64>,
    served: BTreeMap<(Controller, usize), Reconcile>,
    ids: HashSet<String>,
    pub(crate) writes: u64,
    pub(crate) changes: u64,
}

impl Ledger {
    pub(crate) fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    pub(crate) fn state(&self, subject: Subject) -> State {
        self.settled.get(&subject).copied().flatten()
    }

    pub(crate) fn requests(&self) -> usize {
        self.ids.len()
    }

    /// Notes a write that is about to be sent, and gives its version.
    pub(crate) fn send(&mut self, subject: Subject, exists: bool) -> u64 {
        let now = self.tick();
        self.unanswered.insert(subject, (exists.then_some(now), now));
        now
    }

    pub(crate) fn acknowledge(&mut self, subjects: &[Subject]) {
        self.writes += 1;
        self.settle(subjects);
    }

    /// Checks what a service holds after a fault. An unanswered write that is there counts from
    /// now on, so it must have its wakes too.
    pub(crate) fn check_stored(&mut self, stored: &[(Subject, State)]) {
        let mut survivors = Vec::new();
        for &(subject, found) in stored {
            let (promised, sent) = (self.state(subject), self.unanswered.get(&subject));
            if found != promised {
                let was_sent = sent.is_some_and(|sent| sent.0 == found);
                assert!(was_sent, "{subject:?} is {found:?}, but {promised:?} was acknowledged");
                survivors.push(subject);
            }
        }
        self.settle(&survivors);
        self.unanswered.clear();
    }

    pub(crate) fn deliver(&mut self, id: &str) {
        assert!(self.ids.insert(id.to_owned()), "the request id {id} was used twice");
    }

    pub(crate) fn serve(&mut self, controller: Controller, app: usize, reconcile: Reconcile) {
        self.served.insert((controller, app), reconcile);
    }

    /// The App and its ConfigMap as they must be stored.
    pub(crate) fn view(&self, app: usize) -> (State, State) {
        let state = self.state(Subject::App(app));
        (state, state.and_then(|it| self.state(Subject::ConfigMap(config_of(app, it)))))
    }

    /// Checks, once the queues are empty, that each App's last reconcile began after the last
    /// change that concerns it, and saw what is there now.
    pub(crate) fn check_served(&self) {
        for (key @ (controller, app), &due) in &self.due {
            let (last, now) = (self.served.get(key).copied().unwrap_or_default(), self.view(*app));
            assert!(
                last.began > due && last.saw == now,
                "{controller:?} lost a wake of App {app}: it became {now:?} at {due}, but {last:?}"
            );
        }
    }

    fn settle(&mut self, subjects: &[Subject]) {
        let mut changed = Vec::new();
        for subject in subjects {
            let (state, sent) = self.unanswered.remove(subject).expect("it was sent");
            if self.settled.insert(*subject, state).flatten() != state {
                changed.push((*subject, sent));
            }
        }
        self.changes += changed.len() as u64;
        for (subject, sent) in changed {
            for app in 0..NUMBERS {
                for &controller in self.concerned(subject, app) {
                    let due = self.due.entry((controller, app)).or_default();
                    *due = sent.max(*due);
                }
            }
        }
    }

    fn concerned(&self, subject: Subject, app: usize) -> &'static [Controller] {
        let config = self.state(Subject::App(app)).map(|version| config_of(app, version));
        match subject {
            Subject::App(changed) if changed == app => &Controller::ALL,
            Subject::ConfigMap(changed) if Some(changed) == config => &Controller::ALL,
            // An App that came later is due for that reason.
            Subject::Rule if config.is_some() => &[Controller::Changing],
            _ => &[],
        }
    }
}
