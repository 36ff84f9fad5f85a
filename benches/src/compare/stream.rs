//! The mixed stream: a cluster of apps, and endless changes to it. One seed gives the same bytes.
//!
//! An app has ten Pods, a Secret, a ConfigMap, and a Backup for each operator. Every app is always
//! rolling out, one Pod after another. The apps take their steps in turn, so two steps of one Pod are
//! far apart, as they are in a real cluster, and a backlog seldom merges them.

#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use fastrand::Rng;

use super::encoding::Encoding;
use super::object::{Body, Change, Id, Object, Resource, Sort};
use super::side::Job;
use super::stencil::{Stencil, Values};
use super::templates::{self, Phase};
use super::transcoder::Transcoder;
use crate::workload::{REPLICAS, TEMPLATES, template};

/// Every version has nine digits.
const FIRST_VERSION: u64 = 480_000_000;

/// How one Pod is replaced.
const ROLLOUT: [(Sort, Phase); 9] = [
    (Sort::Edit, Phase::Terminating),
    (Sort::Status, Phase::Stopped),
    (Sort::Deletion, Phase::Stopped),
    (Sort::Creation, Phase::Pending),
    (Sort::Edit, Phase::Scheduled),
    (Sort::Status, Phase::Creating),
    (Sort::Edit, Phase::Networked),
    (Sort::Status, Phase::Unready),
    (Sort::Status, Phase::Ready),
];

#[derive(Clone)]
pub(super) struct Stream {
    job: Job,
    /// By the position of a kind. Pods have one for each phase of each template.
    stencils: Vec<Vec<Arc<Stencil>>>,
    /// By the position of a kind, its objects' `namespace/name`.
    keys: Vec<Arc<Stencil>>,
    /// By the position of a kind, and then by index.
    states: Vec<Vec<State>>,
    /// By app, how many steps its rollouts have taken.
    steps: Vec<usize>,
    turns: std::iter::Cycle<std::vec::IntoIter<usize>>,
    version: u64,
    rng: Rng,
}

#[derive(Clone, Copy)]
struct State {
    values: Values,
    /// It is `None` while the object does not exist.
    id: Option<Id>,
    phase: Phase,
}

impl Stream {
    /// `pods` is rounded up to whole apps. With the Go program, it can be served in protobuf too.
    pub(super) fn new(job: Job, seed: u64, pods: usize, go: Option<&Path>) -> Result<Self> {
        let (apps, mut rng) = (pods.div_ceil(REPLICAS), Rng::with_seed(seed));
        let mut transcoder = go.map(Transcoder::start).transpose()?;
        let (mut stencils, mut keys, mut states) = (Vec::new(), Vec::new(), Vec::new());
        let mut places = 0..;
        for resource in job.resources() {
            let (name, templates) = templates_of(resource, apps, &mut rng);
            let stencil = |template: &String| -> Result<_> {
                let mut stencil = Stencil::new(seed, template);
                if let Some(transcoder) = transcoder.as_mut().filter(|_| !resource.is_custom()) {
                    stencil.add_protobuf(|json| transcoder.encode(resource.kind(), json))?;
                }
                Ok(Arc::new(stencil))
            };
            stencils.push(templates.iter().map(stencil).collect::<Result<_>>()?);
            let key = Stencil::new(seed, &format!("~namespace~/{name}"));
            let each = if resource == Resource::Pod { REPLICAS } else { 1 };
            let state = |(index, place)| {
                let values = Values { app: (index / each) as u32, place, ..Values::default() };
                State { values, id: Some(id(&key, &values)), phase: Phase::Ready }
            };
            states.push((0..apps * each).zip(&mut places).map(state).collect());
            keys.push(Arc::new(key));
        }
        let mut turns: Vec<_> = (0..apps).collect();
        rng.shuffle(&mut turns);
        let (turns, steps) = (turns.into_iter().cycle(), vec![0; apps]);
        let version = FIRST_VERSION;
        let mut stream = Self { job, stencils, keys, states, steps, turns, version, rng };
        // The apps start at different steps, so that the mix is the same at all times.
        for app in 0..apps {
            for _ in 0..stream.rng.usize(..ROLLOUT.len()) {
                stream.roll(app);
            }
        }
        Ok(stream)
    }

    /// The creation of every object that exists. Each wakes only itself.
    pub(super) fn objects(&mut self) -> Vec<Change> {
        let mut objects = Vec::new();
        for resource in self.job.resources() {
            for index in 0..self.states[resource.position()].len() {
                if self.state(resource, index).id.is_some() {
                    objects.push(self.write(Sort::Creation, resource, index));
                }
            }
        }
        objects
    }

    /// An update of one object of each kind.
    pub(super) fn one_of_each(&mut self) -> Vec<Change> {
        self.job.resources().into_iter().map(|resource| self.update(resource)).collect()
    }

    /// Takes the next step of an app's rollout.
    fn roll(&mut self, app: usize) -> Change {
        let (index, (sort, phase)) =
            (self.replica(app, 0), ROLLOUT[self.steps[app] % ROLLOUT.len()]);
        self.steps[app] += 1;
        let state = &mut self.states[Resource::Pod.position()][index];
        state.phase = phase;
        if sort == Sort::Creation {
            state.values = Values { life: state.values.life + 1, revision: 0, ..state.values };
            state.id = Some(id(&self.keys[Resource::Pod.position()], &state.values));
        }
        self.write(sort, Resource::Pod, index)
    }

    /// The index of the Pod that is so many after the one that is being replaced.
    fn replica(&self, app: usize, after: usize) -> usize {
        app * REPLICAS + (self.steps[app] / ROLLOUT.len() + after) % REPLICAS
    }

    /// Changes the status or the data of a random object. A Pod becomes ready, or stops being so.
    fn update(&mut self, resource: Resource) -> Change {
        let app = self.rng.usize(..self.steps.len());
        match resource {
            Resource::Pod => {
                let after = self.rng.usize(1..REPLICAS);
                let index = self.replica(app, after);
                let phase = &mut self.state(resource, index).phase;
                *phase = if *phase == Phase::Ready { Phase::Unready } else { Phase::Ready };
                self.write(Sort::Status, resource, index)
            }
            Resource::Secret | Resource::ConfigMap => self.write(Sort::Dependency, resource, app),
            Resource::Backup(_) => self.write(Sort::Status, resource, app),
        }
    }

    fn write(&mut self, sort: Sort, resource: Resource, index: usize) -> Change {
        self.version += 1;
        let state = self.state(resource, index);
        state.values.edits += u32::from(sort == Sort::Edit);
        state.values.revision += u32::from(matches!(sort, Sort::Status | Sort::Dependency));
        let State { values, id, phase } = *state;
        state.id = id.filter(|_| sort != Sort::Deletion);

        let (id, app) = (id.expect("only what exists is written"), values.app as usize);
        let choice = match resource {
            Resource::Pod => app * Phase::ALL.len() + phase as usize,
            _ => app,
        };
        let stencils = &self.stencils[resource.position()];
        let body = Body::Stencil(stencils[choice % stencils.len()].clone(), values);
        let wakes = match sort {
            Sort::Dependency => self.users(app),
            _ => Vec::from_iter(self.job.reconciles(resource).then_some(id)),
        };
        Change { sort, object: Object { resource, index, id, version: self.version, body }, wakes }
    }

    /// The objects that are reconciled, and that use this app's Secret and ConfigMap.
    fn users(&self, app: usize) -> Vec<Id> {
        let of = |resource: Resource| {
            let each = if resource == Resource::Pod { REPLICAS } else { 1 };
            &self.states[resource.position()][app * each..][..each]
        };
        self.job.subjects().flat_map(of).filter_map(|state| state.id).collect()
    }

    fn state(&mut self, resource: Resource, index: usize) -> &mut State {
        &mut self.states[resource.position()][index]
    }
}

impl Iterator for Stream {
    type Item = Change;

    fn next(&mut self) -> Option<Change> {
        let backup = Resource::Backup(self.rng.usize(..self.job.operators()));
        Some(match self.rng.u8(..100) {
            0..70 => {
                let app = self.turns.next()?;
                self.roll(app)
            }
            70..80 => self.update(Resource::Pod),
            80..83 => self.update(Resource::Secret),
            83..86 => self.update(Resource::ConfigMap),
            86..96 => self.update(backup),
            _ => {
                let app = self.rng.usize(..self.steps.len());
                self.write(Sort::Edit, backup, app)
            }
        })
    }
}

/// The template of a kind's names, and those of its objects.
fn templates_of(resource: Resource, apps: usize, rng: &mut Rng) -> (String, Vec<String>) {
    match resource {
        Resource::Pod => {
            let running = (0..apps.min(TEMPLATES)).map(|_| template::pod(rng));
            let phases = running.flat_map(|pod| Phase::ALL.map(|it| templates::pod(&pod, it)));
            ("~name~".into(), phases.collect())
        }
        Resource::Secret => ("~app~-keys".into(), template::SECRETS.map(String::from).into()),
        Resource::ConfigMap => ("~app~-env".into(), vec![templates::CONFIG_MAP.into()]),
        Resource::Backup(n) => (format!("~app~-backup-{n}"), vec![templates::backup(n)]),
    }
}

fn id(key: &Stencil, values: &Values) -> Id {
    let mut text = Vec::new();
    key.write(Encoding::Json, values, 0, &mut text);
    Id::of(text)
}
