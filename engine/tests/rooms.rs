//! Each room of the engine imports only the rooms that `docs/architecture.md` allows it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

const PAGE: &str = include_str!("../../docs/architecture.md");

/// Each room in the page's table, with itself and the others that it may import.
fn rooms() -> BTreeMap<&'static str, Vec<&'static str>> {
    let table = PAGE.lines().skip_while(|line| !line.starts_with("| Room |")).skip(2);
    let mut rooms = BTreeMap::<&str, _>::new();
    for row in table.take_while(|line| line.starts_with('|')) {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        let room = cells[1].trim_matches('`');
        let mut allowed: Vec<_> = match cells[3] {
            "all above" => rooms.keys().copied().collect(),
            names => names.split('`').skip(1).step_by(2).collect(),
        };
        allowed.push(room);
        rooms.insert(room, allowed);
    }
    rooms
}

/// The first segment of each path that a file's code starts at the crate's root. A `super` that
/// climbs that far counts as an import of its own.
fn imports(code: &str, depth: usize) -> Vec<String> {
    let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
    let mut found = Vec::new();
    for line in lines {
        let paths = line.split("crate::").skip(1);
        found.extend(paths.map(|it| it.chars().take_while(|c| c.is_alphanumeric()).collect()));
        let depth = depth + usize::from(line.starts_with(' '));
        found.extend(line.contains(&"super::".repeat(depth)).then(|| "super".to_owned()));
    }
    found
}

fn trespasses(path: &Path, depth: usize, allowed: &[&str]) -> Vec<String> {
    if path.is_dir() {
        let entries = fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
        return entries.flat_map(|entry| trespasses(&entry, depth + 1, allowed)).collect();
    }
    let imports = imports(&fs::read_to_string(path).unwrap(), depth).into_iter();
    let forbidden = imports.filter(|room| !allowed.contains(&room.as_str()));
    forbidden.map(|room| format!("{} imports `{room}`", path.display())).collect()
}

#[test]
fn a_room_imports_only_what_it_may() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (rooms, mut found) = (rooms(), Vec::new());
    for path in fs::read_dir(source).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        match rooms.get(name) {
            Some(allowed) => found.extend(trespasses(&path, 1, allowed)),
            None => assert_eq!(name, "lib", "every module belongs to a room"),
        }
    }
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn every_way_to_reach_another_room_is_seen() {
    let code = "use crate::state::Engine;\nuse super::queue;\nuse crate::{graph, wake};\nfn f(_: crate::Engine) {}";
    assert_eq!(imports(code, 1), ["state", "super", "", "Engine"]);
}
