//! Bounds the memory that lists take before their bytes are admitted, however many clusters list.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Feed;

/// The responses that may be open. The transport buffers up to 1 MiB of each.
const REQUESTS: usize = 32;
/// Those of them that may be read, about 1 MiB at a time. More may be open than are read, so that
/// round trips to distant clusters overlap.
const READS: usize = 8;

pub(crate) struct ListLimits {
    requests: Arc<Semaphore>,
    reads: Arc<Semaphore>,
}

impl Default for ListLimits {
    fn default() -> Self {
        let [requests, reads] = [REQUESTS, READS].map(|size| Arc::new(Semaphore::new(size)));
        Self { requests, reads }
    }
}

impl Feed {
    /// Waits for room to request a page of a list. Hold it until the response is read.
    pub async fn room_to_request(&self) -> Option<OwnedSemaphorePermit> {
        self.service().0.list_limits.requests.clone().acquire_owned().await.ok()
    }

    /// Waits for room to read the next part of a response. Hold it until that part is applied.
    pub async fn room_to_read(&self) -> Option<OwnedSemaphorePermit> {
        self.service().0.list_limits.reads.clone().acquire_owned().await.ok()
    }
}
