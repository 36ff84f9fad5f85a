//! Reads a change that is only proposed.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD as BASE64;
use wakegraph_protocol::ObjectRef;

use super::Preparer;
use crate::document::input::records::{self, Record};
use crate::document::input::{InputError, documents, text};
use crate::document::json::Json;
use crate::document::object::{self, Object};
use crate::model::{Identity, Str};

/// The engine tries a whole proposal in one call, so it has to be small.
const MAX_OBJECTS: usize = 10_000;
const MAX_BYTES: usize = 64 << 20;

/// Manifests and deletions whose impact is wanted.
#[derive(Debug)]
pub struct Proposal {
    /// In order, each cleaned and redacted. `None` is a deletion.
    pub(crate) items: Vec<(Identity, Option<Json<'static>>)>,
    /// For the objects that give none, of kinds that only the graph can say have one.
    pub(crate) namespace: Option<Str>,
}

impl Proposal {
    /// Deletes one object.
    pub fn deletion(object: &ObjectRef) -> Self {
        Self { items: vec![(object.into(), None)], namespace: None }
    }
}

impl Preparer {
    /// Reads what [`events`](Self::events) does. `namespace` is for the objects that give none.
    pub fn proposal(
        &self,
        cluster: &str,
        namespace: Option<&str>,
        body: &[u8],
    ) -> Result<Proposal, InputError> {
        let text = text::decode(body)?;
        let (mut items, mut scratch, mut bytes) = (Vec::new(), Vec::new(), 0);
        let mut take = |record: Record| {
            let exists = matches!(record, Record::Upsert(_));
            let (Record::Upsert(mut document) | Record::Delete(mut document)) = record;
            let mut identity = object::identify(cluster, &document)?;
            let is_placed = object::text_at(&document, "metadata.namespace")?.is_some();
            if let Some(namespace) = namespace.filter(|_| !is_placed)
                && identity.kind.namespaced() == Some(true)
            {
                identity.namespace = namespace.into();
            }
            let mut admitted = None;
            if exists {
                if identity.kind.is_core("Secret") {
                    encode_string_data(&mut document);
                }
                let (object, body, _) =
                    Object::admit(identity.clone(), document, &self.digest_key, &mut scratch)?;
                let mut document = object.document.into_owned();
                document.get_mut("metadata").and_then(|it| it.remove("resourceVersion"));
                (admitted, bytes) = (Some(document), bytes + body.text().len());
            }
            if items.len() == MAX_OBJECTS || bytes > MAX_BYTES {
                let limits = format!("{MAX_OBJECTS} objects or {} MiB", MAX_BYTES >> 20);
                return Err(InputError::limit(format!("the change has more than {limits}")));
            }
            items.push((identity, admitted));
            Ok(())
        };
        documents::each(&text, |document| records::each(document, &mut take))?;
        Ok(Proposal { items, namespace: namespace.map(Str::from) })
    }
}

/// Moves a Secret's `stringData` into its `data`, as an API server does.
fn encode_string_data(secret: &mut Json) {
    let Some(Json::Map(plain)) = secret.remove("stringData") else { return };
    let mut data = match secret.remove("data") {
        Some(Json::Map(data)) => data,
        _ => Vec::new(),
    };
    data.extend(plain.into_iter().filter_map(|(key, value)| {
        Some((key, Json::Text(BASE64.encode(value.scalar_text()?.as_bytes()).into())))
    }));
    if let Json::Map(fields) = secret {
        fields.extend((!data.is_empty()).then(|| ("data".into(), Json::map(data))));
        *secret = Json::map(std::mem::take(fields));
    }
}
