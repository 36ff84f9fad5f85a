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
