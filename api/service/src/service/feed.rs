//! The way in for one watch of a cluster: its lists, its events and its position.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::sync::mpsc;
use wakegraph_engine::{
    Listing, Position, Preparer, Scope, Snapshot, StatusCache, Version, WatchBatch, WatchEvent,
    WatchFailure,
};
use wakegraph_protocol::SourceState;

use super::ingest::{hold_until_durable, slices};
use super::{Service, Watched};
use crate::metrics::Origin;
use crate::pipeline::Lane;
use crate::sources::Turn;
use crate::{Admitted, Error, Pending};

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
#[derive(Clone, Debug, PartialEq, Eq)]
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
}

impl Feed {
    pub(super) fn new(cluster: Watched, scope: Scope) -> Self {
        let service = cluster.service().clone();
        let id = service.0.next_id.fetch_add(1, Ordering::Relaxed);
        let turn = service.0.sources.add_watch(&scope, id);
        let writer = Writer { service, scope: Arc::new(scope), turn, cache: Arc::default() };
        Self { writer, id, _cluster: cluster }
    }

    /// Says how the watch fares. A fault is logged when it starts and when it ends.
    pub fn set_state(&self, state: SourceState, error: Option<String>) {
        self.set_in_sync(state == SourceState::Synced);
        self.writer.service.0.sources.set_state(&self.writer.scope, self.id, state, error);
    }

    fn set_in_sync(&self, in_sync: bool) {
        let scope = self.writer.scope.clone();
        let pipeline = &self.service().0.pipeline;
        pipeline
            .submit(Lane::Ingest, move |engine, _| engine.set_in_sync(&scope, in_sync))
            .now_or_never();
    }

    pub(super) fn service(&self) -> &Service {
        &self.writer.service
    }

    /// What it watches.
    pub fn scope(&self) -> &Scope {
        &self.writer.scope
    }

    /// Where the watch may resume; `None` if it must list.
    pub async fn position(&self) -> Result<Option<Position>, Error> {
        let Writer { service, scope, turn, .. } = self.writer.clone();
        let _turn = turn.lock().await;
        let asked =
            move |engine: &mut wakegraph_engine::Engine, _| engine.position(&scope).cloned();
        Ok(service.0.pipeline.submit(Lane::Query, asked).await?.split().0)
    }

    /// Applies `runs` of whole lines of the watch stream, up to the first `ERROR` event.
    ///
    /// After [`Error::Invalid`], list again.
    pub async fn events(&self, runs: Vec<Bytes>, cluster_id: &str) -> Result<Progress, Error> {
        let size = runs.iter().map(Bytes::len).sum();
        let share = self.writer.service.admission().share_for(size).await;
        let cluster_id = cluster_id.to_owned();
        let write = |writer: Writer| async move {
            let gate = writer.service.0.gate.read().await;
            for cached in [true, false] {
                let lines = (runs.iter().cloned().collect(), &*cluster_id);
                if let Some(fed) = writer.apply(&gate, lines, cached).await? {
                    return Ok(hold_until_durable(share, fed).split().0);
                }
                *writer.cache.lock() = StatusCache::default();
            }
            Err(Error::Internal("the engine refused whole events".into()))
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
            let _gate = service.0.gate.read().await;
            let marked = service.0.pipeline.submit(Lane::Ingest, move |engine, now| {
                engine.mark_not_served(Scope::clone(&scope), now)
            });
            service.0.metrics.count_events(Origin::Watch, marked.await?.peek());
            Ok(())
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
        let mut begun = match std::mem::replace(&mut self.stage, Stage::Broken) {
            Stage::Unstarted => None,
            Stage::Paging(snapshot) => Some(snapshot),
            Stage::Complete(..) | Stage::Broken => return Err(incomplete()),
        };
        let Admitted { bytes, share } = self.writer.service.admit(body).await;
        let write = |Writer { service, scope, cache, .. }| async move {
            let gate = service.0.gate.read().await;
            let (preparer, listed) = (gate.clone(), scope.clone());
            let prepare = move || Ok(preparer.watched_page(&listed, &bytes, &mut cache.lock())?);
            let Listing { events, version, next, .. } = service.compute(prepare).await?;
            for (slice, is_last) in slices(events) {
                let scope = Scope::clone(&scope);
                let fed = service.0.pipeline.submit(Lane::Ingest, move |engine, now| {
                    let mut snapshot = begun.unwrap_or_else(|| engine.begin_list(scope));
                    engine.continue_list(&mut snapshot, slice, now).map(|()| snapshot)
                });
                let (snapshot, pending) = fed.await?.split();
                if is_last {
                    drop(hold_until_durable(share, pending));
                    return Ok((snapshot?, version, next));
                }
                begun = Some(snapshot?);
            }
            Err(incomplete())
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
        let write = |Writer { service, .. }| async move {
            let _gate = service.0.gate.read().await;
            let finished = service
                .0
                .pipeline
                .submit(Lane::Ingest, |engine, now| engine.finish_list(snapshot, position, now));
            service.0.metrics.count_events(Origin::Watch, &finished.await?.split().0?);
            Ok(())
        };
        self.writer.write(write).await?;
        Ok(version.to_string())
    }
}

impl Writer {
    /// Applies lines of the watch, preparing the later pieces of them while the engine takes the
    /// earlier. `None` if it does not hold what the status cache took it to, which leaves some applied.
    async fn apply(
        &self,
        preparer: &Preparer,
        (mut runs, cluster_id): (VecDeque<Bytes>, &str),
        cached: bool,
    ) -> Result<Option<Pending<Progress>>, Error> {
        // The batch has been admitted, which bounds what is in this.
        let (prepared, mut batches) = mpsc::unbounded_channel();
        let (Self { scope, cache, .. }, preparer) = (self.clone(), preparer.clone());
        let prepare = self.service.compute(move || {
            let mut cache = cached.then(|| cache.lock());
            loop {
                let piece = take_piece(&mut runs);
                let batch = preparer.watched_events(&scope, &piece, cache.as_deref_mut())?;
                let is_last = batch.failure.is_some() || runs.is_empty();
                if prepared.send(batch).is_err() || is_last {
                    return Ok(());
                }
            }
        });
        let feed = async move {
            let (mut last, mut reached) = (None, None);
            while let Some(WatchBatch { events, version, failure, .. }) = batches.recv().await {
                let version = (version != Version::Absent).then(|| version.to_string());
                let position = version.as_ref().map(|version| Position::new(version, cluster_id));
                reached = version.or(reached);
                let Some(fed) = self.feed(events, position).await? else { return Ok(None) };
                last = Some(fed.with(Progress { version: reached.clone(), failure }));
            }
            Ok(last)
        };
        let (prepared, fed) = tokio::join!(prepare, feed);
        prepared.and(fed)
    }

    /// `None` as for `apply`.
    async fn feed(
        &self,
        events: Vec<WatchEvent>,
        mut position: Option<Position>,
    ) -> Result<Option<Pending<()>>, Error> {
        let mut last = None;
        for (slice, is_last) in slices(events) {
            let (scope, reached) = (self.scope.clone(), position.take_if(|_| is_last));
            let fed = self.service.0.pipeline.submit(Lane::Watch, move |engine, now| {
                engine.ingest_watched(&scope, slice, reached, now)
            });
            let (counts, pending) = fed.await?.split();
            if matches!(counts, Err(wakegraph_engine::Error::Outdated)) {
                return Ok(None);
            }
            self.service.0.metrics.count_events(Origin::Watch, &counts?);
            last = Some(pending);
        }
        Ok(last)
    }

    /// Runs a write to its end, after any earlier one of the same scope.
    async fn write<T, F>(&self, write: impl FnOnce(Self) -> F) -> Result<T, Error>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Error>> + Send + 'static,
    {
        let turn = self.turn.clone().lock_owned().await;
        let in_turn = |_| {
            let write = write(self.clone());
            async move {
                let _turn = turn;
                write.await
            }
        };
        self.service.detach(in_turn).await
    }
}

/// Takes the first lines off, enough to be worth a turn of the engine.
fn take_piece(runs: &mut VecDeque<Bytes>) -> Vec<Bytes> {
    const PIECE: usize = 384 << 10;
    let (mut piece, mut room) = (Vec::new(), PIECE);
    while room > 0
        && let Some(run) = runs.front_mut()
    {
        let newline = run.iter().skip(room).position(|&byte| byte == b'\n');
        let taken = run.split_to(newline.map_or(run.len(), |at| room + at + 1));
        room = room.saturating_sub(taken.len());
        piece.push(taken);
        runs.pop_front_if(|run| run.is_empty());
    }
    piece
}

fn incomplete() -> Error {
    Error::Invalid("these pages do not make one complete list".into())
}
