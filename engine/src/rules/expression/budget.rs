//! Bounds what one evaluation may build.
//!
//! The interpreter has no budget. So whatever goes into a list, a map or a `+`, and whatever a
//! function returns, is passed through a function of ours that weighs it. The few functions whose
//! result can dwarf their arguments are charged before they run.

use std::cell::Cell;
use std::sync::Arc;

use cel::common::ast::operators::ADD;
use cel::common::ast::{CallExpr, Expr, LiteralValue};
use cel::common::types::{CelBytes, CelList, CelMap, CelOptional, CelString, DYN_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{Context, DeclarationError, Env, ExecutionError, IdedExpr, Value};

use super::{ENV, children};

/// How many bytes one evaluation may build in all.
const MAX_BYTES: usize = 64 << 20;

/// What an item of a list or a map takes, apart from its content.
const ITEM: usize = 48;
/// More than any number takes when `format` writes it.
const NUMBER: usize = 512;

const EXPANDING: [&str; 4] = ["format", "join", "replace", "split"];
/// The longest of those calls, with its name and its target.
const MAX_ARGUMENTS: usize = 5;
/// These return one of their arguments.
const CHOOSING: [&str; 3] = ["or", "orValue", "value"];

// No source can spell these names.
const WEIGH: &str = "@weigh";
const EXPAND: &str = "@expand";

thread_local! {
    /// What this thread's evaluation has built. A CEL function is a plain `fn` with no state.
    static BYTES: Cell<usize> = const { Cell::new(0) };
}

pub(super) fn extension(env: &mut Env) -> Result<(), DeclarationError> {
    env.add_overload(WEIGH, WEIGH, vec![DYN_TYPE], weigh)?;
    (2..=MAX_ARGUMENTS).try_for_each(|count| {
        let types = (0..count).map(|_| DYN_TYPE).collect();
        env.add_overload(EXPAND, &format!("{EXPAND}{count}"), types, expand)
    })
}

/// Puts every value that the tree builds on the budget.
pub(super) fn guard(node: &mut IdedExpr) {
    children(node).into_iter().for_each(guard);
    match &mut node.expr {
        Expr::List(_) | Expr::Map(_) => children(node).into_iter().for_each(put_on_scales),
        // The interpreter appends in place only in a loop with a literal condition and a bare
        // `accumulator + [item]`. Other loops go on past an error, unless it is in the condition.
        Expr::Comprehension(it) if !matches!(it.loop_cond.expr, Expr::Literal(_)) => {
            put_on_scales(&mut it.loop_cond);
        }
        Expr::Call(call) if call.func_name == ADD && !is_accumulator(&call.args[0]) => {
            call.args.iter_mut().for_each(put_on_scales);
        }
        Expr::Call(call) if is_expanding(call) => {
            let name = std::mem::replace(&mut call.func_name, EXPAND.into());
            let name = expression(Expr::Literal(LiteralValue::String(name.into())));
            let target = call.target.take().map(|target| *target);
            call.args.splice(..0, std::iter::once(name).chain(target));
        }
        Expr::Call(call)
            if call.func_name.starts_with(char::is_alphabetic)
                && !CHOOSING.contains(&call.func_name.as_str()) =>
        {
            put_on_scales(node);
        }
        _ => {}
    }
}

/// Runs one evaluation. Running out fails it even where `||` or `exists` would hide an error.
pub(super) fn within<T>(evaluate: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    BYTES.set(0);
    let result = evaluate();
    if BYTES.get() > MAX_BYTES {
        let limit = MAX_BYTES >> 20;
        return Err(format!("the expression builds more than {limit} MiB of text, lists and maps"));
    }
    result
}

fn is_accumulator(node: &IdedExpr) -> bool {
    matches!(&node.expr, Expr::Ident(name) if name.starts_with('@'))
}

fn is_expanding(call: &CallExpr) -> bool {
    EXPANDING.contains(&call.func_name.as_str())
        && call.target.is_some()
        && call.args.len() + 2 <= MAX_ARGUMENTS
}

fn expression(expr: Expr) -> IdedExpr {
    IdedExpr { id: 0, expr }
}

fn put_on_scales(node: &mut IdedExpr) {
    let args = vec![std::mem::take(node)];
    node.expr = Expr::Call(CallExpr { func_name: WEIGH.into(), target: None, args });
}

fn charge(bytes: usize) -> Result<(), ExecutionError> {
    BYTES.set(BYTES.get().saturating_add(bytes));
    match BYTES.get() > MAX_BYTES {
        true => Err(ExecutionError::function_error(WEIGH, "out of memory")),
        false => Ok(()),
    }
}

fn weigh<'b, 'v>(mut args: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let value = args.pop().ok_or(ExecutionError::MissingArgumentOrTarget)?;
    charge(weight(value.as_ref())).map(|()| value)
}

/// Borrowed text counts too, since a result is copied in the end.
fn weight<'v>(value: &(dyn Val + 'v)) -> usize {
    if let Some(text) = value.downcast_ref::<CelString>() {
        text.inner().len()
    } else if let Some(list) = value.downcast_ref::<CelList>() {
        list.iter().map(|item| ITEM + weight(item.as_ref())).sum()
    } else if let Some(map) = value.downcast_ref::<CelMap>() {
        map.inner().iter().map(|(key, it)| ITEM + weight(key.inner()) + weight(it.as_ref())).sum()
    } else if let Some(optional) = value.downcast_ref::<CelOptional>() {
        optional.inner().map_or(0, weight)
    } else {
        value.downcast_ref::<CelBytes>().map_or(0, |bytes| bytes.inner().len())
    }
}

/// Takes a method's name, its target and its arguments, and calls it if its result will fit.
fn expand<'b, 'v>(args: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let text = |at: usize| {
        let text = args.get(at).and_then(|it| it.downcast_ref::<CelString>());
        text.map_or("", |it| it.inner())
    };
    let found = || text(1).matches(text(2)).count();
    let items = || args[1].downcast_ref::<CelList>().map_or(0, |list| list.inner().len());
    let func_name = text(0).to_owned();
    charge(args.iter().map(|it| weight(it.as_ref())).sum())?;
    charge(match text(0) {
        "format" => text(1).matches('%').count().saturating_mul(NUMBER),
        "join" => items().saturating_mul(text(2).len()),
        "replace" => found().saturating_mul(text(3).len()),
        _ => found().saturating_mul(ITEM),
    })?;

    let mut context = Context::with_env(Arc::clone(&ENV));
    let mut operands = args.into_iter().skip(1).zip(["a", "b", "c", "d"]).map(|(value, name)| {
        context.add_variable_as_val(name, value.into_owned());
        expression(Expr::Ident(name.into()))
    });
    let target = operands.next().map(Box::new);
    let call = expression(Expr::Call(CallExpr { func_name, target, args: operands.collect() }));
    Ok(CowVal::Owned(Value::resolve_val(&call, &context)?.into_owned()))
}
