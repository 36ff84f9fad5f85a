//! What the service stores about itself.

use std::time::SystemTime;

use wakegraph_engine::Findings;
use wakegraph_storage::{Batch, Store, Table, backup, decode};

use crate::{Binding, Error};

const DIGEST_KEY: &[u8] = b"digest-key";
const BOOTS: &[u8] = b"boots";
const FINDINGS: &[u8] = b"late";
const LINEAGE: &[u8] = b"lineage";
/// Followed by a cluster's name.
const BINDING: &[u8] = b"binding/";

/// What one run of the service needs to know about the runs before it.
pub(crate) struct Meta {
    /// Keys the digests that stand in for Secret values. Made once for a store.
    pub(crate) digest_key: [u8; 32],
    /// Part of each request id. The high half counts starts. The low half is random, for two
    /// stores that count the same start: copies of a directory, or restores in the same second.
    pub(crate) boot: u64,
}

impl Meta {
    /// Counts this start, durably. Refuses a store that holds only part of a backup.
    pub(crate) fn boot(store: &dyn Store) -> Result<Self, Error> {
        let is_restored = backup::is_restored(store)?;
        let digest_key = match store.get(Table::Meta, DIGEST_KEY)? {
            Some(stored) => decode(&stored)?,
            None => random()?,
        };
        let boots = match store.get(Table::Meta, BOOTS)? {
            Some(stored) => decode::<u32>(&stored)?.wrapping_add(1),
            None => 1,
        };
        // The service that the backup came from may have counted on, but not as fast as the clock.
        let boots = if is_restored { boots.max(unix_seconds()) } else { boots };
        let mut batch = Batch::default();
        batch.put(Table::Meta, DIGEST_KEY, &digest_key);
        batch.put(Table::Meta, BOOTS, &boots);
        store.commit(batch)?;
        let boot = u64::from(boots) << 32 | u64::from(u32::from_ne_bytes(random()?));
        Ok(Self { digest_key, boot })
    }
}

pub(crate) fn binding(store: &dyn Store, cluster: &str) -> Result<Option<Binding>, Error> {
    let stored = store.get(Table::Meta, &binding_key(cluster))?;
    Ok(stored.map(|stored| decode(&stored)).transpose()?)
}

/// The write that stores a cluster's binding, or deletes it.
pub(crate) fn binding_batch(cluster: &str, binding: Option<&Binding>) -> Batch {
    let mut batch = Batch::default();
    match binding {
        Some(binding) => batch.put(Table::Meta, &binding_key(cluster), binding),
        None => batch.delete(Table::Meta, &binding_key(cluster)),
    }
    batch
}

pub(crate) fn findings(store: &dyn Store) -> Result<Findings, Error> {
    let stored = store.get(Table::Meta, FINDINGS)?;
    Ok(stored.map(|stored| decode(&stored)).transpose()?.unwrap_or_default())
}

pub(crate) fn findings_batch(findings: &Findings) -> Batch {
    let mut batch = Batch::default();
    batch.put(Table::Meta, FINDINGS, findings);
    batch
}

/// Whether the last run had another copy of the records, which may have had more commits.
pub(crate) fn has_forked(store: &dyn Store) -> Result<bool, Error> {
    let Some(lineage) = store.lineage() else { return Ok(false) };
    let stored = store.get(Table::Meta, LINEAGE)?.map(|it| decode::<String>(&it)).transpose()?;
    Ok(stored.is_some_and(|it| it != lineage))
}

/// Makes [`has_forked`] false.
pub(crate) fn note_lineage(store: &dyn Store) -> Result<(), Error> {
    let Some(lineage) = store.lineage() else { return Ok(()) };
    let mut batch = Batch::default();
    batch.put(Table::Meta, LINEAGE, &lineage);
    Ok(store.commit(batch)?)
}

fn binding_key(cluster: &str) -> Vec<u8> {
    [BINDING, cluster.as_bytes()].concat()
}

impl From<backup::Error> for Error {
    fn from(error: backup::Error) -> Self {
        Self::Storage(error.to_string())
    }
}

fn unix_seconds() -> u32 {
    let seconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    seconds.try_into().unwrap_or_default()
}

fn random<const N: usize>() -> Result<[u8; N], Error> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::Internal(format!("cannot get random bytes: {error}")))?;
    Ok(bytes)
}
