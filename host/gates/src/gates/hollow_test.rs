//! Shows whether the tests notice broken code.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use adlc_base::{Error, Result, Workspace, err, limits, progress, text};
use adlc_lifecycle::changes::Later;
use adlc_lifecycle::{Access, Draft, Evidence, Git, Glob, glob};
use serde::Serialize;
use serde_json::{Value, json};

use crate::context::Context;
use crate::gate::{Gate, Report};
use crate::mutation::{self, Source, Workbench};
use crate::syntax::mutants::{self, Mutant};
use crate::syntax::{self, LANGUAGES, Language};
use crate::user_command;

/// What compilers print. A mutant that does not compile says nothing about the tests.
const COMPILE_ERRORS: [&str; 4] = [
    "error: could not compile",
    "[build failed]",
    "error TS",
    "Unable to compile TypeScript",
];

/// Break the changed lines one at a time, and fail if the tests still pass
#[derive(clap::Args)]
pub struct HollowTest {
    /// The command that runs the tests
    #[arg(long, value_name = "CMD")]
    test_cmd: String,
    /// What to compare with [default: the main branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// How many mutants to try
    #[arg(long, value_name = "N", default_value = "20")]
    max: std::num::NonZeroUsize,
    /// A test run that takes longer counts as failed
    #[arg(long, value_name = "MS", default_value = "120000")]
    timeout_ms: u64,
    /// Mutate all of this file too
    #[arg(long, value_name = "FILE")]
    target: Vec<PathBuf>,
    /// Mutate all of the sources that this ticket file's rails match too
    #[arg(long, value_name = "FILE")]
    rails: Vec<PathBuf>,
    /// These are tests, whatever their names
    #[arg(long, value_name = "GLOB")]
    test_glob: Vec<String>,
    /// These are sources, whatever their names
    #[arg(long, value_name = "GLOB")]
    source_glob: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Killed,
    Survived,
    Invalid,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Trial {
    file: String,
    line: usize,
    operator: &'static str,
    status: Status,
    timed_out: bool,
    original: String,
    mutated: String,
}

#[derive(Serialize)]
struct Summary {
    total: usize,
    killed: usize,
    survived: usize,
    invalid: usize,
    /// Those that the budget left no room for.
    untried: usize,
}

#[derive(Serialize)]
pub struct Trials {
    tool: &'static str,
    summary: Summary,
    mutants: Vec<Trial>,
}

impl Gate for HollowTest {
    type Report = Trials;
    const ACCESS: Access = Access::Runs;

    fn run(&self, Context { project, .. }: &Context) -> Result<Trials> {
        let bench = Workbench::open(project)?;
        let sources = self.sources(project)?;
        let candidates = mutation::shared_out(&sources);
        if candidates.is_empty() {
            return Err(err!(
                "there is nothing to mutate: no logic has changed in {LANGUAGES} outside tests"
            )
            .hint("commit your change on a branch, or pass `--base REF` or `--target FILE`"));
        }
        let baseline = progress::during("Running the tests on the code as it is", |_| {
            self.test(project)
        })?;
        if !baseline.succeeded() {
            return Err(err!(
                "with no mutant, and in the project's root, the test command {}",
                baseline.failure()
            )
            .hint("make it pass first, or raise `--timeout-ms`"));
        }

        let chosen = &candidates[..candidates.len().min(self.max.get())];
        let attempt = |(index, (source, mutant)): (usize, &(&Source, &Mutant))| {
            let title = format!(
                "[{}/{}] {}:{} {}",
                index + 1,
                chosen.len(),
                source.path,
                mutant.line,
                mutant.operator
            );
            progress::during(&title, |_| self.attempt(project, &bench, source, mutant))
        };
        let mutants: Vec<Trial> = chosen
            .iter()
            .enumerate()
            .map(attempt)
            .collect::<Result<_>>()?;
        let count = |status| {
            mutants
                .iter()
                .filter(|trial| trial.status == status)
                .count()
        };
        let [killed, survived, invalid] =
            [Status::Killed, Status::Survived, Status::Invalid].map(count);
        let is_untested = |trial: &&Trial| {
            mutants
                .iter()
                .all(|other| other.file != trial.file || other.status == Status::Invalid)
        };
        if let Some(trial) = mutants.iter().find(is_untested)
            && survived == 0
        {
            return Err(err!(
                "no mutant of {} compiles, so its tests were not tried",
                trial.file
            )
            .hint("raise `--max`"));
        }
        let summary = Summary {
            total: mutants.len(),
            killed,
            survived,
            invalid,
            untried: candidates.len() - chosen.len(),
        };
        Ok(Trials {
            tool: "hollow-test",
            summary,
            mutants,
        })
    }
}

impl HollowTest {
    fn sources(&self, project: &Workspace) -> Result<Vec<Source>> {
        let [tests, sources] = [&self.test_glob, &self.source_glob].map(Glob::all);
        let is_in = |globs: &[Glob], path: &str| globs.iter().any(|glob| glob.matches(path));
        let is_source = |path: &str| {
            Language::of(path).is_some()
                && (is_in(&sources, path) || !is_in(&tests, path) && !syntax::is_test(path))
        };

        let git = Git(project);
        let mut files: BTreeMap<String, Option<BTreeSet<usize>>> = BTreeMap::new();
        let names_files = !self.target.is_empty() || !self.rails.is_empty();
        match git.merge_base(self.base.as_deref()) {
            Err(_) if names_files && self.base.is_none() => {}
            base => {
                let mut changes = git.changes(&base?, Later::Commit("HEAD"))?;
                changes.retain(
                    |change| matches!(&change.after, Some(after) if is_source(&after.path)),
                );
                for rewrite in git.rewrites(&changes)? {
                    let added = rewrite.added_lines().into_iter().map(|(number, _)| number);
                    files.insert(rewrite.path.clone(), Some(added.collect()));
                }
            }
        }
        for target in &self.target {
            let path = project.show_typed(target)?;
            Language::of(&path).ok_or_else(|| err!("{path} is not {LANGUAGES}"))?;
            files.insert(path, None);
        }
        for file in &self.rails {
            let tickets: Value = text::parse_json(&text::read_argument(file, &limits::TICKETS)?)
                .map_err(|error| error.within(file.display()))?;
            let tickets = tickets["tickets"]
                .as_array()
                .map_or(std::slice::from_ref(&tickets), Vec::as_slice);
            let rails = Glob::all(
                tickets
                    .iter()
                    .filter_map(|ticket| ticket["rails"].as_array())
                    .flatten()
                    .filter_map(Value::as_str),
            );
            files.extend(
                glob::files_matching(project, &rails)
                    .into_iter()
                    .filter(|path| is_source(path))
                    .map(|path| (path, None)),
            );
        }
        // Those that were asked for come first in the budget, and must be readable.
        let (named, changed): (Vec<_>, Vec<_>) =
            files.iter().partition(|(_, lines)| lines.is_none());
        let named = named
            .into_iter()
            .filter_map(|(path, _)| Source::read(project, path, None).transpose());
        let skip = |error: Error| log::warn!("{error}, so it is not mutated");
        let changed = changed.into_iter().filter_map(|(path, lines)| {
            Source::read(project, path, lines.as_ref())
                .map_err(skip)
                .ok()?
        });
        named.chain(changed.map(Ok)).collect()
    }

    fn test(&self, project: &Workspace) -> Result<user_command::Ran> {
        user_command::run(
            project,
            &self.test_cmd,
            Duration::from_millis(self.timeout_ms),
        )
    }

    fn attempt(
        &self,
        project: &Workspace,
        bench: &Workbench,
        source: &Source,
        mutant: &Mutant,
    ) -> Result<Trial> {
        let text = mutant.applied_to(&source.text);
        let parses = !mutants::breaks_syntax(source.language, &source.text, &text);
        let ran = if parses {
            Some(bench.with(&[(&source.path, &source.text, &text)], || {
                self.test(project)
            })?)
        } else {
            None
        };
        let status = match &ran {
            Some(ran) if ran.succeeded() => Status::Survived,
            Some(ran)
                if !COMPILE_ERRORS
                    .iter()
                    .any(|sign| ran.stdout.contains(sign) || ran.stderr.contains(sign)) =>
            {
                Status::Killed
            }
            _ => Status::Invalid,
        };
        let (original, mutated) = mutant.lines(&source.text);
        let timed_out = ran.is_some_and(|ran| ran.timed_out);
        Ok(Trial {
            file: source.path.clone(),
            line: mutant.line,
            operator: mutant.operator,
            status,
            timed_out,
            original,
            mutated,
        })
    }
}

impl Report for Trials {
    fn passed(&self) -> bool {
        self.summary.survived == 0
    }

    fn records_failure(&self) -> bool {
        true
    }

    fn evidence(&self) -> Vec<Draft> {
        vec![Draft::new(Evidence::HollowTest.kind(), json!(self.summary))]
    }
}

impl fmt::Display for Trials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Trial {
            file,
            line,
            operator,
            original,
            mutated,
            ..
        } in self
            .mutants
            .iter()
            .filter(|trial| trial.status == Status::Survived)
        {
            let [original, mutated] = [original, mutated].map(|lines| text::excerpt(lines, 200));
            writeln!(
                f,
                "{file}:{line}: the tests pass with this {operator}:\n  - {original}\n  + {mutated}"
            )?;
        }
        let Summary {
            killed,
            survived,
            invalid,
            untried,
            ..
        } = self.summary;
        write!(
            f,
            "{}: {killed} killed, {survived} survived, {invalid} invalid, {untried} not tried.",
            self.verdict()
        )
    }
}
