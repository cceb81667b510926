//! A repository's branches and tags, and the releases among those.

use std::collections::BTreeMap;

use adlc_base::{Result, err, text};
use semver::{Version, VersionReq};

use super::repository;

/// Each ref by its full name, with its commit.
pub struct Refs(BTreeMap<String, String>);

/// Whether a ref is a range over tags, such as `^1.2`.
pub fn is_range(reference: &str) -> bool {
    reference.starts_with(['^', '~', '>', '<', '=', '*'])
}

/// The release that a tag such as `v1.2.0` or `1.2` names.
pub fn version(tag: &str) -> Option<Version> {
    let number = tag.strip_prefix('v').unwrap_or(tag);
    let short = || {
        number
            .contains('.')
            .then(|| Version::parse(&format!("{number}.0")).ok())?
    };
    Version::parse(number).ok().or_else(short)
}

impl Refs {
    pub fn of(url: &str) -> Result<Self> {
        let listing = repository::with(url, "objects", "Asking", |repository| {
            repository.git([
                "ls-remote",
                "--",
                url,
                "HEAD",
                "refs/heads/*",
                "refs/tags/*",
            ])
        })?;
        let pairs = listing.lines().filter_map(|line| line.split_once('\t'));
        // An annotated tag is followed by the commit that it stands for.
        let named =
            pairs.map(|(commit, name)| (name.trim_end_matches("^{}").into(), commit.into()));
        Ok(Self(named.collect()))
    }

    /// The commit of a branch or a tag, which git looks for in this order.
    pub fn commit(&self, name: &str) -> Option<&String> {
        let places = ["", "refs/", "refs/tags/", "refs/heads/"];
        places
            .iter()
            .find_map(|place| self.0.get(&format!("{place}{name}")))
    }

    /// The tag of the highest release in a range.
    pub fn highest(&self, range: &str) -> Result<&str> {
        // npm parts comparisons by spaces, and cargo by commas.
        let mut spelled = String::new();
        for word in range.split([' ', ',']).filter(|word| !word.is_empty()) {
            if is_range(word) && !spelled.is_empty() {
                spelled.push(',');
            }
            spelled += &word.replacen(
                'v',
                "",
                usize::from(
                    word.trim_start_matches(['^', '~', '>', '<', '='])
                        .starts_with('v'),
                ),
            );
        }
        let wanted = VersionReq::parse(&spelled).map_err(|cause| {
            err!("`{range}` is not a range of releases: {cause}")
                .hint("write one such as `^1.2`, or `>=1.2, <3`")
        })?;
        let mut releases: Vec<(Version, &str)> = self
            .tags()
            .filter_map(|tag| Some((version(tag)?, tag)))
            .collect();
        releases.sort();
        let found = releases
            .iter()
            .rfind(|(version, _)| wanted.matches(version));
        found.map(|(_, tag)| *tag).ok_or_else(|| {
            let newest = releases.iter().rev().take(5).map(|(_, tag)| tag);
            let hint = match releases[..] {
                [] => "it has no tag such as `v1.2.0`; name a branch or a commit".into(),
                _ => format!("its newest are {}", text::list(newest)),
            };
            err!("it has no release in the range `{range}`").hint(hint)
        })
    }

    fn tags(&self) -> impl Iterator<Item = &str> {
        self.0
            .keys()
            .filter_map(|name| name.strip_prefix("refs/tags/"))
    }
}
