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
