//! What keeps an answer from being whole. It is said after the answer, so that it does not scroll
//! away, and in every format.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use wakegraph_client::Client;
use wakegraph_protocol::{ClusterKind, GroupKind, List, SourceState};

use crate::output::{note, some_of};

/// A cluster that is down has dozens.
const KINDS_SHOWN: usize = 6;

pub(crate) fn about_list<T>(list: &List<T>) {
    truncated(list.truncated);
    blind(&list.blind);
}

pub(super) fn truncated(is_truncated: bool) {
    if is_truncated {
        note("warning: the service cut its search short, so the answer may be incomplete");
    }
}

pub(super) fn blind(kinds: &[ClusterKind]) {
    let mut clusters = BTreeMap::<_, BTreeSet<_>>::new();
    for it in kinds {
        clusters.entry(&it.cluster).or_default().insert(GroupKind::new(&it.group, &it.kind));
    }
    for (cluster, kinds) in clusters {
        let kinds = some_of(&Vec::from_iter(kinds), KINDS_SHOWN);
        note(format_args!(
            "warning: the answer may be incomplete; \
             not in sync or not watched in cluster {cluster}: {kinds}"
        ));
    }
}

/// The kinds that are not in sync in one cluster or in any, for the replies that do not name them.
/// Ask before the question, so that a kind that comes into sync in between is still named.
pub(super) async fn unsynced(client: &Client, cluster: Option<&str>) -> Result<Vec<ClusterKind>> {
    let mut sources = client.status().await?.sources;
    sources.retain(|it| {
        !matches!(it.state, SourceState::Synced | SourceState::NotServed)
            && cluster.is_none_or(|cluster| cluster == it.cluster)
    });
    Ok(sources.into_iter().map(|it| ClusterKind::new(it.cluster, it.group, it.kind)).collect())
}
