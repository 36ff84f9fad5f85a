//! A leased request on its way out of the engine.

use std::fmt::{self, Display};
use std::io::Write;

use wakegraph_protocol::{After, ReconcileRequest};

use crate::document::json::write_text;
use crate::graph::ObjectId;
use crate::model::{Identity, Kind, Version};
use crate::queue::{Cause, Notes};

/// Names a lease, and is never reused.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LeaseId {
    /// The start of the service that granted it.
    pub(crate) boot: u64,
    pub(crate) serial: u64,
    pub(crate) object: ObjectId,
}

impl LeaseId {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split('-').map(|part| u64::from_str_radix(part, 16).ok());
        let (boot, serial, object) = (parts.next()??, parts.next()??, parts.next()??);
        let object = ObjectId(object.try_into().ok()?);
        parts.next().is_none().then_some(Self { boot, serial, object })
    }
}

impl Display for LeaseId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:x}-{:x}-{:x}", self.boot, self.serial, self.object.0)
    }
}

/// A leased request, which has yet to be spelled out.
#[derive(Debug)]
pub struct Grant {
    pub(super) lease: LeaseId,
    pub(super) object: Identity,
    pub(super) attempt: u32,
    pub(super) deleted: bool,
    pub(super) notes: Notes,
}

impl From<Grant> for ReconcileRequest {
    fn from(Grant { lease, object, attempt, deleted, notes }: Grant) -> Self {
        let mut request = Self::new(lease.to_string(), object.to_ref());
        (request.attempt, request.deleted) = (attempt, deleted);
        request.causes = notes.causes.iter().map(|cause| cause.to_wire()).collect();
        request.after.extend(notes.after.iter().map(|(collection, version)| {
            let (cluster, kind) = (collection.cluster.as_str().into(), &collection.kind);
            After::new(cluster, kind.group().into(), kind.name().into(), version.to_string())
        }));
        request
    }
}

impl Grant {
    /// Appends the line of its frame to `out`: the bytes that serializing its [`ReconcileRequest`]
    /// would give, without first making the dozens of strings in one.
    pub fn write_frame(&self, out: &mut Vec<u8>) {
        let mut out = Out(out);
        out.raw(r#"{"type":"reconcile","id":""#).display(self.lease);
        out.raw(r#"","object":"#).object(&self.object);
        out.raw(r#","attempt":"#).number(self.attempt.into());
        out.raw(if self.deleted { r#","deleted":true"# } else { r#","deleted":false"# });
        out.raw(r#","after":"#).list(&self.notes.after, |out, (collection, version)| {
            out.collection(&collection.cluster, &collection.kind);
            out.raw(r#","resourceVersion":""#).number(*version).raw(r#""}"#);
        });
        out.raw(r#","causes":"#).list(&self.notes.causes, |out, cause| out.cause(cause));
        out.raw("}\n");
    }
}

struct Out<'a>(&'a mut Vec<u8>);

impl Out<'_> {
    #[inline(always)]
    fn raw(&mut self, json: &str) -> &mut Self {
        self.0.extend_from_slice(json.as_bytes());
        self
    }

    fn text(&mut self, text: &str) -> &mut Self {
        write_text(text, self.0);
        self
    }

    fn number(&mut self, number: u64) -> &mut Self {
        self.raw(itoa::Buffer::new().format(number))
    }

    fn display(&mut self, plain: impl Display) {
        write!(self.0, "{plain}").expect("a Vec takes any bytes");
    }

    fn list<T>(&mut self, items: &[T], write: impl Fn(&mut Self, &T)) {
        self.raw("[");
        for (index, item) in items.iter().enumerate() {
            write(if index > 0 { self.raw(",") } else { self }, item);
        }
        self.raw("]");
    }

    /// Leaves its map open.
    fn collection(&mut self, cluster: &str, kind: &Kind) {
        self.raw(r#"{"cluster":"#).text(cluster);
        self.raw(r#","group":"#).text(kind.group()).raw(r#","kind":"#).text(kind.name());
    }

    fn object(&mut self, Identity { cluster, kind, namespace, name }: &Identity) {
        self.collection(cluster, kind);
        self.raw(r#","namespace":"#).text(namespace).raw(r#","name":"#).text(name).raw("}");
    }

    fn cause(&mut self, Cause { reason, watch, change }: &Cause) {
        self.raw(r#"{"reason":""#).raw(reason.as_str()).raw(r#"""#);
        if let Some(watch) = watch {
            self.raw(r#","watch":"#).text(watch);
        }
        if let Some((object, version)) = change {
            self.raw(r#","object":"#).object(object);
            match version {
                Version::Absent => {}
                Version::Number(it) => {
                    _ = self.raw(r#","resourceVersion":""#).number(*it).raw("\"")
                }
                Version::Text(it) => _ = self.raw(r#","resourceVersion":"#).text(it),
            }
        }
        self.raw("}");
    }
}
