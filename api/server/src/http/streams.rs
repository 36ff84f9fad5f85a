//! Limits the subscriptions and polls that are open.
//!
//! Each may occupy a connection, so some connections are always left for events and results, and
//! some streams for other controllers.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::MatchedPath;
use axum::http::request::Parts;
use parking_lot::Mutex;

use super::problem::Refusal;

#[derive(Clone)]
pub(super) struct Streams {
    limit: usize,
    open: Arc<Mutex<Open>>,
}

#[derive(Default)]
struct Open {
    total: usize,
    /// Holds no zero.
    by_controller: HashMap<String, usize>,
}

/// Counts until it is dropped.
pub(super) struct StreamSlot {
    open: Arc<Mutex<Open>>,
    controller: String,
}

/// Whether this is a subscription or a poll, which stay open for as long as the client likes.
pub(super) fn takes_requests(parts: &Parts) -> bool {
    matches!(
        parts.extensions.get::<MatchedPath>().map(MatchedPath::as_str),
        Some("/v1/controllers/{name}/requests" | "/v1/controllers/{name}/lease")
    )
}

impl Streams {
    pub(super) fn new(connections: usize) -> Self {
        Self { limit: connections.div_ceil(2), open: Arc::default() }
    }

    pub(super) fn enter(&self, controller: String) -> Result<StreamSlot, Refusal> {
        let mut open = self.open.lock();
        let own = open.by_controller.get(&controller).copied().unwrap_or(0);
        for (whose, count, limit) in [
            ("this controller", own, self.limit.div_ceil(2)),
            ("the service", open.total, self.limit),
        ] {
            if count >= limit {
                return Err(Refusal::busy(format!(
                    "{whose} is at its limit of {limit} subscriptions and polls; \
                     see --max-connections"
                )));
            }
        }
        open.total += 1;
        open.by_controller.insert(controller.clone(), own + 1);
        Ok(StreamSlot { open: self.open.clone(), controller })
    }
}

impl Drop for StreamSlot {
    fn drop(&mut self) {
        let mut open = self.open.lock();
        open.total -= 1;
        match open.by_controller.get_mut(&self.controller) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(open.by_controller.remove(&self.controller)),
        }
    }
}
