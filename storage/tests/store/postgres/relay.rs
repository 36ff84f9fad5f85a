//! A way to the server that can fall silent, as a frozen process or a cut cable does.

use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinHandle, JoinSet};

use super::{RUNTIME, port, url};

/// Its connections stay open until it is dropped.
pub(super) struct Relay {
    pub(super) port: u16,
    /// The bytes that may still pass, in both directions together.
    allowance: Arc<AtomicIsize>,
    task: JoinHandle<()>,
}

impl Relay {
    pub(super) fn start() -> Self {
        let listener = RUNTIME.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let (own, server) = (listener.local_addr().unwrap().port(), port());
        let allowance = Arc::new(AtomicIsize::new(isize::MAX));
        let shared = allowance.clone();
        let task = RUNTIME.spawn(async move {
            let mut pipes = JoinSet::new();
            loop {
                let (from_client, to_client) = listener.accept().await.unwrap().0.into_split();
                let upstream = TcpStream::connect(("127.0.0.1", server)).await.unwrap();
                let (from_server, to_server) = upstream.into_split();
                pipes.spawn(pipe(from_client, to_server, shared.clone()));
                pipes.spawn(pipe(from_server, to_client, shared.clone()));
            }
        });
        Self { port: own, allowance, task }
    }

    pub(super) fn url(&self) -> String {
        url().replace(&format!(":{}/", port()), &format!(":{}/", self.port))
    }

    /// The connections that carry more than this never carry anything again, not even their end.
    pub(super) fn allow(&self, bytes: isize) {
        self.allowance.store(bytes, Relaxed);
    }
}

async fn pipe(mut from: OwnedReadHalf, mut to: OwnedWriteHalf, allowance: Arc<AtomicIsize>) {
    let mut buffer = vec![0; 64 << 10];
    loop {
        let count = from.read(&mut buffer).await.unwrap_or(0);
        if allowance.fetch_sub(count as isize, Relaxed) <= 0 {
            return std::future::pending().await;
        }
        if count == 0 || to.write_all(&buffer[..count]).await.is_err() {
            return;
        }
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.task.abort();
    }
}
