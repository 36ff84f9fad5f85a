//! A place in a schema, with its surroundings.

use super::embedded;
use super::property::Property;
use super::vocabulary::MATCHING;
use super::words::split;

/// A value in an object, and what surrounds it. A list's items and a map's values take the key and
/// the description of the list or map.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub(super) schema: Property<'a>,
    pub(super) key: &'a str,
    pub(super) description: &'a str,
    /// The map that has `key`.
    pub(super) parent: Property<'a>,
    pub(super) parent_key: &'a str,
    pub(super) parent_description: &'a str,
    pub(super) parent_is_element: bool,
    /// `[]` for an item, `.*` for a map's value, and otherwise empty.
    pub(super) step: &'static str,
    /// Whether the CRD mirrors a system outside Kubernetes, whose names its strings then hold.
    pub(super) outside: bool,
    /// Whether it is among the parameters that are passed on to that system.
    pub(super) is_forwarded: bool,
    /// Whether it is under a field that picks objects out, such as `ignore`.
    pub(super) matching: bool,
    /// Whether it is in one of Kubernetes' types whose references are all known.
    pub(super) closed: bool,
    pub(super) depth: usize,
}

impl<'a> Site<'a> {
    pub(super) fn root(schema: Property<'a>, outside: bool) -> Self {
        Self {
            schema,
            key: "",
            description: "",
            parent: schema,
            parent_key: "",
            parent_description: "",
            parent_is_element: false,
            step: "",
            outside,
            is_forwarded: false,
            matching: false,
            closed: false,
            depth: 0,
        }
    }

    pub(super) fn field(&self, key: &'a str, schema: Property<'a>) -> Self {
        let is_forwarded = self.is_forwarded || matches!(key, "forProvider" | "initProvider");
        Self {
            schema,
            key,
            description: schema.description(),
            parent: self.schema,
            parent_key: self.key,
            parent_description: self.description,
            parent_is_element: !self.step.is_empty(),
            step: "",
            outside: self.outside || is_forwarded,
            is_forwarded,
            matching: self.matching
                || !schema.is("string")
                    && (key == "patches"
                        || key.ends_with("Patches")
                        || MATCHING.has_any(&split(key))),
            closed: self.closed || embedded::is_closed(self.schema),
            depth: self.depth + 1,
        }
    }

    pub(super) fn element(&self, step: &'static str, schema: Property<'a>) -> Self {
        let own = Some(self.description).filter(|it| !it.is_empty());
        let description = own.unwrap_or(schema.description());
        Self { schema, description, step, depth: self.depth + 1, ..*self }
    }

    /// Whether it is a field of the object's own spec.
    pub(super) fn is_top_level(&self) -> bool {
        self.parent_key == "spec" && self.depth == 2 + usize::from(!self.step.is_empty())
    }
}
