//! What the words after a noun say about it.

/// Whether the words after a noun say that it holds something.
pub(super) fn contains(following: &[&str]) -> bool {
    matches!(
        following,
        ["containing" | "holding" | "storing" | "with" | "where", ..]
            | ["that" | "which", "contains" | "contain" | "holds" | "stores" | "has", ..]
    )
}

/// Whether the words after a noun say that the source creates it.
pub(super) fn is_made(following: &[&str]) -> bool {
    let is_auxiliary = |word: &&&str| {
        matches!(**word, "to" | "that" | "which" | "will" | "should" | "be" | "automatically")
    };
    let auxiliaries = following.iter().take_while(is_auxiliary).count();
    match following.split_at(auxiliaries) {
        (["to"], ["create" | "generate"] | ["create" | "generate", "in" | "for" | "with", ..]) => {
            true
        }
        (["to"], ["write", "to", ..]) => true,
        ([.., "be" | "automatically"], ["created" | "generated" | "managed", ..]) => true,
        (["to", "which"], rest) | ([], ["where", rest @ ..]) => {
            rest.windows(2).any(|pair| pair == ["be", "written"])
        }
        _ => false,
    }
}
