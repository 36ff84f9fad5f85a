//! Passwords, TLS and lists of hosts.

use std::fs;

use wakegraph_storage::{Database, Error, PostgresStore};

use super::relay::Relay;
use super::{Named, RUNTIME, eventually, lead, password, port, url, variable};
use crate::conformance::Fixture;

fn certificate(name: &str) -> String {
    format!("{}/{name}.crt", variable("WAKEGRAPH_TEST_POSTGRES"))
}

/// Whether the leader's sessions are encrypted, or why it cannot have any.
fn encrypted(url: &str) -> Result<bool, String> {
    let named = Named::new();
    let _store = lead(&named.at(url)).map_err(|error| error.to_string())?;
    let admin = named.admin();
    let sessions = admin.sessions().join(",");
    let used =
        admin.run(&format!("SELECT DISTINCT ssl FROM pg_stat_ssl WHERE pid IN ({sessions})"));
    assert_eq!(used.len(), 1);
    Ok(used == ["t"])
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn each_sslmode_checks_what_libpq_checks() {
    // The certificate names the address, and not this name for it.
    let misnamed = url().replace("127.0.0.1", "localhost") + "?hostaddr=127.0.0.1&";
    let named = url() + "?";
    for (url, mode, roots, expected) in [
        (&named, "disable", None, Ok(false)),
        (&named, "prefer", None, Ok(true)),
        (&named, "prefer", Some("other"), Ok(false)),
        (&misnamed, "require", None, Ok(true)),
        (&named, "require", Some("other"), Err("UnknownIssuer")),
        (&misnamed, "verify-ca", Some("ca"), Ok(true)),
        (&named, "verify-ca", Some("other"), Err("UnknownIssuer")),
        (&named, "verify-full", Some("ca"), Ok(true)),
        (&misnamed, "verify-full", Some("ca"), Err("not valid for name")),
        (&named, "verify-full", Some("absent"), Err("cannot read the CA file")),
    ] {
        let roots = roots.map(|name| format!("&sslrootcert={}", certificate(name)));
        let case = format!("sslmode={mode}{}", roots.unwrap_or_default());
        match (encrypted(&format!("{url}{case}")), expected) {
            (Err(refusal), Err(cause)) => assert!(refusal.contains(cause), "{case}: {refusal}"),
            (outcome, expected) => assert_eq!(outcome, expected.map_err(str::to_owned), "{case}"),
        }
    }
    let refusal = encrypted(&format!("{named}sslrootcert=system")).unwrap_err();
    assert!(refusal.contains("certificate"), "{refusal}");
    let trusting = |name| encrypted(&format!("{named}sslrootcert={}", certificate(name)));
    assert_eq!(trusting("ca"), Ok(true));
    assert!(trusting("other").unwrap_err().contains("UnknownIssuer"));
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn mistakes_fail_at_once_and_quote_no_password() {
    let named = Named::new();
    let bare = url().replace(&format!(":{}", password()), "");
    let cases: [(Database, &str); 4] = [
        (named.at(&bare).password("hunter2"), "password authentication failed"),
        (named.at(&bare), "password missing"),
        (named.at(&bare).password_file("/nonexistent"), "cannot read the password file"),
        (named.at(&format!("{}2", url())), "database \"wakegraph2\" does not exist"),
    ];
    for (database, cause) in cases {
        let error = lead(&database).unwrap_err();
        let shown = format!("{database} {database:?} {error} {error:?}");
        assert!(shown.contains(cause), "{shown}");
        assert!(!shown.contains("hunter2") && !shown.contains(password()));
    }
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn the_password_file_is_read_for_each_connection() {
    let (named, dir) = (Named::new(), tempfile::tempdir().unwrap());
    let file = dir.path().join("password");
    let database = named.at(&url().replace(&format!(":{}", password()), "")).password_file(&file);
    fs::write(&file, "outdated\n").unwrap();
    assert!(matches!(lead(&database), Err(Error::Database(_))));
    fs::write(&file, format!("{}\r\n", password())).unwrap();
    lead(&database).unwrap();
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn a_silent_host_is_passed_over_for_the_next() {
    let (named, relay) = (Named::new(), Relay::start());
    relay.allow(0);
    let hosts = format!(":{},127.0.0.1:{}/", relay.port, port());
    let url = url().replace(&format!(":{}/", port()), &hosts) + "?connect_timeout=3";
    let (_store, admin) = (lead(&named.at(&url)).unwrap(), named.admin());
    eventually("it has its sessions", || admin.sessions().len() == 4);
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn a_server_that_takes_no_writes_counts_as_away() {
    let url = format!("{}?options=-cdefault_transaction_read_only%3Don", url());
    let claimed = RUNTIME.block_on(PostgresStore::claim(&Named::new().at(&url)));
    assert!(matches!(&claimed, Err(Error::Unavailable(cause)) if cause.contains("allow writes")));
}
