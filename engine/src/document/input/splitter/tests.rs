use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Piece, Splitter};

fn piece(line: u64, text: &str, yaml: bool) -> Piece {
    Piece { line, bytes: text.into(), yaml }
}

fn split(bytes: &[u8], chunk: usize) -> Vec<Piece> {
    let mut splitter = Splitter::default();
    let mut pieces: Vec<_> =
        bytes.chunks(chunk).flat_map(|it| splitter.push(it).unwrap()).collect();
    pieces.extend(splitter.finish().unwrap());
    pieces
}

#[test]
fn a_piece_comes_with_the_byte_that_completes_it() {
    let mut splitter = Splitter::default();
    let mut push = |text: &str| splitter.push(text.as_bytes()).unwrap();
    assert_eq!(push("{\n \"a\": \"}\\\"\\\\\"\n"), []);
    assert_eq!(push("}"), [piece(1, "{\n \"a\": \"}\\\"\\\\\"\n}", false)]);
    assert_eq!(push("[1] {}\na: 1\n---"), [piece(3, "[1]", false), piece(3, "{}", false)]);
    assert_eq!(push("\n"), [piece(4, "a: 1\n", true)]);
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
    for bytes in [text.as_bytes(), &little, &big, &little[2..]] {
        for chunk in [1, 2, 3, 7, 1000] {
            assert_eq!(split(bytes, chunk), expected);
        }
    }
}

#[test]
fn a_broken_line_does_not_hold_back_a_stream() {
    for broken in ["{\"a\": \"cut\n{}\n", "{\"a\": 1\n{}\n", "{\"a\" 1}\n"] {
        let pieces = Splitter::default().push(format!("{{}}\n{broken}[]").as_bytes()).unwrap();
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
    let mut splitter = Splitter::default();
    assert_eq!(splitter.push(b"{}\n{\n\xff}").unwrap(), [piece(1, "{}", false)]);
    assert_eq!(
        splitter.finish().unwrap_err().to_string(),
        "line 3: not valid UTF-8; save the file as UTF-8 or UTF-16"
    );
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
