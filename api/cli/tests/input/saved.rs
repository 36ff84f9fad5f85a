//! Files as people really save them give what clean ones give.

use std::fs;

use reqwest::Method;
use serde_json::{Value, json};

use crate::gzip;
use crate::support::{Service, output_of, program};

const BOM: &str = "\u{feff}";

/// A document in block YAML, with `"1.10"` in quotes, and its JSON.
struct Document(&'static str, Value);

fn objects() -> [Document; 2] {
    let json = |name| {
        json!({"apiVersion": "v1", "kind": "ConfigMap", "data": {"text": "é\nb\n"},
               "metadata": {"name": name, "labels": {"v": "1.10"}}})
    };
    [
        Document(
            "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  labels:\n    v: \"1.10\"\n\
             data:\n  text: |\n    é\n    b\n",
            json("a"),
        ),
        Document(
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: b, labels: {v: \"1.10\"}}\n\
             data: {text: \"é\\nb\\n\"}\n",
            json("b"),
        ),
    ]
}

fn list() -> [Document; 1] {
    let yaml = "apiVersion: v1\nkind: ConfigMapList\nitems:\n\
                - metadata: {name: a, labels: {v: \"1.10\"}}\n  data:\n    text: |\n      é\n      b\n\
                - metadata: {name: b, labels: {v: \"1.10\"}}\n  data: {text: \"é\\nb\\n\"}\n";
    [Document(yaml, json!({"apiVersion": "v1", "kind": "List", "items": objects().map(|it| it.1)}))]
}

fn rules() -> [Document; 2] {
    [
        Document(
            "kind: EdgeType\nname: uses\nto: Pod\nselector:\n  value: {v: \"1.10\", w: é}\n",
            json!({"kind": "EdgeType", "name": "uses", "to": "Pod",
                   "selector": {"value": {"v": "1.10", "w": "é"}}}),
        ),
        Document(
            "kind: Controller\nname: c\nfor:\n  kind: Pod\n  labels:\n    v: \"1.10\"\n",
            json!({"kind": "Controller", "name": "c",
                   "for": {"kind": "Pod", "labels": {"v": "1.10"}}}),
        ),
    ]
}

/// Each way to save the documents, by name. The first is the clean one.
fn variants(documents: &[Document]) -> Vec<(&'static str, Vec<u8>)> {
    let each = |save: &dyn Fn(&Document) -> String| documents.iter().map(save).collect::<String>();
    let yaml = documents.iter().map(|it| it.0).collect::<Vec<_>>().join("---\n");
    let ndjson = each(&|it| format!("{}\n", it.1));
    let windows = |text: &str| format!("{BOM}{}", text.replace('\n', "\r\n"));
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
    let texts = [
        ("clean", yaml.clone()),
        ("unquoted numbers", yaml.replace("\"1.10\"", "1.10")),
        ("unquoted numbers in JSON", ndjson.replace("\"1.10\"", "1.10")),
        ("a BOM and CR LF", windows(&yaml)),
        ("CR alone", yaml.replace('\n', "\r")),
        ("no last line break", ndjson.trim_end().into()),
        ("joined files with BOMs", each(&|it| format!("{BOM}# A file.\n{}", it.0))),
        ("joined files with BOMs and markers", each(&|it| windows(&format!("---\n{}", it.0)))),
        ("joined JSON files with BOMs", each(&|it| windows(&format!("{:#}", it.1)))),
        ("helm template", each(&|it| format!("---\n# Source: a\n\n---\n# Source: b\n{}", it.0))),
        ("empty documents", format!("---\n---\nnull\n---\n{yaml}---\n\n--- # The end.\n")),
        ("directives and ends", each(&|it| format!("%YAML 1.2\n---\n{}...\n", it.0))),
        ("ends alone", each(&|it| format!("{}...\n", it.0))),
        ("indented", each(&|it| format!("---\n  {}\n", it.0.trim_end().replace('\n', "\n  ")))),
        ("bare JSON after a marker", format!("# Generated.\n---\n{ndjson}")),
        ("JSON between markers", each(&|it| format!("--- {:#}\n", it.1))),
        ("JSON with tabs", each(&|it| format!("{:#}", it.1).replace("  ", "\t"))),
        ("JSON with nulls and comments", each(&|it| format!("null\n{} # Fine.\n", it.1))),
    ];
    let binary = [
        ("UTF-16 from PowerShell", utf16(&windows(&yaml), u16::to_le_bytes)),
        ("big-endian UTF-16", utf16(&windows(&ndjson), u16::to_be_bytes)),
        ("gzip", gzip(yaml.as_bytes())),
        ("joined gzip files", ndjson.as_bytes().chunks(50).flat_map(gzip).collect()),
        ("gzipped UTF-16", gzip(&utf16(&windows(&yaml), u16::to_le_bytes))),
    ];
    texts.into_iter().map(|(name, text)| (name, text.into_bytes())).chain(binary).collect()
}

/// Runs the program with these words and the path of a file that holds `bytes`.
fn with_file(service: &Service, words: &[&str], bytes: &[u8]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    output_of(&[words, &[file.path().to_str().unwrap(), "--server", service.url()]].concat())
}

#[test]
fn objects_are_the_same_however_they_were_saved_and_sent() {
    let service = Service::start();
    service.post("/v1/events", variants(&objects()).remove(0).1);
    let stored = service.get("/v1/objects/default/ConfigMap/default/a");
    assert_eq!(stored["object"]["metadata"]["labels"]["v"], "1.10");
    assert_eq!(stored["object"]["data"]["text"], "é\nb\n");
    for (name, bytes) in variants(&objects()) {
        let ingested = with_file(&service, &["ingest"], &bytes);
        assert_eq!(ingested, "2 events: 0 applied, 2 unchanged, 0 stale\n", "{name}");
        assert_eq!(service.post("/v1/events", bytes)["unchanged"], 2, "{name}");
    }
    for (name, bytes) in variants(&list()) {
        let counts = service.call(Method::PUT, "/v1/snapshot?kind=ConfigMap", bytes);
        assert_eq!(counts["unchanged"], 2, "{name}");
    }
}

#[test]
fn rules_are_the_same_however_they_were_saved_and_sent() {
    let variants = variants(&rules());
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, &variants.last().unwrap().1).unwrap();
    let service = Service::start_with(&["--rules", file.path().to_str().unwrap()], &[]);
    for (name, bytes) in variants {
        assert_eq!(with_file(&service, &["apply", "-f"], &bytes), "rules unchanged\n", "{name}");
        let reply = service.post("/v1/rules", bytes);
        assert_eq!(reply, json!({"changed": [], "warnings": []}), "{name}");
    }
}

#[test]
fn a_rules_labels_are_read_as_they_are_spelt() {
    let service = Service::start();
    let rule = "{kind: Controller, name: c, for: {kind: Pod, labels: {a: &v $, b: *v}}}";
    for spelling in ["1.10", "1.5", "0755", "1e3", "123e456", "yes", "True", &"9".repeat(25)] {
        let quoted = service.post("/v1/rules", rule.replace('$', &format!("'{spelling}'")));
        assert_eq!(quoted["changed"], json!(["c"]));
        let bare = service.post("/v1/rules", rule.replace('$', spelling));
        assert_eq!(bare["changed"], json!([]), "{spelling}");
    }
}

#[tokio::test]
async fn refusals_and_warnings_carry_their_document_and_line() {
    let service = Service::start();
    let client = wakegraph_client::Client::new(service.url()).unwrap();
    let place = |it: &wakegraph_protocol::Diagnostic| (it.document, it.line, it.item);

    let error = client.ingest("default", "[]\n\n[] [[], {}]".into()).await.unwrap_err();
    assert_eq!(error.to_string(), "line 3: item 2: the object has no `kind`");
    assert_eq!(error.diagnostic().message, "the object has no `kind`");
    assert_eq!(place(&error.diagnostic()), (Some(3), Some(3), Some(2)));

    let rules = "[]\n---\nkind: EdgeType\nname: e\nref: a\nto: Deployment.app";
    let reply = client.apply_rules(rules.into()).await.unwrap();
    assert_eq!(place(&reply.diagnostics[0]), (Some(2), Some(6), None));
    assert_eq!(reply.warnings[0], reply.diagnostics[0].to_string());
    let error = client.apply_rules(rules.replace("ref", "reff").into()).await.unwrap_err();
    assert_eq!(place(&error.diagnostic()), (Some(2), Some(5), None));
}

#[test]
fn a_slip_is_named_with_its_file_and_line() {
    let (service, dir) = (Service::start(), tempfile::tempdir().unwrap());
    for (words, [first, second]) in [(&["ingest"][..], objects()), (&["apply", "-f"], rules())] {
        let before = format!("{}\n", first.1);
        for (text, expected) in [
            (format!("{before}// Next.\n{}", second.1).into_bytes(), ":2: "),
            (format!("{before}```\n").into_bytes(), ":2: invalid YAML"),
            (format!("{before}\rkind: a\rkind: b").into_bytes(), ":4: a second `kind`"),
            (format!("{before}kind:\u{a0}a\nb: c").into_bytes(), ":3: invalid YAML"),
            ([before.as_bytes(), b"a: \xe9\n"].concat(), ":2: not valid UTF-8"),
        ] {
            fs::write(dir.path().join("file"), text).unwrap();
            let mut command = program();
            command.args(words).args(["file", "--server", service.url()]).current_dir(&dir);
            let message = String::from_utf8(command.output().unwrap().stderr).unwrap();
            assert!(message.contains(&format!("error: file{expected}")), "{words:?}: {message}");
        }
    }
}
