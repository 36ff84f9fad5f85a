//! The way in for a list of metadata that a watch's objects are compared with.

use wakegraph_engine::{Audit, Discrepancies, ObjectMeta};

use super::ingest::SLICE;
use super::{Feed, Service};
use crate::Error;
use crate::pipeline::Lane;

/// A comparison that is under way. It changes nothing.
pub struct Auditor {
    service: Service,
    audit: Audit,
}

impl Feed {
    /// Starts to compare the watch's objects, as of its `position`, with a list.
    pub fn audit(&self, position: u64) -> Auditor {
        Auditor {
            service: self.service().clone(),
            audit: Audit::new(self.scope().clone(), position),
        }
    }
}

impl Auditor {
    /// Compares the next page.
    pub async fn page(self, mut items: Vec<ObjectMeta>) -> Result<Self, Error> {
        let Self { service, mut audit } = self;
        while !items.is_empty() {
            let slice = items.split_off(items.len().saturating_sub(SLICE));
            let compared = service.0.pipeline.submit(Lane::Query, move |engine, _| {
                engine.continue_audit(&mut audit, &slice);
                audit
            });
            audit = compared.await?.split().0;
        }
        Ok(Self { service, audit })
    }

    /// Ends the comparison with a complete list.
    pub async fn finish(self) -> Result<Discrepancies, Error> {
        let Self { service, audit } = self;
        let finished =
            service.0.pipeline.submit(Lane::Query, |engine, _| engine.finish_audit(audit));
        Ok(finished.await?.split().0)
    }
}
