//! Label selectors.

use serde::{Deserialize, Serialize};

use super::Str;

/// A label selector: all of its requirements must hold, so an empty one matches everything.
///
/// Requirements are sorted and distinct, so equal selectors compare equal whatever their form.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Selector(Box<[Requirement]>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Requirement {
    pub(crate) key: Str,
    pub(crate) test: Test,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Test {
    In(Box<[Str]>),
    /// Also holds where the label is absent.
    NotIn(Box<[Str]>),
    Exists,
    DoesNotExist,
}

impl Selector {
    pub(crate) fn new(mut requirements: Vec<Requirement>) -> Self {
        for requirement in &mut requirements {
            if let Test::In(values) | Test::NotIn(values) = &mut requirement.test {
                let mut sorted = std::mem::take(values).into_vec();
                sorted.sort_unstable();
                sorted.dedup();
                *values = sorted.into();
            }
        }
        requirements.sort_unstable();
        requirements.dedup();
        Self(requirements.into())
    }

    pub(crate) fn requirements(&self) -> &[Requirement] {
        &self.0
    }

    /// Whether an object matches, given the way to look up its labels.
    pub(crate) fn matches<'a>(&self, label: impl Fn(&str) -> Option<&'a str>) -> bool {
        self.0.iter().all(|requirement| {
            let value = label(&requirement.key);
            let among = |values: &[Str]| value.is_some_and(|it| values.iter().any(|v| v == it));
            match &requirement.test {
                Test::In(values) => among(values),
                Test::NotIn(values) => !among(values),
                Test::Exists => value.is_some(),
                Test::DoesNotExist => value.is_none(),
            }
        })
    }
}
