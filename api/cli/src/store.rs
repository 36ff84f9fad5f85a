//! Where the service keeps its state.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Args;
use wakegraph_storage::{Database, PostgresStore, SledStore, Store};

/// The first that is set wins. There is no such flag, since anyone can read a command line.
const PASSWORD_VARIABLES: [&str; 2] = ["WAKEGRAPH_STORE_PASSWORD", "PGPASSWORD"];

#[derive(Args, Clone)]
pub(crate) struct StoreFlags {
    /// Where the graph and the queues are kept [default: wakegraph in XDG_DATA_HOME or ~/.local/share]
    #[arg(long, value_name = "DIR", env = "WAKEGRAPH_DATA_DIR")]
    data_dir: Option<PathBuf>,
    /// Keep them in PostgreSQL instead: postgres://USER@HOST:PORT/DATABASE
    // Text, because clap would quote a value that fails to parse.
    #[arg(long, value_name = "URL", env = "WAKEGRAPH_STORE", hide_env_values = true)]
    #[arg(conflicts_with = "data_dir")]
    store: Option<String>,
    /// Which of the database's stores [default: default]
    #[arg(long, value_name = "NAME", env = "WAKEGRAPH_STORE_NAME")]
    #[arg(requires = "store", conflicts_with = "data_dir")]
    store_name: Option<String>,
    /// A file with the database's password, in place of WAKEGRAPH_STORE_PASSWORD or PGPASSWORD
    #[arg(long, value_name = "FILE", env = "WAKEGRAPH_STORE_PASSWORD_FILE")]
    #[arg(requires = "store", conflicts_with = "data_dir")]
    store_password_file: Option<PathBuf>,
}

/// A store that has not been opened. It is shown without any password.
#[derive(Clone)]
pub(crate) enum Location {
    Directory(PathBuf),
    Postgres(Box<Database>),
}

impl StoreFlags {
    pub(crate) fn location(self) -> Result<Location> {
        let Some(url) = self.store else {
            return Ok(Location::Directory(self.data_dir.map_or_else(default_data_dir, Ok)?));
        };
        let database = Database::new(&url, self.store_name.as_deref().unwrap_or("default"))?;
        let variable = |name| std::env::var(name).ok().filter(|password| !password.is_empty());
        let password = PASSWORD_VARIABLES.into_iter().find_map(variable);
        Ok(Location::Postgres(Box::new(match (self.store_password_file, password) {
            (Some(file), _) => database.password_file(file),
            (None, Some(password)) => database.password(password),
            (None, None) => database,
        })))
    }
}

impl Location {
    /// Whether other replicas may use it too, so that this one may have to stand by.
    pub(crate) fn is_shared(&self) -> bool {
        matches!(self, Self::Postgres(_))
    }

    /// Opens the store for this process alone. For a shared one that means waiting to lead, through
    /// any outage; the wait may be cancelled.
    pub(crate) async fn open(&self) -> Result<Arc<dyn Store>> {
        match self {
            Self::Directory(dir) => self.opened(open_directory(dir).await?),
            Self::Postgres(database) => self.opened(PostgresStore::lead(database).await),
        }
    }

    /// Like [`open`](Self::open), but fails while the store is in use or out of reach.
    pub(crate) async fn claim(&self) -> Result<Arc<dyn Store>> {
        match self {
            Self::Directory(_) => self.open().await,
            Self::Postgres(database) => self.opened(PostgresStore::claim(database).await),
        }
    }

    fn opened(&self, store: Opened<impl Store + 'static>) -> Result<Arc<dyn Store>> {
        Ok(Arc::new(store.with_context(|| format!("cannot open the store in {self}"))?))
    }
}

type Opened<S> = Result<S, wakegraph_storage::Error>;

async fn open_directory(dir: &Path) -> Result<Opened<SledStore>> {
    let dir = dir.to_owned();
    Ok(tokio::task::spawn_blocking(move || SledStore::open(&dir)).await?)
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Directory(dir) => dir.display().fmt(f),
            Self::Postgres(database) => database.fmt(f),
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
