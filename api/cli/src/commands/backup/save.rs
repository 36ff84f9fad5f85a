//! `wakegraph backup`

use std::fs::{self, File};
use std::io::{self, IsTerminal, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use futures_util::TryStreamExt;
use indicatif::HumanBytes;
use wakegraph_client::Client;
use wakegraph_storage::backup;

use crate::output;
use crate::running::stop_on_signal;

#[derive(Args)]
pub(crate) struct Save {
    /// Where to save it; `-` is standard output. An existing file is replaced only by a whole backup
    file: PathBuf,
}

impl Save {
    pub(crate) async fn run(self, client: &Client) -> Result<()> {
        if self.file == Path::new("-") {
            return print(client).await;
        }
        let failed = || format!("cannot save the backup as {}", self.file.display());
        let size = save(client, &self.file).await.with_context(failed)?;
        output::line(format_args!("saved {} ({})", self.file.display(), HumanBytes(size)))
    }
}

async fn save(client: &Client, path: &Path) -> Result<u64> {
    // A link is followed, not replaced.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    ensure!(fs::metadata(&path).map_or(true, |it| it.is_file()), "it is not a regular file");
    let directory = path.parent().context("it is not a file's name")?;
    // A signal would otherwise leave the temporary file behind.
    let stop = stop_on_signal()?;
    // It has mode 0600.
    let mut partial = tempfile::Builder::new().prefix(".wakegraph-").tempfile_in(directory)?;
    let fetched = stop.run_until_cancelled(fetch(client, partial.as_file_mut())).await;
    let size = fetched.context("interrupted")??;
    partial.as_file().sync_all()?;
    partial.persist(&path).map_err(|failure| failure.error)?;
    File::open(directory)?.sync_all()?;
    Ok(size)
}

async fn print(client: &Client) -> Result<()> {
    let mut stdout = io::stdout();
    ensure!(!stdout.is_terminal(), "a backup is not text; redirect it, or name a file");
    let mut file = tempfile::tempfile().context("cannot make a temporary file")?;
    fetch(client, &mut file).await?;
    file.rewind()?;
    let copied = io::copy(&mut file, &mut stdout).and_then(|_| stdout.flush());
    copied.context("cannot write to standard output")
}

/// Downloads into an empty file, checks what is then in it, and gives its size.
async fn fetch(client: &Client, file: &mut File) -> Result<u64> {
    let mut chunks = client.backup().await?;
    while let Some(chunk) = chunks.try_next().await? {
        file.write_all(&chunk)?;
    }
    file.rewind()?;
    backup::verify(&*file)?;
    Ok(file.stream_position()?)
}
