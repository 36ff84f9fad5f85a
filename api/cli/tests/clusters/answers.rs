//! What answers about a real cluster warn of.

use serde_json::json;

use crate::shared::{RELOADER, Turn, apps, serve};
use crate::status::{await_state, text};
use crate::support::{Service, until_ok};

/// Waits until the `blind` of a Secret's dependents has exactly these, each `KIND REASON`. Other
/// tests leave custom kinds of their own in the cluster.
#[track_caller]
fn await_reasons(service: &Service, expected: &[&str]) {
    until_ok(|| {
        let reply = service.get("/v1/objects/default/Secret/asked/web/dependents");
        let entries = reply["blind"].as_array().into_iter().flatten().filter(|it| {
            it["group"] == "asked.example.com" || it["reason"] != "unknown-references"
        });
        let found: Vec<_> =
            entries.map(|it| format!("{} {}", text(&it["kind"]), text(&it["reason"]))).collect();
        if found == expected { Ok(()) } else { Err(format!("blind to {found:?}")) }
    });
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn a_healthy_cluster_gives_no_warning_and_an_object_of_an_undescribed_kind_does() {
    let turn = Turn::take();
    let cluster = turn.first();
    cluster.apply(&apps("asked", &["web"]));
    let flags = format!("--kubeconfig {}", cluster.kubeconfig());
    await_reasons(&serve(RELOADER, &flags), &[]);

    cluster.define("asked.example.com/v1", "Mailer", "mailers", true);
    let service = serve(RELOADER, &flags);
    await_state(&service, "default", "Mailer", "synced");
    await_reasons(&service, &[]);
    let metadata = json!({"namespace": "asked", "name": "outbound"});
    let mailer =
        json!({"apiVersion": "asked.example.com/v1", "kind": "Mailer", "metadata": metadata});
    cluster.apply(&mailer.to_string());
    await_reasons(&service, &["Mailer unknown-references"]);
    cluster.kubectl("delete crd mailers.asked.example.com");
}
