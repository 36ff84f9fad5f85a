//! Opens the samples of the store's formats.
//!
//! The service runs in this process, because only a watch has a position.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;
use wakegraph_engine::Position;
use wakegraph_service::{Feed, Options, Service};
use wakegraph_storage::SledStore;

use crate::backups::{restore, succeeds};
use crate::refusals::files;
use crate::support::Api;

pub(crate) fn sample(format: u32, name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/faults/format-{format}/{name}"))
}

pub(crate) fn copy_of_the_store(format: u32) -> TempDir {
    let (home, sample) = (tempfile::tempdir().unwrap(), sample(format, "store"));
    for (path, content) in files(&sample) {
        let copy = home.path().join(path.strip_prefix(&sample).unwrap());
        content.map_or_else(|| fs::create_dir_all(&copy), |it| fs::write(&copy, it)).unwrap();
    }
    home
}

pub(crate) fn restored_backup(format: u32) -> TempDir {
    let home = tempfile::tempdir().unwrap();
    succeeds(restore(&sample(format, "backup"), home.path()));
    home
}

pub(crate) struct Running {
    pub(crate) api: Api,
    /// That of the ConfigMaps.
    pub(crate) feed: Feed,
    pub(crate) service: Service,
    pub(crate) store: Arc<SledStore>,
    pub(crate) runtime: Runtime,
}

impl Running {
    pub(crate) fn start(dir: &Path) -> Self {
        let (runtime, store) = (Runtime::new().unwrap(), Arc::new(SledStore::open(dir).unwrap()));
        let service = runtime.block_on(Service::start(store.clone(), Options::default())).unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let api = Api::new(format!("http://{}", listener.local_addr().unwrap()));
        runtime.spawn(wakegraph_server::serve(service.clone(), listener, CancellationToken::new()));
        let cluster = runtime.block_on(async { service.watch_cluster("default").unwrap() });
        let feed = cluster.feed("ConfigMap".parse().unwrap(), None);
        Self { api, feed, service, store, runtime }
    }

    pub(crate) fn position(&self) -> Option<Position> {
        self.runtime.block_on(self.feed.position()).unwrap()
    }
}
