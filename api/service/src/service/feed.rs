//! The way in for one watch of a cluster: its lists, its events and its position.

mod limits;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::sync::mpsc;
use wakegraph_engine::{
    Engine, Listing, Position, Preparer, Scope, Snapshot, StatusCache, Time, Version, WatchBatch,
    WatchFailure,
};
use wakegraph_protocol::SourceState;

pub(super) use self::limits::ListLimits;
use super::ingest::{Halt, ListItems, SLICE, Streamed, hold_until_durable};
use super::rules::crds::is_crd;
use super::{Service, Watched};
use crate::metrics::Origin;
use crate::pipeline::Lane;
use crate::sources::Turn;
use crate::{Admitted, Error, Pending};

/// A slice of a watch's lines ends with the one that passes this many bytes, so that the engine can
/// start on it while the next is prepared.
const SLICE_BYTES: usize = 384 << 10;

/// The watch of one kind in one cluster, which shows in the status until this is dropped.
///
/// Its calls return once the engine has their events. They do not wait for the disk: a crash takes
/// back the position too, and the cluster sends the events again.
pub struct Feed {
    writer: Writer,
    id: u64,
    _cluster: Watched,
}

/// How far some lines of a watch stream came.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The version of the last event or bookmark.
    pub version: Option<String>,
    /// The `ERROR` event that ended the watch.
    pub failure: Option<WatchFailure>,
}

/// A list that is being applied, a page at a time. Dropping it unfinished deletes nothing.
pub struct Relist {
    writer: Writer,
    stage: Stage,
}

enum Stage {
    Unstarted,
    Paging(Snapshot),
    Complete(Snapshot, Version),
    /// A page was lost, so the rest would be no complete list.
    Broken,
}

#[derive(Clone)]
struct Writer {
    service: Service,
    scope: Arc<Scope>,
    turn: Arc<Turn>,
    cache: Arc<Mutex<StatusCache>>,
    flooded_until: Arc<Mutex<Option<Time>>>,
}

impl Feed {
    pub(super) fn new(cluster: Watched, scope: Scope) -> Self {
        let service = cluster.service().clone();
        let id = service.0.next_id.fetch_add(1, Ordering::Relaxed);
        let turn = service.0.sources.add_watch(&scope, id);
        let (cache, flooded_until) = Default::default();
        let writer = Writer { service, scope: Arc::new(scope), turn, cache, flooded_until };
        Self { writer, id, _cluster: cluster }
    }

    /// Says how the watch fares. A fault is logged when it starts and when it ends.
    pub fn set_state(&self, state: SourceState, error: Option<String>) {
        self.set_in_sync(matches!(state, SourceState::Synced | SourceState::NotServed));
        self.writer.service.0.sources.set_state(&self.writer.scope, self.id, state, error);
    }

    fn set_in_sync(&self, in_sync: bool) {
        let scope = self.writer.scope.clone();
        let pipeline = &self.service().0.pipeline;
        let note = move |engine: &mut Engine, now| {
            engine.set_in_sync(&scope, in_sync);
            engine.note_sync(&scope, in_sync, now);
            if in_sync {
                engine.resume_restarts(&scope, now);
            }
        };
        pipeline.submit(Lane::Ingest, note).now_or_never();
        self.service().0.late.poke();
    }

    pub(super) fn service(&self) -> &Service {
        &self.writer.service
    }

    /// What it watches.
    pub fn scope(&self) -> &Scope {
        &self.writer.scope
    }

    /// Whether its events change which kinds the cluster serves.
    pub fn is_of_crds(&self) -> bool {
        self.writer.is_of_crds()
    }

    /// Where the watch may resume; `None` if it must list.
    pub async fn position(&self) -> Result<Option<Position>, Error> {
        let Writer { service, scope, turn, .. } = self.writer.clone();
        let _turn = turn.lock().await;
        let asked = move |engine: &mut Engine, _| engine.position(&scope).cloned();
        Ok(service.0.pipeline.submit(Lane::Query, asked).await?.split().0)
    }

    /// Applies `lines` of the watch stream, each one event, up to the first `ERROR` event.
    ///
    /// After [`Error::Invalid`], list again.
    pub async fn events(&self, lines: Vec<Bytes>, cluster_id: &str) -> Result<Progress, Error> {
        let size = lines.iter().map(Bytes::len).sum();
        let share = self.writer.service.admission().share_for(size).await;
        let cluster_id = cluster_id.to_owned();
        let write = |writer: Writer| async move {
            let applied = writer.apply_lines(lines, &cluster_id).await?;
            Ok(applied.map(|it| hold_until_durable(share, it).split().0).unwrap_or_default())
        };
        self.writer.write(write).await
    }

    /// Starts a list, which overrides what is stored.
    pub fn relist(&self) -> Relist {
        *self.writer.cache.lock() = StatusCache::default();
        Relist { writer: self.writer.clone(), stage: Stage::Unstarted }
    }

    /// Says that the cluster surely has no such kind. If it had, its objects are deleted.
    pub async fn not_served(&self) -> Result<(), Error> {
        let write = |Writer { service, scope, .. }| async move {
            let (pipeline, emptied) = (&service.0.pipeline, scope.clone());
            let begun =
                pipeline.submit(Lane::Ingest, move |engine, _| engine.begin_emptying(&emptied));
            let mark =
                move |engine: &mut Engine, now| engine.mark_not_served(Scope::clone(&scope), now);
            let Some(empty) = begun.await?.split().0 else {
                return pipeline.submit(Lane::Ingest, mark).await.map(drop);
            };
            let finish = move |engine: &mut Engine, empty, now| {
                let counts = engine.finish_snapshot(empty, &Version::Absent, now);
                mark(engine, now);
                Ok(counts)
            };
            service.delete_unlisted(Origin::Watch, (empty, Version::Absent), finish).await.map(drop)
        };
        self.writer.write(write).await?;
        let cause = "the cluster does not serve this kind; is its CRD installed?";
        self.set_state(SourceState::NotServed, Some(cause.to_owned()));
        Ok(())
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.set_in_sync(false);
        self.writer.service.0.sources.remove_watch(&self.writer.scope, self.id);
    }
}

impl Relist {
    /// Applies the next page, and gives its `continue` token if more follow.
    pub async fn page(&mut self, body: Bytes) -> Result<Option<String>, Error> {
        let begun = match std::mem::replace(&mut self.stage, Stage::Broken) {
            Stage::Unstarted => None,
            Stage::Paging(snapshot) => Some(snapshot),
            Stage::Complete(..) | Stage::Broken => return Err(incomplete()),
        };
        let Admitted { bytes, share } = self.writer.service.admit(body).await;
        let write = |Writer { service, scope, cache, .. }| async move {
            let (preparer, listed) = (service.preparer().await, scope.clone());
            let prepare = move || Ok(preparer.watched_page(&listed, &bytes, &mut cache.lock())?);
            let Listing { events, version, next, .. } = service.compute(prepare).await?;
            let snapshot = match begun {
                Some(snapshot) => snapshot,
                None => {
                    let begun = service.0.pipeline.submit(Lane::Ingest, move |engine, _| {
                        engine.begin_list(Scope::clone(&scope))
                    });
                    begun.await?.split().0
                }
            };
            let applied = service.apply(ListItems(snapshot), events).await?;
            let ListItems(snapshot) = hold_until_durable(share, applied).split().0;
            Ok((snapshot, version, next))
        };
        let (snapshot, version, next) = self.writer.write(write).await?;
        self.stage = match next {
            Some(_) => Stage::Paging(snapshot),
            None => Stage::Complete(snapshot, version),
        };
        Ok(next)
    }

    /// Deletes what the complete list left out, and gives the version to watch from.
    pub async fn finish(self, cluster_id: &str) -> Result<String, Error> {
        let Stage::Complete(snapshot, version) = self.stage else { return Err(incomplete()) };
        let position = Position::new(version.to_string(), cluster_id);
        let unlisted = (snapshot, version.clone());
        let write = |Writer { service, .. }| async move {
            let finished =
                service.delete_unlisted(Origin::Watch, unlisted, |engine, snapshot, now| {
                    engine.finish_list(snapshot, position, now)
                });
            finished.await.map(drop)
        };
        self.writer.write(write).await?;
        Ok(version.to_string())
    }
}

impl Writer {
    /// Prepares the later slices of `lines` while the engine takes the earlier. `None` if there are
    /// no lines.
    async fn apply_lines(
        &self,
        lines: Vec<Bytes>,
        cluster_id: &str,
    ) -> Result<Option<Pending<Progress>>, Error> {
        // The lines have been admitted, which bounds what is in this.
        let (prepared, mut batches) = mpsc::unbounded_channel();
        let (Self { scope, cache, .. }, preparer) = (self.clone(), self.preparer().await);
        let prepare = self.service.compute(move || {
            let mut cache = cache.lock();
            for slice in slices(lines) {
                let batch = preparer.watched_events(&scope, &slice, Some(&mut *cache))?;
                let has_failed = batch.failure.is_some();
                if prepared.send((slice, batch)).is_err() || has_failed {
                    break;
                }
            }
            Ok(())
        });
        let apply = async move {
            let (mut last, mut reached) = (None, None);
            while let Some((slice, batch)) = batches.recv().await {
                let WatchBatch { events, version, failure, .. } = batch;
                let version = (version != Version::Absent).then(|| version.to_string());
                let position = version.as_ref().map(|version| Position::new(version, cluster_id));
                let sink = || Streamed {
                    scope: self.scope.clone(),
                    reached: position.clone(),
                    flooded_until: self.flooded_until.clone(),
                };
                let mut applied = self.service.apply_slice(sink(), events).await;
                if let Err(Halt::Outdated(_)) = applied {
                    let (scope, preparer) = (self.scope.clone(), self.preparer().await);
                    let whole = move || Ok(preparer.watched_events(&scope, &slice, None)?.events);
                    let events = self.service.compute(whole).await?;
                    applied = self.service.apply_slice(sink(), events).await;
                }
                reached = version.or(reached);
                last = Some(applied?.with(Progress { version: reached.clone(), failure }));
            }
            Ok(last)
        };
        let (prepared, applied) = tokio::join!(prepare, apply);
        prepared.and(applied)
    }

    fn is_of_crds(&self) -> bool {
        is_crd(&self.scope.kind)
    }

    async fn preparer(&self) -> Preparer {
        let flooded_until = *self.flooded_until.lock();
        self.service.preparer().await.reading_writers(self.service.needs_writers(flooded_until))
    }

    /// Runs a write to its end, after any earlier one of the same scope.
    async fn write<T, F>(&self, write: impl FnOnce(Self) -> F) -> Result<T, Error>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Error>> + Send + 'static,
    {
        let turn = self.turn.clone().lock_owned().await;
        let in_turn = |service: Service| {
            let (write, has_crds) = (write(self.clone()), self.is_of_crds());
            async move {
                let (_turn, outcome) = (turn, write.await);
                service.0.late.poke();
                if has_crds {
                    service.follow_crds().await?;
                }
                outcome
            }
        };
        self.service.detach(in_turn).await
    }
}

fn slices(lines: Vec<Bytes>) -> impl Iterator<Item = Vec<Bytes>> {
    let mut lines = lines.into_iter();
    std::iter::from_fn(move || {
        let (mut slice, mut size) = (Vec::new(), 0);
        while slice.len() < SLICE
            && size < SLICE_BYTES
            && let Some(line) = lines.next()
        {
            size += line.len();
            slice.push(line);
        }
        (!slice.is_empty()).then_some(slice)
    })
}

fn incomplete() -> Error {
    Error::Invalid("these pages do not make one complete list".into())
}
