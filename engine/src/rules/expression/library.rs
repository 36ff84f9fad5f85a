//! The functions and operators, each declared by its signature.

mod conversions;
mod format;
mod lists;
mod network;
mod operators;
mod optionals;
mod patterns;
mod quantity;
mod re2;
mod strings;
mod time;
mod url;
mod versions;

use std::sync::LazyLock;

pub(super) use self::conversions::to_text;
pub(super) use self::format::check_template;
pub(super) use self::lists::sort_by;
pub(super) use self::patterns::{Pattern, Patterns};
pub(super) use self::quantity::Quantity;
pub(super) use self::url::Url;
use super::budget::Budget;
use super::kind::Kind;
use super::macros;
use super::value::{List, Outcome, Value};

type Run = for<'a> fn(&Call<'_, 'a>) -> Outcome<'a>;

/// Signatures and what they do. A signature is `name(int, dyn) bool`, or `string name(int) bool`
/// for a method. A parameter `a|b` is of either kind, and a last one `a?` may be left out.
type Library = &'static [(&'static str, Run)];

static FUNCTIONS: LazyLock<Vec<Function>> = LazyLock::new(|| {
    let libraries = [
        conversions::LIBRARY,
        lists::LIBRARY,
        network::LIBRARY,
        operators::LIBRARY,
        optionals::LIBRARY,
        patterns::LIBRARY,
        quantity::LIBRARY,
        strings::LIBRARY,
        time::LIBRARY,
        url::LIBRARY,
        versions::LIBRARY,
    ];
    libraries.into_iter().flatten().flat_map(|&(signature, run)| declare(signature, run)).collect()
});

/// One overload.
pub(super) struct Function {
    pub(super) name: &'static str,
    method: bool,
    /// A method's target is the first.
    pub(super) parameters: Vec<Kind>,
    pub(super) result: Kind,
    run: Run,
}

fn declare(signature: &'static str, run: Run) -> Vec<Function> {
    let kind = |name: &str| Kind::named(name.trim()).expect("a signature names kinds");
    let (head, rest) = signature.split_once('(').expect("a signature has parameters");
    let (parameters, result) = rest.split_once(')').expect("a signature has a result");
    let (target, name) = head.split_once(' ').unwrap_or(("", head));
    let (mut shorter, mut overloads) = (Vec::new(), vec![Vec::new()]);
    for choices in [target].into_iter().chain(parameters.split(',')).filter(|it| !it.is_empty()) {
        if choices.ends_with('?') {
            shorter.clone_from(&overloads);
        }
        let choices = choices.trim_end_matches('?');
        let extend =
            |it: Vec<_>| choices.split('|').map(move |next| [&it[..], &[kind(next)]].concat());
        overloads = overloads.into_iter().flat_map(extend).collect();
    }
    let (method, result) = (!target.is_empty(), kind(result));
    let function = |parameters| Function { name, method, parameters, result, run };
    shorter.into_iter().chain(overloads).map(function).collect()
}

impl Function {
    fn takes(&self, kinds: impl ExactSizeIterator<Item = Kind>) -> bool {
        self.parameters.len() == kinds.len()
            && self.parameters.iter().zip(kinds).all(|(wanted, given)| wanted.admits(given))
    }
}

pub(super) fn has(name: &str) -> bool {
    FUNCTIONS.iter().any(|it| it.name == name)
}

/// The complaint about a name that no function has.
pub(super) fn unknown(name: &str) -> String {
    let names = FUNCTIONS.iter().map(|it| it.name).chain(macros::names());
    let distances =
        names.map(|it| (strsim::osa_distance(&it.to_lowercase(), &name.to_lowercase()), it));
    match distances.min().filter(|(distance, _)| *distance <= name.len() / 5) {
        Some((_, near)) => format!("unknown function `{name}`; did you mean `{near}`?"),
        None => format!("unknown function `{name}`"),
    }
}

/// The overloads that may take arguments of these kinds. There is at least one.
pub(super) fn overloads(
    name: &str,
    method: bool,
    kinds: &[Kind],
) -> Result<Vec<&'static Function>, String> {
    let named = || FUNCTIONS.iter().filter(|it| it.name == name);
    let fitting: Vec<_> =
        named().filter(|it| it.method == method && it.takes(kinds.iter().copied())).collect();
    if !fitting.is_empty() {
        return Ok(fitting);
    }
    let mut message = mismatch(name, method, kinds);
    if name.starts_with(char::is_alphabetic) {
        let known: Vec<_> = named().map(|it| spell(name, it.method, &it.parameters)).collect();
        message += &format!("; there is {}", known.join(", "));
    }
    Err(message)
}

/// Calls the first overload that takes these arguments.
pub(super) fn call<'a>(
    overloads: &[&Function],
    arguments: &[Value<'a>],
    budget: &Budget,
) -> Outcome<'a> {
    let kinds = || arguments.iter().map(Value::kind);
    let Some(function) = overloads.iter().find(|it| it.takes(kinds())) else {
        return Err(mismatch(overloads[0].name, overloads[0].method, &kinds().collect::<Vec<_>>()));
    };
    // This pays for one pass over the text. A function charges for whatever else it does.
    budget.read(arguments.iter().map(|it| it.bytes().len()).sum())?;
    (function.run)(&Call { arguments, budget })
}

fn mismatch(name: &str, method: bool, kinds: &[Kind]) -> String {
    format!("no such overload: {}", spell(name, method, kinds))
}

/// A call as it is written, with kinds for its arguments.
fn spell(name: &str, method: bool, kinds: &[Kind]) -> String {
    let list = |kinds: &[Kind]| kinds.iter().map(Kind::to_string).collect::<Vec<_>>().join(", ");
    let symbol = name.trim_matches(['_', '@']);
    match kinds {
        [a] if symbol != name => format!("`{symbol}{a}`"),
        [a, b] if symbol != name => format!("`{a} {symbol} {b}`"),
        [target, rest @ ..] if method => format!("`{target}.{name}({})`", list(rest)),
        _ => format!("`{name}({})`", list(kinds)),
    }
}

/// The arguments of a call, which are of the kinds that its signature declares.
struct Call<'c, 'a> {
    arguments: &'c [Value<'a>],
    budget: &'c Budget,
}

/// Defines the method of [`Call`] that gives an argument of one kind.
macro_rules! argument {
    ($name:ident, $variant:ident, $type:ty) => {
        impl<'c, 'a> $crate::rules::expression::library::Call<'c, 'a> {
            fn $name(&self, index: usize) -> &'c $type {
                match &self.arguments[index] {
                    Value::$variant(it) => it,
                    _ => unreachable!("the signature declares another kind"),
                }
            }
        }
    };
}
use argument;

argument!(bool, Bool, bool);
argument!(int, Int, i64);
argument!(text, String, str);
argument!(list, List, List<'a>);

impl<'a> Call<'_, 'a> {
    /// An int that only some overloads have.
    fn optional_int(&self, index: usize) -> Option<i64> {
        (index < self.arguments.len()).then(|| *self.int(index))
    }

    /// A limit on a count, of which a negative one is none.
    fn limit(&self, index: usize) -> usize {
        self.optional_int(index).and_then(|it| it.try_into().ok()).unwrap_or(usize::MAX)
    }

    /// The first argument, for a parser that takes a step for every few bytes.
    fn source(&self) -> Result<&str, String> {
        self.budget.work(self.text(0).len() / 4).map(|()| self.text(0))
    }

    fn string(&self, text: &str) -> Outcome<'a> {
        Value::string(text, self.budget)
    }

    fn strings<'t>(&self, texts: impl Iterator<Item = &'t str>) -> Outcome<'a> {
        Value::list(texts.map(|it| self.string(it)), self.budget)
    }
}

fn yes_if<'a>(condition: bool) -> Outcome<'a> {
    Ok(Value::Bool(condition))
}
