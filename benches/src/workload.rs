//! Pods and Secrets, and an endless stream of changes to them. One seed gives the same bytes.
//!
//! Ten Pods make an app: they are replicas of one template, and share one Secret.

mod fill;
mod managed;
pub(crate) mod template;
#[cfg(test)]
mod tests;

use std::ops::Range;

use bytes::Bytes;
use fastrand::Rng;

use self::fill::Filler;

/// How many Pods use each Secret.
pub const REPLICAS: usize = 10;
pub(crate) const TEMPLATES: usize = 256;
/// Versions have as many digits as in a cluster that has run for a while.
const FIRST_VERSION: u64 = 48_000_000;

/// The kinds of a workload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "they are Kubernetes' names")]
pub enum Kind {
    Pod,
    Secret,
}

impl Kind {
    pub(crate) const ALL: [Self; 2] = [Self::Pod, Self::Secret];

    fn name(self) -> &'static str {
        match self {
            Self::Pod => "Pod",
            Self::Secret => "Secret",
        }
    }
}

/// One version of one object.
#[derive(Clone, Debug)]
pub struct Object {
    /// Its kind.
    pub kind: Kind,
    /// Its place among the objects of its kind.
    pub index: usize,
    /// Its resourceVersion.
    pub version: u64,
    /// As in a raw List, which leaves out `kind` and `apiVersion`.
    pub body: Bytes,
}

impl Object {
    /// The Pods that must be reconciled when it changes.
    pub(crate) fn pods(&self) -> Range<usize> {
        match self.kind {
            Kind::Pod => self.index..self.index + 1,
            Kind::Secret => self.index * REPLICAS..(self.index + 1) * REPLICAS,
        }
    }
}

/// Writes one line of a watch stream. `body` is as in a raw List.
fn write_event(out: &mut Vec<u8>, verb: &str, kind: &str, body: &[u8]) {
    let head = [r#"{"type":""#, verb, r#"","object":{"kind":""#, kind, r#"","apiVersion":"v1","#];
    head.iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
    out.extend_from_slice(&body[1..]);
    out.extend_from_slice(b"}\n");
}

/// The objects as a watch stream.
pub fn events(objects: impl IntoIterator<Item = Object>) -> Bytes {
    let mut out = Vec::new();
    for object in objects {
        write_event(&mut out, "MODIFIED", object.kind.name(), &object.body);
    }
    out.into()
}

/// The state of a made-up cluster. It holds no bodies, so it can be of any size.
pub struct Workload {
    seed: u64,
    pods_per_namespace: usize,
    templates: Vec<String>,
    /// By kind, then by index.
    histories: [Vec<History>; 2],
    version: u64,
    rng: Rng,
}

/// How often an object has been created anew, and how often it has changed since.
#[derive(Clone, Copy, Default)]
struct History {
    life: u32,
    revision: u32,
}

impl Workload {
    /// `pods` is rounded up to whole apps. A namespace has 100 of them.
    pub fn new(seed: u64, pods: usize) -> Self {
        let apps = pods.div_ceil(REPLICAS).max(1);
        let mut rng = Rng::with_seed(seed);
        Self {
            seed,
            pods_per_namespace: 100,
            templates: (0..TEMPLATES).map(|_| template::pod(&mut rng)).collect(),
            histories: [apps * REPLICAS, apps].map(|count| vec![History::default(); count]),
            version: FIRST_VERSION,
            rng,
        }
    }

    /// Puts all objects in one namespace, so that all Pods mount the same `kube-root-ca.crt`.
    #[must_use]
    pub fn in_one_namespace(self) -> Self {
        Self { pods_per_namespace: usize::MAX, ..self }
    }

    /// How many objects of a kind it has.
    pub fn count(&self, kind: Kind) -> usize {
        self.histories[kind as usize].len()
    }

    /// The namespace and the name of a Pod.
    pub fn pod_name(&self, pod: usize) -> (String, String) {
        let filler = self.filler(Kind::Pod, pod);
        (filler.fill("~namespace~"), filler.fill("~name~"))
    }

    /// Every object: the Secrets, and then the Pods.
    pub fn objects(&mut self) -> impl Iterator<Item = Object> {
        let all = |kind| (0..self.count(kind)).map(move |index| (kind, index));
        let all = all(Kind::Secret).chain(all(Kind::Pod));
        all.map(|(kind, index)| self.write(kind, index))
    }

    /// Changes to random objects. Every tenth is to a Secret's data, and the rest to a Pod's status.
    pub fn changes(&mut self, count: usize) -> impl Iterator<Item = Object> {
        (0..count).map(|n| self.change(if n % 10 == 9 { Kind::Secret } else { Kind::Pod }))
    }

    /// Changes a random object of this kind.
    pub fn change(&mut self, kind: Kind) -> Object {
        let index = self.pick(kind);
        self.histories[kind as usize][index].revision += 1;
        self.write(kind, index)
    }

    /// Two events: a random Pod is deleted, and one with a new name takes its place.
    pub fn replace_pod(&mut self) -> Vec<u8> {
        let (index, mut out) = (self.pick(Kind::Pod), Vec::new());
        write_event(&mut out, "DELETED", "Pod", &self.write(Kind::Pod, index).body);
        let history = &mut self.histories[Kind::Pod as usize][index];
        *history = History { life: history.life + 1, revision: 0 };
        write_event(&mut out, "ADDED", "Pod", &self.write(Kind::Pod, index).body);
        out
    }

    fn pick(&mut self, kind: Kind) -> usize {
        self.rng.usize(..self.count(kind))
    }

    fn write(&mut self, kind: Kind, index: usize) -> Object {
        self.version += 1;
        let filler = self.filler(kind, index);
        let mut choice = filler.of_app("template");
        let template = match kind {
            Kind::Pod => &self.templates[choice.usize(..TEMPLATES)],
            Kind::Secret => template::SECRETS[choice.usize(..template::SECRETS.len())],
        };
        let body = filler.fill(template).into_bytes().into_boxed_slice().into();
        Object { kind, index, version: self.version, body }
    }

    fn filler(&self, kind: Kind, index: usize) -> Filler {
        let pod = if kind == Kind::Pod { index } else { index * REPLICAS };
        Filler {
            seed: self.seed,
            kind,
            index,
            app: pod / REPLICAS,
            namespace: pod / self.pods_per_namespace,
            history: self.histories[kind as usize][index],
            version: self.version,
        }
    }
}
