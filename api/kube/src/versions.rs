//! In which API version a kind is read and patched.
//!
//! Without a conversion webhook, the versions of a CRD are views of one stored object, and each
//! prunes the fields that its schema lacks. Only the storage version shows every field, and only a
//! patch through it keeps them. Discovery gives a hash of that version, which needs no rights.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use wakegraph_protocol::{GroupKind, kinds};

use crate::Options;
use crate::api::Api;
use crate::discovery::Resource;
use crate::fault::Fault;

#[derive(Deserialize)]
struct ResourceList {
    resources: Vec<Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    kind: String,
    storage_version_hash: String,
}

/// Where to list and watch `kind`: in the version that the user chose, else the one it is stored
/// in, else the one that the cluster prefers.
pub(crate) async fn for_reading(
    api: &Api,
    kind: &GroupKind,
    resource: &Resource,
    options: &Options,
) -> Result<Resource, Fault> {
    let chosen = options.api_versions.iter().filter(|(group, _)| *group == kind.group);
    match chosen.filter_map(|(_, version)| resource.in_version(version)).next_back() {
        Some(chosen) => Ok(chosen),
        None => Ok(lossless(api, kind, resource).await?.unwrap_or_else(|| resource.clone())),
    }
}

/// Where to patch `kind`. It is asked anew each time, since a stale answer could prune fields.
pub(crate) async fn for_writing(
    api: &Api,
    kind: &GroupKind,
    resource: &Resource,
) -> Result<Resource, Fault> {
    lossless(api, kind, resource).await?.ok_or_else(|| {
        let why = "is stored in a version that is not served, so a patch could delete fields";
        Fault::Unusable(format!("{kind} {why}"))
    })
}

/// `None` if the storage version is not served.
async fn lossless(
    api: &Api,
    kind: &GroupKind,
    resource: &Resource,
) -> Result<Option<Resource>, Fault> {
    // Kubernetes converts its own kinds without loss.
    let is_own = kinds::KUBERNETES.iter().any(|known| known.group == kind.group);
    if is_own {
        return Ok(Some(resource.clone()));
    }
    let ResourceList { resources } = api.json(&resource.root()).await?;
    let mut hashes =
        resources.iter().filter(|it| it.kind == kind.kind).map(|it| &it.storage_version_hash);
    // An aggregated API has no hash, and does its own conversions.
    let Some(hash) = hashes.find(|hash| !hash.is_empty()) else {
        return Ok(Some(resource.clone()));
    };
    let stored =
        resource.versions.iter().find(|version| storage_version_hash(kind, version) == *hash);
    Ok(stored.and_then(|version| resource.in_version(version)))
}

fn storage_version_hash(kind: &GroupKind, version: &str) -> String {
    let digest = Sha256::digest(format!("{}/{version}/{}", kind.group, kind.kind));
    BASE64_STANDARD.encode(&digest[..8])
}
