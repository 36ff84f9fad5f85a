//! Files as parsed documents, with the way back from any field to its line.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow, bail};
use serde::Serialize;
use serde_json::Value;
use wakegraph_engine::{LineIndex, read_values};

use crate::bundle::{Bundle, Document};
use crate::rule_files;

/// The files that `paths` stand for, each once and in order. A directory stands for the YAML and
/// JSON files at any depth below it, less hidden files and folders.
pub(super) fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let (mut files, mut seen) = (Vec::new(), BTreeSet::new());
    for path in paths {
        match path != "-" && path.is_dir() {
            true => files.extend(rule_files::list(path, rule_files::EXTENSIONS, usize::MAX)?),
            false => files.push(path.clone()),
        }
    }
    // A pipe has no canonical path.
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    Ok(files)
}

/// The documents of a file that are not empty.
pub(super) fn read(file: &Path) -> Result<Vec<(Value, SourceLine)>> {
    let mut parsed = Vec::new();
    for document in rule_files::read(&[file.to_owned()])? {
        let values = read_values(&document.text).map_err(|error| {
            anyhow!(Bundle(std::slice::from_ref(&document)).locate(&error.into()))
        })?;
        let source = Arc::new(Source { document, lines: OnceLock::new() });
        let top = SourceLine { source, path: String::new() };
        parsed.extend(values.into_iter().map(|value| (value, top.clone())));
    }
    Ok(parsed)
}

struct Source {
    document: Document,
    /// It takes a second reading, which most documents never need.
    lines: OnceLock<LineIndex>,
}

/// A value in a document.
#[derive(Clone)]
pub(super) struct SourceLine {
    source: Arc<Source>,
    path: String,
}

/// A line of a file.
#[derive(Clone, Serialize)]
pub(super) struct Position {
    pub(super) file: Arc<str>,
    pub(super) line: u64,
}

impl SourceLine {
    /// What is at a path below this, such as `spec.volumes[1].name`.
    pub(super) fn field(&self, path: &str) -> Self {
        let is_joined = self.path.is_empty() || path.is_empty() || path.starts_with('[');
        let path = [&self.path, path].join(if is_joined { "" } else { "." });
        Self { source: Arc::clone(&self.source), path }
    }

    pub(super) fn key(&self, key: &str) -> Self {
        self.field(&LineIndex::child("", key))
    }

    pub(super) fn item(&self, index: usize) -> Self {
        self.field(&format!("[{index}]"))
    }

    /// Where it is written, or else the nearest value around it that is.
    pub(super) fn position(&self) -> Position {
        self.at(self.source.lines.get_or_init(|| LineIndex::of(&self.text())).line(&self.path))
    }

    pub(super) fn error(&self, cause: impl Display) -> anyhow::Error {
        anyhow!("{self}: {cause}")
    }

    /// Refuses a document that says something which the reader has dropped.
    pub(super) fn refuse_losses(&self) -> Result<()> {
        match LineIndex::loss(&self.text()) {
            Some(loss) => bail!("{}: {}", self.at(loss.line.unwrap_or(1)), loss.message),
            None => Ok(()),
        }
    }

    /// `value` as a document to send, so that a refusal leads back to this place.
    pub(super) fn document(&self, value: &Value) -> Document {
        let Position { file, line } = self.position();
        Document { file, line, text: value.to_string().into(), yaml: false, item: None }
    }

    fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.source.document.text)
    }

    fn at(&self, line: u64) -> Position {
        let document = &self.source.document;
        Position { file: Arc::clone(&document.file), line: document.line + line - 1 }
    }
}

impl Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.position().fmt(f)
    }
}

impl Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
