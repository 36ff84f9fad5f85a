//! An event costs what it concerns, in the units by which the engine bounds its turns.

use serde_json::json;

use crate::rig::{Rig, object};

#[test]
fn a_secret_costs_nothing_for_the_controllers_whose_references_do_not_name_it() {
    let controller = |n| {
        format!(
            "- {{kind: EdgeType, name: e{n}, from: Pod, to: Secret, ref: spec.s{n}}}\n\
             - {{kind: Controller, name: c{n}, for: Pod, watches: [{{via: e{n}}}]}}\n"
        )
    };
    let mut rig = Rig::new(&String::from_iter((0..100).map(controller)));
    rig.send("default", object("Pod", "p", 1, json!({"spec": {"s7": "s", "s8": "s", "s9": "t"}})));
    rig.engine.set_slice(50);
    for (version, labels) in [(2, json!({})), (3, json!({"a": "b"})), (4, json!({"a": "b"}))] {
        (0..100).for_each(|n| drop(rig.woken(&format!("c{n}"))));
        rig.engine.advance(rig.now);
        let fields = json!({"metadata": {"labels": labels}, "type": version.to_string()});
        rig.send("default", object("Secret", "s", version, fields));
        assert!(!rig.engine.has_spent_turn());
        let woken = (0..100).filter(|n| !rig.woken(&format!("c{n}")).is_empty());
        assert_eq!(Vec::from_iter(woken), [7, 8]);
    }
}
