//! Opens a stream to an API server: TCP, then any proxy, then TLS.

use std::sync::Arc;
use std::time::Duration;

use http::Uri;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::proxy::matcher::Intercept;
use hyper_util::rt::TokioIo;
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_util::either::Either;
use tower::{BoxError, ServiceExt, service_fn};

use crate::proxy::{host, port};

type MaybeTls<T> = Either<T, Box<TlsStream<T>>>;
/// The inner TLS is the proxy's, and the outer the server's.
pub(crate) type Stream = TokioIo<MaybeTls<MaybeTls<TcpStream>>>;

pub(crate) enum Protocol {
    Http1,
    Http2,
}

#[derive(Clone)]
pub(crate) struct Dialer {
    pub(crate) server: Uri,
    /// The name that the server's certificate must have.
    pub(crate) server_name: ServerName<'static>,
    pub(crate) proxy: Option<Intercept>,
    pub(crate) tls: ClientConfig,
}

impl Dialer {
    pub(crate) fn with_identity(&self, identity: Option<Arc<CertifiedKey>>) -> Self {
        let mut dialer = self.clone();
        // A resumed TLS session would keep the certificate that it began with.
        dialer.tls.resumption = rustls::client::Resumption::disabled();
        if let Some(identity) = identity {
            dialer.tls.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(identity));
        }
        dialer
    }

    pub(crate) async fn dial(&self) -> Result<(Stream, Protocol), BoxError> {
        let stream = match &self.proxy {
            Some(proxy) => self.tunnel(proxy).await?,
            None => Either::Left(tcp(&self.server).await?),
        };
        if self.server.scheme_str() != Some("https") {
            return Ok((TokioIo::new(Either::Left(stream)), Protocol::Http1));
        }
        let mut tls = self.tls.clone();
        tls.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        let connector = TlsConnector::from(Arc::new(tls));
        let stream = connector.connect(self.server_name.clone(), stream).await?;
        let protocol = match stream.get_ref().1.alpn_protocol() {
            Some(b"h2") => Protocol::Http2,
            _ => Protocol::Http1,
        };
        Ok((TokioIo::new(Either::Right(Box::new(stream))), protocol))
    }

    async fn tunnel(&self, proxy: &Intercept) -> Result<MaybeTls<TcpStream>, BoxError> {
        let (url, server) = (proxy.uri().clone(), with_port(&self.server)?);
        let stream = tcp(&url).await?;
        let stream = if url.scheme_str() == Some("https") {
            let name = ServerName::try_from(host(&url).to_owned())?;
            let connector = TlsConnector::from(Arc::new(self.tls.clone()));
            Either::Right(Box::new(connector.connect(name, stream).await?))
        } else {
            Either::Left(stream)
        };
        let mut stream = Some(TokioIo::new(stream));
        let opened = service_fn(move |_: Uri| {
            std::future::ready(stream.take().ok_or_else(|| std::io::Error::other("already used")))
        });
        let stream = if matches!(url.scheme_str(), Some("http" | "https")) {
            let mut tunnel = Tunnel::new(url, opened);
            if let Some(auth) = proxy.basic_auth() {
                tunnel = tunnel.with_auth(auth.clone());
            }
            tunnel.oneshot(server).await?
        } else {
            let mut socks = SocksV5::new(url, opened);
            if let Some((user, password)) = proxy.raw_auth() {
                socks = socks.with_auth(user.to_owned(), password.to_owned());
            }
            socks.oneshot(server).await?
        };
        Ok(stream.into_inner())
    }
}

async fn tcp(url: &Uri) -> Result<TcpStream, BoxError> {
    let mut connector = HttpConnector::new();
    connector.set_nodelay(true);
    connector.set_keepalive(Some(Duration::from_secs(30)));
    let address = with_port(url)?;
    Ok(connector.oneshot(address).await?.into_inner())
}

/// The host and the port of `url`, for connectors that would assume another port.
fn with_port(url: &Uri) -> Result<Uri, BoxError> {
    Ok(format!("http://{}:{}", url.host().unwrap_or_default(), port(url)).parse()?)
}
