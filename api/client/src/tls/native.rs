//! HTTPS by the system's library.

use std::fmt::Display;
use std::path::Path;

use reqwest::{Certificate, ClientBuilder};

use crate::Error;

pub(crate) fn configure(
    http: ClientBuilder,
    ca_file: Option<&Path>,
    _https: bool,
) -> Result<ClientBuilder, Error> {
    let http = http.tls_backend_native();
    let Some(path) = ca_file else { return Ok(http) };
    let invalid = |cause: &dyn Display| {
        Error::Invalid(format!("cannot use the CA file {}: {cause}", path.display()))
    };
    let pem = std::fs::read(path).map_err(|error| invalid(&error))?;
    let roots = Certificate::from_pem_bundle(&pem).map_err(|error| invalid(&error))?;
    if roots.is_empty() {
        return Err(invalid(&"it holds no PEM certificate"));
    }
    Ok(http.tls_certs_only(roots))
}
