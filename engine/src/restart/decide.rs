//! One look at a workload: from its record and what is seen now, to its next record.

mod changes;
mod template;

use std::collections::BTreeMap;
use std::time::Duration;

use wakegraph_protocol::ObjectRef;

use self::template::first_record;
use super::config::Source;
use super::order::{Live, LiveMetadata};
use super::record::{Intent, Record, Stage, Status};
use super::view::Seen;
use super::workload::Hold;
use crate::model::Time;
use crate::rules::Restart;

/// How often a waiting workload is looked at again, for what no watch of its own would bring.
const RECHECK: Duration = Duration::from_secs(60);

/// All that a look depends on, besides the bodies and the record.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) rule: &'a Restart,
    /// When the rule was last changed.
    pub(crate) applied: Time,
    pub(crate) cluster: &'a str,
    pub(crate) now: Time,
    /// A watch has only just caught up, so what is seen may have happened long ago.
    pub(crate) is_catching_up: bool,
    pub(crate) has_place: bool,
    /// Those of the record's sources that do not exist.
    pub(crate) absent: &'a [Source],
    pub(crate) key: &'a [u8; 32],
    /// The answer to [`Verdict::Confirm`].
    pub(crate) live: Option<&'a Live>,
}

pub(crate) enum Verdict {
    /// Decide again, with what the API server says of the objects that were consulted.
    Confirm,
    /// Store the record, and look again after this long if not woken before.
    Wait(Box<Record>, Option<Duration>),
    /// Store the record, and look again after the retry delay.
    Retry(Box<Record>, String),
    /// Store the record, and then patch its intent.
    Patch(Box<Record>),
}

pub(crate) fn decide(old: Option<&Record>, seen: &Seen, context: &Context) -> Verdict {
    let old = old.filter(|it| it.uids == seen.workload.uids);
    let record = old.cloned().unwrap_or_else(|| first_record(seen, context));
    let mut look = Look { record, seen, context };
    look.follow_restart();
    look.follow_template();
    let outcome = look.compare();
    let timer = look.timer(outcome.as_ref().ok().and_then(Option::as_ref));
    let mut record = Box::new(look.record);
    match outcome {
        Ok(Some(status)) => {
            record.status = status;
            Verdict::Wait(record, timer)
        }
        Ok(None) => {
            record.status = Status::Nothing;
            Verdict::Patch(record)
        }
        Err(Doubt::Unasked) => Verdict::Confirm,
        Err(Doubt::Behind) => {
            record.status = Status::Watch;
            Verdict::Retry(record, "a watch has yet to bring the latest version".to_owned())
        }
        Err(Doubt::Failed(cause)) => {
            record.status = Status::Retry(cause.clone());
            Verdict::Retry(record, cause)
        }
    }
}

fn holder_version(seen: &Seen) -> &str {
    seen.versions[&seen.holder].as_deref().unwrap_or_default()
}

/// Whether the Pods got something from an object that has gone, and that no watch reaches for that
/// reason alone. A pattern or a selector will reach it again if it is recreated.
fn may_return(source: &Source, seen: &Seen, context: &Context) -> bool {
    context.absent.contains(source) && !seen.config.contains_key(source)
}

/// Why what was seen cannot be acted on.
enum Doubt {
    Unasked,
    Behind,
    Failed(String),
}

struct Look<'a> {
    record: Record,
    seen: &'a Seen,
    context: &'a Context<'a>,
}

impl<'a> Look<'a> {
    /// What the workload waits for. `None` is that the record now has an intent to patch.
    fn compare(&mut self) -> Result<Option<Status>, Doubt> {
        let (seen, Context { rule, applied, .. }) = (self.seen, *self.context);
        if std::mem::replace(&mut self.record.applied, applied) != applied {
            self.record.is_owed = rule.backfill && seen.workload.created <= applied;
        }
        self.record.missing.clone_from(&seen.missing);
        let current = self.note_changes();
        match self.record.intent.as_ref().map(|it| it.stage) {
            Some(Stage::Accepted) => return Ok(Some(Status::Nothing)),
            _ if seen.is_behind => return Ok(Some(Status::Watch)),
            // Only a workload that is up to date shows that the patch was not made.
            Some(_) => drop(self.confirmed()?),
            None => {}
        }
        self.write_off(&current)?;
        let unsent = self.record.intent.take();
        if let Some(status) = self.obstacle() {
            return Ok(Some(status));
        }
        self.confirmed()?;
        self.record.intent = Some(Intent {
            // A patch that was given up on may still arrive, and then stands for this one.
            token: unsent.map_or_else(|| self.token(), |it| it.token),
            version: holder_version(seen).to_owned(),
            generation: seen.workload.generation,
            gives: current,
            keys: self.record.pending.as_ref().map(|it| it.keys.clone()).unwrap_or_default(),
            at: self.context.now,
            stage: Stage::Sent,
        });
        Ok(None)
    }

    /// Why there is no restart now.
    fn obstacle(&self) -> Option<Status> {
        let (record, Context { rule, now, has_place, .. }) = (&self.record, *self.context);
        if !record.missing.is_empty() {
            return Some(Status::Missing);
        }
        let Some(pending) = &record.pending else { return Some(Status::Nothing) };
        let (burst, every) = rule.throttle;
        let opens = record.bucket.0.before(every.saturating_mul(burst - 1));
        let due = pending.since + rule.debounce;
        match self.seen.workload.hold {
            Some(Hold::Paused) => Some(Status::Paused),
            Some(Hold::OnDelete) => Some(Status::OnDelete),
            None if opens > now.max(due) => Some(Status::Throttle(opens)),
            None if due > now => Some(Status::Debounce(due)),
            None => (!has_place).then_some(Status::Place),
        }
    }

    /// What the API server says of the objects that were consulted, if the graph has all that.
    fn confirmed(&self) -> Result<&'a BTreeMap<ObjectRef, Option<LiveMetadata>>, Doubt> {
        let live = self.context.live.ok_or(Doubt::Unasked)?;
        let live = live.as_ref().map_err(|cause| Doubt::Failed(cause.clone()))?;
        let is_current = self.seen.versions.iter().all(|(source, version)| {
            let live = live.get(&source.to_ref(self.context.cluster));
            live.is_some_and(|it| it.as_ref().map(|it| &it.resource_version) == version.as_ref())
        });
        if is_current { Ok(live) } else { Err(Doubt::Behind) }
    }

    /// Each patch raises the generation, so no token comes twice. It says nothing of any value.
    fn token(&self) -> String {
        let workload = &self.seen.workload;
        let text = format!("{}/{}/{}", workload.uids, workload.generation, workload.template.1);
        let key = blake3::derive_key("wakegraph restarts", self.context.key);
        blake3::keyed_hash(&key, text.as_bytes()).to_hex()[..16].to_owned()
    }

    fn timer(&self, status: Option<&Status>) -> Option<Duration> {
        let (record, Context { rule, now, .. }) = (&self.record, *self.context);
        let own = match status {
            Some(Status::Debounce(until) | Status::Throttle(until)) => Some(*until),
            Some(Status::Place | Status::Missing) if record.pending.is_some() => {
                Some(now + RECHECK)
            }
            _ => None,
        };
        let started =
            record.intent.as_ref().map(|it| it.at).or(record.restarted.as_ref().map(|it| it.at));
        let deadline =
            started.filter(|_| record.holds_place()).map(|at| at + rule.progress_deadline);
        own.into_iter().chain(deadline.filter(|it| *it > now)).min().map(|it| it.after(now))
    }
}
