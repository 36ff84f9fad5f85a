//! Follows one kind: from its stored position if that can be trusted, and else from a list.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until, timeout};
use wakegraph_protocol::{GroupKind, SourceState};
use wakegraph_service::{Feed, Watched};

use crate::api::{PROMPT, escape};
use crate::audit::Audit;
use crate::backoff::{Backoff, STEADY};
use crate::discovery::Resource;
use crate::fault::Fault;
use crate::lines::Lines;
use crate::pager::Pager;
use crate::session::{End, Session, current_version};
use crate::{Options, versions};

/// A server accepts any watch, and only then says in the stream that it cannot serve it.
const SETTLE: Duration = Duration::from_millis(50);
const SETTLE_AFTER_FAULT: Duration = Duration::from_secs(1);
/// A check of the cluster that is this recent need not be made again.
const RECENT: Duration = Duration::from_secs(1);
/// Watches break and versions expire in healthy clusters too, but not so often in a row.
const MISHAPS: u32 = 3;
/// The pause after an audit doubles between these, so that a proxy which cuts every watch does not
/// cause a list each time.
const BETWEEN_AUDITS: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(120)];

/// One kind in one namespace, or in all.
pub(crate) struct Source {
    pub(crate) feed: Feed,
    pub(crate) namespace: Option<String>,
    /// The stored position is of no use until a list has replaced it.
    distrusted: AtomicBool,
}

impl Source {
    pub(crate) fn new(watched: &Watched, kind: &GroupKind, namespace: Option<String>) -> Self {
        let feed = watched.feed(kind.clone(), namespace.clone());
        Self { feed, namespace, distrusted: AtomicBool::new(false) }
    }

    fn distrust(&self) {
        self.distrusted.store(true, Ordering::Relaxed);
    }
}

pub(crate) struct Watcher {
    session: Arc<Session>,
    source: Arc<Source>,
    options: Arc<Options>,
    resource: Resource,
    /// When the next audit may start, and the pause that is to follow it.
    next_audit: (Instant, Duration),
    /// That of the collection, in the API version that is being read.
    path: String,
    pager: Pager,
    /// What a position belongs to. Objects read in another API version have other fields.
    lineage: String,
    state: SourceState,
    backoff: Backoff,
}

impl Watcher {
    pub(crate) fn new(
        session: Arc<Session>,
        source: Arc<Source>,
        resource: &Resource,
        options: &Arc<Options>,
    ) -> Self {
        Self {
            options: options.clone(),
            resource: resource.clone(),
            next_audit: (Instant::now(), BETWEEN_AUDITS[0]),
            path: String::new(),
            pager: Pager::default(),
            lineage: String::new(),
            state: SourceState::Syncing,
            backoff: Backoff::default(),
            session,
            source,
        }
    }

    /// May be dropped at any point: the feed finishes a write before it starts the next.
    pub(crate) async fn run(mut self) {
        let mut failed = None;
        loop {
            let recently = Instant::now().checked_sub(RECENT).unwrap_or_else(Instant::now);
            let Err(fault) = self.follow(failed.unwrap_or(recently).max(recently)).await;
            failed = Some(Instant::now());
            if fault == Fault::Stopped {
                return;
            }
            self.recover(fault).await;
        }
    }

    /// Watches until something goes wrong. The cluster must have been checked since `since`.
    async fn follow(&mut self, since: Instant) -> Result<Infallible, Fault> {
        let reached = self.session.confirm(since).await?;
        self.choose_api_version().await?;
        match self.resumable(reached).await? {
            Some(version) => self.resume(version).await,
            None => self.keep_watching(self.relist().await?).await,
        }
    }

    /// An edit of a CRD ends its watches, so this need not be asked while one lasts.
    async fn choose_api_version(&mut self) -> Result<(), Fault> {
        let (session, Source { feed, namespace, .. }) = (&self.session, &*self.source);
        let (cluster, kind) = (&feed.scope().cluster, &feed.scope().kind);
        let resource =
            versions::for_reading(&session.api, kind, &self.resource, &self.options).await?;
        let lineage = format!("{}/{}", session.cluster_id, resource.version);
        if lineage != self.lineage
            && let Some(position) = feed.position().await?
            && let Some((_, old)) = position.cluster_id.rsplit_once('/')
            && old != resource.version
        {
            let message = "a kind is read in another API version; check the fields that rules name";
            tracing::warn!(cluster, %kind, old, new = resource.version, "{message}");
        }
        (self.path, self.lineage) = (resource.path(namespace.as_deref()), lineage);
        Ok(())
    }

    /// Watches at once, and makes sure meanwhile that `version` is from the cluster's history.
    async fn resume(&mut self, version: String) -> Result<Infallible, Fault> {
        let (session, source, path) =
            (self.session.clone(), self.source.clone(), self.path.clone());
        let ((mut due, mut pause), [shortest, longest]) = (self.next_audit, BETWEEN_AUDITS);
        if due.elapsed() > longest {
            pause = shortest;
        }
        let audit = async {
            sleep_until(due).await;
            let audit = Audit { session: &session, feed: &source.feed, path: &path };
            audit.run().await.inspect_err(|_| source.distrust())?;
            (due, pause) = (Instant::now() + pause, longest.min(pause * 2));
            std::future::pending().await
        };
        let ended = tokio::select! {
            ended = audit => ended,
            ended = self.keep_watching(version) => ended,
        };
        self.next_audit = (due, pause);
        ended
    }

    async fn keep_watching(&mut self, mut version: String) -> Result<Infallible, Fault> {
        loop {
            self.watch(&mut version).await?;
        }
    }

    /// Shows a fault and waits it out.
    async fn recover(&mut self, fault: Fault) {
        if self.state == SourceState::Synced {
            self.show(SourceState::Syncing, None);
        }
        // An outage ends the session, and is told once for all kinds.
        if fault.may_be_outage()
            && self.session.confirm(Instant::now()).await == Err(Fault::Stopped)
        {
            return;
        }
        if fault.code() == Some(404) {
            self.session.rediscover.notify_one();
        }
        let delay = self.backoff.next(fault.retry_after());
        let state = match fault {
            Fault::Refused { code: 403, .. } => SourceState::Forbidden,
            Fault::Refused { code: 410, .. } | Fault::Unreachable(_)
                if self.backoff.failures() < MISHAPS && self.state == SourceState::Syncing =>
            {
                SourceState::Syncing
            }
            _ => SourceState::Failing,
        };
        self.show(state, Some(fault.to_string()));
        sleep(delay).await;
    }

    /// The stored version, if a watch from it misses nothing. A server takes a version from
    /// another cluster or from the future without complaint, and then says nothing.
    async fn resumable(&self, reached: Option<u64>) -> Result<Option<String>, Fault> {
        if self.source.distrusted.load(Ordering::Relaxed) {
            return Ok(None);
        }
        let position = self.source.feed.position().await?;
        let Some(position) = position.filter(|position| position.cluster_id == self.lineage) else {
            return Ok(None);
        };
        let Ok(stored) = position.version.parse::<u64>() else { return Ok(None) };
        if reached.is_some_and(|reached| stored <= reached) {
            return Ok(Some(position.version));
        }
        // The kind may be kept in another etcd, or have moved on since the cluster was checked.
        match current_version(&self.session.api, &self.path).await? {
            Some(current) if stored <= current => Ok(Some(position.version)),
            Some(_) => Err(self.session.end(End::Rewound)),
            None => Ok(None),
        }
    }

    /// Lists the kind as of one moment, and gives that moment's version.
    async fn relist(&self) -> Result<String, Fault> {
        let mut pages = self.pager.list(&self.session, &self.source.feed, &self.path).await;
        let (mut relist, mut token) = (self.source.feed.relist(), None);
        loop {
            token = relist.page(pages.next(token.as_deref()).await?).await?;
            if token.is_none() {
                break;
            }
        }
        drop(pages);
        let version = relist.finish(&self.lineage).await?;
        self.source.distrusted.store(false, Ordering::Relaxed);
        Ok(version)
    }

    /// Runs one watch, moving `version` along. Succeeds only if it lasts as long as was asked.
    async fn watch(&mut self, version: &mut String) -> Result<(), Fault> {
        let began = Instant::now();
        let outcome = self.stream(version).await;
        if self.state == SourceState::Synced && began.elapsed() >= STEADY {
            self.backoff.reset();
        }
        if let Err(Fault::Refused { code: 410, .. } | Fault::Unusable(_) | Fault::TooLarge(_)) =
            outcome
        {
            // A watch from the same version would meet the same end.
            self.source.distrust();
        }
        outcome
    }

    async fn stream(&mut self, version: &mut String) -> Result<(), Fault> {
        let seconds = self.session.api.watch_seconds();
        let path = format!(
            "{}?watch=true&allowWatchBookmarks=true&timeoutSeconds={seconds}&resourceVersion={}",
            self.path,
            escape(version),
        );
        let expiry = Instant::now() + Duration::from_secs(seconds);
        let body = self.session.api.open(&path, PROMPT).await?;
        let mut lines = Lines::new(body, expiry);
        let faulty = matches!(self.state, SourceState::Failing | SourceState::Forbidden);
        let settle = if faulty { SETTLE_AFTER_FAULT } else { SETTLE };
        loop {
            let next = match self.state {
                SourceState::Synced => Ok(lines.next().await),
                _ => timeout(settle, lines.next()).await,
            };
            if let Ok(next) = next {
                let Some(batch) = next? else { break };
                let progress = lines.during(self.source.feed.events(batch, &self.lineage)).await?;
                if self.source.feed.is_of_crds() {
                    self.session.rediscover.notify_one();
                }
                if let Some(failure) = progress.failure {
                    return Err(Fault::in_stream(failure.code, &failure.message));
                }
                if let Some(reached) = progress.version {
                    *version = reached;
                }
            }
            if self.state != SourceState::Synced {
                self.show(SourceState::Synced, None);
            }
        }
        // Two clocks are compared, so allow for a little drift.
        if Instant::now() + Duration::from_secs(1) < expiry {
            return Err(Fault::Unreachable("the server ended the watch early".into()));
        }
        Ok(())
    }

    fn show(&mut self, state: SourceState, error: Option<String>) {
        self.state = state;
        self.source.feed.set_state(state, error);
    }
}
