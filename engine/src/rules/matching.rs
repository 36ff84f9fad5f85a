//! An edge type's `match`, and the projections that it is evaluated on.

use smallvec::SmallVec;

use crate::document::json::Json;
use crate::document::object::Object;
use crate::model::{Matcher, Projection};
use crate::rules::expression::Expression;
use crate::rules::value::Input;

#[derive(Debug)]
pub(super) struct Match(pub(super) Expression);

impl Match {
    /// Its variables under an `each`. Otherwise it has the first two.
    pub(super) const VARIABLES: [&'static str; 3] = ["source", "target", "item"];

    /// A list of the source and, under an `each`, the item.
    pub(super) fn project_source(&self, Input { object, item }: Input) -> Projection {
        let source = self.0.project("source", &object.document);
        let item = item.map(|item| self.0.project("item", item));
        write(&Json::List([source].into_iter().chain(item).collect()))
    }

    pub(super) fn project_target(&self, object: &Object) -> Projection {
        write(&self.0.project("target", &object.document))
    }
}

impl Matcher for Match {
    fn matches(&self, source: &Projection, target: &Projection) -> Result<bool, String> {
        let evaluate = || {
            let (own, target): (Vec<Json>, Json) = (read(source)?, read(target)?);
            let mut values = SmallVec::<[_; 3]>::from_iter(&own);
            values.insert(1, &target);
            match self.0.evaluate_with(&values)? {
                Json::Bool(verdict) => Ok(verdict),
                _ => Err("it gave no boolean".to_owned()),
            }
        };
        evaluate().map_err(|cause| format!("match: {cause}"))
    }
}

fn write(json: &Json) -> Projection {
    let mut text = Vec::new();
    json.write(&mut text);
    Projection(String::from_utf8_lossy(&text).into())
}

fn read<'a, T: serde::Deserialize<'a>>(projection: &'a Projection) -> Result<T, String> {
    serde_json::from_str(&projection.0).map_err(|error| error.to_string())
}
