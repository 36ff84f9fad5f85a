//! How the service fares.

use wakegraph_protocol::Status;

use crate::call::Call;
use crate::{Client, Error};

impl Client {
    /// The service's state.
    pub async fn status(&self) -> Result<Status, Error> {
        self.call(Call::get(&["status"])?).await
    }

    /// Succeeds unless the service is away or its write path has failed.
    pub async fn check_health(&self) -> Result<(), Error> {
        self.send(&Call::probe("/healthz")).await.map(drop)
    }

    /// Like [`check_health`](Self::check_health), and fails during a shutdown too.
    pub async fn check_ready(&self) -> Result<(), Error> {
        self.send(&Call::probe("/readyz")).await.map(drop)
    }
}
