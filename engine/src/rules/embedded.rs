//! The edge types that ship with the program: the files in `engine/rules` and `engine/packs`.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use super::link::Linker;
use super::parse::{Provenance, Rule};
use super::{Author, parse_rules};

/// Edge types by name.
pub(super) type Linkers = BTreeMap<Arc<str>, Arc<Linker>>;

pub(super) static BUILTIN: LazyLock<Linkers> =
    LazyLock::new(|| read(include!(concat!(env!("OUT_DIR"), "/rules.rs")), Author::Builtin));

pub(super) static PACKS: LazyLock<Linkers> =
    LazyLock::new(|| read(include!(concat!(env!("OUT_DIR"), "/packs.rs")), Author::Pack));

/// `files` are names and texts. A mistake in one fails every test.
fn read(files: &[(&str, &str)], author: Author) -> Linkers {
    let mut linkers = Linkers::new();
    for (file, text) in files {
        let rules = parse_rules(text.as_bytes(), Provenance::By(author));
        for parsed in rules.unwrap_or_else(|error| panic!("{file}: {error}")) {
            let Rule::EdgeType(linker) = parsed.rule else { panic!("{file} has a controller") };
            let name = linker.edge.name.clone();
            assert_eq!(super::is_reserved(&name), author == Author::Builtin, "{file}: {name}");
            assert!(linkers.insert(name, linker).is_none(), "{file} repeats {}", parsed.name);
        }
    }
    linkers
}
