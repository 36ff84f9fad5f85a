//! Reads the frame of a request in half the time that serde takes, if it is written exactly as this
//! release's service writes it and has no escape. Anything else is left to serde.

use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};
use wakegraph_protocol::{After, Cause, ObjectRef, Reason, ReconcileRequest};

pub(super) fn read(line: &str) -> Option<ReconcileRequest> {
    memchr::memchr(b'\\', line.as_bytes()).is_none().then_some(())?;
    let mut at = Rest(line);
    let id = at.text(r#"{"type":"reconcile","id":""#)?;
    let mut request = ReconcileRequest::new(id.into(), at.object()?);
    at.pass(r#","attempt":"#)?;
    request.attempt = at.until(b',')?.parse().ok()?;
    at.pass(r#""deleted":"#)?;
    request.deleted = at.until(b',')?.parse().ok()?;
    request.after = at.list(r#""after":["#, Rest::after)?;
    request.causes = at.list(r#","causes":["#, Rest::cause)?;
    (at.0.trim_ascii_end() == "}").then_some(request)
}

/// What is left of a line.
struct Rest<'a>(&'a str);

impl<'a> Rest<'a> {
    fn after(&mut self) -> Option<After> {
        let [cluster, group, kind] = self.collection()?.map(str::to_owned);
        let version = self.text(r#","resourceVersion":""#)?;
        self.pass("}").map(|()| After::new(cluster, group, kind, version.into()))
    }

    fn cause(&mut self) -> Option<Cause> {
        let reason = StrDeserializer::<Error>::new(self.text(r#"{"reason":""#)?);
        let mut cause = Cause::new(Reason::deserialize(reason).ok()?);
        cause.watch = self.text(r#","watch":""#).map(str::to_owned);
        if self.0.starts_with(r#","object":"#) {
            cause.object = Some(self.object()?);
        }
        cause.resource_version = self.text(r#","resourceVersion":""#).map(str::to_owned);
        self.pass("}").map(|()| cause)
    }

    /// With its key.
    fn object(&mut self) -> Option<ObjectRef> {
        self.pass(r#","object":"#)?;
        let [cluster, group, kind] = self.collection()?;
        let (namespace, name) = (self.text(r#","namespace":""#)?, self.text(r#","name":""#)?);
        self.pass("}").map(|()| ObjectRef::new(cluster, group, kind, namespace, name))
    }

    /// Leaves its map open.
    fn collection(&mut self) -> Option<[&'a str; 3]> {
        let (cluster, group) = (self.text(r#"{"cluster":""#)?, self.text(r#","group":""#)?);
        Some([cluster, group, self.text(r#","kind":""#)?])
    }

    fn list<T>(&mut self, start: &str, item: fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        self.pass(start)?;
        let mut items = Vec::new();
        while self.pass("]").is_none() {
            self.pass(if items.is_empty() { "" } else { "," })?;
            items.push(item(self)?);
        }
        Some(items)
    }

    /// A string, of which `start` has the first quote. If that fails, nothing is passed.
    #[inline(always)]
    fn text(&mut self, start: &str) -> Option<&'a str> {
        let mut inside = Self(self.0.strip_prefix(start)?);
        inside.until(b'"').inspect(|_| *self = inside)
    }

    /// Passes `end` too.
    #[inline(always)]
    fn until(&mut self, end: u8) -> Option<&'a str> {
        let (taken, rest) = self.0.split_at(memchr::memchr(end, self.0.as_bytes())?);
        self.0 = &rest[1..];
        Some(taken)
    }

    #[inline(always)]
    fn pass(&mut self, text: &str) -> Option<()> {
        self.0.strip_prefix(text).map(|rest| self.0 = rest)
    }
}

#[cfg(test)]
mod tests {
    use wakegraph_protocol::Frame;

    use super::*;

    fn line(request: &ReconcileRequest) -> String {
        serde_json::to_string(&Frame::Reconcile(request.clone())).unwrap() + "\n"
    }

    fn bare() -> ReconcileRequest {
        ReconcileRequest::new("1-2-3".into(), ObjectRef::new("east", "apps", "Job", "shop", "é,]"))
    }

    fn full() -> ReconcileRequest {
        let mut request = bare();
        (request.attempt, request.deleted) = (12, true);
        let after = |kind: &str| After::new("west".into(), "".into(), kind.into(), "7".into());
        request.after = vec![after("Pod"), after("Secret")];
        request.causes.extend((0..8).map(|parts| {
            let mut cause = Cause::new([Reason::Itself, Reason::Relink][parts % 2]);
            cause.watch = (parts & 1 > 0).then(|| "uses".into());
            cause.object = (parts & 2 > 0).then(|| ObjectRef::new("a", "", "Node", "", "n"));
            cause.resource_version = (parts & 4 > 0).then(|| "9".into());
            cause
        }));
        request
    }

    #[test]
    fn it_reads_what_the_service_writes() {
        for request in [bare(), full()] {
            assert_eq!(read(&line(&request)), Some(request));
        }
    }

    #[test]
    fn an_escape_or_a_field_of_a_later_release_is_left_to_serde() {
        let mut escaped = bare();
        escaped.object.name = "a\\".into();
        assert_eq!(read(&line(&escaped)), None);
        let line = line(&full());
        for (at, _) in line.match_indices('}') {
            assert_eq!(read(&[&line[..at], r#","new":"1""#, &line[at..]].concat()), None);
        }
    }

    #[test]
    fn whatever_it_makes_of_a_damaged_line_serde_makes_too() {
        let line = line(&full());
        for (at, old) in line.char_indices() {
            for new in ["", "\"", ",", "}", "]", "x", "1"] {
                let damaged = [&line[..at], new, &line[at + old.len_utf8()..]].concat();
                if let Some(request) = read(&damaged) {
                    assert_eq!(request, serde_json::from_str(&damaged).unwrap());
                }
            }
        }
    }
}
