//! Documents from any number of files as one request body, and the way back from its lines.

use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use wakegraph_engine::{Piece, RuleChange, Rules, newlines};
use wakegraph_protocol::Diagnostic;

/// One JSON value or YAML document, and where it came from.
pub(crate) struct Document {
    pub(crate) file: Arc<str>,
    /// The line of the file on which `text` starts.
    pub(crate) line: u64,
    pub(crate) text: Vec<u8>,
    pub(crate) yaml: bool,
    /// Its place in the List that it was cut from, counting from 1.
    pub(crate) item: Option<u64>,
}

impl Document {
    pub(crate) fn new(file: &Arc<str>, piece: Piece) -> Self {
        let Piece { line, bytes: text, yaml, .. } = piece;
        Self { file: Arc::clone(file), line, text, yaml, item: None }
    }
}

/// Documents that travel together. JSON among YAML is sent as YAML, of which it is a part.
#[derive(Clone, Copy)]
pub(crate) struct Bundle<'a>(pub(crate) &'a [Document]);

impl<'a> Bundle<'a> {
    /// Its rules over the built-in ones, with no service. A mistake names its file and line.
    pub(crate) fn compile(&self, base: &Rules) -> anyhow::Result<RuleChange> {
        let change = base.apply(&self.body());
        change.map_err(|error| anyhow::anyhow!(self.locate(&error.into())))
    }

    /// A lone document is sent exactly as it was read.
    pub(crate) fn body(self) -> Bytes {
        let parts: Vec<&[u8]> = self.parts().flat_map(|(joint, it)| [joint, &it.text]).collect();
        parts.concat().into()
    }

    /// Words a mistake or a warning in the body as one about a line of a file.
    pub(crate) fn locate(self, diagnostic: &Diagnostic) -> String {
        let Some((document, line)) = diagnostic.line.and_then(|line| self.place(line)) else {
            return diagnostic.to_string();
        };
        let first = diagnostic.first_line.and_then(|line| self.place(line));
        let first = first.map(|(document, line)| format!(", first at {}:{line}", document.file));
        let mut within = Diagnostic::from(diagnostic.message.clone() + &first.unwrap_or_default());
        (within.line, within.item) = (Some(line), document.item.or(diagnostic.item));
        in_file(&document.file, within).to_string()
    }

    /// The document and the line of its file that are behind a line of the body.
    fn place(self, line: u64) -> Option<(&'a Document, u64)> {
        let (mut start, mut found) = (1, None);
        for (joint, document) in self.parts() {
            start += newlines(joint);
            let Some(offset) = line.checked_sub(start) else { break };
            let length = newlines(&document.text);
            found = Some((document, document.line + offset.min(length)));
            start += length;
        }
        found
    }

    /// Each document, with what must stand before it. A spare line break could join a YAML string.
    fn parts(self) -> impl Iterator<Item = (&'static [u8], &'a Document)> {
        let yaml = self.0.iter().any(|document| document.yaml);
        let joints = self.0.iter().map(move |previous| match (yaml, previous.text.last()) {
            (false, _) => "\n",
            (true, Some(b'\n' | b'\r')) => "---\n",
            (true, _) => "\n---\n",
        });
        std::iter::once("").chain(joints).map(str::as_bytes).zip(self.0)
    }
}

/// What a file, or `-` for standard input, is called in messages.
pub(crate) fn file_name(path: &Path) -> Arc<str> {
    if path == "-" { "<stdin>".into() } else { path.to_string_lossy().into() }
}

/// Puts the file's name to a message about that file alone.
pub(crate) fn in_file(file: &str, mistake: impl Into<Diagnostic>) -> anyhow::Error {
    let mut mistake = mistake.into();
    match mistake.line.take() {
        Some(line) => anyhow::anyhow!("{file}:{line}: {mistake}"),
        None => anyhow::anyhow!("{file}: {mistake}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_of_a_body_leads_back_to_its_file() {
        for yaml in [false, true] {
            let documents = [("a", 1, "a:1\na:2\n"), ("a", 9, "a:9"), ("b", 4, "b:4\n\nb:6")].map(
                |(file, line, text)| Document {
                    file: file.into(),
                    line,
                    text: text.into(),
                    yaml,
                    item: None,
                },
            );
            let bundle = Bundle(&documents);
            let body = String::from_utf8(bundle.body().into()).unwrap();
            let marked: Vec<_> =
                body.lines().zip(1..).filter(|(text, _)| text.contains(':')).collect();
            assert_eq!(marked.len(), 5);
            for (text, line) in marked {
                let mut mistake = Diagnostic::from("bad".to_owned());
                mistake.line = Some(line);
                assert_eq!(bundle.locate(&mistake), format!("{text}: bad"));
            }
        }
    }
}
