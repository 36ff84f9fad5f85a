//! Rules from files, directories and standard input.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::read::MultiGzDecoder;
use wakegraph_engine::Splitter;
use walkdir::WalkDir;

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
            for document in split(&file, &content(&file)?[..]) {
                documents.push(document?);
            }
        }
    }
    Ok(documents)
}

/// The path itself or, for a directory, what [`list`] gives, which must be something.
pub(crate) fn expand(path: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    if path == "-" || !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let files = list(path, extensions, 1)?;
    ensure!(!files.is_empty(), "{} holds no .{} file", path.display(), extensions.join(" or ."));
    Ok(files)
}

/// The files up to `depth` levels below a directory that have one of these extensions, by name.
/// Hidden files and folders are left out: editors and ConfigMap volumes put their own there.
pub(crate) fn list(path: &Path, extensions: &[&str], depth: usize) -> Result<Vec<PathBuf>> {
    let is_visible = |path: &Path| {
        !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    let walk = WalkDir::new(path).min_depth(1).max_depth(depth).follow_links(depth > 1);
    let mut files = Vec::new();
    for entry in walk.sort_by_file_name().into_iter().filter_entry(|it| is_visible(it.path())) {
        let file = match entry {
            Ok(entry) => entry.into_path(),
            Err(error) if error.loop_ancestor().is_some() => continue,
            // A link that leads nowhere is listed, for its reader to refuse or skip.
            Err(error) => match error.path().filter(|it| error.depth() > 0 && !it.exists()) {
                Some(link) => link.to_owned(),
                None => anyhow::bail!("cannot read {}: {error}", path.display()),
            },
        };
        let extension = file.extension().unwrap_or_default();
        let is_wanted = extensions.iter().any(|it| extension.eq_ignore_ascii_case(it));
        if is_wanted && is_visible(&file) && !file.is_dir() {
            files.push(file);
        }
    }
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

/// The documents of `input`, which is the content of `path`, as they arrive.
pub(crate) fn split<'a>(
    path: &Path,
    input: impl Read + 'a,
) -> impl Iterator<Item = Result<Document>> {
    let file = file_name(path);
    Splitter::<'a>::new(input)
        .map(move |it| it.map(|it| Document::new(&file, it)).map_err(|it| in_file(&file, it)))
}
