//! Bounds the bytes of input that the service holds at once.

use std::sync::Arc;

use bytes::Bytes;
use tokio::sync::{Mutex, OwnedMutexGuard, OwnedSemaphorePermit, Semaphore, watch};

/// A budget of bytes, which bodies draw on as they arrive.
///
/// Bodies that each hold a part of the budget and wait for more would wait for ever. So when it
/// is spent, one body at a time may overdraw it. So must one that passes half the budget. It then
/// hands back what it drew, and however slowly it arrives, the budget is left to the others.
#[derive(Clone)]
pub struct Admission {
    budget: Arc<Semaphore>,
    overdraft: Arc<Mutex<()>>,
    waiting: watch::Sender<usize>,
    size: u32,
}

/// One body's part of the budget, handed back on drop.
pub struct Share {
    admission: Admission,
    drawn: Option<OwnedSemaphorePermit>,
    overdraft: Option<OwnedMutexGuard<()>>,
}

/// A body that the service has room for. It holds that room until its events are durable.
pub struct Admitted {
    /// The body.
    pub bytes: Bytes,
    /// Its room.
    pub share: Share,
}

/// Counts a body as waiting until it is dropped.
struct Waiting(watch::Sender<usize>);

impl Admission {
    /// A budget of `size` bytes.
    pub fn new(size: u32) -> Self {
        let budget = Arc::new(Semaphore::new(size as usize));
        Self { budget, overdraft: Arc::default(), waiting: watch::Sender::default(), size }
    }

    /// A share that holds nothing yet.
    pub fn share(&self) -> Share {
        Share { admission: self.clone(), drawn: None, overdraft: None }
    }

    /// Waits for room for a body that has arrived whole.
    pub(crate) async fn share_for(&self, bytes: usize) -> Share {
        let mut share = self.share();
        share.grow(bytes).await;
        share
    }
}

impl Share {
    /// Waits for room for this many more bytes.
    pub async fn grow(&mut self, bytes: usize) {
        if self.overdraft.is_some() {
            return;
        }
        let Admission { budget, overdraft, waiting, .. } = self.admission.clone();
        let small = !self.is_large(self.drawn().saturating_add(bytes));
        let bytes = u32::try_from(bytes).unwrap_or(u32::MAX);
        let be_counted = async {
            let _waiting = Waiting::new(waiting);
            std::future::pending().await
        };
        tokio::select! {
            biased;
            Ok(more) = budget.acquire_many_owned(bytes), if small => match &mut self.drawn {
                Some(drawn) => drawn.merge(more),
                None => self.drawn = Some(more),
            },
            guard = overdraft.lock_owned() => (self.drawn, self.overdraft) = (None, Some(guard)),
            () = be_counted => {}
        }
    }

    /// Whether a body of this size needs the overdraft.
    pub fn is_large(&self, bytes: usize) -> bool {
        bytes > self.admission.size as usize / 2
    }

    /// How many other bodies wait for room.
    pub fn others_waiting(&self) -> usize {
        *self.admission.waiting.borrow()
    }

    fn drawn(&self) -> usize {
        self.drawn.as_ref().map_or(0, OwnedSemaphorePermit::num_permits)
    }
}

impl Waiting {
    fn new(count: watch::Sender<usize>) -> Self {
        count.send_modify(|count| *count += 1);
        Self(count)
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn grows(share: &mut Share, bytes: usize) -> bool {
        share.grow(bytes).now_or_never().is_some()
    }

    #[test]
    fn one_body_at_a_time_overdraws_a_spent_budget() {
        let admission = Admission::new(100);
        let [mut first, mut second, mut third, mut fourth] = [(); 4].map(|()| admission.share());
        assert!(grows(&mut first, 50) && grows(&mut second, 50));
        assert!(grows(&mut third, 1) && grows(&mut third, 1000));
        assert!(!grows(&mut fourth, 1));
        drop(third);
        assert!(grows(&mut fourth, 1000));
    }

    #[test]
    fn a_body_that_grows_large_leaves_the_whole_budget_to_small_ones() {
        let admission = Admission::new(100);
        let [mut large, mut first, mut second] = [(); 3].map(|()| admission.share());
        assert!(grows(&mut large, 50) && grows(&mut large, 1));
        assert!(!grows(&mut admission.share(), 51));
        assert!(grows(&mut first, 50) && grows(&mut second, 50));
    }

    #[test]
    fn a_body_is_counted_only_while_it_waits() {
        let admission = Admission::new(100);
        let [mut large, mut late] = [(); 2].map(|()| admission.share());
        assert!(grows(&mut large, 1000));
        let mut waiting = Box::pin(late.grow(1000));
        assert!(waiting.as_mut().now_or_never().is_none());
        assert_eq!(large.others_waiting(), 1);
        drop(waiting);
        assert_eq!(large.others_waiting(), 0);
    }
}
