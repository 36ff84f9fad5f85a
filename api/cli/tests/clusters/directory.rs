//! Clusters that come and go through `--kubeconfig-dir`.

use std::fs;

use reqwest::Method;

use crate::mirror::await_mirror;
use crate::shared::{RELOADER, Turn, apps, secret, serve};
use crate::status::{await_blind, printed_row, sources};
use crate::support::eventually;
use crate::worker::Worker;

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn a_file_connects_its_cluster_and_its_removal_deletes_nothing() {
    let turn = Turn::take();
    let (east, west) = (turn.first(), turn.second());
    east.apply(&apps("dropped", &["api"]));
    west.apply(&apps("dropped", &["web", "idle"]));
    let dir = tempfile::tempdir().unwrap();
    fs::copy(east.kubeconfig(), dir.path().join("east.yaml")).unwrap();
    let flags = format!("--kubeconfig-dir {} --minimal -n dropped", dir.path().display());
    let service = serve(RELOADER, &flags);
    let mut reloader = Worker::when_synced(&service, "reloader");
    assert_eq!(reloader.woken(), ["dropped/api@east"]);

    let file = dir.path().join("west.yaml");
    let connect = || fs::copy(west.kubeconfig(), &file).unwrap();
    let disconnect = || {
        fs::remove_file(&file).unwrap();
        eventually("west is no longer watched", || {
            (service.get("/v1/status")["clusters"].as_array().unwrap().len() == 1).then_some(())
        });
    };
    let forget = || service.send(Method::DELETE, "/v1/clusters/west", "").unwrap();
    let held = || service.list("/v1/objects?cluster=west").len();

    connect();
    eventually("west is watched", || (sources(&service, "west").len() == 2).then_some(()));
    assert_eq!(await_mirror(&service, "west", west), 4);
    assert_eq!(reloader.woken(), ["dropped/idle@west", "dropped/web@west"]);
    printed_row(&service, "west yes 2/2");
    let refused = forget();
    assert_eq!((refused.status, held()), (409, 4));
    assert!(refused.text.contains("watched"), "{}", refused.text);

    disconnect();
    assert_eq!((sources(&service, "west").len(), held()), (0, 4));
    await_blind(&service, "reloader", &[]);

    west.apply(&secret("dropped", "web", "second"));
    connect();
    await_mirror(&service, "west", west);
    assert_eq!(reloader.woken(), ["dropped/web@west"]);

    disconnect();
    assert_eq!((forget().status, held()), (200, 0));

    // A position that outlived the objects would resume, and never bring them back.
    connect();
    assert_eq!(await_mirror(&service, "west", west), 4);
    assert_eq!(await_mirror(&service, "east", east), 2);
}
