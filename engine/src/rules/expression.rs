//! CEL expressions.
//!
//! An expression's result depends on nothing but its variables, since digests of results are stored
//! and compared.

mod budget;
mod check;
mod convert;
mod loops;
mod reads;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::{Arc, LazyLock};

use cel::common::ast::{EntryExpr, Expr};
use cel::{Context, Env, IdedExpr, ParseErrors, Value};

use self::reads::Reads;
use crate::document::json::Json;
use crate::document::object::mask_digests;
use crate::rules::path::Path;

/// The longest source, in bytes.
const MAX_LENGTH: usize = 8192;

/// How deep brackets may nest, and how long a chain of operators or fields may be.
const MAX_NESTING: u16 = 64;

/// The parser and the interpreter recurse, with frames that are huge until optimised. Each gets
/// a stack of its own when the caller's is too small for these, in bytes.
const PARSER_STACK: usize = if cfg!(debug_assertions) { 256 << 20 } else { 32 << 20 };
const STACK_PER_LEVEL: usize = if cfg!(debug_assertions) { 128 << 10 } else { 12 << 10 };
const STACK_FOR_VALUES: usize = if cfg!(debug_assertions) { 512 << 10 } else { 256 << 10 };

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib();
    env.add_extension(cel::extensions::strings).expect("the strings extension is added once");
    env.add_extension(loops::extension).expect("no other function has this name");
    env.add_extension(budget::extension).expect("no other function has these names");
    Arc::new(env)
});

/// A compiled expression.
pub(crate) struct Expression {
    source: Box<str>,
    tree: IdedExpr,
    /// Each variable, and what is read of it.
    variables: Vec<(&'static str, Reads)>,
    /// The stack that an evaluation may need, in bytes.
    stack: usize,
}

impl Expression {
    /// Compiles an expression over `self` and `cluster`.
    pub(crate) fn compile(source: &str) -> Result<Self, String> {
        Self::compile_with(source, &["self", "cluster"])
    }

    /// Refuses bad syntax, unknown variables and functions, and what is too long or too deep.
    pub(crate) fn compile_with(source: &str, variables: &[&'static str]) -> Result<Self, String> {
        if source.trim().is_empty() {
            return Err("the expression is empty".into());
        }
        if source.len() > MAX_LENGTH {
            return Err(format!("the expression is longer than {MAX_LENGTH} bytes"));
        }
        stacker::grow(PARSER_STACK, || {
            let parser = ENV.parser().max_recursion_depth(MAX_NESTING);
            let mut tree = parser.parse(source).map_err(syntax_error)?;
            check::check(&mut tree, variables)?;
            let variables = variables.iter().map(|&it| (it, Reads::of(&mut tree, it))).collect();
            budget::guard(&mut tree);
            loops::guard(&mut tree);
            let stack = STACK_FOR_VALUES + depth(&mut tree) * STACK_PER_LEVEL;
            Ok(Self { source: source.into(), tree, variables, stack })
        })
    }

    /// All that it can see of `self` is at or below these.
    pub(crate) fn paths(&self) -> Vec<Path> {
        self.paths_of("self")
    }

    /// All that it can see of `variable` is at or below these. None means that it is not used.
    pub(crate) fn paths_of(&self, variable: &str) -> Vec<Path> {
        let leaves = self.reads(variable).map(Reads::leaves).unwrap_or_default();
        leaves.iter().map(|keys| Path::of_keys(keys)).collect()
    }

    /// The part of `value` that it can see as `variable`, which gives the same results as the whole.
    #[allow(dead_code)]
    pub(crate) fn project(&self, variable: &str, value: &Json) -> Json<'static> {
        self.reads(variable).map_or(Json::Null, |reads| reads.project(value))
    }

    fn reads(&self, variable: &str) -> Option<&Reads> {
        self.variables.iter().find(|(name, _)| *name == variable).map(|(_, reads)| reads)
    }

    /// Evaluates it with `object` as `self`. An empty optional gives `Null`.
    pub(crate) fn evaluate(&self, object: &Json, cluster: &str) -> Result<Json<'static>, String> {
        self.evaluate_with(&[object, &Json::Text(cluster.into())])
    }

    /// Takes a value for each variable, in the order that [`Self::compile_with`] was given.
    pub(crate) fn evaluate_with(&self, values: &[&Json]) -> Result<Json<'static>, String> {
        stacker::maybe_grow(self.stack, self.stack, || {
            let mut context = Context::with_env(Arc::clone(&ENV));
            for ((name, reads), value) in self.variables.iter().zip(values) {
                context.add_variable_as_val(*name, convert::to_cel(value, reads));
            }
            let evaluate = || loops::with_budget(|| Value::resolve_val(&self.tree, &context));
            let result = budget::within(evaluate)?;
            let result = result.map_err(|error| mask_digests(&convert::describe(error)));
            convert::from_cel(result?.as_ref())
        })
    }
}

impl fmt::Debug for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Expression").field(&self.source).finish()
    }
}

/// Only the first error: the others follow from it.
fn syntax_error(errors: ParseErrors) -> String {
    let Some(first) = errors.errors.first() else { return "invalid syntax".into() };
    if first.msg.contains("Recursion limit") {
        return format!("the expression is more than {MAX_NESTING} operations deep");
    }
    let message = first.msg.split(" expecting {").next().unwrap_or_default();
    match first.pos {
        (1, column) => format!("{message} (column {column} of the expression)"),
        (line @ 2.., column) => format!("{message} (line {line}:{column} of the expression)"),
        _ => message.into(),
    }
}

fn depth(node: &mut IdedExpr) -> usize {
    1 + children(node).into_iter().map(depth).max().unwrap_or(0)
}

/// The expressions directly below `node`.
fn children(node: &mut IdedExpr) -> Vec<&mut IdedExpr> {
    match &mut node.expr {
        Expr::Call(call) => call.target.as_deref_mut().into_iter().chain(&mut call.args).collect(),
        Expr::Comprehension(it) => {
            let it = &mut **it;
            vec![
                &mut it.iter_range,
                &mut it.accu_init,
                &mut it.loop_cond,
                &mut it.loop_step,
                &mut it.result,
            ]
        }
        Expr::List(list) => list.elements.iter_mut().collect(),
        Expr::Map(map) => (map.entries.iter_mut())
            .flat_map(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => vec![&mut entry.key, &mut entry.value],
                EntryExpr::StructField(field) => vec![&mut field.value],
            })
            .collect(),
        Expr::Select(select) => vec![&mut select.operand],
        Expr::Ident(_) | Expr::Literal(_) | Expr::Struct(_) | Expr::Unspecified => Vec::new(),
    }
}
