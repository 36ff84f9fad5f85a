//! Which fields of `self` an expression can see. Converting only those is most of its speed.

use cel::IdedExpr;
use cel::common::ast::operators::{INDEX, OPT_INDEX, OPT_SELECT};
use cel::common::ast::{Expr, LiteralValue};

use super::children;
use crate::document::json::Json;

/// The part of a value that is read.
#[derive(Debug)]
pub(super) enum Reads {
    All,
    /// Of a map, only these fields. With none, only its presence matters.
    Fields(Vec<(String, Reads)>),
}

impl Reads {
    pub(super) fn of(tree: &mut IdedExpr, variable: &str) -> Self {
        let mut reads = Self::Fields(Vec::new());
        reads.gather(tree, variable);
        reads
    }

    /// The keys that lead to each value that is read, or whose presence is.
    pub(super) fn leaves(&self) -> Vec<Vec<&str>> {
        let Self::Fields(fields) = self else { return vec![Vec::new()] };
        let mut leaves = Vec::new();
        for (key, reads) in fields {
            let below = Some(reads.leaves()).filter(|below| !below.is_empty());
            for rest in below.unwrap_or_else(|| vec![Vec::new()]) {
                leaves.push([&[key.as_str()], &rest[..]].concat());
            }
        }
        leaves
    }

    pub(super) fn project(&self, value: &Json) -> Json<'static> {
        let (Self::Fields(fields), Json::Map(_)) = (self, value) else {
            return value.clone().into_owned();
        };
        let entries = (fields.iter())
            .filter_map(|(key, reads)| Some((key.clone().into(), reads.project(value.get(key)?))));
        Json::map(entries.collect())
    }

    fn gather(&mut self, node: &mut IdedExpr, variable: &str) {
        if let Expr::Select(select) = &node.expr
            && select.test
            && let Some(operand) = self.follow(&select.operand, variable)
        {
            operand.field(&select.field);
        } else if let Some(value) = self.follow(node, variable) {
            *value = Self::All;
        } else {
            children(node).into_iter().for_each(|child| self.gather(child, variable));
        }
    }

    /// Where `node` leads, if it is `self` or a chain of fixed fields from it.
    fn follow(&mut self, node: &IdedExpr, variable: &str) -> Option<&mut Self> {
        let (operand, field) = match &node.expr {
            Expr::Ident(name) => return (name == variable).then_some(self),
            Expr::Select(select) if !select.test => (&*select.operand, select.field.as_str()),
            Expr::Call(call) if [INDEX, OPT_INDEX, OPT_SELECT].contains(&&*call.func_name) => {
                let [operand, key] = call.args.as_slice() else { return None };
                let Expr::Literal(LiteralValue::String(field)) = &key.expr else { return None };
                (operand, field.inner())
            }
            _ => return None,
        };
        Some(self.follow(operand, variable)?.field(field))
    }

    fn field(&mut self, name: &str) -> &mut Self {
        let Self::Fields(fields) = self else { return self };
        let at = fields.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
            fields.push((name.into(), Self::Fields(Vec::new())));
            fields.len() - 1
        });
        &mut fields[at].1
    }
}
