//! Fields, groups, paths, cycles and drawings.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Server, each, items, names, pod, sample};

async fn shop() -> Server {
    let server = Server::start().await;
    server.post("/v1/events", sample("list.json")).await;
    server
}

/// ConfigMaps, each with an edge of the type `next` to those that it lists.
async fn linked(objects: impl IntoIterator<Item = (String, Vec<String>)>) -> Server {
    let server = Server::start().await;
    server
        .post(
            "/v1/rules",
            "{kind: EdgeType, name: next, from: ConfigMap, to: ConfigMap, ref: next}",
        )
        .await;
    let object = |(name, next)| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "next": next});
    server.post("/v1/events", objects.into_iter().map(object).collect::<Value>()).await;
    server
}

/// From words such as `a>bc`, where each letter is a name.
async fn lettered(words: &str) -> Server {
    let object =
        |word: &str| (word[..1].to_owned(), word.chars().skip(2).map(String::from).collect());
    linked(words.split(' ').map(object)).await
}

async fn text(server: &Server, path: &str) -> String {
    let response = server.request(Method::GET, path).send().await.unwrap();
    response.error_for_status().unwrap().text().await.unwrap()
}

#[tokio::test]
async fn an_edge_names_the_fields_that_make_it() {
    let server = shop().await;
    let flags = [
        "spec.template.spec.containers[0].env[1].valueFrom.configMapKeyRef.name",
        "spec.template.spec.volumes[2].projected.sources[0].configMap.name",
    ];
    for (source, target, fields) in [
        ("Deployment/shop/web", "feature-flags", &flags[..]),
        ("Deployment/shop/web", "shop-tls", &["spec.template.spec.volumes[1].secret.secretName"]),
        ("Ingress/shop/shop", "public", &["spec.ingressClassName"]),
        ("Service/shop/db", "db-0", &["spec.selector"]),
        // These two are expressions.
        ("RoleBinding/shop/web-read-flags", "web", &["subjects[0].name"]),
        ("NetworkPolicy/shop/db-clients", "db-0", &["spec.podSelector"]),
    ] {
        let edges = items(
            server.get(&format!("/v1/objects/default/{source}/dependencies?fields=true")).await,
        );
        let edge = edges.iter().find(|edge| edge["to"]["name"] == target).unwrap();
        assert_eq!(edge["fields"], json!(fields), "{source}");
    }
    let slices = "/v1/objects/default/Service/shop/db/dependents?kind=EndpointSlice&type=k8s.endpointslice-service";
    assert_eq!(server.get(slices).await["items"][0].get("fields"), None);
    let label = r#"metadata.labels["kubernetes.io/service-name"]"#;
    assert_eq!(
        each(&server.get(&format!("{slices}&fields=true")).await["items"], "/fields/0"),
        [label]
    );
    let missing = server.get("/v1/missing?kind=Ingress&all=true&fields=true").await;
    assert_eq!(each(&missing["items"], "/fields/0"), ["spec.ingressClassName"]);
}

#[tokio::test]
async fn a_hubs_dependents_are_counted_by_group_and_paged_within_one() {
    let server = Server::with_pods(1200).await;
    let account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: a, namespace: shop}, imagePullSecrets: [{name: db}]}";
    server.post("/v1/events", account).await;
    let hub = "/v1/objects/default/Secret/shop/db/dependents";
    let groups = server.get(&format!("{hub}/groups")).await["items"].take();
    assert_eq!(each(&groups, "/kind"), ["Pod", "ServiceAccount"]);
    assert_eq!((&groups[0]["count"], &groups[1]["count"]), (&json!(1200), &json!(1)));
    assert_eq!(names(server.get(&format!("{hub}?kind=ServiceAccount")).await, "/from"), ["a"]);
    assert_eq!(
        names(server.get("/v1/objects?search=B-119&limit=2").await, ""),
        ["web-119", "web-1190"]
    );

    let drawn = server.get("/v1/graph?around=Secret/shop/db&limit=10").await;
    assert_eq!((each(&drawn["nodes"], "/state").len(), &drawn["truncated"]), (10, &json!(true)));
    assert!(text(&server, "/v1/graph?format=dot").await.contains("truncated ["));
}

#[tokio::test]
async fn a_path_is_shortest_and_prefers_to_follow_edges() {
    let server = lettered("a>bc b>d c>e d>e e>z f>c g").await;
    for (from, to, direction, sources) in [
        ("a", "e", Some("forward"), "ac"),
        ("a", "z", Some("forward"), "ace"),
        ("z", "b", Some("backward"), "edb"),
        ("a", "f", Some("mixed"), "af"),
        ("a", "a", Some("forward"), ""),
        ("a", "g", None, ""),
    ] {
        let path = server.get(&format!("/v1/path?from=ConfigMap/{from}&to=ConfigMap/{to}")).await;
        assert_eq!(path["direction"].as_str(), direction, "{path:#}");
        assert_eq!(each(&path["edges"], "/from/name").concat(), sources);
    }
    let directed = server.get("/v1/path?from=ConfigMap/e&to=ConfigMap/a&directed=true").await;
    assert_eq!(directed.get("direction"), None);
    server.refuses(404, "GET /v1/path?from=ConfigMap/a&to=ConfigMap/typo", "").await;
    server.refuses(400, "GET /v1/path?from=ConfigMap/a", "").await;
}

#[tokio::test]
async fn a_name_may_hold_the_marks_that_part_a_ref() {
    let server = Server::start().await;
    let branch = "{apiVersion: git.example/v1, kind: Branch, metadata: {name: me@work/main}}";
    server.post("/v1/events?cluster=admin@prod", branch).await;
    let graph = server.get("/v1/graph?around=Branch.git.example/me@work/main@admin@prod").await;
    assert_eq!(each(&graph["nodes"], "/object/name"), ["me@work/main"]);
}

#[tokio::test]
async fn each_cycle_is_listed_once_with_a_shortest_loop() {
    let server = lettered("a>bd b>c c>a d>a e>af f>g g>f h>h").await;
    let first = server.get("/v1/cycles?limit=1").await;
    assert_eq!(each(&first["items"][0]["objects"], "/name").concat(), "abcd");
    assert_eq!(each(&first["items"][0]["edges"], "/to/name").concat(), "da");
    let rest =
        server.get(&format!("/v1/cycles?continue={}", first["continue"].as_str().unwrap())).await;
    assert_eq!(each(&rest["items"], "/objects/0/name"), ["f"]);
    for query in ["type=owner", "namespace=shop"] {
        assert_eq!(server.get(&format!("/v1/cycles?{query}")).await["items"], json!([]));
    }
}

#[tokio::test]
async fn a_cycle_that_takes_many_steps_to_read_is_found_whole() {
    const LENGTH: usize = 12_000;
    let server =
        linked((0..LENGTH).map(|n| (n.to_string(), vec![((n + 1) % LENGTH).to_string()]))).await;
    let cycles = items(server.get("/v1/cycles").await);
    assert_eq!((cycles.len(), &cycles[0]["size"]), (1, &json!(LENGTH)));
    assert_eq!(each(&cycles[0]["objects"], "/name").len(), 100);
}

#[tokio::test]
async fn a_graph_is_narrowed_by_filters_or_to_a_neighbourhood() {
    let server = lettered("a>b b>cz c>d d e>c f").await;
    for (query, nodes, edges) in [
        ("", "abcdefz", 5),
        ("type=next", "abcdez", 5),
        ("search=b", "bcz", 2),
        ("around=ConfigMap/b", "abcz", 3),
        ("around=ConfigMap/b&depth=0", "abcdz", 4),
        ("around=ConfigMap/z", "bz", 1),
        ("around=ConfigMap/b&kind=Pod", "b", 0),
    ] {
        let graph = server.get(&format!("/v1/graph?{query}")).await;
        assert_eq!(each(&graph["nodes"], "/object/name").concat(), nodes, "{query}");
        assert_eq!(
            (each(&graph["edges"], "/type").len(), graph.get("truncated")),
            (edges, None),
            "{query}"
        );
    }
    assert!(server.refuses(400, "GET /v1/graph?format=svg", "").await.contains("mermaid"));
}

#[tokio::test]
async fn names_stay_text_in_dot_and_mermaid() {
    let server = Server::start().await;
    server.post("/v1/events", pod("a\"]; <b>&lt;\\N\n\u{1b}[2J\u{202e}`#1;", "é\\")).await;
    let dot = r#"digraph wakegraph {
  rankdir=LR
  node [shape=box]
  n0 [label="Pod\nshop/a\"]; <b>&amp;lt;\\N\\n\\u{1b}[2J\\u{202e}`#1;"]
  n1 [label="Secret\nshop/é\\\nunknown", style=dashed]
  n0 -> n1 [label="k8s.pod-secret"]
}
"#;
    assert_eq!(text(&server, "/v1/graph?format=dot").await, dot);
    let mermaid = "flowchart LR
  classDef absent stroke-dasharray: 5 5
  n0[\"Pod<br>shop/a#34;#93;#59;#32;#60;b#62;#38;lt#59;#92;N#92;n#92;u#123;1b#125;#91;2J\
#92;u#123;202e#125;#96;#35;1#59;\"]
  n1[\"Secret<br>shop/é#92;<br>unknown\"]:::absent
  n0 -->|\"k8s.pod-secret\"| n1
";
    assert_eq!(text(&server, "/v1/graph?format=mermaid").await, mermaid);
}
