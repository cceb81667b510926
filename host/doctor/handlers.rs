//! Whether each handler has its files, and an interpreter for them.

use std::collections::BTreeSet;

use adlc_adapter_api::Event;

use super::chart::{Chart, Check};
use super::{Patient, sync};
use crate::bundle::skill::SkillFile;
use crate::error::{Error, Result};
use crate::hook::action::Action;
use crate::hook::table::Row;
use crate::site::Site;
use crate::text;

/// What the handlers let one expect of each event.
#[derive(Default)]
pub struct Prospects {
    /// One of its handlers cannot run.
    pub broken: BTreeSet<Event>,
    /// It gives a skill's text, even when no script is run.
    pub with_text: BTreeSet<Event>,
}

pub fn check(patient: Patient, chart: &mut Chart) -> Prospects {
    let mut prospects = Prospects::default();
    for row in patient.rows() {
        match gives_text(patient.site, row) {
            Ok(gives_text) => prospects.with_text.extend(gives_text.then_some(row.handler.event)),
            Err(error) => {
                prospects.broken.insert(row.handler.event);
                chart.fail(Check::Handlers, error.within(format_args!("the hook `{}`", row.handler.skill)));
            }
        }
    }
    if prospects.broken.is_empty() && patient.rows().next().is_some() {
        chart.pass(
            Check::Handlers,
            format!("nothing is missing for {}", text::count(patient.rows().count(), "handler")),
        );
    }
    prospects
}

/// Fails if the handler cannot run.
fn gives_text(site: &Site, row: &Row) -> Result<bool> {
    let folder = row.skill_folder(&site.root)?;
    if !folder.is_dir() {
        return Err(Error::new(format!("{} is missing", site.show(&folder))).hint(sync(site)));
    }
    if row.handler.command.is_some() {
        return require_one_of(&["bash", "sh"]).map(|()| false);
    }
    let restore = || format!("mend {0}, or delete it and {1}", site.show(&folder), sync(site));
    let skill = SkillFile::read(&folder).map_err(|error| error.within("its SKILL.md").hint(restore()))?;
    match Action::of(&row.handler, &skill, &folder, None) {
        (Some(Action::Script(script)), _) => {
            let programs: Vec<&str> = script.interpreters.iter().map(|interpreter| interpreter[0]).collect();
            require_one_of(&programs).map(|()| false)
        }
        (None, Some(obstacle)) => Err(obstacle.hint(restore())),
        (action, _) => Ok(matches!(action, Some(Action::Body { .. }))),
    }
}

fn require_one_of(programs: &[&str]) -> Result<()> {
    if programs.iter().any(|program| which::which(program).is_ok()) {
        return Ok(());
    }
    Err(Error::new(format!("it needs `{}` on PATH", programs.join("` or `"))).hint(format!("install {}", programs[0])))
}
