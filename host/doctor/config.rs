//! Whether the agent's hook config holds each entry, exactly as adlc writes it.

use adlc_adapter_api::{Finding, FoundEntry, HookEntry};

use super::chart::{Chart, Check};
use super::{Patient, sync};
use crate::bundle::matcher;
use crate::error::{Error, Result};
use crate::install::hooks::merge_request;
use crate::marker::{self, Owner};
use crate::{limits, text};

/// `entries` share one file. Returns those that are safe to run. Any other line may be a stranger's.
pub fn check(patient: Patient, entries: &[HookEntry], chart: &mut Chart) -> Result<Vec<HookEntry>> {
    let Patient { site, agent, .. } = patient;
    let Some(path) = entries.first().and_then(|entry| agent.hook_file(site, entry.event)) else {
        return Ok(Vec::new());
    };
    let shown = site.show(&path);
    let text = text::read(&path, &limits::CONFIG_FILE).map_err(|error| error.within(&shown))?;
    let text = text.ok_or_else(|| Error::new(format!("{shown} is missing")).hint(sync(site)))?;
    let merge = |text: &str| {
        let request = merge_request(site.scope, text.into(), entries.to_vec(), patient.has_lifecycle());
        agent.merge_hooks(&shown, &request)
    };
    let merged = merge(&text)?;
    for warning in &merged.warnings {
        chart.fail(Check::Config, Error::syntax(&shown, warning));
    }

    let mut intact = Vec::new();
    if agent.generates_hook_files() {
        if !marker::same_text(&text, &merged.text) {
            return Err(match marker::owner(&text) {
                Owner::Adlc(_) => Error::new(format!(
                    "{shown} is stale: it is not what this adlc writes, and {} may not load it",
                    agent.name
                ))
                .hint(sync(site)),
                _ => Error::new(format!("{shown} is not what adlc writes"))
                    .hint(format!("move it away and {}", sync(site))),
            });
        }
        intact.extend_from_slice(entries);
    } else {
        let teardown = agent.teardown(&shown, site.scope, &text)?;
        let config = Config { text: &text, found: teardown.removed, fresh: merge("")?.text };
        let mut missing = Vec::new();
        for entry in entries {
            match config.standing(entry) {
                Standing::Intact => intact.push(entry.clone()),
                Standing::Missing => missing.push(entry.event.as_str()),
                Standing::Altered(difference) => chart.note(
                    Check::Config,
                    Finding::error(
                        format!("the {} entry in {shown} is not what adlc writes: {difference}", entry.event),
                        format!("delete that entry and {}", sync(site)),
                    ),
                ),
            }
        }
        missing.dedup();
        if !missing.is_empty() {
            let message = format!("{shown} lacks the entry for {}", missing.join(", "));
            chart.note(Check::Config, Finding::error(message, sync(site)));
        }
    }
    if !chart.has_findings(Check::Config) {
        chart.pass(Check::Config, format!("{shown} has an entry for each event in use"));
    }
    Ok(intact)
}

struct Config<'a> {
    text: &'a str,
    /// Our entries in it, if the adapter lists them.
    found: Vec<FoundEntry>,
    /// What adlc would write into an empty config.
    fresh: String,
}

enum Standing {
    Intact,
    Missing,
    Altered(String),
}

impl Config<'_> {
    fn standing(&self, entry: &HookEntry) -> Standing {
        let Some(found) = self.found.iter().find(|found| entry.is_run_by(&found.command)) else {
            return if self.found.is_empty() { self.standing_by_line(entry) } else { Standing::Missing };
        };
        match found.matcher.as_deref().filter(|pattern| !matcher::matches_all(pattern)) {
            _ if entry.replaces.as_ref() == Some(&found.command) => Standing::Missing,
            _ if found.command != entry.shell => Standing::Altered(format!("it runs `{}`", found.command)),
            Some(pattern) => Standing::Altered(format!("it has the matcher `{pattern}`")),
            None => Standing::Intact,
        }
    }

    /// Whatever the format, an entry is one line.
    fn standing_by_line(&self, entry: &HookEntry) -> Standing {
        let call = format!("adlc {}", entry.arguments.join(" "));
        let calls = |line: &&str| line.rsplit_once(&call).is_some_and(|(_, rest)| !rest.starts_with(" --"));
        match self.text.lines().find(calls).map(str::trim) {
            None => Standing::Missing,
            Some(line) if self.fresh.lines().any(|fresh| fresh.trim() == line) => Standing::Intact,
            Some(line) => Standing::Altered(format!("it reads `{line}`")),
        }
    }
}
