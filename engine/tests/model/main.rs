//! Holds the engine to a naive model, over random rules and histories.
//!
//! The model shares no code with the engine. It works out every edge and every reach before and
//! after each event, and says who must be woken and who may be. `PROPTEST_CASES` sets the number
//! of histories and `PROPTEST_RNG_SEED` picks others. A failing history is shrunk, then played once
//! more with a transcript.

/// Adds a line to the transcript, if one is being kept.
macro_rules! trace {
    ($($line:tt)*) => {
        if crate::TRANSCRIBING.get() {
            eprintln!($($line)*);
        }
    };
}

mod alarms;
mod examples;
mod graph;
mod history;
mod model;
mod objects;
mod play;
mod queues;
mod regressions;
mod rules;
mod sliced;
mod strategies;
mod subject;
mod wakes;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestError, TestRunner};
use wakegraph_protocol::Reason;

use history::{CONTROLLERS, EDGE_TYPES};
use objects::{CLUSTERS, Event, Version};
use play::Player;
use subject::Memory;

thread_local! {
    static TRANSCRIBING: Cell<bool> = const { Cell::new(false) };
}

fn check<S: Strategy<Value: Clone>>(cases: u32, strategy: S, property: impl Fn(S::Value)) {
    let mut config =
        Config { failure_persistence: None, max_shrink_iters: 4000, ..Config::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = cases;
    }
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    let outcome = TestRunner::new(config).run(&strategy, |value| {
        property(value);
        Ok(())
    });
    if let Err(TestError::Fail(_, smallest)) = &outcome {
        eprintln!("=== the smallest failing history ===");
        TRANSCRIBING.set(true);
        property(smallest.clone());
    }
    outcome.unwrap();
}

#[test]
fn the_engine_misses_no_wake_and_makes_none_that_is_forbidden() {
    let required = RefCell::new(BTreeMap::<Reason, u64>::new());
    check(80, strategies::history(), |history| {
        for (reason, count) in Player::play(&history).required {
            *required.borrow_mut().entry(reason).or_default() += count;
        }
    });

    let required = required.into_inner();
    println!("wakes required by the model: {required:?}");
    use Reason::*;
    for reason in [Itself, Enter, Update, Leave, Relink, Reported, Backfill, Time] {
        assert!(required.get(&reason) >= Some(&20), "the histories hardly exercise {reason:?}");
    }
}

#[test]
fn nothing_is_left_once_all_objects_and_rules_are_gone() {
    check(20, (strategies::history(), any::<[bool; 3]>()), |(history, choices)| {
        let [rules_first, by_events, restart] = choices;
        let mut player = Player::play(&history);
        let delete_rules = |player: &mut Player| {
            CONTROLLERS.into_iter().chain(EDGE_TYPES).for_each(|name| player.delete_rule(name));
        };
        if rules_first {
            delete_rules(&mut player);
        }
        if by_events {
            let deletion = |&id| Event { id, version: Version::Absent, body: None };
            player.ingest(&Vec::from_iter(player.model.world.objects.keys().map(deletion)));
        }
        if restart {
            player.restart();
        }
        CLUSTERS.into_iter().for_each(|cluster| player.forget(cluster));
        delete_rules(&mut player);

        player.subject.flush();
        assert_eq!(player.subject.engine.residue(), []);
        assert_eq!(player.subject.store, Memory::default());
    });
}
