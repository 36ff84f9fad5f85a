//! What is remembered of one object.

use std::time::Duration;

use smallvec::SmallVec;

use super::HOLD;
use super::outline::{self, Field, Outline, Reviser};
use crate::document::body::STATUS;
use crate::model::{Str, Time, mix};

/// When something happened. Two watches have no order between them, so it takes the version too.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Moment {
    pub(super) at: Time,
    /// Zero if it has none that can be compared.
    pub(super) version: u64,
}

impl Moment {
    /// Versions decide, unless it arrived so much earlier that they must be from another etcd.
    pub(super) fn follows(self, other: Self) -> bool {
        match self.version.min(other.version) {
            0 => self.at > other.at,
            _ => self.version > other.version && self.at + HOLD >= other.at,
        }
    }
}

/// Events of one object or key, as far as they can explain a write.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Activity {
    pub(super) last: Moment,
    previous: Moment,
    /// The earliest recent event that arrived after a suspect write, and came before it.
    pub(super) straggler: Moment,
}

impl Activity {
    pub(super) fn note(&mut self, moment: Moment, is_straggler: bool) {
        if self.last.follows(moment) {
            self.previous = if self.previous.follows(moment) { self.previous } else { moment };
        } else if self.last != moment {
            self.previous = std::mem::replace(&mut self.last, moment);
        }
        let is_over = moment.at.after(self.straggler.at) > HOLD;
        if is_straggler && (is_over || moment.version < self.straggler.version) {
            self.straggler = moment;
        }
    }

    /// The last event before `write`, whose effects may have overtaken it. In doubt, a later one.
    pub(super) fn before(&self, write: Moment) -> Moment {
        if self.last.follows(write) { self.previous } else { self.last }
    }

    pub(super) fn came_just_before(&self, write: Moment) -> bool {
        let Moment { at, version } = self.straggler;
        version != 0 && version < write.version && at >= write.at
    }
}

#[derive(Debug, Default)]
pub(super) struct Trace {
    pub(super) fields: Fields,
    /// Its stored body has been asked for.
    pub(super) is_wanted: bool,
    pub(super) activity: Activity,
    /// The last that was seen of it came from a list.
    pub(super) is_listed: bool,
    /// The latest time in its `managedFields`.
    pub(super) stamped: u32,
    /// When its operator last wrote its `status`, or to what it owns.
    pub(super) worked: Time,
    /// When it was created or its `spec` edited, if its operator has not written since.
    pub(super) edited: Option<Time>,
    /// That was its creation.
    pub(super) is_new: bool,
    /// When its operator's last write came, if that only showed that time passes.
    pub(super) ticked: Option<Time>,
    /// A hash of the fields that its operator last changed for no reason.
    pub(super) habit: u64,
    rhythms: SmallVec<[Rhythm; 2]>,
}

/// The outlines of an object's two parts, where they are known.
#[derive(Debug, Default)]
pub(super) struct Fields {
    pub(super) rest: Option<Outline>,
    pub(super) status: Option<Outline>,
}

/// How one field has been changing.
#[derive(Debug)]
struct Rhythm {
    path: u32,
    /// The value before the present one.
    before: u32,
    at: Time,
    millis: u32,
    beats: u8,
}

impl Fields {
    /// Takes in the tail of a body, and says whether there was an old one to compare it with.
    pub(super) fn revise_status(&mut self, tail: &[u8], reviser: &mut Reviser) -> bool {
        let was_known = self.status.is_some();
        let tail = simdutf8::basic::from_utf8(tail).unwrap_or_default();
        reviser.revise(&mut self.status, &[(STATUS, tail.strip_suffix('}').unwrap_or(tail))]);
        was_known
    }

    /// The same for a whole body, and gives its `apiVersion` too.
    pub(super) fn revise(&mut self, body: &[u8], reviser: &mut Reviser) -> Option<(bool, Str)> {
        let was_known = self.rest.is_some() && self.status.is_some();
        let Some((mut rest, _)) = simdutf8::basic::from_utf8(body).ok().and_then(outline::split)
        else {
            *self = Self::default();
            return None;
        };
        let status = rest.iter().position(|it| it.0 == STATUS).map(|at| rest.remove(at));
        reviser.revise(&mut self.rest, &rest);
        reviser.revise(&mut self.status, status.as_slice());
        let version = rest.iter().find(|it| it.0 == "apiVersion").map_or("", |it| it.1);
        Some((was_known, version.trim_matches('"').into()))
    }

    pub(super) fn contents(&self) -> Vec<Field> {
        let paths = [&self.rest, &self.status].into_iter().flatten().flat_map(Outline::contents);
        paths.map(|path| Field { path, old: 0, new: 0, beats: 0 }).collect()
    }
}

impl Trace {
    /// Counts the beats of each field: its changes at a steady pace, to ever new values.
    pub(super) fn count_beats(&mut self, fields: &mut [Field], now: Time) {
        const MOST: usize = 4;
        for field in fields.iter_mut().take(MOST) {
            let path = mix(0, &field.path) as u32;
            let mut new = Rhythm { path, before: field.old, at: now, millis: 0, beats: 0 };
            if let Some(at) = self.rhythms.iter().position(|it| it.path == path) {
                let old = self.rhythms.remove(at);
                new.millis = millis(now.after(old.at));
                let is_steady = new.millis.abs_diff(old.millis) <= old.millis / 4;
                if old.before != field.new {
                    new.beats = if is_steady { old.beats.saturating_add(1) } else { 0 };
                }
            } else if self.rhythms.len() == MOST {
                self.rhythms.remove(0);
            }
            field.beats = new.beats;
            self.rhythms.push(new);
        }
    }
}

fn millis(span: Duration) -> u32 {
    span.as_millis().try_into().unwrap_or(u32::MAX)
}
