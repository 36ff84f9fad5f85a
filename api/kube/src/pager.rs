//! Reads a collection as a series of small Lists, whatever the size of the server's pages.

use std::mem::{replace, take};
use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use bytes::Bytes;
use tokio::sync::{OwnedSemaphorePermit, SemaphorePermit};
use tokio::time::{sleep, timeout};
use wakegraph_engine::nested_length;
use wakegraph_service::Feed;

use crate::api::{Api, escape};
use crate::backoff::Backoff;
use crate::body::Body;
use crate::fault::Fault;
use crate::lines::LARGEST_OBJECT;
use crate::session::Session;

const PAGE_ITEMS: usize = 500;
/// A page is cut after the first item that ends beyond this many bytes.
const PIECE: usize = 1 << 20;
const PATIENCE: Duration = Duration::from_secs(60);
const TRIES: u32 = 5;
/// A list that waits this long for its server gives up its room to the lists of other clusters.
const ROOM_PATIENCE: Duration = Duration::from_secs(1);
/// After this much more, it gives up its turn to another list of its own cluster.
const TURN_PATIENCE: Duration = Duration::from_secs(2);

pub(crate) struct Pager {
    /// Shrinks when a large page breaks off, since a server gives each request only a minute.
    limit: AtomicUsize,
}

/// One list in progress.
pub(crate) struct Pages<'a> {
    pager: &'a Pager,
    api: &'a Api,
    path: &'a str,
    /// The page that has been handed out in part.
    rest: Option<(Body, Splitter)>,
    feed: &'a Feed,
    permits: Permits<'a>,
}

/// What a list holds that others wait for.
struct Permits<'a> {
    turn: Option<SemaphorePermit<'a>>,
    request: Option<OwnedSemaphorePermit>,
    read: Option<OwnedSemaphorePermit>,
}

impl Permits<'_> {
    /// Waits for a server, without letting a slow one hold up other lists.
    async fn wait_for<T>(&mut self, server: impl Future<Output = T>) -> T {
        let mut server = pin!(server);
        if let Ok(answer) = timeout(ROOM_PATIENCE, &mut server).await {
            return answer;
        }
        (self.request, self.read) = (None, None);
        if let Ok(answer) = timeout(TURN_PATIENCE, &mut server).await {
            return answer;
        }
        self.turn = None;
        server.await
    }
}

impl Default for Pager {
    fn default() -> Self {
        Self { limit: AtomicUsize::new(PAGE_ITEMS) }
    }
}

impl Pager {
    /// Starts a list, when its turn comes among those of its cluster.
    pub(crate) async fn list<'a>(
        &'a self,
        session: &'a Session,
        feed: &'a Feed,
        path: &'a str,
    ) -> Pages<'a> {
        let permits =
            Permits { turn: session.lists.acquire().await.ok(), request: None, read: None };
        Pages { pager: self, api: &session.api, path, rest: None, feed, permits }
    }

    /// An expired token is a fault like any other. The list starts over, since to go on from the
    /// token that the server offers would mix two moments.
    async fn open(&self, api: &Api, path: &str, token: Option<&str>) -> Result<Body, Fault> {
        let rest = token.map(|token| format!("&continue={}", escape(token))).unwrap_or_default();
        let path = format!("{path}?limit={}{rest}", self.limit.load(Ordering::Relaxed));
        let mut backoff = Backoff::default();
        loop {
            match api.open(&path, PATIENCE).await {
                // A busy server is not helped by being asked for the earlier pages again.
                Err(Fault::Refused { code: 429, retry_after, .. })
                    if token.is_some() && backoff.failures() < TRIES =>
                {
                    sleep(backoff.next(retry_after)).await;
                }
                page => return page,
            }
        }
    }
}

impl Pages<'_> {
    fn api_version(&self) -> String {
        let segments = if self.path.starts_with("/apis/") { 2 } else { 1 };
        Vec::from_iter(self.path.split('/').skip(2).take(segments)).join("/")
    }

    /// The next List, given the `continue` token of the one before. Only the last has no token,
    /// and only it is sure to have a version. Its room is held until the next call.
    pub(crate) async fn next(&mut self, token: Option<&str>) -> Result<Bytes, Fault> {
        self.permits.read = None;
        let (mut body, mut splitter) = match self.rest.take() {
            Some(rest) => rest,
            None => {
                self.permits.request = None;
                self.permits.request = self.feed.room_to_request().await;
                let body = self.permits.wait_for(self.pager.open(self.api, self.path, token)).await;
                (body?, Splitter::new(&self.api_version(), PIECE))
            }
        };
        self.permits.read = self.feed.room_to_read().await;
        match self.permits.wait_for(read_piece(&mut body, &mut splitter)).await {
            Ok(Some(piece)) => {
                self.rest = Some((body, splitter));
                Ok(piece)
            }
            Ok(None) => Ok(splitter.buffer.into()),
            Err(fault) => {
                if splitter.received > PIECE {
                    let limit = &self.pager.limit;
                    limit.store(limit.load(Ordering::Relaxed).div_ceil(8), Ordering::Relaxed);
                }
                Err(fault)
            }
        }
    }
}

/// `None` at the end of the body, whose last List is then in `splitter`.
async fn read_piece(body: &mut Body, splitter: &mut Splitter) -> Result<Option<Bytes>, Fault> {
    loop {
        if let Some(piece) = splitter.piece() {
            return Ok(Some(piece));
        }
        if splitter.buffer.len() > PIECE + LARGEST_OBJECT {
            return Err(Fault::TooLarge(LARGEST_OBJECT));
        }
        let Some(chunk) = body.chunk(PATIENCE).await? else { return Ok(None) };
        splitter.push(&chunk);
    }
}

/// Takes runs of whole items out of a List as it arrives. What remains at the end is the server's
/// own List with its last items, so a body that was cut short never passes for a complete one.
///
/// It only counts brackets. Whoever reads the pieces finds any mistake in them.
#[derive(Default)]
struct Splitter {
    /// The start of each piece. The server's own may come after its items, so this stands in.
    head: String,
    piece_size: usize,
    buffer: Vec<u8>,
    received: usize,
    scanned: usize,
    depth: usize,
    /// Where the string that is being scanned began.
    string: Option<usize>,
    /// The last string of the top level was `items`.
    after_items_key: bool,
    /// Where the first item starts, while the scan is among the items.
    items: Option<usize>,
}

impl Splitter {
    fn new(api_version: &str, piece_size: usize) -> Self {
        let head = format!(
            r#"{{"apiVersion":{},"kind":"List","metadata":{{"continue":"-"}},"items":["#,
            serde_json::Value::from(api_version),
        );
        Self { head, piece_size, ..Self::default() }
    }

    fn push(&mut self, chunk: &[u8]) {
        self.received += chunk.len();
        self.buffer.extend_from_slice(chunk);
    }

    fn piece(&mut self) -> Option<Bytes> {
        // Most pages are small, and need no scan.
        if self.buffer.len() < self.piece_size {
            return None;
        }
        let (start, comma) = self.find_cut()?;
        // The piece takes the large allocation, so a list that waits for room holds little.
        let rest = [&self.buffer[..start], &self.buffer[comma + 1..]].concat();
        let mut piece = replace(&mut self.buffer, rest);
        piece.truncate(comma);
        piece.splice(..start, self.head.bytes());
        piece.extend_from_slice(b"]}");
        self.scanned = start;
        Some(piece.into())
    }

    /// The start of the items, and the first comma between two of them that ends a full piece.
    fn find_cut(&mut self) -> Option<(usize, usize)> {
        loop {
            self.leave_string()?;
            let at = self.scanned;
            let byte = *self.buffer.get(at)?;
            self.scanned += 1;
            match (byte, self.depth, self.items) {
                (b'"', ..) => self.string = Some(self.scanned),
                (b'[', 1, _) if take(&mut self.after_items_key) => {
                    (self.depth, self.items) = (2, Some(self.scanned));
                }
                // An item that has arrived whole is passed at once.
                (b'{', 2, Some(_)) if let Some(length) = nested_length(&self.buffer[at..]) => {
                    self.scanned = at + length;
                }
                (b'[' | b'{', ..) => self.depth += 1,
                (b']' | b'}', 0..=2, _) => {
                    (self.depth, self.items) = (self.depth.saturating_sub(1), None);
                }
                (b']' | b'}', ..) => self.depth -= 1,
                (b',', 2, Some(start)) if at - start >= self.piece_size => {
                    return Some((start, at));
                }
                _ => {}
            }
        }
    }

    /// Scans to the end of the current string, if any. `None` if that has not arrived.
    fn leave_string(&mut self) -> Option<()> {
        while let Some(start) = self.string {
            let Some(offset) = memchr::memchr2(b'"', b'\\', self.buffer.get(self.scanned..)?)
            else {
                self.scanned = self.buffer.len();
                return None;
            };
            let at = self.scanned + offset;
            if self.buffer[at] == b'\\' {
                self.scanned = at + 2;
            } else {
                self.after_items_key = self.depth == 1 && &self.buffer[start..at] == b"items";
                (self.scanned, self.string) = (at + 1, None);
            }
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn only_a_list_whose_server_is_slow_gives_up_its_room() {
        let room = std::sync::Arc::new(tokio::sync::Semaphore::new(2));
        let [request, read] = [(); 2].map(|()| room.clone().try_acquire_owned().ok());
        let mut permits = Permits { turn: None, request, read };
        permits.wait_for(sleep(ROOM_PATIENCE / 2)).await;
        assert_eq!(room.available_permits(), 0);
        let slow = async {
            sleep(ROOM_PATIENCE * 2).await;
            room.available_permits()
        };
        assert_eq!(permits.wait_for(slow).await, 2);
    }

    #[test]
    fn the_pieces_hold_every_item_once_wherever_the_stream_was_cut() {
        let items = json!([{"a": "\\\"],{"}, {"items": [1, 2]}, {"b": "\\"}, {}, {"c": [[], "é"]}]);
        let text = format!(
            r#"{{"other": [1, 2], "note": "items", "items" : {items:#}, "more": [3, 4],
            "metadata": {{"resourceVersion": "7", "items": [5, 6]}}}}"#
        );
        for (chunk_size, piece_size) in (1..40).flat_map(|a| [1, 20, 60].map(|b| (a, b))) {
            let (mut splitter, mut lists) = (Splitter::new("v1", piece_size), Vec::new());
            for chunk in text.as_bytes().chunks(chunk_size) {
                splitter.push(chunk);
                lists.extend(std::iter::from_fn(|| splitter.piece()));
            }
            lists.push(splitter.buffer.into());
            let lists: Vec<Value> =
                lists.iter().map(|list| serde_json::from_slice(list).unwrap()).collect();
            let found = lists.iter().flat_map(|list| list["items"].as_array().unwrap().clone());
            assert_eq!(Value::from_iter(found), items);
            let (last, earlier) = lists.split_last().unwrap();
            assert_eq!(last["metadata"], json!({"resourceVersion": "7", "items": [5, 6]}));
            assert_eq!((&last["other"], &last["more"]), (&json!([1, 2]), &json!([3, 4])));
            assert!(!earlier.is_empty());
            assert!(earlier.iter().all(|list| list["metadata"]["continue"].is_string()));
        }
    }
}
