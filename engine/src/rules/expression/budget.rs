//! Bounds the time and the memory of one evaluation.
//!
//! Charges depend only on the expression and its variables, so running out is repeatable.
//!
//! - An operator, a field, a call or a comparison of two items costs one step.
//! - Text that is passed to a function costs one step for 64 bytes, or for 4 if it is parsed.
//! - A search costs as much as its text, times the pattern's length with its repetitions written
//!   out. `findAll` pays again for the rest of the text after each match.
//! - A pattern that comes from an object counts as built, once in an evaluation.

use std::cell::{Cell, RefCell};

use super::library::Patterns;

/// How many items the comprehensions may range over in all.
const MAX_TURNS: usize = 250_000;
/// How many bytes may be built in all.
const MAX_BYTES: usize = 64 << 20;
/// A step is one operation. Kubernetes allows a tenth as many.
const MAX_STEPS: usize = 10_000_000;

/// A tenant gets this many times less of each, since its expressions run on everybody's threads.
const RATION: usize = 64;

/// How much text can be read in one step.
const BYTES_PER_STEP: usize = 64;
/// What an item of a list or a map takes, apart from its content.
const ITEM: usize = 48;

/// What one evaluation has spent. Once it has run out of anything, every charge fails.
#[derive(Default)]
pub(crate) struct Budget {
    turns: Cell<usize>,
    bytes: Cell<usize>,
    steps: Cell<usize>,
    is_rationed: bool,
    /// The patterns whose compilation is paid for.
    pub(super) patterns: RefCell<Patterns>,
}

impl Budget {
    pub(super) fn new(is_rationed: bool) -> Self {
        Self { is_rationed, ..Self::default() }
    }

    pub(super) fn turn(&self) -> Result<(), String> {
        self.charge(&self.turns, 1)
    }

    pub(super) fn work(&self, steps: usize) -> Result<(), String> {
        self.charge(&self.steps, steps)
    }

    pub(super) fn read(&self, bytes: usize) -> Result<(), String> {
        self.work(1 + bytes / BYTES_PER_STEP)
    }

    pub(super) fn build(&self, bytes: usize) -> Result<(), String> {
        self.charge(&self.bytes, bytes)
    }

    pub(super) fn build_items(&self, count: usize) -> Result<(), String> {
        self.build(count.saturating_mul(ITEM))
    }

    fn charge(&self, account: &Cell<usize>, amount: usize) -> Result<(), String> {
        account.set(account.get().saturating_add(amount));
        self.check()
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let (turns, bytes, steps) = match self.is_rationed {
            true => (MAX_TURNS / RATION, MAX_BYTES / RATION, MAX_STEPS / RATION),
            false => (MAX_TURNS, MAX_BYTES, MAX_STEPS),
        };
        if self.turns.get() > turns {
            Err(format!("the expression loops over more than {turns} items"))
        } else if self.bytes.get() > bytes {
            let limit = bytes >> 20;
            Err(format!("the expression builds more than {limit} MiB of text, lists and maps"))
        } else if self.steps.get() > steps {
            Err(format!("the expression takes more than {steps} steps"))
        } else {
            Ok(())
        }
    }
}
