//! What has become of the template since the last look.

use super::{Context, Look, holder_version, may_return};
use crate::model::Time;
use crate::restart::order::NewTemplate;
use crate::restart::record::{Intent, Progress, Record, Restarted, Stage};
use crate::restart::view::Seen;
use crate::restart::workload::Rollout;

/// The Pods are taken to have what there is now.
pub(super) fn first_record(seen: &Seen, context: &Context) -> Record {
    let workload = &seen.workload;
    let is_prompt = workload.created > context.applied && !context.is_catching_up;
    Record {
        cluster: context.cluster.into(),
        uids: workload.uids.clone(),
        template: workload.template.clone(),
        settled: workload.template.clone(),
        generation: workload.generation,
        metadata: workload.metadata,
        new_template: Some(NewTemplate {
            version: holder_version(seen).parse().unwrap_or(0),
            seen: is_prompt.then_some(context.now),
            generation: Some(workload.generation),
            metadata: workload.metadata,
            was_held: false,
        }),
        ..Record::default()
    }
}

impl Look<'_> {
    /// Notes that the intent has reached the template, and how its rollout fares.
    pub(super) fn follow_restart(&mut self) {
        let (record, workload) = (&mut self.record, &self.seen.workload);
        let Context { rule, now, .. } = *self.context;
        if record.bucket.1 != rule.throttle {
            record.bucket = (Time::default(), rule.throttle);
        }
        let has_landed = |it: &mut Intent| {
            workload.template.1 == it.token
                || (it.stage == Stage::Accepted && it.version != holder_version(self.seen))
        };
        if let Some(Intent { token, generation, gives, keys, at, .. }) =
            record.intent.take_if(has_landed)
        {
            (record.given, record.generation) = (gives, generation + 1);
            (record.pending, record.new_template, record.is_owed) = (None, None, false);
            record.template.1.clone_from(&token);
            record.bucket.0 = record.bucket.0.max(at) + rule.throttle.1;
            record.restarted = Some(Restarted { token, at, keys, progress: Progress::Rolling });
        }
        if let Some(intent) =
            record.intent.as_mut().filter(|it| it.at + rule.progress_deadline <= now)
        {
            intent.stage = Stage::Refused;
        }
        if let Some(restarted) = &mut record.restarted {
            let is_late = restarted.at + rule.progress_deadline <= now;
            restarted.progress = match (restarted.progress, workload.rollout) {
                (Progress::Finished, _) | (_, Rollout::Finished) => Progress::Finished,
                (_, Rollout::PastDeadline) => Progress::Stuck,
                (_, Rollout::Unfinished) if is_late => Progress::Stuck,
                (progress, _) => progress,
            };
        }
    }

    /// Notes a template that someone else has changed, once it can roll out.
    pub(super) fn follow_template(&mut self) {
        let (record, workload) = (&mut self.record, &self.seen.workload);
        let was_held = std::mem::replace(&mut record.was_held, workload.hold.is_some());
        if record.was_held {
            return;
        }
        // A newer API server may add defaults to a template, which rolls nothing.
        if record.template != workload.template && record.generation != workload.generation {
            record.new_template = (workload.template != record.settled).then(|| NewTemplate {
                version: holder_version(self.seen).parse().unwrap_or(0),
                seen: (!self.context.is_catching_up).then_some(self.context.now),
                generation: Some(workload.generation).filter(|it| *it == record.generation + 1),
                metadata: record.metadata,
                was_held,
            });
            record.pending.iter_mut().for_each(|it| it.is_uncovered = false);
            // New Pods get nothing from an object that has gone.
            record.given.retain(|it, _| !may_return(it, self.seen, self.context));
        }
        (record.template, record.generation) = (workload.template.clone(), workload.generation);
        record.metadata = workload.metadata;
        if workload.rollout == Rollout::Finished {
            record.settled = workload.template.clone();
        }
    }
}
