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
    fn either(states: Worlds) -> Self {
        Self {
            passed: states.clone(),
            failed: states,
            output: None,
        }
    }

    fn all(self) -> Worlds {
        union(self.passed, self.failed)
    }
}

fn union(mut states: Worlds, more: Worlds) -> Worlds {
    for state in more {
        if !states.contains(&state) {
            states.push(state);
        }
    }
    if states.len() > MOST_WORLDS {
        vec![common(&states)]
    } else {
        states
    }
}

/// A state that knows only what all of these agree on.
fn common(states: &[ShellState]) -> ShellState {
    let mut common = ShellState {
        earlier_folders: Vec::new(),
        ..states[0].clone()
    };
    common.folder.take_if(|folder| {
        states
            .iter()
            .any(|state| state.folder.as_ref() != Some(folder))
    });
    common.variables.retain(|name, value| {
        states
            .iter()
            .all(|state| state.variables.get(name) == Some(value))
    });
    common
}

impl Shell {
    pub(super) fn give_up(&mut self, reason: impl Into<String>) {
        self.effects.push(Effect::Unknowable(reason.into()));
    }

    /// A script that has a shell to itself.
    pub(super) fn whole_script(&mut self, script: &str, state: ShellState) {
        let earlier_traps = std::mem::take(&mut self.traps);
        let states = self.script(script, vec![state]);
        for trap in std::mem::replace(&mut self.traps, earlier_traps) {
            self.script(&trap, states.clone());
        }
    }

    pub(super) fn script(&mut self, script: &str, states: Worlds) -> Worlds {
        match Parser::new(
            crate::quoted::without_messages(script).as_bytes(),
            &ParserOptions::default(),
        )
        .parse_program()
        {
            Ok(program) => self.deeper(states, |shell, states| {
                program
                    .complete_commands
                    .iter()
                    .fold(states, |states, list| shell.list(list, states))
            }),
            Err(cause) => {
                self.give_up(format!(
                    "it does not parse as bash ({})",
                    text::excerpt(&cause.to_string(), 120)
                ));
                states
            }
        }
    }

    fn deeper(&mut self, states: Worlds, work: impl FnOnce(&mut Self, Worlds) -> Worlds) -> Worlds {
        if self.depth == MOST_DEPTH {
            self.steps = MOST_STEPS;
            self.give_up("it is nested too deeply to be followed");
            return states;
        }
        self.depth += 1;
        let states = work(self, states);
        self.depth -= 1;
        states
    }

    fn list(&mut self, list: &ast::CompoundList, mut states: Worlds) -> Worlds {
        for ast::CompoundListItem(chain, separator) in &list.0 {
            let mut outcome = self.pipeline(&chain.first, states.clone());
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
                states = outcome.all();
            }
        }
        states
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline, states: Worlds) -> Outcome {
        let mut outcome = Outcome::either(states.clone());
        for command in &pipeline.seq {
            outcome = self.command(command, states.clone(), outcome.output);
        }
        match (pipeline.seq.len(), pipeline.bang) {
            (1, false) => outcome,
            (1, true) => Outcome::either(outcome.all()),
            // zsh runs a pipeline's last command in the shell itself, and bash does not.
            _ => Outcome::either(union(states, outcome.all())),
        }
    }

    fn command(&mut self, command: &Command, states: Worlds, input: Option<String>) -> Outcome {
        self.steps += 1;
        if self.steps >= MOST_STEPS {
            if self.steps == MOST_STEPS {
                self.give_up("it runs too many commands to be followed");
            }
            return Outcome::either(states);
        }
        match command {
            Command::Simple(simple) => {
                let outcomes: Vec<_> = states
                    .into_iter()
                    .map(|state| self.simple(simple, state, input.clone()))
                    .collect();
                let merge = |a: Outcome, b: Outcome| Outcome {
                    output: a.output.filter(|output| Some(output) == b.output.as_ref()),
                    passed: union(a.passed, b.passed),
                    failed: union(a.failed, b.failed),
                };
                outcomes.into_iter().reduce(merge).unwrap_or_default()
            }
            Command::Compound(compound, redirects) => {
                Outcome::either(self.redirected(compound, redirects, states))
            }
            Command::Function(function) => {
                self.functions
                    .insert(function.fname.value.clone(), function.body.clone());
                Outcome::either(states)
            }
            Command::ExtendedTest(test, redirects) => {
                let states = self.redirect_all(redirects, states);
                Outcome::either(self.evaluate_all(&test.expr.to_string(), states, false))
            }
        }
    }

    fn redirect_all(
        &mut self,
        redirects: &Option<ast::RedirectList>,
        mut states: Worlds,
    ) -> Worlds {
        for state in &mut states {
            for redirect in redirects.iter().flat_map(|list| &list.0) {
                self.redirect(redirect, state, &mut None);
            }
        }
        states
    }

    fn redirected(
        &mut self,
        compound: &Compound,
        redirects: &Option<ast::RedirectList>,
        states: Worlds,
    ) -> Worlds {
        let states = self.redirect_all(redirects, states);
        self.compound(compound, states)
    }

    /// Runs the substitutions in `text`. Arithmetic may also assign any variable that it names.
    fn evaluate_all(&mut self, text: &str, mut states: Worlds, assigns: bool) -> Worlds {
        for state in &mut states {
            self.document(text, state);
            if assigns {
                state.forget_named_in(text);
            }
        }
        states
    }

    fn compound(&mut self, compound: &Compound, states: Worlds) -> Worlds {
        match compound {
            Compound::Arithmetic(command) => self.evaluate_all(&command.expr.value, states, true),
            Compound::BraceGroup(group) => self.list(&group.list, states),
            Compound::Subshell(subshell) => {
                self.list(&subshell.list, states.clone());
                states
            }
            Compound::Coprocess(coprocess) => {
                self.command(&coprocess.body, states.clone(), None);
                states
            }
            Compound::IfClause(clause) => {
                let mut rest = self.list(&clause.condition, states);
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
                let mut states = self.evaluate_all(&clause.value.value, states, false);
                for case in &clause.cases {
                    states = case.patterns.iter().fold(states, |states, word| {
                        self.evaluate_all(&word.value, states, false)
                    });
                    let ends = case
                        .cmd
                        .iter()
                        .fold(states.clone(), |states, body| self.list(body, states));
                    states = union(states, ends);
                }
                states
            }
            Compound::WhileClause(clause) | Compound::UntilClause(clause) => {
                self.repeat(states, |shell, states| {
                    let tested = shell.list(&clause.0, states);
                    union(tested.clone(), shell.list(&clause.1.list, tested))
                })
            }
            Compound::ArithmeticForClause(clause) => {
                let parts = [&clause.initializer, &clause.condition, &clause.updater]
                    .into_iter()
                    .flatten();
                let header: Vec<&str> = parts.map(|part| part.value.as_str()).collect();
                self.repeat(states, |shell, states| {
                    let states = shell.evaluate_all(&header.join(";"), states, true);
                    shell.list(&clause.body.list, states)
                })
            }
            Compound::ForClause(clause) => states.into_iter().fold(Vec::new(), |ends, state| {
                union(ends, self.for_loop(clause, state))
            }),
        }
    }

    fn for_loop(&mut self, clause: &ast::ForClauseCommand, mut state: ShellState) -> Worlds {
        let values: Vec<Arg> = match &clause.values {
            Some(words) => words
                .iter()
                .flat_map(|word| self.fields(&word.value, &mut state, true))
                .collect(),
            None => vec![None],
        };
        let pass = |shell: &mut Self, mut states: Worlds, value: &Arg| {
            for state in states.iter_mut() {
                state.assign(&clause.variable_name, value.clone());
            }
            shell.list(&clause.body.list, states)
        };
        values
            .iter()
            .fold(vec![state], |states, value| match value {
                Some(_) => self.catching_jumps(|shell| pass(shell, states, value)),
                None => self.repeat(states, |shell, states| pass(shell, states, value)),
            })
    }

    /// Runs `pass` until nothing new comes of it.
    fn repeat(&mut self, mut states: Worlds, pass: impl Fn(&mut Self, Worlds) -> Worlds) -> Worlds {
        for round in 0.. {
            let mut after = union(
                states.clone(),
                self.catching_jumps(|shell| pass(shell, states.clone())),
            );
            if round >= 2 {
                after = vec![common(&after)];
            }
            if after == states {
                break;
            }
            states = after;
        }
        states
    }

    fn catching_jumps(&mut self, work: impl FnOnce(&mut Self) -> Worlds) -> Worlds {
        let earlier = self.jumps.len();
        let states = work(self);
        // They are kept, since `break 2` and `return` go further out.
        union(states, self.jumps[earlier..].to_vec())
    }

    fn simple(
        &mut self,
        command: &ast::SimpleCommand,
        mut state: ShellState,
        mut input: Option<String>,
    ) -> Outcome {
        let mut words: Vec<Arg> = Vec::<Arg>::new();
        let mut assignments: Vec<(String, Arg)> = Vec::new();
        let mut outputs = Vec::new();
        let name = command.word_or_name.clone().map(Item::Word);
        let prefix = command.prefix.iter().flat_map(|items| &items.0);
        let suffix = command.suffix.iter().flat_map(|items| &items.0);
        for item in prefix.chain(&name).chain(suffix) {
            let program = words.first().and_then(Option::as_deref);
            match item {
                Item::IoRedirect(redirect) => {
                    outputs.extend(self.redirect(redirect, &mut state, &mut input))
                }
                Item::AssignmentWord(assignment, word)
                    if words.is_empty() || program.is_some_and(programs::declares) =>
                {
                    let mut scope = state.clone();
                    for (name, value) in &assignments {
                        scope.assign(name, value.clone());
                    }
                    assignments.push(self.assignment(assignment, &word.value, &mut scope));
                }
                Item::Word(word) | Item::AssignmentWord(_, word) => {
                    let only_reads = program.is_some_and(|name| {
                        programs::only_reads(name) && !self.functions.contains_key(name)
                    });
                    words.extend(self.fields(&word.value, &mut state, !only_reads));
                }
                Item::ProcessSubstitution(_, subshell) => {
                    self.list(&subshell.list, vec![state.clone()]);
                    words.push(Some(PIPE.into()));
                }
            }
        }
        let mut environment = state.clone();
        for (name, value) in assignments.iter() {
            environment.assign(name, value.clone());
        }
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
            self.run(&words, state, assignments, input)
        };
        for path in outputs {
            let is_first = !self.written.contains_key(&path);
            self.written.insert(
                path,
                if is_first {
                    outcome.output.clone()
                } else {
                    None
                },
            );
        }
        outcome
    }

    fn assignment(
        &mut self,
        assignment: &ast::Assignment,
        whole: &str,
        state: &mut ShellState,
    ) -> (String, Arg) {
        match (&assignment.name, &assignment.value) {
            (ast::AssignmentName::VariableName(name), ast::AssignmentValue::Scalar(word)) => (
                name.clone(),
                if !assignment.append {
                    self.value(&word.value, state)
                } else {
                    None
                },
            ),
            (
                ast::AssignmentName::VariableName(name)
                | ast::AssignmentName::ArrayElementName(name, _),
                _,
            ) => {
                self.document(whole, state);
                (name.clone(), None)
            }
        }
    }

    /// Returns the files that it sends output to.
    fn redirect(
        &mut self,
        redirect: &ast::IoRedirect,
        state: &mut ShellState,
        input: &mut Option<String>,
    ) -> Vec<std::path::PathBuf> {
        use ast::{IoFileRedirectKind as Kind, IoFileRedirectTarget as Target, IoRedirect};
        let targets = match redirect {
            IoRedirect::HereDocument(_, here) => {
                *input = if here.requires_expansion {
                    self.document(&here.doc.value, state)
                } else {
                    Some(here.doc.value.clone())
                };
                Vec::new()
            }
            IoRedirect::HereString(_, word) => {
                *input = self.value(&word.value, state);
                Vec::new()
            }
            IoRedirect::File(_, _, Target::Fd(_)) => Vec::new(),
            IoRedirect::File(_, _, Target::ProcessSubstitution(_, subshell)) => {
                self.list(&subshell.list, vec![state.clone()]);
                Vec::new()
            }
            IoRedirect::File(
                _,
                Kind::Read | Kind::DuplicateInput,
                Target::Filename(word) | Target::Duplicate(word),
            ) => {
                self.fields(&word.value, state, false);
                *input = None;
                Vec::new()
            }
            IoRedirect::File(_, _, Target::Duplicate(word)) => {
                let is_descriptor = |text: &String| {
                    text.trim_end_matches('-')
                        .bytes()
                        .all(|byte| byte.is_ascii_digit())
                };
                self.fields(&word.value, state, true)
                    .into_iter()
                    .filter(|to| !to.as_ref().is_some_and(is_descriptor))
                    .collect()
            }
            IoRedirect::File(_, _, Target::Filename(word))
            | IoRedirect::OutputAndError(word, _) => self.fields(&word.value, state, true),
        };
        let mut call = Call::new(self, state.clone(), "a redirection");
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
        mut state: ShellState,
        assignments: Vec<(String, Arg)>,
        input: Option<String>,
    ) -> Outcome {
        let (name, args) = (words[0].as_deref().unwrap_or_default(), &words[1..]);
        if let Some(ast::FunctionBody(body, redirects)) = self.functions.get(name).cloned() {
            let mut inside = state.clone();
            inside.set_arguments(1, args);
            for (name, value) in assignments.into_iter() {
                inside.assign(&name, value);
            }
            let call = |shell: &mut Self, states| {
                shell.catching_jumps(|shell| shell.redirected(&body, &redirects, states))
            };
            let mut ends = self.deeper(vec![inside], call);
            // A variable that the function set may have been its own.
            for end in ends.iter_mut() {
                end.variables
                    .retain(|name, value| state.variables.get(name) == Some(value))
            }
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
                let outcome = self.run(args, state, assignments, input);
                self.functions.extend(functions);
                return outcome;
            }
            "cd" | "pushd" | "popd" => {
                self.has_odd_rules |= assignments
                    .iter()
                    .any(|(name, _)| matches!(&**name, "CDPATH" | "HOME"));
                return self.change_folder(name, args, state);
            }
            "eval" => match joined() {
                Some(script) => {
                    for (name, _) in assignments.into_iter() {
                        state.assign(&name, None);
                    }
                    return Outcome::either(self.script(&script, vec![state]));
                }
                None => self.give_up("`eval` runs text that is made as the command runs"),
            },
            "trap" => match args.iter().find(|arg| arg.as_deref() != Some("--")) {
                Some(Some(script)) if !script.starts_with('-') => {
                    self.script(script, vec![state.clone()]);
                    self.traps.push(script.clone());
                }
                Some(None) => self.give_up("`trap` runs text that is made as the command runs"),
                _ => {}
            },
            "alias" if !args.is_empty() => self.give_up("an alias may stand for any command"),
            "break" | "continue" | "return" | "exit" => self.jumps.push(state.clone()),
            "shopt" | "setopt" => self.has_odd_rules = true,
            "set" | "shift" => state.set_arguments(1, &[]),
            "read" | "mapfile" | "readarray" | "getopts" | "let" | "unset" => match joined() {
                Some(text) => state.forget_named_in(&text),
                None => state.variables.clear(),
            },
            "printf"
                if args.first().is_some_and(|flag| {
                    flag.as_ref().is_none_or(|flag| flag.starts_with("-v"))
                }) =>
            {
                state.variables.clear()
            }
            _ => {
                let mut call = Call::new(self, state.clone(), name);
                call.environment = assignments;
                call.input = input;
                call.run(words);
                return Outcome {
                    output: call.output,
                    ..Outcome::either(vec![state])
                };
            }
        }
        Outcome::either(vec![state])
    }

    fn change_folder(&mut self, verb: &str, args: &[Arg], state: ShellState) -> Outcome {
        let is_flag = |arg: &&Arg| matches!(arg.as_deref(), Some("-P" | "-L" | "-e" | "--"));
        let mut moved = state.clone();
        let spelled = match (
            verb,
            args.iter().find(|arg| !is_flag(arg)).map(Option::as_deref),
        ) {
            _ if self.has_odd_rules => None,
            ("cd", None) => state.variables.get("HOME").map(Into::into),
            ("cd", Some(Some("-"))) => state.variables.get("OLDPWD").map(Into::into),
            ("popd", None) => moved.earlier_folders.pop().flatten(),
            ("cd" | "pushd", Some(Some(to))) if !to.starts_with(['-', '+']) => state.path(to),
            _ => None,
        };
        if verb == "pushd" {
            moved.earlier_folders.push(state.folder.clone());
        }
        moved.assign(
            "OLDPWD",
            state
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
        let physical = if spelled != logical || args.iter().any(|arg| is_flag(&arg)) {
            paths::follow_links(&spelled).ok()
        } else {
            None
        };
        let is_removed = self
            .effects
            .iter()
            .any(|effect| matches!(effect.at_worst(), Effect::Remove(gone) if logical.starts_with(paths::normalised(gone))));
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
                vec![state]
            },
            passed,
            output: None,
        }
    }
}
