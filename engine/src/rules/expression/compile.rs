//! Resolves names, and finds what would fail on every object.
//!
//! A `where` that fails is true, so a misspelt name would otherwise pass for a working rule.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue};

use super::budget::Budget;
use super::kind::Kind;
use super::library::{self, Pattern};
use super::tree::{Access, Element, Node, Select};
use super::value::{Outcome, Value};

/// How deep the tree may be.
const MAX_DEPTH: usize = 128;

/// How many bytes of compiled patterns an expression holds. A few bytes of source can compile to
/// megabytes, so the others are left to the threads' bounded caches.
const ROOM_FOR_PATTERNS: usize = 256 << 10;

/// A call of one of these on literals is made once, and a bad literal is refused.
const PARSERS: [&str; 7] = ["cidr", "duration", "ip", "quantity", "semver", "timestamp", "url"];

/// The names that a CRD's rule writes as `__name__`.
const RESERVED: &str = "as break const continue else false for function if import in let loop \
                        namespace null package return true var void while";
const ESCAPES: [(&str, &str); 4] =
    [("__dash__", "-"), ("__dot__", "."), ("__slash__", "/"), ("__underscores__", "__")];

pub(super) struct Compiler<'s> {
    /// The variables in scope, outermost first.
    scope: Vec<&'s str>,
    depth: usize,
    /// For making the constants.
    budget: Budget,
    /// What is left of [`ROOM_FOR_PATTERNS`].
    room: usize,
    /// The first mistake.
    pub(super) mistake: Option<String>,
}

impl<'s> Compiler<'s> {
    pub(super) fn new(variables: &[&'s str]) -> Self {
        Self {
            scope: variables.to_vec(),
            depth: 0,
            budget: Budget::default(),
            room: ROOM_FOR_PATTERNS,
            mistake: None,
        }
    }

    /// A part that has a mistake becomes one that fails.
    pub(super) fn compile(&mut self, syntax: &'s IdedExpr) -> Node {
        self.depth += 1;
        let node = match self.depth > MAX_DEPTH {
            true => Err(format!("the expression is more than {MAX_DEPTH} operations deep")),
            false => self.node(syntax),
        };
        self.depth -= 1;
        node.unwrap_or_else(|cause| {
            self.mistake.get_or_insert_with(|| cause.clone());
            Node::Failure(cause)
        })
    }

    /// Compiles what also sees these variables.
    pub(super) fn with(&mut self, names: &[&'s str], syntax: &'s IdedExpr) -> Node {
        self.scope.extend(names);
        let node = self.compile(syntax);
        self.scope.truncate(self.scope.len() - names.len());
        node
    }

    fn node(&mut self, syntax: &'s IdedExpr) -> Result<Node, String> {
        if let Some(kind) = self.type_named(syntax) {
            return Ok(Node::Constant(Value::Type(kind)));
        }
        match &syntax.expr {
            Expr::Literal(literal) => self.literal(literal).map(Node::Constant),
            Expr::Ident(name) => {
                let slot = self.scope.iter().rposition(|it| it == name);
                slot.map(Node::Variable).ok_or_else(|| self.unknown_variable(name))
            }
            Expr::Select(it) => self.field(&it.operand, &it.field, Access::Required),
            Expr::Call(call) => self.special_form(call)?.map_or_else(|| self.call(call), Ok),
            Expr::List(list) => {
                let elements = (list.elements.iter().enumerate())
                    .map(|(index, it)| self.element(it, list.optional_indices.contains(&index)));
                let elements: Vec<_> = elements.collect::<Result<_, _>>()?;
                let constants = (elements.iter())
                    .map(|it| it.value.constant().filter(|_| !it.optional).cloned());
                match constants.collect::<Option<Vec<_>>>() {
                    Some(all) => {
                        Value::list(all.into_iter().map(Ok), &self.budget).map(Node::Constant)
                    }
                    None => Ok(Node::List(elements)),
                }
            }
            Expr::Map(map) => {
                let entries = map.entries.iter().map(|entry| match &entry.expr {
                    EntryExpr::MapEntry(it) => {
                        Ok((self.compile(&it.key), self.element(&it.value, it.optional)?))
                    }
                    EntryExpr::StructField(it) => Err(format!("unknown field `{}`", it.field)),
                });
                entries.collect::<Result<_, _>>().map(Node::Map)
            }
            Expr::Struct(it) => Err(format!("unknown message type `{}`", it.type_name)),
            Expr::Comprehension(_) | Expr::Unspecified => {
                Err("the expression is incomplete".into())
            }
        }
    }

    fn literal(&self, literal: &LiteralValue) -> Outcome<'static> {
        Ok(match literal {
            LiteralValue::Null => Value::Null,
            LiteralValue::Boolean(it) => Value::Bool(*it.inner()),
            LiteralValue::Int(it) => Value::Int(*it.inner()),
            LiteralValue::UInt(it) => Value::Uint(*it.inner()),
            LiteralValue::Double(it) => Value::Double(*it.inner()),
            LiteralValue::String(it) => Value::string(it.inner(), &self.budget)?,
            LiteralValue::Bytes(it) => Value::Bytes(it.inner().into()),
        })
    }

    fn type_named(&self, syntax: &IdedExpr) -> Option<Kind> {
        let name = dotted_name(syntax)?;
        Kind::of_identifier(&name).filter(|_| !self.scope.contains(&name.as_str()))
    }

    fn unknown_variable(&self, name: &str) -> String {
        let hint = match name {
            "oldSelf" | "oldObject" => ", and never an earlier version of an object",
            "variables" => "; `cel.bind(name, value, expression)` names a value",
            "object" if self.scope.contains(&"self") => "; the object is `self`",
            _ => "",
        };
        let known = self.scope.join("`, `");
        format!("unknown variable `{name}`; this expression sees `{known}`{hint}")
    }

    fn element(&mut self, syntax: &'s IdedExpr, optional: bool) -> Result<Element, String> {
        let wanted = if optional { Kind::Optional } else { Kind::Dyn };
        Ok(Element { value: expect(self.compile(syntax), wanted, "`?`")?, optional })
    }

    pub(super) fn field(
        &mut self,
        operand: &'s IdedExpr,
        name: &str,
        access: Access,
    ) -> Result<Node, String> {
        let operand = self.compile(operand);
        let kind = operand.kind();
        if access == Access::Required && !matches!(kind, Kind::Dyn | Kind::Map | Kind::Optional) {
            return Err(format!("{kind} has no field `{name}`"));
        }
        let key = Node::Constant(Value::string(name, &self.budget)?);
        Ok(Node::Select(Box::new(Select { operand, key, unescaped: unescape(name), access })))
    }

    fn call(&mut self, call: &'s CallExpr) -> Result<Node, String> {
        let namespace = call.target.as_deref().and_then(dotted_name);
        let in_format = namespace.as_deref() == Some("format") && !self.scope.contains(&"format");
        if in_format || call.func_name == "validate" {
            return Err("Kubernetes' `format` library is not available; use `matches`".into());
        }
        let qualified = namespace.as_ref().map(|it| format!("{it}.{}", call.func_name));
        let (name, target) = match &qualified {
            Some(name) if library::has(name) => (name, None),
            _ => (&call.func_name, call.target.as_deref()),
        };
        if !library::has(name) {
            // In `math.abs(x)` the target is no variable, but a part of the name.
            let is_prefix = |it: &String| !it.contains('.') && !self.scope.contains(&it.as_str());
            let whole = qualified.as_ref().filter(|_| namespace.as_ref().is_some_and(is_prefix));
            return Err(library::unknown(whole.unwrap_or(name)));
        }
        let arguments = target.into_iter().chain(&call.args).map(|it| self.compile(it));
        let arguments = arguments.collect();
        self.apply(name, target.is_some(), arguments)
    }

    /// A call of a function, or of a method on the first argument.
    pub(super) fn apply(
        &mut self,
        name: &str,
        method: bool,
        mut arguments: Vec<Node>,
    ) -> Result<Node, String> {
        let kinds: Vec<_> = arguments.iter().map(Node::kind).collect();
        let overloads = library::overloads(name, method, &kinds)?;
        for (argument, kind) in arguments.iter_mut().zip(&overloads[0].parameters) {
            if let (Kind::Pattern, Some(source)) = (kind, argument.text()) {
                let pattern = Pattern::get(source, &self.budget)?;
                if let Some(room) = self.room.checked_sub(pattern.size) {
                    (*argument, self.room) = (Node::Constant(Value::Pattern(pattern)), room);
                }
            }
        }
        if let ("format", Some(template)) = (name, arguments.first().and_then(Node::text)) {
            library::check_template(template)?;
        }
        let constants: Option<Vec<_>> = arguments.iter().map(|it| it.constant().cloned()).collect();
        match constants.filter(|_| PARSERS.contains(&name)) {
            Some(values) => library::call(&overloads, &values, &self.budget).map(Node::Constant),
            None => Ok(Node::Call(overloads, arguments)),
        }
    }
}

/// Refuses a node that cannot give the kind that `taker` needs.
pub(super) fn expect(node: Node, wanted: Kind, taker: &str) -> Result<Node, String> {
    match node.kind() {
        kind if wanted.admits(kind) => Ok(node),
        kind => Err(format!("{taker} takes {wanted}, not {kind}")),
    }
}

/// `a.b.c`, if that is all there is to it.
pub(super) fn dotted_name(syntax: &IdedExpr) -> Option<String> {
    match &syntax.expr {
        Expr::Ident(name) => Some(name.clone()),
        Expr::Select(it) => Some(format!("{}.{}", dotted_name(&it.operand)?, it.field)),
        _ => None,
    }
}

/// The property that a CRD's rule means by `field`, if that is another name.
fn unescape(field: &str) -> Option<String> {
    let word = field.strip_prefix("__").and_then(|it| it.strip_suffix("__"));
    if let Some(word) = word.filter(|word| RESERVED.split(' ').any(|it| it == *word)) {
        return Some(word.into());
    }
    let (at, (escape, plain)) =
        ESCAPES.iter().filter_map(|it| Some((field.find(it.0)?, it))).min()?;
    let rest = &field[at + escape.len()..];
    Some([&field[..at], plain, unescape(rest).as_deref().unwrap_or(rest)].concat())
}
