//! Rules from files, directories and standard input.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::read::MultiGzDecoder;
use wakegraph_engine::Splitter;

use crate::bundle::{Document, file_name, in_file};

/// Those of the files that are read from a directory of rules.
pub(crate) const EXTENSIONS: &[&str] = &["yaml", "yml", "json"];
/// The largest file, in bytes, once it is inflated.
const MAX_FILE: usize = 64 << 20;
/// The first byte of a gzip file, and of no JSON or YAML.
const GZIP: u8 = 0x1f;

/// Reads every document, to be applied together so that files may refer to each other.
pub(crate) fn read(paths: &[PathBuf]) -> Result<Vec<Document>> {
    let mut documents = Vec::new();
    for path in paths {
        for file in expand(path, EXTENSIONS)? {
            documents.extend(read_file(&file)?);
        }
    }
    Ok(documents)
}

/// The path itself or, for a directory, what [`list`] gives, which must be something.
pub(crate) fn expand(path: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    if path == "-" || !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let files = list(path, extensions)?;
    ensure!(!files.is_empty(), "{} holds no .{} file", path.display(), extensions.join(" or ."));
    Ok(files)
}

/// The files in a directory that have one of these extensions, by name. Hidden ones are left out:
/// editors and ConfigMap volumes put their own there.
pub(crate) fn list(path: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let cannot_read = || format!("cannot read {}", path.display());
    let mut files = Vec::new();
    for entry in fs::read_dir(path).with_context(cannot_read)? {
        let entry = entry.with_context(cannot_read)?;
        let file = entry.path();
        let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        let extension = file.extension().unwrap_or_default();
        if !hidden && !file.is_dir() && extensions.iter().any(|e| extension.eq_ignore_ascii_case(e))
        {
            files.push(file);
        }
    }
    files.sort();
    Ok(files)
}

/// The content of `input`, which may be gzipped.
pub(crate) fn inflated(input: Box<dyn Read>) -> io::Result<Box<dyn Read>> {
    let mut input = BufReader::new(input);
    if input.fill_buf()?.first() == Some(&GZIP) {
        return Ok(Box::new(MultiGzDecoder::new(input)));
    }
    Ok(Box::new(input))
}

/// At most one byte more than a file may have.
fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let input: Box<dyn Read> =
        if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    inflated(input)?.take(MAX_FILE as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The whole of a file, inflated.
pub(crate) fn content(path: &Path) -> Result<Vec<u8>> {
    let file = file_name(path);
    let bytes = read_bytes(path).with_context(|| format!("cannot read {file}"))?;
    ensure!(bytes.len() <= MAX_FILE, "{file} is larger than the limit of {} MiB", MAX_FILE >> 20);
    Ok(bytes)
}

fn read_file(path: &Path) -> Result<Vec<Document>> {
    let (file, bytes) = (file_name(path), content(path)?);
    let mut splitter = Splitter::default();
    let mut pieces = splitter.push(&bytes).map_err(|error| in_file(&file, error))?;
    pieces.extend(splitter.finish().map_err(|error| in_file(&file, error))?);
    Ok(pieces.into_iter().map(|piece| Document::new(&file, piece)).collect())
}
