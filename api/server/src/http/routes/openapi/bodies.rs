//! The bodies that the engine parses itself, and that therefore have no wire type.

#![expect(dead_code, reason = "these only describe")]

use std::collections::BTreeMap;

use serde_json::Value;
use utoipa::openapi::schema::{AnyOfBuilder, ArrayBuilder};
use utoipa::openapi::{Ref, RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

/// A watch event, an object, a List of objects, or an array of events and objects.
pub(crate) struct Documents;

impl PartialSchema for Documents {
    fn schema() -> RefOr<Schema> {
        // Not `oneOf`: an object may have a `type` or `items` of its own.
        let any_of = |names: &[&str]| {
            names.iter().fold(AnyOfBuilder::new(), |any, &it| any.item(Ref::from_schema_name(it)))
        };
        let item = any_of(&["WatchEvent", "KubernetesObject"]);
        let documents = any_of(&["WatchEvent", "KubernetesObject", "ObjectList"]);
        Schema::AnyOf(documents.item(ArrayBuilder::new().items(item)).build()).into()
    }
}

impl ToSchema for Documents {
    fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
        schemas.push((WatchEvent::name().into(), WatchEvent::schema()));
        schemas.push((ObjectList::name().into(), ObjectList::schema()));
        WatchEvent::schemas(schemas);
        ObjectList::schemas(schemas);
    }
}

/// One event of a Kubernetes watch.
#[derive(ToSchema)]
struct WatchEvent {
    /// `ADDED` and `MODIFIED` both create or replace the object.
    #[schema(inline)]
    r#type: EventType,
    object: KubernetesObject,
}

#[derive(ToSchema)]
#[schema(rename_all = "UPPERCASE")]
enum EventType {
    Added,
    Modified,
    Deleted,
    Bookmark,
}

/// An object of any kind, also an invented one, with any other fields.
#[derive(ToSchema)]
#[schema(rename_all = "camelCase")]
struct KubernetesObject {
    #[schema(example = "apps/v1", min_length = 1)]
    api_version: String,
    #[schema(example = "Deployment", min_length = 1)]
    kind: String,
    #[schema(inline)]
    metadata: Metadata,
}

#[derive(ToSchema)]
#[schema(rename_all = "camelCase")]
struct Metadata {
    #[schema(min_length = 1)]
    name: String,
    namespace: Option<String>,
    /// An object with another uid replaces the stored one.
    uid: Option<String>,
    /// An event is stale if this and the stored one are integers, and this is lower.
    resource_version: Option<String>,
    labels: Option<BTreeMap<String, String>>,
    annotations: Option<BTreeMap<String, String>>,
}

/// A Kubernetes List.
#[derive(ToSchema)]
#[schema(rename_all = "camelCase")]
pub(crate) struct ObjectList {
    api_version: String,
    /// `List`, or a kind such as `PodList`, whose items then need no `apiVersion` and `kind`.
    #[schema(pattern = "List$")]
    kind: String,
    #[schema(value_type = Vec<Object>)]
    items: Vec<Value>,
}

/// An edge type or a controller. Its other fields are those of a rule file.
#[derive(ToSchema)]
pub(crate) struct Rule {
    #[schema(inline)]
    kind: RuleKind,
    #[schema(pattern = "^[a-z0-9][a-z0-9.-]{0,252}$")]
    name: String,
}

#[derive(ToSchema)]
enum RuleKind {
    EdgeType,
    Controller,
}
