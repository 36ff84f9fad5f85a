//! The kube-rs peer: a `Controller` for Pods and one for Backups, tuned.
//!
//! They drop managedFields, share one metadata-only watch of Secrets and one of ConfigMaps, keep
//! only the versions of those, and map them to their users through an index. Each watch is decoded in
//! a task of its own, so that the peer can use every core.

mod subjects;

use std::convert::Infallible;
use std::fmt::Debug;
use std::future::ready;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use foldhash::{HashMap, HashSet};
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use k8s_openapi::api::core::v1::{ConfigMap, Pod, Secret};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::core::{ObjectMeta, PartialObjectMeta};
use kube::runtime::controller::{self, Action};
use kube::runtime::reflector::{self, ObjectRef, Store};
use kube::runtime::watcher::{self, Event, watcher};
use kube::runtime::{Controller, WatchStreamExt};
use kube::{Api, Client, Config, Resource, ResourceExt};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use tokio::sync::mpsc::{self, Receiver, Sender};

use self::subjects::{Backup, Dependency, Subject};
use super::journal::{GONE, Journal};

const BUFFER: usize = 256;

trait Watched:
    Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static
{
}

impl<K> Watched for K where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static
{
}

type Changed = Arc<(Dependency, ObjectMeta)>;

pub(super) async fn run(kubeconfig: &Path) -> Result<()> {
    let kubeconfig = Kubeconfig::read_from(kubeconfig)?;
    let config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
    let (client, journal) = (Client::try_from(config)?, Journal::start());
    let [(to_pods, for_pods), (to_backups, for_backups)] = [(); 2].map(|()| mpsc::channel(BUFFER));
    let controllers = [to_pods, to_backups];
    let mut tasks = tokio::task::JoinSet::new();
    tasks.spawn(share::<Secret>(client.clone(), Dependency::Secret, controllers.clone()));
    tasks.spawn(share::<ConfigMap>(client.clone(), Dependency::ConfigMap, controllers));
    tasks.spawn(control::<Pod>(client.clone(), for_pods, journal.clone()));
    tasks.spawn(control::<Backup>(client, for_backups, journal));
    tasks.join_next().await.transpose()?;
    bail!("a controller or a watch stopped")
}

fn watch<K: Watched>(client: Client) -> impl Stream<Item = watcher::Result<Event<K>>> + Send {
    let events = watcher(Api::<K>::all(client), watcher::Config::default());
    events.default_backoff().modify(|it| it.meta_mut().managed_fields = None)
}

/// Tells every controller of each change to a Secret or a ConfigMap.
async fn share<K: Watched>(client: Client, kind: Dependency, controllers: [Sender<Changed>; 2]) {
    let mut objects = watch::<PartialObjectMeta<K>>(client).touched_objects().boxed();
    while let Some(object) = objects.next().await {
        let Ok(object) = object.inspect_err(|error| eprintln!("kube-rs: {error}")) else {
            continue;
        };
        let changed = Arc::new((kind, object.metadata));
        for controller in &controllers {
            controller.send(changed.clone()).await.expect("a controller never stops");
        }
    }
}

async fn control<K: Watched + Subject>(
    client: Client,
    changes: Receiver<Changed>,
    journal: Journal,
) {
    let (sender, events) = mpsc::channel(BUFFER);
    tokio::spawn(async move {
        let mut events = watch::<K>(client).boxed();
        while let Some(event) = events.next().await
            && sender.send(event).await.is_ok()
        {}
    });
    let ((store, writer), index) = (reflector::store(), Arc::new(Mutex::new(Index::default())));
    let objects = received(events).inspect_ok({
        let (index, store) = (index.clone(), store.clone());
        move |event| index.lock().follow(event, &store)
    });
    let users = received(changes).flat_map({
        let index = index.clone();
        move |changed| stream::iter(index.lock().changed::<K>(changed.0, &changed.1))
    });
    let reconcile = {
        let journal = journal.clone();
        move |object: Arc<K>, _| {
            let (metadata, index) = (object.meta(), index.lock());
            let [secret, config_map] = Dependency::ALL.map(|kind| index.version(kind, &*object));
            let versions = [text(&metadata.resource_version), secret, config_map];
            journal.record(text(&metadata.namespace), text(&metadata.name), versions);
            ready(Ok::<_, Infallible>(Action::await_change()))
        }
    };
    let mut outcomes = Controller::for_stream(objects.reflect(writer).touched_objects(), store)
        .reconcile_on(users)
        .run(reconcile, |_, _, _| Action::await_change(), Arc::new(()))
        .boxed();
    while let Some(outcome) = outcomes.next().await {
        match outcome {
            Ok(_) => {}
            // A deleted object never reaches the reconciler.
            Err(controller::Error::ObjectNotFound(it)) => {
                journal.record(text(&it.namespace), &it.name, [GONE, "0", "0"]);
            }
            Err(error) => eprintln!("kube-rs: {error}"),
        }
    }
}

fn received<T>(mut receiver: Receiver<T>) -> impl Stream<Item = T> {
    stream::poll_fn(move |context| receiver.poll_recv(context))
}

/// By the kind of a dependency, then by its namespace, and then by its name.
#[derive(Default)]
struct Index([HashMap<String, HashMap<String, Users>>; 2]);

#[derive(Default)]
struct Users {
    /// The dependency's version.
    version: Option<String>,
    names: HashSet<String>,
}

impl Index {
    /// Must be called before the event reaches `store`.
    fn follow<K: Watched + Subject>(&mut self, event: &Event<K>, store: &Store<K>) {
        let (object, exists) = match event {
            Event::Apply(object) | Event::InitApply(object) => (object, true),
            Event::Delete(object) => (object, false),
            Event::Init | Event::InitDone => return,
        };
        let old = store.get(&ObjectRef::from_obj(object));
        for kind in Dependency::ALL {
            let before = old.as_ref().map(|old| old.uses(kind)).unwrap_or_default();
            let after = if exists { object.uses(kind) } else { Vec::new() };
            if before == after {
                continue;
            }
            let namespace = object.namespace().unwrap_or_default();
            let namespace = self.0[kind as usize].entry(namespace).or_default();
            for name in before {
                if let Some(users) = namespace.get_mut(name) {
                    users.names.remove(text(&object.meta().name));
                }
            }
            for name in after {
                namespace.entry(name.to_owned()).or_default().names.insert(object.name_any());
            }
        }
    }

    fn changed<K: Watched>(
        &mut self,
        kind: Dependency,
        metadata: &ObjectMeta,
    ) -> Vec<ObjectRef<K>> {
        let (namespace, name) = (text(&metadata.namespace), text(&metadata.name));
        let names = self.0[kind as usize].entry(namespace.to_owned()).or_default();
        let users = names.entry(name.to_owned()).or_default();
        users.version.clone_from(&metadata.resource_version);
        users.names.iter().map(|user| ObjectRef::new(user).within(namespace)).collect()
    }

    /// Of the names that an object has for a kind, the stand-in serves only one.
    fn version<K: Watched + Subject>(&self, kind: Dependency, object: &K) -> &str {
        let namespace = self.0[kind as usize].get(text(&object.meta().namespace));
        let mut names = object.uses(kind).into_iter();
        names.find_map(|name| namespace?.get(name)?.version.as_deref()).unwrap_or("0")
    }
}

fn text(field: &Option<String>) -> &str {
    field.as_deref().unwrap_or_default()
}
