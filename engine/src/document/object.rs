//! An object as rules see it.

mod detect;
mod digest;
mod redact;

use std::borrow::Cow;
use std::num::NonZeroU64;

use wakegraph_protocol::kinds;

pub(crate) use self::detect::{is_like_secret, may_wrap_secret};
pub(crate) use self::digest::{bind_digests, mask_digests};
pub(crate) use self::redact::Redactor;
use crate::document::body::{Body, HeadHash};
use crate::document::input::InputError;
use crate::document::json::Json;
use crate::model::{Identity, Kind, Str, Version, uid_hash};

/// The largest body, in bytes: ten times what an API server takes.
pub(crate) const MAX_BODY: usize = 16 << 20;

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// An object that has been cleaned and redacted.
#[derive(Clone, Debug)]
pub(crate) struct Object<'a> {
    pub(crate) identity: Identity,
    /// Has `apiVersion` and `kind`, the identity's namespace, and the `resourceVersion`.
    pub(crate) document: Json<'a>,
    pub(crate) version: Version,
    /// A stable hash of `metadata.uid`.
    pub(crate) uid: Option<NonZeroU64>,
    /// A stable hash of the document less `apiVersion` and `metadata.resourceVersion`.
    pub(crate) content: u64,
    /// `deletionTimestamp` is set.
    pub(crate) deleting: bool,
    /// Sorted by key, each key once.
    pub(crate) labels: Vec<(Str, Str)>,
}

impl<'a> Object<'a> {
    /// Cleans and redacts an object that has just arrived, and makes its body through `scratch`.
    pub(crate) fn admit(
        identity: Identity,
        mut document: Json<'a>,
        digest_key: &[u8; 32],
        scratch: &mut Vec<u8>,
    ) -> Result<(Self, Body, HeadHash), InputError> {
        let version = version(&document)?;
        if let Some(metadata) = document.get_mut("metadata") {
            clean(metadata, &identity)?;
        }
        let (body, head) =
            Redactor::for_input(digest_key).body(&identity.kind, &mut document, scratch);
        if body.text().len() > MAX_BODY {
            let cause = format!("the object is larger than {} MiB", MAX_BODY >> 20);
            return Err(InputError::limit(cause));
        }
        Ok((Self::from_body(identity, document, version, body.content(head)), body, head))
    }

    /// The object of a body that `admit` has written.
    pub(crate) fn from_body(
        identity: Identity,
        mut document: Json<'a>,
        version: Version,
        content: u64,
    ) -> Self {
        restore_version(&mut document, &version);
        let field = |name| document.get("metadata").and_then(|metadata| metadata.get(name));
        let text = |name| field(name).and_then(Json::scalar_text).filter(|it| !it.is_empty());
        let uid = text("uid").map(|uid| uid_hash(&uid));
        let deleting = text("deletionTimestamp").is_some();
        let labels = match field("labels") {
            Some(Json::Map(labels)) => (labels.iter())
                .filter_map(|(key, value)| Some((key.as_ref().into(), value.as_str()?.into())))
                .collect(),
            _ => Vec::new(),
        };
        Self { identity, document, version, uid, content, deleting, labels }
    }
}

/// Which object `document` is.
pub(crate) fn identify(cluster: &str, document: &Json) -> Result<Identity, InputError> {
    let required = |path| {
        let missing = || InputError::new(format!("the object has no `{path}`"));
        text_at(document, path)?.ok_or_else(missing)
    };
    let (kind, api_version) = (required("kind")?, required("apiVersion")?);
    let name = required("metadata.name")?;
    let namespace = text_at(document, "metadata.namespace")?.unwrap_or_default();
    let kind = Kind::new(group(&api_version), &kind);
    if kind.namespaced().is_none() {
        check_invented(&kind)?;
    }
    Ok(Identity::new(cluster, kind, &namespace, &name))
}

/// A mistyped kind would be stored as an invented one, which wakes nothing.
fn check_invented(kind: &Kind) -> Result<(), InputError> {
    if kind.name().contains(|c: char| c.is_whitespace() || "./,".contains(c)) {
        return Err(InputError::new("`kind` must be one word; its group goes in `apiVersion`"));
    }
    let mut alike = kinds::KUBERNETES.iter().filter(|it| it.kind.eq_ignore_ascii_case(kind.name()));
    match alike.find(|it| it.group == kind.group()) {
        Some(meant) => Err(InputError::new(format!("`kind` must be spelt {}", meant.kind))),
        None => Ok(()),
    }
}

/// The group in an `apiVersion`.
pub(crate) fn group(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// The `resourceVersion` of an object or a List.
pub(crate) fn version(document: &Json) -> Result<Version, InputError> {
    Ok(Version::parse(&text_at(document, "metadata.resourceVersion")?.unwrap_or_default()))
}

/// Puts back the `resourceVersion`, which a body leaves out.
fn restore_version(document: &mut Json, version: &Version) {
    if *version != Version::Absent
        && let Some(metadata) = document.get_mut("metadata")
    {
        metadata.set_text("resourceVersion", version.to_string());
    }
}

/// The scalar at a dotted path, unless it is absent or empty.
pub(crate) fn text_at<'j>(
    document: &'j Json,
    path: &str,
) -> Result<Option<Cow<'j, str>>, InputError> {
    let Some(value) = path.split('.').try_fold(document, Json::get) else { return Ok(None) };
    let text = value.scalar_text();
    let text = text.ok_or_else(|| InputError::new(format!("`{path}` must be text")))?;
    Ok(Some(text).filter(|text| !text.is_empty()))
}

/// Drops what is not content, and gives one form to what may be written in several.
fn clean(metadata: &mut Json, identity: &Identity) -> Result<(), InputError> {
    metadata.remove("managedFields");
    metadata.remove("resourceVersion");
    for (field, text) in [("name", &*identity.name), ("namespace", &*identity.namespace)] {
        if text.is_empty() {
            metadata.remove(field);
        } else if metadata.get(field).and_then(Json::as_str) != Some(text) {
            metadata.set_text(field, text.to_string());
        }
    }
    if let Some(annotations) = metadata.get_mut("annotations") {
        annotations.remove(LAST_APPLIED);
    }
    clean_text_map(metadata, "annotations")?;
    clean_text_map(metadata, "labels")
}

fn clean_text_map(metadata: &mut Json, field: &str) -> Result<(), InputError> {
    let misshapen = || InputError::new(format!("`metadata.{field}` must map keys to text"));
    match metadata.get_mut(field) {
        None => {}
        Some(Json::Map(entries)) if entries.is_empty() => drop(metadata.remove(field)),
        Some(Json::Map(entries)) => {
            for (_, value) in entries.iter_mut().filter(|(_, value)| value.as_str().is_none()) {
                *value = Json::Text(value.scalar_text().ok_or_else(misshapen)?.into_owned().into());
            }
        }
        Some(_) => return Err(misshapen()),
    }
    Ok(())
}
