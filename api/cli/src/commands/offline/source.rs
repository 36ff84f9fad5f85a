//! Files as parsed documents, with the way back from any field to its line.

mod outline;

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, bail};
use serde::Serialize;
use serde_json::Value;
use wakegraph_engine::read_values;

use self::outline::Outline;
use crate::bundle::{Bundle, Document};
use crate::rule_files;

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

/// The files that `paths` stand for, each once and in order. A directory stands for the YAML and
/// JSON files at any depth below it, less hidden files and folders.
pub(super) fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let (mut files, mut seen) = (Vec::new(), BTreeSet::new());
    let mut pending: Vec<PathBuf> = paths.iter().rev().cloned().collect();
    while let Some(path) = pending.pop() {
        // This also ends a loop of symbolic links. A pipe has no canonical path.
        if !seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
            continue;
        }
        if path == Path::new("-") || !path.is_dir() {
            files.push(path);
            continue;
        }
        let entries = fs::read_dir(&path).and_then(|it| it.map(|it| Ok(it?.path())).collect());
        let mut entries: Vec<PathBuf> =
            entries.with_context(|| format!("cannot read {}", path.display()))?;
        entries.retain(|entry| is_wanted(entry));
        entries.sort();
        pending.extend(entries.into_iter().rev());
    }
    Ok(files)
}

fn is_wanted(entry: &Path) -> bool {
    let is_hidden = entry.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
    let extension = entry.extension().unwrap_or_default();
    !is_hidden && (entry.is_dir() || EXTENSIONS.iter().any(|it| extension.eq_ignore_ascii_case(it)))
}

/// The documents of a file that are not empty.
pub(super) fn read(file: &Path) -> Result<Vec<(Value, Place)>> {
    let mut parsed = Vec::new();
    for document in rule_files::read(&[file.to_owned()])? {
        let values = read_values(&document.text).map_err(|error| {
            anyhow!(Bundle(std::slice::from_ref(&document)).locate(&error.to_string()))
        })?;
        let source = Arc::new(Source { document, outline: OnceLock::new() });
        let top = Place { source, path: String::new() };
        parsed.extend(values.into_iter().map(|value| (value, top.clone())));
    }
    Ok(parsed)
}

struct Source {
    document: Document,
    /// It takes a second reading, which most documents never need.
    outline: OnceLock<Outline>,
}

/// A value in a document.
#[derive(Clone)]
pub(super) struct Place {
    source: Arc<Source>,
    path: String,
}

/// A line of a file.
#[derive(Clone, Serialize)]
pub(super) struct Position {
    pub(super) file: Arc<str>,
    pub(super) line: u64,
}

impl Place {
    /// What is at a path below this, such as `spec.volumes[1].name`.
    pub(super) fn field(&self, path: &str) -> Self {
        let is_joined = self.path.is_empty() || path.is_empty() || path.starts_with('[');
        let path = [&self.path, path].join(if is_joined { "" } else { "." });
        Self { source: Arc::clone(&self.source), path }
    }

    pub(super) fn key(&self, key: &str) -> Self {
        self.field(&outline::child("", key))
    }

    pub(super) fn item(&self, index: usize) -> Self {
        self.field(&format!("[{index}]"))
    }

    /// Where it is written, or else the nearest value around it that is.
    pub(super) fn position(&self) -> Position {
        self.at(self.outline().line(&self.path))
    }

    pub(super) fn error(&self, cause: impl Display) -> anyhow::Error {
        anyhow!("{self}: {cause}")
    }

    /// Refuses a document that says something which the reader has dropped.
    pub(super) fn refuse_losses(&self) -> Result<()> {
        match &self.outline().loss {
            Some((line, cause)) => bail!("{}: {cause}", self.at(*line)),
            None => Ok(()),
        }
    }

    /// `value` as a document to send, so that a refusal leads back to this place.
    pub(super) fn document(&self, value: &Value) -> Document {
        let Position { file, line } = self.position();
        Document { file, line, text: value.to_string().into(), yaml: false, item: None }
    }

    fn outline(&self) -> &Outline {
        let Source { document, outline } = &*self.source;
        outline.get_or_init(|| Outline::of(&String::from_utf8_lossy(&document.text)))
    }

    fn at(&self, line: u64) -> Position {
        let document = &self.source.document;
        Position { file: Arc::clone(&document.file), line: document.line + line - 1 }
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.position().fmt(f)
    }
}

impl Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
