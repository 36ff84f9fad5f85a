//! The store's flags and variables.

use std::fs;
use std::process::Command;

use crate::harness::{Postgres, Replica, output, refusal, wait};
use crate::load::config_map;
use crate::support::program;

/// It is refused before any connection.
const BAD_URL: &str = "postgres://me:hunter2@127.0.0.1:port/graph";

fn serve() -> Command {
    let mut command = program();
    command.env_remove("PGPASSWORD").arg("serve");
    command
}

#[test]
fn mistakes_in_the_flags_are_named_and_no_password_is_shown() {
    for (arguments, cause) in [
        (&["--store", BAD_URL][..], "`port`"),
        (&["--store", BAD_URL, "--data-dir", "data"], "cannot be used with"),
        (&["--store-name", "eu", "--data-dir", "data"], "cannot be used with"),
        (&["--store-name", "eu"], "--store <URL>"),
    ] {
        let refused = refusal(serve().args(arguments));
        assert!(refused.contains(cause) && !refused.contains("hunter2"), "{refused}");
    }
    let variables = [("WAKEGRAPH_STORE", BAD_URL), ("WAKEGRAPH_STORE_PASSWORD", "hunter2")];
    let help = output(serve().arg("--help").envs(variables));
    assert!(help.contains("WAKEGRAPH_STORE_NAME") && !help.contains("hunter2"), "{help}");
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn the_password_comes_from_a_variable_or_a_file_and_is_never_logged() {
    let (postgres, home) = (Postgres::start(), tempfile::tempdir().unwrap());
    let password = postgres.url.split([':', '@']).nth(2).unwrap();
    let bare = postgres.url.replace(&format!(":{password}"), "");
    let file = home.path().join("password");
    fs::write(&file, format!("{password}\n")).unwrap();
    let serve = |variables: &[(&str, &str)]| {
        let mut command = serve();
        command.envs([("WAKEGRAPH_STORE", &*bare), ("RUST_LOG", "trace")]);
        command.envs(variables.iter().copied());
        command
    };

    for variables in [
        [("PGPASSWORD", password), ("WAKEGRAPH_STORE_NAME", "eu")],
        [("WAKEGRAPH_STORE_PASSWORD", password), ("PGPASSWORD", "outdated")],
        [("WAKEGRAPH_STORE_PASSWORD_FILE", file.to_str().unwrap()), ("PGPASSWORD", "outdated")],
        [("WAKEGRAPH_STORE", &postgres.url), ("PGPASSWORD", "outdated")],
    ] {
        let replica = Replica::start(&mut serve(&variables));
        replica.wait_until_it_leads();
        wait(replica.client.ingest("default", config_map("settings").into())).unwrap();
        assert!(!replica.process.log().contains(password));
    }
    postgres.run("SELECT FROM wakegraph_eu.head");

    let refused = refusal(serve(&[("PGPASSWORD", "hunter2")]).args(["--listen", "127.0.0.1:0"]));
    assert!(refused.contains("password authentication failed") && !refused.contains("hunter2"));
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn a_self_signed_certificate_can_be_trusted_and_tls_can_be_required() {
    let postgres = Postgres::start();
    let serve = |query: &str| {
        let mut command = serve();
        command.args(["--store", &format!("{}?{query}", postgres.url)]);
        command
    };
    let refused = |query: &str| refusal(serve(query).args(["--listen", "127.0.0.1:0"]));
    let trusting = |name| format!("sslmode=verify-full&sslrootcert={}", postgres.file(name));

    let [certificate, key] = ["other.crt", "other.key"].map(|name| postgres.file(name));
    postgres.reconfigure(&format!("ssl_cert_file = '{certificate}'\nssl_key_file = '{key}'"));
    Replica::start(&mut serve(&trusting("other.crt"))).wait_until_it_leads();
    assert!(refused(&trusting("ca.crt")).contains("invalid peer certificate"));

    postgres.reconfigure("ssl = off");
    Replica::start(&mut serve("sslmode=prefer")).wait_until_it_leads();
    assert!(refused("sslmode=require").contains("server does not support TLS"));
}
