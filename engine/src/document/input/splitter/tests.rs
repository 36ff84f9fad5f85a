use std::io::{self, Read};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Piece, Splitter};

fn piece(line: u64, text: &str, yaml: bool) -> Piece {
    Piece { line, bytes: text.into(), yaml }
}

/// Gives at most so many bytes for each read.
struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(self.1 as u64).read(buffer)
    }
}

/// A stream that has nothing more to give yet.
struct Silent;

impl Read for Silent {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::ErrorKind::WouldBlock.into())
    }
}

fn split(bytes: &[u8], chunk: usize) -> Vec<Piece> {
    Splitter::new(Trickle(bytes, chunk)).map(Result::unwrap).collect()
}

/// The pieces that come before the stream has to be waited for.
fn ready(text: &str) -> Vec<Piece> {
    Splitter::new(text.as_bytes().chain(Silent)).map_while(Result::ok).collect()
}

#[test]
fn a_piece_comes_with_the_byte_that_completes_it() {
    let json = "{\n \"a\": \"}\\\"\\\\\"\n}";
    assert_eq!(ready(&json[..json.len() - 1]), []);
    assert_eq!(ready(json), [piece(1, json, false)]);
    assert_eq!(ready("[1] {}\na: 1\n---"), [piece(1, "[1]", false), piece(1, "{}", false)]);
    assert_eq!(ready("a: 1\n---\n"), [piece(1, "a: 1\n", true)]);
}

#[test]
fn documents_are_cut_alike_in_any_encoding_and_chunks() {
    let text = "\u{feff}%YAML 1.2\n---\n# only a comment\n---\n  a: 😀\n  b: |\n   ---\n\
                \u{feff}--- {c: '{'}\r\n...\n{\"d\": 1}\n---\n----: 1";
    let expected = [
        piece(5, "  a: 😀\n  b: |\n   ---\n", true),
        piece(8, " {c: '{'}\r\n", true),
        piece(10, "{\"d\": 1}", false),
        piece(12, "----: 1", true),
    ];
    let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [text.as_bytes(), &little, &big] {
        for chunk in [1, 2, 3, 7, 1000] {
            assert_eq!(split(bytes, chunk), expected);
        }
    }
}

#[test]
fn a_broken_line_does_not_hold_back_a_stream() {
    for broken in ["{\"a\": \"cut\n{}\n", "{\"a\": 1\n{}\n", "{\"a\" 1}\n"] {
        let pieces = ready(&format!("{{}}\n{broken}[]"));
        assert_eq!((pieces[1].line, pieces[1].yaml), (2, true), "{broken}");
        assert_eq!(pieces.last().unwrap().bytes, b"[]");
    }
}

#[test]
fn a_truncated_value_is_handed_on_at_the_end() {
    assert_eq!(split(b"{}\n{\"a\":", 3), [piece(1, "{}", false), piece(2, "{\"a\":", true)]);
}

#[test]
fn bad_text_is_reported_after_the_pieces_before_it() {
    let mut splitter = Splitter::new(&b"{}\n{\n\xff}\n---\n{}"[..]);
    assert_eq!(splitter.next(), Some(Ok(piece(1, "{}", false))));
    let error = splitter.next().unwrap().unwrap_err();
    assert!(error.to_string().starts_with("line 3: not valid UTF-8"), "{error}");
    assert_eq!(splitter.next(), None);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn pieces_do_not_depend_on_where_chunks_end(
        text in r#"(---|\.\.\.|%TAG|\{\}|[-{}\[\]"'\\#:,aé \n\r\x{feff}]){0,40}"#,
        chunk in 1..5usize,
    ) {
        prop_assert_eq!(split(text.as_bytes(), chunk), split(text.as_bytes(), 1000));
    }
}
