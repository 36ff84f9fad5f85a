//! What the service stores about itself.

use wakegraph_storage::{Batch, Store, Table, decode};

use crate::Error;

const DIGEST_KEY: &[u8] = b"digest-key";
const BOOTS: &[u8] = b"boots";

/// What one run of the service needs to know about the runs before it.
pub(crate) struct Meta {
    /// Keys the digests that stand in for Secret values. Made once for a store.
    pub(crate) digest_key: [u8; 32],
    /// Part of each request id. The high half counts starts. The low half is random, because a
    /// store that is restored from a backup counts the same starts again.
    pub(crate) boot: u64,
}

impl Meta {
    /// Counts this start, durably.
    pub(crate) fn boot(store: &dyn Store) -> Result<Self, Error> {
        let digest_key = match store.get(Table::Meta, DIGEST_KEY)? {
            Some(stored) => decode(&stored)?,
            None => random()?,
        };
        let boots = match store.get(Table::Meta, BOOTS)? {
            Some(stored) => decode::<u32>(&stored)?.wrapping_add(1),
            None => 1,
        };
        let mut batch = Batch::default();
        batch.put(Table::Meta, DIGEST_KEY, &digest_key);
        batch.put(Table::Meta, BOOTS, &boots);
        store.commit(batch)?;
        let boot = u64::from(boots) << 32 | u64::from(u32::from_ne_bytes(random()?));
        Ok(Self { digest_key, boot })
    }
}

fn random<const N: usize>() -> Result<[u8; N], Error> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::Internal(format!("cannot get random bytes: {error}")))?;
    Ok(bytes)
}
