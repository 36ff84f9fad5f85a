//! The kinds that are watched in one cluster. Their feeds outlast sessions; their watchers do not.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use wakegraph_protocol::{GroupKind, SourceState, kinds};
use wakegraph_service::{Error, Watched};

use crate::Options;
use crate::discovery::{Catalog, Resource};
use crate::fault::Fault;
use crate::options::{Want, Wanted};
use crate::session::Session;
use crate::task::Task;
use crate::watcher::{Source, Watcher};

const UNDISCOVERED: &str = "discovery does not list the kind; making sure that it is absent";

pub(crate) struct Roster {
    watched: Watched,
    options: Arc<Options>,
    /// The kinds that show in the status.
    slots: BTreeMap<GroupKind, Slot>,
    /// The kinds that this session has found gone and emptied, and how they were wanted then.
    emptied: BTreeMap<GroupKind, Want>,
}

struct Slot {
    /// One for each namespace, or one for the whole cluster.
    sources: Vec<Arc<Source>>,
    running: Option<(Resource, Vec<Task>)>,
    /// The log has been told that the kind is not served.
    told_absent: bool,
}

impl Slot {
    fn new(watched: &Watched, kind: &GroupKind, scopes: Vec<Option<String>>) -> Self {
        let source = |namespace| Arc::new(Source::new(watched, kind, namespace));
        Self {
            sources: scopes.into_iter().map(source).collect(),
            running: None,
            told_absent: false,
        }
    }

    fn show(&self, state: SourceState, error: Option<&str>) {
        for source in &self.sources {
            source.feed.set_state(state, error.map(str::to_owned));
        }
    }

    async fn stop(&mut self) {
        let Some((_, tasks)) = self.running.take() else { return };
        for task in tasks {
            task.stop().await;
        }
        self.show(SourceState::Syncing, None);
    }
}

impl Roster {
    pub(crate) fn new(watched: Watched, options: Arc<Options>) -> Self {
        Self { watched, options, slots: BTreeMap::new(), emptied: BTreeMap::new() }
    }

    /// Where a kind is being watched.
    pub(crate) fn resource(&self, kind: &GroupKind) -> Option<&Resource> {
        self.slots.get(kind)?.running.as_ref().map(|(resource, _)| resource)
    }

    /// Shows what waits for the cluster. For the time between sessions.
    pub(crate) fn show_waiting(&mut self, wanted: &Wanted, down: Option<&Fault>) {
        self.slots.retain(|kind, _| wanted.contains_key(kind));
        for (kind, _) in wanted.iter().filter(|(_, want)| **want == Want::Required) {
            self.slot(kind);
        }
        if let Some(fault) = down {
            let why = fault.to_string();
            self.slots.values().for_each(|slot| slot.show(SourceState::Failing, Some(&why)));
        }
    }

    /// Starts and stops watchers, so that each kind that is wanted and served has its own.
    pub(crate) async fn align(
        &mut self,
        wanted: &Wanted,
        catalog: &Catalog,
        session: &Arc<Session>,
    ) -> Result<(), Error> {
        let unwanted = self.slots.extract_if(.., |kind, _| !wanted.contains_key(kind));
        for (_, mut slot) in Vec::from_iter(unwanted) {
            slot.stop().await;
        }
        self.emptied
            .retain(|kind, want| wanted.get(kind) == Some(want) && catalog.gone.contains(kind));
        for (kind, &want) in wanted {
            let running = self.resource(kind).is_some();
            match (catalog.resource(kind), catalog.doubt(kind)) {
                // A watch knows better than a discovery in doubt, and shows its own faults.
                (_, Some(_)) if running => {}
                (Some(resource), _) => self.watch(kind, resource, session).await,
                (None, Some(why)) => self.slot(kind).show(SourceState::Failing, Some(why)),
                (None, None) if catalog.gone.contains(kind) => self.empty(kind, want).await?,
                (None, None) if !running && want == Want::Required => {
                    self.slot(kind).show(SourceState::Syncing, Some(UNDISCOVERED));
                }
                (None, None) => {}
            }
        }
        Ok(())
    }

    async fn watch(&mut self, kind: &GroupKind, resource: &Resource, session: &Arc<Session>) {
        if self.resource(kind) == Some(resource) {
            return;
        }
        let cluster = self.watched.name().to_owned();
        let (options, scopes) = (self.options.clone(), self.options.scopes(resource.namespaced));
        let slot = self.slot(kind);
        slot.stop().await;
        if !slot.sources.iter().map(|source| &source.namespace).eq(&scopes) {
            self.slots.insert(kind.clone(), Slot::new(&self.watched, kind, scopes));
        }
        let slot = self.slot(kind);
        slot.show(SourceState::Syncing, None);
        if std::mem::take(&mut slot.told_absent) {
            tracing::info!(cluster, %kind, "a kind is served now");
        }
        let start = |source: &Arc<Source>| {
            let watcher = Watcher::new(session.clone(), source.clone(), resource, &options);
            Task::droppable(&session.over, watcher.run())
        };
        slot.running = Some((resource.clone(), slot.sources.iter().map(start).collect()));
    }

    async fn empty(&mut self, kind: &GroupKind, want: Want) -> Result<(), Error> {
        if self.emptied.insert(kind.clone(), want).is_some() {
            return Ok(());
        }
        // It can no longer be asked whether the kind had a namespace, so every scope is emptied.
        let mut scopes = BTreeSet::from_iter(self.options.scopes(true));
        scopes.insert(None);
        let slot = self.slot(kind);
        slot.stop().await;
        for source in &slot.sources {
            scopes.remove(&source.namespace);
            source.feed.not_served().await?;
        }
        for namespace in scopes {
            self.watched.feed(kind.clone(), namespace).not_served().await?;
        }
        if want == Want::IfServed {
            self.slots.remove(kind);
        } else if !std::mem::replace(&mut self.slot(kind).told_absent, true) {
            let cluster = self.watched.name();
            tracing::warn!(cluster, %kind, "a kind is not served; it is watched as soon as it is");
        }
        Ok(())
    }

    /// Until discovery tells whether a kind has a namespace, the table of kinds does, or it has.
    fn slot(&mut self, kind: &GroupKind) -> &mut Slot {
        self.slots.entry(kind.clone()).or_insert_with(|| {
            let known = kinds::find(&kind.group, &kind.kind);
            let scopes = self.options.scopes(known.is_none_or(|known| known.namespaced));
            Slot::new(&self.watched, kind, scopes)
        })
    }

    pub(crate) async fn stop(&mut self) {
        self.emptied.clear();
        for slot in self.slots.values_mut() {
            slot.stop().await;
        }
    }
}
