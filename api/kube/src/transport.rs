//! Sends a request with a user's current credentials.
//!
//! kube's layers add the server's URL, impersonation and the old `auth-provider`s. Its connector
//! is not used: that speaks only HTTP/1.1, and runs a credential plugin many times for one token.

use std::pin::pin;
use std::sync::Arc;

use futures_util::future::{BoxFuture, poll_fn};
use http::header::{ACCEPT_ENCODING, AUTHORIZATION};
use http::{HeaderValue, Request, Response};
use kube::client::{Body, ConfigExt};
use kube::config::AuthInfo;
use kube::{Client, Config};
use parking_lot::Mutex;
use rustls::pki_types::ServerName;
use rustls::sign::CertifiedKey;
use tower::{BoxError, ServiceBuilder};
use tracing::{Dispatch, dispatcher};

use crate::credentials::Credential;
use crate::dialer::Dialer;
use crate::fault::{Fault, describe};
use crate::kubeconfig::Endpoint;
use crate::pool::{Answer, Pool};
use crate::proxy;

pub(crate) struct Transport {
    client: Client,
    /// `None` if the client makes its own.
    connections: Option<Connections>,
    gzip: bool,
}

struct Connections {
    dialer: Dialer,
    /// The open ones, and the client certificate that they were made with.
    pool: Mutex<(Arc<Pool>, Option<Arc<CertifiedKey>>)>,
}

impl Transport {
    /// This blocks, and may run an `auth-provider`'s program.
    pub(crate) fn new(endpoint: &Endpoint) -> Result<Self, String> {
        let dialer = dialer(endpoint)?;
        let mut config = endpoint.config.clone();
        let user = &mut config.auth_info;
        (user.token, user.token_file, user.exec) = (None, None, None);
        let service = ServiceBuilder::new()
            .layer(config.base_uri_layer())
            .option_layer(config.auth_layer().map_err(|error| describe(&error))?)
            .layer(config.extra_headers_layer().map_err(|error| describe(&error))?)
            .service_fn(send_by_pool);
        let pool = Mutex::new((Arc::new(Pool::new(dialer.clone())), None));
        Ok(Self {
            client: Client::new(service, config.default_namespace),
            connections: Some(Connections { dialer, pool }),
            gzip: !config.disable_compression,
        })
    }

    pub(crate) fn of_client(client: Client) -> Self {
        Self { client, connections: None, gzip: false }
    }

    pub(crate) fn pings(&self) -> bool {
        self.connections.as_ref().is_some_and(|it| it.pool.lock().0.pings())
    }

    pub(crate) async fn send(
        &self,
        mut request: Request<Body>,
        credential: &Credential,
    ) -> Result<Response<Body>, Fault> {
        if let Some(authorization) = &credential.authorization {
            request.headers_mut().insert(AUTHORIZATION, authorization.clone());
        }
        if self.gzip {
            request.headers_mut().insert(ACCEPT_ENCODING, HeaderValue::from_static("gzip"));
        }
        if let Some(connections) = &self.connections {
            request.extensions_mut().insert(connections.pool_for(credential));
        }
        Ok(unlogged(self.client.send(request)).await?)
    }
}

impl Connections {
    /// A renewed certificate needs new connections. The old ones last as long as their streams.
    fn pool_for(&self, credential: &Credential) -> Arc<Pool> {
        let (pool, identity) = &mut *self.pool.lock();
        if identity.as_ref().map(|it| &it.cert) != credential.identity.as_ref().map(|it| &it.cert) {
            identity.clone_from(&credential.identity);
            *pool = Arc::new(Pool::new(self.dialer.with_identity(identity.clone())));
        }
        pool.clone()
    }
}

/// The innermost service. A request brings the pool that fits its credential.
fn send_by_pool(mut request: Request<Body>) -> BoxFuture<'static, Result<Answer, BoxError>> {
    let pool = request.extensions_mut().remove::<Arc<Pool>>();
    Box::pin(async move { pool.ok_or("the request has no pool")?.send(request).await })
}

/// This blocks.
pub(crate) fn dialer(endpoint: &Endpoint) -> Result<Dialer, String> {
    #[allow(deprecated, reason = "ring is the provider that the workspace builds")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let mut config: Config = endpoint.config.clone();
    config.auth_info = AuthInfo::default();
    if config.accept_invalid_certs {
        // Else kube demands the system's roots, which a small image lacks.
        config.root_cert.get_or_insert_default();
    }
    let server = config.cluster_url.clone();
    let name = config.tls_server_name.as_deref().unwrap_or(proxy::host(&server)).to_owned();
    Ok(Dialer {
        server_name: ServerName::try_from(name).map_err(|_| "its server's name is not valid")?,
        proxy: proxy::choose(&server, endpoint.proxy_url.as_deref())?,
        tls: config.rustls_client_config().map_err(|error| describe(&error))?,
        server,
    })
}

/// kube's log of a failed try may quote an `auth-provider`'s output.
async fn unlogged<F: Future>(future: F) -> F::Output {
    let mut future = pin!(future);
    poll_fn(|cx| dispatcher::with_default(&Dispatch::none(), || future.as_mut().poll(cx))).await
}
