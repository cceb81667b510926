//! How a report ends: what each agent got of what was offered, and then all that was left out.

use std::collections::BTreeMap;

use adlc_base::text;
use adlc_bundle::LeftOut;
use adlc_install::Plan;

use crate::ui::{self, sayln};

const KINDS: [&str; 6] = ["skill", "command", "subagent", "hook", "server", "rule"];
/// How many names a line has, where the rest are installed or can be listed. `--json` has them all.
const FEW: usize = 8;
/// The same for components that are left out.
const MANY: usize = 40;

pub fn print(plan: &Plan) {
    let kinds: Vec<&str> = KINDS
        .into_iter()
        .filter(|kind| plan.offered.contains_key(kind))
        .collect();
    // Skills alone are already counted under each agent.
    if !kinds.is_empty() && (kinds != ["skill"] || !plan.left_out.is_empty()) {
        let row = |label: &str, counts: &BTreeMap<&str, usize>| {
            let cells = kinds
                .iter()
                .map(|kind| counts.get(kind).unwrap_or(&0).to_string());
            [label.to_owned()]
                .into_iter()
                .chain(cells)
                .collect::<Vec<_>>()
        };
        let headings = kinds.iter().map(|kind| format!("{kind}s").to_uppercase());
        let mut rows = vec![
            [String::new()].into_iter().chain(headings).collect(),
            row("offered", &plan.offered),
        ];
        rows.extend(
            plan.agents
                .iter()
                .map(|(id, outcome)| row(id, &outcome.installed)),
        );
        ui::say("");
        ui::table(&rows);
    }
    print_left_out(&plan.left_out, &plan.losses);
}

pub fn print_left_out(left_out: &[LeftOut], losses: &[LeftOut]) {
    for (heading, parts, is_whole) in [
        ("Not carried over", left_out, true),
        ("Installed without", losses, false),
    ] {
        if !parts.is_empty() {
            sayln!("\n{heading}");
        }
        for Group {
            kind,
            names,
            agents,
            reason,
        } in groups(parts)
        {
            let most = if is_whole && kind != "plugin" {
                MANY
            } else {
                FEW
            };
            let mut listed = text::list(names.iter().take(most));
            if names.len() > most {
                listed += &format!(" and {} more", names.len() - most);
            }
            let kind = match kind.strip_suffix('y') {
                _ if names.len() == 1 => kind.to_owned(),
                Some(stem) => format!("{stem}ies"),
                None => format!("{kind}s"),
            };
            let place = if agents.is_empty() {
                String::new()
            } else {
                format!(" on {}", text::list(agents))
            };
            sayln!("  {kind} {listed}{place}: {reason}");
        }
    }
}

/// What holds for every agent, a sentence for each.
pub fn sentences(left_out: &[LeftOut], losses: &[LeftOut]) -> Vec<String> {
    left_out
        .iter()
        .chain(losses)
        .filter(|part| part.agent.is_none())
        .map(LeftOut::to_string)
        .collect()
}

/// The components that the same agents lack for the same reason.
struct Group<'a> {
    kind: &'a str,
    names: Vec<String>,
    agents: Vec<&'a str>,
    reason: &'a str,
}

fn groups(parts: &[LeftOut]) -> Vec<Group<'_>> {
    let has_several_sources = parts.iter().any(|part| part.source != parts[0].source);
    let mut agents_of = BTreeMap::<_, Vec<&str>>::new();
    for part in parts {
        let mut label = part.label();
        if has_several_sources && !part.source.is_empty() {
            label = format!("{}:{label}", part.source);
        }
        let agents = agents_of
            .entry((part.kind, part.reason.as_str(), label))
            .or_default();
        agents.extend(
            part.agent
                .as_deref()
                .filter(|agent| !agents.contains(agent)),
        );
    }
    let mut names_of = BTreeMap::<_, Vec<String>>::new();
    for ((kind, reason, label), agents) in agents_of {
        names_of
            .entry((agents, kind, reason))
            .or_default()
            .push(label);
    }
    let group = |((agents, kind, reason), names)| Group {
        kind,
        names,
        agents,
        reason,
    };
    names_of.into_iter().map(group).collect()
}
