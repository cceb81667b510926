//! Before a call, with no look afterwards: denies all that is not known to leave the rails alone.

use adlc_adapter_api::{Action, ToolEffect};
use adlc_lifecycle::Access;
use adlc_shell::Effect;

use crate::denial::{Breach, Denial, Doubt};
use crate::gate_call;
use crate::judge::Judge;
use crate::rails::Reach;
use crate::request::{self, Request};
use crate::session::Session;

pub fn check(session: &Session, request: &Request) -> Result<(), Denial> {
    let judge = Judge::new(session, false);
    for named in request.action.paths() {
        for path in request::candidates(named, request.folder) {
            let reach = match request.action {
                Action::Edit { .. } => Reach::File,
                Action::Steer { .. } | Action::Gate { .. } if request::is_file(named, &path) => {
                    Reach::LikelyFile
                }
                _ => Reach::Tree,
            };
            judge.check(&path, reach)?;
        }
    }
    let tool = request.call.native.clone();
    let doubt = match &request.action {
        Action::Shell { .. } if request.commands.contains(&Access::ChangesGuard) => {
            Doubt::ChangesGuard
        }
        Action::Shell { .. } => {
            let mut effects = request.shell.effects.iter();
            return effects.try_for_each(|effect| check_effect(&judge, request, effect));
        }
        Action::Gate {
            words: Some(words), ..
        } => return gate_call::check(session, words, &judge),
        Action::Gate { words: None, .. } => Doubt::MalformedGateCall,
        Action::Steer { .. } => return Ok(()),
        action if !action.paths().is_empty() => return Ok(()),
        Action::Edit { .. } => Doubt::NoFile(tool),
        _ => match request.call.conduct {
            ToolEffect::Worktree => Doubt::Worktree(tool),
            ToolEffect::Opaque => Doubt::Opaque(tool),
            _ => Doubt::UnknownTool(tool),
        },
    };
    judge.doubt(request.folder, doubt)
}

fn check_effect(judge: &Judge, request: &Request, effect: &Effect) -> Result<(), Denial> {
    match effect {
        Effect::Write(path) => judge.check(path, Reach::File),
        Effect::WriteTree(path) if path.is_file() => judge.check(path, Reach::File),
        Effect::WriteTree(path) => judge.check(path, Reach::Tree),
        Effect::Remove(path) => judge.check(path, Reach::Removal),
        Effect::Passed { program, path } => match judge.breach(path, Reach::Inside) {
            Some(breach) => Err(Denial::Rail(Breach {
                given_to: Some(program.clone()),
                ..breach
            })),
            None => Ok(()),
        },
        Effect::Perhaps(effect) => check_effect(judge, request, effect),
        Effect::Adlc(_) => Ok(()),
        Effect::Unknowable(reason) => judge.doubt(request.folder, Doubt::Shell(reason.clone())),
    }
}
