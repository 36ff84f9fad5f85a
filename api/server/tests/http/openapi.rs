//! The OpenAPI document says what the routes do. `.ci/suites/openapi` holds their replies to it.

use std::collections::BTreeSet;

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::harness::{Server, sample};

struct Operation {
    method: Method,
    path: String,
    spec: Value,
}

impl Operation {
    fn parameters(&self, place: &str) -> impl Iterator<Item = (&str, &Value)> {
        let all = self.spec["parameters"].as_array().into_iter().flatten();
        all.filter(move |it| it["in"] == place).map(|it| (it["name"].as_str().unwrap(), it))
    }

    /// With its examples in the path, the body and the query parameters that are `wanted`.
    fn example(&self, server: &Server, wanted: impl Fn(&str, &Value) -> bool) -> RequestBuilder {
        let mut path = self.path.clone();
        for (name, parameter) in self.parameters("path") {
            path = path.replace(&format!("{{{name}}}"), parameter["example"].as_str().unwrap());
        }
        let query = self.parameters("query").filter(|(name, it)| wanted(name, it));
        let query: Vec<_> =
            query.filter_map(|(name, it)| Some((name, it["example"].as_str()?))).collect();
        let request = server.request(self.method.clone(), &path).query(&query);
        match self.spec.get("requestBody") {
            Some(body) => request.json(&body["content"]["application/json"]["example"]),
            None => request,
        }
    }
}

/// A server with the objects and the controller that the examples name. Deletions come last.
async fn described() -> (Server, Vec<Operation>) {
    let server = Server::start().await;
    server.post("/v1/events", sample("list.json")).await;
    let rule = "{kind: Controller, name: deployments, for: Deployment}";
    server.post("/v1/rules", rule).await;
    let mut operations = Vec::new();
    for (path, item) in server.get("/openapi.json").await["paths"].as_object().unwrap() {
        for (method, spec) in item.as_object().unwrap() {
            let method = method.to_uppercase().parse().unwrap();
            operations.push(Operation { method, path: path.clone(), spec: spec.clone() });
        }
    }
    operations.sort_by_key(|it| it.method == Method::DELETE);
    (server, operations)
}

#[tokio::test]
async fn every_example_is_accepted() {
    let (server, operations) = described().await;
    for operation in &operations {
        let response = operation.example(&server, |_, _| true).send().await.unwrap();
        // The example of an edge type is built in.
        let expected = if operation.spec["operationId"] == "deleteEdgeType" { 409 } else { 200 };
        assert_eq!(response.status(), expected, "{}: {:?}", operation.path, response.text().await);
    }
}

#[tokio::test]
async fn a_route_lists_404_only_if_it_answers_so_when_nothing_is_there() {
    let (_loaded, operations) = described().await;
    let empty = Server::start().await;
    // The example of an edge type is always there, and that of a rule makes the controller.
    let is_telling = |it: &&Operation| !it.path.contains("edge-types/") && it.path != "/v1/rules";
    for operation in operations.iter().filter(is_telling) {
        let status = operation.example(&empty, |_, _| true).send().await.unwrap().status();
        let listed = operation.spec["responses"].get("404").is_some();
        assert_eq!(status == 404, listed, "{} {}", operation.method, operation.path);
    }
}

/// Whether a problem finds fault with a known parameter's value, or with its being repeated.
fn is_about(problem: &str, name: &str) -> bool {
    problem.contains(&format!("duplicate field `{name}`"))
        || problem.contains(&format!("string: {name}: ")) && !problem.contains("unknown field")
}

/// A route refuses a parameter that is given twice if and only if it reads it.
#[tokio::test]
async fn a_route_reads_the_query_parameters_that_it_describes_and_no_others() {
    let (server, operations) = described().await;
    let names: BTreeSet<_> =
        operations.iter().flat_map(|it| it.parameters("query")).map(|it| it.0).collect();
    for operation in &operations {
        let mut read = BTreeSet::new();
        for &name in &names {
            let request =
                operation.example(&server, |other, it| other != name && it["required"] == true);
            let response = request.query(&[(name, "1"); 2]).send().await.unwrap();
            if response.status() == 400 && is_about(&response.text().await.unwrap(), name) {
                read.insert(name);
            }
        }
        let described: BTreeSet<_> = operation.parameters("query").map(|it| it.0).collect();
        assert_eq!(read, described, "{} {}", operation.method, operation.path);
    }
}

#[tokio::test]
async fn every_operation_has_a_name_of_its_own_a_summary_and_the_shared_refusals() {
    let (_server, operations) = described().await;
    let mut ids = BTreeSet::new();
    for operation @ Operation { path, spec, .. } in &operations {
        assert!(ids.insert(spec["operationId"].as_str().unwrap()), "{path}");
        assert!(spec["summary"].is_string(), "{path}");
        for (name, parameter) in operation.parameters("query").chain(operation.parameters("path")) {
            assert!(parameter["description"].is_string(), "{path}: {name}");
        }
        for status in ["200", "401", "403", "413", "429", "503"] {
            assert!(spec["responses"][status].is_object(), "{path}: {status}");
        }
    }
}

#[tokio::test]
async fn every_reference_leads_to_something_and_no_catch_all_is_offered() {
    let document = Server::start().await.get("/openapi.json").await;
    assert_eq!(document["openapi"], "3.1.0");
    for after in document.to_string().split(r##""$ref":"#"##).skip(1) {
        let pointer = after.split('"').next().unwrap();
        assert!(document.pointer(pointer).is_some(), "{pointer}");
    }
    let schemas = &document["components"]["schemas"];
    assert_eq!(schemas["TargetState"]["enum"], json!(["present", "missing", "unknown"]));
    assert_eq!(schemas["Delay"]["enum"], json!(["pacing", "retry", "timer"]));
    assert_eq!(schemas["Frame"]["oneOf"].as_array().unwrap().len(), 3);
}
