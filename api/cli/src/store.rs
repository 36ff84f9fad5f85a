//! Where the service keeps its state.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Args;
use wakegraph_storage::{SledStore, Store};

#[derive(Args, Clone)]
pub(crate) struct StoreFlags {
    /// Where the graph and the queues are kept [default: ~/.local/share/wakegraph]
    #[arg(long, value_name = "DIR", env = "WAKEGRAPH_DATA_DIR")]
    data_dir: Option<PathBuf>,
}

/// A store that has not been opened. It is shown without any password.
#[derive(Clone)]
pub(crate) enum Location {
    Directory(PathBuf),
}

impl StoreFlags {
    pub(crate) fn location(self) -> Result<Location> {
        Ok(Location::Directory(self.data_dir.map_or_else(default_data_dir, Ok)?))
    }
}

impl Location {
    /// Whether other replicas may use it too, so that this one may have to stand by.
    pub(crate) fn is_shared(&self) -> bool {
        match self {
            Self::Directory(_) => false,
        }
    }

    /// Opens the store for this process alone. For a shared one that means waiting to lead.
    pub(crate) async fn open(&self) -> Result<Arc<dyn Store>> {
        let Self::Directory(dir) = self.clone();
        let store = tokio::task::spawn_blocking(move || SledStore::open(&dir)).await?;
        Ok(Arc::new(store.with_context(|| format!("cannot open the store in {self}"))?))
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Directory(dir) => dir.display().fmt(f),
        }
    }
}

/// Not under the working directory: a start from elsewhere must find the same queues.
fn default_data_dir() -> Result<PathBuf> {
    let data_home = std::env::var_os("XDG_DATA_HOME").map(PathBuf::from);
    let data_home = (data_home.filter(|path| path.is_absolute()))
        .or_else(|| Some(std::env::home_dir()?.join(".local/share")))
        .context("there is no home directory to keep the data in; give --data-dir")?;
    Ok(data_home.join("wakegraph"))
}
