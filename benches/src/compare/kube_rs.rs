//! The kube-rs peer: a `Controller` for Pods that watches their Secrets, tuned.
//!
//! It drops managedFields, maps a Secret to its Pods through an index, keeps no Secrets, and decodes
//! each watch in a task of its own so that it can use every core.

use std::convert::Infallible;
use std::fmt::Debug;
use std::future::ready;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use foldhash::{HashMap, HashSet};
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use k8s_openapi::api::core::v1::{Pod, Secret};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::runtime::controller::Action;
use kube::runtime::reflector::{self, ObjectRef, Store};
use kube::runtime::watcher::{self, Event, watcher};
use kube::runtime::{Controller, WatchStreamExt};
use kube::{Api, Client, Config, Resource, ResourceExt};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;

use super::journal::Journal;

pub(super) async fn run(kubeconfig: &Path) -> Result<()> {
    let kubeconfig = Kubeconfig::read_from(kubeconfig)?;
    let config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
    let client = Client::try_from(config)?;
    let (journal, index) = (Journal::start(), Arc::new(Mutex::new(Index::default())));

    let (store, writer) = reflector::store();
    let pods = follow::<Pod>(&client).inspect_ok({
        let (index, store) = (index.clone(), store.clone());
        move |event| index.lock().follow(event, &store)
    });
    let mapper = {
        let index = index.clone();
        move |secret| index.lock().changed(secret)
    };
    let reconcile = move |pod: Arc<Pod>, _| {
        let metadata = &pod.metadata;
        let [namespace, name, version] =
            [&metadata.namespace, &metadata.name, &metadata.resource_version].map(text);
        journal.record(namespace, name, version, index.lock().secret_version(&pod));
        ready(Ok::<_, Infallible>(Action::await_change()))
    };
    Controller::for_stream(pods.reflect(writer).applied_objects(), store)
        .watches_stream(follow::<Secret>(&client).touched_objects(), mapper)
        .run(reconcile, |_, _, _| Action::await_change(), Arc::new(()))
        .for_each(|outcome| async move {
            if let Err(error) = outcome {
                eprintln!("kube-rs: {error}");
            }
        })
        .await;
    bail!("the controller stopped")
}

fn follow<K>(client: &Client) -> impl Stream<Item = watcher::Result<Event<K>>> + use<K>
where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + 'static,
{
    let events = watcher(Api::<K>::all(client.clone()), watcher::Config::default());
    let events = events.default_backoff().modify(|it| it.meta_mut().managed_fields = None);
    let (sender, mut receiver) = tokio::sync::mpsc::channel(256);
    tokio::spawn(async move {
        let mut events = events.boxed();
        while let Some(event) = events.next().await
            && sender.send(event).await.is_ok()
        {}
    });
    stream::poll_fn(move |context| receiver.poll_recv(context))
}

/// By namespace, and then by the name of a Secret.
#[derive(Default)]
struct Index(HashMap<String, HashMap<String, Users>>);

#[derive(Default)]
struct Users {
    /// The Secret's version.
    version: Option<String>,
    pods: HashSet<String>,
}

impl Index {
    /// Must be called before the event reaches `store`.
    fn follow(&mut self, event: &Event<Pod>, store: &Store<Pod>) {
        let (pod, exists) = match event {
            Event::Apply(pod) | Event::InitApply(pod) => (pod, true),
            Event::Delete(pod) => (pod, false),
            Event::Init | Event::InitDone => return,
        };
        let old = store.get(&ObjectRef::from_obj(pod));
        if exists && old.as_ref().is_some_and(|old| secrets(old).eq(secrets(pod))) {
            return;
        }
        let namespace = self.0.entry(pod.namespace().unwrap_or_default()).or_default();
        for secret in old.iter().flat_map(|old| secrets(old)) {
            if let Some(users) = namespace.get_mut(secret) {
                users.pods.remove(text(&pod.metadata.name));
            }
        }
        for secret in secrets(pod).filter(|_| exists) {
            namespace.entry(secret.to_owned()).or_default().pods.insert(pod.name_any());
        }
    }

    fn changed(&mut self, secret: Secret) -> Vec<ObjectRef<Pod>> {
        let (namespace, name) = (secret.namespace().unwrap_or_default(), secret.name_any());
        let users = self.0.entry(namespace.clone()).or_default().entry(name).or_default();
        users.version = secret.metadata.resource_version;
        users.pods.iter().map(|pod| ObjectRef::new(pod).within(&namespace)).collect()
    }

    /// Each Pod here names one Secret, if several times.
    fn secret_version(&self, pod: &Pod) -> &str {
        let namespace = self.0.get(text(&pod.metadata.namespace));
        secrets(pod).find_map(|secret| namespace?.get(secret)?.version.as_deref()).unwrap_or("0")
    }
}

fn text(field: &Option<String>) -> &str {
    field.as_deref().unwrap_or_default()
}

/// The names of the Secrets that a Pod uses in the common ways.
fn secrets(pod: &Pod) -> impl Iterator<Item = &str> {
    pod.spec.iter().flat_map(|spec| {
        let volumes = spec.volumes.iter().flatten().flat_map(|volume| {
            let sources = volume.projected.iter().flat_map(|it| it.sources.iter().flatten());
            let projected = sources.filter_map(|source| Some(&source.secret.as_ref()?.name));
            volume.secret.iter().flat_map(|secret| &secret.secret_name).chain(projected)
        });
        let containers = spec.containers.iter().chain(spec.init_containers.iter().flatten());
        let variables = containers.flat_map(|container| {
            let one = container.env.iter().flatten().flat_map(|variable| &variable.value_from);
            let one = one.filter_map(|source| Some(&source.secret_key_ref.as_ref()?.name));
            let all = container.env_from.iter().flatten();
            one.chain(all.filter_map(|source| Some(&source.secret_ref.as_ref()?.name)))
        });
        let pulls = spec.image_pull_secrets.iter().flatten().map(|secret| &secret.name);
        volumes.chain(variables).chain(pulls).map(String::as_str)
    })
}
