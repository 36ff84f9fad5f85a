//! A directory of kubeconfigs.
//!
//! It is polled and compared by content. That is the same on every file system, and sees through
//! the swap of symlinks by which a mounted Secret changes.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::origin::Origin;

/// What editors, patch tools and package managers leave beside a file.
const LEFTOVERS: &[&str] =
    &["~", "#", ".swp", ".swo", ".swx", ".tmp", ".bak", ".orig", ".rej", ".lock", ".part"];

/// The clusters in `directory`, by name. This blocks.
pub(crate) fn scan(directory: &Path) -> io::Result<BTreeMap<String, Origin>> {
    let mut files = BTreeMap::<String, Vec<PathBuf>>::new();
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        if let Some(stem) = path.file_stem().filter(|_| is_kubeconfig(&path)) {
            files.entry(stem.to_string_lossy().into_owned()).or_default().push(path);
        }
    }
    Ok(files.into_iter().map(|(name, paths)| (name, origin(paths))).collect())
}

fn is_kubeconfig(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if name.starts_with('.') || LEFTOVERS.iter().any(|end| name.ends_with(end)) {
        return false;
    }
    match fs::metadata(path) {
        Ok(metadata) => metadata.is_file(),
        // What is there but cannot be read is its cluster's error.
        Err(error) => error.kind() != io::ErrorKind::NotFound,
    }
}

fn origin(mut paths: Vec<PathBuf>) -> Origin {
    paths.sort();
    if let [path] = paths.as_slice() {
        return Origin::of_file(path);
    }
    let paths: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
    Origin::Broken(format!("{} name the same cluster; keep one", paths.join(" and ")))
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use tempfile::TempDir;

    use super::*;

    fn with_files(names: &[&str]) -> TempDir {
        let dir = TempDir::new().unwrap();
        names.iter().for_each(|name| fs::write(dir.path().join(name), name).unwrap());
        dir
    }

    #[test]
    fn files_are_named_by_their_stems_and_leftovers_are_skipped() {
        let dir = with_files(&["a.yaml", "b", "eu.prod.yml", ".c", "a.yaml~", "#d#", "a.yaml.swp"]);
        fs::create_dir(dir.path().join("certs")).unwrap();
        symlink("nowhere", dir.path().join("dangling")).unwrap();
        assert_eq!(Vec::from_iter(scan(dir.path()).unwrap().keys()), ["a", "b", "eu.prod"]);
    }

    #[test]
    fn two_files_with_one_stem_break_only_their_cluster() {
        let found = scan(with_files(&["a.yaml", "a.json", "b.yaml"]).path()).unwrap();
        assert!(matches!(&found["a"], Origin::Broken(why) if why.contains("a.json and ")));
        assert!(matches!(&found["b"], Origin::Kubeconfig { .. }));
    }

    #[test]
    fn the_swap_of_a_mounted_secret_changes_only_the_files_whose_content_differs() {
        let dir = TempDir::new().unwrap();
        let at = |name: &str| dir.path().join(name);
        let publish = |revision: &str, b: &str| {
            fs::create_dir(at(revision)).unwrap();
            fs::write(at(revision).join("a"), "same").unwrap();
            fs::write(at(revision).join("b"), b).unwrap();
            symlink(revision, at("..data_tmp")).unwrap();
            fs::rename(at("..data_tmp"), at("..data")).unwrap();
        };
        publish("..1", "old");
        symlink("..data/a", at("a")).unwrap();
        symlink("..data/b", at("b")).unwrap();
        let before = scan(dir.path()).unwrap();
        publish("..2", "new");
        let after = scan(dir.path()).unwrap();
        assert_eq!(Vec::from_iter(after.keys()), ["a", "b"]);
        assert_eq!(before["a"], after["a"]);
        assert_ne!(before["b"], after["b"]);
    }

    #[test]
    fn a_directory_that_cannot_be_read_is_an_error_and_not_empty() {
        assert!(scan(&TempDir::new().unwrap().path().join("absent")).is_err());
    }
}
