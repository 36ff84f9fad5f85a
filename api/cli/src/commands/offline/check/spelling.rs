//! Finds the names that are a few slips away from another, without comparing it to each.

use std::collections::BTreeMap;

/// Names in lower case, sorted so that those with one prefix are neighbours, as in a trie.
pub(super) struct Dictionary<T>(Vec<(Vec<char>, T)>);

impl<T> Dictionary<T> {
    /// Of names that differ only in case, the first is kept.
    pub(super) fn new<'a>(entries: impl IntoIterator<Item = (&'a str, T)>) -> Self {
        let mut sorted = BTreeMap::new();
        for (name, value) in entries {
            sorted.entry(letters(name)).or_insert(value);
        }
        Self(sorted.into_iter().collect())
    }

    /// The entries within `slips` of `name`, each with its distance. A slip adds, drops or replaces
    /// a letter, or swaps two neighbours.
    pub(super) fn near(&self, name: &str, slips: usize) -> Vec<(usize, &T)> {
        let name = letters(name);
        // Row `n` holds the distances from the first `n` letters of `prefix` to each prefix of `name`.
        let (mut rows, mut prefix) = (vec![Vec::from_iter(0..=name.len())], &[][..]);
        let (mut rest, mut found) = (&self.0[..], Vec::new());
        while let Some((word, value)) = rest.first() {
            rows.truncate(1 + prefix.iter().zip(word).take_while(|(a, b)| a == b).count());
            let mut is_near = true;
            while is_near && rows.len() <= word.len() {
                let row = next_row(&rows, word, &name, slips);
                is_near = row.iter().any(|&distance| distance <= slips);
                rows.push(row);
            }
            prefix = &word[..rows.len() - 1];
            let distance = rows[prefix.len()][name.len()];
            found.extend((distance <= slips).then_some((distance, value)));
            let passed =
                if is_near { 1 } else { rest.partition_point(|it| it.0.starts_with(prefix)) };
            rest = &rest[passed..];
        }
        found
    }
}

/// Distances above `slips` are not exact.
fn next_row(rows: &[Vec<usize>], word: &[char], name: &[char], slips: usize) -> Vec<usize> {
    let at = rows.len();
    let (above, mut row) = (&rows[at - 1], vec![slips + 1; name.len() + 1]);
    row[0] = at;
    for column in at.saturating_sub(slips).max(1)..=name.len().min(at + slips) {
        let replaced = above[column - 1] + usize::from(word[at - 1] != name[column - 1]);
        row[column] = replaced.min(above[column] + 1).min(row[column - 1] + 1);
        if at > 1 && column > 1 && word[at - 2..at] == [name[column - 1], name[column - 2]] {
            row[column] = row[column].min(rows[at - 2][column - 2] + 1);
        }
    }
    row
}

fn letters(name: &str) -> Vec<char> {
    name.to_lowercase().chars().collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_finds_what_a_comparison_with_every_name_finds() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut word = || String::from_iter((0..rng.usize(..8)).map(|_| rng.char('a'..='c')));
        let words = BTreeSet::from_iter((0..200).map(|_| word()));
        let dictionary = Dictionary::new(words.iter().map(|it| (it.as_str(), it)));
        for (name, slips) in (0..200).map(|round| (word(), round % 3)) {
            let all = words.iter().map(|it| (strsim::osa_distance(it, &name), it));
            let expected = Vec::from_iter(all.filter(|it| it.0 <= slips));
            let found = dictionary.near(&name.to_uppercase(), slips).into_iter();
            assert_eq!(Vec::from_iter(found.map(|(distance, it)| (distance, *it))), expected);
        }
    }
}
