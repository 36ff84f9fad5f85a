//! The event stream and its splitter.

use proptest::prelude::*;
use std::collections::VecDeque;
use std::io::{self, Read};

use wakegraph_engine::{Event, InputError, Piece, Rules, Scope, Splitter, StatusCache};

use crate::mutation::{Input, mutated};
use crate::{assert_placed, check, preparer};

const STREAMS: &[&str] = &[
    r#"{"type":"ADDED","object":{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a","labels":{"v":1.10}}}}
{"type":"BOOKMARK","object":{"kind":"Pod","metadata":{"resourceVersion":"7"}}}
{"type":"DELETED","object":{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"}}}
"#,
    r#"{"apiVersion": "v1", "kind": "PodList", "metadata": {"resourceVersion": "9"}, "items": [
  {"metadata": {"name": "a", "managedFields": [{}]}, "spec": {"nodeName": "n", "ratio": 0.5}},
  {"metadata": {"name": "b\"}", "ownerReferences": [{"kind": "Job", "name": "j"}]}}
]}"#,
    "---\n# Source: a.yaml\napiVersion: v1\nkind: Service\nmetadata:\n  name: web\n  labels: &a\n    \
     v: 1.10\nspec:\n  selector: {<<: *a, tier: 0755}\n...\n---\napiVersion: v1\nkind: Secret\n\
     metadata: {name: 7}\nstringData:\n  key: |\n    a\n    b\n",
    "[{apiVersion: v1, kind: Node, metadata: {name: n}}]\r\n--- {\"type\": \"BOOKMARK\"}\r\n\
     \u{feff}- apiVersion: v1\r\n  kind: Pod\r\n  metadata:\r\n    name: 'é'\r\n",
];

fn read(bytes: &[u8]) -> Result<Vec<Event>, InputError> {
    preparer(&Rules::builtin()).events("default", bytes)
}

/// All that the events hold.
fn shown(events: &[Event]) -> String {
    format!("{events:?}")
}

fn split<'a>(chunks: impl Iterator<Item = &'a [u8]>) -> (Vec<Piece>, Option<InputError>) {
    let mut error = None;
    let pieces = Splitter::new(Chunks(chunks.collect()));
    (pieces.map_while(|piece| piece.map_err(|it| error = Some(it)).ok()).collect(), error)
}

/// Gives at most one chunk for each read.
struct Chunks<'a>(VecDeque<&'a [u8]>);

impl Read for Chunks<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.pop_front_if(|chunk| chunk.is_empty());
        self.0.front_mut().map_or(Ok(0), |chunk| chunk.read(buffer))
    }
}

#[test]
fn every_seed_is_valid() {
    STREAMS.iter().for_each(|stream| assert_eq!(read(stream.as_bytes()).unwrap().len(), 2));
}

#[test]
fn a_body_is_refused_at_one_of_its_lines_or_gives_bodies_that_read_back_the_same() {
    check(mutated(STREAMS), |Input(bytes)| match read(bytes) {
        Err(error) => assert_placed(&error.to_string(), bytes),
        Ok(events) => {
            for body in events.iter().filter_map(Event::body) {
                let again = read(&body).unwrap();
                assert_eq!(again.len(), 1);
                // A digest that is sent is a value like any other.
                if !String::from_utf8_lossy(&body).contains("blake3:") {
                    assert_eq!(again[0].body(), Some(body));
                }
            }
        }
    });
}

#[test]
fn snapshots_and_watches_take_any_bytes() {
    let scope = Scope::new("default", "Pod".parse().unwrap(), None);
    check(mutated(&STREAMS[..2]), |Input(bytes)| {
        let preparer = preparer(&Rules::builtin());
        let listed = preparer.list(&scope, bytes).map(|it| it.events);
        let mut cache = StatusCache::default();
        let paged = preparer.watched_page(&scope, bytes, &mut cache).map(|it| it.events);
        for event in [listed, paged].into_iter().flatten().flatten() {
            assert_eq!(event.object().group_kind(), scope.kind);
        }
        let watch =
            |cache| preparer.watched_events(&scope, &[bytes], cache).ok().map(|it| it.version);
        assert_eq!(watch(Some(&mut cache)), watch(None));
    });
}

#[test]
fn a_stream_is_cut_alike_in_any_chunks() {
    check((mutated(STREAMS), 1..40usize, any::<bool>()), |(Input(bytes), size, wide)| {
        let wide = wide.then(|| format!("\u{feff}{}", String::from_utf8_lossy(bytes)));
        let wide: Option<Vec<u8>> =
            wide.map(|text| text.encode_utf16().flat_map(u16::to_le_bytes).collect());
        let bytes = wide.as_ref().unwrap_or(bytes);
        assert_eq!(split(bytes.chunks(*size)), split([&bytes[..]].into_iter()));
    });
}

#[test]
fn a_valid_body_gives_the_same_events_in_pieces() {
    check(mutated(STREAMS), |Input(bytes)| {
        let Ok(whole) = read(bytes) else { return };
        let (pieces, error) = split(bytes.chunks(16));
        assert_eq!(error, None);
        let events: Vec<_> = pieces.iter().flat_map(|it| read(&it.bytes).unwrap()).collect();
        assert_eq!(shown(&events), shown(&whole));
    });
}
