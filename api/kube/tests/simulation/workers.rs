//! Workers that read the cluster, take their time, fail now and then, and report what they read.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use wakegraph_protocol::{Dependency, Outcome, ReconcileRequest, ReconcileResult};
use wakegraph_service::{Error, Service};

use crate::cluster::Cluster;
use crate::objects::{GROUP, Key, Kind, NAMES, TIMEOUT, parse_name};
use crate::rules::{Controller, Reading, reported};
use crate::world::Shared;

#[derive(Default)]
pub(crate) struct Workers {
    /// For each controller in force, what the last reconcile of each object read, if it succeeded.
    pub(crate) readings: BTreeMap<Controller, BTreeMap<u8, Reading>>,
    /// Some reconciles fail, and some are never answered.
    pub(crate) are_flaky: bool,
    pub(crate) reconciles: u64,
    /// Until when the service's wall clock has been ahead, so that times fired early.
    pub(crate) clock_ahead_until: Option<Duration>,
}

impl Workers {
    pub(crate) fn lost_wakes(&self, cluster: &Cluster) -> Vec<String> {
        let mut lost = Vec::new();
        for (controller, readings) in &self.readings {
            for name in 0..NAMES {
                let read = readings.get(&name).map_or(&[][..], Vec::as_slice);
                let truth = controller.read(cluster, name);
                if read != truth {
                    lost.push(format!("{controller:?} n{name} last read {read:?}, not {truth:?}"));
                }
            }
        }
        lost
    }
}

/// Runs until the controller is deleted or the service dies.
pub(crate) async fn work(world: Shared, service: Service, controller: Controller) {
    let (name, never) = (controller.name(), CancellationToken::new());
    while let Ok(requests) = service.poll(&name, None, 2, Duration::from_secs(3600), &never).await {
        for request in requests {
            tokio::spawn(reconcile(world.clone(), service.clone(), controller, request));
        }
    }
}

async fn reconcile(
    world: Shared,
    service: Service,
    controller: Controller,
    request: ReconcileRequest,
) {
    let name = parse_name(&request.object.name);
    let (outcome, dependencies) = {
        let world = &mut *world.lock();
        let outcome = match fastrand::u8(..10) {
            0 if world.workers.are_flaky => None,
            1..4 if world.workers.are_flaky => Some(Outcome::Retry),
            _ => Some(Outcome::Done),
        };
        let mut reading = match outcome {
            Some(Outcome::Done) if !request.deleted => controller.read(&world.cluster, name),
            _ => Vec::new(),
        };
        if controller == Controller::Times {
            // It has nothing to do until its object is due.
            let (now, ahead) = (world.now(), world.workers.clock_ahead_until);
            reading.retain(|(_, it)| now >= it.edited + TIMEOUT || ahead >= Some(it.edited));
        }
        let reasons = Vec::from_iter(request.causes.iter().map(|cause| cause.reason));
        world.note(format_args!("{controller:?} n{name} {reasons:?} {outcome:?} {reading:?}"));
        let own = reading
            .first()
            .filter(|_| matches!(controller, Controller::Reports | Controller::Filters));
        let dependencies =
            own.map(|(_, own)| reported(own.target).map(|key| dependency(&world.cluster, key)));
        world.workers.reconciles += 1;
        world.workers.readings.entry(controller).and_modify(|it| drop(it.insert(name, reading)));
        (outcome, dependencies)
    };
    sleep(Duration::from_millis(fastrand::choice([0, 0, 30, 3000]).unwrap())).await;
    let Some(outcome) = outcome else { return };

    let mut result = ReconcileResult::new(request.id, outcome);
    result.depends_on = dependencies.map(Vec::from);
    let mut first_try = result.clone();
    if fastrand::u8(..4) == 0 {
        first_try.depends_on.iter_mut().for_each(|it| miswrite(it));
    }
    // Its author corrects a report that is refused, and never learns of a mistake that is not.
    if let Err(Error::Invalid(_)) = service.results(controller.name(), vec![first_try]).await {
        service.results(controller.name(), vec![result]).await.ok();
    }
}

fn dependency(cluster: &Cluster, key @ (kind, name): Key) -> Dependency {
    let mut dependency = Dependency::new(format!("{kind:?}"));
    dependency.group = kind.is_custom().then(|| GROUP.to_owned());
    dependency.name = Some(format!("n{name}"));
    dependency.resource_version = cluster.get(key).map(|object| object.version.to_string());
    dependency.absent = dependency.resource_version.is_none();
    dependency
}

fn miswrite(dependencies: &mut [Dependency]) {
    let [config_map, widget] = dependencies else { unreachable!("a report has two entries") };
    match fastrand::u8(..4) {
        0 => config_map.kind = Kind::ConfigMap.plural(),
        1 => config_map.group = Some("core".into()),
        2 => widget.group = Some(Kind::Widget.api_version("v1")),
        _ => widget.group = None,
    }
}
