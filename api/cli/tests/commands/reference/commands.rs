//! `commands.md`, from `--help`.

use super::{assert_current, code_list};
use crate::support::output_of;

/// A flag that this many commands have in the same words is described once.
const SHARED_BY: usize = 3;

#[test]
fn the_page_of_commands_is_current() {
    let mut program = Help::of(&["--help"]);
    let (flags, names): (Vec<Entry>, Vec<Entry>) =
        program.entries.drain(..).partition(|entry| entry.name.starts_with('-'));
    let commands: Vec<_> = (names.iter().map(|entry| entry.name.as_str()))
        .filter(|name| *name != "help")
        .map(|name| (name, Help::of(&[name, "--help"])))
        .collect();
    assert!(commands.iter().any(|(name, _)| *name == "serve"));
    let takers = |entry: &Entry| -> Vec<&str> {
        commands.iter().filter(|(_, help)| help.entries.contains(entry)).map(|it| it.0).collect()
    };

    let (mut shared, mut sections) = (Vec::new(), String::new());
    for (name, help) in &commands {
        let (common, own): (Vec<&Entry>, Vec<&Entry>) = (help.entries.iter())
            .filter(|entry| !flags.contains(entry))
            .partition(|entry| entry.name.starts_with('-') && takers(entry).len() >= SHARED_BY);
        let Help { about, usage, notes, .. } = help;
        sections += &format!("\n## {name}\n\n`{usage}`\n\n{}", markdown(about));
        if !own.is_empty() {
            sections += "\n";
            sections.extend(own.iter().map(|entry| entry.item() + "\n"));
        }
        if !common.is_empty() {
            let list = code_list(common.iter().map(|entry| entry.flag()));
            sections += &format!("\n[Shared flags](#shared-flags): {list}.\n");
        }
        if !notes.is_empty() {
            sections += &format!("\n{}", markdown(notes));
        }
        for entry in common {
            if !shared.contains(&entry) {
                shared.push(entry);
            }
        }
    }

    let mut page = format!("# Commands\n\n{}\n## Global flags\n\n", markdown(&program.notes));
    page.extend(flags.iter().map(|entry| entry.item() + "\n"));
    page += "\n## Shared flags\n\n";
    shared.sort_by_key(|entry| entry.flag());
    for entry in shared {
        page += &format!("{}\n  For {}.\n", entry.item(), code_list(takers(entry)));
    }
    assert_current("commands.md", "`wakegraph --help`", &(page + &sections));
}

/// What `--help` prints, in its parts.
struct Help {
    about: String,
    usage: String,
    entries: Vec<Entry>,
    notes: String,
}

/// A subcommand, an argument or a flag.
#[derive(PartialEq)]
struct Entry {
    name: String,
    text: String,
}

impl Help {
    fn of(args: &[&str]) -> Self {
        let printed = output_of(args);
        let (about, rest) = printed.split_once("\n\nUsage: ").unwrap();
        let (usage, rest) = rest.split_once("\n\n").unwrap();
        let mut entries: Vec<Entry> = Vec::new();
        let mut lines = rest.lines().peekable();
        // The notes begin with the first line at the margin that is no heading of a list.
        let is_heading = |line: &str| HEADINGS.contains(&line);
        while let Some(line) =
            lines.next_if(|line| line.is_empty() || line.starts_with(' ') || is_heading(line))
        {
            if line.starts_with(DESCRIPTION_INDENT) {
                entries.last_mut().unwrap().add(line);
            } else if line.starts_with(' ') {
                let (name, text) = line.trim().split_once("  ").unwrap_or((line.trim(), ""));
                let mut entry = Entry { name: name.to_owned(), text: String::new() };
                entry.add(text);
                entries.push(entry);
            }
        }
        entries.retain(|entry| !["--help", "--version"].contains(&entry.flag()));
        let notes = Vec::from_iter(lines).join("\n");
        Self { about: about.replacen("\n\n", ". ", 1), usage: usage.to_owned(), entries, notes }
    }
}

const HEADINGS: [&str; 6] =
    ["Commands:", "Arguments:", "Options:", "Access:", "Clusters:", "With no service:"];

/// Where clap starts a description that it puts under its flag.
const DESCRIPTION_INDENT: &str = "          ";

impl Entry {
    /// Gives the same text for both of clap's layouts.
    fn add(&mut self, line: &str) {
        for word in line.split_whitespace() {
            self.text += " ";
            self.text += &word.replace("=]", "]");
        }
    }

    /// The long form of a flag, without its value.
    fn flag(&self) -> &str {
        self.name.split(' ').find(|word| word.starts_with("--")).unwrap_or(&self.name)
    }

    fn item(&self) -> String {
        format!("- `{}`:{}", self.name, self.text)
    }
}

/// Indented lines become blocks of code.
fn markdown(text: &str) -> String {
    let lines = Vec::from_iter(text.lines());
    let is_code = |line: &str| line.starts_with("  ");
    let runs = lines.chunk_by(|a, b| is_code(a) == is_code(b)).map(|run| {
        if is_code(run[0]) {
            let code = String::from_iter(run.iter().map(|line| format!("{}\n", &line[2..])));
            format!("```text\n{code}```\n")
        } else {
            format!("{}\n", run.join("\n").trim())
        }
    });
    Vec::from_iter(runs).join("\n")
}
