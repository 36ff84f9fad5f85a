//! HTTP/1.1 by hand, and a clock that can be put forward.

use std::net::SocketAddr;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::time::{self, Instant};

use crate::harness::PATIENCE;

pub(crate) struct Raw(BufReader<TcpStream>);

impl Raw {
    pub(crate) async fn connect(address: SocketAddr) -> Self {
        Self(BufReader::new(TcpStream::connect(address).await.unwrap()))
    }

    /// Connects, and sends the head of a request such as `GET /` with these further lines.
    pub(crate) async fn ask(address: SocketAddr, request: &str, headers: &[&str]) -> Self {
        let mut raw = Self::connect(address).await;
        let own_host = headers.iter().any(|header| header.starts_with("host:"));
        let lines = headers.iter().chain((!own_host).then_some(&"host: localhost:7420"));
        let lines: String = lines.map(|line| format!("{line}\r\n")).collect();
        raw.send(format!("{request} HTTP/1.1\r\n{lines}\r\n")).await;
        raw
    }

    /// An upload that the service has begun to read.
    pub(crate) async fn upload(address: SocketAddr, length: usize) -> Self {
        let headers = [&format!("content-length: {length}"), "expect: 100-continue"];
        let mut raw = Self::ask(address, "POST /v1/events", &headers).await;
        assert_eq!(raw.reply().await.0, 100);
        raw
    }

    pub(crate) async fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.write_all(bytes.as_ref()).await.unwrap();
    }

    /// The status, and the body if it has a length.
    pub(crate) async fn reply(&mut self) -> (u16, String) {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            assert_ne!(self.0.read_line(&mut head).await.unwrap(), 0, "closed after {head:?}");
        }
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
        self.0.read_exact(&mut body).await.unwrap();
        (head[9..12].parse().unwrap(), String::from_utf8(body).unwrap())
    }

    /// Waits for the service to close the connection, and says how many more bytes came.
    pub(crate) async fn closed(&mut self) -> usize {
        let mut rest = Vec::new();
        self.0.read_to_end(&mut rest).await.ok();
        rest.len()
    }
}

/// Puts the clock of this test's runtime forward, which is that of its server too.
pub(crate) async fn skip(seconds: u64) {
    time::pause();
    time::advance(Duration::from_secs(seconds)).await;
    time::resume();
}

/// Waits with the clock racing, and says how many of its seconds that took.
pub(crate) async fn hurry<T>(future: impl Future<Output = T>) -> (T, u64) {
    let (started, really) = (Instant::now(), std::time::Instant::now());
    let mut future = std::pin::pin!(future);
    loop {
        if let Ok(value) = time::timeout(Duration::from_millis(5), future.as_mut()).await {
            return (value, started.elapsed().as_secs());
        }
        assert!(really.elapsed() < PATIENCE, "it never happened");
        skip(1).await;
    }
}
