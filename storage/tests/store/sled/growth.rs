//! The size of the file.

use wakegraph_storage::{Batch, Store, Table};

use super::Dir;
use crate::conformance::Fixture;

/// Left to itself, sled passes 45 MiB here, and with more records it never stops growing.
#[test]
fn rewriting_five_megabytes_again_and_again_keeps_the_file_small() {
    let dir = Dir::new();
    let store = dir.open();
    let mut state = 1u64;
    let mut random = move || {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        state
    };
    for _ in 0..600 {
        let mut events = Batch::default();
        for event in 0..100 {
            let id = ((random() % 3000) as u32).to_be_bytes();
            events.put_bytes(Table::Reports, &id, vec![1; 1000]);
            events.put_bytes(Table::States, &id, vec![1; 40]);
            if event < 10 {
                events.put_bytes(Table::Shapes, &id, vec![1; 700]);
            }
            events.put_bytes(Table::Positions, &[(random() % 20) as u8], vec![1; 100]);
        }
        store.commit(events).unwrap();
        let mut results = Batch::default();
        (0..20).for_each(|page| results.delete(Table::Positions, &[page]));
        store.commit(results).unwrap();
    }
    let size = std::fs::metadata(dir.path().join("sled/db")).unwrap().len();
    assert!(size < 32 << 20, "{size}");
}
