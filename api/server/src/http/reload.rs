//! Values that follow their files.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::spawn_blocking;
use tokio::time::sleep;

use wakegraph_service::Error;

/// Files are read by path and compared by content, which notices every way of replacing one.
const POLL: Duration = Duration::from_millis(500);

/// The value in force. Its files are followed until every clone is dropped.
pub(super) type Reloaded<T> = watch::Receiver<Arc<T>>;

type Contents = Result<Vec<Vec<u8>>, Unread>;

#[derive(Clone, PartialEq)]
struct Unread {
    cause: String,
    is_gone: bool,
}

/// Makes a value from the contents of `files`, now and whenever they change. Contents with a
/// mistake stop the start, and later leave the old value in force.
pub(super) fn follow<T: Send + Sync + 'static>(
    what: &'static str,
    files: Vec<PathBuf>,
    parse: impl Fn(&[Vec<u8>]) -> Result<T, String> + Send + 'static,
) -> Result<Reloaded<T>, Error> {
    follow_or_salvage(what, files, parse, |_| None)
}

/// The same, but after a later mistake what `salvage` gives takes the old value's place. If a file
/// is gone it gets no contents.
pub(super) fn follow_or_salvage<T: Send + Sync + 'static>(
    what: &'static str,
    files: Vec<PathBuf>,
    parse: impl Fn(&[Vec<u8>]) -> Result<T, String> + Send + 'static,
    salvage: fn(&[Vec<u8>]) -> Option<T>,
) -> Result<Reloaded<T>, Error> {
    let parse = move |contents: &Contents| parse(contents.as_ref().map_err(|it| it.cause.clone())?);
    let salvage = move |contents: &Contents| match contents {
        Ok(contents) => salvage(contents),
        Err(Unread { is_gone: true, .. }) => salvage(&[]),
        // Such as a lack of file descriptors, which says nothing of what the file holds.
        Err(_) => None,
    };
    let mut judged = read(&files);
    let first = parse(&judged);
    let first = first.map_err(|cause| Error::Invalid(format!("cannot use the {what}: {cause}")))?;
    let (sender, receiver) = watch::channel(Arc::new(first));
    tokio::spawn(async move {
        let mut previous = judged.clone();
        while !sender.is_closed() {
            sleep(POLL).await;
            let files = files.clone();
            let Ok(now) = spawn_blocking(move || read(&files)).await else { return };
            // A file that is being written may look good, as an empty one does.
            if now == previous && now != judged {
                match parse(&now) {
                    Ok(value) => {
                        sender.send_replace(Arc::new(value));
                        tracing::info!("reloaded the {what}");
                    }
                    Err(cause) => match salvage(&now) {
                        Some(value) => {
                            sender.send_replace(Arc::new(value));
                            tracing::error!("using only the {what} that can be read: {cause}");
                        }
                        None => tracing::error!("keeping the old {what}: {cause}"),
                    },
                }
                judged = now.clone();
            }
            previous = now;
        }
    });
    Ok(receiver)
}

fn read(files: &[PathBuf]) -> Contents {
    let unread = |file, error: std::io::Error| Unread {
        is_gone: error.kind() == std::io::ErrorKind::NotFound,
        cause: blame(file, error),
    };
    files.iter().map(|file| read_regular(file).map_err(|it| unread(file, it))).collect()
}

fn read_regular(file: &Path) -> std::io::Result<Vec<u8>> {
    if !std::fs::metadata(file)?.is_file() {
        return Err(std::io::Error::other("not a regular file; it is read again when it changes"));
    }
    std::fs::read(file)
}

pub(super) fn blame(file: &Path, cause: impl std::fmt::Display) -> String {
    format!("{}: {cause}", file.display())
}
