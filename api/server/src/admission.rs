//! Bounds the bytes of input that the service holds at once.

use std::sync::Arc;

use bytes::Bytes;
use tokio::sync::{Mutex, OwnedMutexGuard, OwnedSemaphorePermit, Semaphore};

/// A budget of bytes, which bodies draw on as they arrive.
///
/// Bodies that each hold a part of the budget and wait for more would wait for ever. So when it
/// is spent, one body at a time may overdraw it. That also lets in a body larger than the budget.
#[derive(Clone)]
pub(crate) struct Admission {
    budget: Arc<Semaphore>,
    overdraft: Arc<Mutex<()>>,
    size: u32,
}

/// One body's part of the budget, handed back on drop.
pub(crate) struct Share {
    admission: Admission,
    drawn: Option<OwnedSemaphorePermit>,
    overdraft: Option<OwnedMutexGuard<()>>,
}

/// A body that the service has room for. It holds that room until its events are durable.
pub struct Admitted {
    pub(crate) bytes: Bytes,
    pub(crate) share: Share,
}

impl Admission {
    pub(crate) fn new(size: u32) -> Self {
        Self { budget: Arc::new(Semaphore::new(size as usize)), overdraft: Arc::default(), size }
    }

    pub(crate) fn share(&self) -> Share {
        Share { admission: self.clone(), drawn: None, overdraft: None }
    }
}

impl Share {
    /// Waits for room for this many more bytes.
    pub(crate) async fn grow(&mut self, bytes: usize) {
        if self.overdraft.is_some() {
            return;
        }
        let Admission { budget, overdraft, size } = self.admission.clone();
        let bytes = u32::try_from(bytes).unwrap_or(u32::MAX);
        tokio::select! {
            biased;
            Ok(more) = budget.acquire_many_owned(bytes), if bytes <= size => {
                match &mut self.drawn {
                    Some(drawn) => drawn.merge(more),
                    None => self.drawn = Some(more),
                }
            }
            guard = overdraft.lock_owned() => self.overdraft = Some(guard),
        }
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
        let (mut first, mut second) = (admission.share(), admission.share());
        assert!(grows(&mut first, 50) && grows(&mut second, 50));
        assert!(grows(&mut first, 1000));
        assert!(!grows(&mut second, 1));
        drop(first);
        assert!(grows(&mut second, 1000));
    }

    #[test]
    fn a_body_larger_than_the_budget_leaves_it_to_small_ones() {
        let admission = Admission::new(100);
        let mut large = admission.share();
        assert!(grows(&mut large, 1000));
        assert!(grows(&mut admission.share(), 100));
        assert!(!grows(&mut admission.share(), 101));
    }
}
