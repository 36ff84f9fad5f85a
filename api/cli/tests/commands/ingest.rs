use std::fs;
use std::io::Write;

use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::program::{Front, Program, against, object, run, run_with, write};
use crate::support::{Service, eventually, sample};

fn config_map(name: &str) -> Value {
    object("v1", "ConfigMap", "shop", name)
}

fn stored(service: &Service) -> u64 {
    service.get("/v1/status")["objects"].as_u64().unwrap()
}

#[test]
fn every_sample_gives_the_counts_that_posting_it_whole_gives() {
    let service = Service::start();
    for (file, number) in fs::read_dir(sample("")).unwrap().zip(1..) {
        let path = file.unwrap().path();
        let whole =
            service.post(&format!("/v1/events?cluster=a{number}"), fs::read(&path).unwrap());
        let words = format!("ingest -o json --cluster b{number}");
        assert_eq!(run(against(service.url(), &words).arg(&path)).json(), whole, "{path:?}");
    }
    assert!(stored(&service) > 0);
}

#[test]
fn an_event_on_an_open_pipe_is_not_held_back() {
    let service = Service::start();
    let mut program = Program::start(&mut against(service.url(), "ingest -"));
    for count in 1..=3 {
        program.write(format!(
            "{:#}",
            json!({"type": "ADDED", "object": config_map(&format!("c{count}"))})
        ));
        eventually("the event is stored", || (stored(&service) == count).then_some(()));
    }
    assert_eq!(program.end().ok(), "3 events: 3 applied, 0 unchanged, 0 stale\n");
}

#[test]
fn a_gzipped_stream_of_many_batches_keeps_its_order() {
    let service = Service::start();
    let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    for version in 1..=1500 {
        let mut event = config_map("one");
        event["metadata"]["resourceVersion"] = version.to_string().into();
        event["data"] = json!({"version": version.to_string(), "padding": "x".repeat(4000)});
        gzip.write_all(format!("{event}\n").as_bytes()).unwrap();
    }
    let ended = run_with(&mut against(service.url(), "ingest -"), gzip.finish().unwrap());
    assert_eq!(ended.ok(), "1500 events: 1500 applied, 0 unchanged, 0 stale\n");
}

#[test]
fn a_bad_event_is_named_by_line_and_exactly_those_before_it_are_stored() {
    let (service, dir) = (Service::start(), tempfile::tempdir().unwrap());
    let mut lines: Vec<_> = (1..=40).map(|n| config_map(&format!("c{n}")).to_string()).collect();
    lines[26] = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {}}).to_string();
    write(dir.path(), "events.ndjson", lines.join("\n"));
    run(against(service.url(), "ingest events.ndjson").current_dir(dir.path())).fails_with(&[
        "events.ndjson:27: ",
        "name",
        "26 applied",
    ]);
    assert_eq!(stored(&service), 26);
}

#[test]
fn input_that_stops_in_mid_event_is_an_error() {
    let service = Service::start();
    let input = format!("{}\n{{\"apiVersion\": \"v1\",", config_map("whole"));
    run_with(&mut against(service.url(), "ingest -"), input).fails_with(&["<stdin>:2: "]);
    assert_eq!(stored(&service), 1);
}

#[test]
fn a_large_list_goes_item_by_item_and_keeps_their_kind_and_lines() {
    let (service, dir) = (Service::start(), tempfile::tempdir().unwrap());
    let item = |n| json!({"metadata": {"name": format!("c{n}")}, "data": {"x": "x".repeat(4000)}});
    let items: String = (0..400).map(|n| format!("{},\n", item(n))).collect();
    let list = format!(
        "{{\"items\": [\n{items}{{}}], \"kind\": \"ConfigMapList\", \"apiVersion\": \"v1\"}}"
    );
    write(dir.path(), "list.json", list);
    run(against(service.url(), "ingest list.json").current_dir(dir.path()))
        .fails_with(&["list.json:402: item 401: "]);
    assert_eq!(service.list("/v1/objects?kind=ConfigMap").len(), 400);
}

#[test]
fn a_large_object_whose_kind_ends_in_list_is_not_divided() {
    let service = Service::start();
    let mut list = object("x.io/v1", "AllowList", "shop", "offices");
    list["items"] = vec![json!({"note": "x".repeat(4000)}); 400].into();
    let ended = run_with(&mut against(service.url(), "ingest -"), list.to_string());
    assert_eq!(ended.ok(), "1 event: 1 applied, 0 unchanged, 0 stale\n");
}

#[test]
fn events_are_resent_through_a_busy_spell_and_a_crash() {
    let (mut service, front) = (Service::start(), Front::start());
    let mut program = Program::start(&mut against(&front.url, "ingest -"));
    program.write(config_map("first").to_string());
    assert!(program.error_line().contains("503"));
    front.lead_to(Some(service.url()));
    eventually("the event is stored", || (stored(&service) == 1).then_some(()));

    front.lead_to(None);
    service.kill();
    program.write(config_map("second").to_string());
    assert!(program.error_line().contains("trying again"));
    service.restart();
    front.lead_to(Some(service.url()));
    assert!(program.end().ok().starts_with("2 events"));
    assert_eq!(stored(&service), 2);
}

#[test]
fn resending_is_given_up_in_the_end() {
    let mut ingest = against(&Front::start().url, "ingest - --retry-for 300ms");
    run_with(&mut ingest, config_map("c").to_string()).fails_with(&["error: ", "503"]);
}

#[test]
fn a_bad_cluster_name_is_not_blamed_on_the_input() {
    let service = Service::start();
    let ended =
        run_with(&mut against(service.url(), "ingest - --cluster *"), config_map("c").to_string());
    assert!(!ended.stderr.contains("<stdin>"), "{}", ended.stderr);
    ended.fails_with(&["cluster"]);
}
