//! Where a cluster's address and credentials come from. Nothing is ever inferred.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use kube::config::{AuthInfo, ExecInteractiveMode, Kubeconfig};
use kube::{Client, Config};
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio::time::timeout;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::api::Api;
use crate::fault::{Fault, describe};

const LARGEST_KUBECONFIG: u64 = 16 << 20;
const PLUGIN_PATIENCE: Duration = Duration::from_secs(60);

/// Two are equal if there is no reason to reconnect from one to the other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Kubeconfig { path: PathBuf, digest: u64 },
    InCluster,
    Broken(String),
}

impl Origin {
    /// A file as it is now. This blocks.
    pub(crate) fn of_file(path: &Path) -> Self {
        match digest(path) {
            Ok(digest) => Self::Kubeconfig { path: path.to_owned(), digest },
            Err(error) => Self::Broken(format!("{}: {error}", path.display())),
        }
    }

    /// Finds the mistakes that show without asking a server or running a plugin. This blocks.
    pub(crate) fn check(&self) -> Result<(), String> {
        let config = self.config()?;
        if config.auth_info.exec.is_none() && config.auth_info.auth_provider.is_none() {
            self.api(config)?;
        }
        Ok(())
    }

    /// Makes a new client, so with fresh credentials and no connection that may have died.
    pub(crate) async fn connect(&self) -> Result<Api, Fault> {
        let (origin, runtime) = (self.clone(), Handle::current());
        let (sender, receiver) = oneshot::channel();
        // Not in the runtime's pool, where a plugin that hangs would keep the process from exiting.
        let thread = std::thread::Builder::new().name("credentials".into()).spawn(move || {
            let _runtime = runtime.enter();
            sender.send(origin.config().and_then(|config| origin.api(config))).ok();
        });
        thread.map_err(|error| Fault::Unusable(format!("cannot start a thread: {error}")))?;
        match timeout(PLUGIN_PATIENCE, receiver).await {
            Ok(Ok(api)) => api.map_err(Fault::Unusable),
            _ => Err(Fault::Unusable("the credential plugin did not finish".into())),
        }
    }

    fn config(&self) -> Result<Config, String> {
        let mut config = match self {
            Self::Kubeconfig { path, .. } => Kubeconfig::read_from(path)
                .and_then(Config::try_from)
                .map_err(|error| self.blame(&error))?,
            Self::InCluster => Config::incluster().map_err(|error| self.blame(&error))?,
            Self::Broken(why) => return Err(why.clone()),
        };
        // Retries are made where they can be seen in the status.
        config.default_retry = false;
        if let Some(exec) = &mut config.auth_info.exec {
            exec.interactive_mode = Some(ExecInteractiveMode::Never);
        }
        trim_token_file(&mut config.auth_info);
        if config.accept_invalid_certs {
            // Else kube demands the system's roots, which a small image lacks.
            config.root_cert.get_or_insert_default();
        }
        Ok(config)
    }

    fn api(&self, config: Config) -> Result<Api, String> {
        #[allow(deprecated, reason = "ring is the provider that the workspace builds")]
        rustls::crypto::ring::default_provider().install_default().ok();
        let url = &config.cluster_url;
        let (Some("http" | "https"), Some(host)) = (url.scheme_str(), url.host()) else {
            return Err(self.blame(&io::Error::other("its server is not an http or https URL")));
        };
        let address = url.port().map_or_else(|| host.to_owned(), |port| format!("{host}:{port}"));
        let mut fingerprint = Xxh3::new();
        fingerprint.update(format!("{address}{}", url.path()).as_bytes());
        config.root_cert.iter().flatten().for_each(|root| fingerprint.update(root));
        let client = Client::try_from(config).map_err(|error| self.blame(&error))?;
        Ok(Api::new(client, address, fingerprint.digest()))
    }

    fn blame(&self, error: &(dyn std::error::Error + 'static)) -> String {
        match self {
            Self::Kubeconfig { path, .. } => format!("{}: {}", path.display(), describe(error)),
            _ => format!("no service account of a Pod: {}", describe(error)),
        }
    }
}

/// kubectl takes a token file that ends in a newline, and kube does not. Such a file is read once
/// a connection; when its token expires, the 401 makes a new connection.
fn trim_token_file(auth: &mut AuthInfo) {
    let path = auth.token_file.as_ref().filter(|_| auth.token.is_none());
    if let Some(Ok(token)) = path.map(fs::read_to_string)
        && token.trim() != token
    {
        auth.token = Some(token.trim().into());
    }
}

fn digest(path: &Path) -> io::Result<u64> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file; it is read again at each reconnection"));
    }
    if metadata.len() > LARGEST_KUBECONFIG {
        return Err(io::Error::other("too large to be a kubeconfig"));
    }
    Ok(xxh3_64(&fs::read(path)?))
}
