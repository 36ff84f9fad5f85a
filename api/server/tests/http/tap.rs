//! A real store whose commits and reads a test can hold up or break.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use parking_lot::{Condvar, Mutex};
use wakegraph_storage::{Batch, Error, SledStore, Store, Table, Visitor};

use crate::harness::eventually;

pub(crate) struct Tap {
    store: SledStore,
    pub(crate) commits: Valve,
    pub(crate) body_reads: Valve,
    pub(crate) failing: AtomicBool,
    pub(crate) panicking: AtomicBool,
}

/// Holds threads up while it is shut.
#[derive(Default)]
pub(crate) struct Valve {
    shut: Mutex<bool>,
    opened: Condvar,
    waiting: AtomicUsize,
    passed: AtomicUsize,
}

/// Opens its valve when dropped, so that a failing test does not hang.
pub(crate) struct Shut<'a>(&'a Valve);

impl Valve {
    pub(crate) fn shut(&self) -> Shut<'_> {
        *self.shut.lock() = true;
        Shut(self)
    }

    pub(crate) async fn reached(&self) {
        eventually(async || self.waiting.load(SeqCst) > 0).await;
    }

    pub(crate) fn passed(&self) -> usize {
        self.passed.load(SeqCst)
    }

    fn pass(&self) {
        let mut shut = self.shut.lock();
        while *shut {
            self.waiting.fetch_add(1, SeqCst);
            self.opened.wait(&mut shut);
            self.waiting.fetch_sub(1, SeqCst);
        }
        self.passed.fetch_add(1, SeqCst);
    }
}

impl Drop for Shut<'_> {
    fn drop(&mut self) {
        *self.0.shut.lock() = false;
        self.0.opened.notify_all();
    }
}

impl Tap {
    pub(crate) fn new(store: SledStore) -> Self {
        Self {
            store,
            commits: Valve::default(),
            body_reads: Valve::default(),
            failing: false.into(),
            panicking: false.into(),
        }
    }
}

impl Store for Tap {
    fn commit(&self, batch: Batch) -> Result<(), Error> {
        self.commits.pass();
        assert!(!self.panicking.load(SeqCst), "the test asked for a panic");
        if self.failing.load(SeqCst) {
            return Err(Error::Stopped("the disk is full".into()));
        }
        self.store.commit(batch)
    }

    fn get(&self, table: Table, key: &[u8]) -> Result<Option<Vec<u8>>, Error> {
        if table == Table::Bodies {
            self.body_reads.pass();
        }
        self.store.get(table, key)
    }

    fn scan(&self, table: Table, visit: &mut Visitor<'_>) -> Result<(), Error> {
        self.store.scan(table, visit)
    }

    fn is_shared(&self) -> bool {
        self.store.is_shared()
    }

    fn check(&self) -> Result<(), Error> {
        self.store.check()
    }
}
