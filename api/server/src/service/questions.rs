//! Questions whose answers need more than one look at the engine.

use std::collections::BTreeMap;

use wakegraph_engine::{Engine, Inquiry, Proposal, Surroundings, Time, Walk};
use wakegraph_protocol::{ClusterKind, Edge, GroupKind, Impact, ObjectRef, Subscribers};

use super::{Service, check_cluster};
use crate::pipeline::Lane;
use crate::{Admitted, Error};

type Refusable<T> = Result<T, wakegraph_engine::Error>;

impl Service {
    /// Reads from the engine at some time. The answer holds only what is durable.
    pub(crate) async fn query_at<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Engine, Time) -> Refusable<T> + Send + 'static,
    ) -> Result<T, Error> {
        self.0.pipeline.call(Lane::Query, |engine, now| query(engine, now)).await
    }

    /// Sees an inquiry through: its steps between the engine's other work, and the rest on a
    /// blocking thread.
    pub(crate) async fn inquire<T: Send + 'static>(
        &self,
        begin: impl FnOnce(&mut Engine) -> Refusable<Inquiry<T>> + Send + 'static,
    ) -> Result<T, Error> {
        let pipeline = &self.0.pipeline;
        let step = |mut inquiry: Inquiry<T>, engine: &Engine| (inquiry.step(engine), inquiry);
        let begun =
            pipeline.submit(Lane::Query, move |engine, _| begin(engine).map(|it| step(it, engine)));
        let (progress, mut seen) = begun.await?.split();
        let mut progress = match progress {
            Ok(progress) => progress,
            Err(refusal) => return seen.durable().await.and(Err(refusal.into())),
        };
        while let (false, inquiry) = progress {
            let stepped = pipeline.submit(Lane::Query, move |engine, _| step(inquiry, engine));
            (progress, seen) = stepped.await?.split();
        }
        let (service, moment) = (self.clone(), seen.moment());
        seen.durable().await?;
        let (answer, is_newer) = self
            .compute(move || {
                let (mut failure, mut is_newer) = (None, false);
                let answer = progress.1.finish(|id| {
                    let body = service.latest_body(id);
                    let raced = service.0.pipeline.rewritten_since(moment, id);
                    is_newer |= raced;
                    // A read that races with a write may fail, and that is no damage.
                    body.map_err(|error| failure = failure.take().or((!raced).then_some(error)))
                        .ok()
                });
                failure.map_or(Ok((answer, is_newer)), Err)
            })
            .await?;
        if is_newer {
            pipeline.barrier().await?;
        }
        Ok(answer)
    }

    /// The same, for an inquiry that needs to know of the watches and the workers.
    pub(crate) async fn inquire_around<T: Send + 'static>(
        &self,
        begin: impl FnOnce(&Engine, Surroundings) -> Refusable<Inquiry<T>> + Send + 'static,
    ) -> Result<T, Error> {
        let (sources, subscribers) = (self.0.sources.clone(), self.subscribers());
        self.inquire(move |engine| {
            begin(engine, Surroundings::new(sources.status(engine), subscribers))
        })
        .await
    }

    /// The workers, by controller.
    pub(crate) fn subscribers(&self) -> BTreeMap<String, Vec<Subscribers>> {
        self.0.roster.list()
    }

    pub(crate) async fn with_fields(&self, edges: Vec<Edge>) -> Result<Vec<Edge>, Error> {
        self.inquire(|engine| Ok(engine.with_fields(edges))).await
    }

    /// The kinds that could hide edges from a `walk` from objects of `kinds`.
    pub(crate) async fn blind_spots(
        &self,
        cluster: Option<String>,
        kinds: Vec<GroupKind>,
        walk: Walk,
    ) -> Result<Vec<ClusterKind>, Error> {
        let sources = self.0.sources.clone();
        let spots = move |engine: &mut Engine, _| {
            engine.blind_spots(&sources.status(engine), cluster.as_deref(), &kinds, &walk)
        };
        // None of this is stored, so there is no need to wait for the disk.
        Ok(self.0.pipeline.submit(Lane::Query, spots).await?.split().0)
    }

    /// Says what the manifests and events in `body` would do.
    pub(crate) async fn impact(
        &self,
        cluster: &str,
        namespace: Option<String>,
        body: Admitted,
        limit: usize,
        is_admin: bool,
    ) -> Result<Impact, Error> {
        check_cluster(cluster)?;
        let (name, preparer) = (cluster.to_owned(), self.0.gate.read().await.clone());
        let preparer = if is_admin { preparer } else { preparer.blinded() };
        let read = move || Ok((preparer.proposal(&name, namespace.as_deref(), &body.bytes)?, body));
        let (proposal, _admitted) = self.compute(read).await?;
        self.try_proposal(cluster, proposal, limit).await
    }

    /// Says what deleting an object would do.
    pub(crate) async fn impact_of_deleting(
        &self,
        object: ObjectRef,
        limit: usize,
    ) -> Result<Impact, Error> {
        let object = self.query(move |engine| engine.locate(&object)).await?.object;
        self.try_proposal(&object.cluster, Proposal::deletion(&object), limit).await
    }

    async fn try_proposal(
        &self,
        cluster: &str,
        proposal: Proposal,
        limit: usize,
    ) -> Result<Impact, Error> {
        // The rules must not change between the two halves.
        let gate = self.0.gate.read().await;
        let change = self.inquire(|engine| Ok(engine.suppose(proposal))).await?;
        let mut impact = self.inquire(move |engine| engine.impact(change, limit)).await?;
        drop(gate);
        let mut kinds: Vec<_> = impact.changes.iter().map(|it| it.object.group_kind()).collect();
        kinds.sort_unstable();
        kinds.dedup();
        impact.blind =
            self.blind_spots(Some(cluster.to_owned()), kinds, Walk::dependents()).await?;
        Ok(impact)
    }
}
