//! Reads the input on a thread of its own, a bounded way ahead of what has been sent.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, mpsc};

use super::lists;
use crate::bundle::{Document, file_name};
use crate::rule_files;

/// How many bytes may be read ahead.
const AHEAD: usize = 3 << 20;
/// Smaller input is in before a bar could be read.
const PROGRESS_BYTES: u64 = 4 << 20;
const EXTENSIONS: &[&str] = &["yaml", "yml", "json", "ndjson", "jsonl", "gz"];

pub(super) struct Reader {
    documents: mpsc::UnboundedReceiver<Document>,
    /// One permit for each byte that may still be read ahead.
    room: Arc<Semaphore>,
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
        let ((sender, documents), room) =
            (mpsc::unbounded_channel(), Arc::new(Semaphore::new(AHEAD)));
        let (bar, permits, runtime) = (progress.clone(), Arc::clone(&room), Handle::current());
        // Not a task: the runtime would wait at exit for a read from a silent pipe.
        let thread = std::thread::spawn(move || {
            for file in &files {
                let cannot_read = || format!("cannot read {}", file_name(file));
                for document in rule_files::split(file, open(file, &bar).with_context(cannot_read)?)
                {
                    for part in lists::divide(document?) {
                        runtime.block_on(permits.acquire_many(weight(&part) as u32))?.forget();
                        sender.send(part).ok().context("nothing is being sent any more")?;
                    }
                }
            }
            Ok(())
        });
        Ok(Self { documents, room, thread: Some(thread), progress })
    }

    /// Waits for a document, then takes those that are ready, up to about `limit` bytes. An error
    /// in the input comes after all the documents before it.
    pub(super) async fn next_batch(&mut self, limit: usize) -> Result<Option<Vec<Document>>> {
        let Some(first) = self.documents.recv().await else {
            let ended = self.thread.take().map_or(Ok(Ok(())), |thread| thread.join());
            return ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map(|()| None);
        };
        let (mut bytes, mut batch) = (weight(&first), vec![first]);
        while bytes < limit
            && let Ok(next) = self.documents.try_recv()
        {
            bytes += weight(&next);
            batch.push(next);
        }
        self.room.add_permits(bytes);
        Ok(Some(batch))
    }
}

/// The permits that a document takes. The largest must fit alone.
fn weight(document: &Document) -> usize {
    document.text.len().min(AHEAD)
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

fn open(path: &Path, progress: &ProgressBar) -> io::Result<Box<dyn Read>> {
    let input: Box<dyn Read> = if path == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(progress.wrap_read(File::open(path)?))
    };
    rule_files::inflated(input)
}
