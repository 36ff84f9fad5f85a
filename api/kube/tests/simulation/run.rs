//! Plays a script. Each life of the service has a runtime of its own, and a kill drops that
//! runtime with all its tasks, so only what was committed is left.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;
use wakegraph_engine::Rules;
use wakegraph_service::{Clock, Error, Executor, Options, Service};
use wakegraph_storage::MemoryStore;

use crate::objects::{Kind, START};
use crate::rules::{Controller, Pacing};
use crate::script::{self, Step};
use crate::store::{Fuse, FusedStore};
use crate::world::Shared;
use crate::{api_server, workers};

/// Longer than the pause between two discoveries, a back-off and a lease together.
const REST: Duration = Duration::from_secs(65);
/// A restore may show only at the next audit.
const REST_AFTER_RESTORE: Duration = Duration::from_secs(185);
const DAY: Duration = Duration::from_secs(24 * 3600);
/// How long the service may take to notice that a watch has ended.
const NOTICE: Duration = Duration::from_secs(1);

/// Plays the script of `seed` to its end, or to the first violation.
pub(crate) fn simulate(seed: u64) -> Shared {
    // The watchers' jitter comes from this generator too.
    fastrand::seed(seed);
    let mut run = Run { steps: script::draw(seed), ..Run::default() };
    while let Some(&step) = run.next_step() {
        match step {
            Step::Start | Step::Rest => run.live(),
            _ => {
                run.steps.pop_front();
                run.play(step);
                if let Step::Wait(time) = step {
                    run.world.lock().elapsed += time;
                }
            }
        }
    }
    run.world
}

#[derive(Default)]
struct Run {
    steps: VecDeque<Step>,
    world: Shared,
    records: MemoryStore,
    fuse: Fuse,
    days_ahead: u32,
    /// There has been a restore since the last rest.
    is_restored: bool,
    /// The rule changes that the service has not acknowledged.
    unapplied: VecDeque<(Controller, Option<Pacing>)>,
}

impl Run {
    fn next_step(&self) -> Option<&Step> {
        self.steps.front().filter(|_| self.world.lock().violations.is_empty())
    }

    /// Runs the service until it is killed or the script ends.
    fn live(&mut self) {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime.enable_time().start_paused(true).build().unwrap();
        let killed = CancellationToken::new();
        runtime.block_on(async {
            self.world.lock().started = Some(Instant::now());
            let outcome = killed.run_until_cancelled(self.serve(&killed)).await;
            let mut world = self.world.lock();
            if killed.is_cancelled() {
                world.note(format_args!("killed at a commit"));
                self.steps.push_front(Step::Start);
            } else if let Some(Err(error)) = outcome {
                world.violate(format!("the service failed: {error}"));
            }
            (world.elapsed, world.started) = (world.now(), None);
        });
    }

    fn options(&self) -> Options {
        let now = SystemTime::UNIX_EPOCH + START + DAY * self.days_ahead;
        let commit_delay = Duration::from_millis(fastrand::choice([0, 1, 5, 40]).unwrap());
        let mut options = Options::default();
        options.allow_nudge = true;
        options.clock = Clock::Runtime(now + self.world.lock().now());
        options.executor = Executor::Runtime { commit_delay };
        // So small that kills and changes fall in the middle of sliced work.
        options.slice = fastrand::choice([Some(1), Some(1), Some(2), None]).unwrap();
        options
    }

    async fn serve(&mut self, killed: &CancellationToken) -> Result<(), Error> {
        let (records, fuse, killed) = (self.records.reopen(), self.fuse.clone(), killed.clone());
        let store = Arc::new(FusedStore { records, fuse, killed });
        let service = Service::start(store, self.options()).await?;
        self.apply_rules(&service).await?;

        let mut options = wakegraph_kube::Options::default();
        options.minimal = true;
        let client = api_server::client(&self.world);
        let _cluster = wakegraph_kube::start_with_client(&service, "default", client, options);
        let mut workers = BTreeMap::new();
        while let Some(&step) = self.next_step() {
            self.hire(&service, &mut workers);
            self.steps.pop_front();
            self.play(step);
            match step {
                Step::Kill => break,
                Step::Wait(time) => sleep(time).await,
                Step::Rule(..) => self.apply_rules(&service).await?,
                Step::Rest => {
                    // A kill during the rest begins it anew.
                    self.steps.push_front(step);
                    sleep(if self.is_restored { REST_AFTER_RESTORE } else { REST }).await;
                    self.is_restored = false;
                    self.steps.pop_front();
                    self.world.lock().check_at_rest();
                }
                _ => {}
            }
        }
        service.failure().cloned().map_or(Ok(()), Err)
    }

    /// Keeps a worker for each controller in force.
    fn hire(&self, service: &Service, workers: &mut BTreeMap<Controller, JoinHandle<()>>) {
        let readings = &self.world.lock().workers.readings;
        let dismissed = workers.extract_if(.., |controller, _| !readings.contains_key(controller));
        dismissed.for_each(|(_, worker)| worker.abort());
        for &controller in readings.keys() {
            let work = || workers::work(self.world.clone(), service.clone(), controller);
            workers.entry(controller).or_insert_with(|| tokio::spawn(work()));
        }
    }

    async fn apply_rules(&mut self, service: &Service) -> Result<(), Error> {
        while let Some(&(controller, pacing)) = self.unapplied.front() {
            let reply = match pacing {
                Some(pacing) => {
                    service.apply_rules(controller.rules(pacing).to_string().into(), false).await
                }
                None => service.delete_rule(controller.name(), Rules::without_controller).await,
            };
            let is_news = match reply {
                Err(Error::NotFound(_)) => false,
                reply => reply?.changed.contains(&controller.name()),
            };
            self.unapplied.pop_front();
            let world = &mut *self.world.lock();
            match (controller, pacing) {
                (Controller::Nudges, _) => {
                    if is_news && !world.nudges.is_applied() {
                        let watched = Kind::ALL.map(|kind| world.is_watched(kind, NOTICE));
                        world.nudges.forget_unwatched(watched);
                    }
                    world.nudges.set_applied(pacing.is_some());
                }
                (_, Some(_)) => _ = world.workers.readings.entry(controller).or_default(),
                (_, None) => drop(world.workers.readings.remove(&controller)),
            }
        }
        Ok(())
    }

    /// Does the part of a step that needs neither the service nor time.
    fn play(&mut self, step: Step) {
        let world = &mut *self.world.lock();
        world.note(format_args!("> {step:?}"));
        let (now, cluster) = (world.now(), &mut world.cluster);
        match step {
            Step::Put(key, target) => cluster.put(key, target, now),
            Step::Touch(key) => cluster.annotate(key, "touched", &fastrand::u32(..).to_string()),
            Step::Delete(key) => cluster.delete(key),
            Step::Weather(kind, weather) => {
                cluster.weather.insert(kind, weather);
                weather.refusal.inspect(|_| cluster.cut_watches(kind));
            }
            Step::CutWatches(kind) => cluster.cut_watches(kind),
            Step::Compact(kind) => cluster.compact(kind),
            Step::Outage(is_down) => {
                cluster.is_down = is_down;
                Kind::ALL.into_iter().for_each(|kind| cluster.cut_watches(kind));
            }
            Step::Install(kind, installed) => cluster.set_installed(kind, installed),
            Step::ServeV2(is_served) => cluster.set_v2(is_served),
            Step::BackUp => cluster.back_up(),
            Step::Restore(kind) => {
                cluster.restore(kind.etcd());
                self.is_restored = true;
            }
            Step::CountPast(kind) => cluster.count_past(kind),
            Step::Rebuild => cluster.rebuild(),
            Step::Rule(controller, pacing) => self.unapplied.push_back((controller, pacing)),
            Step::FlakyWorkers(are_flaky) => world.workers.are_flaky = are_flaky,
            Step::KillAfter(commits) => *self.fuse.lock() = Some(commits),
            Step::SetClock(days) => {
                self.days_ahead = days;
                let until = &mut world.workers.clock_ahead_until;
                *until = if days > 0 { Some(Duration::MAX) } else { until.map(|it| it.min(now)) };
            }
            Step::Rest => {
                cluster.weather.clear();
                world.workers.are_flaky = false;
            }
            Step::Wait(_) | Step::Kill | Step::Start => {}
        }
        match step {
            Step::Put(key, _) | Step::Delete(key) => world.nudges.edited(cluster, key, true),
            Step::Touch(key) => world.nudges.edited(cluster, key, false),
            Step::Restore(_) | Step::Rebuild | Step::Install(Kind::Widget, false) => {
                world.nudges.history_changed(cluster);
            }
            _ => {}
        }
    }
}
