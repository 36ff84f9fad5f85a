//! Reads a kubeconfig's context as kubectl does. No message quotes a credential.

use std::fs;
use std::path::MAIN_SEPARATOR;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kube::Config;
use kube::config::{AuthInfo, Cluster, ExecAuthCluster, Kubeconfig};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use secrecy::ExposeSecret;

/// How to reach a cluster, and as whom.
pub(crate) struct Endpoint {
    /// `None` for a Pod's service account.
    pub(crate) context: Option<String>,
    pub(crate) config: Config,
    pub(crate) proxy_url: Option<String>,
}

impl Endpoint {
    pub(crate) fn of_context(file: &Kubeconfig, name: &str) -> Result<Self, String> {
        let context = file.contexts.iter().find(|it| it.name == name);
        let context = context.and_then(|it| it.context.as_ref());
        let context = context.ok_or_else(|| format!("it has no context {name:?}"))?;
        let cluster = file.clusters.iter().find(|it| it.name == context.cluster);
        let cluster = cluster.and_then(|it| it.cluster.clone()).map(tidy_cluster);
        let cluster = cluster.ok_or_else(|| format!("it has no cluster {:?}", context.cluster))?;
        let user = file.auth_infos.iter().find(|it| Some(&it.name) == context.user.as_ref());
        let mut user = tidy_user(user.and_then(|it| it.auth_info.clone()).unwrap_or_default());

        let server = cluster.server.as_deref().and_then(|server| server.parse::<http::Uri>().ok());
        let server = server.filter(|url| matches!(url.scheme_str(), Some("http" | "https")));
        let mut config = Config::new(server.ok_or("its server is not an http or https URL")?);
        let (data, path) = (&cluster.certificate_authority_data, &cluster.certificate_authority);
        if let Some(pem) = load("certificate-authority", data.as_deref(), path.as_deref())? {
            let roots = certificates("certificate-authority", &pem)?;
            config.root_cert = Some(roots.iter().map(|root| root.to_vec()).collect());
        }
        if let Some(plugin) = user.exec.as_mut().filter(|plugin| plugin.provide_cluster_info) {
            plugin.cluster = ExecAuthCluster::try_from(&cluster).ok();
        }
        config.auth_info = user;
        config.accept_invalid_certs = cluster.insecure_skip_tls_verify.unwrap_or(false);
        config.disable_compression = cluster.disable_compression.unwrap_or(false);
        config.tls_server_name = cluster.tls_server_name;
        Ok(Self { context: Some(name.to_owned()), config, proxy_url: cluster.proxy_url })
    }

    /// The server's host and port, for messages.
    pub(crate) fn address(&self) -> String {
        let (url, host) = (&self.config.cluster_url, self.config.cluster_url.host());
        let host = host.unwrap_or_default();
        url.port().map_or_else(|| host.to_owned(), |port| format!("{host}:{port}"))
    }

    /// All that chooses the server. A gateway may tell clusters apart by the path or the TLS name,
    /// and one private address may be another machine behind each proxy.
    pub(crate) fn server(&self) -> String {
        let path = self.config.cluster_url.path().trim_end_matches('/');
        let mut server = format!("{}{path}", self.address());
        if let Some(name) = &self.config.tls_server_name {
            server += &format!(" as {name}");
        }
        // What stands before an `@` is a password.
        if let Some(proxy) = self.proxy_url.as_ref().and_then(|url| url.rsplit('@').next()) {
            server += &format!(" through {}", proxy.rsplit("://").next().unwrap_or(proxy));
        }
        server
    }
}

/// To kubectl an empty string is an absent field, and base64 may be wrapped.
fn tidy_cluster(mut cluster: Cluster) -> Cluster {
    if let Some(data) = &mut cluster.certificate_authority_data {
        data.retain(|c| !c.is_ascii_whitespace());
    }
    let Cluster { certificate_authority_data, proxy_url, tls_server_name, .. } = &mut cluster;
    for text in [certificate_authority_data, proxy_url, tls_server_name] {
        text.take_if(|text| text.is_empty());
    }
    drop_empty_path(&mut cluster.certificate_authority);
    cluster
}

fn tidy_user(mut user: AuthInfo) -> AuthInfo {
    let AuthInfo { username, client_certificate_data, impersonate, impersonate_uid, .. } =
        &mut user;
    for text in [username, client_certificate_data, impersonate, impersonate_uid] {
        text.take_if(|text| text.is_empty());
    }
    for secret in [&mut user.token, &mut user.client_key_data] {
        secret.take_if(|secret| secret.expose_secret().is_empty());
    }
    for path in [&mut user.token_file, &mut user.client_certificate, &mut user.client_key] {
        drop_empty_path(path);
    }
    // kubectl runs a plugin only for a user that has no other credential.
    let others =
        [&user.username, &user.token_file, &user.client_certificate, &user.client_certificate_data];
    if user.token.is_some() || others.iter().any(|other| other.is_some()) {
        user.exec = None;
    }
    user
}

/// kube has joined each path to the kubeconfig's directory, an empty one too.
fn drop_empty_path(path: &mut Option<String>) {
    path.take_if(|path| path.is_empty() || path.ends_with(MAIN_SEPARATOR));
}

/// The content of a field that is given as `FIELD-data` or as a file. This blocks.
///
/// A path is left out of messages: a key is easily pasted in its place.
pub(crate) fn load(
    field: &str,
    data: Option<&str>,
    path: Option<&str>,
) -> Result<Option<Vec<u8>>, String> {
    let decode = |data: &str| {
        let decoded = BASE64_STANDARD.decode(String::from_iter(data.split_ascii_whitespace()));
        decoded.map_err(|_| format!("its {field}-data is not base64"))
    };
    let read = |path| fs::read(path).map_err(|why| format!("cannot read its {field} file: {why}"));
    data.map(decode).or_else(|| path.map(read)).transpose()
}

pub(crate) fn certificates(
    field: &str,
    pem: &[u8],
) -> Result<Vec<CertificateDer<'static>>, String> {
    let found = Vec::from_iter(CertificateDer::pem_slice_iter(pem).flatten());
    if found.is_empty() { Err(format!("its {field} is not PEM")) } else { Ok(found) }
}
