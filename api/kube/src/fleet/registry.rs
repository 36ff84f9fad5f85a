//! Follows one tool's Secrets in one namespace.
//!
//! They cannot come from the graph, which holds only digests of their values.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::api::core::v1::Secret;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::registration::{Registrar, Registration};
use crate::api::escape;
use crate::backoff::{Backoff, STEADY};
use crate::connector::Connector;
use crate::fault::Fault;
use crate::relister::Relister;
use crate::session::identify;

/// A page of the largest Secrets still fits in one document.
const PAGE: usize = 40;

pub(super) struct Registry {
    pub(super) registrar: Registrar,
    pub(super) namespace: String,
}

/// By the Secret's name.
type Secrets = BTreeMap<String, Arc<Registration>>;

/// What is known of a registry.
#[derive(Clone, Default)]
pub(super) struct Listing {
    /// A failure leaves them as they were.
    pub(super) secrets: Secrets,
    /// How the last list went. Only after a success does an absence mean anything.
    pub(super) outcome: Option<Result<(), String>>,
}

impl Registry {
    /// `TOOL:NAMESPACE`, with which the label of each of its Secrets starts.
    pub(super) fn label(&self) -> String {
        format!("{}:{}", self.registrar, self.namespace)
    }

    pub(super) async fn run(self, hub: Arc<Connector>, listing: watch::Sender<Listing>) {
        let mut backoff = Backoff::default();
        loop {
            let began = Instant::now();
            let fault = self.follow(&hub, &listing).await.err();
            if let Some(fault) = &fault {
                let why = format!("cannot list the Secrets in {}: {fault}", self.namespace);
                listing.send_modify(|it| it.outcome = Some(Err(why)));
            } else if began.elapsed() >= STEADY {
                backoff.reset();
            }
            sleep(backoff.next(fault.and_then(|it| it.retry_after()))).await;
        }
    }

    /// One list, and one watch after it.
    async fn follow(&self, hub: &Connector, listing: &watch::Sender<Listing>) -> Result<(), Fault> {
        let (api, target) = hub.connect().await?;
        // In another cluster, every Secret would seem to have been deleted.
        hub.bind(target, &identify(&api).await?.id).await?;
        let (namespace, selector) = (&self.namespace, escape(self.registrar.selector()));
        let path = format!("/api/v1/namespaces/{namespace}/secrets?labelSelector={selector}&");
        let (relister, mut secrets) = (Relister { api: &api, path }, BTreeMap::new());
        let version = relister.list(PAGE, |secret| self.put(&mut secrets, &secret, true)).await?;
        let changes = relister.watch(&version).await?;
        listing.send_replace(Listing { secrets, outcome: Some(Ok(())) });
        let put = |new, exists| listing.send_modify(|it| self.put(&mut it.secrets, &new, exists));
        changes.each(put).await;
        Ok(())
    }

    fn put(&self, secrets: &mut Secrets, secret: &Secret, exists: bool) {
        let name = secret.metadata.name.clone().unwrap_or_default();
        match Registration::read(self.registrar, secret).filter(|_| exists) {
            Some(registration) => secrets.insert(name, Arc::new(registration)),
            None => secrets.remove(&name),
        };
    }
}
