//! A PostgreSQL to measure on, and the stores that a benchmark makes in it.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use clap::Args;
use tempfile::TempDir;
use tokio_postgres::{NoTls, SimpleQueryMessage};

use crate::service::{root, scratch};

#[derive(Args)]
pub(crate) struct Choice {
    /// A database that takes connections without TLS, with the password in the URL. Without this,
    /// `.ci/local-postgres` starts a server in --dir
    #[arg(long, value_name = "URL")]
    store: Option<String>,
}

pub(crate) struct Postgres {
    url: String,
    /// A store that nothing else uses.
    name: String,
    /// Of a server that was started here, and is stopped on drop.
    dir: Option<TempDir>,
}

impl Choice {
    /// Starts a server unless one was named, and says which it is.
    pub(crate) async fn start(&self, parent: &Path) -> Result<Postgres> {
        let name = format!("bench_{}", SystemTime::UNIX_EPOCH.elapsed()?.as_millis());
        let mut postgres =
            Postgres { url: self.store.clone().unwrap_or_default(), name, dir: None };
        let mut place = "";
        if self.store.is_none() {
            postgres.dir = Some(scratch(parent)?);
            postgres.url = postgres.control("up")?;
            place = " on the same machine, over TLS, with its default settings";
        }
        let version = postgres.ask("SHOW server_version").await?.unwrap_or_default();
        println!("PostgreSQL {version}{place}.");
        Ok(postgres)
    }
}

impl Postgres {
    /// The variables that put a service on this benchmark's store.
    pub(crate) fn variables(&self) -> [(&'static str, &str); 2] {
        [("WAKEGRAPH_STORE", &self.url), ("WAKEGRAPH_STORE_NAME", &self.name)]
    }

    pub(crate) fn is_own(&self) -> bool {
        self.dir.is_some()
    }

    /// Runs a subcommand of `.ci/local-postgres`.
    pub(crate) fn control(&self, action: &str) -> Result<String> {
        let dir = self.dir.as_ref().context("the server was not started here")?;
        let mut script = Command::new(root().join(".ci/local-postgres"));
        let ended = script.arg(action).arg(dir.path()).stderr(Stdio::inherit()).output()?;
        ensure!(ended.status.success(), "`.ci/local-postgres {action}` failed");
        Ok(String::from_utf8(ended.stdout)?.trim().to_owned())
    }

    /// The store's table and index, in MiB. The write-ahead log is left out.
    pub(crate) async fn size(&self) -> Result<f64> {
        let sql = format!("SELECT pg_total_relation_size('wakegraph_{}.records')", self.name);
        Ok(self.ask(&sql).await?.unwrap_or_default().parse::<f64>()? / f64::from(1 << 20))
    }

    pub(crate) async fn remove_store(&self) -> Result<()> {
        self.ask(&format!("DROP SCHEMA IF EXISTS wakegraph_{} CASCADE", self.name)).await.map(drop)
    }

    async fn ask(&self, sql: &str) -> Result<Option<String>> {
        let connected = tokio_postgres::connect(&self.url, NoTls).await;
        let (client, connection) = connected.context("cannot connect to PostgreSQL")?;
        tokio::spawn(connection);
        Ok(client.simple_query(sql).await?.into_iter().find_map(|message| match message {
            SimpleQueryMessage::Row(row) => row.get(0).map(str::to_owned),
            _ => None,
        }))
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        if self.is_own() {
            self.control("stop").ok();
        }
    }
}
