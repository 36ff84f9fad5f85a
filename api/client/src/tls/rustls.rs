//! HTTPS by rustls.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use reqwest::ClientBuilder;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;

use crate::Error;

/// The system's certificates are slow to load and may be absent, so only HTTPS looks for them.
pub(crate) fn configure(
    http: ClientBuilder,
    ca_file: Option<&Path>,
    https: bool,
) -> Result<ClientBuilder, Error> {
    let builder = ClientConfig::builder_with_provider(provider()?)
        .with_safe_default_protocol_versions()
        .map_err(|error| Error::Invalid(format!("cannot set up TLS: {error}")))?;
    let builder = match ca_file {
        Some(path) => builder.with_root_certificates(roots(path)?),
        None if https => builder.with_platform_verifier().map_err(|error| {
            Error::Invalid(format!("cannot load the system's CAs, so give a CA file: {error}"))
        })?,
        None => builder.with_root_certificates(RootCertStore::empty()),
    };
    Ok(http.tls_backend_preconfigured(builder.with_no_client_auth()))
}

/// Installing a provider for the whole process is the program's choice, not a library's.
fn provider() -> Result<Arc<CryptoProvider>, Error> {
    let provider = CryptoProvider::get_default().cloned();
    #[cfg(feature = "ring")]
    #[allow(deprecated, reason = "the importer has asked for ring")]
    let provider = provider.or_else(|| Some(Arc::new(rustls::crypto::ring::default_provider())));
    provider.ok_or_else(|| {
        let cause = "rustls has no provider; call `CryptoProvider::install_default` first, or \
                     enable the feature `ring` of wakegraph-client";
        Error::Invalid(cause.to_owned())
    })
}

fn roots(path: &Path) -> Result<RootCertStore, Error> {
    let invalid = |cause: &dyn Display| {
        Error::Invalid(format!("cannot use the CA file {}: {cause}", path.display()))
    };
    let pem = std::fs::read(path).map_err(|error| invalid(&error))?;
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_slice_iter(&pem) {
        let certificate = certificate.map_err(|error| invalid(&error))?;
        roots.add(certificate).map_err(|error| invalid(&error))?;
    }
    if roots.is_empty() {
        return Err(invalid(&"it holds no PEM certificate"));
    }
    Ok(roots)
}
