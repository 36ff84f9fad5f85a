//! Backups: a whole store in one stream.
