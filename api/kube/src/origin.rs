//! Where a cluster's address and credentials come from. Nothing is ever inferred.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use kube::Config;
use kube::config::Kubeconfig;
use wakegraph_service::Binding;
use xxhash_rust::xxh3::xxh3_64;

use crate::credentials::Credential;
use crate::fault::describe;
use crate::kubeconfig::Endpoint;
use crate::transport::dialer;

const LARGEST_KUBECONFIG: u64 = 16 << 20;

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
    pub(crate) fn check(
        &self,
        context: Option<&str>,
        bound: Option<&Binding>,
    ) -> Result<(), String> {
        let endpoint = self.endpoint(context, bound)?;
        let credential = Credential::from_files(&endpoint.config.auth_info);
        credential.and_then(|_| dialer(&endpoint)).map(drop).map_err(|why| self.blame(&why))
    }

    /// As `check`, before the store is open, when the name may be bound to any context.
    pub(crate) fn check_any(&self, context: Option<&str>) -> Result<(), String> {
        self.check(context, None).or_else(|why| {
            let (Self::Kubeconfig { path, .. }, None) = (self, context) else { return Err(why) };
            let contexts = Kubeconfig::read_from(path).unwrap_or_default().contexts;
            let usable = contexts.iter().any(|it| self.check(Some(&it.name), None).is_ok());
            usable.then_some(()).ok_or(why)
        })
    }

    /// Reads the context that was asked for, or else the one that leads to the `bound` cluster, or
    /// else the current one. This blocks.
    pub(crate) fn endpoint(
        &self,
        context: Option<&str>,
        bound: Option<&Binding>,
    ) -> Result<Endpoint, String> {
        let endpoint = match self {
            Self::Kubeconfig { path, .. } => Kubeconfig::read_from(path)
                .map_err(|error| describe(&error))
                .and_then(|file| choose(&file, context, bound)),
            Self::InCluster => Config::incluster()
                .map(|config| Endpoint { context: None, config, proxy_url: None })
                .map_err(|error| describe(&error)),
            Self::Broken(why) => return Err(why.clone()),
        };
        endpoint.map_err(|why| self.blame(&why))
    }

    pub(crate) fn blame(&self, why: &str) -> String {
        match self {
            Self::Kubeconfig { path, .. } => format!("{}: {why}", path.display()),
            _ => format!("no service account of a Pod: {why}"),
        }
    }
}

fn choose(
    file: &Kubeconfig,
    context: Option<&str>,
    bound: Option<&Binding>,
) -> Result<Endpoint, String> {
    let exists = |name: &&str| file.contexts.iter().any(|context| context.name == *name);
    let kept = bound.and_then(|bound| bound.context.as_deref()).filter(exists);
    let current = file.current_context.as_deref().filter(|name| !name.is_empty());
    let name = context.or(kept).or(current);
    Endpoint::of_context(file, name.ok_or("it has no current-context; name one with --context")?)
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
