//! Questions go in bounded steps, whose number is linear. Steps are counted, and nothing is timed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use wakegraph_engine::{
    Coverage, Engine, Event, Extent, Inquiry, ObjectFilter, Page, Preparer, Proposal, Surroundings,
    Time, Walk, Watches,
};
use wakegraph_protocol::{Edge, Impact, List, ObjectRef, TargetState, Wakes};

const RULES: &str = "[{kind: Controller, name: pods, for: Pod, watches: [{via: k8s.pod-secret}]}, \
    {kind: Controller, name: secrets, for: Secret, watches: [{via: ^k8s.pod-secret}]}]";

fn engine(boot: u64, objects: impl IntoIterator<Item = Value>) -> Engine {
    let mut engine = Engine::new(boot);
    let rules = engine.rules().apply(RULES.as_bytes()).unwrap().rules;
    engine.set_rules(Arc::new(rules), Vec::new(), Time::default()).unwrap();
    send(&mut engine, objects);
    engine
}

fn preparer(engine: &Engine) -> Preparer {
    Preparer::new(engine.rules().clone(), [0; 32])
}

fn events(engine: &Engine, objects: impl IntoIterator<Item = Value>) -> Vec<Event> {
    preparer(engine).events("default", Value::from_iter(objects).to_string().as_bytes()).unwrap()
}

fn send(engine: &mut Engine, objects: impl IntoIterator<Item = Value>) {
    engine.ingest(events(engine, objects), Time::default()).unwrap();
}

fn object(kind: &str, name: &str, labels: Value, spec: Value) -> Value {
    let version = if kind == "NetworkPolicy" { "networking.k8s.io/v1" } else { "v1" };
    let metadata = json!({"name": name, "namespace": "a", "labels": labels});
    json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec})
}

fn deleted(object: Value) -> Value {
    json!({"type": "DELETED", "object": object})
}

fn secret(name: &str) -> Value {
    object("Secret", name, json!({}), json!({}))
}

fn pod(number: usize) -> Value {
    let spec = json!({"imagePullSecrets": ["hub", "absent"]});
    object("Pod", &format!("p{number:05}"), json!({}), spec)
}

/// Pods, out of order, that all name one Secret that exists and one that does not.
fn hub(boot: u64, pods: usize) -> Engine {
    engine(boot, (0..pods).map(|it| pod(it * 7919 % pods)).chain([secret("hub")]))
}

fn named(kind: &str, name: &str) -> ObjectRef {
    ObjectRef::new("default", "", kind, "a", name)
}

/// The answer, and the number of steps that it took.
fn counted<T>(engine: &Engine, mut inquiry: Inquiry<T>) -> (T, usize) {
    let steps = (1..).find(|_| inquiry.step(engine)).unwrap();
    (inquiry.finish(|_| None), steps)
}

fn impact(engine: &Engine, objects: &[Value]) -> (Impact, usize) {
    let body = Value::from(objects).to_string();
    try_proposal(engine, preparer(engine).proposal("default", None, body.as_bytes()).unwrap())
}

fn try_proposal(engine: &Engine, proposal: Proposal) -> (Impact, usize) {
    counted(engine, engine.impact(engine.suppose(proposal).answer(engine), 10_000).unwrap())
}

/// Reads a list in pages of 500. Returns its length, and the steps of each page.
fn read<T>(engine: &Engine, ask: impl Fn(&Page) -> Inquiry<List<T>>) -> (usize, Vec<usize>) {
    let (mut length, mut steps, mut token) = (0, Vec::new(), None);
    while steps.is_empty() || token.is_some() {
        let (page, taken) = counted(engine, ask(&Page::new(500, token)));
        (length, token) = (length + page.items.len(), page.next);
        steps.push(taken);
    }
    (length, steps)
}

#[test]
fn only_the_first_two_pages_of_a_list_walk_the_graph() {
    let (engine, all, mut pods) = (hub(1, 5000), ObjectFilter::default(), ObjectFilter::default());
    pods.kind = Some("Pod".parse().unwrap());
    let hub = named("Secret", "hub");
    let lists = [
        read(&engine, |page| engine.objects(&all, page).unwrap()),
        read(&engine, |page| engine.objects(&pods, page).unwrap()),
        read(&engine, |page| engine.edges(&hub, &Walk::dependents(), page).unwrap()),
        read(&engine, |page| engine.missing(&all, false, page).unwrap()),
        read(&engine, |page| engine.queued("pods", None, None, page).unwrap()),
    ];
    assert_eq!(lists.each_ref().map(|it| it.0), [5001, 5000, 5000, 5000, 5000]);
    for (_, steps) in lists {
        assert!(steps[0] > 1 && steps[2..].iter().all(|&it| it == 1), "{steps:?}");
    }
}

#[test]
fn a_token_works_when_its_rows_are_too_old_or_from_before_a_restart() {
    let page = |engine: &Engine, token| {
        engine.objects(&ObjectFilter::default(), &Page::new(2, token)).unwrap().answer(engine)
    };
    let (mut first, mut restarted) = (hub(1, 10), hub(2, 10));
    let [token, _] = [&first, &restarted].map(|it| page(it, page(it, None).next).next);
    let third = |engine: &Engine| page(engine, token.clone()).items.remove(0).name;
    for engine in [&mut first, &mut restarted] {
        send(engine, [deleted(pod(4))]);
    }
    assert_eq!([third(&first), third(&first), third(&restarted)], ["p00004", "p00004", "p00005"]);
    drop(first.expire_cursors(Time::from_unix(Duration::from_secs(61))));
    assert_eq!(third(&first), "p00005");
}

#[test]
fn a_walk_counts_each_lasting_edge_once_while_ids_pass_to_other_objects() {
    let mut engine = hub(1, 5000);
    let page = Page::new(10_000, None);
    let mut walk = engine.edges(&named("Secret", "hub"), &Walk::dependents(), &page).unwrap();
    assert!(!walk.step(&engine));
    send(&mut engine, (0..2500).map(|it| deleted(pod(it))).chain((5000..6000).map(pod)));
    let listed = walk.answer(&engine).items.into_iter().map(|edge| edge.from.name);
    let lasting: Vec<_> = listed.filter(|it| ("p02500".."p05000").contains(&&**it)).collect();
    assert_eq!(lasting.len(), 2500);
}

#[test]
fn questions_about_a_hub_take_several_steps() {
    let (engine, hub) = (hub(1, 6000), named("Secret", "hub"));
    let namespace = ObjectRef::new("default", "", "Namespace", "", "a");

    let (gone, steps) = try_proposal(&engine, Proposal::deletion(&hub));
    assert_eq!((gone.totals.wakes, gone.totals.broken, steps > 5), (6001, 6000, true));
    let (gone, steps) = try_proposal(&engine, Proposal::deletion(&namespace));
    assert_eq!((gone.changes.len(), gone.totals.broken, steps > 5), (6002, 0, true));
    let (reply, steps) = counted(&engine, engine.dry_run(events(&engine, [secret("absent")])));
    assert_eq!((reply.unwrap().wakes.unwrap().len(), steps > 5), (6001, true));

    let path = engine.path(&hub, &named("Secret", "absent"), None, false).unwrap();
    let (path, steps) = counted(&engine, path);
    assert_eq!((path.edges.len(), path.truncated, steps > 1), (2, false, true));
    let mut extent = Extent::default();
    for around in [None, Some(hub)] {
        extent.around = around;
        let (graph, steps) = counted(&engine, engine.export(&extent).unwrap());
        assert_eq!((graph.nodes.len(), graph.truncated, steps > 1), (1000, true, true));
    }
}

#[test]
fn why_finds_one_neighbour_among_more_than_it_may_walk() {
    let engine = hub(1, 21_000);
    let (hub, last) = (named("Secret", "hub"), named("Pod", &format!("p{:05}", 21_000 - 7919)));
    let nobody = Surroundings::new(Watches::new(), BTreeMap::new());
    let why = engine.why(&hub, None, Some(&last), &nobody).unwrap().answer(&engine);
    assert_eq!((why.controllers[0].paths[0].edges.len(), why.truncated), (1, false));
    assert_eq!(why.controllers[0].wakes, Some(Wakes::No), "it has no worker");
}

#[test]
fn the_impact_on_policies_that_share_a_selector_crosses_it_once() {
    let policy = |number: usize, labels| {
        object("NetworkPolicy", &format!("n{number}"), labels, json!({"podSelector": {}}))
    };
    let mut engine = hub(1, 2000);
    send(&mut engine, (0..100).map(|it| policy(it, json!({}))));
    let relabelled: Vec<_> = (0..100).map(|it| policy(it, json!({"chart": "2"}))).collect();
    let ((_, one), (all, steps)) =
        (impact(&engine, &relabelled[..1]), impact(&engine, &relabelled));
    assert_eq!((all.totals.removed, all.totals.broken), (0, 0));
    assert!(steps <= 2 * one, "{steps} steps, and {one} for one policy");
}

#[test]
fn groups_count_a_target_that_is_not_watched_as_unknown() {
    let engine = hub(1, 1);
    let counts = |watches| {
        let (pod, page) = (named("Pod", "p00000"), Page::new(10, None));
        let groups = engine.edge_groups(&pod, &Walk::dependencies(), watches, &page).unwrap();
        let secrets = groups.answer(&engine).items.into_iter().find(|it| it.kind == "Secret");
        secrets.map(|it| (it.count, it.missing, it.unknown))
    };
    let nothing = Coverage { connection: Some(Ok(())), served: None, watches: BTreeMap::new() };
    assert_eq!(counts(Watches::new()), Some((2, 1, 0)));
    assert_eq!(counts(Watches::from([("default".into(), Arc::new(nothing))])), Some((2, 0, 1)));
}

/// Every edge, as its ends and type, with whether its target exists.
fn all_edges(engine: &Engine) -> BTreeMap<(ObjectRef, ObjectRef, String), bool> {
    let page = Page::new(1000, None);
    let objects = engine.objects(&ObjectFilter::default(), &page).unwrap().answer(engine).items;
    let edges = objects.iter().flat_map(|object| {
        engine.edges(object, &Walk::dependencies(), &page).unwrap().answer(engine).items
    });
    edges.map(|it| (ends(&it), it.target == TargetState::Present)).collect()
}

fn ends(edge: &Edge) -> (ObjectRef, ObjectRef, String) {
    (edge.from.clone(), edge.to.clone(), edge.edge_type.clone())
}

#[test]
fn broken_and_removed_are_what_the_change_does_to_the_edges() {
    let mut seed = 1_u64;
    let mut below = move |bound: u64| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) % bound
    };
    let mut draw = || {
        let (name, labels) = (format!("o{}", below(4)), json!({"app": below(2).to_string()}));
        let drawn = match below(3) {
            0 => secret(&name),
            1 => object("Service", &name, json!({}), json!({"selector": labels})),
            _ => object(
                "Pod",
                &name,
                labels,
                json!({"imagePullSecrets": [format!("o{}", below(4))]}),
            ),
        };
        if below(4) == 0 { deleted(drawn) } else { drawn }
    };
    let (mut engine, mut seen) = (engine(1, []), (0, 0));
    for _ in 0..300 {
        let change = [draw(), draw(), draw()];
        let ((impact, _), before) = (impact(&engine, &change), all_edges(&engine));
        send(&mut engine, change.clone());
        let after = all_edges(&engine);

        let broken = after.iter().filter(|it| !it.1 && before.get(it.0) != Some(&false));
        let broken: BTreeSet<_> = broken.map(|it| it.0.clone()).collect();
        let removed = before.into_iter().filter(|(edge, is_present)| {
            *is_present && !after.contains_key(edge) && engine.locate(&edge.0).is_ok()
        });
        let removed: BTreeSet<_> = removed.map(|it| it.0).collect();
        assert_eq!(BTreeSet::from_iter(impact.broken.iter().map(ends)), broken, "{change:?}");
        assert_eq!(BTreeSet::from_iter(impact.removed.iter().map(ends)), removed, "{change:?}");
        assert_eq!(impact.totals.removed, removed.len() as u64);
        seen = (seen.0 + broken.len(), seen.1 + removed.len());
    }
    assert!(seen.0 > 50 && seen.1 > 50, "{seen:?}");
}
