//! Takes results and renewals to the service. What comes up during one call goes in the next.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::time::Duration;

use foldhash::HashSet;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::{Instant, sleep, sleep_until, timeout};
use wakegraph_protocol::{Outcome, ReconcileResult, duration};

use super::{Answer, Worker};
use crate::backoff::Backoff;
use crate::{Client, Error};

const LARGEST_BATCH: usize = 512;
/// The lease of a controller that states none.
const DEFAULT_LEASE: Duration = Duration::from_secs(30);
/// So that a lease outlasts one renewal that fails.
const RENEWALS_PER_LEASE: u32 = 3;
const FASTEST_PACE: Duration = Duration::from_millis(10);
/// A renewal is also how a lost lease is noticed.
const SLOWEST_PACE: Duration = Duration::from_secs(10);

enum Message {
    Hold(String),
    Answer(ReconcileResult),
    RenewNow,
}

/// The courier's future ends once its mailbox is dropped and every result is sent.
pub(super) fn start(worker: &Worker) -> (Mailbox, impl Future<Output = ()> + use<>) {
    let ((outgoing, messages), (stale, incoming)) = (unbounded_channel(), unbounded_channel());
    let courier = Courier {
        client: worker.client.clone(),
        controller: worker.controller.clone(),
        messages,
        stale,
        held: HashSet::default(),
        answers: VecDeque::new(),
        suspects: 0,
        pace: SLOWEST_PACE,
        pace_is_known: false,
        renewed: Instant::now(),
        renew_now: false,
        backoff: Backoff::default(),
    };
    (Mailbox { outgoing, incoming }, courier.run())
}

/// The channels need no bound, because the subscription's window limits what is in them.
pub(super) struct Mailbox {
    outgoing: UnboundedSender<Message>,
    incoming: UnboundedReceiver<String>,
}

impl Mailbox {
    /// Has a lease renewed until it is answered or found stale.
    pub(super) fn hold(&self, id: String) {
        self.outgoing.send(Message::Hold(id)).ok();
    }

    pub(super) fn answer(&self, result: ReconcileResult) {
        self.outgoing.send(Message::Answer(result)).ok();
    }

    /// Has the controller's `lease` read again, and every lease renewed.
    pub(super) fn renew_now(&self) {
        self.outgoing.send(Message::RenewNow).ok();
    }

    /// The next held lease that turns out to have ended.
    pub(super) async fn stale(&mut self) -> String {
        self.incoming.recv().await.expect("the courier outlives its mailbox")
    }
}

struct Courier {
    client: Client,
    controller: String,
    messages: UnboundedReceiver<Message>,
    stale: UnboundedSender<String>,
    held: HashSet<String>,
    /// A result stays here until the service has taken or refused it.
    answers: VecDeque<ReconcileResult>,
    /// How many of the first answers were in a refused batch. They go one by one.
    suspects: usize,
    /// The time between renewals.
    pace: Duration,
    pace_is_known: bool,
    renewed: Instant,
    renew_now: bool,
    backoff: Backoff,
}

impl Courier {
    async fn run(mut self) {
        loop {
            while let Ok(message) = self.messages.try_recv() {
                self.note(message);
            }
            if !self.pace_is_known && !self.held.is_empty() {
                self.learn_pace().await;
            }
            if !self.answers.is_empty() || self.renewal_is_due() {
                self.send_batch().await;
                continue;
            }
            tokio::select! {
                message = self.messages.recv() => match message {
                    Some(message) => self.note(message),
                    None => return,
                },
                () = sleep_until(self.renewed + self.pace), if !self.held.is_empty() => {}
            }
        }
    }

    fn note(&mut self, message: Message) {
        match message {
            Message::Hold(id) => {
                if self.held.is_empty() {
                    (self.renewed, self.renew_now) = (Instant::now(), false);
                }
                self.held.insert(id);
            }
            Message::Answer(result) => {
                if self.held.remove(&result.id) {
                    self.answers.push_back(result);
                }
            }
            Message::RenewNow => (self.renew_now, self.pace_is_known) = (true, false),
        }
    }

    fn renewal_is_due(&self) -> bool {
        !self.held.is_empty() && (self.renew_now || self.renewed.elapsed() >= self.pace)
    }

    /// A failure keeps the old pace. If that is too slow, a lease is lost and this is tried again.
    async fn learn_pace(&mut self) {
        self.pace_is_known = true;
        let asked = timeout(SLOWEST_PACE, self.client.controller(&self.controller)).await;
        if let Ok(Ok(controller)) = asked {
            let lease = controller.rule.get("lease").and_then(|it| it.as_str());
            let lease = lease.and_then(|it| duration::parse(it).ok()).unwrap_or(DEFAULT_LEASE);
            self.pace = (lease / RENEWALS_PER_LEASE).clamp(FASTEST_PACE, SLOWEST_PACE);
        }
    }

    async fn send_batch(&mut self) {
        let count = self.answers.len().min(if self.suspects > 0 { 1 } else { LARGEST_BATCH });
        let (renewing, now) = (self.renewal_is_due(), Instant::now());
        let mut batch = Cow::from(&self.answers.make_contiguous()[..count]);
        if renewing {
            let progress = |id: &String| ReconcileResult::new(id.clone(), Outcome::Progress);
            batch.to_mut().extend(self.held.iter().map(progress));
        }
        match self.client.results(&self.controller, &batch).await {
            Ok(reply) => {
                self.backoff.reset();
                self.settle(count);
                if renewing {
                    (self.renewed, self.renew_now) = (now, false);
                }
                reply.stale.into_iter().for_each(|id| self.lose(id));
            }
            Err(error) => match error.status() {
                Some(400 | 413 | 422) if count > 1 => self.suspects = count,
                Some(400 | 413 | 422) if count == 1 => self.replace_refused(&error),
                // The controller is gone, and its leases with it.
                Some(404) if self.messages.is_closed() => {
                    self.held.clear();
                    self.settle(self.answers.len());
                }
                _ => {
                    if !self.backoff.is_failing() {
                        tracing::warn!("cannot send results: {error}; trying again");
                    }
                    let pause = self.backoff.after(&error);
                    // A short lease cannot sit out a long pause, unless the service asks for one.
                    let asked = error.retry_after().is_some();
                    sleep(if asked { pause } else { pause.min(self.pace) }).await;
                }
            },
        }
    }

    fn settle(&mut self, count: usize) {
        self.answers.drain(..count);
        self.suspects = self.suspects.saturating_sub(count);
    }

    fn lose(&mut self, id: String) {
        tracing::debug!("lease {id} has ended");
        // One cause is that the controller's `lease` was shortened.
        self.pace_is_known = false;
        if self.held.remove(&id) {
            self.stale.send(id).ok();
        }
    }

    /// A `done` without its dependencies would lose wakes, so a refused result becomes a `retry`.
    fn replace_refused(&mut self, error: &Error) {
        tracing::error!("the service refused a result: {error}");
        let refused = &mut self.answers[0];
        if refused.depends_on.is_none() && refused.requeue_after.is_none() {
            return self.settle(1);
        }
        let retry = Answer::retry(format_args!("the service refused the result: {error}"));
        *refused = retry.into_result(refused.id.clone());
    }
}
