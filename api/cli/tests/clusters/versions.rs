//! A CRD whose versions have different fields.

use serde_json::{Value, json};

use crate::shared::{Turn, namespace, secret, serve};
use crate::status::{await_blind, complaints};
use crate::support::{Service, eventually};

const RULES: &str = "
- {kind: EdgeType, name: uses, from: Widget.versions.example.com, to: Secret, ref: spec.secret}
- kind: Controller
  name: widgets
  for: Widget.versions.example.com
  watches: [{via: uses}]
  nudge: {annotations: {example.com/nudged: '{token}'}}";

/// The cluster prefers v2, which has neither of v1's fields.
fn definition(storage: &str) -> String {
    let version = |name: &str, fields: Value| {
        let spec = json!({"type": "object", "properties": fields});
        let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
        json!({"name": name, "served": true, "storage": name == storage, "schema": schema})
    };
    let text = json!({"type": "string"});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.versions.example.com"},
        "spec": {
            "group": "versions.example.com",
            "names": {"kind": "Widget", "plural": "widgets"},
            "scope": "Namespaced",
            "versions": [
                version("v1", json!({"secret": text, "retention": text})),
                version("v2", json!({"credentials": text})),
            ],
        },
    })
    .to_string()
}

fn await_version(service: &Service, version: &str) {
    await_blind(service, "widgets", &[]);
    eventually("the Widget is read in that version", || {
        let held = service.get("/v1/objects/default/Widget.versions.example.com/versions/w");
        (held["object"]["apiVersion"] == format!("versions.example.com/{version}")).then_some(())
    });
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn a_custom_kind_is_read_and_patched_in_the_version_that_has_all_its_fields() {
    let turn = Turn::take();
    let cluster = turn.first();
    cluster.apply(&(namespace("versions") + &definition("v1")));
    cluster.kubectl("wait --for condition=Established crd/widgets.versions.example.com");
    let (metadata, spec) = (
        json!({"namespace": "versions", "name": "w"}),
        json!({"secret": "s", "retention": "forever"}),
    );
    let widget = json!({"apiVersion": "versions.example.com/v1", "kind": "Widget", "metadata": metadata, "spec": spec});
    cluster.apply(&widget.to_string());
    let flags =
        format!("--kubeconfig {} --allow-nudge --minimal -n versions", cluster.kubeconfig());
    let service = serve(RULES, &flags);
    await_version(&service, "v1");
    await_version(&serve(RULES, &format!("{flags} --api-version versions.example.com/v2")), "v2");

    cluster.apply(&secret("versions", "s", "first"));
    let patched = eventually("the Widget is patched", || {
        let widget = cluster.get_json("get widgets.v1.versions.example.com w -n versions");
        widget["metadata"]["annotations"]["example.com/nudged"].is_string().then_some(widget)
    });
    assert_eq!(patched["spec"], spec);

    cluster.apply(&definition("v2"));
    await_version(&service, "v2");
    assert_eq!(complaints(&service, "another API version").len(), 1, "{}", service.log());
}
