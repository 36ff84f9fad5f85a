//! Batches, and records as bytes.

use wakegraph_storage::{Batch, Error, Table, decode};

use crate::conformance::put;

#[test]
fn a_batch_keeps_its_writes_in_order() {
    let mut batch = put(Table::Rules, b"a", b"first");
    batch.delete(Table::Rules, b"b");
    batch.put_bytes(Table::Meta, b"c", b"apart");
    batch.put_bytes(Table::Rules, b"a", b"");

    let expected: [(&[u8], Option<&[u8]>); 3] =
        [(b"a", Some(b"first")), (b"b", None), (b"a", Some(b""))];
    assert_eq!(Vec::from_iter(batch.writes(Table::Rules)), expected);
    assert_eq!(batch.size(), "afirst".len() + "b".len() + "capart".len() + "a".len());
}

#[test]
fn a_batch_that_only_deletes_is_not_empty() {
    let mut batch = Batch::default();
    assert!(batch.is_empty());
    batch.delete(Table::Meta, b"");
    assert!(!batch.is_empty());
}

#[test]
fn records_are_bincode_with_variable_length_integers() {
    let record = (300u64, "db".to_owned(), Some(true));
    let bytes = [251, 44, 1, 2, b'd', b'b', 1, 1];
    let mut batch = Batch::default();
    batch.put(Table::Meta, b"key", &record);
    assert_eq!(batch.writes(Table::Meta).next().unwrap().1.unwrap(), bytes);
    assert_eq!(decode::<(u64, String, Option<bool>)>(&bytes).unwrap(), record);
}

#[test]
fn a_record_that_is_cut_short_too_long_or_claims_exabytes_is_damaged() {
    let exabytes = [253, 0, 0, 0, 0, 0, 0, 0, 0x70];
    for bytes in [&[2, b'a'][..], &[1, b'a', b'b'], &exabytes] {
        assert!(matches!(decode::<String>(bytes), Err(Error::Damaged(_))), "{bytes:?}");
    }
}
