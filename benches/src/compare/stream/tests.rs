use std::collections::HashMap;

use serde_json::Value;

use super::*;

fn parse(object: &Object) -> Value {
    let mut json = Vec::new();
    object.write(Encoding::Json, &mut json);
    let mut value: Value = serde_json::from_slice(&json).unwrap();
    let metadata = value["metadata"].as_object_mut().unwrap();
    assert_eq!(metadata.remove("resourceVersion").unwrap(), object.version.to_string());
    metadata.remove("managedFields");
    let [namespace, name] = ["namespace", "name"].map(|key| metadata[key].as_str().unwrap());
    assert_eq!(Id::of(format!("{namespace}/{name}")), object.id);
    value
}

#[test]
fn each_change_is_of_the_sort_that_it_claims_and_wakes_whatever_names_its_object() {
    let mut stream = Stream::new(Job::Mixed, 1, 30, None).unwrap();
    let objects = stream.objects().into_iter().map(|it| (it.object.id, parse(&it.object)));
    let mut objects: HashMap<_, _> = objects.collect();
    for Change { sort, object, wakes } in stream.take(400) {
        let new = parse(&object);
        let old = objects.insert(object.id, new.clone());
        let differs = |key: &str| old.as_ref().is_some_and(|old| old[key] != new[key]);
        let (edited, updated) =
            (differs("metadata") || differs("spec"), differs("status") || differs("data"));
        match sort {
            Sort::Creation => assert!(old.is_none()),
            Sort::Deletion => assert!(old.is_some() && objects.remove(&object.id).is_some()),
            Sort::Status | Sort::Dependency => assert!(updated && !edited),
            Sort::Edit => assert!(edited),
        }
        if sort == Sort::Dependency {
            let name = new["metadata"]["name"].to_string();
            let uses = |it: &Value| it["spec"].to_string().contains(&name);
            assert!(wakes.iter().all(|id| uses(&objects[id])));
            assert_eq!(wakes.len(), objects.values().filter(|it| uses(it)).count());
        } else {
            assert_eq!(wakes, [object.id]);
        }
    }
}
