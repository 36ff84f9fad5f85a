//! Some damage makes sled panic as it recovers. An operator should be told what that means.

use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use crate::Error;

/// Runs `open`, and reports a panic in it as damage to `dir`.
pub(super) fn as_damage<T>(
    dir: &Path,
    open: impl FnOnce() -> Result<T, Error>,
) -> Result<T, Error> {
    panic::catch_unwind(AssertUnwindSafe(open)).unwrap_or_else(|_| {
        Err(Error::Damaged(format!("sled cannot recover {}; restore a backup", dir.display())))
    })
}

/// Lets a test see what a panic in a commit does to the program. No release build has this.
#[cfg(debug_assertions)]
pub(super) fn if_a_test_asks(batch: &crate::Batch) {
    let asked = std::env::var_os("WAKEGRAPH_TEST_PANIC").is_some_and(|it| it == "committer");
    let has_body = batch.writes(crate::Table::Bodies).next().is_some();
    assert!(!(asked && has_body), "a test asked for a panic");
}
