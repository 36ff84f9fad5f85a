//! A directory of tokens and certificates.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::program::{run, wakegraph};
use crate::support::Service;

pub(crate) struct Home(TempDir);

impl Home {
    /// With the token `admin`, and the certificate `tls`.
    pub(crate) fn new() -> Self {
        let home = Self(TempDir::new().unwrap());
        home.token("admin", "admin");
        home.certify("tls");
        home
    }

    pub(crate) fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    /// The program, run in this directory.
    pub(crate) fn command(&self, words: &str) -> Command {
        let mut command = wakegraph(words);
        command.current_dir(self.0.path());
        command
    }

    /// Adds a token to `tokens`, and keeps it in a file of its name.
    pub(crate) fn token(&self, name: &str, scopes: &str) -> String {
        let token = run(&mut self.command(&format!("token {name} {scopes} --append tokens"))).ok();
        self.write(name, &token);
        token.trim().to_owned()
    }

    /// Writes `NAME.crt` and `NAME.key`.
    pub(crate) fn certify(&self, name: &str) {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        self.write(&format!("{name}.crt"), made.cert.pem());
        self.write(&format!("{name}.key"), made.signing_key.serialize_pem());
    }

    /// A service with tokens and TLS, which are set by variables.
    pub(crate) fn serve(&self, log: &str) -> Service {
        let [tokens, certificate, key] = ["tokens", "tls.crt", "tls.key"].map(|it| self.path(it));
        let variables = [
            ("WAKEGRAPH_SERVE_TOKEN_FILE", &*tokens),
            ("WAKEGRAPH_TLS_CERT", &certificate),
            ("WAKEGRAPH_TLS_KEY", &key),
            ("RUST_LOG", log),
        ];
        Service::start_with(&[], &variables)
    }

    /// A client command that trusts `tls.crt`.
    pub(crate) fn against(&self, service: &Service, words: &str) -> Command {
        let mut command = self.command(words);
        command.env("WAKEGRAPH_SERVER", service.url()).env("WAKEGRAPH_CA_FILE", "tls.crt");
        command
    }
}
