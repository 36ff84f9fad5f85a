//! Changing the rules.
//!
//! New rules need new facts about stored objects. Those are derived from the stored bodies while
//! events keep flowing. Ingest pauses only to catch up with what changed meanwhile, and to swap.

mod sources;

use std::sync::Arc;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use wakegraph_engine::{Outdated, Preparer, Rederived, RuleError, Rules};
use wakegraph_protocol::RulesReply;

pub(super) use self::sources::SourceErrors;
use super::Service;
use crate::Error;
use crate::pipeline::{Lane, Moment};

/// How many bodies one blocking task derives from. So few are also worth pausing ingest for.
const CHUNK: usize = 256;
/// How many such tasks run at once.
const PARALLEL: usize = 2;
/// The most passes before ingest is paused, however much keeps changing.
const PASSES: usize = 3;

const NEEDS_ALLOW_NUDGE: &str =
    "`nudge` writes to clusters, which needs `wakegraph serve --allow-nudge`";

/// Rules that are not in force yet, with the facts derived for them so far.
struct Candidate {
    rules: Arc<Rules>,
    preparer: Preparer,
    done: Vec<Rederived>,
}

impl Service {
    /// Creates or replaces the rules in `body`, all or none. A dry run only says what would change.
    pub async fn apply_rules(&self, body: Bytes, dry_run: bool) -> Result<RulesReply, Error> {
        self.detach(|service| async move {
            let mut current = service.0.rules.lock().await;
            let base = Arc::clone(&current);
            let change = service.compute(move || Ok(base.apply(&body)?)).await?;
            if !service.0.options.allow_nudge {
                change.forbid_nudges(NEEDS_ALLOW_NUDGE)?;
            }
            let mut reply = RulesReply::default();
            reply.changed = change.changed;
            reply.warn(change.warnings);
            if reply.changed.is_empty() {
                return service.0.pipeline.barrier().await.map(|()| reply);
            }
            let rules = Arc::new(change.rules);
            if dry_run {
                reply.warn(service.try_out(rules).await?);
            } else {
                reply.warn(service.install(&mut current, rules).await?);
                tracing::info!(changed = ?reply.changed, "applied rules");
            }
            Ok(reply)
        })
        .await
    }

    /// Deletes one rule, by way of `Rules::without_edge_type` or `Rules::without_controller`.
    pub async fn delete_rule(
        &self,
        name: String,
        without: fn(&Rules, &str) -> Result<Rules, RuleError>,
    ) -> Result<RulesReply, Error> {
        self.detach(|service| async move {
            let mut current = service.0.rules.lock().await;
            let rules = Arc::new(without(&current, &name)?);
            let mut reply = RulesReply::default();
            reply.warn(current.overridden_in(&rules));
            // What the other rules fail on is no news to whoever deletes this one.
            service.install(&mut current, rules).await?;
            tracing::info!(name, "deleted a rule");
            reply.changed.push(name);
            Ok(reply)
        })
        .await
    }

    /// Brings stored facts up to date, in case this release has other built-in edge types than
    /// the one that wrote them.
    pub(super) async fn refresh_rules(&self) -> Result<(), Error> {
        let mut current = self.0.rules.lock().await;
        let rules = Arc::clone(&current);
        for warning in self.install(&mut current, rules).await? {
            tracing::warn!("{warning}");
        }
        Ok(())
    }

    /// The warnings that installing `rules` would give.
    async fn try_out(&self, rules: Arc<Rules>) -> Result<Vec<String>, Error> {
        let mut candidate = self.candidate(rules);
        self.catch_up(&mut candidate).await?;
        self.query(move |engine| Ok(engine.warnings(&candidate.done))).await
    }

    /// Puts `rules` in force, and warns of those that fail on stored objects.
    async fn install(
        &self,
        current: &mut Arc<Rules>,
        rules: Arc<Rules>,
    ) -> Result<Vec<String>, Error> {
        let mut candidate = self.candidate(rules);
        for _ in 0..PASSES {
            if self.catch_up(&mut candidate).await? <= CHUNK {
                break;
            }
        }
        let mut gate = self.0.gate.write().await;
        // After this no body is rewritten, so the last pass misses nothing.
        self.0.pipeline.barrier().await?;
        self.catch_up(&mut candidate).await?;

        let Candidate { rules, preparer, done } = candidate;
        let next = Arc::clone(&rules);
        let swapped = self.0.pipeline.submit(Lane::Ingest, |engine, now| {
            let warnings = engine.warnings(&done);
            engine.set_rules(next, done, now).map(|()| warnings)
        });
        let swapped = swapped.await?;
        if swapped.peek().is_ok() {
            (*current, *gate) = (rules, preparer);
        }
        drop(gate);
        Ok(swapped.durable().await??)
    }

    fn candidate(&self, rules: Arc<Rules>) -> Candidate {
        let preparer = Preparer::new(Arc::clone(&rules), self.0.digest_key);
        Candidate { rules, preparer, done: Vec::new() }
    }

    /// Derives the facts that `candidate` lacks now, and says for how many objects it lacked them.
    async fn catch_up(&self, candidate: &mut Candidate) -> Result<usize, Error> {
        let (rules, done) = (Arc::clone(&candidate.rules), std::mem::take(&mut candidate.done));
        let asked = move |engine: &mut wakegraph_engine::Engine, _| {
            let outdated = engine.outdated(&rules, &done);
            (outdated, done)
        };
        let asked = self.0.pipeline.submit(Lane::Query, asked).await?;
        let moment = asked.moment();
        let (outdated, mut done) = asked.durable().await?;

        let count = outdated.len();
        let mut derived = stream::iter(outdated)
            .chunks(CHUNK)
            .map(|chunk| {
                let (service, preparer) = (self.clone(), candidate.preparer.clone());
                self.compute(move || service.rederive(&preparer, &chunk, moment))
            })
            .buffered(PARALLEL);
        while let Some(chunk) = derived.try_next().await? {
            done.extend(chunk);
        }
        drop(derived);
        candidate.done = done;
        Ok(count)
    }

    /// Leaves out the objects that have changed since `moment`; the next pass finds them again.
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
                    false => super::bodies::damaged(object.id(), error),
                })?);
            }
        }
        Ok(done)
    }
}
