//! The flags for clusters, and `status`, as far as they go without a cluster that answers.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::program::{Front, Program, RELOADER, against, run, wakegraph, write};
use crate::serve::serve;
use crate::support::{Service, eventually};

/// Writes a kubeconfig for a server that is always busy.
pub(crate) fn write_kubeconfig(dir: &Path, name: &str) {
    let config = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "busy",
        "contexts": [{"name": "busy", "context": {"cluster": "busy", "user": "nobody"}}],
        "clusters": [{"name": "busy", "cluster": {"server": Front::start().url}}],
        "users": [{"name": "nobody", "user": {}}],
    });
    write(dir, name, config.to_string());
}

#[test]
fn flags_that_need_a_cluster_are_refused_without_one() {
    let home = tempfile::tempdir().unwrap();
    for (words, variable, value) in [
        ("--watch Secret", "WAKEGRAPH_WATCH", "Secret"),
        ("--minimal", "WAKEGRAPH_MINIMAL", "1"),
        ("--namespace shop", "WAKEGRAPH_NAMESPACE", "shop"),
        ("--allow-nudge", "WAKEGRAPH_ALLOW_NUDGE", "true"),
    ] {
        let by_flag = run(&mut serve(home.path(), &format!("--listen 127.0.0.1:0 {words}")));
        let by_variable = run(serve(home.path(), "--listen 127.0.0.1:0").env(variable, value));
        for ended in [by_flag, by_variable] {
            assert_eq!(ended.status.code(), Some(2));
            let flag = words.split(' ').next().unwrap();
            let message = format!("{flag} (or {variable}) needs a cluster: add --kubeconfig");
            assert!(ended.stderr.contains(&message), "{}", ended.stderr);
        }
    }
    assert_eq!(fs::read_dir(home.path()).unwrap().count(), 0);
}

#[test]
fn a_malformed_value_is_a_mistake_in_the_flags() {
    let home = tempfile::tempdir().unwrap();
    for (words, phrase) in [
        ("--kubeconfig east=", "NAME=FILE"),
        ("--kubeconfig a --watch secrets", "did you mean Secret?"),
        ("--kubeconfig a --namespace Shop/x", "lower-case"),
    ] {
        let ended = run(&mut serve(home.path(), words));
        assert_eq!(ended.status.code(), Some(2));
        assert!(ended.stderr.contains(phrase), "{}", ended.stderr);
    }
}

#[test]
fn a_cluster_that_cannot_be_set_up_stops_the_start() {
    let home = tempfile::tempdir().unwrap();
    write_kubeconfig(home.path(), "good");
    write(home.path(), "garbled", "clusters: {");
    for (words, phrase) in [
        ("--kubeconfig absent", "absent"),
        ("--kubeconfig garbled", "garbled"),
        ("--kubeconfig east=good --kubeconfig east=good", "east"),
        ("--kubeconfig *=good", "*"),
        ("--in-cluster", "cluster"),
    ] {
        let ended = run(&mut serve(home.path(), &format!("--listen 127.0.0.1:0 {words}")));
        assert_eq!(ended.stdout, "");
        ended.fails_with(&[phrase]);
    }
}

#[test]
fn neither_kubectls_variable_nor_empty_or_false_ones_ask_for_a_cluster() {
    let home = tempfile::tempdir().unwrap();
    write_kubeconfig(home.path(), "config");
    let config = home.path().join("config");
    let variables = [
        ("KUBECONFIG", config.to_str().unwrap()),
        ("WAKEGRAPH_KUBECONFIG", ""),
        ("WAKEGRAPH_RULES", ""),
        ("WAKEGRAPH_MINIMAL", ""),
        ("WAKEGRAPH_IN_CLUSTER", "false"),
        ("WAKEGRAPH_ALLOW_NUDGE", "0"),
    ];
    let service = Service::start_with(&[], &variables);
    let status = run(&mut against(service.url(), "status")).ok();
    assert_eq!(status, "0 objects; no cluster is watched.\n");
}

#[test]
fn variables_alone_start_it_and_status_names_the_clusters_that_do_not_answer() {
    let home = tempfile::tempdir().unwrap();
    write_kubeconfig(home.path(), "config");
    fs::create_dir(home.path().join("more")).unwrap();
    write_kubeconfig(&home.path().join("more"), "west.yaml");
    write(home.path(), "rules.yaml", RELOADER);
    let mut command = wakegraph("serve");
    let program = Program::start(command.current_dir(home.path()).envs([
        ("WAKEGRAPH_LISTEN", "127.0.0.1:0"),
        ("WAKEGRAPH_DATA_DIR", "data"),
        ("WAKEGRAPH_LOG_FORMAT", "json"),
        ("WAKEGRAPH_RULES", "rules.yaml"),
        ("WAKEGRAPH_KUBECONFIG", "config,east=config"),
        ("WAKEGRAPH_KUBECONFIG_DIR", "more"),
        ("WAKEGRAPH_MINIMAL", "true"),
    ]));
    let url = program.line().replace("listening on ", "");

    let status = eventually("each cluster has failed", || {
        let status = run(&mut against(&url, "status -o json")).json();
        let clusters = status["clusters"].as_array().unwrap();
        clusters.iter().all(|it| it["error"].to_string().contains("503")).then(|| status.clone())
    });
    assert_eq!(status["blind"]["reloader"].as_array().unwrap().len(), 6);
    let rows = run(&mut against(&url, "status")).rows();
    assert_eq!(rows[0], "0 objects; watching 3 clusters.");
    for cluster in ["default", "east", "west"] {
        let down = format!("{cluster} no 0/");
        assert!(rows.iter().any(|row| row.starts_with(&down) && row.contains("503")), "{rows:#?}");
        assert!(rows.contains(&format!("reloader {cluster} Secret,Deployment")), "{rows:#?}");
    }
    let yaml: Value =
        serde_saphyr::from_str(&run(&mut against(&url, "status -o yaml")).ok()).unwrap();
    assert_eq!(yaml["blind"], status["blind"]);
    assert_eq!(
        run(&mut against(&url, "get controllers")).rows()[1],
        "reloader Deployment 0 0 0 0 6 file"
    );

    program.signal("TERM");
    let ended = program.end();
    let last: Value = serde_json::from_str(ended.stderr.lines().last().unwrap()).unwrap();
    assert_eq!(last["message"], "stopped");
    ended.ok();
    assert!(home.path().join("data").is_dir());
}
