//! Groups remarks that say the same in other particulars.
//!
//! Two are linked if the Jaccard similarity of their words reaches a threshold, and a group is all
//! that links reach. Only pairs that share one of their rarest words are compared, which misses
//! none, and not those that are known to be in one group.

use std::collections::{BTreeMap, HashMap};

use adlc_base::text;
use adlc_lifecycle::stamps::slug;
use unicode_normalization::UnicodeNormalization;

const STOP_WORDS: [&str; 44] = [
    "a", "an", "and", "are", "as", "at", "be", "been", "but", "by", "can", "could", "for", "from",
    "had", "has", "have", "here", "i", "if", "in", "into", "is", "it", "its", "of", "on", "or",
    "please", "so", "that", "the", "then", "there", "this", "to", "was", "we", "were", "when",
    "which", "will", "with", "you",
];
const NAME_WORDS: usize = 5;

/// The text outside quotes, and what is quoted.
pub fn split_quotes(text: &str) -> (String, Vec<&str>) {
    let (mut prose, mut quoted, mut rest) = (String::new(), Vec::new(), text);
    while let Some((start, mark)) = rest.char_indices().find(|(_, c)| "`\"'“‘".contains(*c)) {
        let (before, after) = (&rest[..start], &rest[start + mark.len_utf8()..]);
        let closer = match mark {
            '“' => '”',
            '‘' => '’',
            same => same,
        };
        // As in "doesn't".
        let is_apostrophe = mark == '\'' && before.ends_with(char::is_alphanumeric);
        prose += before;
        rest = after;
        if let Some((inside, after)) = after.split_once(closer)
            && !is_apostrophe
        {
            quoted.push(inside);
            prose.push(' ');
            rest = after;
        }
    }
    (prose + rest, quoted)
}

/// The words of a text, in lower case and in order, without quotations, paths, numbers and stop words.
pub fn words(text: &str) -> Vec<String> {
    let prose = split_quotes(text)
        .0
        .nfc()
        .collect::<String>()
        .to_lowercase();
    let is_path = |token: &str| {
        token.contains(['/', '\\'])
            || token
                .trim_matches(|c: char| !c.is_alphanumeric())
                .contains('.')
    };
    let parts = prose
        .split_whitespace()
        .filter(|token| !is_path(token))
        .flat_map(|token| token.split(|c: char| !c.is_alphanumeric()));
    let words: Vec<String> = parts
        .filter(|word| word.contains(char::is_alphabetic) && !STOP_WORDS.contains(word))
        .map(String::from)
        .collect();
    if words.is_empty() {
        vec![text.trim().to_lowercase()]
    } else {
        words
    }
}

/// A name for a file, which is the same for every remark of these words.
pub fn name(text: &str) -> String {
    let words = words(text);
    format!(
        "{}-{:.6}",
        slug(
            &words[..words.len().min(NAME_WORDS)].join(" "),
            48,
            "remark"
        ),
        text::sha256(words.join(" "))
    )
}

/// The positions in each group of at least `fewest`, the largest group first.
pub fn groups<'t>(
    texts: impl IntoIterator<Item = &'t str>,
    threshold: f64,
    fewest: usize,
) -> Vec<Vec<usize>> {
    let sets = numbered(texts.into_iter().map(words).collect());
    let mut joined = DisjointSets((0..sets.len()).collect());
    let mut order: Vec<usize> = (0..sets.len()).collect();
    order.sort_by_key(|&index| (sets[index].len(), &sets[index]));

    // For each word, the sets that have it among their rarest, in runs that are each of one group.
    let mut runs_of: HashMap<u32, Vec<Vec<Entry>>> = HashMap::new();
    for twins in order.chunk_by(|&a, &b| sets[a] == sets[b]) {
        let (index, set) = (twins[0], &sets[twins[0]]);
        twins.iter().for_each(|&twin| joined.join(index, twin));
        let entry = Entry {
            index,
            size: set.len(),
            sketch: set
                .iter()
                .fold(0, |bits, word| bits ^ 1 << (word % u128::BITS)),
        };
        let rarest = |overlap: f64| {
            set.len() + 1 - (overlap * set.len() as f64 - 1e-9).ceil().max(1.0) as usize
        };
        for run in set[..rarest(threshold)]
            .iter()
            .filter_map(|word| runs_of.get(word))
            .flatten()
        {
            let is_linked = |other: &Entry| {
                entry.may_reach(other, threshold)
                    && similarity(set, &sets[other.index]) >= threshold
            };
            if (run.len() == 1 || joined.root(run[0].index) != joined.root(index))
                && run.iter().any(is_linked)
            {
                joined.join(run[0].index, index);
            }
        }
        // Later sets are no smaller, so they must overlap this one by more.
        for word in &set[..rarest(2.0 * threshold / (1.0 + threshold))] {
            let runs = runs_of.entry(*word).or_default();
            match runs
                .iter_mut()
                .rev()
                .take(8)
                .find(|run| joined.root(run[0].index) == joined.root(index))
            {
                Some(run) => run.push(entry),
                None => runs.push(vec![entry]),
            }
        }
    }

    let mut groups: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    (0..sets.len()).for_each(|index| groups.entry(joined.root(index)).or_default().push(index));
    let mut groups: Vec<Vec<usize>> = groups
        .into_values()
        .filter(|group| group.len() >= fewest)
        .collect();
    groups.sort_by_key(|group| (std::cmp::Reverse(group.len()), group[0]));
    groups
}

/// Each text's words as sorted numbers, of which the lower are the rarer.
fn numbered(texts: Vec<Vec<String>>) -> Vec<Vec<u32>> {
    let mut counts: HashMap<&str, u32> = HashMap::new();
    for word in texts.iter().flatten() {
        *counts.entry(word).or_default() += 1;
    }
    let mut ranked: Vec<(u32, &str)> = counts
        .into_iter()
        .map(|(word, count)| (count, word))
        .collect();
    ranked.sort_unstable();
    let ranks: HashMap<&str, u32> = ranked
        .into_iter()
        .zip(0..)
        .map(|((_, word), rank)| (word, rank))
        .collect();
    let set = |words: &Vec<String>| {
        let mut set: Vec<u32> = words.iter().map(|word| ranks[word.as_str()]).collect();
        set.sort_unstable();
        set.dedup();
        set
    };
    texts.iter().map(set).collect()
}

#[derive(Clone, Copy)]
struct Entry {
    index: usize,
    size: usize,
    /// Two sets differ in no fewer words than their sketches do in bits.
    sketch: u128,
}

impl Entry {
    fn may_reach(&self, other: &Self, threshold: f64) -> bool {
        f64::from((self.sketch ^ other.sketch).count_ones()) * (1.0 + threshold)
            <= (self.size + other.size) as f64 * (1.0 - threshold) + 1e-9
    }
}

fn similarity(a: &[u32], b: &[u32]) -> f64 {
    let shared = a
        .iter()
        .filter(|word| b.binary_search(word).is_ok())
        .count();
    shared as f64 / (a.len() + b.len() - shared) as f64
}

/// How often each item occurs.
pub fn tally<T: Ord>(items: impl IntoIterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    for item in items {
        *counts.entry(item).or_default() += 1;
    }
    counts
}

/// Disjoint sets, each item with its parent.
struct DisjointSets(Vec<usize>);

impl DisjointSets {
    fn root(&mut self, mut item: usize) -> usize {
        while self.0[item] != item {
            self.0[item] = self.0[self.0[item]];
            item = self.0[item];
        }
        item
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[b] = a;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn particulars_are_not_words() {
        for (text, expected) in [
            (
                "The `foo()` error in src/a.rs:12 is swallowed 3 times.",
                "error swallowed times",
            ),
            ("Doesn't check 'a b' or “c”, in main.go", "doesnt check"),
            ("Größe 12", "größe"),
            ("`x`", "`x`"),
        ] {
            assert_eq!(words(text).join(" "), expected);
        }
    }

    #[test]
    fn the_short_cuts_give_what_comparing_all_pairs_does() {
        let mut random = fastrand::Rng::with_seed(8);
        for round in 0..60 {
            let (threshold, vocabulary) = ([0.4, 0.5][round % 2], random.u32(5..200));
            let text = |_| {
                (0..random.usize(1..9))
                    .map(|_| format!("w{} ", random.u32(..vocabulary)))
                    .collect::<String>()
            };
            let texts: Vec<String> = (0..120).map(text).collect();
            let sets = numbered(texts.iter().map(|text| words(text)).collect());
            let mut joined = DisjointSets((0..texts.len()).collect());
            for (a, b) in (0..texts.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
                if similarity(&sets[a], &sets[b]) >= threshold {
                    joined.join(a, b);
                }
            }
            let found = groups(texts.iter().map(String::as_str), threshold, 1);
            assert_eq!(
                found.len(),
                (0..texts.len())
                    .filter(|&index| joined.root(index) == index)
                    .count()
            );
            assert!(found.iter().all(|group| {
                group
                    .iter()
                    .all(|&member| joined.root(member) == joined.root(group[0]))
            }));
        }
    }
}
