//! The three forms of a selector: a string, a plain label map and a LabelSelector.

#[cfg(test)]
mod tests;

use crate::document::json::{Entry, Json};
use crate::model::{Requirement, Selector, Str, Test};

impl Selector {
    /// Reads the string form, as in `a=b,c in (d, e),!f`. Blank text selects everything.
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        let mut in_set = false;
        let terms = text.split(|c| {
            in_set = (in_set || c == '(') && c != ')';
            c == ',' && !in_set
        });
        let requirements = terms.map(str::trim).map(|term| {
            parse_term(term).ok_or_else(|| {
                format!(
                    "`{term}` is not a label requirement; write `key=value`, `key!=value`, \
                     `key in (a, b)`, `key notin (a, b)`, `key` or `!key`"
                )
            })
        });
        requirements.collect::<Result<_, _>>().map(Self::new)
    }

    /// Reads any of the three forms. Numbers and booleans count as their text.
    pub(crate) fn from_json(json: &Json) -> Result<Self, String> {
        match json {
            Json::Text(text) => Self::parse(text),
            // A label may itself be called `matchLabels`, but then its value is a scalar.
            Json::Map(entries) if entries.iter().any(is_selector_field) => label_selector(entries),
            Json::Map(entries) => equalities(entries).map(Self::new),
            _ => Err("a selector is a label map, a LabelSelector or a string".into()),
        }
    }
}

fn parse_term(term: &str) -> Option<Requirement> {
    if let Some(key) = term.strip_prefix('!') {
        let key = word(key).filter(|key| !key.is_empty())?;
        return Some(Requirement { key, test: Test::DoesNotExist });
    }
    let (key, rest) = term.split_at(term.find(ends_word).unwrap_or(term.len()));
    let rest = rest.trim_start();
    let test = if rest.is_empty() {
        Test::Exists
    } else if let Some(value) = rest.strip_prefix("!=") {
        Test::NotIn([word(value)?].into())
    } else if let Some(value) = rest.strip_prefix("==").or_else(|| rest.strip_prefix('=')) {
        Test::In([word(value)?].into())
    } else if let Some(values) = rest.strip_prefix("notin") {
        Test::NotIn(set(values)?)
    } else {
        Test::In(set(rest.strip_prefix("in")?)?)
    };
    (!key.is_empty()).then(|| Requirement { key: key.into(), test })
}

/// Quotes are in no label, and would silently match nothing.
fn ends_word(c: char) -> bool {
    c.is_whitespace() || "=!(),<>\"'{}&|".contains(c)
}

fn word(text: &str) -> Option<Str> {
    let text = text.trim();
    (!text.contains(ends_word)).then(|| text.into())
}

fn set(text: &str) -> Option<Box<[Str]>> {
    text.trim().strip_prefix('(')?.strip_suffix(')')?.split(',').map(word).collect()
}

fn is_selector_field((key, value): &Entry) -> bool {
    matches!(key.as_ref(), "matchLabels" | "matchExpressions")
        && matches!(value, Json::Map(_) | Json::List(_))
}

fn label_selector(fields: &[Entry]) -> Result<Selector, String> {
    let mut requirements = Vec::new();
    for (field, value) in fields {
        match (field.as_ref(), value) {
            ("matchLabels", Json::Map(labels)) => requirements.extend(equalities(labels)?),
            ("matchLabels", _) => return Err("`matchLabels` must be a map".into()),
            ("matchExpressions", Json::List(items)) => {
                for item in items {
                    requirements.push(expression(item)?);
                }
            }
            ("matchExpressions", _) => return Err("`matchExpressions` must be a list".into()),
            _ => {
                return Err(format!(
                    "unknown field `{field}`; a LabelSelector has `matchLabels` and \
                     `matchExpressions`"
                ));
            }
        }
    }
    Ok(Selector::new(requirements))
}

fn equalities(labels: &[Entry]) -> Result<Vec<Requirement>, String> {
    let equality = |(key, value): &Entry| {
        let test = Test::In([label_value(key, value)?].into());
        Ok(Requirement { key: key.as_ref().into(), test })
    };
    labels.iter().map(equality).collect()
}

fn label_value(key: &str, value: &Json) -> Result<Str, String> {
    value.scalar_text().map(Str::from).ok_or_else(|| {
        format!(
            "the value of label `{key}` must be text; only `matchLabels` and `matchExpressions` \
             hold maps and lists"
        )
    })
}

fn expression(item: &Json) -> Result<Requirement, String> {
    let key = item.get("key").and_then(Json::scalar_text).filter(|key| !key.is_empty());
    let key = key.ok_or("each of `matchExpressions` needs a `key`")?;
    let values: Box<[Str]> = match item.get("values") {
        None => Box::default(),
        Some(Json::List(values)) => {
            values.iter().map(|value| label_value(&key, value)).collect::<Result<_, _>>()?
        }
        Some(_) => return Err(format!("the `values` for `{key}` must be a list")),
    };
    let operator = item.get("operator").and_then(Json::as_str).unwrap_or_default();
    let test = match (operator, values.is_empty()) {
        ("In", false) => Test::In(values),
        ("NotIn", false) => Test::NotIn(values),
        ("Exists", true) => Test::Exists,
        ("DoesNotExist", true) => Test::DoesNotExist,
        ("In" | "NotIn", _) => return Err(format!("`{operator}` on `{key}` needs `values`")),
        ("Exists" | "DoesNotExist", _) => {
            return Err(format!("`{operator}` on `{key}` takes no `values`"));
        }
        _ => {
            return Err(format!(
                "the `operator` for `{key}` must be In, NotIn, Exists or DoesNotExist"
            ));
        }
    };
    Ok(Requirement { key: key.into(), test })
}
