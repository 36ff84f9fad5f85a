//! What becomes of the work when the leader or the database goes away.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use crate::harness::{Postgres, Replica, wait};
use crate::load::{Load, RULES, config_map};
use crate::support::{PATIENCE, eventually};

fn pair(postgres: &Postgres) -> (Replica, Replica) {
    let (leader, standby) = (postgres.leader("default"), postgres.replica("default"));
    standby.wait_until_it_stands_by();
    (leader, standby)
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn nothing_is_lost_when_the_leader_is_killed() {
    let postgres = Postgres::start();
    let (leader, standby) = pair(&postgres);
    let load = Load::start(&[&leader, &standby]);
    leader.process.signal("KILL");
    standby.wait_until_it_leads();
    load.wait_for_progress();
    load.finish();
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn nothing_is_lost_when_the_leader_is_frozen_resumed_and_later_leads_again() {
    let postgres = Postgres::start();
    let (first, mut second) = pair(&postgres);
    let load = Load::start(&[&first, &second]);
    first.process.signal("STOP");
    second.wait_until_it_leads();
    load.wait_for_progress();

    first.process.signal("CONT");
    first.wait_until_it_stands_by();
    load.wait_for_progress();
    assert!(second.leads());

    assert!(second.process.terminate());
    first.wait_until_it_leads();
    load.wait_for_progress();
    load.finish();
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn nothing_is_lost_when_postgresql_crashes_and_comes_back() {
    let postgres = Postgres::start();
    let (leader, standby) = pair(&postgres);
    let load = Load::start(&[&leader, &standby]);
    postgres.control("stop");
    leader.wait_until_it_stands_by();
    postgres.control("start");
    load.wait_for_progress();
    assert!(leader.leads() != standby.leads());
    load.finish();
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn a_resumed_leader_answers_nothing_from_memory() {
    let postgres = Postgres::start();
    let (leader, standby) = pair(&postgres);
    let event = config_map("settings");
    wait(leader.client.apply_rules(RULES.into())).unwrap();
    wait(leader.client.ingest("default", event.clone().into())).unwrap();
    leader.process.signal("STOP");
    standby.wait_until_it_leads();

    // None of them changes anything, and all are in the socket before the process can run again.
    let waiting = [
        ("POST /v1/events", event.as_str()),
        ("POST /v1/controllers/pods/lease", ""),
        ("GET /v1/objects", ""),
        ("GET /readyz", ""),
    ]
    .map(|(route, body)| {
        let address = leader.url.trim_start_matches("http://");
        let mut socket = TcpStream::connect(address).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        let length = body.len();
        write!(
            socket,
            "{route} HTTP/1.1\r\nHost: {address}\r\nContent-Length: {length}\r\n\r\n{body}"
        )
        .unwrap();
        (route, socket)
    });
    leader.process.signal("CONT");
    for (route, socket) in waiting {
        let status = BufReader::new(socket).lines().next().unwrap().unwrap();
        assert!(status.starts_with("HTTP/1.1 503"), "{route}: {status}");
    }
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn an_unchanged_event_is_not_acknowledged_in_a_past_epoch_whatever_the_clock_says() {
    let postgres = Postgres::start();
    let (leader, event) = (postgres.leader("default"), config_map("settings"));
    wait(leader.client.ingest("default", event.clone().into())).unwrap();
    postgres.run("UPDATE wakegraph_default.head SET epoch = epoch + 1");
    let answer = wait(leader.client.ingest("default", event.into()));
    // On a slow machine it may have begun a new term by now, which is as good.
    let terms = leader.process.log().matches("loaded the store").count();
    assert!(terms > 1 || answer.is_err_and(|error| error.status() == Some(503)));
}

#[test]
#[ignore = "needs PostgreSQL; .ci/run runs it"]
fn an_idle_leader_stands_by_during_an_outage_and_says_so_once() {
    const COMPLAINT: &str = "trying until it is back";
    let postgres = Postgres::start();
    let leader = postgres.leader("default");
    postgres.control("stop");
    // Nothing asks it anything, so it must notice by itself.
    eventually("it complains", || leader.process.log().contains(COMPLAINT).then_some(()));
    leader.wait_until_it_stands_by();

    let mut late = postgres.replica("default");
    late.wait_until_it_stands_by();
    assert!(late.process.terminate());

    postgres.control("start");
    leader.wait_until_it_leads();
    for log in [leader.process.log(), late.process.log()] {
        assert_eq!(log.matches(COMPLAINT).count(), 1, "{log}");
    }
}
