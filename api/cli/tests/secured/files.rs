use std::fs;

use reqwest::Method;

use crate::home::Home;
use crate::program::{Program, run};
use crate::support::{Service, eventually};

#[track_caller]
fn logged(service: &Service, phrase: &str) {
    eventually(&format!("the log has {phrase:?}"), || service.log().contains(phrase).then_some(()));
}

#[test]
fn the_token_file_is_private_and_holds_no_token() {
    let home = Home::new();
    home.write("tokens", home.read("tokens").trim_end());
    let token = home.token("ci", "read ingest:east");
    let file = home.read("tokens");
    assert!(file.lines().nth(1).unwrap().starts_with("ci read ingest:east sha256:"), "{file}");
    assert!(token.len() == 67 && !file.contains(&token[3..]));
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(fs::metadata(home.path("tokens")).unwrap().permissions().mode() & 0o777, 0o600);
    }

    let certificate = home.read("tls.crt");
    let astray = run(&mut home.command("token ci read --append tls.crt"));
    assert_eq!((&*astray.stdout, home.read("tls.crt")), ("", certificate));
    astray.fails_with(&["tls.crt: line 1"]);
    assert!(run(&mut home.command("token ci write")).stderr.contains("ingest:CLUSTER"));
}

#[test]
fn a_line_that_is_gone_is_revoked_while_another_is_broken_and_that_is_logged_once() {
    let home = Home::new();
    let (admin, good) = (home.read("admin"), home.read("tokens"));
    let revoked = home.token("revoked", "read");
    let service = Service::start_with(&["--token-file", &home.path("tokens")], &[]);
    let status =
        |token: &str| service.with_token(token).send(Method::GET, "/v1/status", "").unwrap().status;
    assert_eq!(status(&revoked), 200);
    home.write("tokens", format!("{}\n{good}", admin.trim()));
    logged(&service, "tokens: line 1: ");
    assert_eq!([status(&admin), status(&revoked)], [200, 401]);
    fs::remove_file(home.path("tokens")).unwrap();
    logged(&service, "No such file");
    assert_eq!(status(&admin), 401);

    let made = run(&mut home.command("token late read"));
    home.write("tokens", good + made.stderr.lines().last().unwrap());
    eventually("the new token works", || (status(&made.stdout) == 200).then_some(()));
    let log = service.log();
    assert_eq!(log.matches("using only the tokens that can be read").count(), 2, "{log}");
    assert!(!log.contains(admin.trim()));
}

#[test]
fn a_half_rotated_certificate_keeps_the_old_one() {
    let home = Home::new();
    let service = home.serve("info");
    home.write("old.crt", home.read("tls.crt"));
    home.certify("new");
    let trusts = |name: &str| {
        let words = format!("status --token-file admin --ca-file {name}.crt");
        run(&mut home.against(&service, &words)).status.success()
    };
    let certificate = home.read("new.crt");
    for (content, fault) in
        [(&certificate[..200], "cut short"), (&certificate, "is not the key of")]
    {
        home.write("tls.crt", content);
        logged(&service, fault);
        assert!(trusts("old"));
    }
    home.write("tls.key", home.read("new.key"));
    logged(&service, "reloaded the certificate");
    assert!(trusts("new") && !trusts("old"));
}

#[test]
fn a_mistake_in_access_stops_the_start_before_the_store_is_touched() {
    let home = Home::new();
    home.certify("other");
    let serve = |words: &str| home.command(&format!("serve --data-dir data {words}"));
    run(&mut serve("--listen 0.0.0.0:0")).fails_with(&["--token-file", "--insecure"]);
    for (words, fault) in [
        ("--token-file absent", "absent: No such file"),
        ("--token-file admin", "admin: line 1"),
        ("--token-file .", "not a regular file"),
        ("--tls-cert tls.crt --tls-key other.key", "other.key is not the key of tls.crt"),
        ("--tls-cert tls.key --tls-key tls.crt", "tls.key: it holds no PEM certificate"),
        ("--tls-cert tls.crt --tls-key tls.crt", "no PEM private key"),
    ] {
        run(&mut serve(&format!("--listen 127.0.0.1:0 {words}"))).fails_with(&[fault]);
    }
    assert!(
        run(&mut serve("--listen 127.0.0.1:0 --tls-cert tls.crt")).stderr.contains("--tls-key")
    );
    assert!(!fs::exists(home.path("data")).unwrap());

    let open = Program::start(serve("--listen 0.0.0.0:0").env("WAKEGRAPH_INSECURE", "true"));
    assert!(open.line().starts_with("listening on http://0.0.0.0:"));
    assert!(open.error_line().contains("anyone who can connect"));
}
