//! The server's certificate. No message quotes a file, since either may hold the key.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::ServerConfig;
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::TlsAcceptor;

use super::reload::{self, Reloaded, blame};
use wakegraph_service::Error;

pub(super) fn load((chain, key): (PathBuf, PathBuf)) -> Result<Reloaded<TlsAcceptor>, Error> {
    reload::follow("certificate", vec![chain.clone(), key.clone()], move |pem| {
        let certificates =
            certificates(&pem[0]).map_err(|it| bad_pem(&chain, "certificate", it))?;
        let private = PrivateKeyDer::from_pem_slice(&pem[1])
            .map_err(|error| bad_pem(&key, "private key without a passphrase", error))?;
        acceptor(certificates, private).map_err(|error| match error {
            rustls::Error::InconsistentKeys(_) => {
                format!("{} is not the key of {}", key.display(), chain.display())
            }
            other => format!("{} with {}: {other}", chain.display(), key.display()),
        })
    })
}

fn certificates(pem: &[u8]) -> Result<Vec<CertificateDer<'static>>, pem::Error> {
    let chain = CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>()?;
    if chain.is_empty() { Err(pem::Error::NoItemsFound) } else { Ok(chain) }
}

fn bad_pem(file: &Path, wanted: &str, error: pem::Error) -> String {
    match error {
        pem::Error::NoItemsFound => blame(file, format_args!("it holds no PEM {wanted}")),
        _ => blame(file, "its PEM is damaged or cut short"),
    }
}

fn acceptor(
    chain: Vec<CertificateDer<'static>>,
    key: PrivateKeyDer<'static>,
) -> Result<TlsAcceptor, rustls::Error> {
    #[allow(deprecated, reason = "ring is the provider that the workspace builds")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let mut config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, key)?;
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(Arc::new(config).into())
}
