//! A snapshot deletes what it does not list, so anything doubtful is refused.

use wakegraph_protocol::GroupKind;

use super::{InputError, preparer, summary};
use crate::model::Version;
use crate::prepare::event::{Listing, Scope};

fn list(body: &str) -> Result<Listing, InputError> {
    preparer()
        .list(&Scope::new("edge", GroupKind::new("", "Pod"), Some("shop".into())), body.as_bytes())
}

#[test]
fn a_list_gives_its_items_version_and_token() {
    let listing = list(
        "{items: [{metadata: {name: a, namespace: shop}}], apiVersion: v1, kind: PodList, \
         metadata: {resourceVersion: '8', continue: more}}",
    )
    .unwrap();
    assert_eq!(summary(&listing.events), "Pod/shop/a@edge");
    assert_eq!((listing.version, listing.next), (Version::Number(8), Some("more".into())));

    let empty =
        list("{kind: List, items: [], metadata: {resourceVersion: '', continue: ''}}").unwrap();
    assert_eq!((empty.events.len(), empty.version, empty.next), (0, Version::Absent, None));
}

#[test]
fn anything_but_one_list_within_the_scope_is_refused() {
    for (body, cause) in [
        ("", "the body is empty"),
        ("[]", "expected a List"),
        ("{}", "expected a List"),
        ("{kind: PodList, itmes: []}", "expected a List"),
        ("{apiVersion: v1, kind: Pod, metadata: {name: a}}", "expected a List"),
        ("kind: List\n---\nkind: List", "line 3: expected exactly one List"),
        ("{kind: Status, message: expired}", "expired"),
        ("{type: ERROR, object: {message: expired}}", "expired"),
        ("{apiVersion: v1, kind: SecretList, items: []}", "scope, kind Pod"),
        ("{apiVersion: x.io/v1, kind: PodList, items: []}", "scope, kind Pod"),
        (
            "{kind: List, items: [{apiVersion: v1, kind: Node, metadata: {name: a}}]}",
            "scope, kind Pod",
        ),
        ("{apiVersion: v1, kind: PodList, items: [{metadata: {name: a}}]}", "item 1: outside"),
    ] {
        let error = list(body).unwrap_err().to_string();
        assert!(error.contains(cause), "{body}: {error}");
    }
}
