//! A copy of sled's files, kept until they have proved sound.
//!
//! sled takes damage for a write that a crash cut short, and erases all that follows it as it
//! opens. It has no way to open without writing. So that a refused start destroys nothing, the
//! files are copied first.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use crate::Error;

pub(super) struct Spare {
    /// Only ever a whole copy, with no commit made since.
    path: PathBuf,
    /// Its name while it is being made or removed.
    partial: PathBuf,
    is_ours: bool,
}

impl Spare {
    pub(super) fn beside(sled: &Path) -> Self {
        let (path, partial) = (sled.with_extension("as-found"), sled.with_extension("partial"));
        Self { path, partial, is_ours: false }
    }

    /// Keeps the copy of an earlier start that failed, which is from before sled changed anything.
    pub(super) fn make(&mut self, sled: &Path) {
        if self.path.exists() {
            return;
        }
        let made = remove(&self.partial)
            .and_then(|()| copy(sled, &self.partial))
            .and_then(|()| fs::rename(&self.partial, &self.path));
        self.is_ours = made.is_ok();
        if let Err(error) = made {
            remove(&self.partial).ok();
            tracing::warn!(%error, "opening the store without a spare copy");
        }
    }

    /// Keeps the copy if opening found damage, and says so in the error.
    pub(super) fn settle<T>(self, opened: Result<T, Error>) -> Result<T, Error> {
        match opened {
            Ok(opened) => self.discard().map(|()| opened).map_err(Error::io("remove", &self.path)),
            Err(Error::Damaged(fault)) if self.sync().is_ok() => {
                let path = self.path.display();
                Err(Error::Damaged(format!("{fault} (sled's files are kept as found in {path})")))
            }
            Err(error) => {
                if self.is_ours && !matches!(error, Error::Damaged(_)) {
                    self.discard().ok();
                }
                Err(error)
            }
        }
    }

    fn discard(&self) -> io::Result<()> {
        remove(&self.partial)?;
        if self.path.exists() {
            fs::rename(&self.path, &self.partial)?;
            remove(&self.partial)?;
        }
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        let files = fs::read_dir(&self.path)?.map(|entry| Ok(entry?.path()));
        let mut paths = files.collect::<io::Result<Vec<_>>>()?;
        paths.extend([self.path.clone(), self.path.join("..")]);
        paths.iter().try_for_each(|path| File::open(path)?.sync_all())
    }
}

/// sled's one subdirectory is for values larger than any page.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).create(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if entry.path().is_file() {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
        }
    }
    Ok(())
}

fn remove(directory: &Path) -> io::Result<()> {
    match fs::remove_dir_all(directory) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}
