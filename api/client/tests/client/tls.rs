use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::{fs, thread};

use rustls::crypto::CryptoProvider;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use wakegraph_client::Client;

/// Gives the address of a new HTTPS server, and its self-signed certificate.
fn https_server() -> (String, String) {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
    #[allow(deprecated)]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config =
        ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let config = config.unwrap().with_no_client_auth();
    let config =
        Arc::new(config.with_single_cert(vec![made.cert.der().clone()], key.into()).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for socket in listener.incoming().map_while(Result::ok) {
            answer(Arc::clone(&config), socket).ok();
        }
    });
    (url, made.cert.pem())
}

fn answer(config: Arc<ServerConfig>, socket: TcpStream) -> io::Result<()> {
    let mut stream = StreamOwned::new(ServerConnection::new(config).unwrap(), socket);
    BufReader::new(&mut stream).lines().map_while(Result::ok).find(String::is_empty);
    let body = r#"{"objects": 7, "sources": []}"#;
    write!(stream, "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len())?;
    stream.flush()
}

#[tokio::test]
async fn only_a_server_that_the_ca_file_vouches_for_is_trusted() {
    let ((trusted, certificate), (stranger, _)) = (https_server(), https_server());
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, certificate).unwrap();
    let client = |url| Client::builder(url).ca_file(file.path()).build().unwrap();

    assert_eq!(client(&trusted).status().await.unwrap().objects, 7);
    let error = client(&stranger).status().await.unwrap_err().to_string();
    assert!(error.contains("invalid peer certificate"), "{error}");
    assert!(CryptoProvider::get_default().is_none(), "a provider was installed for the process");
}
