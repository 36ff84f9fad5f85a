//! `sslmode` and `sslrootcert`, as libpq means them.
//!
//! Unlike with libpq, the server's certificate must be X.509 version 3, its names count only in
//! `subjectAltName`, and there are no client certificates.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::Error;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Mode {
    Disable,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

#[derive(Clone)]
pub(super) struct Tls {
    pub(super) mode: Mode,
    roots: Roots,
}

#[derive(Clone)]
enum Roots {
    /// libpq's `~/.postgresql/root.crt`, if it is there.
    Usual,
    File(PathBuf),
    System,
}

impl Tls {
    pub(super) fn new(mode: Option<&str>, roots: Option<&str>) -> Result<Self, &'static str> {
        let roots = match roots {
            None | Some("") => Roots::Usual,
            Some("system") => Roots::System,
            Some(path) => Roots::File(path.into()),
        };
        let mode = match (mode, &roots) {
            (Some("verify-full"), _) | (None, Roots::System) => Mode::VerifyFull,
            // Anyone can get a certificate from a public CA, so only the name proves anything.
            (_, Roots::System) => return Err("sslrootcert=system needs sslmode=verify-full"),
            (Some("disable"), _) => Mode::Disable,
            // Whoever names a CA does not mean to go on in the clear when its check fails.
            (None, Roots::File(_)) => Mode::VerifyCa,
            (Some("prefer") | None, _) => Mode::Prefer,
            (Some("require"), _) => Mode::Require,
            (Some("verify-ca"), _) => Mode::VerifyCa,
            _ => return Err("sslmode is disable, prefer, require, verify-ca or verify-full"),
        };
        Ok(Self { mode, roots })
    }

    /// Reads the CAs anew, so that they may be rotated.
    pub(super) fn connector(&self) -> Result<MakeRustlsConnect, Error> {
        #[allow(deprecated, reason = "ring is the provider that this workspace builds")]
        let provider = Arc::new(crypto::ring::default_provider());
        let verifier = Verifier {
            trusted: self.trusted()?,
            checks_name: self.mode == Mode::VerifyFull,
            algorithms: provider.signature_verification_algorithms,
        };
        let mut config = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| Error::Database(format!("cannot set up TLS: {error}")))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier))
            .with_no_client_auth();
        config.alpn_protocols.push(b"postgresql".into());
        Ok(MakeRustlsConnect::new(config))
    }

    /// `None` if any certificate will do.
    fn trusted(&self) -> Result<Option<Trusted>, Error> {
        let usual = std::env::home_dir().map(|home| home.join(".postgresql/root.crt"));
        let path = match (&self.roots, usual.filter(|path| path.exists())) {
            _ if self.mode == Mode::Disable => return Ok(None),
            (Roots::System, _) => {
                let found = rustls_native_certs::load_native_certs().certs;
                return Trusted::new(found, &"the system's CAs").map(Some);
            }
            (Roots::File(path), _) => path.clone(),
            (Roots::Usual, Some(path)) => path,
            (Roots::Usual, None) if self.mode < Mode::VerifyCa => return Ok(None),
            (Roots::Usual, None) => {
                let advice = "that sslmode needs sslrootcert: a file of CAs, or `system`";
                return Err(Error::Database(advice.into()));
            }
        };
        let pem = std::fs::read(&path).map_err(Error::io("read the CA file", &path))?;
        let found = CertificateDer::pem_slice_iter(&pem).map_while(Result::ok).collect();
        Trusted::new(found, &path.display()).map(Some)
    }
}

#[derive(Debug)]
struct Trusted {
    certificates: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
}

impl Trusted {
    fn new(certificates: Vec<CertificateDer<'static>>, from: &dyn Display) -> Result<Self, Error> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates.iter().cloned());
        if roots.is_empty() {
            return Err(Error::Database(format!("there is no PEM certificate in {from}")));
        }
        Ok(Self { certificates, roots })
    }
}

/// rustls' own verifier cannot leave out the chain or the name.
#[derive(Debug)]
struct Verifier {
    trusted: Option<Trusted>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(Trusted { certificates, roots }) = &self.trusted else {
            return Ok(ServerCertVerified::assertion());
        };
        let (parsed, algorithms) = (ParsedCertificate::try_from(certificate)?, self.algorithms.all);
        match verify_server_cert_signed_by_trust_anchor(&parsed, roots, chain, now, algorithms) {
            // A self-signed certificate is usually marked as a CA, which rustls holds against it.
            Err(rustls::Error::InvalidCertificate(CertificateError::Other(_)))
                if certificates.iter().any(|trusted| trusted == certificate) => {}
            verified => verified?,
        }
        if self.checks_name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
