//! Which store, in which database, and how to get in.

use std::fmt;
use std::path::PathBuf;

use super::schema::Schema;
use super::url::Url;
use crate::Error;

/// Where a [`PostgresStore`](crate::PostgresStore) is. It is shown without any password.
#[derive(Clone)]
#[must_use]
pub struct Database {
    pub(super) url: Url,
    pub(super) schema: Schema,
    password: Option<Password>,
}

#[derive(Clone)]
enum Password {
    Text(String),
    File(PathBuf),
}

impl Database {
    /// The store called `name` in the database at a `postgres://` URL. It does not connect.
    pub fn new(url: &str, name: &str) -> Result<Self, Error> {
        Ok(Self { url: Url::parse(url)?, schema: Schema::new(name)?, password: None })
    }

    /// Uses this password if the URL has none, in place of any set before.
    pub fn password(self, password: impl Into<String>) -> Self {
        Self { password: Some(Password::Text(password.into())), ..self }
    }

    /// The same for a password in a file. It is read for each connection, so it may be rotated.
    pub fn password_file(self, path: impl Into<PathBuf>) -> Self {
        Self { password: Some(Password::File(path.into())), ..self }
    }

    pub(super) async fn read_password(&self) -> Result<Option<Vec<u8>>, Error> {
        let path = match &self.password {
            None => return Ok(None),
            Some(Password::Text(text)) => return Ok(Some(text.clone().into_bytes())),
            Some(Password::File(path)) => path,
        };
        let read = tokio::fs::read(path).await;
        let mut password = read.map_err(Error::io("read the password file", path))?;
        while password.pop_if(|byte| matches!(byte, b'\n' | b'\r')).is_some() {}
        Ok(Some(password))
    }
}

impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (store {})", self.url.shown, self.schema.store)
    }
}

impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Database({self})")
    }
}
