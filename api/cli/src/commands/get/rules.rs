//! `get` for controllers and edge types.

use anyhow::Result;
use futures_util::future::try_join_all;
use serde::Serialize;
use serde_json::Value;
use wakegraph_client::Client;
use wakegraph_protocol::{ControllerInfo, EdgeTypeInfo, List, RuleFailures};

use crate::kinds;
use crate::output::Format;
use crate::table::Table;

/// More kinds than this in one cell would push the other columns off the screen.
const KINDS_SHOWN: usize = 2;

pub(super) async fn controllers(client: &Client, names: &[&str], format: Format) -> Result<()> {
    let list = match names {
        [] => client.controllers().await?,
        _ => List::new(try_join_all(names.iter().map(|name| client.controller(name))).await?),
    };
    let nothing = "No controllers found; `wakegraph apply -f FILE` creates them.";
    print(&list, names, format, controller_table, nothing)
}

pub(super) async fn edge_types(client: &Client, names: &[&str], format: Format) -> Result<()> {
    let list = match names {
        [] => client.edge_types().await?,
        _ => List::new(try_join_all(names.iter().map(|name| client.edge_type(name))).await?),
    };
    print(&list, names, format, edge_type_table, "No edge types found.")
}

/// As with kubectl, one name gives one document, and anything else a list.
fn print<T: Serialize>(
    list: &List<T>,
    names: &[&str],
    format: Format,
    table: fn(&[T]) -> Table,
    nothing: &str,
) -> Result<()> {
    match (names, &list.items[..]) {
        ([_], [only]) => format.print(only, |_| table(&list.items), nothing),
        _ => format.print(list, |list| table(&list.items), nothing),
    }
}

fn controller_table(controllers: &[ControllerInfo]) -> Table {
    let rows = controllers.iter().map(|info| {
        [
            info.name.clone(),
            end(info.rule.get("for")),
            info.queue.ready.to_string(),
            info.queue.delayed.to_string(),
            info.queue.leased.to_string(),
            failures(info.failures.as_ref()),
            info.blind.len().to_string(),
            info.origin.to_string(),
        ]
    });
    Table::new(["NAME", "FOR", "READY", "DELAYED", "LEASED", "FAILURES", "BLIND", "ORIGIN"], rows)
        .only_if("BLIND", controllers.iter().any(|info| !info.blind.is_empty()))
}

fn edge_type_table(edge_types: &[EdgeTypeInfo]) -> Table {
    let rows = edge_types.iter().map(|info| {
        let by =
            ["ref", "selector", "join", "all"].into_iter().find(|by| info.rule.contains_key(*by));
        [
            info.name.clone(),
            end(info.rule.get("from")),
            end(info.rule.get("to")),
            by.unwrap_or_default().to_owned(),
            failures(info.failures.as_ref()),
            info.origin.to_string(),
        ]
    });
    Table::new(["NAME", "FROM", "TO", "BY", "FAILURES", "ORIGIN"], rows)
}

fn end(end: Option<&Value>) -> String {
    match &end.map(kinds::at_end).unwrap_or_default()[..] {
        [] => "*".to_owned(),
        kinds if kinds.len() <= KINDS_SHOWN => kinds.join(","),
        [first, rest @ ..] => format!("{first},+{}", rest.len()),
    }
}

fn failures(failures: Option<&RuleFailures>) -> String {
    failures.map_or(0, |failures| failures.count).to_string()
}
