//! Reads the input on a thread of its own, a bounded way ahead of what has been sent.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use tokio::sync::mpsc;
use wakegraph_engine::Splitter;

use super::lists;
use crate::bundle::{Document, file_name, in_file};
use crate::rule_files;

const READ_BYTES: usize = 64 << 10;
const READS_AHEAD: usize = 48;
/// Smaller input is in before a bar could be read.
const PROGRESS_BYTES: u64 = 4 << 20;
const EXTENSIONS: &[&str] = &["yaml", "yml", "json", "ndjson", "jsonl", "gz"];

pub(super) struct Reader {
    reads: mpsc::Receiver<Vec<Document>>,
    thread: Option<std::thread::JoinHandle<Result<()>>>,
    progress: ProgressBar,
}

impl Reader {
    /// Fails before anything is read if one of the files is absent.
    pub(super) fn start(paths: &[PathBuf]) -> Result<Self> {
        let mut files = Vec::new();
        for path in paths {
            files.extend(rule_files::expand(path, EXTENSIONS)?);
        }
        let progress = progress_bar(&files)?;
        let (sender, reads) = mpsc::channel(READS_AHEAD);
        let bar = progress.clone();
        // Not a task: the runtime would wait at exit for a read from a silent pipe.
        let thread = std::thread::spawn(move || {
            files.iter().try_for_each(|file| read_file(file, &bar, &sender))
        });
        Ok(Self { reads, thread: Some(thread), progress })
    }

    /// Waits for a document, then takes those that are ready, up to about `limit` bytes. An error
    /// in the input comes after all the documents before it.
    pub(super) async fn next_batch(&mut self, limit: usize) -> Result<Option<Vec<Document>>> {
        let Some(mut batch) = self.reads.recv().await else {
            let ended = self.thread.take().map_or(Ok(Ok(())), |thread| thread.join());
            return ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map(|()| None);
        };
        let size = |documents: &[Document]| documents.iter().map(|d| d.text.len()).sum::<usize>();
        let mut bytes = size(&batch);
        while bytes < limit
            && let Ok(more) = self.reads.try_recv()
        {
            bytes += size(&more);
            batch.extend(more);
        }
        Ok(Some(batch))
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.progress.finish_and_clear();
    }
}

/// It draws only on a terminal.
fn progress_bar(files: &[PathBuf]) -> Result<ProgressBar> {
    let mut total = 0;
    for file in files.iter().filter(|file| *file != Path::new("-")) {
        total +=
            fs::metadata(file).with_context(|| format!("cannot read {}", file.display()))?.len();
    }
    if total < PROGRESS_BYTES {
        return Ok(ProgressBar::hidden());
    }
    let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}, {eta} left")?;
    Ok(ProgressBar::new(total).with_style(style))
}

fn read_file(path: &Path, progress: &ProgressBar, out: &mpsc::Sender<Vec<Document>>) -> Result<()> {
    let file = file_name(path);
    let cannot_read = || format!("cannot read {file}");
    let mut input = open(path, progress).with_context(cannot_read)?;
    let mut splitter = Splitter::default();
    let mut buffer = vec![0; READ_BYTES];
    loop {
        let length = match input.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            read => read.with_context(cannot_read)?,
        };
        let pieces = if length == 0 { splitter.finish() } else { splitter.push(&buffer[..length]) };
        let pieces = pieces.map_err(|error| in_file(&file, error))?;
        let documents: Vec<_> = pieces
            .into_iter()
            .flat_map(|piece| lists::divide(Document::new(&file, piece)))
            .collect();
        send(documents, out)?;
        if length == 0 {
            return Ok(());
        }
    }
}

/// Sends in parts of about one read, so that the channel's bound is a bound in bytes.
fn send(documents: Vec<Document>, out: &mpsc::Sender<Vec<Document>>) -> Result<()> {
    let mut documents = documents.into_iter().peekable();
    while documents.peek().is_some() {
        let (mut part, mut bytes) = (Vec::new(), 0);
        while bytes < READ_BYTES
            && let Some(document) = documents.next()
        {
            bytes += document.text.len();
            part.push(document);
        }
        out.blocking_send(part).ok().context("nothing is being sent any more")?;
    }
    Ok(())
}

fn open(path: &Path, progress: &ProgressBar) -> io::Result<Box<dyn Read>> {
    let input: Box<dyn Read> = if path == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(progress.wrap_read(File::open(path)?))
    };
    rule_files::inflated(input)
}
