//! The positions that the reader of rules keeps, for documents that are not rules.

use std::collections::HashMap;

use serde_saphyr::DuplicateKeyPolicy;
use wakegraph_protocol::Diagnostic;

use super::syntax;
use crate::document::input::yaml;
use crate::rules::node::{Form, Node};

/// The line of every value in one JSON or YAML document, by a path such as `spec.volumes[1].name`.
#[derive(Debug, Default)]
pub struct LineIndex(HashMap<String, u64>);

impl LineIndex {
    /// Text that cannot be parsed gives an empty index.
    pub fn of(text: &str) -> Self {
        let mut index = Self::default();
        let nodes = syntax::nodes(text, yaml::object_options(text));
        nodes.iter().flatten().for_each(|node| index.add(String::new(), node));
        index
    }

    /// The first repeated key or unknown tag in `text`, both of which a JSON value cannot show.
    pub fn loss(text: &str) -> Option<Diagnostic> {
        let mut options = yaml::object_options(text);
        options.duplicate_keys = DuplicateKeyPolicy::Error;
        options.reject_unsupported_tags = true;
        syntax::loss(&syntax::nodes(text, options).err()?).map(Diagnostic::from)
    }

    /// The path of the value of `key`, in the map at `path`.
    pub fn child(path: &str, key: &str) -> String {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        match key.chars().all(is_plain) && !key.is_empty() {
            true if path.is_empty() => key.to_owned(),
            true => format!("{path}.{key}"),
            false => format!("{path}[{key:?}]"),
        }
    }

    /// The line of the longest start of `path` that exists. A map's value is on its key's line.
    pub fn line(&self, path: &str) -> u64 {
        let parents = path.rmatch_indices(['.', '[']).map(|(end, _)| &path[..end]);
        let mut starts = std::iter::once(path).chain(parents).chain([""]);
        starts.find_map(|start| self.0.get(start).copied()).unwrap_or(1)
    }

    fn add(&mut self, path: String, node: &Node) {
        if let Form::List(items) = &node.form {
            items.iter().zip(0..).for_each(|(it, index)| self.add(format!("{path}[{index}]"), it));
        }
        node.entries().iter().for_each(|(key, value)| self.add(Self::child(&path, key), value));
        self.0.insert(path, node.line);
    }
}
