//! `edge-types.md`, from the service's built-in edge types and the comments in their files.
//!
//! A file's first comment is the title of its section and then the introduction. A comment directly
//! above an edge type is its note. Other comments are for developers.

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;

use super::{assert_current, code_list};
use crate::support::{Service, doc};

const INTRODUCTION: &str = "\
# Built-in edge types

Use these in a controller's `via` without declaring them. They are ordinary [rules](rules.md), kept in
[`engine/rules`](../../engine/rules), and `wakegraph get edge-type NAME -o yaml` prints one in full.

A name is `k8s.FROM-TO`, and covers every way in which the first kind can refer to the second. Where the
target may be of any kind, the second word is its role. A default that an object does not spell out, such as
the default StorageClass, makes no edge. Annotations that only an add-on reads are left to
[packs](inference.md#packs). Besides those marked below, an edge is optional if its reference says
`optional: true`.
";

/// Where the workloads keep their Pod templates.
const TEMPLATES: [&str; 3] = ["spec.jobTemplate.spec.template.", "spec.template.", "template."];

#[derive(Default)]
struct Section {
    introduction: String,
    rows: Vec<Row>,
}

/// The edge types that differ only in their source.
struct Row {
    names: Vec<String>,
    target: String,
    fields: String,
    note: String,
}

#[test]
fn the_page_of_edge_types_is_current() {
    let mut unlisted = Service::start_with(&["--no-packs"], &[]).list("/v1/edge-types");
    let mut files = Vec::from_iter(
        fs::read_dir(doc("../engine/rules")).unwrap().map(|entry| entry.unwrap().path()),
    );
    files.sort();
    let mut sections = BTreeMap::<String, Section>::new();
    for file in files {
        let text = fs::read_to_string(file).unwrap();
        let mut header = text.lines().map_while(|line| line.strip_prefix("# "));
        let section = sections.entry(header.next().unwrap().to_owned()).or_default();
        section.introduction.extend(header.map(|line| format!("{line}\n")));
        for (name, note) in names_and_notes(&text) {
            let index = unlisted.iter().position(|rule| rule["name"] == name).expect(name);
            section.add(name, &unlisted.swap_remove(index), note);
        }
    }
    assert!(unlisted.is_empty(), "no file names {unlisted:#?}");

    let mut page = INTRODUCTION.to_owned();
    for (title, Section { introduction, rows }) in sections {
        page += &format!("\n## {title}\n\n");
        if !introduction.is_empty() {
            page += &format!("{introduction}\n");
        }
        page += "| Edge type | Leads to | By |\n|---|---|---|\n";
        for Row { names, target, fields, note } in rows {
            let by = [fields, note].join(" ");
            page += &format!("| {} | {target} | {} |\n", code_list(names), by.trim());
        }
    }
    assert_current("edge-types.md", "engine/rules", &page);
}

/// Each edge type of a file, with the comment above it.
fn names_and_notes(text: &str) -> Vec<(&str, String)> {
    let (mut found, mut comment) = (Vec::new(), Vec::new());
    for line in text.lines() {
        let name = line.split_once("name: ").and_then(|(_, rest)| rest.split(',').next());
        if let Some(text) = line.strip_prefix("# ") {
            comment.push(text);
        } else if let Some(name) = name.filter(|it| it.starts_with("k8s.") || *it == "owner") {
            found.push((name, std::mem::take(&mut comment).join(" ")));
        } else if !line.ends_with("kind: EdgeType") && !line.starts_with("- &") {
            comment.clear();
        }
    }
    found
}

impl Section {
    fn add(&mut self, name: &str, rule: &Value, note: String) {
        let kind = rule["to"].as_str().map_or("Any kind", |to| to.split('.').next().unwrap());
        let marks =
            [(rule["optional"] == true, ", optional"), (rule["ref"].is_null(), ", selected")];
        let marks = String::from_iter(marks.iter().filter(|it| it.0).map(|it| it.1));
        let target = format!("{kind}{marks}");
        let source = ["each", "ref", "selector"].iter().find_map(|key| rule.get(key));
        let fields = match &paths(source.expect(name))[..] {
            [] => String::new(),
            paths => code_list(paths) + ".",
        };
        assert!(!fields.is_empty() || !note.is_empty(), "{name} is all CEL, and needs a comment");
        let same = self.rows.iter_mut().find(|row| {
            (&row.target, &row.fields) == (&target, &fields)
                && (note.is_empty() || row.note == note)
        });
        match same {
            Some(row) => row.names.push(name.to_owned()),
            None => self.rows.push(Row { names: vec![name.to_owned()], target, fields, note }),
        }
    }
}

/// The fields that a `ref` or a `selector` reads. For an expression, that is its `if`.
fn paths(source: &Value) -> Vec<String> {
    if let Some(list) = source.as_array() {
        return list.iter().flat_map(paths).collect();
    }
    let path = [source, &source["path"], &source["if"]].into_iter().find_map(Value::as_str);
    let Some(path) = path else { return Vec::new() };
    let path = TEMPLATES.iter().find_map(|it| path.strip_prefix(it)).unwrap_or(path);
    match source["as"]["name"].as_str() {
        None | Some("name") => vec![path.to_owned()],
        Some(field) => vec![format!("{path}.{field}")],
    }
}
