//! The recipes in `docs/cookbook`, which `wakegraph test` plays against the real service over HTTP.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{doc, output_of, program};

fn recipes() -> Vec<PathBuf> {
    let files = fs::read_dir(doc("cookbook")).unwrap().map(|file| file.unwrap().path());
    let recipes: Vec<_> =
        files.filter(|it| it.extension().is_some_and(|it| it == "yaml")).collect();
    assert!(!recipes.is_empty());
    recipes
}

#[test]
fn every_recipe_wakes_what_it_says_and_nothing_else() {
    let ended = program().arg("test").arg(doc("cookbook")).output().unwrap();
    let printed = String::from_utf8(ended.stdout).unwrap();
    assert!(printed.ends_with(&format!("\n{} passed, 0 failed\n", recipes().len())), "{printed}");
    assert!(ended.status.success());
}

#[test]
fn a_recipe_fails_once_a_wake_is_taken_from_it_or_added_to_it() {
    let text = fs::read_to_string(doc("cookbook/deleted-during-outage.yaml")).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("recipe.yaml");
    fs::write(&file, &text).unwrap();
    output_of(&["test", file.to_str().unwrap()]);

    let last = "[addons/metrics, trial/registry]";
    fs::write(&file, text.replace(last, "[addons/metrics, addons/other]")).unwrap();
    let ended = program().args(["test", "-o", "json"]).arg(&file).output().unwrap();
    let report: Value = serde_json::from_slice(&ended.stdout).unwrap();
    let [failure] = &report["scenarios"][0]["failures"].as_array().unwrap()[..] else {
        panic!("{report}");
    };
    assert_eq!(failure["missing"], json!(["addons/other"]));
    assert!(failure["unexpected"].as_object().unwrap().keys().eq(["trial/registry"]));
    assert_eq!(ended.status.code(), Some(1));
}

#[test]
fn the_recipes_that_need_no_edge_type_lose_no_wake_without_theirs() {
    let index = fs::read_to_string(doc("cookbook/README.md")).unwrap();
    let marked = index.lines().filter(|line| line.ends_with(" †"));
    let links = marked.map(|line| line.split_once("](").unwrap().1);
    let names: Vec<_> = links.map(|link| link.split_once(".yaml)").unwrap().0).collect();
    assert!(names.contains(&"pool-capacity-freed") && names.contains(&"cluster-unpaused"));

    let folder = tempfile::tempdir().unwrap();
    for name in &names {
        let text = fs::read_to_string(doc(&format!("cookbook/{name}.yaml"))).unwrap();
        let recipe = without_edge_types(serde_saphyr::from_str(&text).unwrap());
        fs::write(folder.path().join(format!("{name}.json")), recipe.to_string()).unwrap();
    }
    let ended = program().arg("test").arg(folder.path()).output().unwrap();
    let printed = String::from_utf8(ended.stdout).unwrap();
    assert!(printed.ends_with(&format!("\n{} passed, 0 failed\n", names.len())), "{printed}");
}

/// Rewrites a recipe as the cookbook's index says, and lets it wake more than it must.
fn without_edge_types(mut recipe: Value) -> Value {
    let rules = recipe["rules"].as_array().unwrap().iter().cloned();
    let (edge_types, mut controllers): (Vec<_>, Vec<_>) =
        rules.partition(|rule| rule["kind"] == "EdgeType");
    for watch in controllers.iter_mut().flat_map(|it| it["watches"].as_array_mut().unwrap()) {
        let last = match &mut watch["via"] {
            Value::Array(steps) => steps.last_mut().unwrap(),
            step => step,
        };
        let step = last.as_str().unwrap();
        let edge_type = edge_types.iter().find(|it| it["name"] == step.trim_start_matches('^'));
        let (wildcard, end) = if step.starts_with('^') { ("^*", "from") } else { ("*", "to") };
        *last = wildcard.into();
        watch["kind"] = edge_type.unwrap()[end].clone();
    }
    recipe["rules"] = controllers.into();
    for step in recipe["steps"].as_array_mut().unwrap() {
        step["may"] = "any".into();
    }
    recipe
}
