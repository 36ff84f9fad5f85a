//! A subscription that is opened again whenever it ends.

use std::time::Duration;

use futures_util::stream::{self, BoxStream, StreamExt, TryStreamExt};
use wakegraph_protocol::{ClusterKind, Frame, GroupKind, ReconcileRequest};

use super::Worker;
use crate::backoff::Backoff;
use crate::{Error, Subscription};

pub(super) enum Event {
    Connected,
    Request(ReconcileRequest),
    /// No connection is tried until the next event is asked for.
    Lost,
    /// Trying again would not help.
    Refused(Error),
}

/// The stream never ends.
pub(super) fn events(worker: Worker) -> BoxStream<'static, Event> {
    let link = Link {
        worker,
        frames: None,
        backoff: Backoff::default(),
        pause: Duration::ZERO,
        has_connected: false,
        complaint: None,
        blind: Vec::new(),
    };
    stream::unfold(link, |mut link| async { Some((link.next().await, link)) }).boxed()
}

struct Link {
    worker: Worker,
    frames: Option<Subscription>,
    backoff: Backoff,
    pause: Duration,
    has_connected: bool,
    /// The last failure that was logged, while the outage lasts.
    complaint: Option<String>,
    blind: Vec<ClusterKind>,
}

impl Link {
    async fn next(&mut self) -> Event {
        loop {
            let frame = match self.frame().await {
                Ok(frame) => frame,
                Err(error) => return self.fail(error),
            };
            // A server that says hello and hangs up is still failing.
            if !matches!(frame, Frame::Hello { .. }) {
                self.backoff.reset();
            }
            match frame {
                Frame::Reconcile(request) => return Event::Request(request),
                Frame::Heartbeat { blind } => self.note_blind(blind),
                Frame::Hello { blind } => {
                    if self.complaint.take().is_some() {
                        tracing::info!("connected to {}", self.worker.client.server());
                    }
                    self.has_connected = true;
                    self.note_blind(blind);
                    return Event::Connected;
                }
                _ => {}
            }
        }
    }

    async fn frame(&mut self) -> Result<Frame, Error> {
        let Worker { client, controller, cluster, concurrency, .. } = &self.worker;
        let frames = match &mut self.frames {
            Some(frames) => frames,
            closed => {
                tokio::time::sleep(self.pause).await;
                closed.insert(client.subscribe(controller, cluster, *concurrency).await?)
            }
        };
        let frame = frames.try_next().await?;
        frame.ok_or_else(|| Error::interrupted(client.server(), "the subscription ended"))
    }

    fn fail(&mut self, error: Error) -> Event {
        self.frames = None;
        // Settings that have worked are not wrong: a later 401 may be a token in rotation.
        if error.status() == Some(404) || !(error.is_transient() || self.has_connected) {
            return Event::Refused(error);
        }
        self.pause = self.backoff.after(&error);
        let complaint = Some(error.to_string());
        if complaint != self.complaint {
            tracing::warn!("{error}; trying again");
            self.complaint = complaint;
        }
        Event::Lost
    }

    fn note_blind(&mut self, blind: Vec<ClusterKind>) {
        for it in blind.iter().filter(|it| !self.blind.contains(it)) {
            let kind = GroupKind::new(&it.group, &it.kind);
            tracing::warn!("{kind} in cluster {} is not in sync; wakes are delayed", it.cluster);
        }
        self.blind = blind;
    }
}
