//! Manifests in an engine of their own.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use wakegraph_engine::{Engine, Event, ObjectFilter, Page, Preparer, Rules, Time};
use wakegraph_protocol::{Edge, ObjectRef};

use super::super::warn;
use super::manifests::{GENERATED, Manifest};
use crate::bundle::Bundle;
use crate::output::count;

/// A required edge whose target is in no manifest.
pub(super) struct Dangling {
    /// The index of its source.
    pub(super) manifest: usize,
    pub(super) edge: Edge,
}

/// The object that each manifest is, and the edges that dangle.
pub(super) fn dangling(
    rules: Arc<Rules>,
    cluster: &str,
    manifests: &[Manifest],
) -> Result<(Vec<ObjectRef>, Vec<Dangling>)> {
    // A rule can make a name of a Secret's digest. Under a key that nobody has, that tells nothing.
    let mut digest_key = [0; 32];
    getrandom::fill(&mut digest_key).map_err(|error| anyhow!("no random numbers: {error}"))?;
    let preparer = Preparer::new(Arc::clone(&rules), digest_key);
    let mut engine = Engine::new(0);
    engine.set_rules(rules, Vec::new(), Time::default())?;

    // The engine holds one copy of an object, so further copies wait for a further round.
    let mut rounds = Vec::<Vec<(usize, Event)>>::new();
    let (mut objects, mut copies) = (Vec::new(), HashMap::<ObjectRef, Vec<usize>>::new());
    for (index, manifest) in manifests.iter().enumerate() {
        let event = prepare(&preparer, cluster, manifest)?;
        let object = event.object();
        let earlier = copies.entry(object.clone()).or_default();
        if let Some(&first) = earlier.first().filter(|_| !object.name.ends_with(GENERATED)) {
            let (place, first) = (&manifest.place, &manifests[first].place);
            warn(format_args!("{place}: {object} is also at {first}; both are checked"));
        }
        rounds.resize_with(rounds.len().max(earlier.len() + 1), Vec::new);
        rounds[earlier.len()].push((index, event));
        earlier.push(index);
        objects.push(object);
    }
    let mut dangling = Vec::new();
    for round in rounds {
        dangling.extend(ingest(&mut engine, round)?);
    }
    warn_of_failures(&engine)?;
    Ok((objects, dangling))
}

fn prepare(preparer: &Preparer, cluster: &str, manifest: &Manifest) -> Result<Event> {
    let Manifest { body, place } = manifest;
    // As an event, so that nothing in it can make it pass for a List.
    let event = format!(r#"{{"type":"ADDED","object":{body}}}"#);
    let mut events = preparer
        .events(cluster, event.as_bytes())
        .map_err(|error| anyhow!(Bundle(&[place.document(body)]).locate(&error.to_string())))?;
    events.pop().ok_or_else(|| place.error("expected an object"))
}

/// Puts objects in, and gives the edges out of them that dangle.
fn ingest(engine: &mut Engine, round: Vec<(usize, Event)>) -> Result<Vec<Dangling>> {
    let (mut sources, mut events) = (HashMap::new(), Vec::new());
    for (index, event) in round {
        sources.insert(event.object(), (index, event.body()));
        events.push(event);
    }
    engine.ingest(events, Time::default())?;

    // With `all`, since a kind of which the input has no object is only `unknown` to the engine.
    let mut edges = engine.missing(&ObjectFilter::default(), true, &whole())?.answer(engine).items;
    edges.retain(|edge| !edge.optional && sources.contains_key(&edge.from));
    let mut ids = HashMap::new();
    for edge in &edges {
        ids.insert(engine.locate(&edge.from)?.id, &sources[&edge.from].1);
    }
    let mut inquiry = engine.with_fields(edges);
    while !inquiry.step(engine) {}
    let edges = inquiry.finish(|id| (*ids.get(&id)?).clone());
    Ok(edges.into_iter().map(|edge| Dangling { manifest: sources[&edge.from].0, edge }).collect())
}

/// An expression that fails gives no reference, so there may be more than was checked.
fn warn_of_failures(engine: &Engine) -> Result<()> {
    for rule in engine.edge_types(&whole())?.items {
        if let Some(failures) = rule.failures {
            let (times, object) = (count(failures.count, "time"), failures.last_object);
            let (name, message) = (rule.name, failures.last_message);
            warn(format_args!("edge type `{name}` failed {times}, last on {object}: {message}"));
        }
    }
    Ok(())
}

fn whole() -> Page {
    Page::new(usize::MAX, None)
}
