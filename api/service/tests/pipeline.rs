//! The engine and the committer: their clock, and what a failure in either does.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use tokio_util::sync::CancellationToken;
use wakegraph_protocol::{Outcome, Reason, ReconcileResult};
use wakegraph_service::{Clock, Error, ManualClock, Options, Service};
use wakegraph_storage::{self as storage, Batch, MemoryStore, Store, Table, Visitor};

const RULE: &str = "{kind: Controller, name: pods, for: Pod, lease: 1h}";

/// Calls `fault` in place of each commit once it is `broken`.
struct FailingStore {
    records: MemoryStore,
    broken: AtomicBool,
    fault: fn() -> storage::Error,
}

impl Store for FailingStore {
    fn commit(&self, batch: Batch) -> Result<(), storage::Error> {
        if self.broken.load(Ordering::SeqCst) {
            return Err((self.fault)());
        }
        self.records.commit(batch)
    }

    fn get(&self, table: Table, key: &[u8]) -> Result<Option<Vec<u8>>, storage::Error> {
        self.records.get(table, key)
    }

    fn scan(&self, table: Table, visit: &mut Visitor<'_>) -> Result<(), storage::Error> {
        self.records.scan(table, visit)
    }

    fn is_shared(&self) -> bool {
        false
    }

    fn check(&self) -> Result<(), storage::Error> {
        Ok(())
    }
}

async fn start(store: impl Store + 'static) -> Service {
    Service::start(Arc::new(store), Options::default()).await.unwrap()
}

/// Why the service failed, when it was to store a rule and the store did `fault`.
async fn failure_by(fault: fn() -> storage::Error) -> String {
    let records = MemoryStore::default();
    let store = Arc::new(FailingStore { records, broken: false.into(), fault });
    let service = Service::start(store.clone(), Options::default()).await.unwrap();
    store.broken.store(true, Ordering::SeqCst);
    assert_eq!(service.apply_rules(RULE.into(), false).await.unwrap_err(), Error::Stopped);
    let failure = service.failed().await;
    assert_eq!(service.query(|_| Ok(())).await, Err(Error::Stopped));
    service.shutdown().await;

    let restarted = start(store.records.reopen()).await;
    assert_eq!(restarted.apply_rules(RULE.into(), false).await.unwrap().changed, ["pods"]);
    failure.to_string()
}

#[tokio::test]
async fn a_failed_commit_fails_the_service_and_acknowledges_nothing() {
    let failure = failure_by(|| storage::Error::Damaged("a bad sector".into())).await;
    assert!(failure.contains("a bad sector"), "{failure}");
}

#[tokio::test]
async fn a_panic_in_the_store_fails_the_service_and_acknowledges_nothing() {
    assert_eq!(failure_by(|| panic!("a bug")).await, "the committer thread panicked");
}

#[tokio::test]
async fn a_panic_on_the_engine_thread_fails_the_service_and_keeps_what_was_acknowledged() {
    let store = MemoryStore::default();
    let service = start(store.reopen()).await;
    service.apply_rules(RULE.into(), false).await.unwrap();
    assert_eq!(service.query::<()>(|_| panic!("a bug")).await, Err(Error::Stopped));
    assert_eq!(service.failed().await.to_string(), "the engine thread panicked");
    service.shutdown().await;

    let restarted = start(store).await;
    assert!(restarted.apply_rules(RULE.into(), false).await.unwrap().changed.is_empty());
}

#[tokio::test]
async fn a_lease_runs_out_when_a_manual_clock_says_so() {
    let clock = ManualClock::new(SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30));
    let mut options = Options::default();
    options.clock = Clock::Manual(clock.clone());
    let service = Service::start(Arc::new(MemoryStore::default()), options).await.unwrap();
    service.apply_rules(RULE.into(), false).await.unwrap();
    let feed = service.watch_cluster("default").unwrap().feed("Pod".parse().unwrap(), None);
    let mut list = feed.relist();
    let page = r#"{"apiVersion": "v1", "kind": "PodList", "metadata": {"resourceVersion": "1"},
        "items": [{"metadata": {"namespace": "a", "name": "web"}}]}"#;
    list.page(page.into()).await.unwrap();
    list.finish("one").await.unwrap();

    let never = CancellationToken::new();
    let leased = async || service.poll("pods", None, 9, Duration::ZERO, &never).await.unwrap();
    assert_eq!(leased().await.len(), 1);
    clock.advance(Duration::from_secs(3599));
    assert_eq!(leased().await, []);
    clock.advance(Duration::from_secs(2));
    service.query(|_| Ok(())).await.unwrap();
    clock.advance(Duration::from_secs(1));
    assert_eq!(leased().await[0].attempt, 2);
}

#[tokio::test]
async fn a_step_of_the_wall_clock_fires_a_time_and_ends_no_lease() {
    let wall = ManualClock::new(SystemTime::UNIX_EPOCH);
    let mut options = Options::default();
    options.wall_clock = Some(wall.clone());
    let service = Service::start(Arc::new(MemoryStore::default()), options).await.unwrap();
    let rule = "{kind: Controller, name: pods, for: Pod, lease: 1h, at: spec.due}";
    service.apply_rules(rule.into(), false).await.unwrap();
    let pod = r#"{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"},
        "spec": {"due": "1971-01-01T00:00:00Z"}}"#;
    let body = service.admit(pod.into()).await;
    service.submit_events("default", body).await.unwrap().durable().await.unwrap();

    let never = CancellationToken::new();
    let leased = async |wait| service.poll("pods", None, 9, wait, &never).await.unwrap();
    let done = async |id: &String| {
        let result = ReconcileResult::new(id.clone(), Outcome::Done);
        service.results("pods".into(), vec![result]).await.unwrap()
    };
    let created = leased(Duration::ZERO).await;
    wall.advance(Duration::from_hours(2));
    assert_eq!(done(&created[0].id).await.accepted, 1);

    // Nothing tells the engine of this step, and no call comes after it.
    let step = async {
        tokio::time::sleep(Duration::from_millis(100)).await;
        wall.advance(Duration::from_hours(24 * 365));
    };
    let (fired, ()) = tokio::join!(leased(Duration::from_secs(60)), step);
    assert_eq!(fired[0].causes[0].reason, Reason::Time);
}
