//! Keeps a service's rules equal to the files of `--rules`.
//!
//! Files are read by path and compared by content, which notices every way of replacing one, the
//! symbolic links of a ConfigMap volume included.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::spawn_blocking;
use tokio::time::sleep;
use wakegraph_engine::{RuleSource, Rules, SourceOutcome, SourceUpdate};
use wakegraph_service::{Error, Service};

use crate::bundle::{file_name, in_file};
use crate::rule_files;

const POLL: Duration = Duration::from_millis(250);
/// How long the files must stay the same before a rule that they lack is deleted. Until then they
/// may be in the middle of being replaced.
const GRACE: Duration = Duration::from_secs(5);

/// A file's bytes, or why they could not be read.
type Content = Result<Vec<u8>, String>;

/// The files and directories of `--rules`.
pub(super) struct RulePaths {
    paths: Vec<PathBuf>,
    /// Standard input and pipes, which can be read only once.
    streams: BTreeMap<Arc<str>, Content>,
}

/// What the paths held at one time.
#[derive(Clone, Default, PartialEq)]
struct Scan {
    files: BTreeMap<Arc<str>, Content>,
    /// Those that could be listed.
    directories: Vec<PathBuf>,
    /// One of the paths could not be read.
    is_partial: bool,
}

impl RulePaths {
    pub(super) fn new(paths: Vec<PathBuf>) -> Self {
        let (streams, paths): (Vec<_>, _) = paths.into_iter().partition(|path| {
            path == Path::new("-") || (path.exists() && !path.is_file() && !path.is_dir())
        });
        Self { paths, streams: streams.iter().map(|path| (file_name(path), read(path))).collect() }
    }

    async fn scan(self: &Arc<Self>) -> Result<Scan, Error> {
        let this = Arc::clone(self);
        Ok(spawn_blocking(move || {
            let mut scan = Scan { files: this.streams.clone(), ..Scan::default() };
            this.paths.iter().for_each(|path| scan.add(path));
            scan
        })
        .await?)
    }
}

impl Scan {
    fn add(&mut self, path: &Path) {
        let content = match path.is_dir().then(|| rule_files::list(path, rule_files::EXTENSIONS, 1))
        {
            Some(Ok(files)) => {
                // A link that leads nowhere is a key that has just left its ConfigMap.
                let present = files.iter().filter(|file| file.try_exists().unwrap_or(true));
                self.files.extend(present.map(|file| (file_name(file), read_regular(file))));
                return self.directories.push(path.to_owned());
            }
            Some(Err(error)) => Err(format!("{error:#}")),
            None => read_regular(path),
        };
        self.is_partial |= content.is_err();
        self.files.insert(file_name(path), content);
    }

    /// `None` for a file that was not found, and may be behind a path that could not be read.
    fn update(&self, file: &Arc<str>) -> Option<SourceUpdate> {
        let path = Path::new(&**file);
        let is_listed =
            self.directories.iter().any(|it| it == path || Some(&**it) == path.parent());
        let (body, mistake) = match self.files.get(file).cloned() {
            Some(Ok(body)) => (body, None),
            Some(Err(mistake)) => (Vec::new(), Some(mistake)),
            None if self.is_partial && !is_listed => return None,
            None => (Vec::new(), None),
        };
        Some(SourceUpdate { source: RuleSource::File(Arc::clone(file)), body, mistake })
    }
}

fn read(path: &Path) -> Content {
    rule_files::content(path).map_err(|error| format!("{error:#}"))
}

/// To open a pipe would wait for a writer, and hold up every other file.
fn read_regular(path: &Path) -> Content {
    match path.metadata() {
        Ok(metadata) if !metadata.is_file() => Err("it is not a regular file".to_owned()),
        _ => read(path),
    }
}

/// Follows the files for one service.
pub(super) struct Follower {
    service: Service,
    paths: Arc<RulePaths>,
    scan: Scan,
    /// The files whose rules in force may differ from those in `scan`.
    pending: BTreeSet<Arc<str>>,
}

impl Follower {
    /// Applies the files, and deletes the stored rules of files that no longer have them.
    /// Without any path it deletes none, since a forgotten flag must not cost their queues.
    ///
    /// A mistake is an error only if it leaves the service with no rules at all.
    pub(super) async fn start(service: Service, paths: Arc<RulePaths>) -> Result<Self, Error> {
        let (scan, stored) = (paths.scan().await?, service.current_rules().await);
        let stored = stored.sources().filter_map(|source| match source {
            RuleSource::File(file) => Some(file),
            RuleSource::Api | RuleSource::Set(_) => None,
        });
        let mut pending: BTreeSet<_> = scan.files.keys().chain(stored).cloned().collect();
        if paths.paths.is_empty() && paths.streams.is_empty() {
            for file in std::mem::take(&mut pending) {
                tracing::warn!(%file, "no --rules was given, so this file's stored rules stay");
            }
        }
        let mut follower = Self { service, paths, scan, pending };
        let mistakes = follower.update(true).await?;
        if !mistakes.is_empty() && follower.service.current_rules().await.sources().count() == 0 {
            return Err(Error::Invalid(mistakes.join("\n")));
        }
        Ok(follower)
    }

    /// Ends only if the service fails.
    pub(super) async fn run(mut self) -> Result<(), Error> {
        let (mut previous, mut changed) = (self.scan.clone(), None::<Instant>);
        // A pending file can fare better only once a file, another rule or the grace has changed.
        let mut tried = None::<(Arc<Rules>, bool)>;
        loop {
            sleep(POLL).await;
            let scan = self.paths.scan().await?;
            // A scan may catch a file half written, or files from both sides of a swap.
            if scan != previous {
                previous = scan;
                continue;
            }
            if scan != self.scan {
                let differs =
                    |file: &&Arc<str>| scan.files.get(*file) != self.scan.files.get(*file);
                let files = scan.files.keys().chain(self.scan.files.keys());
                self.pending.extend(files.filter(differs).cloned());
                (self.scan, changed, tried) = (scan, Some(Instant::now()), None);
            }
            let may_delete = changed.is_none_or(|at| at.elapsed() >= GRACE);
            let rules = self.service.current_rules().await;
            if !tried.is_some_and(|(old, could)| Arc::ptr_eq(&old, &rules) && could == may_delete) {
                self.update(may_delete).await?;
            }
            tried = Some((rules, may_delete));
        }
    }

    /// Offers the pending files to the service, and gives their mistakes.
    async fn update(&mut self, may_delete: bool) -> Result<Vec<String>, Error> {
        let updates =
            self.pending.iter().filter_map(|it| Some((it.clone(), self.scan.update(it)?)));
        let (files, updates): (Vec<_>, Vec<_>) = updates.unzip();
        let mut mistakes = Vec::new();
        if updates.is_empty() {
            return Ok(mistakes);
        }
        for (file, outcome) in
            files.iter().zip(self.service.update_rules(updates, may_delete).await?)
        {
            match outcome {
                SourceOutcome::Applied(_) => drop(self.pending.remove(file)),
                SourceOutcome::Waiting => {}
                SourceOutcome::Failed(mistake) => mistakes.push(in_file(file, mistake).to_string()),
            }
        }
        Ok(mistakes)
    }
}
