//! Compiles the calls that bind variables, or that may leave an argument unevaluated.

use cel::IdedExpr;
use cel::common::ast::operators::{
    CONDITIONAL, INDEX, LOGICAL_AND, LOGICAL_OR, OPT_INDEX, OPT_SELECT,
};
use cel::common::ast::{CallExpr, Expr, LiteralValue};

use super::compile::{Compiler, dotted_name, expect};
use super::kind::Kind;
use super::tree::{Access, Fold, Loop, Node, Select};

/// Each comprehension: its name, its variables, whether it has a filter, and what it makes.
const LOOPS: [(&str, usize, bool, Fold); 18] = [
    ("all", 1, false, Fold::All),
    ("all", 2, false, Fold::All),
    ("exists", 1, false, Fold::Exists),
    ("exists", 2, false, Fold::Exists),
    ("exists_one", 1, false, Fold::ExistsOne),
    ("exists_one", 2, false, Fold::ExistsOne),
    ("existsOne", 1, false, Fold::ExistsOne),
    ("existsOne", 2, false, Fold::ExistsOne),
    ("filter", 1, false, Fold::Filter),
    ("map", 1, false, Fold::List),
    ("map", 1, true, Fold::List),
    ("sortBy", 1, false, Fold::SortBy),
    ("transformList", 2, false, Fold::List),
    ("transformList", 2, true, Fold::List),
    ("transformMap", 2, false, Fold::Map),
    ("transformMap", 2, true, Fold::Map),
    ("transformMapEntry", 2, false, Fold::MapEntries),
    ("transformMapEntry", 2, true, Fold::MapEntries),
];

const OTHERS: [&str; 6] = ["cel.bind", "has", "optFlatMap", "optMap", "or", "orValue"];

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    LOOPS.iter().map(|it| it.0).chain(OTHERS)
}

impl<'s> Compiler<'s> {
    /// None if it is a call of an ordinary function.
    pub(super) fn special_form(&mut self, call: &'s CallExpr) -> Result<Option<Node>, String> {
        let name = call.func_name.as_str();
        Ok(Some(match (name, call.target.as_deref(), call.args.as_slice()) {
            (LOGICAL_AND | LOGICAL_OR, None, [a, b]) => {
                let taker = format!("`{}`", name.trim_matches('_'));
                let mut operand = |it| expect(self.compile(it), Kind::Bool, &taker);
                Node::Logic(name == LOGICAL_OR, Box::new([operand(a)?, operand(b)?]))
            }
            (CONDITIONAL, None, [test, a, b]) => {
                let test = expect(self.compile(test), Kind::Bool, "`?`")?;
                Node::Conditional(Box::new([test, self.compile(a), self.compile(b)]))
            }
            (INDEX | OPT_INDEX, None, [operand, key]) => {
                let (operand, key) = (self.compile(operand), self.compile(key));
                let access = if name == INDEX { Access::Required } else { Access::Optional };
                Node::Select(Box::new(Select { operand, key, unescaped: None, access }))
            }
            (OPT_SELECT, None, [operand, field]) => match &field.expr {
                Expr::Literal(LiteralValue::String(it)) => {
                    self.field(operand, it.inner(), Access::Optional)?
                }
                _ => return Err("`.?` takes the name of a field".into()),
            },
            ("has", None, [argument]) => match &argument.expr {
                Expr::Select(it) => self.field(&it.operand, &it.field, Access::Test)?,
                _ => {
                    return Err(
                        "`has` takes a field, as in `has(a.b)`; for a key write `'b' in a`".into(),
                    );
                }
            },
            ("or", Some(a), [b]) => Node::Or(Box::new([self.compile(a), self.compile(b)])),
            ("orValue", Some(a), [b]) => {
                Node::OrValue(Box::new([self.compile(a), self.compile(b)]))
            }
            ("bind", Some(namespace), arguments)
                if dotted_name(namespace).is_some_and(|it| it == "cel") =>
            {
                let [variable, value, body] = arguments else {
                    return Err("`cel.bind` takes a name, a value and an expression".into());
                };
                let variable = identifier(variable, "cel.bind")?;
                Node::Bind(Box::new([self.compile(value), self.with(&[variable], body)]))
            }
            ("optMap" | "optFlatMap", Some(target), [variable, body]) => {
                let target = expect(self.compile(target), Kind::Optional, &format!("`{name}`"))?;
                let mut body = self.with(&[identifier(variable, name)?], body);
                if name == "optMap" {
                    body = self.apply("optional.of", false, vec![body])?;
                }
                Node::BindPresent(Box::new([target, body]))
            }
            (_, target, arguments) if names().any(|it| it == name) => {
                let fits = |it: &&(&str, usize, bool, Fold)| {
                    it.0 == name && it.1 + usize::from(it.2) + 1 == arguments.len()
                };
                let (Some(range), Some(&(_, count, _, fold))) = (target, LOOPS.iter().find(fits))
                else {
                    return Err(format!("`{name}` has the wrong number of arguments"));
                };
                self.comprehension(name, fold, range, arguments.split_at(count))?
            }
            _ => return Ok(None),
        }))
    }

    fn comprehension(
        &mut self,
        name: &str,
        fold: Fold,
        range: &'s IdedExpr,
        (variables, rest): (&'s [IdedExpr], &'s [IdedExpr]),
    ) -> Result<Node, String> {
        let range = self.compile(range);
        if !matches!(range.kind(), Kind::Dyn | Kind::List | Kind::Map) {
            return Err(format!("`{name}` takes a list or a map, not {}", range.kind()));
        }
        let variables = variables.iter().map(|it| identifier(it, name));
        let variables: Vec<_> = variables.collect::<Result<_, _>>()?;
        if matches!(variables[..], [a, b] if a == b) {
            return Err(format!("the two variables of `{name}` have one name"));
        }
        let wanted = match fold {
            Fold::All | Fold::Exists | Fold::ExistsOne | Fold::Filter => Kind::Bool,
            Fold::MapEntries => Kind::Map,
            Fold::SortBy | Fold::List | Fold::Map => Kind::Dyn,
        };
        let mut part = |it, wanted| expect(self.with(&variables, it), wanted, &format!("`{name}`"));
        let filter = (rest.len() == 2).then(|| part(&rest[0], Kind::Bool)).transpose()?;
        let body = part(&rest[rest.len() - 1], wanted)?;
        Ok(Node::Loop(Box::new(Loop { fold, range, pairs: variables.len() == 2, filter, body })))
    }
}

fn identifier<'s>(syntax: &'s IdedExpr, taker: &str) -> Result<&'s str, String> {
    match &syntax.expr {
        Expr::Ident(name) => Ok(name),
        _ => Err(format!("`{taker}` takes the name of a variable first")),
    }
}
