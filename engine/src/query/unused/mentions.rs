//! Finding suspects' names in other objects: in a flag, an annotation, a configuration file, or a
//! field that inference took for plain text.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use wakegraph_protocol::UnsureReason;

use super::{Doubt, Suspect};
use crate::document::json::Json;
use crate::model::{Identity, Kind, Str};
use crate::query::body::Field;

/// The fields of Kubernetes' own kinds that hold free text, or a name without its kind. Edge
/// types cover all the others.
const FREE_TEXT: [&str; 9] = [
    "annotations",
    "args",
    "command",
    "data",
    "options",
    "paramRef",
    "parameters",
    "value",
    "volumeAttributes",
];

/// These hold the names of applications, which objects often share.
const NO_NAMES: [&str; 4] = ["apiVersion", "kind", "labels", "matchLabels"];

/// False for kinds that are many or large, and only record what is said elsewhere.
pub(super) fn may_mention(kind: &Kind) -> bool {
    let records = ["Event", "Endpoints", "EndpointSlice", "Lease", "CustomResourceDefinition"];
    kind.namespaced().is_none() || !records.contains(&kind.name())
}

/// The suspects of one cluster, by their positions.
#[derive(Default)]
pub(super) struct Names {
    /// By name, and then by namespace.
    all: HashMap<String, BTreeMap<Str, Vec<usize>>>,
    /// The claims whose name ends in an ordinal, by namespace, each with the rest of its name.
    numbered: HashMap<Str, Vec<(String, usize)>>,
    /// The ConfigMaps and Secrets, by namespace and [`stem`].
    versions: HashMap<(Str, Str), Vec<usize>>,
}

impl Names {
    pub(super) fn of(suspects: &[Suspect]) -> Self {
        let mut names = Self::default();
        for (position, Suspect { identity, .. }) in suspects.iter().enumerate() {
            let Identity { kind, namespace, name, .. } = identity;
            let places = names.all.entry(name.to_string()).or_default();
            places.entry(namespace.clone()).or_default().push(position);
            if let Some((stem, ordinal)) = name.rsplit_once('-')
                && kind.is_core("PersistentVolumeClaim")
                && ordinal.parse::<u64>().is_ok()
            {
                let claims = names.numbered.entry(namespace.clone()).or_default();
                claims.push((stem.to_owned(), position));
            }
            if kind.is_core("ConfigMap") || kind.is_core("Secret") {
                let key = (namespace.clone(), Str::from(stem(name)));
                names.versions.entry(key).or_default().push(position);
            }
        }
        names
    }

    /// Notes what one object says about the suspects.
    pub(super) fn search(&self, witness: &Identity, body: Field<'_>, suspects: &mut [Suspect]) {
        let is_custom = witness.kind.namespaced().is_none();
        self.claims(witness, is_custom, body, suspects);
        self.earlier_versions(witness, body, suspects);
        let mut words = HashSet::default();
        collect(body.0, is_custom, &mut words);
        let places = words.iter().filter_map(|word| self.all.get(*word)).flatten();
        // From another namespace, a name alone does not reach it.
        let reaches = |namespace: &Str| {
            witness.namespace.is_empty()
                || witness.namespace == *namespace
                || words.contains(&**namespace)
        };
        for &position in places.filter(|it| reaches(it.0)).flat_map(|it| it.1) {
            let suspect = &mut suspects[position];
            if suspect.doubt.is_none() && suspect.identity != *witness {
                let message = "its name is in a field that is not known to be a reference";
                suspect.doubt =
                    Some(Doubt::new(UnsureReason::Mentioned, message, Some(witness.to_ref())));
            }
        }
    }

    /// `rollout undo` takes a StatefulSet or a DaemonSet back to a ControllerRevision, and those
    /// are not watched. What they name is usually what the template names, with another suffix.
    fn earlier_versions(&self, witness: &Identity, body: Field<'_>, suspects: &mut [Suspect]) {
        let kind = (witness.kind.group(), witness.kind.name());
        if !matches!(kind, ("apps", "StatefulSet" | "DaemonSet"))
            || body.number("metadata.generation").is_none_or(|it| it < 2)
        {
            return;
        }
        let mut words = HashSet::default();
        collect(body.at("spec.template.spec").0, true, &mut words);
        let keys = words.iter().map(|word| (witness.namespace.clone(), Str::from(stem(word))));
        for &position in keys.filter_map(|key| self.versions.get(&key)).flatten() {
            suspects[position].doubt.get_or_insert_with(|| {
                let message = "an earlier revision of a workload may need it for a rollback";
                Doubt::new(UnsureReason::Retained, message, Some(witness.to_ref()))
            });
        }
    }

    /// A StatefulSet takes up the claims `TEMPLATE-NAME-ORDINAL` whenever it is scaled up. An
    /// operator that has put a workload to sleep does much the same.
    fn claims(&self, witness: &Identity, is_custom: bool, body: Field, suspects: &mut [Suspect]) {
        if !is_custom && witness.kind.name() != "StatefulSet" {
            return;
        }
        let name = &*witness.name;
        let templates = body.items("spec.volumeClaimTemplates");
        let stems =
            Vec::from_iter(templates.map(|it| format!("{}-{name}", it.text("metadata.name"))));
        let part = format!("-{name}-");
        for (stem, position) in self.numbered.get(&witness.namespace).into_iter().flatten() {
            let suspect = &mut suspects[*position];
            suspect.is_used |= stems.contains(stem);
            if is_custom && suspect.doubt.is_none() && format!("-{stem}-").contains(&part) {
                let message = "it is named after an object whose operator may take it up again";
                suspect.doubt =
                    Some(Doubt::new(UnsureReason::Retained, message, Some(witness.to_ref())));
            }
        }
    }
}

/// A name without its last part, if that could be a version or a hash of the content.
fn stem(name: &str) -> &str {
    let is_version = |it: &str| it.len() == 10 || it.contains(|c: char| c.is_ascii_digit());
    name.rsplit_once('-').filter(|(_, last)| is_version(last)).map_or(name, |(stem, _)| stem)
}

/// Adds the words that could be names. `is_free` says whether this part of the body is free text.
fn collect<'a>(json: &'a Json<'a>, is_free: bool, words: &mut HashSet<&'a str>) {
    match json {
        Json::Text(text) if is_free => {
            let is_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '.');
            for word in text.split(|c| !is_name(c)).map(|it| it.trim_matches(['-', '.'])) {
                words.insert(word);
                // Some tools write `NAMESPACE.NAME`, or `NAME.KEY`.
                words.extend(word.split_once('.').into_iter().flat_map(<[&str; 2]>::from));
            }
        }
        Json::List(items) => items.iter().for_each(|it| collect(it, is_free, words)),
        Json::Map(entries) => {
            for (key, value) in entries.iter().filter(|(key, _)| !NO_NAMES.contains(&&**key)) {
                let is_free = key != "metadata" && (is_free || FREE_TEXT.contains(&&**key));
                collect(value, is_free, words);
            }
        }
        _ => {}
    }
}
