//! Makes comprehensions deterministic and bounded.
//!
//! The interpreter walks a map in the random order of its hash table, and has no budget. So each
//! comprehension's range is passed through a function of ours, which sorts a map's keys and
//! counts the turns.

use std::cell::Cell;

use cel::common::ast::{CallExpr, Expr};
use cel::common::types::{CelList, CelMap, DYN_TYPE};
use cel::common::value::CowVal;
use cel::{DeclarationError, Env, ExecutionError, IdedExpr};

use super::children;

/// How many items the comprehensions of one evaluation may range over in all.
const MAX_TURNS: usize = 250_000;

/// No source can spell this name.
const RANGE: &str = "@range";

thread_local! {
    /// The turns of this thread's evaluation. A CEL function is a plain `fn` and carries no state.
    static TURNS: Cell<usize> = const { Cell::new(0) };
}

pub(super) fn extension(env: &mut Env) -> Result<(), DeclarationError> {
    env.add_overload(RANGE, RANGE, vec![DYN_TYPE], range)
}

/// Guards every comprehension in the tree.
pub(super) fn guard(node: &mut IdedExpr) {
    children(node).into_iter().for_each(guard);
    let Expr::Comprehension(it) = &mut node.expr else { return };
    let args = vec![std::mem::take(&mut it.iter_range)];
    it.iter_range.expr = Expr::Call(CallExpr { func_name: RANGE.into(), target: None, args });
}

/// Runs one evaluation. Running out fails it even where `||` or `exists` would hide an error.
pub(super) fn with_budget<T>(evaluate: impl FnOnce() -> T) -> Result<T, String> {
    TURNS.set(0);
    let result = evaluate();
    if TURNS.get() > MAX_TURNS {
        return Err(format!("the expression loops over more than {MAX_TURNS} items"));
    }
    Ok(result)
}

fn range<'b, 'v>(mut args: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let range = args.pop().ok_or(ExecutionError::MissingArgumentOrTarget)?;
    let size = range.as_sizer().map_or(0, |sized| *sized.size().inner() as usize);
    TURNS.set(TURNS.get().saturating_add(size));
    if TURNS.get() > MAX_TURNS {
        return Err(ExecutionError::function_error(RANGE, "out of turns"));
    }
    let Some(map) = range.downcast_ref::<CelMap>() else { return Ok(range) };
    let mut keys: Vec<_> = map.keys().collect();
    keys.sort_unstable();
    let keys: Vec<_> = keys.into_iter().map(|key| key.inner().clone_as_boxed()).collect();
    Ok(CowVal::owned(CelList::from(keys)))
}
