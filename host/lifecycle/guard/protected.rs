//! Keeps from the agent, enforcing or not, what is not its own: the verdict on its work, and
//! the handoff's files, whose loss no diff would show.

use std::path::Path;

use serde_json::Value;

use super::rails::readings;
use super::{Class, Request, adlc_call, command_line};
use crate::lifecycle::Project;
use crate::lifecycle::handoff::{DENY_STORE, FOLDER};
use crate::lifecycle::packet::ACCEPTANCE;
use crate::lifecycle::shell::Effect;

/// Which folders above the files count too.
#[derive(Clone, Copy, PartialEq)]
enum Above {
    None,
    Parent,
    All,
}

pub(super) fn check(project: &Project, request: &Request) -> Result<(), String> {
    let places = [DENY_STORE, FOLDER].map(|name| project.root.join(name));
    let check = |path: &Path, above: Above| {
        let is_hit = |path: &Path| {
            places.iter().any(|place| path.starts_with(place) || above == Above::All && place.starts_with(path))
                || above == Above::Parent && path == project.folder()
        };
        let hit = readings(path, above != Above::All).into_iter().find(|path| is_hit(path));
        hit.map_or(Ok(()), |path| Err(refusal(&format!("`{}` is or holds", project.show(&path.join("."))))))
    };
    let mut paths = request.targets.iter().flat_map(|target| target.spellings(&request.folder));
    paths.try_for_each(|path| check(&path, Above::Parent))?;

    let gate_words = request.args.get("args").and_then(Value::as_array).filter(|_| request.class == Class::Gate);
    check_evidence(gate_words.into_iter().flatten().filter_map(Value::as_str).collect())?;
    let names_them =
        || command_line(&request.args).is_some_and(|line| line.contains(FOLDER) || line.contains(".deny-store"));
    request.effects().iter().try_for_each(|effect| match effect {
        Effect::Write(path) | Effect::Passed { path, .. } => check(path, Above::None),
        Effect::WriteTree(path) => check(path, Above::Parent),
        Effect::Remove(path) => check(path, Above::All),
        Effect::Unknowable(_) if names_them() => Err(refusal("This command may change")),
        Effect::Adlc(args) if adlc_call::recovers_a_handoff(args) => Err(refusal("This `adlc` command changes")),
        Effect::Adlc(args) => check_evidence(args.iter().flatten().map(String::as_str).collect()),
        Effect::Unknowable(_) => Ok(()),
    })
}

fn check_evidence(words: Vec<&str>) -> Result<(), String> {
    match words.iter().skip_while(|word| **word != "record").find(|word| [ACCEPTANCE, "p5-complete"].contains(word)) {
        Some(&ACCEPTANCE) => {
            Err("Only a person may accept work, in their own terminal. Show them `adlc run p6`, and stop.".into())
        }
        Some(_) => Err("Only a prosecution records its verdict. Run `adlc prosecute`.".into()),
        None => Ok(()),
    }
}

fn refusal(subject: &str) -> String {
    format!(
        "{subject} the protected records of adlc's handoffs ({FOLDER}, {DENY_STORE}). Leave them: only a person may \
         change them, with `adlc handoff` in their own terminal."
    )
}
