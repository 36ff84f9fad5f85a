//! Answers that take more than one short call to the engine.

use std::fmt;

use crate::document::json::Json;
use crate::document::object::{self, Object};
use crate::graph::{Budget, View};
use crate::model::{Identity, Version};
use crate::state::Engine;

/// Gives the stored body with an id, if there is one.
pub(super) type Bodies<'a> = &'a mut dyn FnMut(u32) -> Option<Vec<u8>>;

/// An answer in the making. Call [`step`](Self::step) until it says true, leaving the engine to
/// other work in between, and then [`finish`](Self::finish), which needs no engine.
#[must_use = "it is no answer until it is finished"]
pub struct Inquiry<T> {
    work: Box<dyn Work<T>>,
    is_ready: bool,
}

trait Work<T>: Send {
    fn step(&mut self, engine: &Engine) -> bool;

    fn finish(self: Box<Self>, bodies: Bodies) -> T;
}

struct Parts<S, A, B> {
    state: S,
    step: A,
    finish: B,
}

impl<T, S, A, B> Work<T> for Parts<S, A, B>
where
    S: Send,
    A: FnMut(&mut S, &Engine, &Budget) -> bool + Send,
    B: FnOnce(S, Bodies) -> T + Send,
{
    fn step(&mut self, engine: &Engine) -> bool {
        (self.step)(&mut self.state, engine, &Budget::step())
    }

    fn finish(self: Box<Self>, bodies: Bodies) -> T {
        (self.finish)(self.state, bodies)
    }
}

impl<T> Inquiry<T> {
    /// `step` reads until its budget is spent, and says whether that was all. Anything may have
    /// changed since the step before.
    pub(super) fn new<S: Send + 'static>(
        state: S,
        step: impl FnMut(&mut S, &Engine, &Budget) -> bool + Send + 'static,
        finish: impl FnOnce(S, Bodies) -> T + Send + 'static,
    ) -> Self {
        Self { work: Box::new(Parts { state, step, finish }), is_ready: false }
    }

    /// Reads a bounded part of the graph, and says whether that was all.
    pub fn step(&mut self, engine: &Engine) -> bool {
        self.is_ready = self.is_ready || self.work.step(engine);
        self.is_ready
    }

    /// Takes all steps at once and reads no bodies, for a caller that has the engine to itself.
    pub fn answer(mut self, engine: &Engine) -> T {
        while !self.step(engine) {}
        self.finish(|_| None)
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
