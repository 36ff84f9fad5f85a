//! `wakegraph restore`

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use tokio::task::spawn_blocking;
use wakegraph_storage::backup;

use crate::output;
use crate::store::StoreFlags;

#[derive(Args)]
pub(crate) struct Restore {
    /// What `wakegraph backup` saved; `-` is standard input
    file: PathBuf,
    #[command(flatten)]
    store: StoreFlags,
}

impl Restore {
    pub(crate) async fn run(self) -> Result<()> {
        let (name, location) = (self.file.display(), self.store.location()?);
        // Before the store is opened, so that a bad backup leaves no empty one to be served.
        let file = verified(&self.file).with_context(|| format!("cannot restore {name}"))?;
        let store = location.claim().await?;
        let restored = spawn_blocking(move || backup::restore(file, &*store)).await?;
        restored.with_context(|| format!("cannot restore {name} into {location}"))?;
        output::line(format_args!("restored {name} into {location}"))
    }
}

fn verified(path: &Path) -> Result<File> {
    let mut file = if path == Path::new("-") { keep(io::stdin())? } else { File::open(path)? };
    if !file.metadata()?.is_file() {
        file = keep(file)?;
    }
    backup::verify(&file)?;
    file.rewind()?;
    Ok(file)
}

/// Copies a pipe, which cannot be read twice.
fn keep(mut pipe: impl Read) -> Result<File> {
    let mut file = tempfile::tempfile().context("cannot make a temporary file")?;
    io::copy(&mut pipe, &mut file)?;
    file.rewind()?;
    Ok(file)
}
