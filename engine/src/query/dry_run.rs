//! What some events would do.

use wakegraph_protocol::IngestReply;

use super::inquiry::Inquiry;
use crate::model::Error;
use crate::prepare::event::Event;
use crate::state::Engine;
use crate::state::trial::Neighbourhood;

impl Engine {
    /// Says what [`ingest`](Self::ingest) would do and whom it would wake, and changes nothing.
    pub fn dry_run(&self, events: Vec<Event>) -> Inquiry<Result<IngestReply, Error>> {
        let mut added = 0;
        Inquiry::new(
            (Neighbourhood::new(self, false), events),
            move |(copy, events), engine, budget| {
                for event in events[added..].iter().take_while(|_| !budget.is_spent()) {
                    let facts = event.upsert.as_ref().map(|it| &it.facts);
                    copy.add_change(&engine.graph, &event.identity, facts, budget);
                    added += 1;
                }
                copy.step(&engine.graph, budget)
            },
            |(copy, events), _| copy.into_trial().ingest(events),
        )
    }
}
