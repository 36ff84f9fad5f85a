//! How much the rules for a kind read of the two things that most events change: `status` and
//! `metadata.resourceVersion`.

use std::collections::BTreeSet;

use super::filter::Looks;
use super::link::{Linker, Picks, Targets};
use crate::document::body::STATUS;
use crate::model::Str;
use crate::rules::expression::Expression;
use crate::rules::path::{Path, Segment};
use crate::rules::value::{Entry, Term, Value};

/// In doubt it says more than is read. To say less would lose wakes.
#[derive(Clone, Debug, Default)]
pub(crate) struct StatusReads {
    /// Any of `status`, or the version.
    all: bool,
    /// Otherwise only these fields of `status`, and that it is a map.
    fields: BTreeSet<Str>,
}

impl StatusReads {
    /// Whether any change of `status` or of the version may matter.
    pub(crate) fn is_all(&self) -> bool {
        self.all
    }

    /// If not, whether this field of `status` does.
    pub(crate) fn has(&self, key: &[u8]) -> bool {
        self.fields.iter().any(|field| field.as_bytes() == key)
    }

    pub(super) fn add_all(&mut self) {
        self.all = true;
    }

    /// Adds what an edge type reads of a source.
    pub(super) fn add_source(&mut self, linker: &Linker) {
        // No `..`, so that a new field cannot be left out.
        let Linker {
            edge: _,
            from_condition,
            to_condition: _,
            each,
            targets,
            matcher,
            optional: _,
        } = linker;
        from_condition.iter().for_each(|it| self.add_expression(it.test()));
        let values = match targets {
            Targets::Named(reference) => [Some(&reference.names), reference.namespace.as_ref()],
            Targets::Searched(search) => match &search.picks {
                Picks::Selector(value) | Picks::Join { from: value, .. } => {
                    [Some(value), search.namespace_selector.as_ref()]
                }
                Picks::All => [None, search.namespace_selector.as_ref()],
            },
        };
        for value in values.into_iter().flatten() {
            match each {
                Some(paths) => paths.iter().for_each(|it| self.add_value_at(it.segments(), value)),
                None => self.add_value(value),
            }
        }
        let read = |variable| matcher.iter().flat_map(move |it| it.0.paths_of(variable));
        read("source").for_each(|path| self.add_path(path.segments()));
        for root in each.iter().flatten().map(Path::segments) {
            self.add_presence(root);
            read("item").for_each(|path| self.add_below(root, &path));
        }
    }

    /// Adds what an edge type reads of a target, apart from the `where` of its `to`.
    pub(super) fn add_target(&mut self, linker: &Linker) {
        linker.offered().into_iter().for_each(|value| self.add_value(value));
        let read = linker.matcher.iter().flat_map(|it| it.0.paths_of("target"));
        read.for_each(|path| self.add_path(path.segments()));
    }

    pub(super) fn add_filter(&mut self, looks: &Looks) {
        match looks {
            Looks::At(value) => self.add_value(value),
            Looks::Outside(ignored) => self.all |= !ignored.contains(&Path::of_keys(&[STATUS])),
        }
    }

    pub(super) fn add_value(&mut self, value: &Value) {
        self.add_value_at(&[], value);
    }

    /// Adds a value whose paths, and whose `item`, start at the results of `root`.
    fn add_value_at(&mut self, root: &[Segment], value: &Value) {
        for term in &value.0 {
            match term {
                Term::Path(path) => self.add_below(root, path),
                Term::Mapped(path, entries) => {
                    let mapped = [root, path.segments()].concat();
                    self.add_presence(&mapped);
                    for (_, entry) in entries {
                        if let Entry::Path(rest) = entry {
                            self.add_below(&mapped, rest);
                        }
                    }
                }
                Term::Expression(expression, guard) => {
                    self.add_expression(expression);
                    let paths = expression.paths_of("item");
                    paths.iter().chain(guard).for_each(|path| self.add_below(root, path));
                }
                Term::Literal(_) => {}
            }
        }
    }

    /// Adds which results a path has, but not what is in them. That `status` and `metadata` are
    /// maps is known without reading them.
    fn add_presence(&mut self, path: &[Segment]) {
        if !matches!(path, [] | [Segment::Key(_)]) {
            self.add_path(path);
        }
    }

    fn add_below(&mut self, root: &[Segment], path: &Path) {
        match root {
            [] => self.add_path(path.segments()),
            _ => self.add_path(&[root, path.segments()].concat()),
        }
    }

    pub(super) fn add_expression(&mut self, expression: &Expression) {
        expression.paths().iter().for_each(|path| self.add_path(path.segments()));
    }

    /// Adds all that is at or below a path.
    fn add_path(&mut self, path: &[Segment]) {
        let key = |index| match path.get(index) {
            Some(Segment::Key(key)) => Some(key.as_str()),
            _ => None,
        };
        match (key(0), key(1)) {
            (Some(STATUS), Some(field)) => drop(self.fields.insert(field.into())),
            (None | Some(STATUS), _) | (Some("metadata"), None | Some("resourceVersion")) => {
                self.all = true;
            }
            _ => {}
        }
    }
}
