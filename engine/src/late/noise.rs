//! What names and values say about a change: that it means nothing, or how the work stands.
//!
//! All of this is convention. A wrong guess here costs a finding, and makes none.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// An object's own account of its work, as bits.
pub(super) type Tone = u8;
/// Work is under way, so the next write is its end.
pub(super) const BUSY: Tone = 1;
/// It waits for something.
pub(super) const BLOCKED: Tone = 2;

/// Whether a field of this name only shows that time passes. A user may mean a time in `spec`.
pub(super) fn is_clock(key: &str, in_spec: bool) -> bool {
    const ENDS: [&str; 16] = [
        "Time",
        "-time",
        "imestamp",
        "At",
        "-at",
        "eartbeat",
        "eartbeats",
        "Seen",
        "-seen",
        "Generation",
        "uration",
        "uptime",
        "etries",
        "etryCount",
        "ttempts",
        "econcileCount",
    ];
    !in_spec && (ENDS.iter().any(|end| key.ends_with(end)) || key.starts_with("heartbeat"))
}

/// A hash of a value without the timestamps in it. Zero for one that is only a timestamp.
pub(super) fn essence(value: &str) -> u32 {
    let (text, mut hash, mut kept) = (value.as_bytes(), 0, 0);
    for dash in memchr::memchr_iter(b'-', text) {
        let Some(start) = dash.checked_sub(4).filter(|start| *start >= kept) else { continue };
        let Some(length) = timestamp_length(&text[start..]) else { continue };
        if (start, length + 2) == (1, text.len()) {
            return 0;
        }
        (hash, kept) = (xxh3_64_with_seed(&text[kept..start], hash), start + length);
    }
    (xxh3_64_with_seed(&text[kept..], hash) as u32).max(1)
}

fn timestamp_length(text: &[u8]) -> Option<usize> {
    const SHAPE: &[u8] = b"0000-00-00T00:00";
    let fits = |(shape, byte): (&u8, &u8)| match shape {
        b'0' => byte.is_ascii_digit(),
        b'T' => matches!(byte, b'T' | b' '),
        _ => shape == byte,
    };
    let (start, rest) = text.split_at_checked(SHAPE.len())?;
    let rest = rest.iter().take_while(|it| it.is_ascii_digit() || b":.+-Z".contains(it));
    SHAPE.iter().zip(start).all(fits).then(|| SHAPE.len() + rest.count())
}

/// What a field of `status` says of the work.
pub(super) fn tone(key: &str, value: &str) -> Tone {
    const WORKING: [&str; 14] = [
        "Progressing",
        "Reconciling",
        "Provisioning",
        "Creating",
        "Updating",
        "Upgrading",
        "Installing",
        "Deploying",
        "Issuing",
        "Processing",
        "Syncing",
        "Applying",
        "Working",
        "Allocating",
    ];
    const WAITING: [&str; 9] =
        ["Wait", "Pending", "Exhausted", "Full", "No", "Missing", "Blocked", "Fail", "Error"];
    if !matches!(key, "phase" | "state" | "reason" | "status")
        || value.len() > 64
        || matches!(value, "\"True\"" | "\"False\"")
    {
        return 0;
    }
    let word = value.trim_matches('"');
    if WORKING.iter().any(|it| word.eq_ignore_ascii_case(it)) || word.ends_with("InProgress") {
        BUSY
    } else if WAITING.iter().any(|it| word.contains(it)) {
        BLOCKED
    } else {
        0
    }
}

/// How likely a change of this field is to matter to another object's operator, from 0 to 2.
pub(super) fn weight(path: &str) -> u8 {
    const PROSE: [&str; 5] = [".message", ".description", ".comment", ".note", ".displayName"];
    const PLUMBING: [&str; 2] = ["metadata.finalizers", "metadata.ownerReferences"];
    if PROSE.iter().any(|it| path.ends_with(it)) || PLUMBING.contains(&path) {
        0
    } else if path.starts_with("metadata.") && !path.contains("pause") {
        1
    } else {
        2
    }
}

/// Whether a field manager is someone at a terminal or in a browser, or this service.
pub(super) fn is_person(manager: &str) -> bool {
    const STARTS: [&str; 8] = [
        "kubectl",
        "k9s",
        "Mozilla",
        "curl",
        "dashboard",
        "headlamp",
        "node-fetch",
        "before-first",
    ];
    matches!(manager, "oc" | "wakegraph") || STARTS.iter().any(|it| manager.starts_with(it))
}

/// Whether it applies manifests. Some of these are also the operators of their own kinds, whose
/// `status` they write.
pub(super) fn is_deployer(manager: &str) -> bool {
    const STARTS: [&str; 9] = [
        "helm",
        "argocd",
        "kustomize-controller",
        "flux",
        "Terraform",
        "terraform",
        "pulumi",
        "kapp",
        "fleet",
    ];
    STARTS.iter().any(|it| manager.starts_with(it))
}
