//! A list of the sources that may be installed.

use adlc_base::{Result, Workspace, err, paths, text};
use adlc_bundle::source::{Embedded, Origin};

#[derive(Clone)]
pub struct AllowList {
    /// The manifest that has it.
    pub owner: String,
    pub patterns: Vec<String>,
}

impl AllowList {
    /// What is built in, or in the project's own repository, is not from outside and needs no leave.
    pub fn check(&self, origin: &Origin, workspace: &Workspace) -> Result<()> {
        let mut parts = parts(&origin.address, workspace);
        parts.extend(
            origin
                .subpath
                .iter()
                .flat_map(|path| path.split('/'))
                .map(str::to_lowercase),
        );
        let is_plain = parts
            .iter()
            .all(|part| part != ".." && !part.contains("%2e"));
        let covers = |pattern: &String| {
            let pattern = self::parts(pattern, workspace);
            let fits = |(pattern, part): (&String, &String)| {
                glob::Pattern::new(pattern).is_ok_and(|glob| glob.matches(part)) || pattern == part
            };
            (1..=parts.len()).contains(&pattern.len()) && pattern.iter().zip(&parts).all(fits)
        };
        if is_plain && self.patterns.iter().any(covers)
            || Embedded::at(&origin.address).is_some()
            || origin.is_in_repository(workspace)
        {
            return Ok(());
        }
        let Self { owner, patterns } = self;
        let allowed = if patterns.is_empty() {
            "nothing".into()
        } else {
            text::list(patterns)
        };
        Err(err!(
            "{} is not allowed here: {owner} allows {allowed}",
            origin.address
        )
        .hint(format!("only `allow` in {owner} can widen that")))
    }
}

/// An address as its host and path, however it is spelled. A folder's host is empty.
fn parts(address: &str, workspace: &Workspace) -> Vec<String> {
    let origin = Origin {
        address: address.strip_prefix("file://").unwrap_or(address).into(),
        ..Origin::default()
    };
    let whole = if let Some(folder) = origin.folder(workspace) {
        text::slashed(&paths::follow_links(&folder).unwrap_or(folder))
    } else if let Some((_, rest)) = address.split_once("://") {
        rest.into()
    } else if address.contains(':') {
        address.replacen(':', "/", 1)
    } else if address
        .split('/')
        .next()
        .is_some_and(|first| first.contains('.') || address == "*")
    {
        address.into()
    } else {
        format!("github.com/{address}")
    };
    let whole = whole.to_lowercase();
    let (host, path) = whole.split_once('/').unwrap_or((&whole, ""));
    // After one of these, what looks like the host's name is none.
    let host = host.split(['\\', '?', '#']).next().unwrap_or(host);
    let host = host.rsplit('@').next().unwrap_or(host);
    let path = path.split('/').filter(|part| !part.is_empty());
    [host]
        .into_iter()
        .chain(path.map(|part| part.trim_end_matches(".git")))
        .map(String::from)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_covers_every_spelling_of_what_is_below_it() {
        for (pattern, address, is_allowed) in [
            ("acme/*", "acme/skills", true),
            ("acme", "Acme/skills", true),
            ("acme/*", "git@github.com:acme/skills.git", true),
            ("https://github.com/acme/*", "acme/skills", true),
            (
                "git.example/team",
                "ssh://git@git.example/team/sub/r.git",
                true,
            ),
            ("*.example/*", "https://git.example/r.git", true),
            ("acme/ai-*", "acme/ai-kit", true),
            ("file:///srv/*", "/srv/kit", true),
            ("*", "other/skills", true),
            ("acme/*", "acme-labs/skills", false),
            ("acme/skills", "acme/skills-2", false),
            ("acme/*", "https://other.example/acme/skills.git", false),
            (
                "git.example",
                "https://git.example.other.example/r.git",
                false,
            ),
            (
                "git.example",
                "ssh://git.example@other.example/r.git",
                false,
            ),
            (
                "git.example/team",
                "https://git.example/team/../r.git",
                false,
            ),
            (
                "git.example/team",
                "https://git.example/team/%2E%2E/r.git",
                false,
            ),
            ("file:///srv/*", "file:///srv/../home/r", false),
            ("acme/*", "/github.com/acme/skills", false),
        ] {
            let list = AllowList {
                owner: "base".into(),
                patterns: vec![pattern.into()],
            };
            let origin = Origin {
                address: address.into(),
                ..Origin::default()
            };
            let result = list.check(&origin, &Workspace::project("/project"));
            assert_eq!(result.is_ok(), is_allowed, "{pattern} {address}");
        }
    }
}
