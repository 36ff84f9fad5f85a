//! What is in the database, and what happens when it is not as it was left.

use std::thread;

use wakegraph_storage::{Error, FORMAT_VERSION, Store, Table};

use super::{Named, lead, url};
use crate::conformance::{Fixture, put, records};

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn replicas_that_start_together_create_one_store_and_lead_it_in_turn() {
    let named = Named::new();
    thread::scope(|scope| {
        for replica in 0..4 {
            let named = &named;
            scope.spawn(move || named.open().commit(put(Table::Meta, &[replica], b"")).unwrap());
        }
    });
    assert_eq!(named.admin().run("SELECT epoch FROM head"), ["4"]);
    assert_eq!(records(&named.open(), Table::Meta).len(), 4);
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn a_newer_format_is_refused_untouched_without_waiting_for_its_leader() {
    let named = Named::new();
    let (leader, admin) = (named.open(), named.admin());
    admin.run("UPDATE head SET format = format + 1");
    let refused = lead(&named.at(&url()));
    assert!(matches!(refused, Err(Error::NewerFormat(format)) if format == FORMAT_VERSION + 1));
    assert_eq!(admin.run("SELECT epoch FROM head"), ["1"]);
    leader.commit(put(Table::Meta, b"still", b"leading")).unwrap();
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn a_damaged_row_is_named_and_the_others_can_be_read() {
    let named = Named::new();
    let (store, admin) = (named.open(), named.admin());
    store.commit(put(Table::Meta, b"whole", b"1")).unwrap();
    for damage in ["set_byte(record, 0, 0)", "''", "(SELECT record FROM records WHERE part = 0)"] {
        store.commit(put(Table::Rules, b"ab", b"1")).unwrap();
        admin.run(&format!("UPDATE records SET record = {damage} WHERE part = 5"));
        let expected =
            r"the store is damaged: the row of Rules with the key \x6162 fails its checksum";
        assert_eq!(store.get(Table::Rules, b"ab").unwrap_err().to_string(), expected);
        assert_eq!(store.scan(Table::Rules, &mut |_, _| Ok(())).unwrap_err().to_string(), expected);
        assert_eq!(store.get(Table::Meta, b"whole").unwrap().unwrap(), b"1");
    }
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn no_empty_store_takes_the_place_of_a_lost_table() {
    for damage in ["DROP TABLE records", "DROP TABLE head", "DELETE FROM head"] {
        let named = Named::new();
        drop(named.open());
        named.admin().run(damage);
        let refusal = named.refusal();
        assert!(refusal.starts_with("the store is damaged: "), "{damage}: {refusal}");
    }
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn a_commit_waits_for_the_disk_and_keeps_a_stronger_setting() {
    for (inherited, used) in [("off", "on"), ("remote_apply", "remote_apply")] {
        let named = Named::new();
        drop(named.open());
        let admin = named.admin();
        // A deferred trigger runs as its transaction commits.
        admin.run(
            "CREATE TABLE seen (setting text);
             CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
               SET search_path FROM CURRENT
               AS 'BEGIN INSERT INTO seen VALUES (current_setting(''synchronous_commit'')); RETURN NULL; END';
             CREATE CONSTRAINT TRIGGER note AFTER UPDATE ON head
               INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note();
             CREATE CONSTRAINT TRIGGER note AFTER INSERT ON records
               INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note()",
        );
        let url = format!("{}?options=-csynchronous_commit%3D{inherited}", url());
        lead(&named.at(&url)).unwrap().commit(put(Table::Meta, b"key", b"")).unwrap();
        assert_eq!(admin.run("SELECT setting FROM seen"), [used, used]);
    }
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn a_role_needs_only_a_schema_that_was_made_for_it() {
    let named = Named::new();
    let database = named.at(&named.role());
    let refusal = lead(&database).unwrap_err().to_string();
    assert_eq!(refusal, "permission denied for database wakegraph");
    named.admin().run(&format!("CREATE SCHEMA wakegraph_{0} AUTHORIZATION {0}", named.0));
    lead(&database).unwrap().commit(put(Table::Meta, b"key", b"")).unwrap();
}
