//! The interpreter.

use smallvec::SmallVec;

use super::budget::Budget;
use super::kind::Kind;
use super::library::{self, to_text};
use super::tree::{Access, Element, Fold, Loop, Node, Select};
use super::value::{Outcome, Text, Value};
use crate::document::json::Json;

pub(super) struct Evaluation<'a, 'b> {
    /// Outermost first. A failed `cel.bind` fails only what uses its variable.
    variables: SmallVec<[Outcome<'a>; 8]>,
    budget: &'b Budget,
}

impl<'a, 'b> Evaluation<'a, 'b> {
    pub(super) fn new(values: &[&'a Json<'a>], budget: &'b Budget) -> Self {
        Self { variables: values.iter().map(|it| Ok(Value::of(it))).collect(), budget }
    }

    pub(super) fn evaluate(&mut self, node: &'a Node) -> Outcome<'a> {
        let budget = self.budget;
        budget.work(1)?;
        match node {
            // Borrowing spares the threads that share this tree a contended count.
            Node::Constant(Value::String(text)) => Ok(Value::String(Text::Borrowed(text))),
            Node::Constant(value) => Ok(value.clone()),
            Node::Failure(cause) => Err(cause.clone()),
            Node::Variable(slot) => match &self.variables[*slot] {
                Ok(value) => Ok(value.clone()),
                Err(cause) => budget.read(cause.len()).and_then(|()| Err(cause.clone())),
            },
            Node::Select(select) => self.select(select),
            Node::List(elements) => {
                Value::list(elements.iter().filter_map(|it| self.element(it).transpose()), budget)
            }
            Node::Map(entries) => {
                let mut present = Vec::with_capacity(entries.len());
                for (key, value) in entries {
                    let key = self.evaluate(key)?;
                    present.extend(self.element(value)?.map(|value| (key, value)));
                }
                Value::map(present, budget)
            }
            Node::Call(overloads, arguments) => {
                let mut values = SmallVec::<[_; 4]>::new();
                for argument in arguments {
                    values.push(self.evaluate(argument)?);
                }
                library::call(overloads, &values, budget)
            }
            Node::Logic(decisive, operands) => {
                decide(*decisive, operands.iter().map(|it| self.test(it)), budget)
            }
            Node::Conditional(parts) => {
                let branch = if self.test(&parts[0])? { &parts[1] } else { &parts[2] };
                self.evaluate(branch)
            }
            Node::Or(parts) | Node::OrValue(parts) => match self.evaluate(&parts[0])? {
                Value::Optional(None) => self.evaluate(&parts[1]),
                Value::Optional(Some(it)) if matches!(node, Node::OrValue(_)) => Ok((*it).clone()),
                other => Ok(other),
            },
            Node::Bind(parts) => {
                let value = self.evaluate(&parts[0]);
                self.with([value], |it| it.evaluate(&parts[1]))
            }
            Node::BindPresent(parts) => match present(self.evaluate(&parts[0])?)? {
                Some(value) => self.with([Ok(value)], |it| it.evaluate(&parts[1])),
                None => Ok(Value::Optional(None)),
            },
            Node::Loop(it) => self.comprehension(it),
        }
    }

    fn test(&mut self, node: &'a Node) -> Result<bool, String> {
        truth(&self.evaluate(node)?)
    }

    fn with<T>(
        &mut self,
        values: impl IntoIterator<Item = Outcome<'a>>,
        run: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.variables.len();
        self.variables.extend(values);
        let result = run(self);
        self.variables.truncate(outer);
        result
    }

    fn element(&mut self, element: &'a Element) -> Result<Option<Value<'a>>, String> {
        let value = self.evaluate(&element.value)?;
        if element.optional { present(value) } else { Ok(Some(value)) }
    }

    fn select(&mut self, select: &'a Select) -> Outcome<'a> {
        // After one optional step, all that follow are optional.
        let (operand, optional) = match self.evaluate(&select.operand)? {
            Value::Optional(None) if select.access == Access::Test => {
                return Ok(Value::Bool(false));
            }
            Value::Optional(None) => return Ok(Value::Optional(None)),
            Value::Optional(Some(it)) => ((*it).clone(), true),
            other => (other, select.access == Access::Optional),
        };
        let key = self.evaluate(&select.key)?;
        if !matches!(key.kind(), Kind::String | Kind::Int | Kind::Uint | Kind::Double | Kind::Bool)
        {
            return Err(format!("cannot index with {}", key.kind()));
        }
        self.budget.read(key.bytes().len())?;
        let found = match &operand {
            Value::Map(map) => map
                .get(&key)
                .or_else(|| map.get(&Value::String(Text::Borrowed(select.unescaped.as_deref()?)))),
            Value::List(list) => {
                let index =
                    key.whole().ok_or_else(|| format!("cannot index list with {}", key.kind()))?;
                usize::try_from(index).ok().filter(|it| *it < list.len()).map(|it| list.at(it))
            }
            _ => None,
        };
        match (found, operand) {
            (found, _) if select.access == Access::Test => Ok(Value::Bool(found.is_some())),
            (found, _) if optional => Ok(Value::optional(found)),
            (Some(value), _) => Ok(value),
            (None, Value::List(_)) => Err(format!("index out of bounds: {}", to_text(&key)?)),
            (None, _) => Err(format!("no such key: {}", to_text(&key)?)),
        }
    }

    fn comprehension(&mut self, it: &'a Loop) -> Outcome<'a> {
        let budget = self.budget;
        let range = self.evaluate(&it.range)?;
        let length = match &range {
            Value::List(list) => list.len(),
            Value::Map(map) => map.len(),
            other => return Err(other.unlike("a list or a map")),
        };
        // For each turn that passes the filter, its first variable and the body's value.
        let turns = (0..length).filter_map(|index| {
            let (first, second) = match &range {
                Value::List(list) if it.pairs => (Value::count(index), list.at(index)),
                Value::List(list) => (list.at(index), Value::Null),
                Value::Map(map) => map.at(index),
                _ => return None,
            };
            let variables = [first.clone(), second].into_iter().take(1 + usize::from(it.pairs));
            let turn = |this: &mut Self| {
                budget.turn()?;
                let passes = it.filter.as_ref().map_or(Ok(true), |filter| this.test(filter))?;
                passes.then(|| Ok((first, this.evaluate(&it.body)?))).transpose()
            };
            self.with(variables.map(Ok), turn).transpose()
        });
        fold(it.fold, turns, budget)
    }
}

fn fold<'a>(
    fold: Fold,
    mut turns: impl Iterator<Item = Result<(Value<'a>, Value<'a>), String>>,
    budget: &Budget,
) -> Outcome<'a> {
    match fold {
        Fold::All | Fold::Exists => {
            decide(fold == Fold::Exists, turns.map(|turn| truth(&turn?.1)), budget)
        }
        Fold::ExistsOne => {
            let count =
                turns.try_fold(0, |count, turn| truth(&turn?.1).map(|it| count + u32::from(it)));
            Ok(Value::Bool(count? == 1))
        }
        Fold::Filter => {
            let kept =
                turns.map(|turn| turn.and_then(|(item, it)| Ok(truth(&it)?.then_some(item))));
            Value::list(kept.filter_map(Result::transpose), budget)
        }
        Fold::SortBy => library::sort_by(turns.collect::<Result<_, _>>()?, budget),
        Fold::List => Value::list(turns.map(|turn| Ok(turn?.1)), budget),
        Fold::Map => Value::map(turns.collect::<Result<_, _>>()?, budget),
        Fold::MapEntries => {
            let mut entries = Vec::new();
            for turn in turns {
                let (_, value) = turn?;
                let Value::Map(map) = &value else { return Err(value.unlike("a map")) };
                budget.build_items(2 * map.len())?;
                entries.extend(map.iter());
            }
            let count = entries.len();
            match Value::map(entries, budget)? {
                Value::Map(map) if map.len() < count => Err("two entries have one key".into()),
                map => Ok(map),
            }
        }
    }
}

/// `decisive` if any test gives it, though others fail.
fn decide<'a>(
    decisive: bool,
    tests: impl Iterator<Item = Result<bool, String>>,
    budget: &Budget,
) -> Outcome<'a> {
    let mut failure = None;
    for test in tests {
        match test {
            Ok(it) if it == decisive => return Ok(Value::Bool(decisive)),
            Ok(_) => {}
            Err(cause) => {
                budget.check()?;
                failure.get_or_insert(cause);
            }
        }
    }
    failure.map_or(Ok(Value::Bool(!decisive)), Err)
}

fn truth(value: &Value) -> Result<bool, String> {
    match value {
        Value::Bool(it) => Ok(*it),
        other => Err(other.unlike("bool")),
    }
}

fn present(value: Value<'_>) -> Result<Option<Value<'_>>, String> {
    match value {
        Value::Optional(it) => Ok(it.as_deref().cloned()),
        other => Err(other.unlike("an optional")),
    }
}
