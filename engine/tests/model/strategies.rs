//! How histories are drawn. A value that is listed twice is drawn twice as often.

use std::fmt::Debug;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use wakegraph_protocol::{Outcome, Reason};

use crate::history::{
    Action, CONTROLLERS, ControllerDraft, EDGE_TYPES, EventDraft, History, SnapshotDraft, Stamp,
    Then, WatchDraft,
};
use crate::model::Scope;
use crate::objects::{
    APP, Body, CONFIG_MAP, Field, Id, Kind, Mention, NAMESPACE, POOL, Reference, Scalar, Selector,
    Text,
};
use crate::rules::{
    Condition, Controller, EdgeType, End, Filter, Match, Namespaces, Pick, Read, Saw, Search,
    Targets, Watch,
};

pub(crate) fn history() -> impl Strategy<Value = History> {
    let rules = (vec(edge_type(), 2..=3), vec(controller(), 2..=3));
    let objects = vec(upsert().prop_map(|draft| EventDraft { existing: None, ..draft }), 0..40);
    (rules, objects, any::<bool>(), vec((action(), then()), 0..80)).prop_map(
        |((edge_types, controllers), objects, objects_first, steps)| History {
            edge_types,
            controllers,
            objects,
            objects_first,
            steps,
        },
    )
}

fn action() -> BoxedStrategy<Action> {
    let rule_name = select([EDGE_TYPES, CONTROLLERS].concat());
    prop_oneof![
        50 => vec(event(), 1).prop_map(Action::Ingest),
        5 => vec(event(), 2..5).prop_map(Action::Ingest),
        5 => (vec(event(), 1..4), any::<bool>()).prop_map(|(e, real)| Action::DryRun(e, real)),
        4 => snapshot().prop_map(Action::Snapshot),
        2 => (one_of(EDGE_TYPES), edge_type()).prop_map(|(n, rule)| Action::SetEdgeType(n, rule)),
        2 => (one_of(CONTROLLERS), controller()).prop_map(|(n, c)| Action::SetController(n, c)),
        1 => Just(Action::ApplyAgain),
        1 => rule_name.prop_map(Action::DeleteRule),
        4 => (index(), reads()).prop_map(|(index, reads)| Action::Report(index, reads)),
        1 => one_of(["edge", "edge", "edge", "default"]).prop_map(Action::Forget),
        4 => hour().prop_map(Action::SetClock),
        4 => Just(Action::Restart),
    ]
    .boxed()
}

fn then() -> impl Strategy<Value = Then> {
    let failure = one_of([Outcome::Retry, Outcome::Release]);
    prop_oneof![
        12 => Just(Then::Drain),
        2 => Just(Then::Nothing),
        2 => Just(Then::Flush),
        2 => Just(Then::Lease),
        1 => failure.prop_map(|outcome| Then::Answer(outcome, None)),
        1 => reads().prop_map(|reads| Then::Answer(Outcome::Done, Some(reads))),
    ]
}

fn one_of<T: Clone + Debug + 'static, const N: usize>(values: [T; N]) -> impl Strategy<Value = T> {
    select(values.to_vec())
}

fn maybe<S: Strategy>(chance: f64, value: S) -> impl Strategy<Value = Option<S::Value>> {
    proptest::option::weighted(chance, value)
}

fn chance(chance: f64) -> impl Strategy<Value = bool> {
    proptest::bool::weighted(chance)
}

fn index() -> impl Strategy<Value = usize> {
    0..120_usize
}

fn hour() -> impl Strategy<Value = u8> {
    0..6_u8
}

fn cluster() -> impl Strategy<Value = Text> {
    one_of(["default", "default", "default", "edge"])
}

fn kind() -> impl Strategy<Value = Kind> {
    one_of([APP, APP, APP, CONFIG_MAP, CONFIG_MAP, POOL, NAMESPACE])
}

fn namespace() -> impl Strategy<Value = Text> {
    one_of(["a", "a", "b"])
}

fn name() -> impl Strategy<Value = Text> {
    one_of(["a", "a", "b", "b", "c"])
}

fn selector() -> impl Strategy<Value = Selector> {
    prop_oneof![6 => narrow_selector(), 1 => Just(Selector::Everything)]
}

fn narrow_selector() -> impl Strategy<Value = Selector> {
    use Selector::*;
    one_of([TierX, TierX, TierY, TierXZoneY, TieredOutsideZoneX, Zoned, Unzoned])
}

fn mention() -> impl Strategy<Value = Mention> {
    let text = one_of(["a", "a", "b", "b", "c", "a/b", "b/a", ""]).prop_map(Mention::Text);
    let kind = maybe(0.5, (kind(), any::<bool>()));
    let map =
        (name(), maybe(0.3, one_of(["a", "b", ""])), kind, maybe(0.2, cluster()), chance(0.3))
            .prop_map(|(name, namespace, kind, cluster, optional)| {
                Mention::Map(Reference { name, namespace, kind, cluster, optional })
            });
    prop_oneof![text, map]
}

fn body() -> BoxedStrategy<Body> {
    let label = || maybe(0.7, one_of(["x", "y"]));
    let owner = (kind(), name()).prop_map(|(kind, name)| {
        Mention::Map(Reference { name, kind: Some((kind, true)), ..Reference::default() })
    });
    let scalars = || {
        let scalar =
            prop_oneof![3 => one_of(["a", "1", ""]).prop_map(Scalar::Text), 1 => Just(Scalar::One)];
        vec(scalar, 0..3)
    };
    let metadata =
        (maybe(0.9, one_of(["u1", "u2"])), chance(0.3), label(), label(), vec(owner, 0..3));
    let refs = (vec(mention(), 0..4), maybe(0.5, namespace()));
    let searches = (vec(selector(), 0..3), vec(selector(), 0..3), scalars(), scalars());
    let state = (maybe(0.7, any::<bool>()), maybe(0.7, 0..3_u8), maybe(0.7, 0..3_u8));
    (metadata, refs, searches, vec(hour(), 0..3), state)
        .prop_map(|(metadata, (refs, home), searches, due, (ready, count, noise))| {
            let (uid, deleting, tier, zone, owners) = metadata;
            let (selectors, spaces, wants, offers) = searches;
            Body {
                uid,
                deleting,
                tier,
                zone,
                owners,
                refs,
                home,
                selectors,
                spaces,
                wants,
                offers,
                due,
                ready,
                count,
                noise,
            }
        })
        .boxed()
}

fn upsert() -> BoxedStrategy<EventDraft> {
    use Field::*;
    let namespace = prop_oneof![15 => namespace(), 1 => Just("")];
    let id = (cluster(), kind(), namespace, name()).prop_map(|(c, k, ns, n)| Id::new(c, k, ns, n));
    let stamp = prop_oneof![
        4 => Just(Stamp::Next),
        1 => one_of([Stamp::Same, Stamp::Old, Stamp::Old, Stamp::Opaque, Stamp::Absent]),
    ];
    let field = one_of([
        Noise, Count, Ready, Ready, Labels, Labels, Uid, Deleting, Owners, Refs, Home, Selectors,
        Spaces, Wants, Offers, Count, Due,
    ]);
    (maybe(0.6, index()), id, stamp, body(), vec(field, 1..4))
        .prop_map(|(existing, id, stamp, body, fields)| EventDraft {
            existing,
            id,
            stamp,
            body: Some(body),
            fields,
        })
        .boxed()
}

fn event() -> impl Strategy<Value = EventDraft> {
    (upsert(), chance(0.15))
        .prop_map(|(draft, delete)| if delete { EventDraft { body: None, ..draft } } else { draft })
}

fn snapshot() -> impl Strategy<Value = SnapshotDraft> {
    let difference = prop_oneof![
        2 => upsert(),
        1 => upsert().prop_map(|draft| EventDraft { fields: Vec::new(), ..draft }),
        2 => upsert().prop_map(|draft| EventDraft { body: None, ..draft }),
    ];
    (cluster(), kind(), maybe(0.4, namespace()), vec(difference, 0..4)).prop_map(
        |(cluster, kind, namespace, differences)| {
            let namespace = namespace.filter(|_| [APP, CONFIG_MAP].contains(&kind));
            SnapshotDraft { scope: Scope { cluster, kind, namespace }, differences }
        },
    )
}

fn end(
    kinds: impl Strategy<Value = Vec<Kind>>,
    cluster: impl Strategy<Value = Option<Text>>,
) -> impl Strategy<Value = End> {
    use Condition::*;
    let condition = one_of([Ready, Ready, NotReady, SurelyReady, Counted, AtHome]);
    (kinds, cluster, maybe(0.15, narrow_selector()), maybe(0.25, condition))
        .prop_map(|(kinds, cluster, labels, condition)| End { kinds, cluster, labels, condition })
}

fn edge_type() -> BoxedStrategy<EdgeType> {
    let kinds = || {
        let several = subsequence(vec![APP, CONFIG_MAP, POOL, NAMESPACE], 2..4).prop_shuffle();
        prop_oneof![4 => vec(kind(), 1), 3 => several, 1 => Just(Vec::new())]
    };
    let from = end(kinds(), maybe(0.1, cluster()));
    let to = end(kinds(), maybe(0.3, one_of(["*", "*", "edge", "default"])));
    let search = {
        use Search::*;
        one_of([Selector, Selector, JoinOffers, JoinName, All, All])
    };
    let namespaces = one_of([Namespaces::Own, Namespaces::All, Namespaces::Selected]);
    let targets = prop_oneof![
        2 => (chance(0.5), chance(0.3), chance(0.2))
            .prop_map(|(split, at_home, optional)| Targets::Ref { split, at_home, optional }),
        3 => (search, namespaces).prop_map(|(search, spaces)| Targets::Search(search, spaces)),
    ];
    let pairs = one_of([Match::EquallyReady, Match::CountsUp, Match::OtherName, Match::SameTier]);
    (from, to, targets, chance(0.25), maybe(0.35, pairs))
        .prop_map(|(from, mut to, targets, each, pairs)| {
            if to.kinds.is_empty() && matches!(targets, Targets::Search(..)) {
                to.kinds.push(APP);
            }
            EdgeType { from, to, targets, each, pairs }
        })
        .boxed()
}

fn filter() -> impl Strategy<Value = Filter> {
    use Filter::*;
    one_of([None, None, Count, ReadyOrTier, CountByCel, IgnoreNoise, IgnoreStatusAndLabels])
}

fn watch() -> impl Strategy<Value = WatchDraft> {
    let events = subsequence(vec![Reason::Enter, Reason::Update, Reason::Leave], 1..=3);
    let steps = || (index(), chance(0.25));
    let steps = prop_oneof![vec(steps(), 1), vec(steps(), 1..=3)];
    (end(Just(Vec::new()), Just(None)), events, filter(), steps, maybe(0.2, index())).prop_map(
        |(end, events, filter, steps, kind)| WatchDraft {
            watch: Watch { via: Vec::new(), end, events, filter },
            steps,
            kind,
        },
    )
}

fn controller() -> BoxedStrategy<ControllerDraft> {
    let objects = end(vec(kind(), 1), maybe(0.15, cluster()));
    let watches = prop_oneof![9 => vec(watch(), 1..3), 1 => Just(Vec::new())];
    let entry = (kind(), watch()).prop_map(|(kind, WatchDraft { watch, .. })| Watch {
        end: End { kinds: vec![kind], labels: None, ..watch.end },
        ..watch
    });
    let flags = (chance(0.3), chance(0.7), chance(0.2));
    (objects, maybe(0.6, filter()), flags, watches, vec(entry, 0..4))
        .prop_map(|(objects, own_updates, (timed, backfill, debounce), watches, reported)| {
            let controller = Controller {
                objects,
                own_updates,
                watches: Vec::new(),
                reported,
                timed,
                backfill,
                debounce,
            };
            ControllerDraft { controller, watches }
        })
        .boxed()
}

fn reads() -> impl Strategy<Value = Vec<Read>> {
    let saw = prop_oneof![Just(Saw::Absence), (1..60_u64).prop_map(Saw::Version)];
    let named = (name().prop_map(Pick::Name), maybe(0.3, namespace()), maybe(0.6, saw));
    let listed =
        (selector().prop_map(Pick::Labels), maybe(0.5, one_of(["a", "b", "*"])), Just(None));
    let read = (kind(), maybe(0.2, cluster()), prop_oneof![2 => named, 1 => listed]).prop_map(
        |(kind, cluster, (pick, namespace, saw))| Read { kind, cluster, namespace, pick, saw },
    );
    vec(read, 0..3)
}
