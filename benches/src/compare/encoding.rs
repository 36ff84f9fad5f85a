//! The envelopes in which an API server sends objects.

use bytes::Bytes;

use crate::workload::write_event;

const INITIAL_EVENTS_END: &str = "k8s.io/initial-events-end";

#[derive(Clone, Copy, Debug)]
pub(super) enum Encoding {
    Json,
    Protobuf,
}

impl Encoding {
    pub(super) fn content_type(self, watch: bool) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Protobuf if watch => "application/vnd.kubernetes.protobuf;stream=watch",
            Self::Protobuf => "application/vnd.kubernetes.protobuf",
        }
    }

    pub(super) fn event(self, out: &mut Vec<u8>, verb: &str, kind: &str, body: &[u8]) {
        match self {
            Self::Json => write_event(out, verb, kind, body),
            Self::Protobuf => {
                let event = [field(1, verb), field(2, field(1, envelope(kind, body)))].concat();
                out.extend((event.len() as u32).to_be_bytes());
                out.extend(event);
            }
        }
    }

    /// The body of the bookmark that ends a streaming list.
    pub(super) fn end_of_list(self, version: u64) -> Vec<u8> {
        match self {
            Self::Json => format!(
                r#"{{"metadata":{{"resourceVersion":"{version}","annotations":{{"{INITIAL_EVENTS_END}":"true"}}}}}}"#
            )
            .into(),
            Self::Protobuf => {
                let annotation = [field(1, INITIAL_EVENTS_END), field(2, "true")].concat();
                field(1, [field(6, version.to_string()), field(12, annotation)].concat())
            }
        }
    }

    /// One page of a List of a core kind. `next` is empty on the last.
    pub(super) fn list(self, kind: &str, version: u64, next: &str, items: &[Bytes]) -> Vec<u8> {
        match self {
            Self::Json => {
                let mut out =
                    Vec::with_capacity(items.iter().map(|it| it.len() + 1).sum::<usize>() + 200);
                out.extend(format!(
                    r#"{{"kind":"{kind}List","apiVersion":"v1","metadata":{{"resourceVersion":"{version}","continue":"{next}"}},"items":["#
                ).bytes());
                for (n, item) in items.iter().enumerate() {
                    out.extend((n > 0).then_some(b','));
                    out.extend_from_slice(item);
                }
                out.extend(b"]}\n");
                out
            }
            Self::Protobuf => {
                let mut list = field(1, [field(2, version.to_string()), field(3, next)].concat());
                items.iter().for_each(|item| list.extend(field(2, item)));
                envelope(&format!("{kind}List"), &list)
            }
        }
    }
}

/// apimachinery's `runtime.Unknown`, behind its magic number.
fn envelope(kind: &str, body: &[u8]) -> Vec<u8> {
    let type_meta = [field(1, "v1"), field(2, kind)].concat();
    [b"k8s\0".to_vec(), field(1, type_meta), field(2, body)].concat()
}

/// A length-delimited protobuf field whose number is below 16.
fn field(number: u8, value: impl AsRef<[u8]>) -> Vec<u8> {
    let (value, mut out) = (value.as_ref(), vec![number << 3 | 2]);
    let mut length = value.len();
    while length >= 0x80 {
        out.push(length as u8 | 0x80);
        length >>= 7;
    }
    out.push(length as u8);
    out.extend_from_slice(value);
    out
}
