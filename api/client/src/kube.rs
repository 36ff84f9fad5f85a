//! Wakes for a kube-rs [`Controller`](kube::runtime::Controller).

mod cache;
mod scope;

use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use futures_util::stream::{self, Stream, StreamExt};
use kube::core::SelectorExt;
use kube::runtime::reflector::{ObjectRef, Store};
use kube::{Resource, ResourceExt};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use wakegraph_protocol::{ControllerInfo, DEFAULT_CLUSTER, ReconcileRequest};

use self::cache::Cache;
use crate::{Answer, Client, Worker};

/// A request is held only until the `Controller` has queued it, so many can be.
const WINDOW: usize = 256;
/// How long a store is waited for on a request's first attempt. Most lag is far shorter.
const SETTLE: Duration = Duration::from_millis(250);
const SETTLE_STEP: Duration = Duration::from_millis(5);
const LONGEST_DELAY: Duration = Duration::from_secs(900);
/// After this many attempts, which take two minutes, an absent object is outside the store's scope.
const ABSENT_ATTEMPTS: u32 = 8;
const FALLBACK: Duration = Duration::from_secs(60);
const PROBE_TIMEOUT: Duration = Duration::from_secs(10);
const RULE_RETRY: Duration = Duration::from_millis(250);

/// Feeds a controller's requests to `Controller::reconcile_on`.
///
/// A request is `done` once the `Controller` has queued its object with stores as new as the
/// request's `after`. From there the `Controller` owns it: it retries by its own error policy, and
/// reconciles every object when it starts.
///
/// If a store is behind, the object is queued all the same and the request comes back, at doubling
/// intervals, until the store has caught up. A store shows its version only through the objects in
/// it, so after a deletion, or a change outside its scope, that lasts until its next change.
#[must_use]
pub struct Wakes<K: Resource + 'static>
where
    K::DynamicType: Eq + Hash,
{
    client: Client,
    controller: String,
    cluster: String,
    fallback: Duration,
    store: Store<K>,
    dyntype: K::DynamicType,
    own: Cache,
    others: Vec<Cache>,
}

/// An object on its way to the `Controller`, and who waits for it to get there.
type Handover<K> = (ObjectRef<K>, oneshot::Sender<()>);

impl<K> Wakes<K>
where
    K: Resource + Clone + Send + Sync + 'static,
    K::DynamicType: Eq + Hash + Clone + Send + Sync,
{
    /// Takes the requests of the controller of this name. `store` is `Controller::store()`.
    pub fn new(client: Client, controller: impl Into<String>, store: Store<K>) -> Self
    where
        K::DynamicType: Default,
    {
        Self::new_with(client, controller, store, Default::default())
    }

    /// Like [`new`](Self::new), for a kind that is known only at run time.
    pub fn new_with(
        client: Client,
        controller: impl Into<String>,
        store: Store<K>,
        dyntype: K::DynamicType,
    ) -> Self {
        Self {
            client,
            controller: controller.into(),
            cluster: DEFAULT_CLUSTER.to_owned(),
            fallback: FALLBACK,
            own: Cache::new(store.clone(), &dyntype),
            others: Vec::new(),
            store,
            dyntype,
        }
    }

    /// The service's name for the cluster that the stores follow, if it is not `default`.
    pub fn cluster(self, cluster: impl Into<String>) -> Self {
        Self { cluster: cluster.into(), ..self }
    }

    /// Names another store that the reconciler reads. **Without this, a reconcile may use up a wake
    /// on old data.** What the reconciler reads live needs nothing.
    pub fn wait_for<D>(mut self, store: Store<D>) -> Self
    where
        D: Resource<DynamicType = ()> + Clone + Send + Sync + 'static,
    {
        self.others.push(Cache::new(store, &()));
        self
    }

    /// How often every object is queued while the service is unreachable, or out of sync with a kind
    /// that the controller needs. The default is a minute.
    ///
    /// Once the service has answered, objects that the rule's `for` leaves out are not queued. If
    /// that has a `where`, which only the service can evaluate, none is.
    pub fn fallback_every(self, fallback: Duration) -> Self {
        Self { fallback, ..self }
    }

    /// The objects to reconcile. It subscribes when first polled, never ends, and hands back what
    /// it holds when dropped.
    pub fn into_stream(self) -> impl Stream<Item = ObjectRef<K>> + Send + 'static {
        stream::once(async { Arc::new(self).start() }).flatten()
    }

    /// The work is in tasks, because a `Controller` stops polling while its watch backs off.
    fn start(self: Arc<Self>) -> impl Stream<Item = ObjectRef<K>> {
        let (queue, queued) = mpsc::channel(WINDOW);
        let (stop, connected) = (CancellationToken::new(), Arc::<AtomicBool>::default());
        let fallback = Arc::clone(&self).fall_back(queue.clone(), Arc::clone(&connected));
        tokio::spawn(stop.clone().run_until_cancelled_owned(fallback));

        let worker = Worker::new(self.client.clone(), &self.controller).cluster(&self.cluster);
        let deliver = move |request| Arc::clone(&self).deliver(request, queue.clone());
        tokio::spawn(worker.concurrency(WINDOW).persist(stop.clone(), connected, deliver));

        stream::unfold((stop.drop_guard(), queued), |(guard, mut queued)| async {
            let (object, taken) = queued.recv().await?;
            taken.send(()).ok();
            Some((object, (guard, queued)))
        })
    }

    async fn deliver(
        self: Arc<Self>,
        request: ReconcileRequest,
        queue: mpsc::Sender<Handover<K>>,
    ) -> Result<Answer, String> {
        if request.object.group_kind() != self.own.kind {
            return Err(format!("this worker reconciles {}", self.own.kind));
        }
        let mut object = ObjectRef::new_with(&request.object.name, self.dyntype.clone());
        object.namespace = Some(request.object.namespace.clone()).filter(|it| !it.is_empty());

        // Judged before the handover, so that the reconcile sees stores at least this new.
        let deadline = Instant::now() + SETTLE;
        let mut lag = self.lag(&request, &object);
        while lag.is_some() && request.attempt == 1 && Instant::now() < deadline {
            sleep(SETTLE_STEP).await;
            lag = self.lag(&request, &object);
        }
        // The `Controller` would only report an object that it does not have as an error.
        if self.store.get(&object).is_some() && hand_over(&queue, object).await.is_none() {
            return Ok(Answer::release());
        }
        // Unlike `done`, a `retry` keeps the request's `after`.
        let delay = Duration::from_secs(2u64.saturating_pow(request.attempt.saturating_sub(1)));
        Ok(lag.map_or_else(Answer::done, |lag| {
            Answer::retry(lag).requeue_after(delay.min(LONGEST_DELAY))
        }))
    }

    /// Why a reconcile might not yet see the changes behind this request.
    fn lag(&self, request: &ReconcileRequest, object: &ObjectRef<K>) -> Option<String> {
        let others = || self.others.iter().find_map(|cache| cache.lag(request, None));
        match self.store.get(object) {
            None if request.deleted => None,
            None if request.attempt < ABSENT_ATTEMPTS => {
                Some("the object is not in the worker's store".to_owned())
            }
            // Should it come after all, the `Controller`'s own watch queues it.
            None => others(),
            // Its creation would be a new wake, and its deletion leaves no version in the store.
            Some(_) if request.deleted => None,
            Some(found) => self.own.lag(request, cache::version(&*found)).or_else(others),
        }
    }

    async fn fall_back(
        self: Arc<Self>,
        queue: mpsc::Sender<Handover<K>>,
        connected: Arc<AtomicBool>,
    ) {
        // The rule's `for`, as the service last gave it. Until then the store is all there is to go by.
        let mut end = None;
        loop {
            let learn = async {
                while end.is_none() {
                    end = self.describe(&connected).await.as_ref().and_then(end_of);
                    sleep(RULE_RETRY).await;
                }
            };
            let _ = tokio::join!(sleep(self.fallback), timeout(self.fallback, learn));

            // Asked, because a busy subscription has no heartbeats to say that the controller is blind.
            let described = self.describe(&connected).await;
            end = described.as_ref().and_then(end_of).or(end);
            if described.is_none_or(|controller| !controller.blind.is_empty()) {
                self.queue_all(end.as_ref().unwrap_or(&Value::Null), &queue).await;
            }
        }
    }

    async fn queue_all(&self, end: &Value, queue: &mpsc::Sender<Handover<K>>) {
        let name = &self.controller;
        let selector = match scope::selector(end, &self.cluster) {
            Ok(selector) => selector,
            Err(cause) => {
                return tracing::warn!("wakes for {name} are held up, and must wait: {cause}");
            }
        };
        tracing::warn!("wakes for {name} are held up; queueing every object");
        for object in self.store.state().into_iter().filter(|it| selector.matches(it.labels())) {
            hand_over(queue, ObjectRef::from_obj_with(&*object, self.dyntype.clone())).await;
        }
    }

    async fn describe(&self, connected: &AtomicBool) -> Option<ControllerInfo> {
        if !connected.load(Relaxed) {
            return None;
        }
        timeout(PROBE_TIMEOUT, self.client.controller(&self.controller)).await.ok()?.ok()
    }
}

fn end_of(controller: &ControllerInfo) -> Option<Value> {
    controller.rule.get("for").cloned()
}

/// Waits until the `Controller` has taken the object, or gives `None` if it has gone.
async fn hand_over<K: Resource>(
    queue: &mpsc::Sender<Handover<K>>,
    object: ObjectRef<K>,
) -> Option<()> {
    let (taken, wait) = oneshot::channel();
    queue.send((object, taken)).await.ok()?;
    wait.await.ok()
}
