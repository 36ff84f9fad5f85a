mod content;
mod forms;
mod limits;
mod saved;
mod secrets;
mod snapshots;

use serde_json::Value;

use super::{Preparer, served_body};
use crate::document::input::InputError;
use crate::prepare::event::{Event, Upsert};
use crate::rules::Rules;

fn preparer() -> Preparer {
    Preparer::new(Rules::builtin(), [7; 32])
}

fn events(body: impl AsRef<[u8]>) -> Vec<Event> {
    preparer().events("default", body.as_ref()).unwrap()
}

fn refusal(body: impl AsRef<[u8]>) -> InputError {
    preparer().events("default", body.as_ref()).unwrap_err()
}

/// Each event's object, with a `-` before a deletion.
fn summary(events: &[Event]) -> String {
    let sign = |event: &Event| if event.upsert.is_some() { "" } else { "-" };
    let each: Vec<_> = events.iter().map(|it| format!("{}{}", sign(it), it.object())).collect();
    each.join(" ")
}

fn only(body: &str) -> (Event, Upsert) {
    let [event] = <[Event; 1]>::try_from(events(body)).unwrap();
    (event.clone(), event.upsert.unwrap())
}

fn served(body: &str) -> Value {
    let (event, upsert) = only(body);
    served_body(&upsert.body.text().to_vec(), &event.version, "default", &[7; 32]).unwrap()
}

fn content(body: &str) -> u64 {
    only(body).1.facts.state.content
}
