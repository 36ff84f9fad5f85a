//! The first start on a store that may lack its last commits.

use wakegraph_storage::backup;

use super::Service;
use crate::pipeline::Lane;
use crate::{Error, meta};

impl Service {
    /// Makes up for the events and wakes that a backup or a promoted database may be without.
    pub(super) async fn recover(&self) -> Result<(), Error> {
        let store = self.0.store.clone();
        let doubts = move || Ok((backup::is_restored(&*store)?, meta::has_forked(&*store)?));
        let (is_restored, has_forked) = self.compute(doubts).await?;
        let pipeline = &self.0.pipeline;
        if is_restored {
            let woken = pipeline.call(Lane::Ingest, |it, now| Ok(it.recover(now))).await?;
            tracing::info!(
                woken,
                "the store is from a backup: backfilling, and listing every kind"
            );
        } else if has_forked {
            // The watches' positions were stored with their events, so those come again.
            let woken = pipeline.call(Lane::Ingest, |it, now| Ok(it.wake_in_doubt(now))).await?;
            tracing::info!(woken, "the database was promoted or restored: backfilling");
        }
        // Only now, so that a crash before this does it all again.
        let store = self.0.store.clone();
        self.compute(move || {
            if is_restored {
                backup::mark_caught_up(&*store)?;
            }
            meta::note_lineage(&*store)
        })
        .await
    }
}
