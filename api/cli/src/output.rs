//! Results go to standard output, and everything else to standard error.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde::Serialize;
use wakegraph_protocol::Cause;

use crate::table::{Table, escape};

/// How results are written.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    #[value(alias = "wide")]
    Table,
    Json,
    Yaml,
}

impl Format {
    /// Prints `value` or its table. In place of an empty table, `nothing` is noted.
    pub(crate) fn print<T: Serialize>(
        self,
        value: &T,
        table: impl FnOnce(&T) -> Table,
        nothing: &str,
    ) -> Result<()> {
        self.show(value, nothing, |value| {
            let table = table(value);
            if table.is_empty() { String::new() } else { table.render() }
        })
    }

    /// The same, for text that is more than one table. `render` must escape what it quotes.
    pub(crate) fn show<T: Serialize>(
        self,
        value: &T,
        nothing: &str,
        render: impl FnOnce(&T) -> String,
    ) -> Result<()> {
        match self {
            Self::Json => line(serde_json::to_string_pretty(value)?),
            Self::Yaml => text(&serde_saphyr::to_string(value)?),
            Self::Table => {
                let rendered = render(value);
                if rendered.is_empty() {
                    note(escape(nothing));
                }
                text(&rendered)
            }
        }
    }
}

/// Nobody reads standard output any more, as after `| head`.
#[derive(Debug)]
struct Closed;

impl Display for Closed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("standard output is closed")
    }
}

impl std::error::Error for Closed {}

/// Writes to standard output. `Ok` means that the text has left this process.
pub(crate) fn text(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(Closed.into()),
        written => written.context("cannot write to standard output"),
    }
}

pub(crate) fn line(line: impl Display) -> Result<()> {
    text(&format!("{line}\n"))
}

/// Writes a message to standard error, where a failure has nowhere to be reported. Its later lines
/// are indented, so that a name in it cannot pass for another message.
pub(crate) fn note(message: impl Display) {
    let mut indent = "";
    for line in message.to_string().lines() {
        let _ = writeln!(io::stderr(), "{indent}{}", escape(line));
        indent = "  ";
    }
}

/// Whether this error only says that nobody reads the output.
pub(crate) fn is_closed(error: &anyhow::Error) -> bool {
    error.is::<Closed>()
}

/// Reports the error that ends the program.
pub(crate) fn fail(error: &anyhow::Error) -> ExitCode {
    if is_closed(error) {
        return ExitCode::SUCCESS;
    }
    note(format_args!("error: {error:#}"));
    if let Some(wakegraph_client::Error::Unreachable { .. }) = error.downcast_ref() {
        note(
            "Start it with `wakegraph serve`, or give its address with --server or WAKEGRAPH_SERVER.",
        );
    }
    ExitCode::FAILURE
}

/// Causes in a few words each, such as `update Secret/shop/db via k8s.pod-secret`.
pub(crate) fn causes(causes: &[Cause]) -> String {
    let mut phrases = Vec::new();
    for cause in causes {
        let mut phrase = cause.reason.as_str().to_owned();
        if let Some(object) = &cause.object
            && cause.reason != wakegraph_protocol::Reason::Itself
        {
            phrase += &format!(" {object}");
        }
        if let Some(watch) = &cause.watch {
            phrase += &format!(" via {watch}");
        }
        if !phrases.contains(&phrase) {
            phrases.push(phrase);
        }
    }
    phrases.join(", ")
}

/// A variant of one of the protocol's enums, as the API writes it.
pub(crate) fn word(variant: impl Serialize) -> String {
    let value = serde_json::to_value(variant).unwrap_or_default();
    value.as_str().unwrap_or_default().to_owned()
}

/// `a, b, +3`: no more than `shown` of some things.
pub(crate) fn some_of(things: &[impl Display], shown: usize) -> String {
    let first = things.iter().take(shown).map(ToString::to_string);
    let rest = (things.len() > shown).then(|| format!("+{}", things.len() - shown));
    first.chain(rest).collect::<Vec<_>>().join(", ")
}

/// `1 object`, `2 objects`.
pub(crate) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
