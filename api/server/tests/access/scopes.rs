use crate::keys::{Keys, client, send, status, token};

const OBJECT: &str = "/v1/objects/{cluster}/{kind}/{namespace}/{name}";

/// Those who may read the namespace `shop` of the cluster `default`.
const SHOP: &[&str] = &["read", "read:default/shop", "read:*/shop", "read:default/*"];
const READERS: &[&str] = &[
    "read",
    "read:default/shop",
    "read:*/shop",
    "read:default/*",
    "read:default/bank",
    "read:east/shop",
];
const WORKERS: &[&str] = &["worker:pods", "worker:*"];

/// Who besides an admin may make a request, in which every name is `pods`, `shop` or `default`.
fn allowed(request: &str) -> Vec<&'static str> {
    let short = request.replace(OBJECT, "OBJECT").replace("/v1/controllers/{name}", "CONTROLLER");
    let scopes: &[&str] = match short.as_str() {
        "GET /healthz" | "GET /readyz" => &["anyone"],
        "POST /v1/events" | "PUT /v1/snapshot" => &["ingest:default", "ingest:*"],
        "GET CONTROLLER/requests"
        | "POST CONTROLLER/lease"
        | "POST CONTROLLER/results"
        | "POST CONTROLLER/dependencies"
        | "POST CONTROLLER/wake" => WORKERS,
        "GET CONTROLLER" | "GET CONTROLLER/queue" | "GET CONTROLLER/deliveries" => {
            return [READERS, WORKERS].concat();
        }
        "GET OBJECT"
        | "GET OBJECT/dependencies"
        | "GET OBJECT/dependencies/groups"
        | "GET OBJECT/dependents"
        | "GET OBJECT/dependents/groups"
        | "GET OBJECT/impact"
        | "GET OBJECT/stuck"
        | "GET OBJECT/why" => SHOP,
        "GET /metrics" | "GET /v1/late/probe" | "GET /v1/lint" => &["read"],
        "GET /openapi.json"
        | "GET /v1/controllers"
        | "GET /v1/search"
        | "GET /v1/cycles"
        | "GET /v1/edge-types"
        | "GET /v1/edge-types/{name}"
        | "GET /v1/flaws"
        | "GET /v1/graph"
        | "GET /v1/hot"
        | "GET /v1/late"
        | "GET /v1/missing"
        | "GET /v1/objects"
        | "GET /v1/path"
        | "GET /v1/status"
        | "GET /v1/unused"
        | "POST /v1/impact" => READERS,
        "DELETE CONTROLLER"
        | "DELETE /v1/clusters/{name}"
        | "DELETE /v1/edge-types/{name}"
        | "DELETE /v1/late"
        | "GET /v1/backup"
        | "POST /v1/late/probe"
        | "POST /v1/rules" => &[],
        _ => panic!("say who may {request}: here, in guard/need.rs and in docs/guides/security.md"),
    };
    scopes.to_vec()
}

#[tokio::test]
async fn every_route_lets_in_exactly_the_scopes_that_it_should() {
    let scopes = [
        "read",
        "read:default/shop",
        "read:*/shop",
        "read:default/*",
        "read:default/bank",
        "read:east/shop",
        "ingest:default",
        "ingest:pods",
        "ingest:*",
        "worker:pods",
        "worker:default",
        "worker:*",
    ];
    let tokens = scopes.map(token);
    let keys = Keys::new(&tokens.each_ref());
    let server = keys.server().await;
    let mut callers = vec![("nobody", client(None), 401)];
    callers.push(("a stranger", client(Some(&token("admin"))), 401));
    callers.extend(scopes.iter().zip(&tokens).map(|(name, it)| (*name, client(Some(it)), 403)));
    callers.push(("admin", server.client.clone(), 0));

    let document = server.get("/openapi.json").await;
    let mut walked = 0;
    for (route, operations) in document["paths"].as_object().unwrap() {
        let path = [("{cluster}", "default"), ("{kind}", "Pod"), ("{namespace}", "shop")]
            .iter()
            .fold(route.replace("{name}", "pods"), |path, (slot, name)| path.replace(slot, name));
        for method in operations.as_object().unwrap().keys().map(|it| it.to_uppercase()) {
            let allowed = allowed(&format!("{method} {route}"));
            let head = (method == "GET").then(|| "HEAD".to_owned());
            for request in head.into_iter().chain([method]).map(|it| format!("{it} {path}")) {
                for (name, client, refusal) in &callers {
                    let status = send(&server, client, &request).await.status().as_u16();
                    if *name == "admin" || allowed == ["anyone"] || allowed.contains(name) {
                        assert!([200, 400, 404].contains(&status), "{name}: {request}: {status}");
                    } else {
                        assert_eq!(status, *refusal, "{name}: {request}");
                    }
                }
            }
            walked += 1;
        }
    }
    assert!(walked >= 38, "only {walked} routes are described");
}

#[tokio::test]
async fn the_page_is_public_and_what_is_no_route_is_not() {
    let reader = token("read");
    let keys = Keys::new(&[&reader]);
    let (server, nobody) = (keys.server().await, client(None));
    for (request, wanted) in [
        ("GET /", 200),
        ("GET /web/main.js", 200),
        ("GET /web/nothing.js", 401),
        ("GET //v1/status", 401),
        ("GET /healthz/", 401),
        ("POST /healthz", 401),
        ("OPTIONS /v1/events", 401),
    ] {
        assert_eq!(send(&server, &nobody, request).await.status(), wanted, "{request}");
    }
    assert_eq!(status(&server, &reader, "GET /v1/nothing").await, 404);
    assert_eq!(status(&server, &reader, "PATCH /v1/status").await, 403);
    assert_eq!(status(&server, &keys.admin, "PATCH /v1/status").await, 405);
}

#[tokio::test]
async fn a_url_means_to_the_guard_what_it_means_to_its_route() {
    let [east, default, worker, reader] =
        ["ingest:east ingest:a+b/c", "ingest:default", "worker:pods", "read"].map(token);
    let keys = Keys::new(&[&east, &default, &worker, &reader]);
    let server = keys.server().await;
    for (token, request, wanted) in [
        (&east, "POST /v1/events?cluster=east", 200),
        (&east, "POST /v1/events?%63luster=%65ast", 200),
        (&east, "POST /v1/events?cluster=a%2Bb%2Fc", 200),
        (&east, "POST /v1/events?cluster=a+b/c", 403),
        (&east, "POST /v1/events?cluster=%2565ast", 403),
        (&east, "POST /v1/events?cluster=East", 403),
        (&east, "POST /v1/events?cluster=*", 403),
        (&east, "POST /v1/events", 403),
        (&east, "POST /v1/events?cluster=", 403),
        (&east, "POST /v1/events?cluster=east&cluster=west", 400),
        (&east, "POST /v1/events?cluster=east&%63luster=west", 400),
        (&default, "POST /v1/events?cluster=", 200),
        (&default, "POST /v1/events?cluster=&cluster=east", 400),
        (&default, "PUT /v1/snapshot?kind=Pod&%63luster=east", 403),
        (&default, "POST /v1/events?dryRun=true", 403),
        (&default, "POST /v1/events?dry%52un=1", 403),
        (&reader, "POST /v1/events?dryRun=true", 200),
        (&reader, "POST /v1/events?dryRun=false", 403),
        (&reader, "POST /v1/events?dryRun=true&dryRun=false", 400),
        (&reader, "POST /v1/events?dryRun", 400),
        (&reader, "PUT /v1/snapshot?kind=Pod&dryRun=true", 403),
        (&reader, "POST /v1/rules?dryRun=true", 403),
        (&worker, "POST /v1/controllers/%70ods/lease?cluster=*", 200),
        (&worker, "POST /v1/controllers/%2570ods/lease", 403),
        (&worker, "POST /v1/controllers/pods%2F..%2Fother/lease", 403),
        (&worker, "POST /v1/controllers/pods2/lease?name=pods", 403),
    ] {
        assert_eq!(status(&server, token, request).await, wanted, "{request}");
    }
}
