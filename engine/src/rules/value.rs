//! Values: how a rule reads an object.

use std::borrow::Cow;

use crate::document::json::Json;
use crate::document::object::Object;
use crate::model::Str;
use crate::rules::expression::Expression;
use crate::rules::path::{Path, flatten};

/// A list of terms, whose results follow one another.
#[derive(Debug)]
pub(crate) struct Value(pub(crate) Vec<Term>);

#[derive(Debug)]
pub(crate) enum Term {
    Path(Path),
    /// `{path, as}`: for each result of the path, a map of these entries, which are sorted by key.
    /// Of those with one key, the first that gives anything counts.
    Mapped(Path, Vec<(Str, Entry)>),
    /// With its `if`, without a result of which it is not evaluated.
    Expression(Expression, Option<Path>),
    Literal(Json<'static>),
}

/// One entry of an `as`.
#[derive(Debug)]
pub(crate) enum Entry {
    Path(Path),
    Literal(Json<'static>),
}

/// One result of a value. It is never a list or null.
#[derive(Clone, Copy)]
pub(crate) enum Found<'a> {
    Plain(&'a Json<'a>),
    /// The map that an `as` makes of an item. Reading it by key needs no allocation.
    Mapped(&'a Json<'a>, &'a [(Str, Entry)]),
}

/// What a value is read from: an object, or one result of an edge type's `each` in it.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a> {
    pub(crate) object: &'a Object<'a>,
    pub(crate) item: Option<&'a Json<'a>>,
}

impl<'a> Input<'a> {
    /// The variables of an expression under an `each`. Any other has the first two.
    pub(super) const VARIABLES: [&'static str; 3] = ["self", "cluster", "item"];

    pub(crate) fn whole(object: &'a Object<'a>) -> Self {
        Self { object, item: None }
    }

    /// Where paths start.
    fn root(self) -> &'a Json<'a> {
        self.item.unwrap_or(&self.object.document)
    }

    fn evaluate(self, expression: &Expression) -> Result<Json<'static>, String> {
        let Object { document, identity, .. } = self.object;
        match self.item {
            None => expression.evaluate(document, &identity.cluster),
            Some(item) => {
                let cluster = Json::Text(identity.cluster.as_str().into());
                expression.evaluate_with(&[document, &cluster, item])
            }
        }
    }
}

impl Value {
    /// Visits each result. A term that fails yields nothing, and the others still run.
    pub(crate) fn each(
        &self,
        input: Input,
        mut visit: impl FnMut(Found<'_>),
    ) -> Result<(), String> {
        let mut outcome = Ok(());
        for term in &self.0 {
            if let Err(message) = term.each(input, &mut visit) {
                outcome = Err(message);
            }
        }
        outcome
    }
}

impl Term {
    pub(crate) fn each(
        &self,
        input: Input,
        visit: &mut impl FnMut(Found<'_>),
    ) -> Result<(), String> {
        let root = input.root();
        match self {
            Self::Path(path) => path.each(root, &mut |it| visit(Found::Plain(it))),
            Self::Mapped(path, map) => path.each(root, &mut |it| visit(Found::Mapped(it, map))),
            Self::Literal(literal) => flatten(literal, &mut |it| visit(Found::Plain(it))),
            Self::Expression(_, Some(guard)) if !guard.finds(root) => {}
            Self::Expression(expression, _) => {
                let result = input.evaluate(expression)?;
                flatten(&result, &mut |it| visit(Found::Plain(it)));
            }
        }
        Ok(())
    }
}

impl Entry {
    fn first<'a>(&'a self, item: &'a Json<'a>) -> Option<&'a Json<'a>> {
        let mut first = None;
        let mut keep = |it: &'a Json<'a>| first = first.or(Some(it));
        match self {
            Self::Path(path) => path.each(item, &mut keep),
            Self::Literal(literal) => flatten(literal, &mut keep),
        }
        first
    }
}

impl<'a> Found<'a> {
    /// The value under `key`, if this is a map that has it.
    pub(crate) fn get(self, key: &str) -> Option<&'a Json<'a>> {
        match self {
            Self::Plain(json) => json.get(key),
            Self::Mapped(item, map) => {
                let alternatives = map.iter().filter(|(name, _)| name == key);
                // Go writes an unset field without `omitempty` as empty text.
                let found = alternatives.filter_map(|(_, entry)| entry.first(item));
                found.reduce(|first, next| if first.as_str() == Some("") { next } else { first })
            }
        }
    }

    /// This as text, if it is a scalar other than the empty string.
    pub(crate) fn text(self) -> Option<Cow<'a, str>> {
        match self {
            Self::Plain(json) => json.scalar_text().filter(|text| !text.is_empty()),
            Self::Mapped(..) => None,
        }
    }

    /// The text under `key`.
    pub(crate) fn text_at(self, key: &str) -> Option<Cow<'a, str>> {
        Self::Plain(self.get(key)?).text()
    }

    pub(crate) fn to_json(self) -> Cow<'a, Json<'a>> {
        match self {
            Self::Plain(json) => Cow::Borrowed(json),
            Self::Mapped(_, map) => {
                let keys = map.chunk_by(|a, b| a.0 == b.0).map(|equal| equal[0].0.as_str());
                let entries = keys.filter_map(|key| Some((key.into(), self.get(key)?.clone())));
                Cow::Owned(Json::Map(entries.collect()))
            }
        }
    }
}
