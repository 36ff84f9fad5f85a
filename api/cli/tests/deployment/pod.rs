//! Runs a Pod's container as a plain process, with its arguments, variables and volumes.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Api, BINARY, eventually, program, until_ok};
use crate::{CLUSTER, stdout_of};

/// `--in-cluster` reads a fixed path, so the process gets a `/var/run` of its own.
const WITH_OWN_RUN: &str = r#"mount --bind "$0" /var/run && exec "$@""#;

pub(crate) struct Container {
    /// Stands for `/`.
    root: TempDir,
    process: Child,
    url: String,
    pod: Value,
}

impl Container {
    /// Only the address that it listens on differs from the Pod's, and where its volumes are.
    pub(crate) fn run(pod: &Value) -> Self {
        let (root, spec) = (tempfile::tempdir().unwrap(), &pod["spec"]);
        let (container, namespace) = (&spec["containers"][0], text(&pod["metadata"]["namespace"]));
        let inside = |path: &str| root.path().join(path.trim_start_matches('/'));
        for mount in items(&container["volumeMounts"]) {
            let volume = items(&spec["volumes"]).iter().find(|it| it["name"] == mount["name"]);
            fill(&inside(text(&mount["mountPath"])), namespace, volume.unwrap());
        }

        let mut command = Command::new("unshare");
        command.env_clear().args(["--map-root-user", "--mount", "sh", "-c", WITH_OWN_RUN]);
        command.arg(inside("run")).arg(BINARY).args(items(&container["args"]).iter().map(text));
        let account = text(&spec["serviceAccountName"]);
        command.envs(sign_in(
            &inside("run/secrets/kubernetes.io/serviceaccount"),
            namespace,
            account,
        ));
        for variable in items(&container["env"]) {
            let (name, from) = (text(&variable["name"]), &variable["valueFrom"]["secretKeyRef"]);
            match (name, variable["value"].as_str()) {
                ("WAKEGRAPH_LISTEN", Some(address)) => {
                    let port = &container["ports"][0]["containerPort"];
                    assert_eq!(address, format!("0.0.0.0:{port}"));
                    command.env(name, "127.0.0.1:0")
                }
                (_, Some(path)) if path.starts_with('/') => command.env(name, inside(path)),
                (_, Some(value)) => command.env(name, value),
                (_, None) => {
                    let data = data_of(namespace, "secret", text(&from["name"]));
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
        Self { root, process, url, pod: pod.clone() }
    }

    /// The answer to the Pod's `liveness` or `readiness` probe, which is sent without TLS.
    pub(crate) fn probe(&self, name: &str) -> u16 {
        let probe = &self.pod["spec"]["containers"][0][format!("{name}Probe")];
        let api = Api::new(self.url.replace("https:", "http:"));
        api.send(reqwest::Method::GET, text(&probe["httpGet"]["path"]), "").unwrap().status
    }

    pub(crate) fn url(&self) -> &str {
        &self.url
    }

    /// The program as a client with this token. It trusts the CA in the Pod's volume.
    pub(crate) fn client(&self, token: &str, words: &str) -> Command {
        let mut command = program();
        command.env("WAKEGRAPH_SERVER", &self.url).env("WAKEGRAPH_TOKEN", token.trim());
        if self.url.starts_with("https:") {
            command.env("WAKEGRAPH_CA_FILE", self.root.path().join("etc/wakegraph/tls/ca.crt"));
        }
        command.current_dir(self.root.path()).args(words.split(' '));
        command
    }

    /// Waits until it is ready, and every watch is in sync.
    pub(crate) fn await_sync(&self, token: &str) {
        eventually("it is ready", || (self.probe("readiness") == 200).then_some(()));
        assert_eq!(self.probe("liveness"), 200);
        until_ok(|| {
            let printed = stdout_of(&mut self.client(token, "status -o json"));
            let status: Value = serde_json::from_str(&printed).unwrap();
            let (clusters, sources) = (items(&status["clusters"]), items(&status["sources"]));
            let behind = Vec::from_iter(sources.iter().filter(|it| it["state"] != "synced"));
            let is_connected = clusters.iter().all(|it| it["connected"] == true);
            let is_synced = is_connected && !sources.is_empty() && behind.is_empty();
            is_synced.then_some(()).ok_or_else(|| format!("{clusters:?} {behind:?}"))
        });
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn fill(dir: &Path, namespace: &str, volume: &Value) {
    let data_of = |kind, name| data_of(namespace, kind, text(name));
    fs::create_dir_all(dir).unwrap();
    if let Some(secret) = volume.get("secret") {
        for (key, value) in data_of("secret", &secret["secretName"]).as_object().unwrap() {
            fs::write(dir.join(key), decode(value)).unwrap();
        }
    } else if let Some(map) = volume.get("configMap") {
        for (key, value) in data_of("configmap", &map["name"]).as_object().into_iter().flatten() {
            fs::write(dir.join(key), text(value)).unwrap();
        }
    } else if volume.get("persistentVolumeClaim").is_some() {
        fs::create_dir(dir.join("lost+found")).unwrap();
    }
}

/// Writes a ServiceAccount's files as the kubelet does, and gives the variables that it sets.
fn sign_in(dir: &Path, namespace: &str, account: &str) -> [(&'static str, String); 2] {
    let config = CLUSTER.get_json("config view --raw");
    let cluster = &config["clusters"][0]["cluster"];
    let token = CLUSTER.kubectl(&format!("-n {namespace} create token {account}"));
    fs::create_dir_all(dir).unwrap();
    fs::write(dir.join("token"), token.trim()).unwrap();
    fs::write(dir.join("ca.crt"), decode(&cluster["certificate-authority-data"])).unwrap();
    fs::write(dir.join("namespace"), namespace).unwrap();
    let address = text(&cluster["server"]).strip_prefix("https://").unwrap();
    let (host, port) = address.split_once(':').unwrap();
    [("KUBERNETES_SERVICE_HOST", host.to_owned()), ("KUBERNETES_SERVICE_PORT", port.to_owned())]
}

pub(crate) fn data_of(namespace: &str, kind: &str, name: &str) -> Value {
    CLUSTER.get_json(&format!("-n {namespace} get {kind} {name}"))["data"].take()
}

pub(crate) fn decode(value: &Value) -> String {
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
