//! Input that would take many gigabytes is refused by a program that may not have them.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use wakegraph_client::Client;

use crate::gzip;
use crate::support::BINARY;

const POD: &str = r#"{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": $}"#;

/// The program, with at most this many MiB of data, and threads that do not vary with the machine.
fn capped(mebibytes: usize) -> Command {
    let mut command = Command::new("sh");
    let script = format!(r#"ulimit -d {} && exec "$0" "$@""#, mebibytes << 10);
    command.args(["-c", &script, BINARY]).env_clear().env("TOKIO_WORKER_THREADS", "2");
    command.env("RUST_LOG", "error");
    command
}

struct Killed(Child);

impl Drop for Killed {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// 4 GiB of the letter `x` after `start`, in 4 MiB.
fn gzip_bomb(start: &str) -> Vec<u8> {
    [gzip(start.as_bytes()), gzip(&vec![b'x'; 1 << 20]).repeat(4096)].concat()
}

fn alias_bomb(leaf: &str) -> String {
    let level = |n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9));
    format!("a0: &a0 {leaf}\n{}", (1..12).map(level).collect::<String>())
}

#[tokio::test]
async fn a_service_with_1_gib_names_each_limit_and_goes_on() {
    let dir = tempfile::tempdir().unwrap();
    let mut command = capped(1024);
    command.args(["serve", "--listen", "127.0.0.1:0", "--data-dir"]).arg(dir.path());
    let mut service = Killed(command.stdout(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(service.0.stdout.take().unwrap()).lines();
    let ready = lines.next().unwrap().unwrap();
    let client = Client::new(ready.strip_prefix("listening on ").unwrap()).unwrap();

    let pod = |spec: &str| POD.replace('$', spec).into_bytes();
    let long = "x".repeat(1 << 20);
    let bombs = [
        (alias_bomb("x").into_bytes(), "aliases expand to more", "aliases expand to more"),
        (alias_bomb(&long).into_bytes(), "aliases expand to more", "aliases expand to more"),
        (pod(&"[".repeat(1 << 20)), "more than 120 levels", "more than 32 deep"),
        ("- ".repeat(1 << 20).into_bytes(), "more than 120 levels", "more than 32 deep"),
        (pod(&format!("\"{}\"", long.repeat(17))), "larger than 16 MiB", "larger than 4 MiB"),
    ];
    for (body, as_events, as_rules) in bombs {
        let error = client.ingest("default", body.clone().into()).await.unwrap_err();
        assert!(error.to_string().contains(as_events), "{as_events}: {error}");
        let error = client.apply_rules(body.into()).await.unwrap_err();
        assert!(error.to_string().contains(as_rules), "{as_rules}: {error}");
    }
    for (body, limit) in [
        (pod(&format!("[{}0]", "0,".repeat(40 << 20))), "more than 2000000 values"),
        (gzip_bomb(""), "larger than the limit of 256 MiB"),
    ] {
        let error = client.ingest("default", body.into()).await.unwrap_err();
        assert!(error.to_string().contains(limit), "{limit}: {error}");
    }

    let doubling = format!("['ab']{}", ".map(x, x + x)".repeat(40));
    let rule = format!(r#"{{kind: EdgeType, name: e, to: Pod, ref: {{cel: "{doubling}"}}}}"#);
    assert_eq!(client.ingest("default", pod("{}").into()).await.unwrap().applied, 1);
    let warnings = client.apply_rules(rule.into()).await.unwrap().warnings;
    assert!(warnings[0].contains("builds more than 64 MiB"), "{warnings:?}");
}

#[test]
fn a_command_with_512_mib_names_the_limit_that_a_file_passes() {
    let (service, file) =
        (crate::support::Service::start(), tempfile::NamedTempFile::new().unwrap());
    fs::write(&file, gzip_bomb("a: ")).unwrap();
    for (words, limit) in [
        (&["apply", "-f"][..], "is larger than the limit of 64 MiB"),
        (&["ingest"], ":1: the document is larger than"),
    ] {
        let mut command = capped(512);
        command.args(words).arg(file.path()).args(["--server", service.url()]);
        let ended = command.output().unwrap();
        let message = String::from_utf8_lossy(&ended.stderr);
        assert!(ended.status.code() == Some(1) && message.contains(limit), "{words:?}: {message}");
    }
}
