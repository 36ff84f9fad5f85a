use crate::program::{Program, against, run, wakegraph};

/// The service, which ends when it is dropped, and its URL.
fn serve(store: &tempfile::TempDir, flags: &str) -> (Program, String) {
    let mut command = wakegraph(format!("serve --listen 127.0.0.1:0 {flags}").trim_end());
    let service = Program::start(command.arg("--data-dir").arg(store.path()));
    let url = service.line().trim().trim_start_matches("listening on ").to_owned();
    (service, url)
}

#[test]
fn a_service_that_watches_nothing_gives_no_clean_answer_and_refuses_a_probe_without_the_flag() {
    let store = tempfile::tempdir().unwrap();
    let (_service, url) = serve(&store, "");
    for format in ["json", "rules", "go"] {
        run(&mut against(&url, &format!("late -o {format}"))).fails_with(&["watches no cluster"]);
    }
    run(&mut against(&url, "late --probe Claim.example.com")).fails_with(&["--allow-nudge"]);
    run(&mut against(&url, "late --probe secrets --dry-run")).fails_with(&["not a custom kind"]);
}

#[test]
fn a_service_that_does_not_look_gives_no_clean_answer() {
    let store = tempfile::tempdir().unwrap();
    let (_service, url) = serve(&store, "--no-late");
    run(&mut against(&url, "late")).fails_with(&["--no-late"]);
}

#[test]
fn a_threshold_below_the_resolution_of_managed_fields_is_refused() {
    let ended = run(&mut wakegraph("serve --late-after 200ms"));
    assert_eq!(ended.status.code(), Some(2));
    assert!(ended.stderr.contains("at least 1s"), "{}", ended.stderr);
}
