//! The forms in which manifests reach `wakegraph check`.

use crate::folder::{Folder, check, object, pod, secret};

#[test]
fn helms_output_is_read_with_its_comments_empty_documents_and_hooks() {
    let rendered = "\
Pulled: registry.example.com/charts/shop:1.0.0
Digest: sha256:0000
---
# Source: shop/templates/disabled.yaml
---
# Source: shop/templates/migrate.yaml

apiVersion: batch/v1
kind: Job
metadata:
  generateName: migrate-
  labels: {app: a, app: b, version: 1.10}
spec:
  template:
    spec:
      containers:
      - name: migrate
        args:
        - |
          name: db
        envFrom:
        - secretRef:
            name: db
        - secretRef:
            name: db
---
";
    let second = object("v1", "Pod", "generateName: migrate-", "spec: {serviceAccountName: a}");
    for ending in ["\n", "\r\n"] {
        let ended = check(&(rendered.to_owned() + &second.repeat(2)).replace('\n', ending), "");
        let expected = [
            "<stdin>:23 Secret/default/db",
            "<stdin>:25 Secret/default/db",
            "<stdin>:28 ServiceAccount/default/a",
            "<stdin>:30 ServiceAccount/default/a",
        ];
        assert_eq!(ended.findings(), expected);
        assert!(ended.out.contains("Job/default/migrate-* refers"), "{ended:?}");
        assert!(ended.err.contains("<stdin>:1: skipped") && !ended.err.contains("also at"));
    }
}

#[test]
fn a_field_keeps_its_line_within_lists_and_json() {
    let yaml = "\
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: List, items: null}
- apiVersion: v1
  kind: PodList
  items:
  - metadata: {name: web}
    spec:
      serviceAccountName: web
";
    let json = "[\n\t{\"apiVersion\": \"v1\", \"kind\": \"Secret\",\n\t\"metadata\": {\"name\": \"t\", \
                \"annotations\": {\n\t\t\"kubernetes.io/service-account.name\": \"bot\"}}}\n]";
    let ended = Folder::with(&[("a.yaml", yaml), ("b.json", json)]).run("check a.yaml -f b.json");
    let expected = ["a.yaml:10 ServiceAccount/default/web", "b.json:4 ServiceAccount/default/bot"];
    assert_eq!(ended.findings(), expected);
}

#[test]
fn a_field_that_comes_from_an_alias_is_placed_at_the_alias() {
    let input = "\
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  initContainers:
  - envFrom: &shared [{secretRef: {name: db}}]
  containers:
  - name: web
    envFrom: *shared
";
    let expected = ["<stdin>:6 Secret/default/db", "<stdin>:9 Secret/default/db"];
    assert_eq!(check(input, "").findings(), expected);
}

#[test]
fn every_copy_of_an_object_is_checked() {
    let input = pod("name: web, resourceVersion: '9'", &["a"])
        + &pod("name: web, resourceVersion: '1'", &["b"]);
    let ended = check(&input, "");
    assert_eq!(ended.findings(), ["<stdin>:2 Secret/default/a", "<stdin>:4 Secret/default/b"]);
    assert!(ended.err.contains("<stdin>:4: Pod/default/web is also at <stdin>:2"), "{ended:?}");
}

#[cfg(unix)]
#[test]
fn a_directory_is_read_to_any_depth_and_what_is_no_manifest_is_named() {
    let kustomization = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n";
    let local = secret("name: b, annotations: {config.kubernetes.io/local-config: 'true'}");
    let folder = Folder::with(&[
        ("app/web/pod.YML", &pod("name: web", &["a", "b"])),
        ("app/secret.yaml", &secret("name: a")),
        ("app/kustomization.yaml", kustomization),
        ("app/local.yaml", &local),
        ("app/Chart.yaml", "apiVersion: v2\nname: shop\n"),
        ("app/values.yaml", "replicas: 2\n"),
        ("app/patch.json", r#"[{"op": "remove", "path": "/a"}, {"op": "remove", "path": "/b"}]"#),
        ("app/README.md", "{ not YAML"),
        ("app/.git/secret.yaml", &secret("name: b")),
    ]);
    let ended = folder.run("check app app/secret.yaml");
    assert_eq!(ended.findings(), ["app/web/pod.YML:2 Secret/default/b"]);
    assert_eq!(ended.err.matches("warning: ").count(), 5, "{ended:?}");
    assert!(ended.err.contains("app/kustomization.yaml:1: skipped a kustomization"), "{ended:?}");
    assert!(ended.err.ends_with("2 objects checked: 1 dangling reference\n"), "{ended:?}");
}

#[test]
fn an_input_without_objects_does_not_pass() {
    for input in ["", "---\n# nothing\n", "Error: no chart\n", "{apiVersion: v1, kind: List}"] {
        check(input, "").assert_refused("<stdin> holds no objects");
    }
    let folder = Folder::with(&[("docs/README.md", ""), ("a.yaml", &secret("name: a"))]);
    folder.run("check docs").assert_refused("the input holds no objects");
    folder.run("check a.yaml -").assert_refused("<stdin> holds no objects");
    folder.run("check a.yaml b.yaml").assert_refused("cannot read b.yaml");
}

#[test]
fn a_faulty_manifest_is_refused_with_its_line() {
    for (faulty, cause) in [
        ("kind: Pod\nmetadata: {name: a}\n", "<stdin>:4: the object has no `apiVersion`"),
        ("apiVersion: v1\nmetadata: {name: a}\n", "<stdin>:4: the object has no `kind`"),
        (
            "apiVersion: v1\nkind: Pod\nmetdata: {}\n",
            "<stdin>:4: the object has no `metadata.name`",
        ),
        ("apiVersion: v1\nkind: List\nitem: []\n", "<stdin>:4: a List has its objects"),
        ("kind: Pod\nmetadata:\n  name: {{ .Values.name }}\n", "has not been rendered"),
        ("kind: Pod\nmetadata: {name: a}\nkind: Secret\n", "<stdin>:6: a second `kind`"),
    ] {
        check(&format!("{}---\n{faulty}", secret("name: a")), "").assert_refused(cause);
    }
}
