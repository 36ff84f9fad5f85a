//! A token file, and servers that ask for its tokens.

use std::fs;
use std::path::PathBuf;

use reqwest::header::{AUTHORIZATION, HeaderMap};
use reqwest::{Client, Method};
use tempfile::TempDir;
use wakegraph_server::{Access, NewToken};

use crate::harness::{PATIENCE, PODS, Server};

pub(crate) struct Keys {
    pub(crate) dir: TempDir,
    pub(crate) file: PathBuf,
    pub(crate) admin: NewToken,
}

pub(crate) fn token(scopes: &str) -> NewToken {
    let scopes: Vec<_> = scopes.split(' ').map(|scope| scope.parse().unwrap()).collect();
    NewToken::new("test", &scopes).unwrap()
}

impl Keys {
    /// Holds these tokens, and an admin's.
    pub(crate) fn new(tokens: &[&NewToken]) -> Self {
        let dir = TempDir::new().unwrap();
        let keys = Self { file: dir.path().join("tokens"), dir, admin: token("admin") };
        keys.write(tokens);
        keys
    }

    pub(crate) fn write(&self, tokens: &[&NewToken]) {
        let entries = [&self.admin].into_iter().chain(tokens.iter().copied());
        fs::write(&self.file, entries.map(|it| format!("{}\n", it.entry)).collect::<String>())
            .unwrap();
    }

    pub(crate) fn access(&self) -> Access {
        let mut access = Access::default();
        access.token_file = Some(self.file.clone());
        access
    }

    /// A server with the controller `pods`, whose own client is the admin.
    pub(crate) async fn server(&self) -> Server {
        let mut server = Server::with_access(&self.access()).await;
        server.client = client(Some(&self.admin));
        server.post("/v1/rules", PODS).await;
        server
    }
}

pub(crate) fn client(token: Option<&NewToken>) -> Client {
    let header = token.map(|it| (AUTHORIZATION, format!("Bearer {}", it.secret).parse().unwrap()));
    let builder = Client::builder().no_proxy().timeout(PATIENCE);
    builder.default_headers(HeaderMap::from_iter(header)).build().unwrap()
}

/// The reply to a request such as `GET /`.
pub(crate) async fn send(server: &Server, client: &Client, request: &str) -> reqwest::Response {
    let (method, path) = request.split_once(' ').unwrap();
    let url = format!("http://{}{path}", server.address);
    client.request(method.parse::<Method>().unwrap(), url).send().await.unwrap()
}

pub(crate) async fn status(server: &Server, token: &NewToken, request: &str) -> u16 {
    send(server, &client(Some(token)), request).await.status().as_u16()
}
