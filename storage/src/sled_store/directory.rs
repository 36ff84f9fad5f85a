//! The data directory: its lock, its format version and its creation.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use super::pages;
use crate::{Error, FORMAT_VERSION};

const FORMAT: &str = "format";
/// The name of a format file until it holds. Nothing is committed in that format before then.
const UNFINISHED: &str = "format.unfinished";
const FORMAT_PREFIX: &str = "wakegraph store, format ";
const BLOCKS: &str = "blocks";
const SLED: &str = "sled";
const WITNESS: &str = "commits";

/// A killed process holds its locks until the kernel has torn it down.
const LOCK_PATIENCE: Duration = Duration::from_secs(3);
const LOCK_RETRY: Duration = Duration::from_millis(5);

/// A directory that this process has locked, and that holds a store or the beginning of one.
pub(super) struct Directory {
    path: PathBuf,
    is_new: bool,
    /// The format file names an earlier version.
    is_outdated: AtomicBool,
    _lock: File,
}

impl Directory {
    /// Changes nothing in a directory that it refuses.
    pub(super) fn claim(path: &Path) -> Result<Self, Error> {
        create_private(path)?;
        let lock = lock(path, path)?;
        let format_path = path.join(FORMAT);
        let format = match fs::read(&format_path) {
            Ok(format) => Some(format),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(Error::io("read", &format_path)(error)),
        };
        let (is_new, is_outdated) = (format.is_none(), AtomicBool::new(false));
        let directory = Self { path: path.to_owned(), is_new, is_outdated, _lock: lock };
        match format {
            Some(format) => directory.check_store(&format)?,
            None => directory.begin_store()?,
        }
        Ok(directory)
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn sled_path(&self) -> PathBuf {
        self.path.join(SLED)
    }

    pub(super) fn blocks_path(&self) -> PathBuf {
        self.path.join(BLOCKS)
    }

    pub(super) fn witness_path(&self) -> PathBuf {
        self.path.join(WITNESS)
    }

    pub(super) fn is_new(&self) -> bool {
        self.is_new
    }

    /// Removes a snapshot that sled was writing when a crash or a full disk ended its start. sled
    /// would take it for a damaged one, though the snapshot before it is still there.
    pub(super) fn begin_opening(&self) -> Result<(), Error> {
        let sled = self.sled_path();
        for name in names(&sled)?.iter().filter(|name| name.ends_with(".generating")) {
            let path = sled.join(name);
            fs::remove_file(&path).map_err(Error::io("remove", &path))?;
        }
        Ok(())
    }

    /// Syncs the files that sled wrote as it opened, and then marks a new store as complete.
    pub(super) fn finish_opening(&self) -> Result<(), Error> {
        let sled = self.sled_path();
        for name in names(&sled)? {
            let path = sled.join(name);
            make_private(&path);
            sync(&path)?;
        }
        sync(&sled)?;
        if self.is_new { self.finish_format() } else { sync(&self.path) }
    }

    /// Durably shuts out earlier releases, if they could still open the store.
    pub(super) fn raise_format(&self) -> Result<(), Error> {
        if !self.is_outdated.swap(false, Ordering::Relaxed) {
            return Ok(());
        }
        write_format(&self.path.join(UNFINISHED)).map_err(Error::io("write to", &self.path))?;
        self.finish_format()
    }

    fn finish_format(&self) -> Result<(), Error> {
        let format = self.path.join(FORMAT);
        fs::rename(self.path.join(UNFINISHED), &format).map_err(Error::io("write", &format))?;
        sync(&self.path)
    }

    fn check_store(&self, format: &[u8]) -> Result<(), Error> {
        let format = String::from_utf8_lossy(format);
        match format.lines().next().and_then(|it| it.strip_prefix(FORMAT_PREFIX)?.parse().ok()) {
            Some(FORMAT_VERSION) => {}
            Some(1..FORMAT_VERSION) => self.is_outdated.store(true, Ordering::Relaxed),
            Some(version) if version > FORMAT_VERSION => return Err(Error::NewerFormat(version)),
            _ if self.sled_path().exists() => return Err(self.damaged(FORMAT, "is malformed")),
            _ => return Err(self.foreign(FORMAT)),
        }
        // sled would put an empty database in the place of a lost one.
        let data_file = pages::data_file(&self.sled_path());
        if !data_file.try_exists().map_err(Error::io("open", &data_file))? {
            return Err(Error::Damaged(format!("{} is missing", data_file.display())));
        }
        // sled gives up at once if its own lock is still held, so wait for that one too.
        let file = lock(&data_file, &self.path)?;
        file.unlock().map_err(Error::io("unlock", &data_file))
    }

    fn begin_store(&self) -> Result<(), Error> {
        let mut names = names(&self.path)?;
        // A fresh volume is seldom quite empty.
        names.retain(|name| name != "lost+found" && !name.starts_with('.'));
        let sled = self.sled_path();
        match names.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [] | [UNFINISHED] => {}
            [UNFINISHED, SLED] => fs::remove_dir_all(&sled).map_err(Error::io("remove", &sled))?,
            [BLOCKS, WITNESS, SLED, ..] => return Err(self.damaged(FORMAT, "is missing")),
            [name, ..] => return Err(self.foreign(name)),
        }
        let unfinished = self.path.join(UNFINISHED);
        write_format(&unfinished).map_err(Error::io("write to", &self.path))?;
        make_private(&self.path);
        sync(&self.path)?;
        create_private(&sled)
    }

    fn foreign(&self, entry: &str) -> Error {
        Error::Foreign { directory: self.path.clone(), entry: entry.to_owned() }
    }

    fn damaged(&self, name: &str, fault: &str) -> Error {
        Error::Damaged(format!("{} {fault}", self.path.join(name).display()))
    }
}

fn write_format(path: &Path) -> io::Result<()> {
    let mut file =
        File::options().write(true).create(true).truncate(true).mode(0o600).open(path)?;
    writeln!(file, "{FORMAT_PREFIX}{FORMAT_VERSION}")?;
    file.sync_all()
}

/// Durably creates a directory and any missing parents, for their owner alone.
pub(super) fn create_private(path: &Path) -> Result<(), Error> {
    let path = &std::path::absolute(path).map_err(Error::io("create the directory", path))?;
    let missing = path.ancestors().take_while(|ancestor| !ancestor.exists()).count();
    let created = DirBuilder::new().recursive(true).mode(0o700).create(path);
    created
        .map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => ErrorKind::NotADirectory.into(),
            _ => error,
        })
        .map_err(Error::io("create the directory", path))?;
    path.ancestors().skip(1).take(missing).try_for_each(sync)
}

/// Shuts out all but the owner. Only the owner may do that, and a mounted volume often has
/// another. The records are then still safe, in a directory of their own.
fn make_private(path: &Path) {
    if let Ok(mode) = fs::metadata(path).map(|it| it.permissions().mode())
        && mode & 0o077 != 0
    {
        fs::set_permissions(path, Permissions::from_mode(mode & 0o7700)).ok();
    }
}

/// Locks `path`, which is `directory` or a file in it, until the result is dropped.
fn lock(path: &Path, directory: &Path) -> Result<File, Error> {
    let file = File::open(path).map_err(Error::io("open", path))?;
    let deadline = Instant::now() + LOCK_PATIENCE;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => thread::sleep(LOCK_RETRY),
            Err(TryLockError::WouldBlock) => return Err(Error::InUse(directory.to_owned())),
            Err(TryLockError::Error(error)) => return Err(Error::io("lock", path)(error)),
        }
    }
}

/// The names in a directory, sorted.
pub(super) fn names(path: &Path) -> Result<Vec<String>, Error> {
    let name = |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into());
    let mut names: Vec<String> = fs::read_dir(path)
        .and_then(|entries| entries.map(name).collect())
        .map_err(Error::io("list", path))?;
    names.sort();
    Ok(names)
}

pub(super) fn sync(path: &Path) -> Result<(), Error> {
    File::open(path).and_then(|file| file.sync_all()).map_err(Error::io("sync", path))
}
