//! Who wrote an object last, as far as its `managedFields` tell.
//!
//! An entry's time has whole seconds, and moves only when its manager adds or changes a field. A
//! write that only removes one leaves no mark, and neither does a deletion.

use std::time::SystemTime;

use smallvec::SmallVec;

use crate::document::json::Skimmer;
use crate::model::{Str, mix};

#[derive(Clone, Debug, Default)]
pub(crate) struct Writers {
    /// The latest of those that hold a part of `status`.
    pub(crate) status: Option<Writer>,
    /// The latest of those that wrote to the object itself, and not to a subresource.
    pub(crate) main: Option<Writer>,
    /// The latest time of any entry, in seconds on the API server's clock; zero if there is none.
    pub(crate) newest: u32,
    /// A hash of the name of the owner that is the object's controller.
    pub(crate) controller: Option<u64>,
}

#[derive(Clone, Debug)]
pub(crate) struct Writer {
    pub(crate) manager: Str,
    /// As `Writers::newest`.
    pub(crate) at: u32,
    /// The time of this manager's oldest entry.
    pub(crate) since: u32,
    /// It holds `status` or a finalizer, and is not the only author of `spec`.
    pub(crate) operates: bool,
    /// It holds an owner reference, so it made the object for that owner.
    pub(crate) adopted: bool,
}

#[derive(Default)]
struct Entry<'t> {
    manager: &'t str,
    subresource: &'t str,
    /// In UTC, so times sort as their texts do.
    time: &'t str,
    fields: &'t str,
}

/// The entries of one `managedFields`.
#[derive(Default)]
pub(crate) struct Entries<'t>(SmallVec<[Entry<'t>; 6]>);

impl Entry<'_> {
    fn holds(&self, field: &str) -> bool {
        // A search is quicker than a walk, and a nested field of that name only errs towards doubt.
        self.subresource.is_empty() && self.fields.contains(field)
    }

    fn holds_status(&self) -> bool {
        self.subresource == "status" || self.holds(r#""f:status":{"#)
    }
}

impl<'t> Entries<'t> {
    /// Passes the value of `managedFields`. One in an unusual form has no entries.
    pub(crate) fn pass(&mut self, at: &mut Skimmer<'t>) -> Option<()> {
        let mut ahead = at.clone();
        let read = ahead.list(|at| {
            let mut entry = Entry::default();
            at.map(|key, at| {
                match key {
                    "manager" => entry.manager = at.plain_text()?,
                    "subresource" => entry.subresource = at.plain_text()?,
                    "time" => entry.time = at.plain_text()?,
                    "fieldsV1" => entry.fields = at.value()?,
                    _ => at.value().map(drop)?,
                }
                Some(())
            })?;
            self.0.push(entry);
            Some(())
        });
        match read {
            Some(()) => *at = ahead,
            None => at.value().map(|_| self.0.clear())?,
        }
        Some(())
    }

    /// All that matters of a write that changed only `status`.
    pub(crate) fn of_status(&self) -> Writers {
        let is_apart = self.0.iter().any(|it| it.subresource == "status");
        let status = self.latest(|it| match is_apart {
            true => it.subresource == "status",
            false => it.holds_status(),
        });
        let status = status.map(|entry| self.writer(entry));
        Writers { newest: status.as_ref().map_or(0, |it| it.at), status, ..Writers::default() }
    }

    fn of_any(&self) -> Writers {
        let main = self.latest(|it| it.subresource.is_empty()).map(|entry| {
            let own = || self.0.iter().filter(|it| it.manager == entry.manager);
            let authors = || self.0.iter().filter(|it| it.holds(r#""f:spec":{"#));
            let operates = || own().any(|it| it.holds_status() || it.holds(r#""f:finalizers":{"#));
            let is_author =
                || authors().next().is_some() && authors().all(|it| it.manager == entry.manager);
            Writer {
                operates: operates() && !is_author(),
                adopted: entry.holds(r#""f:ownerReferences":{"#),
                ..self.writer(entry)
            }
        });
        let newest = seconds(self.0.iter().map(|it| it.time).max().unwrap_or_default());
        Writers { main, newest, ..self.of_status() }
    }

    /// `None` also if two managers wrote in the same second.
    fn latest(&self, among: impl Fn(&Entry) -> bool) -> Option<&Entry<'t>> {
        let latest = self.0.iter().filter(|it| among(it)).max_by_key(|it| it.time)?;
        let is_rival = |it: &Entry| it.time == latest.time && it.manager != latest.manager;
        (!self.0.iter().any(|it| is_rival(it) && among(it))).then_some(latest)
    }

    fn writer(&self, entry: &Entry) -> Writer {
        let own = self.0.iter().filter(|it| it.manager == entry.manager);
        let at = seconds(entry.time);
        let since = own.map(|it| it.time).filter(|it| *it < entry.time).min().map_or(at, seconds);
        Writer { manager: entry.manager.into(), at, since, operates: false, adopted: false }
    }
}

impl Writers {
    /// Reads an object as an API server writes it. Any other text has no writers.
    pub(crate) fn of(object: &str) -> Self {
        let (mut entries, mut controller) = (Entries::default(), None);
        // `None` ends the walk, which has no need to go past `metadata`.
        Skimmer::new(object).map(|key, at| match key {
            "metadata" => at
                .map(|key, at| match key {
                    "managedFields" => entries.pass(at),
                    "ownerReferences" => at.value().map(|it| controller = controller_in(it)),
                    _ => at.value().map(drop),
                })
                .and(None),
            _ => at.value().map(drop),
        });
        Self { controller, ..entries.of_any() }
    }
}

fn controller_in(owners: &str) -> Option<u64> {
    let mut found = None;
    Skimmer::new(owners).list(|at| {
        let (mut name, mut is_controller) = ("", false);
        at.map(|key, at| match key {
            "name" => at.plain_text().map(|it| name = it),
            _ => at.value().map(|it| is_controller |= (key, it) == ("controller", "true")),
        })?;
        found = found.or(is_controller.then(|| mix(0, name)));
        Some(())
    });
    found
}

fn seconds(time: &str) -> u32 {
    let time = humantime::parse_rfc3339(time).ok();
    let elapsed = time.and_then(|it| it.duration_since(SystemTime::UNIX_EPOCH).ok());
    elapsed.and_then(|it| it.as_secs().try_into().ok()).unwrap_or(0)
}
