//! Finds at compile time what would fail on every object.
//!
//! A `where` that fails is true, so a misspelt name would otherwise pass for a working rule.

use std::sync::Arc;

use cel::common::ast::{CallExpr, Expr, LiteralValue};
use cel::{Context, ExecutionError, IdedExpr};

use super::{ENV, children};

/// How deep the tree may be once its macros are expanded.
const MAX_DEPTH: usize = 128;

/// Names that qualify a function or a type, as in `optional.of`.
const NAMESPACES: [&str; 3] = ["google", "optional", "strings"];

pub(super) fn check(tree: &mut IdedExpr, variables: &[&str]) -> Result<(), String> {
    visit(tree, &mut variables.iter().map(|&it| it.into()).collect(), 1)
}

fn visit(node: &mut IdedExpr, variables: &mut Vec<String>, depth: usize) -> Result<(), String> {
    if depth > MAX_DEPTH {
        return Err(format!("the expression is more than {MAX_DEPTH} operations deep"));
    }
    let outer = variables.len();
    match &node.expr {
        Expr::Ident(name) if !variables.contains(name) && !is_predeclared(name) => {
            let known = variables.join("`, `");
            return Err(format!("unknown variable `{name}`; this expression sees `{known}`"));
        }
        Expr::Call(call) if !is_declared(call) => {
            return Err(format!("unknown function `{}`", call.func_name));
        }
        Expr::Struct(it) => return Err(format!("unknown message type `{}`", it.type_name)),
        // The interpreter panics on this.
        Expr::Unspecified => return Err("the expression is incomplete".into()),
        Expr::Comprehension(it) => {
            variables.extend([it.iter_var.clone(), it.accu_var.clone()]);
            variables.extend(it.iter_var2.clone());
        }
        _ => {}
    }
    for child in children(node) {
        visit(child, variables, depth + 1)?;
    }
    variables.truncate(outer);
    Ok(())
}

fn is_predeclared(name: &str) -> bool {
    NAMESPACES.contains(&name) || resolves(Expr::Ident(name.into()))
}

/// The environment does not list its functions, but a call without arguments shows whether the
/// name is known.
fn is_declared(call: &CallExpr) -> bool {
    let is_operator = !call.func_name.starts_with(char::is_alphabetic);
    let target = call.target.as_ref().map(|target| match &target.expr {
        Expr::Ident(name) if NAMESPACES.contains(&name.as_str()) => target.clone(),
        _ => Box::new(IdedExpr { id: 0, expr: Expr::Literal(LiteralValue::Null) }),
    });
    is_operator
        || resolves(Expr::Call(CallExpr {
            func_name: call.func_name.clone(),
            target,
            args: vec![],
        }))
}

fn resolves(expr: Expr) -> bool {
    let result = Context::with_env(Arc::clone(&ENV)).resolve(&IdedExpr { id: 0, expr });
    !matches!(result, Err(ExecutionError::UndeclaredReference(_)))
}
