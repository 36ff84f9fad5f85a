//! Reads a controller's `nudge`.

use super::Parser;
use crate::rules::Nudge;
use crate::rules::error::Remark;
use crate::rules::node::Node;

const DEFAULT_RATE: f64 = 5.0;
/// From about one patch a day to more than an API server takes.
const RATES: std::ops::RangeInclusive<f64> = 0.000_01..=10_000.0;

impl Parser {
    pub(super) fn nudge(&mut self, node: &Node) -> Result<Nudge, Remark> {
        node.allow(&["annotations", "rate"])?;
        let field = node.require("annotations")?;
        if field.entries().is_empty() {
            return Err(field.remark("`annotations` must map at least one key to its text"));
        }
        let annotations = field.entries().iter().map(|(key, text)| annotation(key, text));
        let annotations = annotations.collect::<Result<Vec<_>, _>>()?;
        if !annotations.iter().any(|(_, text)| text.contains(Nudge::TOKEN)) {
            self.warnings.push(field.remark(
                "no annotation has `{token}` in its text, so a second nudge changes nothing \
                 unless the operator has removed the first",
            ));
        }
        Ok(Nudge { annotations, rate: node.read("rate", rate)?.unwrap_or(DEFAULT_RATE) })
    }
}

fn annotation(key: &str, node: &Node) -> Result<(String, String), Remark> {
    if !is_annotation_key(key) {
        return Err(node.remark(format!(
            "`{key}` is not an annotation key: write NAME or DOMAIN/NAME, where NAME has up to 63 \
             letters, digits, dots, dashes and underscores"
        )));
    }
    if node.entry("token").is_some() {
        return Err(node.remark("YAML reads a bare {token} as a map; write \"{token}\""));
    }
    let json = node.to_json();
    let text = json.scalar_text().ok_or_else(|| node.is_not("the annotation's text"))?;
    Ok((key.to_owned(), text.into_owned()))
}

/// An API server refuses a patch with any other key.
fn is_annotation_key(key: &str) -> bool {
    let is_word = |word: &str, inner: &str| {
        let plain = |c: char| c.is_ascii_alphanumeric();
        word.starts_with(plain)
            && word.ends_with(plain)
            && word.chars().all(|c| plain(c) || inner.contains(c))
    };
    let is_domain = |it: &str| it.len() <= 253 && it.split('.').all(|part| is_word(part, "-"));
    let (domain, name) = key.split_once('/').map_or((None, key), |it| (Some(it.0), it.1));
    domain.is_none_or(is_domain) && name.len() <= 63 && is_word(name, "-_.")
}

fn rate(node: &Node) -> Result<f64, Remark> {
    let wanted =
        || node.is_not(&format!("patches a second, from {} to {}", RATES.start(), RATES.end()));
    node.scalar().and_then(|it| it.as_f64()).filter(|it| RATES.contains(it)).ok_or_else(wanted)
}
