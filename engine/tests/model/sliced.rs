//! An engine that leaves nearly every wake to a fan-out, beside one that leaves none.

use std::cell::Cell;
use std::collections::BTreeSet;

use wakegraph_engine::Take;
use wakegraph_protocol::{Outcome, ReconcileResult};

use crate::history::{Action, CONTROLLERS, History, Then};
use crate::play::Player;
use crate::subject::Subject;
use crate::{check, strategies};

/// Takes one turn, answers what it queued, and strikes that off `owed`.
fn turn(subject: &mut Subject, owed: &mut BTreeSet<String>) {
    subject.flush();
    subject.pass_time();
    let Subject { engine, now, .. } = subject;
    for name in CONTROLLERS {
        for request in engine.lease(name, &Take::new(None, 1000), *now).unwrap_or_default() {
            trace!("delivered {name} {}", request.object);
            owed.remove(&format!("{name} {}", request.object));
            engine.results(name, &[ReconcileResult::new(request.id, Outcome::Done)], *now).unwrap();
        }
    }
}

#[test]
fn fan_outs_lose_no_wake_to_later_changes_or_to_restarts() {
    let interleaved = Cell::new(0);
    check(150, (strategies::history(), 1..40usize), |(history, slice)| {
        let start = History { steps: Vec::new(), ..history.clone() };
        let (mut whole, mut sliced) = (Player::play(&start), Player::play(&start).subject);
        let mut owed = BTreeSet::new();
        for (action, then) in &history.steps {
            let events = match action {
                Action::Ingest(drafts) | Action::DryRun(drafts, _) => whole.events(drafts),
                _ => Vec::new(),
            };
            if matches!(action, Action::Restart) {
                sliced.restart();
            }
            sliced.engine.set_slice(slice);
            for event in events.chunks(1) {
                whole.ingest(event);
                owed.extend(whole.drain());
                let is_behind = !sliced.engine.has_queued(sliced.engine.last_ticket());
                interleaved.set(interleaved.get() + u32::from(is_behind));
                sliced.engine.ingest(sliced.prepare(event), sliced.now).unwrap();
            }
            if matches!(then, Then::Lease | Then::Drain) {
                turn(&mut sliced, &mut owed);
            }
        }
        while !sliced.engine.has_queued(sliced.engine.last_ticket()) {
            turn(&mut sliced, &mut owed);
        }
        (0..2).for_each(|_| turn(&mut sliced, &mut owed));
        assert_eq!(owed, BTreeSet::new());
    });
    assert!(interleaved.get() > 200, "only {} events met a fan-out", interleaved.get());
}
