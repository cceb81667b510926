//! Whether a code owner has let a pull request change a trust root.

use std::path::Path;

use adlc_base::process::variable;
use adlc_base::{Error, Result, bail, files, limits, text};
use ignore::gitignore::GitignoreBuilder;
use serde_json::Value;

/// The places of the owners' file, in the order in which GitHub looks.
pub const CODEOWNERS: [&str; 3] = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];
const LABEL: &str = "trust-root-change";

/// The error says what is lacking.
pub fn approver(path: &str, code_owners: &str) -> Result<String> {
    let event = variable("GITHUB_EVENT_PATH")
        .map(|path| files::read_json::<Value>(Path::new(&path), &limits::CONFIG_FILE));
    let event = event
        .transpose()
        .map_err(|error| error.within("GITHUB_EVENT_PATH"))?
        .flatten()
        .unwrap_or_default();
    let request = &event["pull_request"];
    if !request["labels"]
        .as_array()
        .into_iter()
        .flatten()
        .any(|label| label["name"] == LABEL)
    {
        bail!("its change needs the label `{LABEL}` and a code owner's approval");
    }
    let reviews = variable("ADLC_PR_REVIEWS").map(|json| text::parse_json::<Vec<Value>>(&json));
    let reviews = reviews
        .transpose()
        .map_err(|error| error.within("ADLC_PR_REVIEWS"))?
        .unwrap_or_default();
    let is_by = |item: &Value, login: &str| {
        item["user"]["login"]
            .as_str()
            .or(item["user"].as_str())
            .is_some_and(|own| own.eq_ignore_ascii_case(login))
    };
    // A comment leaves a reviewer's verdict standing, and a later push voids it.
    let has_approved = |login: &&str| {
        let latest = reviews
            .iter()
            .rfind(|review| is_by(review, login) && review["state"] != "COMMENTED");
        let is_current = |review: &Value| {
            review["commit_id"]
                .as_str()
                .zip(request["head"]["sha"].as_str())
                .is_none_or(|(a, b)| a == b)
        };
        !request["user"].is_null()
            && !is_by(request, login)
            && latest.is_some_and(|review| review["state"] == "APPROVED" && is_current(review))
    };
    let approver = owners(path, code_owners)
        .into_iter()
        .find(has_approved)
        .map(String::from);
    approver.ok_or_else(|| Error::new("no code owner but the author has approved this commit"))
}

/// The last rule that matches decides.
fn owners<'a>(path: &str, code_owners: &'a str) -> Vec<&'a str> {
    let matches = |pattern: &str| {
        let mut builder = GitignoreBuilder::new("");
        let rule = builder
            .add_line(None, pattern)
            .and_then(|builder| builder.build());
        // Unlike git, GitHub does not let `folder/*` reach into subfolders.
        rule.is_ok_and(|rule| match pattern.ends_with("/*") {
            true => rule.matched(path, false).is_ignore(),
            false => rule.matched_path_or_any_parents(path, false).is_ignore(),
        })
    };
    let mut rules = code_owners.lines().map(|line| {
        line.split_whitespace()
            .take_while(|word| !word.starts_with('#'))
    });
    let rule = rules.rfind(|words| words.clone().next().is_some_and(matches));
    rule.into_iter()
        .flat_map(|words| words.skip(1))
        .filter_map(|owner| owner.strip_prefix('@'))
        .collect()
}
