//! The README and every guide, followed as a reader would.
//!
//! `WAKEGRAPH_TEST_PAGE=stuck.md` follows that page alone.

use std::{fs, thread};

use crate::steps::{self, Step};
use crate::terminal::Terminal;
use crate::{CLUSTER, KUBE_BIN, in_repository};

/// How many commands all the pages together may mark as `not run`.
const MOST_NOT_RUN: usize = 2;

/// The guides whose Go and Rust is compared with programs that CI builds.
const WITH_CODE: [&str; 2] = ["docs/guides/go-controller.md", "docs/guides/other-controllers.md"];

struct Page {
    name: String,
    steps: Vec<Step>,
}

#[test]
fn every_page_works_until_it_needs_a_cluster() {
    thread::scope(|scope| {
        for Page { name, mut steps } in chosen_pages() {
            if let Some(first) = steps.iter().position(Step::needs_cluster) {
                steps.truncate(first);
                // The hidden commands just before it prepare the cluster.
                while steps.pop_if(|it| matches!(it, Step::Hidden(_))).is_some() {}
            }
            // A failure names its thread.
            let thread = thread::Builder::new().name(name);
            thread.spawn_scoped(scope, move || follow(&steps, Terminal::open(None))).unwrap();
        }
    });
}

/// One after another, because a service sees the objects and CRDs of every page.
#[test]
#[ignore = "needs a Kubernetes API server; .ci/run runs it"]
fn every_page_that_needs_a_cluster_works_with_one() {
    for page in chosen_pages().iter().filter(|it| it.steps.iter().any(Step::needs_cluster)) {
        let terminal = Terminal::open(Some(&KUBE_BIN));
        terminal.save(".kube/config", &fs::read_to_string(CLUSTER.kubeconfig()).unwrap());
        println!("following {}", page.name);
        follow(&page.steps, terminal);
    }
}

#[test]
fn what_is_not_followed_here_is_tested_elsewhere_or_counted() {
    let mut not_run = 0;
    for Page { name, steps } in pages() {
        let is_tested = |it: &Step| matches!(it, Step::Run { .. } | Step::TestedIn(_));
        assert!(steps.iter().any(is_tested), "{name} has no example that is tested");
        for step in steps {
            match step {
                Step::NotRun { commands } => not_run += commands,
                Step::TestedIn(test) => {
                    let file = name.rsplit('/').next().unwrap();
                    assert!(read(&test).contains(file), "{test} does not read {name}");
                }
                Step::Code(code) => {
                    let flat = |text: &str| text.trim().replace('\t', "");
                    let has_it = |guide: &&str| flat(&read(guide)).contains(&flat(&code));
                    assert!(
                        WITH_CODE.iter().any(has_it),
                        "no test builds this, in {name}:\n{code}"
                    );
                }
                _ => {}
            }
        }
    }
    assert!(not_run <= MOST_NOT_RUN, "{not_run} commands are not run");
}

fn follow(steps: &[Step], mut terminal: Terminal) {
    for step in steps {
        match step {
            Step::Run { command, shown } => {
                terminal.run(command, &Vec::from_iter(shown.iter().map(String::as_str)));
            }
            Step::Hidden(command) => terminal.run_unseen(command),
            Step::Printed(text) => {
                assert!(terminal.screen().contains(text), "{}\nlacks\n{text}", terminal.screen());
            }
            Step::Save { name, text } => terminal.save(name, text),
            Step::Code(_) | Step::TestedIn(_) | Step::NotRun { .. } => {}
        }
    }
}

fn pages() -> Vec<Page> {
    let guides = fs::read_dir(in_repository("docs/guides")).unwrap();
    let guides = guides.map(|it| format!("docs/guides/{}", it.unwrap().file_name().display()));
    let mut names = Vec::from_iter(guides.filter(|name| name.ends_with(".md")));
    names.push("README.md".into());
    names.sort();
    let page = |name: String| {
        let steps = steps::parse(&read(&name)).unwrap_or_else(|error| panic!("{name}: {error}"));
        Page { name, steps }
    };
    names.into_iter().map(page).collect()
}

fn chosen_pages() -> Vec<Page> {
    let mut pages = pages();
    if let Ok(chosen) = std::env::var("WAKEGRAPH_TEST_PAGE") {
        pages.retain(|page| page.name.ends_with(&chosen));
        assert!(!pages.is_empty(), "there is no page {chosen}");
    }
    pages
}

fn read(path: &str) -> String {
    fs::read_to_string(in_repository(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// The language and the text of each block of code.
pub(crate) fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("\n```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}
