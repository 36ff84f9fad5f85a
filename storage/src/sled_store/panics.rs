//! Some damage makes sled panic as it recovers. An operator should be told what that means.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Once;

use crate::Error;

thread_local! {
    /// The directory that this thread is opening.
    static OPENING: RefCell<Option<PathBuf>> = const { RefCell::new(None) };
}

/// Runs `open`, and reports a panic in it as damage to `dir`.
pub(super) fn as_damage<T>(
    dir: &Path,
    open: impl FnOnce() -> Result<T, Error>,
) -> Result<T, Error> {
    if cfg!(panic = "abort") {
        explain_before_aborting();
    }
    OPENING.set(Some(dir.to_owned()));
    let outcome = panic::catch_unwind(AssertUnwindSafe(open));
    OPENING.set(None);
    outcome.unwrap_or_else(|_| Err(damage(dir)))
}

/// Where a panic cannot be caught, a hook is the last chance to speak.
fn explain_before_aborting() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            previous(info);
            if let Ok(Some(dir)) = OPENING.try_with(RefCell::take) {
                tracing::error!("{}", damage(&dir));
            }
        }));
    });
}

fn damage(dir: &Path) -> Error {
    Error::Damaged(format!("sled cannot recover {}; restore a backup", dir.display()))
}

/// Lets a test see what a panic in a commit does to the program. No release build has this.
#[cfg(debug_assertions)]
pub(super) fn if_a_test_asks(batch: &crate::Batch) {
    let asked = std::env::var_os("WAKEGRAPH_TEST_PANIC").is_some_and(|it| it == "committer");
    let has_body = batch.writes(crate::Table::Bodies).next().is_some();
    assert!(!(asked && has_body), "a test asked for a panic");
}
