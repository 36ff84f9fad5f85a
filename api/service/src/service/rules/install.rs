//! Deriving the facts that new rules need, and putting the rules in force.

use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use wakegraph_engine::{Engine, Outdated, Preparer, Rederived, Rules};

use crate::pipeline::{Lane, Moment};
use crate::service::bodies::damaged;
use crate::{Error, Service};

/// How many objects the engine looks at in one turn.
const SCAN: usize = 8192;
/// How many bodies one blocking task derives from, and how many facts one turn takes.
const CHUNK: usize = 256;
/// How many such tasks run at once.
const PARALLEL: usize = 2;

/// Rules that are not yet wholly in force, with the facts derived for them so far.
struct Candidate {
    rules: Arc<Rules>,
    preparer: Preparer,
    done: Vec<Rederived>,
}

impl Service {
    /// The warnings that installing `rules` would give.
    pub(super) async fn try_out(&self, rules: Arc<Rules>) -> Result<Vec<String>, Error> {
        Ok(Rederived::warnings(&self.candidate(rules).await?.done))
    }

    /// Puts `rules` in force, and warns of those that fail on stored objects.
    pub(super) async fn install(
        &self,
        current: &mut Arc<Rules>,
        rules: Arc<Rules>,
    ) -> Result<Vec<String>, Error> {
        let mut candidate = self.candidate(rules.clone()).await?;
        let warnings = Rederived::warnings(&candidate.done);
        let (pipeline, next) = (&self.0.pipeline, rules.clone());
        let mut gate = self.0.gate.write().await;
        let begun = pipeline.submit(Lane::Ingest, move |engine, now| {
            let asked = (engine.affected_by(&next), engine.must_change_at_once(&next));
            engine.begin_rules(next, now);
            asked
        });
        let ((affected, at_once), begun) = begun.await?.split();
        let old = std::mem::replace(current, rules);
        *gate = candidate.preparer.clone();
        let pause = at_once.then_some(gate);

        // What has changed since it was derived, and before the swap, is found by the second pass.
        // That can read only the bodies which were stored before it asks.
        begun.durable().await?;
        self.hand_in(&mut candidate).await?;
        let caught_up = self.derive(&mut candidate, &affected).await;
        self.hand_in(&mut candidate).await?;
        let finished = pipeline.submit(Lane::Ingest, Engine::finish_rules).await?;
        drop(pause);
        self.0.sources.set_awaited(current.awaited());
        finished.durable().await?;
        // An object that came at the last moment is too much for the rules, so they are refused.
        if let Err(Error::TooLarge(_) | Error::Body { .. }) = caught_up {
            Box::pin(self.install(current, old)).await?;
        }
        self.await_fan_outs(None).await?;
        caught_up.map(|()| warnings)
    }

    /// Derives the facts of all that `rules` affect, which fails if they are too much for one.
    async fn candidate(&self, rules: Arc<Rules>) -> Result<Candidate, Error> {
        let preparer = Preparer::new(rules.clone(), self.0.digest_key);
        let mut candidate = Candidate { rules: rules.clone(), preparer, done: Vec::new() };
        let affected =
            self.0.pipeline.submit(Lane::Query, move |engine, _| engine.affected_by(&rules));
        self.derive(&mut candidate, &affected.await?.split().0).await?;
        Ok(candidate)
    }

    /// Derives the facts that these objects lack. One that changes meanwhile is left out.
    async fn derive(&self, candidate: &mut Candidate, ids: &[u32]) -> Result<(), Error> {
        for ids in ids.chunks(SCAN) {
            let (rules, ids) = (candidate.rules.clone(), ids.to_vec());
            let asked = self
                .0
                .pipeline
                .submit(Lane::Query, move |engine, _| engine.outdated(&rules, &ids))
                .await?;
            if asked.peek().is_empty() {
                continue;
            }
            let moment = asked.moment();
            let derived = stream::iter(asked.durable().await?).chunks(CHUNK).map(|chunk| {
                let (service, preparer) = (self.clone(), candidate.preparer.clone());
                self.compute(move || service.rederive(&preparer, &chunk, moment))
            });
            let derived: Vec<_> = derived.buffered(PARALLEL).try_concat().await?;
            candidate.done.extend(derived);
        }
        Ok(())
    }

    /// Each slice has a commit of its own, so that the commits for which others wait stay small.
    async fn hand_in(&self, candidate: &mut Candidate) -> Result<(), Error> {
        let mut done = std::mem::take(&mut candidate.done).into_iter();
        while done.len() > 0 {
            let slice: Vec<_> = done.by_ref().take(4 * CHUNK).collect();
            let refresh =
                |engine: &mut Engine, _| slice.into_iter().for_each(|it| engine.refresh(it));
            self.0.pipeline.submit(Lane::Ingest, refresh).await?.durable().await?;
        }
        Ok(())
    }

    fn rederive(
        &self,
        preparer: &Preparer,
        outdated: &[Outdated],
        moment: Moment,
    ) -> Result<Vec<Rederived>, Error> {
        let mut done = Vec::with_capacity(outdated.len());
        for object in outdated {
            if let Some(body) = self.body_at(moment, object.id())? {
                let rederived = preparer.rederive(object, &body);
                done.push(rederived.map_err(|error| match error.too_large() {
                    true => error.into(),
                    false => damaged(object.id(), error),
                })?);
            }
        }
        Ok(done)
    }
}
