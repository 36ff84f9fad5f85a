//! Kubeconfigs that kubectl takes, and what watching costs on the wire.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, thread};

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::shared::{Turn, namespace};
use crate::status::{await_state, sources, text};
use crate::support::cluster::Cluster;
use crate::support::{Service, eventually};

/// An HTTP proxy that leads only to one cluster, and counts what passes.
struct Proxy {
    url: String,
    connections: Arc<AtomicUsize>,
    received: Arc<AtomicUsize>,
}

impl Proxy {
    fn to(cluster: &Cluster) -> Self {
        let server = text(&cluster.get_json("config view")["clusters"][0]["cluster"]["server"]);
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let proxy = Self { url, connections: Arc::default(), received: Arc::default() };
        let (connections, received) = (proxy.connections.clone(), proxy.received.clone());
        thread::spawn(move || {
            for mut near in listener.incoming().flatten() {
                connections.fetch_add(1, Ordering::Relaxed);
                let far = TcpStream::connect(server.trim_start_matches("https://")).unwrap();
                assert!(near.read(&mut [0; 4096]).unwrap() > 0);
                near.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
                pump(&near, &far, Arc::default());
                pump(&far, &near, received.clone());
            }
        });
        proxy
    }
}

fn pump(from: &TcpStream, to: &TcpStream, count: Arc<AtomicUsize>) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    thread::spawn(move || {
        let mut buffer = [0; 16 << 10];
        while let Ok(size @ 1..) = from.read(&mut buffer) {
            count.fetch_add(size, Ordering::Relaxed);
            to.write_all(&buffer[..size]).ok();
        }
        to.shutdown(Shutdown::Both).ok();
    });
}

/// The administrator's kubeconfig, with these fields added to its cluster and its user.
fn kubeconfig(cluster: &Cluster, of_cluster: &Value, of_user: &Value) -> NamedTempFile {
    let mut config = cluster.get_json("config view --raw --flatten");
    for (at, fields) in [("/clusters/0/cluster", of_cluster), ("/users/0/user", of_user)] {
        let entry = config.pointer_mut(at).unwrap().as_object_mut().unwrap();
        entry.extend(fields.as_object().unwrap().clone());
    }
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, config.to_string()).unwrap();
    file
}

fn serve(kubeconfig: &NamedTempFile, flags: &str, env: &[(&str, &str)]) -> Service {
    let flags = format!("--kubeconfig {} {flags}", kubeconfig.path().display());
    Service::start_with(&Vec::from_iter(flags.split(' ')), env)
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn kubeconfigs_and_proxies_are_read_as_kubectl_reads_them() {
    let turn = Turn::take();
    let (cluster, token_file) = (turn.first(), NamedTempFile::new().unwrap());
    let admin = cluster.get_json("config view --raw --flatten");
    fs::write(&token_file, text(&admin["users"][0]["user"]["token"]) + "\n").unwrap();
    let mut wrapped = text(&admin["clusters"][0]["cluster"]["certificate-authority-data"]);
    wrapped.insert(64, '\n');
    let (proxy, none) = (Proxy::to(cluster), json!({}));
    let by_proxy = json!({"proxy-url": proxy.url});
    let empty =
        json!({"username": "", "password": "", "as": "", "client-key": "", "tokenFile": ""});
    for (of_cluster, of_user, env) in [
        (&none, &json!({"token": "expired", "tokenFile": token_file.path()}), &[][..]),
        (&none, &json!({"exec": {"command": "false"}}), &[]),
        (&json!({"tls-server-name": "", "proxy-url": ""}), &empty, &[]),
        (&json!({"certificate-authority-data": wrapped}), &none, &[]),
        (&by_proxy, &none, &[("NO_PROXY", "127.0.0.1,")]),
        (&none, &none, &[("HTTPS_PROXY", proxy.url.as_str())]),
    ] {
        let file = kubeconfig(cluster, of_cluster, of_user);
        let service = serve(&file, "--minimal --watch Namespace", env);
        await_state(&service, "default", "Namespace", "synced");
        let is_proxied = proxy.connections.swap(0, Ordering::Relaxed) > 0;
        assert_eq!(is_proxied, *of_cluster == by_proxy, "{of_cluster} {env:?}");
    }
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn lists_are_compressed_and_hundreds_of_long_watches_share_a_few_connections() {
    let turn = Turn::take();
    let (cluster, size) = (turn.first(), 500_000);
    let metadata = json!({"namespace": "wire-0", "name": "large"});
    let data = json!({"text": "x".repeat(size)});
    let large =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data});
    cluster.kubectl_with("create -f -", &format!("{}{large}", namespace("wire-0")));
    let proxy = Proxy::to(cluster);
    let file = kubeconfig(cluster, &json!({"proxy-url": proxy.url}), &json!({}));

    let namespaces = Vec::from_iter((0..250).map(|n| format!("wire-{n}"))).join(",");
    let service = serve(&file, &format!("--minimal --watch ConfigMap -n {namespaces}"), &[]);
    eventually("all are in sync", || {
        let synced = sources(&service, "default").into_iter().filter(|it| it["state"] == "synced");
        (synced.count() == 250).then_some(())
    });
    assert_eq!(service.list("/v1/objects?kind=ConfigMap").len(), 1);
    assert!(proxy.received.load(Ordering::Relaxed) < size);
    assert!(proxy.connections.load(Ordering::Relaxed) <= 5);

    drop(service);
    let seconds = eventually("a watch is in the audit log", || {
        let uris = cluster.audit().into_iter().map(|event| text(&event["requestURI"]));
        let uri = uris.into_iter().find(|uri| uri.contains("/wire-0/configmaps?watch="))?;
        uri.split_once("timeoutSeconds=")?.1.split('&').next()?.parse::<u64>().ok()
    });
    assert!(seconds >= 300);
}

#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn discovery_is_not_fetched_again_until_it_changes() {
    let turn = Turn::take();
    let cluster = turn.first();
    let unchanged = || {
        let is_ours = |event: &Value| text(&event["userAgent"]).starts_with("wakegraph");
        let events = cluster.audit().into_iter().filter(is_ours);
        events.filter(|event| event["responseStatus"]["code"] == 304).count()
    };
    let (before, file) = (unchanged(), kubeconfig(cluster, &json!({}), &json!({})));
    let service = serve(&file, "--minimal --watch Tag.tagged.example.com", &[]);
    eventually("discovery is answered 304", || (unchanged() > before).then_some(()));
    cluster.define("tagged.example.com/v1", "Tag", "tags", true);
    await_state(&service, "default", "Tag", "synced");
}
