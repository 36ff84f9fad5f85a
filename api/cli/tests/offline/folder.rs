//! Runs the program among files that a test gives.

use std::fs::{self, File};

use serde_json::Value;
use tempfile::TempDir;

use crate::support::program;

pub(crate) struct Folder(TempDir);

#[derive(Debug)]
pub(crate) struct Ended {
    pub(crate) code: i32,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Folder {
    /// The file `stdin`, which is otherwise empty, is the program's standard input.
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in [("stdin", "")].iter().chain(files) {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Self(folder)
    }

    pub(crate) fn run(&self, words: &str) -> Ended {
        let stdin = File::open(self.0.path().join("stdin")).unwrap();
        let mut command = program();
        let ended = command.args(words.split(' ')).current_dir(&self.0).stdin(stdin).output();
        let ended = ended.unwrap();
        let [out, err] = [ended.stdout, ended.stderr].map(|it| String::from_utf8(it).unwrap());
        Ended { code: ended.status.code().unwrap(), out, err }
    }
}

impl Ended {
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:?}"))
    }

    /// The findings of `check`, each as `FILE:LINE TARGET`, which must agree with its exit status.
    #[track_caller]
    pub(crate) fn findings(&self) -> Vec<String> {
        let finding = |line: &str| {
            let (place, target) = (line.split_once(": ")?.0, line.split_once(" missing ")?.1);
            Some(format!("{place} {target}"))
        };
        let found: Vec<_> = self.out.lines().filter_map(finding).collect();
        assert_eq!(self.code, i32::from(!found.is_empty()), "{self:?}");
        found
    }

    pub(crate) fn hints(&self) -> Vec<&str> {
        self.out.lines().filter_map(|line| line.strip_prefix("    hint: ")).collect()
    }

    #[track_caller]
    pub(crate) fn assert_refused(&self, cause: &str) {
        assert!(
            self.code == 2 && (self.out.contains(cause) || self.err.contains(cause)),
            "{self:?}"
        );
    }
}

/// Runs `check` on standard input, with more arguments.
pub(crate) fn check(manifests: &str, more: &str) -> Ended {
    Folder::with(&[("stdin", manifests)]).run(format!("check - {more}").trim_end())
}

/// A document of two lines, the second of which is the object.
pub(crate) fn object(api_version: &str, kind: &str, metadata: &str, rest: &str) -> String {
    format!("---\n{{apiVersion: {api_version}, kind: {kind}, metadata: {{{metadata}}}, {rest}}}\n")
}

/// A Pod that needs these Secrets.
pub(crate) fn pod(metadata: &str, secrets: &[&str]) -> String {
    let names: Vec<_> = secrets.iter().map(|name| format!("{{name: {name}}}")).collect();
    object("v1", "Pod", metadata, &format!("spec: {{imagePullSecrets: [{}]}}", names.join(", ")))
}

pub(crate) fn secret(metadata: &str) -> String {
    object("v1", "Secret", metadata, "")
}
