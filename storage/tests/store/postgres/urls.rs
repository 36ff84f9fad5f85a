//! What is refused before any connection.

use wakegraph_storage::Database;

#[test]
fn a_database_is_shown_without_its_password() {
    for (url, shown) in [
        ("postgres://me:hunter2@db:6432/graph", "postgres://me@db:6432/graph"),
        ("postgresql://me:a/hunter2:b@a,[::1]:1/graph\n", "postgres://me@a,[::1]:1/graph"),
        ("postgres://db/graph?password=hunter2&sslmode=verify-ca", "postgres://db/graph"),
        ("postgres://me@%2Frun%2Fpostgresql", "postgres://me@%2Frun%2Fpostgresql"),
    ] {
        assert_eq!(Database::new(url, "eu").unwrap().to_string(), format!("{shown} (store eu)"));
    }
}

#[test]
fn a_bad_url_is_refused_with_its_cause_and_never_quoted() {
    for (url, cause) in [
        ("mysql://me:hunter2@db", "write postgres://"),
        ("host=db password=hunter2", "write postgres://"),
        ("postgres://me:a@hunter2@db", "%40"),
        ("postgres://db?password=a@hunter2", "%40"),
        ("postgres://db?password=a&hunter2=b", "not known"),
        ("postgres://me:hunter2/graph", "`port`"),
        ("postgres://me:hunter2@/graph", "no host"),
        ("postgres://me:hunter2@db?sslmode=on", "verify-full"),
        ("postgres://me:hunter2@db?sslcert=file", "unknown option `sslcert`"),
        ("postgres://me:hunter2@db?sslmode=require&sslrootcert=system", "needs sslmode"),
    ] {
        let refusal = Database::new(url, "default").unwrap_err().to_string();
        assert!(refusal.contains(cause) && !refusal.contains("hunter2"), "{url}: {refusal}");
    }
}

#[test]
fn a_parameter_that_would_have_no_effect_is_refused() {
    let open = |query| Database::new(&format!("postgres://db/graph?{query}"), "default");
    for (query, cause) in [
        ("target_session_attrs=read-only", "target_session_attrs is read-write, primary or any"),
        ("target_session_attrs=standby", "takes writes"),
        ("target%5Fsession_attrs=prefer-standby", "takes writes"),
        ("connect_timeout=0", "connect_timeout must be"),
        ("host=other", "write each HOST:PORT before the path"),
        ("port=6432", "write each HOST:PORT before the path"),
        ("options=-csearch_path%3Dmine", "cannot set search_path"),
        ("options=-c%20work_mem%3D8MB%20-c%20Lock_Timeout%3D5s", "cannot set lock_timeout"),
        ("options=--idle-session-timeout%3D0", "cannot set idle_session_timeout"),
    ] {
        let refusal = open(query).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{query}: {refusal}");
    }
    for query in [
        "target_session_attrs=any",
        "target_session_attrs=primary",
        "target_session_attrs=read%2Dwrite",
        "load_balance_hosts=random",
        "options=-cwork_mem%3D8MB%20-cstatement_timeout%3D0",
    ] {
        assert!(open(query).is_ok(), "{query}");
    }
    assert!(Database::new("postgres:///graph?host=db&port=6432", "default").is_ok());
}

#[test]
fn a_name_must_fit_a_schemas_name_as_it_is() {
    let accepted = |name: &str| Database::new("postgres://db", name).is_ok();
    assert!(["eu-west.1_a", &"a".repeat(53)].into_iter().all(accepted));
    assert!(!["", "EU", "a b", "a\"b", "a'b", "a$$", &"a".repeat(54)].into_iter().any(accepted));
}
