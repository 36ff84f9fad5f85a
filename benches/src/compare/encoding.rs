//! The forms in which an API server sends objects.

use serde::de::IgnoredAny;

use super::discovery::api_version;
use super::object::{Object, Resource};

const INITIAL_EVENTS_END: &str = "k8s.io/initial-events-end";
const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
const MAGIC: &[u8] = b"k8s\0";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    Json,
    Protobuf,
}

/// Writes the objects of one kind as one request asked for them.
#[derive(Clone)]
pub(super) struct Encoder {
    encoding: Encoding,
    metadata_only: bool,
    /// Only Kubernetes' own kinds leave the type out of a list's items.
    typed_items: bool,
    api_version: String,
    kind: &'static str,
    /// The type of one object, encoded.
    type_meta: Vec<u8>,
    /// The object that is being written, without its type.
    body: Vec<u8>,
}

impl Encoder {
    /// Takes the first form of an `Accept` header, but has no protobuf for a custom kind.
    pub(super) fn new(resource: Resource, accept: &str) -> Self {
        let first = accept.split(',').next().unwrap_or_default();
        let protobuf = first.starts_with(PROTOBUF) && !resource.is_custom();
        let encoding = if protobuf { Encoding::Protobuf } else { Encoding::Json };
        let metadata_only = first.contains("as=PartialObjectMetadata");
        let (api_version, kind) = match metadata_only {
            true => ("meta.k8s.io/v1".to_owned(), "PartialObjectMetadata"),
            false => (api_version(&resource.group()), resource.kind()),
        };
        let typed_items = metadata_only || resource.is_custom();
        let type_meta = type_meta(encoding, &api_version, kind);
        Self {
            encoding,
            metadata_only,
            typed_items,
            api_version,
            kind,
            type_meta,
            body: Vec::new(),
        }
    }

    pub(super) fn content_type(&self, watch: bool) -> &'static str {
        match self.encoding {
            Encoding::Json => "application/json",
            Encoding::Protobuf if watch => "application/vnd.kubernetes.protobuf;stream=watch",
            Encoding::Protobuf => PROTOBUF,
        }
    }

    pub(super) fn object(&mut self, object: &Object) -> Vec<u8> {
        let mut out = Vec::new();
        self.load(object);
        self.write_typed(&mut out);
        out
    }

    pub(super) fn event(&mut self, out: &mut Vec<u8>, verb: &str, object: &Object) {
        self.load(object);
        self.write_event(out, verb);
    }

    /// The bookmark that ends a streaming list.
    pub(super) fn end_of_list(&mut self, version: u64) -> Vec<u8> {
        self.body = match self.encoding {
            Encoding::Json => format!(
                r#"{{"metadata":{{"resourceVersion":"{version}","annotations":{{"{INITIAL_EVENTS_END}":"true"}}}}}}"#
            )
            .into(),
            Encoding::Protobuf => {
                let annotation = [field(1, INITIAL_EVENTS_END), field(2, "true")].concat();
                field(1, [field(6, version.to_string()), field(12, annotation)].concat())
            }
        };
        let mut out = Vec::new();
        self.write_event(&mut out, "BOOKMARK");
        out
    }

    /// One page of a List. `next` is empty on the last.
    pub(super) fn list(&mut self, version: u64, next: &str, items: &[Object]) -> Vec<u8> {
        let head = type_meta(self.encoding, &self.api_version, &format!("{}List", self.kind));
        if self.encoding == Encoding::Protobuf {
            let mut list = field(1, [field(2, version.to_string()), field(3, next)].concat());
            for item in items {
                self.load(item);
                write_field(&mut list, 2, &self.body);
            }
            return [MAGIC, &head, &field(2, list)].concat();
        }
        let metadata = format!(r#"{{"resourceVersion":"{version}","continue":"{next}"}}"#);
        let mut out = head;
        out.extend(format!(r#""metadata":{metadata},"items":["#).bytes());
        for (n, item) in items.iter().enumerate() {
            out.extend((n > 0).then_some(b','));
            match self.typed_items {
                true => out.extend(self.object(item)),
                false => item.write(Encoding::Json, &mut out),
            }
        }
        out.extend(b"]}\n");
        out
    }

    /// In both encodings, an object begins with its metadata.
    fn load(&mut self, object: &Object) {
        self.body.clear();
        object.write(self.encoding, &mut self.body);
        match self.encoding {
            _ if !self.metadata_only => {}
            Encoding::Json => {
                let start = r#"{"metadata":"#.len();
                let rest = serde_json::Deserializer::from_slice(&self.body[start..]);
                let mut values = rest.into_iter::<IgnoredAny>();
                values.next();
                let end = start + values.byte_offset();
                self.body.truncate(end);
                self.body.push(b'}');
            }
            Encoding::Protobuf => {
                let last = self.body.iter().skip(1).take_while(|&&byte| byte >= 0x80).count() + 1;
                let digits = self.body[1..=last].iter().rev();
                let length = digits.fold(0, |length, byte| length << 7 | usize::from(byte & 0x7f));
                self.body.truncate(field_size(length));
            }
        }
    }

    /// In protobuf, that is apimachinery's `runtime.Unknown` behind its magic number.
    fn write_typed(&self, out: &mut Vec<u8>) {
        match self.encoding {
            Encoding::Json => {
                out.extend_from_slice(&self.type_meta);
                out.extend_from_slice(&self.body[1..]);
            }
            Encoding::Protobuf => {
                out.extend_from_slice(MAGIC);
                out.extend_from_slice(&self.type_meta);
                write_field(out, 2, &self.body);
            }
        }
    }

    fn write_event(&self, out: &mut Vec<u8>, verb: &str) {
        match self.encoding {
            Encoding::Json => {
                for part in [r#"{"type":""#, verb, r#"","object":"#] {
                    out.extend_from_slice(part.as_bytes());
                }
                self.write_typed(out);
                out.extend_from_slice(b"}\n");
            }
            Encoding::Protobuf => {
                let typed = MAGIC.len() + self.type_meta.len() + field_size(self.body.len());
                let event = field_size(verb.len()) + field_size(field_size(typed));
                out.extend((event as u32).to_be_bytes());
                write_field(out, 1, verb.as_bytes());
                out.extend(field_head(2, field_size(typed)).chain(field_head(1, typed)));
                self.write_typed(out);
            }
        }
    }
}

/// In JSON, it is the start of an object, up to the comma.
fn type_meta(encoding: Encoding, api_version: &str, kind: &str) -> Vec<u8> {
    match encoding {
        Encoding::Json => format!(r#"{{"kind":"{kind}","apiVersion":"{api_version}","#).into(),
        Encoding::Protobuf => field(1, [field(1, api_version), field(2, kind)].concat()),
    }
}

pub(super) fn varint(number: u64) -> impl Iterator<Item = u8> {
    let rests = std::iter::successors(Some(number), |rest| (*rest >= 0x80).then_some(rest >> 7));
    rests.map(|rest| if rest >= 0x80 { rest as u8 | 0x80 } else { rest as u8 })
}

/// What precedes the value of a length-delimited protobuf field whose number is below 16.
fn field_head(number: u8, length: usize) -> impl Iterator<Item = u8> {
    std::iter::once(number << 3 | 2).chain(varint(length as u64))
}

fn field_size(length: usize) -> usize {
    field_head(1, length).count() + length
}

fn write_field(out: &mut Vec<u8>, number: u8, value: &[u8]) {
    out.extend(field_head(number, value.len()));
    out.extend_from_slice(value);
}

fn field(number: u8, value: impl AsRef<[u8]>) -> Vec<u8> {
    let mut out = Vec::new();
    write_field(&mut out, number, value.as_ref());
    out
}
