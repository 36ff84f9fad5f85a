//! Batches, and records as bytes.

use wakegraph_storage::{Batch, Error, Table, decode};

use crate::conformance::put;

#[test]
fn the_later_of_two_merged_batches_wins_and_is_counted_once() {
    let mut batch = put(Table::Rules, b"a", b"first");
    batch.delete(Table::Rules, b"b");
    batch.put_bytes(Table::Rules, b"c", b"kept".to_vec());
    let mut later = put(Table::Rules, b"b", b"second");
    later.delete(Table::Rules, b"a");
    batch.merge(later);

    let mut writes: Vec<_> = batch.writes(Table::Rules).collect();
    writes.sort();
    let expected: [(&[u8], Option<&[u8]>); 3] =
        [(b"a", None), (b"b", Some(b"second")), (b"c", Some(b"kept"))];
    assert_eq!(writes, expected);
    assert_eq!(batch.size(), "a".len() + "bsecond".len() + "ckept".len());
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
