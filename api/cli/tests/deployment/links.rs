//! The links between the Markdown files, and the length of the manual.

use std::fs;
use std::path::{Path, PathBuf};

use crate::in_repository;

#[test]
fn every_relative_link_and_anchor_resolves() {
    let (mut checked, mut broken) = (0, Vec::new());
    for page in pages_under(&in_repository("")) {
        for link in links(&page).iter().filter(|link| !link.contains("://")) {
            let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if path.is_empty() { page.clone() } else { page.with_file_name(path) };
            if !target.exists() || !(anchor.is_empty() || has_anchor(&target, anchor)) {
                broken.push(format!("{}: {link}", page.canonicalize().unwrap().display()));
            }
            checked += 1;
        }
    }
    assert!(checked > 0 && broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_links_every_page() {
    let linked = links(&in_repository("README.md"));
    let linked = linked.iter().filter_map(|link| link.split('#').next());
    let linked = Vec::from_iter(linked.map(in_repository));
    let mut pages = pages_under(&in_repository("docs"));
    pages.retain(|page| !linked.contains(page));
    assert!(pages.is_empty(), "{pages:#?}");
}

#[test]
fn the_written_pages_stay_short() {
    let is_generated = |text: &str| {
        text.lines().next().is_some_and(|line| {
            line.starts_with("<!--") && line.to_lowercase().contains("generated")
        })
    };
    let pages = pages_under(&in_repository("docs"));
    let texts = pages.iter().map(|page| fs::read_to_string(page).unwrap());
    let written = texts.filter(|text| !is_generated(text));
    let words: usize = written.map(|text| text.split_whitespace().count()).sum();
    assert!((1..24_000).contains(&words), "the written pages have {words} words");
}

fn pages_under(dir: &Path) -> Vec<PathBuf> {
    let mut pages = Vec::new();
    for entry in fs::read_dir(dir).unwrap().map(Result::unwrap) {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.ends_with(".md") {
            pages.push(entry.path());
        } else if entry.file_type().unwrap().is_dir() && !name.starts_with('.') && name != "target"
        {
            pages.extend(pages_under(&entry.path()));
        }
    }
    pages
}

/// A page without its blocks of code.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("\n```").step_by(2).collect()
}

fn links(page: &Path) -> Vec<String> {
    let without_code: String = prose(page).split('`').step_by(2).collect();
    let targets = without_code.split("](").skip(1);
    targets.map(|rest| rest.split(')').next().unwrap().to_owned()).collect()
}

/// Whether a heading gives this anchor, by GitHub's rule.
fn has_anchor(page: &Path, anchor: &str) -> bool {
    prose(page).lines().filter(|line| line.starts_with('#')).any(|heading| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "") == anchor
    })
}
