//! Client certificates and HTTP/2, with TLS in front of the mock.

use std::sync::Arc;

use parking_lot::Mutex;
use rcgen::{CertifiedKey, KeyPair, generate_simple_self_signed};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use serde_json::{Value, json};
use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use crate::harness::{Rig, skip, until};
use crate::mock::{Reply, SECRETS};

/// A connection's client certificate, and what makes it go silent without closing.
type Accepted = Arc<Mutex<Vec<(CertificateDer<'static>, CancellationToken)>>>;

fn identity(name: &str) -> CertifiedKey<KeyPair> {
    generate_simple_self_signed([name.to_owned()]).unwrap()
}

/// Points the rig's kubeconfig at a server that speaks `protocol`, and only to `clients`.
async fn front(
    rig: &Rig,
    protocol: &str,
    clients: &[&CertifiedKey<KeyPair>],
    user: Value,
) -> Accepted {
    let (server, mut roots) = (identity("kube.test"), RootCertStore::empty());
    roots.add_parsable_certificates(clients.iter().map(|client| client.cert.der().clone()));
    let key = PrivateKeyDer::Pkcs8(server.signing_key.serialize_der().into());
    #[allow(deprecated, reason = "ring is the provider that the workspace builds")]
    let provider = std::sync::Arc::new(rustls::crypto::ring::default_provider());
    let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone());
    let mut tls = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_client_cert_verifier(verifier.build().unwrap())
        .with_single_cert(vec![server.cert.der().clone()], key)
        .unwrap();
    tls.alpn_protocols = vec![protocol.into()];
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();

    let mut config: Value = serde_json::from_str(&rig.mock.kubeconfig(user)).unwrap();
    let cluster = &mut config["clusters"][0]["cluster"];
    let mock = cluster["server"].as_str().unwrap().replace("http://", "");
    *cluster = json!({
        "server": format!("https://{}", listener.local_addr().unwrap()),
        "tls-server-name": "kube.test",
        "certificate-authority": rig.write("ca.crt", &server.cert.pem()),
    });
    rig.write("kubeconfig", &config.to_string());

    let (acceptor, accepted) = (TlsAcceptor::from(Arc::new(tls)), Accepted::default());
    let noted = accepted.clone();
    tokio::spawn(async move {
        while let Ok((near, _)) = listener.accept().await {
            let Ok(mut near) = acceptor.accept(near).await else { continue };
            let mut far = TcpStream::connect(&mock).await.unwrap();
            let silence = CancellationToken::new();
            let certificate = near.get_ref().1.peer_certificates().unwrap()[0].clone();
            noted.lock().push((certificate, silence.clone()));
            tokio::spawn(async move {
                if silence
                    .run_until_cancelled(copy_bidirectional(&mut near, &mut far))
                    .await
                    .is_none()
                {
                    std::future::pending::<()>().await;
                }
            });
        }
    });
    accepted
}

fn write_files(rig: &Rig, client: &CertifiedKey<KeyPair>) -> Value {
    let certificate = rig.write("client.crt", &client.cert.pem());
    let key = rig.write("client.key", &client.signing_key.serialize_pem());
    json!({"client-certificate": certificate, "client-key": key})
}

#[cfg(unix)]
#[tokio::test]
async fn a_plugin_may_give_a_certificate_and_a_server_may_lack_http2() {
    let (mut rig, client) = (Rig::new(&[SECRETS]).await, identity("client"));
    let (certificate, key) = (client.cert.pem(), client.signing_key.serialize_pem());
    let printed = json!({"status": {"clientCertificateData": certificate, "clientKeyData": key}});
    let plugin = json!({"command": "cat", "args": [rig.write("printed", &printed.to_string())]});
    front(&rig, "http/1.1", &[&client], json!({"exec": plugin})).await;
    rig.start().await;
    rig.until_state(SECRETS, "synced").await;
}

#[tokio::test]
async fn a_refused_certificate_is_read_again_from_its_files() {
    let (mut rig, old, new) = (Rig::new(&[SECRETS]).await, identity("old"), identity("new"));
    let accepted = front(&rig, "h2", &[&old, &new], write_files(&rig, &old)).await;
    rig.start().await;
    rig.until_state(SECRETS, "synced").await;
    write_files(&rig, &new);
    rig.mock.script("watch=", 1, Reply::Status(401));
    rig.mock.end_watches();
    rig.until_requests("watch=", 3).await;
    assert_eq!(accepted.lock().last().unwrap().0, *new.cert.der());
}

#[tokio::test]
async fn pings_find_a_silent_connection_long_before_its_watch_would_end() {
    let (mut rig, client) = (Rig::new(&[SECRETS]).await, identity("client"));
    let accepted = front(&rig, "h2", &[&client], write_files(&rig, &client)).await;
    rig.start().await;
    rig.until_state(SECRETS, "synced").await;
    accepted.lock().iter().for_each(|(_, silence)| silence.cancel());
    rig.mock.put(SECRETS, &["unseen"]);
    let look = async || {
        skip(1).await;
        rig.mock.requests("watch=").len()
    };
    until(look, |watches| *watches > 1).await;
    let watches = rig.mock.requests("watch=");
    assert!((watches[1].at - watches[0].at).as_secs() < 200);
    rig.until_names(SECRETS, &["unseen"]).await;
}
