//! An expression whose names are resolved.

use super::kind::Kind;
use super::library::Function;
use super::value::Value;

pub(super) enum Node {
    Constant(Value<'static>),
    /// In place of a mistake.
    Failure(String),
    /// By its place among those in scope, outermost first.
    Variable(usize),
    Select(Box<Select>),
    List(Vec<Element>),
    /// Keys and values.
    Map(Vec<(Node, Element)>),
    /// The overloads that may fit, and the arguments, a method's target first.
    Call(Vec<&'static Function>, Vec<Node>),
    /// `||` with true and `&&` with false: the value that decides, even beside an error.
    Logic(bool, Box<[Node; 2]>),
    Conditional(Box<[Node; 3]>),
    /// `or` on optionals.
    Or(Box<[Node; 2]>),
    OrValue(Box<[Node; 2]>),
    /// `cel.bind`: a new variable's value, and the expression that sees it.
    Bind(Box<[Node; 2]>),
    /// `optFlatMap`: an optional, and the expression that sees its value.
    BindPresent(Box<[Node; 2]>),
    Loop(Box<Loop>),
}

/// `a.b`, `a[b]`, their optional forms, and `has(a.b)`.
pub(super) struct Select {
    pub(super) operand: Node,
    pub(super) key: Node,
    /// The key to try next: the property that a CRD's rule would mean by this field.
    pub(super) unescaped: Option<String>,
    pub(super) access: Access,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Required,
    Optional,
    Test,
}

pub(super) struct Element {
    pub(super) value: Node,
    /// Written with `?`: an optional, which is left out if it is empty.
    pub(super) optional: bool,
}

/// A comprehension.
pub(super) struct Loop {
    pub(super) fold: Fold,
    pub(super) range: Node,
    /// It binds an index or a key, and a value. Otherwise only a list's item or a map's key.
    pub(super) pairs: bool,
    pub(super) filter: Option<Node>,
    pub(super) body: Node,
}

/// What a comprehension makes of its body's values.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fold {
    All,
    Exists,
    ExistsOne,
    Filter,
    SortBy,
    List,
    Map,
    MapEntries,
}

impl Node {
    /// What it gives if it does not fail, as far as that is known without evaluating it.
    pub(super) fn kind(&self) -> Kind {
        match self {
            Self::Constant(value) => value.kind(),
            Self::Select(select) if select.access == Access::Test => Kind::Bool,
            Self::Select(select) if select.access == Access::Optional => Kind::Optional,
            Self::Select(select) if select.operand.kind() == Kind::Optional => Kind::Optional,
            Self::List(_) => Kind::List,
            Self::Map(_) => Kind::Map,
            Self::Call(overloads, _) => {
                overloads.iter().map(|it| it.result).reduce(Kind::or).unwrap_or(Kind::Dyn)
            }
            Self::Logic(..) => Kind::Bool,
            Self::Conditional(parts) => parts[1].kind().or(parts[2].kind()),
            Self::Bind(parts) => parts[1].kind(),
            Self::Loop(it) => match it.fold {
                Fold::All | Fold::Exists | Fold::ExistsOne => Kind::Bool,
                Fold::Filter | Fold::SortBy | Fold::List => Kind::List,
                Fold::Map | Fold::MapEntries => Kind::Map,
            },
            _ => Kind::Dyn,
        }
    }

    pub(super) fn constant(&self) -> Option<&Value<'static>> {
        match self {
            Self::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// Its text, if it is a constant string.
    pub(super) fn text(&self) -> Option<&str> {
        match self.constant()? {
            Value::String(text) => Some(text),
            _ => None,
        }
    }
}
