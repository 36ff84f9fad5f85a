//! A count of commits, kept outside sled.
//!
//! sled takes damage in its file for a write that a crash cut short, and silently opens at an
//! earlier commit. That would lose wakes. The count is written after each sync and is not synced
//! itself, so it may be behind sled, but is ahead only if sled has lost something.
//!
//! Whoever deletes the file accepts such a loss, and the store then starts as a restored one does.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use crate::Error;

pub(super) struct Witness {
    /// `None` if it was deleted, until the next commit, so that a crash cannot hide that it was.
    file: Option<File>,
    path: PathBuf,
    commits: u64,
}

impl Witness {
    /// Fails if more commits were witnessed than the `commits` that sled has.
    pub(super) fn open(path: &Path, commits: u64) -> Result<Self, Error> {
        let text = match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound && commits > 0 => {
                return Ok(Self { file: None, path: path.to_owned(), commits });
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.map_err(Error::io("read", path))?,
        };
        // A loss of power may leave anything in a file that was never synced.
        let witnessed = String::from_utf8_lossy(&text).trim().parse().unwrap_or(0);
        if witnessed > commits {
            return Err(Error::Damaged(format!(
                "{witnessed} commits were made, but only {commits} can be read; restore a backup, \
                 or delete {} to go on without the rest",
                path.display()
            )));
        }
        Ok(Self { file: Some(create(path)?), path: path.to_owned(), commits })
    }

    pub(super) fn was_deleted(&self) -> bool {
        self.file.is_none()
    }

    pub(super) fn commits(&self) -> u64 {
        self.commits
    }

    /// Notes that `commits` commits are on disk.
    pub(super) fn record(&mut self, commits: u64) -> Result<(), Error> {
        self.commits = commits;
        let text = format!("{commits:020}\n");
        let file = match &mut self.file {
            Some(file) => file,
            deleted => deleted.insert(create(&self.path)?),
        };
        file.write_all_at(text.as_bytes(), 0).map_err(Error::io("write", &self.path))
    }
}

fn create(path: &Path) -> Result<File, Error> {
    let mut options = File::options();
    options.write(true).create(true).mode(0o600).open(path).map_err(Error::io("open", path))
}
