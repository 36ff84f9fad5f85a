//! Answers that take more than one short call to the engine.

use std::fmt;

use crate::document::json::Json;
use crate::document::object::{self, Object};
use crate::graph::View;
use crate::model::{Identity, Version};
use crate::state::Engine;

/// About how many objects and edges one step may meet.
pub(super) const STEP: usize = 10_000;

/// Gives the stored body with an id, if there is one.
pub(super) type Bodies<'a> = &'a mut dyn FnMut(u32) -> Option<Vec<u8>>;

/// An answer in the making. Call [`step`](Self::step) until it says true, leaving the engine to
/// other work in between, and then [`finish`](Self::finish), which needs no engine.
#[must_use = "it is no answer until it is finished"]
pub struct Inquiry<T> {
    work: Box<dyn Work<T>>,
    is_ready: bool,
}

pub(super) trait Work<T>: Send {
    /// Reads some more, and says whether that was all. Anything may have changed since the last.
    fn step(&mut self, engine: &Engine) -> bool;

    fn finish(self: Box<Self>, bodies: Bodies) -> T;
}

struct Finish<F>(F);

impl<T, F: FnOnce(Bodies) -> T + Send> Work<T> for Finish<F> {
    fn step(&mut self, _: &Engine) -> bool {
        true
    }

    fn finish(self: Box<Self>, bodies: Bodies) -> T {
        self.0(bodies)
    }
}

impl<T> Inquiry<T> {
    pub(super) fn new(work: impl Work<T> + 'static) -> Self {
        Self { work: Box::new(work), is_ready: false }
    }

    /// One that has all that it needs from the engine.
    pub(super) fn ready(finish: impl FnOnce(Bodies) -> T + Send + 'static) -> Self {
        Self { work: Box::new(Finish(finish)), is_ready: true }
    }

    /// Reads a bounded part of the graph, and says whether that was all.
    pub fn step(&mut self, engine: &Engine) -> bool {
        self.is_ready = self.is_ready || self.work.step(engine);
        self.is_ready
    }

    /// Works out the answer. `bodies` gives the stored body with an id. One that is newer than the
    /// last step will do, and one that is absent or now another object's costs only detail.
    pub fn finish(self, mut bodies: impl FnMut(u32) -> Option<Vec<u8>>) -> T {
        self.work.finish(&mut bodies)
    }
}

impl<T> fmt::Debug for Inquiry<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inquiry").field("is_ready", &self.is_ready).finish_non_exhaustive()
    }
}

/// An object whose body is wanted.
#[derive(PartialEq)]
pub(super) struct Stored {
    pub(super) id: u32,
    pub(super) identity: Identity,
}

impl Stored {
    pub(super) fn of(object: View<'_>) -> Self {
        Self { id: object.id.0, identity: object.identity() }
    }

    /// The object, without its version and the hash of its content.
    pub(super) fn read(&self, bodies: Bodies) -> Option<Object<'static>> {
        let document = serde_json::from_slice::<Json>(&bodies(self.id)?).ok()?.into_owned();
        let identity = object::identify(&self.identity.cluster, &document).ok()?;
        (identity == self.identity)
            .then(|| Object::from_body(identity, document, Version::Absent, 0))
    }
}
