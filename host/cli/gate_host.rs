//! Gives the gates the terminal, and what the installer knows.

use std::collections::BTreeMap;

use adlc_agents::AdapterArgs;
use adlc_base::{LOCK, Result, Workspace, limits, text};
use adlc_gates::{Host, Origin};
use adlc_install::Lock;

use crate::ui;

pub struct GateHost(pub AdapterArgs);

impl Host for GateHost {
    fn adapters(&self) -> &AdapterArgs {
        &self.0
    }

    fn installed_skills(&self, project: &Workspace) -> Result<BTreeMap<String, Origin>> {
        let mut skills = BTreeMap::new();
        if let Some(text) = text::read(&project.root.join(LOCK), &limits::CONFIG_FILE)? {
            for source in Lock::parse(LOCK, &text)?.sources.values() {
                let origin = if source.is_embedded() {
                    Origin::BuiltIn
                } else {
                    Origin::Source
                };
                skills.extend(source.skills.keys().map(|name| (name.to_string(), origin)));
            }
        }
        Ok(skills)
    }

    fn is_interactive(&self) -> bool {
        ui::is_interactive()
    }

    fn show_report(&self, text: &str, is_json: bool) {
        if is_json {
            ui::print(text)
        } else {
            ui::say(text)
        }
    }

    fn send(&self, line: &str) {
        ui::answer(line, "");
    }
}
