//! What this crate must not depend on.

use std::process::Command;

#[test]
fn the_watch_path_links_neither_the_http_server_nor_a_database() {
    let output = Command::new(env!("CARGO"))
        .args(["tree", "--frozen", "--edges", "normal", "--prefix", "none", "--package"])
        .arg(env!("CARGO_PKG_NAME"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let tree = String::from_utf8(output.stdout).unwrap();
    let linked = Vec::from_iter(tree.lines().filter_map(|line| line.split(' ').next()));
    assert!(linked.contains(&"wakegraph-storage"), "{tree}");
    for forbidden in ["axum", "sled", "tokio-postgres", "wakegraph-server"] {
        assert!(!linked.contains(&forbidden), "it links {forbidden}");
    }
}
