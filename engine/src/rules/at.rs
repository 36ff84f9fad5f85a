//! A controller's `at`: the times at which its objects are woken.

use super::probe::Probe;
use super::value::{Found, Input, Value};
use crate::document::object::Object;
use crate::model::{Alarm, EdgeId, Failure, ProbeId, Shape, Time, Verdict};

#[derive(Debug)]
pub(super) struct At {
    pub(super) times: Value,
    pub(super) controller: EdgeId,
    /// The `where` of the controller's `for`.
    pub(super) condition: Option<ProbeId>,
}

impl Probe<At> {
    /// The alarms of an object whose verdicts are already in the shape.
    pub(super) fn alarms(
        &self,
        object: &Object,
        shape: &Shape,
        failures: &mut Vec<Failure>,
    ) -> Vec<Alarm> {
        let At { times, controller, condition } = self.test();
        let (mut alarms, mut mistake) = (Vec::new(), None);
        if condition.is_some_and(|id| shape.verdicts.contains(&(id, Verdict::False))) {
            return alarms;
        }
        let outcome = times.each(Input::whole(object), |found| match timestamp(found) {
            Ok(time) => alarms.extend(time.map(|time| Alarm { time, controller: *controller })),
            Err(cause) => mistake = Some(cause),
        });
        failures.extend(outcome.err().as_deref().or(mistake).map(|it| self.failure("at", it)));
        alarms
    }
}

/// Empty text is no time.
pub(super) fn timestamp(found: Found) -> Result<Option<Time>, &'static str> {
    const MISTAKE: &str = "a result is not a timestamp such as 2030-01-01T00:00:00Z";
    let Found::Plain(json) = found else { return Err(MISTAKE) };
    match json.as_str().ok_or(MISTAKE)? {
        "" => Ok(None),
        text => Time::parse(text).map(Some).ok_or(MISTAKE),
    }
}
