//! What the samples of the store's formats hold, as the API shows it in any kind of store.
//!
//! The tests of PostgreSQL include this file too.

use serde_json::{Value, json};

use crate::support::{Api, eventually};

fn secret(password: &str) -> Value {
    let (metadata, data) =
        (json!({"namespace": "shop", "name": "db"}), json!({"password": password}));
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data})
}

/// Each of a controller's requests as `NAME STATE DELAY ATTEMPT`.
pub(crate) fn queue(api: &Api, controller: &str) -> Vec<String> {
    let line = |it: &Value| {
        let words = [&it["object"]["name"], &it["state"], &it["delay"]];
        let words = words.map(|word| word.as_str().unwrap_or("-"));
        format!("{} {}", words.join(" "), it["attempt"])
    };
    let requests = api.list(&format!("/v1/controllers/{controller}/queue"));
    let mut lines = Vec::from_iter(requests.iter().map(line));
    lines.sort();
    lines
}

/// Whom an event would wake for the controller `apps`.
pub(crate) fn wakes(api: &Api, event: &Value) -> Vec<Value> {
    let reply = api.post("/v1/events?dryRun=true", event.to_string());
    let wakes = reply["wakes"].as_array().unwrap().iter().filter(|it| it["controller"] == "apps");
    wakes.map(|it| it["object"]["name"].clone()).collect()
}

/// What every sample has.
fn check_basics(api: &Api) {
    assert_eq!(api.get("/v1/controllers/apps")["origin"], "api");
    assert_eq!(api.get("/v1/edge-types/config")["origin"], "api");
    let config_map = api.get("/v1/objects/default/ConfigMap/shop/c0");
    assert_eq!(config_map["object"]["data"]["size"], "small");

    assert_eq!(wakes(api, &secret("hunter3")), ["reporting"], "it needs the report");
}

/// What all the samples of format 1 have.
pub(crate) fn check_format_1(api: &Api) {
    check_basics(api);
    let same = api.post("/v1/events?dryRun=true", secret("hunter2").to_string());
    assert_eq!(same["unchanged"], 1, "it needs the key of the digests");
}

/// All that format 2 adds and that a restore leaves as it was. `format-2/make.py` put it there.
pub(crate) fn check_format_2(api: &Api) {
    check_basics(api);
    let same = api.post("/v1/impact", secret("hunter2").to_string());
    assert_eq!(same["changes"][0]["type"], "unchanged", "it needs the key of the digests");
    assert_eq!(api.get("/v1/status")["objects"], 272);
    assert_eq!(api.get("/v1/controllers/restarter")["origin"], "file");
    assert_eq!(api.get("/v1/controllers/shop.own")["origin"], "ruleset");

    let why = |object: &str, controller: &str| {
        let why = api.get(&format!("/v1/objects/default/{object}/why"));
        let mut all = why["controllers"].as_array().unwrap().iter();
        all.find(|it| it["name"] == controller).unwrap().clone()
    };
    assert_eq!(
        why("App.test.example/shop/due", "apps")["times"],
        json!(["2120-01-01T00:00:00.000Z"])
    );
    let web = &why("Deployment.apps/shop/web", "restarter")["restart"];
    assert_eq!(web["restarted"]["changes"][0]["keys"], json!(["password"]));
    let guarded = &why("Deployment.apps/shop/guarded", "restarter")["restart"];
    assert_eq!(guarded["state"], "failed");
    assert_eq!(guarded["pending"][0]["keys"], json!(["password"]));

    let late = &api.get("/v1/late")["items"][0];
    assert_eq!([&late["manager"], &late["edgeType"]], ["operator", "config"]);
}

/// The queues of format 2, unless a restore has woken everything.
pub(crate) fn check_queues_2(api: &Api) {
    // `due` is not among them, since its time has fired already.
    assert_eq!(
        queue(api, "apps"),
        [
            "backing-off ready - 2",
            "failing delayed retry 2",
            "timed delayed timer 1",
            "waiting ready - 1"
        ]
    );
    // Only a stored fan-out holds these wakes, and only the stored projections tell whom it means.
    let crowd = || queue(api, "crowd");
    let woken = eventually("the fan-out is walked", || Some(crowd()).filter(|it| it.len() >= 3));
    assert_eq!(woken, ["0 ready - 1", "1 ready - 1", "2 ready - 1"]);
}
