//! Backups.
//!
//! A backup is made whole in a temporary file before its first byte is sent. So the store never
//! waits for a downloader, and a failure to make one is an ordinary error.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::{Bytes, BytesMut};
use futures_util::{Stream, stream};
use tokio::io::AsyncReadExt;
use tokio::sync::{Semaphore, mpsc};
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;
use wakegraph_storage::Store;
use wakegraph_storage::backup::{self, Live};

use super::Service;
use crate::Error;

/// How many backups may take up temporary space at once. Further ones wait.
const SPOOLS: usize = 2;
/// How long a downloader may take nothing before its file is given up.
const READER_PATIENCE: Duration = Duration::from_secs(60);
const CHUNK_SIZE: usize = 128 << 10;

pub(super) struct Backups {
    store: Arc<Live>,
    spools: Arc<Semaphore>,
}

impl Backups {
    /// Also gives the store that the service must use in place of `store`.
    pub(super) fn of(store: Arc<dyn Store>) -> (Self, Arc<dyn Store>) {
        let store = Arc::new(Live::new(store));
        (Self { store: store.clone(), spools: Arc::new(Semaphore::new(SPOOLS)) }, store)
    }
}

impl Service {
    /// Makes a backup with all that has been acknowledged, and gives its size and its bytes.
    pub async fn backup(
        &self,
    ) -> Result<(u64, impl Stream<Item = io::Result<Bytes>> + use<>), Error> {
        let Backups { store, spools } = &self.0.backups;
        let turn = spools.clone().acquire_owned().await.map_err(|_| Error::Stopped)?;
        let (store, started, abandoned) = (store.clone(), Instant::now(), CancellationToken::new());
        let _on_drop = abandoned.clone().drop_guard();
        let (spooled, turn) = spawn_blocking(move || (spool(&store, abandoned), turn)).await?;
        let (file, size) = spooled.map_err(explain)?;
        // Fails if the service has, since the store may then have passed to another replica.
        self.0.pipeline.barrier().await?;
        tracing::info!(bytes = size, elapsed = ?started.elapsed(), "made a backup");

        let (chunks, mut received) = mpsc::channel(2);
        tokio::spawn(async move {
            let _turn = turn;
            if let Err(error) = send(file.into(), &chunks).await {
                tracing::warn!(%error, "a backup was not downloaded to its end");
            }
        });
        let mut left = size;
        let next = move |context: &mut std::task::Context<'_>| {
            received.poll_recv(context).map(|chunk| match chunk {
                Some(chunk) => {
                    left -= chunk.len() as u64;
                    Some(Ok(chunk))
                }
                // An error breaks the connection, where an end could pass for the whole.
                None => (left > 0).then(|| Err(io::ErrorKind::UnexpectedEof.into())),
            })
        };
        Ok((size, stream::poll_fn(next)))
    }
}

/// The files have no name and mode 0600, and vanish with the process.
fn spool(store: &Live, abandoned: CancellationToken) -> Result<(File, u64), backup::Error> {
    let temporary = || tempfile::tempfile().map_err(backup::Error::Write);
    let mut spool = Spool { file: temporary()?, abandoned };
    store.copy(&mut spool, temporary()?)?;
    let size = spool.file.stream_position().map_err(backup::Error::Write)?;
    spool.file.rewind().map_err(backup::Error::Write)?;
    Ok((spool.file, size))
}

fn explain(error: backup::Error) -> Error {
    match error {
        backup::Error::Write(cause) => Error::Internal(format!(
            "cannot write the backup in {}: {cause}; give the service a TMPDIR with room for it",
            std::env::temp_dir().display()
        )),
        other => other.into(),
    }
}

async fn send(mut file: tokio::fs::File, chunks: &mpsc::Sender<Bytes>) -> io::Result<()> {
    loop {
        let mut chunk = BytesMut::with_capacity(CHUNK_SIZE);
        if file.read_buf(&mut chunk).await? == 0 {
            return Ok(());
        }
        let sent = chunks.send_timeout(chunk.freeze(), READER_PATIENCE).await;
        sent.map_err(|_| io::Error::other("the client has gone, or has stopped reading"))?;
    }
}

/// A file that takes no more once nobody waits for it.
struct Spool {
    file: File,
    abandoned: CancellationToken,
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.abandoned.is_cancelled() {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
