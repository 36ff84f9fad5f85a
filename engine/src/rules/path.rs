//! Paths into an object, such as `spec.volumes[].secret.secretName`.

use crate::document::json::Json;
use crate::model::Str;

/// Bounds the recursion of a walk.
const MAX_SEGMENTS: usize = 64;

/// A parsed path. One with no segments, written `.`, gives the whole value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Path(Box<[Segment]>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Segment {
    /// `key` or `["key"]`
    Key(Str),
    /// `*`
    Values,
    /// `[]` or `[*]`
    Items,
    /// `[field=text]`
    Matching { field: Str, text: Str },
}

impl Segment {
    /// Whether this leads from a map to its value under `key`.
    pub(crate) fn takes_key(&self, key: &str) -> bool {
        match self {
            Self::Key(name) => name == key,
            Self::Values => true,
            Self::Items | Self::Matching { .. } => false,
        }
    }

    /// Whether this leads from a list to its `item`.
    pub(crate) fn takes_item(&self, item: &Json) -> bool {
        match self {
            Self::Items => true,
            Self::Matching { field, text } => {
                item.get(field).and_then(Json::scalar_text).is_some_and(|it| *it == **text)
            }
            Self::Key(_) | Self::Values => false,
        }
    }
}

impl Path {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        match (Parser { rest: text }).path() {
            Ok(segments) => Ok(Self(segments.into())),
            Err(cause) => Err(format!("`{text}` is not a path: {cause}")),
        }
    }

    /// The path through these keys.
    pub(crate) fn of_keys(keys: &[&str]) -> Self {
        Self(keys.iter().map(|&key| Segment::Key(key.into())).collect())
    }

    pub(crate) fn segments(&self) -> &[Segment] {
        &self.0
    }

    /// Whether it has a `[]` or a `*`.
    pub(crate) fn has_wildcard(&self) -> bool {
        self.0.iter().any(|segment| matches!(segment, Segment::Items | Segment::Values))
    }

    /// Whether it has any result.
    pub(crate) fn finds(&self, root: &Json) -> bool {
        let mut found = false;
        self.each(root, &mut |_| found = true);
        found
    }

    /// Visits each result in order, without allocating. No result is a list or null.
    pub(crate) fn each<'a>(&self, root: &'a Json<'a>, visit: &mut impl FnMut(&'a Json<'a>)) {
        walk(&self.0, root, visit);
    }
}

fn walk<'a>(segments: &[Segment], at: &'a Json<'a>, visit: &mut impl FnMut(&'a Json<'a>)) {
    let Some((segment, rest)) = segments.split_first() else { return flatten(at, visit) };
    match (segment, at) {
        (Segment::Key(key), _) => {
            if let Some(value) = at.get(key) {
                walk(rest, value, visit);
            }
        }
        (Segment::Values, Json::Map(entries)) => {
            entries.iter().for_each(|(_, value)| walk(rest, value, visit));
        }
        (_, Json::List(items)) => {
            let taken = items.iter().filter(|item| segment.takes_item(item));
            taken.for_each(|item| walk(rest, item, visit));
        }
        _ => {}
    }
}

/// Visits `json`, or if it is a list its items at any depth, leaving out nulls.
pub(crate) fn flatten<'a>(json: &'a Json<'a>, visit: &mut impl FnMut(&'a Json<'a>)) {
    match json {
        Json::Null => {}
        Json::List(items) => items.iter().for_each(|item| flatten(item, visit)),
        _ => visit(json),
    }
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn path(mut self) -> Result<Vec<Segment>, String> {
        let mut segments = Vec::new();
        match self.rest {
            "" => return Err("it is empty".into()),
            "." | "$" | "$." => return Ok(segments),
            rest if rest.starts_with("$.") || rest.starts_with("$[") => self.rest = &rest[1..],
            _ => {}
        }
        while !self.rest.is_empty() {
            let dotted = self.eat('.');
            if self.eat('[') {
                segments.push(self.bracket()?);
            } else if dotted || segments.is_empty() {
                segments.push(self.key()?);
            } else {
                return Err(self.unexpected());
            }
        }
        if segments.len() > MAX_SEGMENTS {
            return Err(format!("it has more than {MAX_SEGMENTS} parts"));
        }
        Ok(segments)
    }

    fn key(&mut self) -> Result<Segment, String> {
        if self.eat('*') {
            return Ok(Segment::Values);
        }
        match self.until(|c| c == '.' || is_special(c)) {
            "" if self.rest.is_empty() || self.rest.starts_with('.') => {
                Err("a key must follow each dot".into())
            }
            "" => Err(self.unexpected()),
            key => Ok(Segment::Key(key.into())),
        }
    }

    /// Reads what follows a `[`, up to and including its `]`.
    fn bracket(&mut self) -> Result<Segment, String> {
        const FORMS: &str = r#"brackets take the forms [], [field=value] and ["quoted.key"]"#;
        let segment = if self.eat('*') || self.rest.starts_with(']') {
            Segment::Items
        } else if let Some(key) = self.quoted()? {
            if self.eat('=') { self.matching(key)? } else { Segment::Key(key) }
        } else {
            // A dot is refused here: `[a.b=c]` looks like a nested field, and would never match.
            let field = self.until(|c| c == '.' || is_special(c));
            self.rest = self.rest.trim_start();
            if field.is_empty() || !self.eat('=') || self.rest.starts_with('=') {
                return Err(FORMS.into());
            }
            self.matching(field.into())?
        };
        match self.eat(']') {
            true => Ok(segment),
            false if self.rest.is_empty() => Err("a `[` is never closed".into()),
            false => Err(FORMS.into()),
        }
    }

    fn matching(&mut self, field: Str) -> Result<Segment, String> {
        self.rest = self.rest.trim_start();
        let text = self.quoted()?.unwrap_or_else(|| self.until(|c| c == ']').trim_end().into());
        Ok(Segment::Matching { field, text })
    }

    /// Reads text in single or double quotes, where a backslash keeps the next character.
    fn quoted(&mut self) -> Result<Option<Str>, String> {
        let mut chars = self.rest.chars();
        let Some(quote @ ('"' | '\'')) = chars.next() else { return Ok(None) };
        let mut text = Str::default();
        while let Some(c) = chars.next() {
            if c == quote {
                self.rest = chars.as_str();
                return Ok(Some(text));
            }
            text.extend(if c == '\\' { chars.next() } else { Some(c) });
        }
        Err("a quote is never closed".into())
    }

    fn eat(&mut self, c: char) -> bool {
        self.rest.strip_prefix(c).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, stop: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(stop).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn unexpected(&self) -> String {
        let next: String = self.rest.chars().take(1).collect();
        format!(
            "unexpected `{next}`; write an unusual key as [\"key\"], and an expression as \
             {{cel: EXPRESSION}}"
        )
    }
}

/// Whether `c` is path syntax, or a sign that the text was meant as CEL or as a selector.
fn is_special(c: char) -> bool {
    c.is_whitespace() || r#"[]{}()*"'=!?,<>|&\"#.contains(c)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn results(path: &str) -> Vec<String> {
        let object = json!({
            "name": "top",
            "notes": {"a.b/c": "dotted", "q\"]": "odd", "*": "star"},
            "nested": [["x", null], [["y"]], "z"],
            "items": [
                {"type": "Ready", "port": 80, "main": true, "value": "one"},
                {"type": "a.b c", "port": "80", "value": "two"},
                "scalar",
            ],
        });
        let (object, mut texts) = (Json::from_value(&object), Vec::new());
        let path = Path::parse(path).unwrap();
        path.each(&object, &mut |it| texts.push(it.scalar_text().unwrap_or("map".into()).into()));
        texts
    }

    #[test]
    fn a_path_gives_what_it_leads_to() {
        for (path, expected) in [
            ("name", &["top"][..]),
            (".name", &["top"]),
            ("$.name", &["top"]),
            ("$['name']", &["top"]),
            (".", &["map"]),
            (r#"notes["a.b/c"]"#, &["dotted"]),
            (r#"notes.["q\"]"]"#, &["odd"]),
            (r#"notes["*"]"#, &["star"]),
            ("notes.*", &["star", "dotted", "odd"]),
            ("nested", &["x", "y", "z"]),
            ("items[].value", &["one", "two"]),
            ("items[*].value", &["one", "two"]),
            ("items[type=Ready].value", &["one"]),
            ("items[type = 'Ready'].value", &["one"]),
            ("items[type=a.b c].value", &["two"]),
            ("items[port=80].value", &["one", "two"]),
            ("items[main=true].value", &["one"]),
        ] {
            assert_eq!(results(path), expected, "{path}");
        }
    }

    #[test]
    fn what_is_absent_or_of_another_type_yields_nothing() {
        for path in ["absent", "name.x", "name[]", "notes[]", "items.*", "items.value", "items[a=]"]
        {
            assert_eq!(results(path), [""; 0], "{path}");
        }
    }

    #[test]
    fn text_that_is_no_path_is_refused_with_the_cause() {
        for (text, cause) in [
            ("", "empty"),
            ("a..b", "a key must follow"),
            ("a.", "a key must follow"),
            ("a[0]", "brackets take"),
            ("a[b==c]", "brackets take"),
            ("a[b.c=d]", "brackets take"),
            ("a[?(@.type=='Ready')]", "brackets take"),
            ("a[b=c", "never closed"),
            ("a['b]", "never closed"),
            ("a[]b", "unexpected `b`"),
            ("a*", "unexpected `*`"),
            ("{.a}", "unexpected `{`"),
            ("a.b == 1", "{cel: EXPRESSION}"),
            (&".a".repeat(MAX_SEGMENTS + 1), "more than 64"),
        ] {
            let message = Path::parse(text).unwrap_err();
            assert!(message.contains(cause), "{message}");
        }
    }
}
