//! Trying again while the service is away or busy.

use std::time::{Duration, Instant};

use wakegraph_client::Error;

use crate::output;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// Repeats a call until it succeeds, fails for good, or has been failing for `patience`.
pub(crate) async fn resend<T>(
    patience: Duration,
    mut call: impl AsyncFnMut() -> Result<T, Error>,
) -> Result<T, Error> {
    let mut failing_since = None;
    let mut pause = FIRST_PAUSE;
    loop {
        let error = match call().await {
            Err(error) if error.is_transient() => error,
            settled => return settled,
        };
        let left =
            patience.saturating_sub(failing_since.get_or_insert_with(Instant::now).elapsed());
        if left.is_zero() {
            return Err(error);
        }
        if pause == FIRST_PAUSE {
            output::note(format_args!("warning: {error}; trying again"));
        }
        tokio::time::sleep(pause.max(error.retry_after().unwrap_or_default()).min(left)).await;
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

/// Fails at once if nothing answers, so that a wrong address is not taken for an outage.
pub(crate) async fn check_address(client: &wakegraph_client::Client) -> Result<(), Error> {
    match client.status().await {
        Err(error @ (Error::Unreachable { .. } | Error::Malformed { .. })) => Err(error),
        _ => Ok(()),
    }
}
