//! Runs a Pod's container as a plain process, with its arguments, variables and volumes.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::CLUSTER;
use crate::support::{Api, BINARY, eventually};

pub(crate) struct Container {
    /// Stands for `/`.
    _root: TempDir,
    process: Child,
    pub(crate) api: Api,
}

impl Container {
    /// Only the port differs from the Pod's, and the way to the ServiceAccount's token:
    /// `--in-cluster` reads a fixed path, so the token is given in a kubeconfig.
    pub(crate) fn run(pod: &Value) -> Self {
        let (root, spec) = (tempfile::tempdir().unwrap(), &pod["spec"]);
        let container = &spec["containers"][0];
        let inside = |path: &str| root.path().join(path.trim_start_matches('/'));
        for mount in items(&container["volumeMounts"]) {
            let volume = items(&spec["volumes"]).iter().find(|it| it["name"] == mount["name"]);
            fill(&inside(text(&mount["mountPath"])), volume.unwrap());
        }

        let mut command = Command::new(BINARY);
        command.env_clear().args(items(&container["args"]).iter().map(text));
        for variable in items(&container["env"]) {
            let (name, from) = (text(&variable["name"]), &variable["valueFrom"]["secretKeyRef"]);
            match (name, variable["value"].as_str()) {
                ("WAKEGRAPH_LISTEN", Some(address)) => {
                    let port = &container["ports"][0]["containerPort"];
                    assert_eq!(address, format!("0.0.0.0:{port}"));
                    command.env(name, "127.0.0.1:0")
                }
                ("WAKEGRAPH_IN_CLUSTER", Some("true")) => {
                    let config = kubeconfig(text(&spec["serviceAccountName"]));
                    fs::write(inside("kubeconfig"), config.to_string()).unwrap();
                    command.env("WAKEGRAPH_KUBECONFIG", inside("kubeconfig"))
                }
                (_, Some(path)) if path.starts_with('/') => command.env(name, inside(path)),
                (_, Some(value)) => command.env(name, value),
                (_, None) => {
                    let data = data_of("secret", &from["name"]);
                    command.env(name, decode(&data[text(&from["key"])]))
                }
            };
        }

        let mut process = command.stdout(File::create(inside("out")).unwrap()).spawn().unwrap();
        let url = eventually("the container listens", || {
            assert_eq!(process.try_wait().unwrap(), None);
            let out = fs::read_to_string(inside("out")).unwrap();
            Some(out.strip_prefix("listening on ")?.strip_suffix('\n')?.to_owned())
        });
        Self { _root: root, process, api: Api::new(url) }
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn fill(dir: &Path, volume: &Value) {
    fs::create_dir_all(dir).unwrap();
    if let Some(secret) = volume.get("secret") {
        for (key, value) in data_of("secret", &secret["secretName"]).as_object().unwrap() {
            fs::write(dir.join(key), decode(value)).unwrap();
        }
    } else if let Some(map) = volume.get("configMap") {
        for (key, value) in data_of("configmap", &map["name"]).as_object().unwrap() {
            fs::write(dir.join(key), text(value)).unwrap();
        }
    } else if volume.get("persistentVolumeClaim").is_some() {
        fs::create_dir(dir.join("lost+found")).unwrap();
    }
}

fn kubeconfig(account: &str) -> Value {
    let token = CLUSTER.kubectl(&format!("-n wakegraph create token {account}"));
    let mut config = CLUSTER.get_json("config view --raw");
    config["users"][0]["user"] = json!({"token": token.trim()});
    config
}

fn data_of(kind: &str, name: &Value) -> Value {
    CLUSTER.get_json(&format!("-n wakegraph get {kind} {}", text(name)))["data"].take()
}

fn decode(value: &Value) -> String {
    String::from_utf8(BASE64_STANDARD.decode(text(value)).unwrap()).unwrap()
}

#[track_caller]
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

#[track_caller]
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
