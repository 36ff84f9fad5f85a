//! HTTPS, by whichever library the crate's features name.

#[cfg(feature = "native-tls")]
pub(crate) use self::native::configure;
#[cfg(all(feature = "rustls", not(feature = "native-tls")))]
pub(crate) use self::rustls::configure;

#[cfg(feature = "native-tls")]
mod native;
#[cfg(all(feature = "rustls", not(feature = "native-tls")))]
mod rustls;

#[cfg(not(any(feature = "rustls", feature = "native-tls")))]
pub(crate) fn configure(
    http: reqwest::ClientBuilder,
    ca_file: Option<&std::path::Path>,
    https: bool,
) -> Result<reqwest::ClientBuilder, crate::Error> {
    if https || ca_file.is_some() {
        let cause = "HTTPS needs the feature `ring`, `rustls` or `native-tls` of wakegraph-client";
        return Err(crate::Error::Invalid(cause.to_owned()));
    }
    Ok(http)
}
