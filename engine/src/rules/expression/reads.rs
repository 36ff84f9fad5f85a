//! Which parts of its variables an expression can see.
//!
//! Each node is traced to the places in the variables that its value may be, bare or in an
//! optional. A place that is only passed on or looked into is read no further than that. One that
//! goes anywhere else is read whole.

use cel::common::ast::operators::IN;

use super::tree::{Access, Fold, Loop, Node, Select};
use crate::document::json::Json;

/// Past these limits a value is read whole, which keeps the tracing cheap.
const MAX_PLACES: usize = 16;
const MAX_STEPS: usize = 32;

/// The part of a value that is read. Its presence and its type always are, and all of a scalar.
#[derive(Debug, Default)]
pub(super) struct Reads {
    all: bool,
    below: Vec<(Step, Reads)>,
}

#[derive(Clone, Debug, PartialEq)]
enum Step {
    Field(String),
    /// Each item, if it is a list.
    Items,
    /// Each key and its value, if it is a map.
    Entries,
}

/// A variable, and the way down from it.
type Place = (usize, Vec<Step>);

impl Reads {
    /// What `tree` reads of each of its `count` variables.
    pub(super) fn of(tree: &Node, count: usize) -> Vec<Self> {
        let mut tracer = Tracer {
            reads: (0..count).map(|_| Self::default()).collect(),
            scope: (0..count).map(|variable| vec![(variable, Vec::new())]).collect(),
        };
        tracer.consume(tree);
        tracer.reads
    }

    /// The keys that lead to each value that is read, or whose presence is.
    pub(super) fn leaves(&self) -> Vec<Vec<&str>> {
        let mut leaves = Vec::new();
        for (step, reads) in &self.below {
            let Step::Field(key) = step else { return vec![Vec::new()] };
            let below = Some(reads.leaves()).filter(|below| !below.is_empty());
            for rest in below.unwrap_or_else(|| vec![Vec::new()]) {
                leaves.push([&[key.as_str()], &rest[..]].concat());
            }
        }
        if self.all { vec![Vec::new()] } else { leaves }
    }

    fn step(&mut self, step: &Step) -> &mut Self {
        let at = self.below.iter().position(|(known, _)| known == step).unwrap_or_else(|| {
            self.below.push((step.clone(), Self::default()));
            self.below.len() - 1
        });
        &mut self.below[at].1
    }
}

/// The part of `value` that any of `readers` reads.
pub(super) fn project(readers: &[&Reads], value: &Json) -> Json<'static> {
    let below = |takes: &dyn Fn(&Step) -> bool, value| {
        let steps = readers.iter().flat_map(|it| &it.below);
        let readers: Vec<_> = steps.filter(|it| takes(&it.0)).map(|it| &it.1).collect();
        (!readers.is_empty()).then(|| project(&readers, value))
    };
    let whole = readers.iter().any(|it| it.all);
    match value {
        Json::List(items) if !whole => Json::List(
            items.iter().map_while(|it| below(&|step| *step == Step::Items, it)).collect(),
        ),
        Json::Map(entries) if !whole => {
            let entries = entries.iter().filter_map(|(key, value)| {
                let takes = |step: &Step| match step {
                    Step::Field(name) => name == key,
                    step => *step == Step::Entries,
                };
                below(&takes, value).map(|value| (key.to_string().into(), value))
            });
            let mut entries: Vec<_> = entries.collect();
            entries.shrink_to_fit();
            Json::Map(entries)
        }
        _ => value.clone().into_owned(),
    }
}

struct Tracer {
    reads: Vec<Reads>,
    /// For each variable in scope, the places that it may be.
    scope: Vec<Vec<Place>>,
}

impl Tracer {
    fn consume(&mut self, node: &Node) {
        let places = self.trace(node);
        self.read_whole(&places);
    }

    fn read_whole(&mut self, places: &[Place]) {
        places.iter().for_each(|place| self.at(place).all = true);
    }

    fn at(&mut self, (variable, steps): &Place) -> &mut Reads {
        steps.iter().fold(&mut self.reads[*variable], Reads::step)
    }

    /// The places that are one of `steps` below one of `places`.
    fn descend(&mut self, places: &[Place], steps: &[Step]) -> Vec<Place> {
        let mut below = Vec::new();
        for ((variable, way), step) in
            places.iter().flat_map(|it| steps.iter().map(move |step| (it, step)))
        {
            let place = (*variable, [way, std::slice::from_ref(step)].concat());
            self.at(&place);
            below.push(place);
        }
        below
    }

    fn within(&mut self, variables: Vec<Vec<Place>>, node: &Node) -> Vec<Place> {
        let outer = self.scope.len();
        self.scope.extend(variables);
        let places = self.trace(node);
        self.scope.truncate(outer);
        places
    }

    fn trace(&mut self, node: &Node) -> Vec<Place> {
        let mut places = Vec::new();
        match node {
            Node::Constant(_) | Node::Failure(_) => {}
            Node::Variable(slot) => places.clone_from(&self.scope[*slot]),
            Node::Select(select) => places = self.select(select),
            Node::List(elements) => elements.iter().for_each(|it| self.consume(&it.value)),
            Node::Map(entries) => {
                entries
                    .iter()
                    .flat_map(|(key, it)| [key, &it.value])
                    .for_each(|it| self.consume(it));
            }
            Node::Call(overloads, arguments) => places = self.call(overloads[0].name, arguments),
            Node::Logic(_, operands) => operands.iter().for_each(|it| self.consume(it)),
            Node::Conditional(parts) => {
                self.consume(&parts[0]);
                places.extend(parts[1..].iter().flat_map(|it| self.trace(it)));
            }
            Node::Or(parts) | Node::OrValue(parts) => {
                places.extend(parts.iter().flat_map(|it| self.trace(it)));
            }
            Node::Bind(parts) | Node::BindPresent(parts) => {
                let value = self.trace(&parts[0]);
                places = self.within(vec![value], &parts[1]);
            }
            Node::Loop(it) => places = self.comprehension(it),
        }
        if places.len() > MAX_PLACES || places.iter().any(|it| it.1.len() > MAX_STEPS) {
            self.read_whole(&std::mem::take(&mut places));
        }
        places
    }

    fn select(&mut self, select: &Select) -> Vec<Place> {
        let operand = self.trace(&select.operand);
        self.consume(&select.key);
        let steps = match select.key.text() {
            Some(key) => {
                let keys = [key.to_owned()].into_iter().chain(select.unescaped.clone());
                keys.map(Step::Field).collect()
            }
            None => vec![Step::Items, Step::Entries],
        };
        let places = self.descend(&operand, &steps);
        if select.access == Access::Test { Vec::new() } else { places }
    }

    fn call(&mut self, name: &str, arguments: &[Node]) -> Vec<Place> {
        match (name, arguments) {
            ("dyn" | "optional.of" | "value", [argument]) => return self.trace(argument),
            ("hasValue" | "type", [argument]) => drop(self.trace(argument)),
            ("size", [argument]) => {
                let places = self.trace(argument);
                self.descend(&places, &[Step::Items, Step::Entries]);
            }
            (IN, [key, container]) => {
                self.consume(key);
                let places = self.trace(container);
                self.descend(
                    &places,
                    &[key.text().map_or(Step::Entries, |it| Step::Field(it.into()))],
                );
                let items = self.descend(&places, &[Step::Items]);
                self.read_whole(&items);
            }
            _ => arguments.iter().for_each(|it| self.consume(it)),
        }
        Vec::new()
    }

    fn comprehension(&mut self, it: &Loop) -> Vec<Place> {
        let range = self.trace(&it.range);
        let items = self.descend(&range, &[Step::Items]);
        let values = self.descend(&range, &[Step::Entries]);
        let variables =
            if it.pairs { vec![Vec::new(), [items, values].concat()] } else { vec![items] };
        for part in it.filter.iter().chain([&it.body]) {
            let places = self.within(variables.clone(), part);
            self.read_whole(&places);
        }
        // These give some of the range's own items, so what is read of them is read of it.
        if matches!(it.fold, Fold::Filter | Fold::SortBy) { range } else { Vec::new() }
    }
}
