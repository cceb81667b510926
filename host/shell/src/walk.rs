//! Follows the shell's grammar, through every branch that the command may take.

use adlc_base::{paths, text};
use brush_parser::ast::{
    self, AndOr, Command, CommandPrefixOrSuffixItem as Item, CompoundCommand as Compound,
};
use brush_parser::{Parser, ParserOptions};

use crate::call::{Call, PIPE};
use crate::state::{Shell, ShellState};
use crate::{Arg, Effect, programs};

const MOST_WORLDS: usize = 16;
const MOST_DEPTH: usize = 24;
const MOST_STEPS: usize = 20_000;

type Worlds = Vec<ShellState>;

/// How the shell may stand after a command has succeeded, and after it has failed.
#[derive(Default)]
struct Outcome {
    passed: Worlds,
    failed: Worlds,
    /// What it printed, if that is known.
    output: Option<String>,
}

impl Outcome {
    fn either(worlds: Worlds) -> Self {
        Self {
            passed: worlds.clone(),
            failed: worlds,
            output: None,
        }
    }

    fn all(self) -> Worlds {
        union(self.passed, self.failed)
    }
}

fn union(mut worlds: Worlds, more: Worlds) -> Worlds {
    for world in more {
        if !worlds.contains(&world) {
            worlds.push(world);
        }
    }
    if worlds.len() > MOST_WORLDS {
        vec![common(&worlds)]
    } else {
        worlds
    }
}

/// A world that knows only what all of these agree on.
fn common(worlds: &[ShellState]) -> ShellState {
    let mut common = ShellState {
        earlier_folders: Vec::new(),
        ..worlds[0].clone()
    };
    common.folder.take_if(|folder| {
        worlds
            .iter()
            .any(|world| world.folder.as_ref() != Some(folder))
    });
    common.variables.retain(|name, value| {
        worlds
            .iter()
            .all(|world| world.variables.get(name) == Some(value))
    });
    common
}

impl Shell {
    pub(super) fn give_up(&mut self, reason: impl Into<String>) {
        self.effects.push(Effect::Unknowable(reason.into()));
    }

    /// A script that has a shell to itself.
    pub(super) fn whole_script(&mut self, script: &str, world: ShellState) {
        let earlier_traps = std::mem::take(&mut self.traps);
        let worlds = self.script(script, vec![world]);
        for trap in std::mem::replace(&mut self.traps, earlier_traps) {
            self.script(&trap, worlds.clone());
        }
    }

    pub(super) fn script(&mut self, script: &str, worlds: Worlds) -> Worlds {
        match Parser::new(
            crate::quoted::without_messages(script).as_bytes(),
            &ParserOptions::default(),
        )
        .parse_program()
        {
            Ok(program) => self.deeper(worlds, |shell, worlds| {
                program
                    .complete_commands
                    .iter()
                    .fold(worlds, |worlds, list| shell.list(list, worlds))
            }),
            Err(cause) => {
                self.give_up(format!(
                    "it does not parse as bash ({})",
                    text::excerpt(&cause.to_string(), 120)
                ));
                worlds
            }
        }
    }

    fn deeper(&mut self, worlds: Worlds, work: impl FnOnce(&mut Self, Worlds) -> Worlds) -> Worlds {
        if self.depth == MOST_DEPTH {
            self.steps = MOST_STEPS;
            self.give_up("it is nested too deeply to be followed");
            return worlds;
        }
        self.depth += 1;
        let worlds = work(self, worlds);
        self.depth -= 1;
        worlds
    }

    fn list(&mut self, list: &ast::CompoundList, mut worlds: Worlds) -> Worlds {
        for ast::CompoundListItem(chain, separator) in &list.0 {
            let mut outcome = self.pipeline(&chain.first, worlds.clone());
            for link in &chain.additional {
                outcome = match link {
                    AndOr::And(next) => {
                        let next = self.pipeline(next, outcome.passed);
                        Outcome {
                            failed: union(outcome.failed, next.failed),
                            ..next
                        }
                    }
                    AndOr::Or(next) => {
                        let next = self.pipeline(next, outcome.failed);
                        Outcome {
                            passed: union(outcome.passed, next.passed),
                            ..next
                        }
                    }
                };
            }
            if matches!(separator, ast::SeparatorOperator::Sequence) {
                worlds = outcome.all();
            }
        }
        worlds
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline, worlds: Worlds) -> Outcome {
        let mut outcome = Outcome::either(worlds.clone());
        for command in &pipeline.seq {
            outcome = self.command(command, worlds.clone(), outcome.output);
        }
        match (pipeline.seq.len(), pipeline.bang) {
            (1, false) => outcome,
            (1, true) => Outcome::either(outcome.all()),
            // zsh runs a pipeline's last command in the shell itself, and bash does not.
            _ => Outcome::either(union(worlds, outcome.all())),
        }
    }

    fn command(&mut self, command: &Command, worlds: Worlds, input: Option<String>) -> Outcome {
        self.steps += 1;
        if self.steps >= MOST_STEPS {
            if self.steps == MOST_STEPS {
                self.give_up("it runs too many commands to be followed");
            }
            return Outcome::either(worlds);
        }
        match command {
            Command::Simple(simple) => {
                let outcomes: Vec<_> = worlds
                    .into_iter()
                    .map(|world| self.simple(simple, world, input.clone()))
                    .collect();
                let merge = |a: Outcome, b: Outcome| Outcome {
                    output: a.output.filter(|output| Some(output) == b.output.as_ref()),
                    passed: union(a.passed, b.passed),
                    failed: union(a.failed, b.failed),
                };
                outcomes.into_iter().reduce(merge).unwrap_or_default()
            }
            Command::Compound(compound, redirects) => {
                Outcome::either(self.redirected(compound, redirects, worlds))
            }
            Command::Function(function) => {
                self.functions
                    .insert(function.fname.value.clone(), function.body.clone());
                Outcome::either(worlds)
            }
            Command::ExtendedTest(test, redirects) => {
                let worlds = self.redirect_all(redirects, worlds);
                Outcome::either(self.evaluate_all(&test.expr.to_string(), worlds, false))
            }
        }
    }

    fn redirect_all(
        &mut self,
        redirects: &Option<ast::RedirectList>,
        mut worlds: Worlds,
    ) -> Worlds {
        for world in &mut worlds {
            for redirect in redirects.iter().flat_map(|list| &list.0) {
                self.redirect(redirect, world, &mut None);
            }
        }
        worlds
    }

    fn redirected(
        &mut self,
        compound: &Compound,
        redirects: &Option<ast::RedirectList>,
        worlds: Worlds,
    ) -> Worlds {
        let worlds = self.redirect_all(redirects, worlds);
        self.compound(compound, worlds)
    }

    /// Runs the substitutions in `text`. Arithmetic may also assign any variable that it names.
    fn evaluate_all(&mut self, text: &str, mut worlds: Worlds, assigns: bool) -> Worlds {
        for world in &mut worlds {
            self.document(text, world);
            if assigns {
                world.forget_named_in(text);
            }
        }
        worlds
    }

    fn compound(&mut self, compound: &Compound, worlds: Worlds) -> Worlds {
        match compound {
            Compound::Arithmetic(command) => self.evaluate_all(&command.expr.value, worlds, true),
            Compound::BraceGroup(group) => self.list(&group.list, worlds),
            Compound::Subshell(subshell) => {
                self.list(&subshell.list, worlds.clone());
                worlds
            }
            Compound::Coprocess(coprocess) => {
                self.command(&coprocess.body, worlds.clone(), None);
                worlds
            }
            Compound::IfClause(clause) => {
                let mut rest = self.list(&clause.condition, worlds);
                let mut ends = self.list(&clause.then, rest.clone());
                for branch in clause.elses.iter().flatten() {
                    rest = branch
                        .condition
                        .iter()
                        .fold(rest, |rest, condition| self.list(condition, rest));
                    ends = union(ends, self.list(&branch.body, rest.clone()));
                }
                union(ends, rest)
            }
            Compound::CaseClause(clause) => {
                let mut worlds = self.evaluate_all(&clause.value.value, worlds, false);
                for case in &clause.cases {
                    worlds = case.patterns.iter().fold(worlds, |worlds, word| {
                        self.evaluate_all(&word.value, worlds, false)
                    });
                    let ends = case
                        .cmd
                        .iter()
                        .fold(worlds.clone(), |worlds, body| self.list(body, worlds));
                    worlds = union(worlds, ends);
                }
                worlds
            }
            Compound::WhileClause(clause) | Compound::UntilClause(clause) => {
                self.repeat(worlds, |shell, worlds| {
                    let tested = shell.list(&clause.0, worlds);
                    union(tested.clone(), shell.list(&clause.1.list, tested))
                })
            }
            Compound::ArithmeticForClause(clause) => {
                let parts = [&clause.initializer, &clause.condition, &clause.updater]
                    .into_iter()
                    .flatten();
                let header: Vec<&str> = parts.map(|part| part.value.as_str()).collect();
                self.repeat(worlds, |shell, worlds| {
                    let worlds = shell.evaluate_all(&header.join(";"), worlds, true);
                    shell.list(&clause.body.list, worlds)
                })
            }
            Compound::ForClause(clause) => worlds.into_iter().fold(Vec::new(), |ends, world| {
                union(ends, self.for_loop(clause, world))
            }),
        }
    }

    fn for_loop(&mut self, clause: &ast::ForClauseCommand, mut world: ShellState) -> Worlds {
        let values: Vec<Arg> = match &clause.values {
            Some(words) => words
                .iter()
                .flat_map(|word| self.fields(&word.value, &mut world, true))
                .collect(),
            None => vec![None],
        };
        let pass = |shell: &mut Self, mut worlds: Worlds, value: &Arg| {
            worlds
                .iter_mut()
                .for_each(|world| world.assign(&clause.variable_name, value.clone()));
            shell.list(&clause.body.list, worlds)
        };
        values
            .iter()
            .fold(vec![world], |worlds, value| match value {
                Some(_) => self.catching_jumps(|shell| pass(shell, worlds, value)),
                None => self.repeat(worlds, |shell, worlds| pass(shell, worlds, value)),
            })
    }

    /// Runs `pass` until nothing new comes of it.
    fn repeat(&mut self, mut worlds: Worlds, pass: impl Fn(&mut Self, Worlds) -> Worlds) -> Worlds {
        for round in 0.. {
            let mut after = union(
                worlds.clone(),
                self.catching_jumps(|shell| pass(shell, worlds.clone())),
            );
            if round >= 2 {
                after = vec![common(&after)];
            }
            if after == worlds {
                break;
            }
            worlds = after;
        }
        worlds
    }

    fn catching_jumps(&mut self, work: impl FnOnce(&mut Self) -> Worlds) -> Worlds {
        let earlier = self.jumps.len();
        let worlds = work(self);
        // They are kept, since `break 2` and `return` go further out.
        union(worlds, self.jumps[earlier..].to_vec())
    }

    fn simple(
        &mut self,
        command: &ast::SimpleCommand,
        mut world: ShellState,
        mut input: Option<String>,
    ) -> Outcome {
        let (mut words, mut assignments, mut outputs) = (Vec::<Arg>::new(), Vec::new(), Vec::new());
        let name = command.word_or_name.clone().map(Item::Word);
        let (prefix, suffix) = (
            command.prefix.iter().flat_map(|items| &items.0),
            command.suffix.iter().flat_map(|items| &items.0),
        );
        for item in prefix.chain(&name).chain(suffix) {
            let program = words.first().and_then(Option::as_deref);
            match item {
                Item::IoRedirect(redirect) => {
                    outputs.extend(self.redirect(redirect, &mut world, &mut input))
                }
                Item::AssignmentWord(assignment, word)
                    if words.is_empty() || program.is_some_and(programs::declares) =>
                {
                    let mut scope = world.clone();
                    assignments
                        .iter()
                        .for_each(|(name, value): &(String, Arg)| {
                            scope.assign(name, value.clone())
                        });
                    assignments.push(self.assignment(assignment, &word.value, &mut scope));
                }
                Item::Word(word) | Item::AssignmentWord(_, word) => {
                    let only_reads = program.is_some_and(|name| {
                        programs::only_reads(name) && !self.functions.contains_key(name)
                    });
                    words.extend(self.fields(&word.value, &mut world, !only_reads));
                }
                Item::ProcessSubstitution(_, subshell) => {
                    self.list(&subshell.list, vec![world.clone()]);
                    words.push(Some(PIPE.into()));
                }
            }
        }
        let mut environment = world.clone();
        assignments
            .iter()
            .for_each(|(name, value)| environment.assign(name, value.clone()));
        let outcome = if words
            .first()
            .is_none_or(|name| name.as_deref().is_some_and(programs::declares))
        {
            let is_plain = |flag: &Arg| {
                flag.as_ref().is_some_and(|flag| {
                    !flag.starts_with('-') || matches!(&**flag, "-x" | "-r" | "-p" | "-a")
                })
            };
            self.has_odd_rules |= !words.iter().all(is_plain)
                || assignments.iter().any(|(name, _)| {
                    matches!(&**name, "IFS" | "GLOBIGNORE" | "CDPATH" | "PWD" | "OLDPWD")
                });
            let quoted = words.iter().flatten().filter(|word| word.contains('='));
            quoted.for_each(|word| environment.forget_named_in(word));
            Outcome::either(vec![environment])
        } else {
            self.run(&words, world, assignments, input)
        };
        for path in outputs {
            let is_first = !self.written.contains_key(&path);
            self.written
                .insert(path, outcome.output.clone().filter(|_| is_first));
        }
        outcome
    }

    fn assignment(
        &mut self,
        assignment: &ast::Assignment,
        whole: &str,
        world: &mut ShellState,
    ) -> (String, Arg) {
        match (&assignment.name, &assignment.value) {
            (ast::AssignmentName::VariableName(name), ast::AssignmentValue::Scalar(word)) => (
                name.clone(),
                self.value(&word.value, world)
                    .filter(|_| !assignment.append),
            ),
            (
                ast::AssignmentName::VariableName(name)
                | ast::AssignmentName::ArrayElementName(name, _),
                _,
            ) => {
                self.document(whole, world);
                (name.clone(), None)
            }
        }
    }

    /// Returns the files that it sends output to.
    fn redirect(
        &mut self,
        redirect: &ast::IoRedirect,
        world: &mut ShellState,
        input: &mut Option<String>,
    ) -> Vec<std::path::PathBuf> {
        use ast::{IoFileRedirectKind as Kind, IoFileRedirectTarget as Target, IoRedirect};
        let targets = match redirect {
            IoRedirect::HereDocument(_, here) => {
                *input = if here.requires_expansion {
                    self.document(&here.doc.value, world)
                } else {
                    Some(here.doc.value.clone())
                };
                Vec::new()
            }
            IoRedirect::HereString(_, word) => {
                *input = self.value(&word.value, world);
                Vec::new()
            }
            IoRedirect::File(_, _, Target::Fd(_)) => Vec::new(),
            IoRedirect::File(_, _, Target::ProcessSubstitution(_, subshell)) => {
                self.list(&subshell.list, vec![world.clone()]);
                Vec::new()
            }
            IoRedirect::File(
                _,
                Kind::Read | Kind::DuplicateInput,
                Target::Filename(word) | Target::Duplicate(word),
            ) => {
                self.fields(&word.value, world, false);
                *input = None;
                Vec::new()
            }
            IoRedirect::File(_, _, Target::Duplicate(word)) => {
                let is_descriptor = |text: &String| {
                    text.trim_end_matches('-')
                        .bytes()
                        .all(|byte| byte.is_ascii_digit())
                };
                self.fields(&word.value, world, true)
                    .into_iter()
                    .filter(|to| !to.as_ref().is_some_and(is_descriptor))
                    .collect()
            }
            IoRedirect::File(_, _, Target::Filename(word))
            | IoRedirect::OutputAndError(word, _) => self.fields(&word.value, world, true),
        };
        let mut call = Call::new(self, world.clone(), "a redirection");
        targets.iter().for_each(|target| call.write(target));
        targets
            .iter()
            .filter_map(|target| Some(paths::normalised(&call.path(target)?)))
            .collect()
    }

    /// Runs what changes the shell itself, and hands all else to [`programs`].
    fn run(
        &mut self,
        words: &[Arg],
        mut world: ShellState,
        assignments: Vec<(String, Arg)>,
        input: Option<String>,
    ) -> Outcome {
        let (name, args) = (words[0].as_deref().unwrap_or_default(), &words[1..]);
        if let Some(ast::FunctionBody(body, redirects)) = self.functions.get(name).cloned() {
            let mut inside = world.clone();
            inside.set_arguments(1, args);
            assignments
                .into_iter()
                .for_each(|(name, value)| inside.assign(&name, value));
            let call = |shell: &mut Self, worlds| {
                shell.catching_jumps(|shell| shell.redirected(&body, &redirects, worlds))
            };
            let mut ends = self.deeper(vec![inside], call);
            // A variable that the function set may have been its own.
            ends.iter_mut().for_each(|end| {
                end.variables
                    .retain(|name, value| world.variables.get(name) == Some(value))
            });
            return Outcome::either(ends);
        }
        let joined = || {
            args.iter()
                .map(Option::as_deref)
                .collect::<Option<Vec<_>>>()
                .map(|words| words.join(" "))
        };
        match name {
            "command" | "builtin"
                if args.first().is_some_and(|next| {
                    next.as_ref().is_none_or(|next| !next.starts_with('-'))
                }) =>
            {
                let functions = std::mem::take(&mut self.functions);
                let outcome = self.run(args, world, assignments, input);
                self.functions.extend(functions);
                return outcome;
            }
            "cd" | "pushd" | "popd" => {
                self.has_odd_rules |= assignments
                    .iter()
                    .any(|(name, _)| matches!(&**name, "CDPATH" | "HOME"));
                return self.change_folder(name, args, world);
            }
            "eval" => match joined() {
                Some(script) => {
                    assignments
                        .into_iter()
                        .for_each(|(name, _)| world.assign(&name, None));
                    return Outcome::either(self.script(&script, vec![world]));
                }
                None => self.give_up("`eval` runs text that is made as the command runs"),
            },
            "trap" => match args.iter().find(|arg| arg.as_deref() != Some("--")) {
                Some(Some(script)) if !script.starts_with('-') => {
                    self.script(script, vec![world.clone()]);
                    self.traps.push(script.clone());
                }
                Some(None) => self.give_up("`trap` runs text that is made as the command runs"),
                _ => {}
            },
            "alias" if !args.is_empty() => self.give_up("an alias may stand for any command"),
            "break" | "continue" | "return" | "exit" => self.jumps.push(world.clone()),
            "shopt" | "setopt" => self.has_odd_rules = true,
            "set" | "shift" => world.set_arguments(1, &[]),
            "read" | "mapfile" | "readarray" | "getopts" | "let" | "unset" => match joined() {
                Some(text) => world.forget_named_in(&text),
                None => world.variables.clear(),
            },
            "printf"
                if args.first().is_some_and(|flag| {
                    flag.as_ref().is_none_or(|flag| flag.starts_with("-v"))
                }) =>
            {
                world.variables.clear()
            }
            _ => {
                let mut call = Call::new(self, world.clone(), name);
                call.environment = assignments;
                call.input = input;
                call.run(words);
                return Outcome {
                    output: call.output,
                    ..Outcome::either(vec![world])
                };
            }
        }
        Outcome::either(vec![world])
    }

    fn change_folder(&mut self, verb: &str, args: &[Arg], world: ShellState) -> Outcome {
        let is_flag = |arg: &&Arg| matches!(arg.as_deref(), Some("-P" | "-L" | "-e" | "--"));
        let mut moved = world.clone();
        let spelled = match (
            verb,
            args.iter().find(|arg| !is_flag(arg)).map(Option::as_deref),
        ) {
            _ if self.has_odd_rules => None,
            ("cd", None) => world.variables.get("HOME").map(Into::into),
            ("cd", Some(Some("-"))) => world.variables.get("OLDPWD").map(Into::into),
            ("popd", None) => moved.earlier_folders.pop().flatten(),
            ("cd" | "pushd", Some(Some(to))) if !to.starts_with(['-', '+']) => world.path(to),
            _ => None,
        };
        if verb == "pushd" {
            moved.earlier_folders.push(world.folder.clone());
        }
        moved.assign(
            "OLDPWD",
            world
                .folder
                .as_ref()
                .map(|folder| folder.to_string_lossy().into()),
        );
        let at = |folder| ShellState {
            folder,
            ..moved.clone()
        };
        let Some(spelled) = spelled else {
            return Outcome::either(vec![at(None)]);
        };
        // `..` is taken by its spelling, unless `-P` is given or that leads nowhere.
        let logical = paths::normalised(&spelled);
        let physical = paths::follow_links(&spelled)
            .ok()
            .filter(|_| spelled != logical || args.iter().any(|arg| is_flag(&arg)));
        let is_removed = self
            .effects
            .iter()
            .any(|effect| matches!(effect, Effect::Remove(gone) if logical.starts_with(paths::normalised(gone))));
        let is_certain = !is_removed && spelled.is_dir();
        let passed = union(
            vec![at(Some(logical))],
            physical
                .map(|folder| at(Some(folder)))
                .into_iter()
                .collect(),
        );
        Outcome {
            failed: if is_certain {
                passed.clone()
            } else {
                vec![world]
            },
            passed,
            output: None,
        }
    }
}
