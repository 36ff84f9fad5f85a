//! What the real binary makes of untidy and oversized input, by every way in.

#[path = "../support/mod.rs"]
mod support;

mod limits;
mod memory;
mod saved;

use std::io::Write;

use flate2::write::GzEncoder;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
