//! `wakegraph_client::Worker`

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use wakegraph_client::protocol::{Dependency, Reason, ReconcileRequest};
use wakegraph_client::{Answer, Client, Error, Worker};

use crate::harness::{RUNTIME, join, next, put, service, versioned, wait_for_queue};
use crate::program::Front;
use crate::support::eventually;

/// A reconcile that goes on until the test answers it.
struct Run {
    request: ReconcileRequest,
    answer: oneshot::Sender<Answer>,
}

impl Run {
    fn end(self, answer: Answer) {
        self.answer.send(answer).unwrap();
    }
}

/// A worker whose runs are handed to the test.
struct Puppet {
    runs: Receiver<Run>,
    stop: CancellationToken,
    task: JoinHandle<Result<(), Error>>,
}

fn puppet(url: &str, configure: impl FnOnce(Worker) -> Worker) -> Puppet {
    let ((started, runs), stop) = (mpsc::channel(), CancellationToken::new());
    let worker = configure(Worker::new(Client::new(url).unwrap(), "maps"));
    let task = RUNTIME.spawn(worker.run_until(stop.clone().cancelled_owned(), move |request| {
        let (answer, answered) = oneshot::channel();
        started.send(Run { request, answer }).ok();
        answered
    }));
    Puppet { runs, stop, task }
}

impl Drop for Puppet {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}

impl Puppet {
    fn ended(mut self) -> Result<(), Error> {
        eventually("the worker ends", || self.task.is_finished().then_some(()));
        RUNTIME.block_on(&mut self.task).unwrap()
    }
}

fn secret(name: &str) -> Dependency {
    let mut dependency = Dependency::new("Secret".into());
    (dependency.name, dependency.absent) = (Some(name.into()), true);
    dependency
}

#[test]
fn it_runs_as_many_at_once_as_it_may_and_leaves_the_rest_to_others() {
    let service = service("");
    ["a", "b", "c", "d", "e"].iter().for_each(|name| put(&service, name, 1));
    let worker = puppet(service.url(), |it| it.concurrency(3));
    let runs = [(); 3].map(|()| next(&worker.runs));
    wait_for_queue(&service, [2, 0, 3]);
    runs.into_iter().for_each(|run| run.end(Answer::done()));
    (0..2).for_each(|_| next(&worker.runs).end(Answer::done()));
    wait_for_queue(&service, [0, 0, 0]);
}

#[test]
fn a_run_longer_than_the_lease_keeps_it() {
    let service = service("lease: 3s");
    put(&service, "a", 1);
    let worker = puppet(service.url(), |it| it);
    let run = next(&worker.runs);
    let rival = service.post("/v1/controllers/maps/lease?wait=5s", "");
    assert_eq!(rival["items"].as_array().unwrap().len(), 0);
    run.end(Answer::done());
    wait_for_queue(&service, [0, 0, 0]);
    assert!(worker.runs.try_recv().is_err());
}

#[test]
fn an_object_delivered_again_after_a_restart_waits_for_its_first_run() {
    let (mut service, front) = (service(""), Front::start());
    front.lead_to(Some(service.url()));
    put(&service, "slow", 1);
    let worker = puppet(&front.url, |it| it.concurrency(4));
    let first = next(&worker.runs);

    front.lead_to(None);
    service.restart();
    front.lead_to(Some(service.url()));
    wait_for_queue(&service, [0, 0, 1]);
    // Delivered later, so it shows that the worker has seen the second `slow` and held it back.
    put(&service, "quick", 2);
    let quick = next(&worker.runs);
    assert_eq!(quick.request.object.name, "quick");
    quick.end(Answer::done());
    wait_for_queue(&service, [0, 0, 1]);
    assert!(worker.runs.try_recv().is_err());

    let first_id = first.request.id.clone();
    first.end(Answer::done());
    let second = next(&worker.runs);
    assert!(second.request.object.name == "slow" && second.request.id != first_id);
    second.end(Answer::done());
    wait_for_queue(&service, [0, 0, 0]);
}

#[test]
fn a_timer_and_a_reported_dependency_each_wake_the_object() {
    let service = service("");
    put(&service, "a", 1);
    let worker = puppet(service.url(), |it| it);
    next(&worker.runs).end(Answer::done().requeue_after(Duration::from_millis(10)));
    let run = next(&worker.runs);
    assert_eq!(run.request.causes[0].reason, Reason::Timer);

    run.end(Answer::done().depends_on([secret("db")]));
    wait_for_queue(&service, [0, 0, 0]);
    service.post("/v1/events", versioned("Secret", "db", 2).to_string());
    assert_eq!(next(&worker.runs).request.causes[0].reason, Reason::Reported);
}

#[test]
fn a_result_that_the_service_refuses_becomes_a_retry_and_spares_the_others() {
    let service = service("retry: {min: 1h}");
    (0..20).for_each(|number| put(&service, &number.to_string(), 1));
    let worker = puppet(service.url(), |it| it.concurrency(20));
    for (number, run) in [(); 20].map(|()| next(&worker.runs)).into_iter().enumerate() {
        let nameless = Dependency::new("Secret".into());
        run.end(Answer::done().depends_on([if number % 10 == 9 {
            nameless
        } else {
            secret("db")
        }]));
    }
    wait_for_queue(&service, [0, 2, 0]);
    assert_eq!(service.list("/v1/objects/default/Secret/shop/db/dependents").len(), 18);
}

#[test]
fn a_stopping_worker_finishes_what_it_can_and_hands_back_the_rest() {
    let service = service("lease: 1h\nretry: {min: 1h}");
    ["a", "b"].iter().for_each(|name| put(&service, name, 1));
    let worker = puppet(service.url(), |it| it.concurrency(2).grace(Duration::from_secs(3)));
    let (finishing, stuck) = (next(&worker.runs), next(&worker.runs));
    worker.stop.cancel();
    finishing.end(Answer::done());
    worker.ended().unwrap();

    assert!(stuck.answer.is_closed());
    let left = service.drain("maps");
    assert_eq!(left.len(), 1);
    assert!(left[0]["object"]["name"] == *stuck.request.object.name && left[0]["attempt"] == 1);
}

#[test]
fn a_worker_that_can_never_work_says_why() {
    let service = service("");
    let error = |worker: Worker| {
        let run = worker.run(|_| async { Ok::<_, Error>(Answer::done()) });
        join(RUNTIME.spawn(run)).unwrap_err().to_string()
    };
    let worker = |name| Worker::new(Client::new(service.url()).unwrap(), name);
    assert!(error(worker("mapz")).contains("mapz"));
    assert!(error(worker("maps").concurrency(0)).contains("concurrency"));
    assert!(error(worker("maps").cluster("two words")).contains("cluster"));
}
