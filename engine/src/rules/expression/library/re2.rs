//! Translates RE2's syntax, as Go has it, to that of Rust's regular expressions.
//!
//! They look alike, but in RE2 `\w`, `\d`, `\s` and `\b` know only ASCII, `\Q` quotes, `\<` and a
//! stray `{` are literal, and so are `[`, `&&` and `--` in a class.

/// How often anything may be repeated, with nested repetitions multiplied.
const MAX_REPEAT: usize = 1000;
/// Each of these expands to hundreds of ranges, before any limit on size applies.
const MAX_UNICODE_CLASSES: usize = 100;

type Cause = &'static str;

const FLAGS: &str = "imsU";
const BAD_FLAG: Cause = "a flag other than i, m, s and U";

/// The translation, and how many characters it has once its repetitions are written out.
pub(super) fn translate(source: &str) -> Result<(String, usize), Cause> {
    let mut it = Translator { rest: source, ..Translator::default() };
    while let Some(next) = it.next() {
        it.token(next)?;
    }
    if it.outer.is_empty() { Ok((it.out, it.group.width)) } else { Err("an unclosed `(`") }
}

#[derive(Clone, Copy, Default)]
struct Size {
    width: usize,
    /// The largest product of nested repetitions.
    repeats: usize,
}

enum Escape {
    Literal(char),
    Class(String),
}

#[derive(Default)]
struct Translator<'s> {
    rest: &'s str,
    out: String,
    /// Of the open group so far, and of those around it.
    group: Size,
    outer: Vec<Size>,
    /// Of what a repetition here would repeat.
    last: Option<Size>,
    unicode_classes: usize,
}

impl Translator<'_> {
    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    /// The text before `end`, which is passed over too.
    fn until(&mut self, end: &str) -> Option<String> {
        let (before, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(before.into())
    }

    fn add(&mut self, text: &str, size: Size) {
        self.out += text;
        self.group.width = self.group.width.saturating_add(size.width);
        self.group.repeats = self.group.repeats.max(size.repeats);
        self.last = Some(size);
    }

    fn atom(&mut self, text: &str) {
        self.add(text, Size { width: 1, repeats: 1 });
    }

    fn token(&mut self, next: char) -> Result<(), Cause> {
        match next {
            '(' => self.open()?,
            ')' => {
                let outer = self.outer.pop().ok_or("an unopened `)`")?;
                let inner = std::mem::replace(&mut self.group, outer);
                self.add(")", Size { width: inner.width.max(1), repeats: inner.repeats.max(1) });
            }
            '|' => {
                self.out.push('|');
                self.last = None;
            }
            '*' | '+' | '?' => self.repeat(&next.to_string(), 1)?,
            '{' => match self.counts() {
                Some((text, most)) => self.repeat(&text, most)?,
                None => self.atom(&literal('{')),
            },
            '.' | '^' | '$' => self.atom(&next.to_string()),
            '[' => self.class().map(|class| self.atom(&class))?,
            '\\' if self.eat("A") => self.atom(r"\A"),
            '\\' if self.eat("z") => self.atom(r"\z"),
            '\\' if self.eat("b") => self.atom(r"(?-u:\b)"),
            '\\' if self.eat("B") => self.atom(r"(?-u:\B)"),
            '\\' if self.eat("Q") => {
                let quoted =
                    self.until(r"\E").unwrap_or_else(|| std::mem::take(&mut self.rest).into());
                quoted.chars().for_each(|it| self.atom(&literal(it)));
            }
            _ => match self.character(next)? {
                Escape::Literal(it) => self.atom(&literal(it)),
                Escape::Class(class) => self.atom(&class),
            },
        }
        Ok(())
    }

    /// No function tells what a group captured, so none does.
    fn open(&mut self) -> Result<(), Cause> {
        self.last = None;
        let mut flags = String::new();
        if self.rest.starts_with("?<=")
            || self.rest.starts_with("?<!")
            || self.eat("?=")
            || self.eat("?!")
        {
            return Err("a look-around, which RE2 does not have,");
        } else if self.eat("?P<") || self.eat("?<") {
            let is_word = |it: &String| {
                !it.is_empty() && it.bytes().all(|it| it == b'_' || it.is_ascii_alphanumeric())
            };
            self.until(">").filter(is_word).ok_or("a bad name for a group")?;
        } else if self.eat("?") {
            flags = self.flags()?;
            if self.eat(")") {
                self.out.extend((!flags.is_empty()).then(|| format!("(?{flags})")));
                return Ok(());
            }
            self.next().filter(|it| *it == ':').ok_or(BAD_FLAG)?;
        }
        self.out += &format!("(?{flags}:");
        self.outer.push(std::mem::take(&mut self.group));
        Ok(())
    }

    /// Flags such as `im-s`, with each named once.
    fn flags(&mut self) -> Result<String, Cause> {
        let (given, rest) = self.rest.split_at(self.rest.find([':', ')']).ok_or(BAD_FLAG)?);
        self.rest = rest;
        let (on, off) = given.split_once('-').unwrap_or((given, ""));
        if given.ends_with('-') || !on.chars().chain(off.chars()).all(|it| FLAGS.contains(it)) {
            return Err(BAD_FLAG);
        }
        let on = FLAGS.chars().filter(|it| on.contains(*it) && !off.contains(*it));
        let minus = (!off.is_empty()).then_some('-');
        Ok(on.chain(minus).chain(FLAGS.chars().filter(|it| off.contains(*it))).collect())
    }

    /// After a `{`, the repetition that it starts and its largest count, if it starts one.
    fn counts(&mut self) -> Option<(String, usize)> {
        let after = self.rest.trim_start_matches(|it: char| it == ',' || it.is_ascii_digit());
        let inside = &self.rest[..self.rest.len() - after.len()];
        let count =
            |it: &str| it.parse::<usize>().ok().filter(|_| it == "0" || !it.starts_with('0'));
        let most = match inside.split_once(',') {
            None => count(inside)?,
            Some((least, "")) => count(least)?,
            Some((least, most)) => count(least)?.max(count(most)?),
        };
        self.rest = after.strip_prefix('}')?;
        Some((format!("{{{inside}}}"), most))
    }

    fn repeat(&mut self, text: &str, most: usize) -> Result<(), Cause> {
        let last = self.last.ok_or("a repetition of nothing, or of a repetition,")?;
        let repeats = last.repeats.saturating_mul(most);
        if repeats > MAX_REPEAT {
            return Err("more than 1000 repetitions");
        }
        self.add(text, Size { width: last.width.saturating_mul(most.saturating_sub(1)), repeats });
        if self.eat("?") {
            self.out.push('?');
        }
        self.last = None;
        Ok(())
    }

    fn class(&mut self) -> Result<String, Cause> {
        const UNCLOSED: Cause = "an unclosed `[`";
        let start = if self.eat("^") { "[^" } else { "[" };
        let mut items = String::new();
        while items.is_empty() || !self.eat("]") {
            if self.rest.starts_with("[:") && self.rest[2..].contains(":]") {
                let name = self.until(":]").unwrap_or_default();
                let known = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
                let bare = name.get(2..).map(|it| it.strip_prefix('^').unwrap_or(it));
                known.split(' ').find(|it| Some(*it) == bare).ok_or("an unknown `[:class:]`")?;
                items += &format!("{name}:]");
                continue;
            }
            let next = self.next().ok_or(UNCLOSED)?;
            match self.character(next)? {
                Escape::Class(class) => items += &class,
                Escape::Literal(low) if !self.rest.starts_with("-]") && self.eat("-") => {
                    let next = self.next().ok_or(UNCLOSED)?;
                    let Escape::Literal(high) = self.character(next)? else {
                        return Err("a range that ends in a class");
                    };
                    items += &format!("{}-{}", literal(low), literal(high));
                }
                Escape::Literal(it) => items += &literal(it),
            }
        }
        Ok(format!("{start}{items}]"))
    }

    /// What `first` stands for, with what follows it if it is a backslash.
    fn character(&mut self, first: char) -> Result<Escape, Cause> {
        const BAD: Cause = "an escape that RE2 does not have";
        if first != '\\' {
            return Ok(Escape::Literal(first));
        }
        let letter = self.next().ok_or("a backslash at the end")?;
        let not = if letter.is_ascii_uppercase() { "^" } else { "" };
        let code = match letter {
            'd' | 'D' => return Ok(Escape::Class(format!("[{not}0-9]"))),
            's' | 'S' => return Ok(Escape::Class(format!(r"[{not}\t\n\f\r ]"))),
            'w' | 'W' => return Ok(Escape::Class(format!("[{not}0-9A-Za-z_]"))),
            'p' | 'P' => {
                self.unicode_classes += 1;
                if self.unicode_classes > MAX_UNICODE_CLASSES {
                    return Err("more than 100 Unicode classes");
                }
                let name =
                    if self.eat("{") { self.until("}") } else { self.next().map(String::from) };
                let name = name.ok_or(BAD)?;
                let letter = if name.starts_with('^') == (letter == 'P') { 'p' } else { 'P' };
                let name = name.strip_prefix('^').unwrap_or(&name);
                return Ok(Escape::Class(format!(r"\{letter}{{{name}}}")));
            }
            '0'..='7' => {
                let more =
                    self.rest.bytes().take(2).take_while(|it| (b'0'..=b'7').contains(it)).count();
                if more == 0 && letter != '0' {
                    return Err("a back-reference, which RE2 does not have,");
                }
                let digits = [letter].into_iter().chain((0..more).filter_map(|_| self.next()));
                u32::from_str_radix(&digits.collect::<String>(), 8).ok()
            }
            'x' => {
                let digits = if self.eat("{") {
                    self.until("}")
                } else {
                    (0..2).map(|_| self.next()).collect()
                };
                digits
                    .filter(|it| !it.starts_with('+'))
                    .and_then(|it| u32::from_str_radix(&it, 16).ok())
            }
            _ if letter.is_ascii() && !letter.is_ascii_alphanumeric() => Some(letter.into()),
            _ => "atnvfr".find(letter).map(|at| [7, 9, 10, 11, 12, 13][at]),
        };
        code.and_then(char::from_u32).map(Escape::Literal).ok_or(BAD)
    }
}

fn literal(it: char) -> String {
    if it.is_alphanumeric() { it.into() } else { format!(r"\x{{{:x}}}", u32::from(it)) }
}
