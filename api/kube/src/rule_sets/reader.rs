//! Lists and watches one collection of sets.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};
use wakegraph_engine::{RuleSet, RuleSource, SourceUpdate};
use wakegraph_protocol::{GroupKind, RULE_SET_GROUP};
use wakegraph_service::Watched;

use super::status::Status;
use crate::api::escape;
use crate::backoff::{Backoff, STEADY};
use crate::discovery::Catalog;
use crate::fault::Fault;
use crate::relister::Relister;
use crate::session::Session;

/// In place of a name or a namespace.
pub(super) const ALL: &str = "*";

const PAGE: usize = 100;
/// This many of the largest objects that a server takes fit in one answer.
const SMALL_PAGE: usize = 4;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Collection {
    /// In one namespace, or in all.
    RuleSets(Option<String>),
    ClusterRuleSets,
}

impl Collection {
    pub(super) fn kind(&self) -> GroupKind {
        let is_global = *self == Self::ClusterRuleSets;
        GroupKind::new(RULE_SET_GROUP, if is_global { "ClusterRuleSet" } else { "RuleSet" })
    }

    pub(super) fn covers(&self, set: &RuleSet) -> bool {
        match self {
            Self::RuleSets(None) => set.namespace.is_some(),
            Self::RuleSets(namespace) => set.namespace == *namespace,
            Self::ClusterRuleSets => set.namespace.is_none(),
        }
    }

    fn path(&self) -> String {
        let rest = match self {
            Self::RuleSets(Some(namespace)) => format!("namespaces/{}/rulesets", escape(namespace)),
            Self::RuleSets(None) => "rulesets".to_owned(),
            Self::ClusterRuleSets => "clusterrulesets".to_owned(),
        };
        format!("/apis/{RULE_SET_GROUP}/v1alpha1/{rest}")
    }
}

pub(super) type Listings = BTreeMap<Collection, Listing>;

type Sets = BTreeMap<Arc<RuleSet>, Arc<Resource>>;

/// What is known of one collection.
#[derive(Clone)]
pub(super) enum Listing {
    Unread,
    /// Discovery lacks its kind, which is no proof.
    NotServed,
    /// With a set named [`ALL`] whose mistake is the fault, so that the service's status shows it.
    Failed(Arc<Resource>),
    Listed(Sets),
}

impl Listing {
    pub(super) fn resources(&self) -> Vec<&Arc<Resource>> {
        match self {
            Self::Unread | Self::NotServed => Vec::new(),
            Self::Failed(stand_in) => vec![stand_in],
            Self::Listed(sets) => sets.values().collect(),
        }
    }
}

/// One set, as its cluster has it.
pub(super) struct Resource {
    pub(super) set: Arc<RuleSet>,
    /// With its uid, since a set that is created again counts from the start.
    pub(super) generation: (String, i64),
    pub(super) version: String,
    pub(super) update: SourceUpdate,
    pub(super) status: Status,
}

impl Resource {
    pub(super) fn path(&self) -> String {
        let namespaced = self.set.namespace.clone().map(|it| Collection::RuleSets(Some(it)));
        let collection = namespaced.unwrap_or(Collection::ClusterRuleSets);
        format!("{}/{}", collection.path(), escape(&self.set.name))
    }
}

/// A set. Whatever a tenant can write is left unparsed, so that no set makes its list unreadable.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Object {
    metadata: Metadata,
    spec: Option<Box<RawValue>>,
    status: Option<Box<RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    namespace: Option<String>,
    name: String,
    uid: String,
    generation: i64,
    resource_version: String,
}

pub(super) struct Reader<'a> {
    pub(super) watched: &'a Watched,
    pub(super) session: &'a Session,
    pub(super) listings: &'a watch::Sender<Listings>,
    pub(super) collection: Collection,
}

impl Reader<'_> {
    pub(super) async fn run(self, mut catalog: watch::Receiver<Arc<Catalog>>) {
        let (kind, mut backoff) = (self.collection.kind(), Backoff::default());
        loop {
            if catalog.borrow().resource(&kind).is_none() {
                self.publish(Listing::NotServed);
                if catalog.wait_for(|it| it.resource(&kind).is_some()).await.is_err() {
                    return;
                }
            }
            let began = Instant::now();
            let fault = self.list_and_watch().await.err();
            if began.elapsed() >= STEADY {
                backoff.reset();
            }
            sleep(backoff.next(fault.as_ref().and_then(Fault::retry_after))).await;
        }
    }

    async fn list_and_watch(&self) -> Result<(), Fault> {
        let relister = Relister { api: &self.session.api, path: self.collection.path() + "?" };
        let listed = match self.list(&relister, PAGE).await {
            Err(Fault::TooLarge(_)) => self.list(&relister, SMALL_PAGE).await,
            listed => listed,
        };
        let (sets, version) = listed.inspect_err(|fault| self.note_failure(fault))?;
        // A list from another cluster at this address must delete nothing under this name.
        self.session.confirm(Instant::now()).await?;
        self.publish(Listing::Listed(sets));
        let changes = relister.watch(&version).await?;
        changes.each(|object, exists| self.put(self.resource(object), exists)).await;
        Ok(())
    }

    async fn list(&self, relister: &Relister<'_>, limit: usize) -> Result<(Sets, String), Fault> {
        let mut resources = Vec::new();
        let version = relister.list(limit, |it| resources.push(self.resource(it))).await?;
        Ok((resources.into_iter().map(|it| (it.set.clone(), it)).collect(), version))
    }

    fn resource(&self, Object { metadata, spec, status }: Object) -> Arc<Resource> {
        let set = self.watched.rule_set(metadata.namespace.as_deref(), &metadata.name);
        Arc::new(Resource {
            update: SourceUpdate::of_set(set.clone(), spec.as_deref().map_or("", RawValue::get)),
            set,
            generation: (metadata.uid, metadata.generation),
            version: metadata.resource_version,
            status: status.and_then(|it| serde_json::from_str(it.get()).ok()).unwrap_or_default(),
        })
    }

    fn note_failure(&self, fault: &Fault) {
        if fault.code() == Some(404) {
            self.publish(Listing::NotServed);
            return self.session.rediscover.notify_one();
        }
        let namespace = match &self.collection {
            Collection::RuleSets(namespace) => Some(namespace.as_deref().unwrap_or(ALL)),
            Collection::ClusterRuleSets => None,
        };
        let (set, cause) = (self.watched.rule_set(namespace, ALL), format!("cannot list: {fault}"));
        let source = RuleSource::Set(set.clone());
        self.publish(Listing::Failed(Arc::new(Resource {
            set,
            update: SourceUpdate { source, body: Vec::new(), mistake: Some(cause.clone()) },
            generation: (cause, 0),
            version: String::new(),
            status: Status::default(),
        })));
    }

    fn publish(&self, listing: Listing) {
        self.listings.send_modify(|all| drop(all.insert(self.collection.clone(), listing)));
    }

    fn put(&self, resource: Arc<Resource>, exists: bool) {
        self.listings.send_modify(|all| match all.get_mut(&self.collection) {
            Some(Listing::Listed(sets)) if exists => {
                drop(sets.insert(resource.set.clone(), resource))
            }
            Some(Listing::Listed(sets)) => drop(sets.remove(&resource.set)),
            _ => {}
        });
    }
}
