//! Sets among the other sources of rules.

use wakegraph_engine::{
    Knowledge, RuleError, RuleSet, RuleSource, Rules, SourceOutcome, SourceUpdate,
};

use super::{POLICY, accepted, refusal, set, spec, update, with_api};
use crate::rig::Rig;

const EDGE: &str = "{kind: EdgeType, name: e, from: Pod, to: Secret, ref: to}";
const FOLLOWER: &str = "{kind: Controller, name: c, for: Pod, watches: [{via: e}]}";

/// Each set with rules in force, with how many, and how many of its watches are dormant.
fn in_force(rules: &Rules) -> Vec<(String, usize, usize)> {
    rules.sets().into_iter().map(|(set, it)| (set.name.clone(), it.0, it.1.len())).collect()
}

#[test]
fn two_namespaces_use_the_same_names_and_each_follows_its_own_edge_type() {
    let other = EDGE.replace("Secret", "ConfigMap");
    let sets = [
        set("shop/follows", FOLLOWER),
        set("shop/edges", EDGE),
        set("bank/s", &format!("{other}, {FOLLOWER}")),
    ];
    let mut rig = Rig::with_sets(&EDGE.replace("Secret", "Service"), &sets);
    ["Pod shop/p {to: x}", "Pod bank/q {to: x}"].iter().for_each(|it| rig.put(1, it));
    let woken = |rig: &mut Rig| [rig.woken("shop.c"), rig.woken("bank.c")].concat();
    assert_eq!(woken(&mut rig), ["p", "q"]);
    for (kind, expected) in [("Secret", &["p"][..]), ("ConfigMap", &["q"]), ("Service", &[])] {
        ["shop", "bank"].iter().for_each(|it| rig.put(2, &format!("{kind} {it}/x")));
        assert_eq!(woken(&mut rig), expected);
    }
    assert_eq!(rig.engine.controller("shop.c").unwrap().origin.to_string(), "ruleset");
}

#[test]
fn a_bad_set_changes_nothing_says_why_and_holds_up_no_other() {
    let rules = accepted(&Rules::builtin(), &[set("shop/a", EDGE), set("bank/z", EDGE)]);
    let fine = "{kind: Controller, name: fine, for: Pod}";
    for (bad, words) in [
        ("{kind: Controller, name: c, for: Pod, wathces: []}", "did you mean `watches`"),
        ("{kind: Controller, for: Pod}", "`name` is required"),
        ("{kind: Controller, name: c, for: Node}", "every Node is outside namespace shop"),
        ("{kind: Controller, name: c, for: {kind: Pod, cluster: east}}", "cluster east is outside"),
        ("{kind: EdgeType, name: x.example.com, ref: a}", "kept for packs and inference"),
        (FOLLOWER, "unknown edge type `e`"),
    ] {
        let bad = set("shop/a", &format!("{fine}, {bad}"));
        let mistake = refusal(&rules, bad.clone());
        assert!(mistake.starts_with("spec.rules[1]: ") && mistake.contains(words), "{mistake}");
        let next = update(&rules, &[bad, set("shop/b", fine)]).rules.unwrap();
        let names = Vec::from_iter(in_force(&next).into_iter().map(|it| (it.0, it.1)));
        assert_eq!(names, [("z".into(), 1), ("a".into(), 1), ("b".into(), 1)]);
    }
    let mistake = refusal(&rules, spec("shop/a", "{rules: [], rulez: []}"));
    assert!(mistake.contains("unknown field `rulez`"), "{mistake}");
}

#[test]
fn a_tenants_edge_type_is_unknown_to_everybody_else() {
    let rules =
        accepted(&Rules::builtin(), &[set("bank/s", &EDGE.replace("name: e", "name: vault"))]);
    for via in ["bank.vault", "bank.vaul", "vaul"] {
        let follower = FOLLOWER.replace("via: e", &format!("via: {via}"));
        let api = rules.apply(follower.as_bytes()).unwrap_err().to_string();
        for mistake in
            [refusal(&rules, set("shop/s", &follower)), refusal(&rules, set("s", &follower)), api]
        {
            assert!(
                mistake.contains("unknown edge type") && !mistake.contains("mean `bank.vault"),
                "{mistake}"
            );
            assert!(!mistake.contains("mean `vault"), "{mistake}");
        }
    }
}

#[test]
fn a_conflict_names_the_owner_whichever_came_first() {
    let named = |name: &str| format!("{{kind: Controller, name: {name}, for: Pod}}");
    let rules = with_api(&named("shop.api")).knowing(Knowledge::default());
    let rules = accepted(&rules, &[set("shop/first", &format!("{}, {EDGE}", named("c")))]);
    let owner = "RuleSet shop/first in cluster default";
    let pack = "{kind: EdgeType, name: certificate-issuer.cert-manager.io, ref: []}";
    for (update, owner) in [
        (set("shop/second", &named("api")), "the API"),
        (set("shop/second", &named("c")), owner),
        (set("global", &named("shop.c")), owner),
        (set("global@hub", pack), "a pack"),
        (set("global@hub", "{kind: EdgeType, name: owner, ref: []}"), "the service itself"),
    ] {
        let mistake = refusal(&rules, update);
        assert!(mistake.ends_with(&format!("in conflict with a rule from {owner}")), "{mistake}");
    }
    let twin = refusal(&rules, set("shop/first@east", &named("c")));
    assert!(twin.contains(owner) && twin.contains("`--trust-cluster`"), "{twin}");
    let other = "{kind: Controller, name: shop.c, for: Secret}";
    for error in [
        rules.apply(other.as_bytes()).unwrap_err(),
        rules.without_controller("shop.c").unwrap_err(),
        rules.without_edge_type("shop.e").unwrap_err(),
    ] {
        assert!(matches!(&error, RuleError::Conflict(it) if it.ends_with(owner)), "{error}");
    }
    let file =
        SourceUpdate { source: RuleSource::File("f".into()), body: other.into(), mistake: None };
    let outcome = rules.update(&[file], POLICY).outcomes.remove(0);
    assert!(matches!(&outcome, SourceOutcome::Failed(it) if it.message.ends_with(owner)));
}

#[test]
fn a_set_holds_back_no_change_and_nothing_holds_back_its_deletion() {
    let rules = accepted(&with_api(EDGE), &[set("shop/s", FOLLOWER)]);
    let without = rules.without_edge_type("e").unwrap();
    assert_eq!(in_force(&without), [("s".into(), 1, 1)]);
    assert_eq!(without.awaited().count(), 1, "it is blind meanwhile");
    assert_eq!(in_force(&without.apply(EDGE.as_bytes()).unwrap().rules), [("s".into(), 1, 0)]);

    let rules = accepted(&Rules::builtin(), &[set("s", EDGE)]);
    let rules = rules.apply(FOLLOWER.as_bytes()).unwrap().rules;
    let mistake = refusal(&rules, set("s", &EDGE.replace("Pod", "Service")));
    assert!(mistake.contains("this would break controller `c`"), "{mistake}");
    let rules = accepted(&rules, &[set("s", "")]);
    assert_eq!((in_force(&rules).len(), rules.awaited().count()), (0, 1));
}

#[test]
fn a_cluster_that_loses_its_trust_is_confined_at_once() {
    let abroad = "{kind: Controller, name: abroad, for: {kind: Pod, cluster: west}}";
    let rules = format!("{abroad}, {{kind: Controller, name: all, for: Pod}}");
    let mut rig = Rig::with_sets("", &[set("s@hub", &rules)]);
    rig.put(1, "Pod shop/p@west");
    let distrust = |set: &RuleSet| Some(RuleSet { is_trusted: false, ..set.clone() });
    let rules = rig.engine.rules().revise_sets(distrust).unwrap();
    assert!(rules.revise_sets(distrust).is_none());
    rig.engine.set_rules(rules.into(), Vec::new(), rig.now).unwrap();
    rig.put(2, "Pod shop/q@west");
    rig.put(3, "Pod shop/home@hub");
    assert_eq!([rig.woken("abroad"), rig.woken("all")].concat(), ["home"]);
    assert_eq!(in_force(&rig.engine.rules().revise_sets(|_| None).unwrap()), []);
}
