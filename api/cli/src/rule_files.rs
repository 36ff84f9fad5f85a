//! Rules from files, directories and standard input.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use wakegraph_engine::Splitter;

use crate::bundle::{Document, file_name, in_file};

/// Reads every document, to be applied together so that files may refer to each other.
pub(crate) fn read(paths: &[PathBuf]) -> Result<Vec<Document>> {
    let mut documents = Vec::new();
    for path in paths {
        for file in expand(path, &["yaml", "yml", "json"])? {
            documents.extend(read_file(&file)?);
        }
    }
    Ok(documents)
}

/// The path itself or, for a directory, the files in it that have one of these extensions, by
/// name. Hidden ones are left out: editors and ConfigMap volumes put their own there.
pub(crate) fn expand(path: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    if path == "-" || !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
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
    ensure!(!files.is_empty(), "{} holds no .{} file", path.display(), extensions.join(" or ."));
    files.sort();
    Ok(files)
}

fn read_file(path: &Path) -> Result<Vec<Document>> {
    let file = file_name(path);
    let bytes = if path == "-" {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    } else {
        fs::read(path)
    };
    let bytes = bytes.with_context(|| format!("cannot read {file}"))?;
    let mut splitter = Splitter::default();
    let mut pieces = splitter.push(&bytes).map_err(|error| in_file(&file, error))?;
    pieces.extend(splitter.finish().map_err(|error| in_file(&file, error))?);
    Ok(pieces.into_iter().map(|piece| Document::new(&file, piece)).collect())
}
