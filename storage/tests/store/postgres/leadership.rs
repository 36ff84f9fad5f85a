//! One leader at a time, and nothing from a former one.

use std::thread;

use wakegraph_storage::{Batch, Error, PostgresStore, Store, Table};

use super::relay::Relay;
use super::{Named, RUNTIME, eventually, lead, url};
use crate::conformance::{Fixture, put, records};

/// More than one statement takes.
fn large_batch() -> Batch {
    let mut batch = Batch::default();
    (0..24u32).for_each(|id| batch.put_bytes(Table::Bodies, &id.to_be_bytes(), vec![1; 1 << 20]));
    batch
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn a_standby_leads_once_the_leader_is_dropped_even_in_async_code() {
    let named = Named::new();
    let leader = named.open();
    thread::scope(|scope| {
        let standby = scope.spawn(|| named.open());
        assert!(matches!(named.claim(), Err(Error::Led)));
        assert!(!standby.is_finished());
        RUNTIME.block_on(async {
            leader.commit(put(Table::Meta, b"key", b"last")).unwrap();
            drop(leader);
        });
        assert_eq!(standby.join().unwrap().get(Table::Meta, b"key").unwrap().unwrap(), b"last");
    });
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn a_wait_that_is_cancelled_leaves_no_session() {
    let named = Named::new();
    let (_leader, admin) = (named.open(), named.admin());
    let database = named.at(&format!("{}?application_name={}", url(), named.0));
    let sessions =
        format!("SELECT pid FROM pg_stat_activity WHERE application_name = '{}'", named.0);
    let waiting = RUNTIME.spawn(async move { PostgresStore::lead(&database).await });
    eventually("it has connected", || admin.run(&sessions).len() == 1);
    waiting.abort();
    eventually("it has gone", || admin.run(&sessions).is_empty());
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn every_call_is_fenced_by_the_epoch() {
    type Call = fn(&PostgresStore) -> Result<(), Error>;
    let calls: [Call; 6] = [
        |store| store.commit(put(Table::Meta, b"key", b"late")),
        |store| {
            let mut batch = Batch::default();
            batch.delete(Table::Meta, b"key");
            store.commit(batch)
        },
        |store| store.commit(large_batch()),
        |store| store.commit(Batch::default()),
        |store| store.get(Table::Meta, b"key").map(drop),
        |store| store.scan(Table::Meta, &mut |_, _| Ok(())),
    ];
    let named = Named::new();
    let admin = named.admin();
    for call in calls {
        let store = named.open();
        store.commit(put(Table::Meta, b"key", b"early")).unwrap();
        let rows = "SELECT records::text FROM records";
        let before = admin.run(rows);
        // The lock and the sessions are left alone, so only the fence can stop it.
        admin.run("UPDATE head SET epoch = epoch + 1");
        assert!(matches!(call(&store), Err(Error::Deposed(_))));
        assert!(matches!(store.check(), Err(Error::Deposed(_))));
        assert!(admin.run(rows) == before);
    }
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn losing_any_session_ends_an_idle_leaders_term_and_frees_the_lock() {
    let named = Named::new();
    let admin = named.admin();
    for session in 0..4 {
        let store = named.open();
        eventually("only its sessions are left", || admin.sessions().len() == 4);
        admin.run(&format!("SELECT pg_terminate_backend({})", admin.sessions()[session]));
        eventually("it knows", || matches!(store.check(), Err(Error::Deposed(_))));
        eventually("it has let go", || admin.sessions().is_empty());
    }
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn a_leader_that_falls_silent_inside_a_transaction_is_replaced_and_stores_none_of_it() {
    let (named, relay) = (Named::new(), Relay::start());
    let (leader, admin) = (lead(&named.at(&relay.url())).unwrap(), named.admin());
    leader.commit(put(Table::Meta, b"key", b"kept")).unwrap();
    let sessions = admin.sessions();
    relay.allow(12 << 20);
    thread::scope(|scope| {
        let committing = scope.spawn(|| leader.commit(large_batch()));
        let unlocked = "SELECT epoch FROM head FOR UPDATE SKIP LOCKED";
        eventually("it has the epoch locked", || admin.run(unlocked).is_empty());

        let next = named.open();
        assert!(matches!(committing.join().unwrap(), Err(Error::Deposed(_))));
        assert!(records(&next, Table::Bodies).is_empty());
        assert_eq!(next.get(Table::Meta, b"key").unwrap().unwrap(), b"kept");
        let gone = || !admin.sessions().iter().any(|session| sessions.contains(session));
        eventually("its sessions are gone", gone);
    });
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn a_commit_that_outlasts_the_lease_does_not_depose_the_leader() {
    let named = Named::new();
    let (leader, admin) = (named.open(), named.admin());
    admin.run("BEGIN; LOCK records");
    thread::scope(|scope| {
        let committing = scope.spawn(|| leader.commit(put(Table::Meta, b"key", b"slow")));
        // Each refusal takes three seconds, and the lease is five.
        for _ in 0..2 {
            assert!(matches!(named.claim(), Err(Error::Led)));
        }
        assert!(!committing.is_finished());
        admin.run("COMMIT");
        committing.join().unwrap().unwrap();
    });
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn a_silent_database_is_waited_for_by_a_standby_and_refused_by_a_claim() {
    let (named, relay) = (Named::new(), Relay::start());
    relay.allow(0);
    let database = named.at(&format!("{}?connect_timeout=2", relay.url()));
    thread::scope(|scope| {
        let standby = scope.spawn(|| lead(&database));
        let claimed = RUNTIME.block_on(PostgresStore::claim(&database));
        assert!(matches!(claimed, Err(Error::Unavailable(_))), "{claimed:?}");
        assert!(!standby.is_finished());
        relay.allow(isize::MAX);
        standby.join().unwrap().unwrap();
    });
}
