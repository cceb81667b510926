//! Tries the mutants of a change, as many as the budget allows.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use adlc_base::{Result, err, progress};
use adlc_lifecycle::Git;
use adlc_lifecycle::proof::{Settings, Work, digest};

use super::known::{Fate, Known, Status};
use super::report::Trials;
use super::source::{self, Source};
use super::workbench::Workbench;
use crate::syntax::Language;
use crate::syntax::mutants::{self, Mutant};
use crate::testing::side::TestSide;
use crate::testing::{Case, Focus, Place, Run, Suite};

/// What compilers print.
const COMPILE_ERRORS: [&str; 6] = [
    "error: could not compile",
    "error: aborting due to",
    "[build failed]",
    "error TS",
    "Unable to compile TypeScript",
    "Transform failed",
];
const USUAL_SECONDS: u32 = 120;
/// More new tests than this make too long a command line.
const MOST_FOCUSED: usize = 100;

#[derive(Clone, Copy)]
pub struct Budget {
    /// So many are tried however long that takes.
    pub least: usize,
    pub most: usize,
    pub time: Duration,
}

impl Budget {
    pub fn seconds(seconds: u32) -> Self {
        Self {
            least: 1,
            most: usize::MAX,
            time: Duration::from_secs(seconds.into()),
        }
    }

    /// Where the config names no time, it is never less than release 1.0 tried.
    pub fn of(settings: &Settings) -> Self {
        match settings.mutation_seconds {
            Some(seconds) => Self::seconds(seconds.get()),
            None => Self {
                least: 20,
                ..Self::seconds(USUAL_SECONDS)
            },
        }
    }
}

pub struct Mutation<'a> {
    pub work: &'a Work<'a>,
    pub side: &'a TestSide,
    pub place: &'a Place,
    pub suite: &'a Suite,
    pub sources: &'a [Source],
    pub budget: Budget,
    /// What an earlier run found is tried again.
    pub is_fresh: bool,
}

/// The tests as they run with no mutant.
struct Baseline {
    whole: Duration,
    /// The new tests, if they can be run by themselves, and how long that takes.
    focus: Option<(Vec<(String, String)>, Duration)>,
    /// The longest that a build has added.
    build: Option<Duration>,
}

impl Mutation<'_> {
    pub fn run(&self) -> Result<Trials> {
        let bench = Workbench::open(self.work.project)?;
        // This sweeps away what a killed write has left among the sources.
        Git(self.work.project).uncommitted()?;
        let candidates = source::shared_out(self.sources);
        let mut known = Known::of(
            self.work,
            &format!("{} {:?}", self.suite.line, self.suite.timeout),
        );
        if self.is_fresh {
            known.fates.clear();
        }
        let total = candidates.len().min(self.budget.most);
        let (mut baseline, mut started, mut tried) = (None, Instant::now(), Vec::new());
        let mut killers = BTreeSet::new();
        for (index, &(source, mutant)) in candidates[..total].iter().enumerate() {
            let key = digest(&format!(
                "{} {:?} {}",
                source.path, mutant.range, mutant.replacement
            ));
            if !known.fates.contains_key(&key) {
                if index >= self.budget.least && started.elapsed() >= self.budget.time {
                    break;
                }
                let baseline = match &mut baseline {
                    Some(baseline) => baseline,
                    None => {
                        let new = baseline.insert(self.baseline()?);
                        started = Instant::now();
                        new
                    }
                };
                let title = format!(
                    "[{}/{total}] {}:{} {}",
                    index + 1,
                    source.path,
                    mutant.line,
                    mutant.operator
                );
                let fate = progress::during(&title, |_| {
                    self.attempt(&bench, baseline, source, mutant, &killers)
                })?;
                known.fates.insert(key.clone(), fate);
                known.save()?;
            }
            killers.extend(known.fates[&key].killers.iter().cloned());
            tried.push((source, mutant, known.fates[&key].clone()));
        }
        let names_killers =
            !killers.is_empty() || baseline.is_some_and(|baseline| baseline.focus.is_some());
        Trials::of(
            self.work,
            self.side,
            self.sources,
            &tried,
            names_killers.then_some(&killers),
        )
    }

    fn timed(&self, focus: &Focus, timeout: Duration) -> Result<(Run, Duration)> {
        let (mut suite, start) = (self.suite.clone(), Instant::now());
        suite.timeout = timeout.min(suite.timeout);
        Ok((suite.attempt(self.place, focus, &|_| {})?, start.elapsed()))
    }

    fn baseline(&self) -> Result<Baseline> {
        let plain = Focus {
            tests: Vec::new(),
            stops_at_failure: true,
        };
        let (Run { ran, results }, whole) =
            progress::during("Running the tests on the code as it is", |_| {
                self.timed(&plain, Duration::MAX)
            })?;
        if !ran.succeeded() {
            return Err(err!(
                "with no mutant, and in the project's root, the test command {}",
                ran.failure()
            )
            .hint("make it pass first, or raise `--timeout-ms`"));
        }
        let new = self
            .side
            .new_tests()
            .into_iter()
            .filter(|(_, test)| results.of_declared(&test.name) == Some(Case::Passed));
        let tests: Vec<(String, String)> = new
            .take(MOST_FOCUSED)
            .map(|(part, test)| (part.path.clone(), test.name))
            .collect();
        let mut baseline = Baseline {
            whole,
            focus: None,
            build: None,
        };
        if !tests.is_empty() && self.suite.can_focus(self.work.project) {
            let focus = Focus {
                tests,
                stops_at_failure: false,
            };
            let (run, time) = self.timed(&focus, Duration::MAX)?;
            // A test may pass only after others have run.
            if run.ran.succeeded() && run.results.named(Case::Passed).next().is_some() {
                baseline.focus = Some((focus.tests, time));
            }
        }
        Ok(baseline)
    }

    /// `killers` are the new tests that are known to notice something, and need not all be heard again.
    fn attempt(
        &self,
        bench: &Workbench,
        baseline: &mut Baseline,
        source: &Source,
        mutant: &Mutant,
        killers: &BTreeSet<String>,
    ) -> Result<Fate> {
        let mut fate = Fate {
            status: Status::Invalid,
            timed_out: false,
            killers: BTreeSet::new(),
        };
        let text = mutant.applied_to(&source.text);
        if mutants::breaks_syntax(source.language, &source.text, &text) {
            return Ok(fate);
        }
        let first = baseline.focus.clone().map(|(tests, time)| {
            (
                Focus {
                    stops_at_failure: tests.iter().all(|(_, name)| killers.contains(name)),
                    tests,
                },
                time,
            )
        });
        let stages = first.into_iter().chain([(
            Focus {
                tests: Vec::new(),
                stops_at_failure: true,
            },
            baseline.whole,
        )]);
        let is_built = matches!(source.language, Language::Rust | Language::Go);
        let failure = bench.with(&[(&source.path, &source.text, &text)], || {
            for (focus, usual) in stages {
                // A mutant may loop for good. How long a build takes is not known until one has.
                let patience = match baseline.build {
                    None if is_built => Duration::MAX,
                    build => {
                        Duration::from_secs(if is_built { 20 } else { 5 })
                            + (usual + build.unwrap_or_default()) * 4
                    }
                };
                let (run, time) = self.timed(&focus, patience)?;
                if is_built && !run.ran.timed_out && !run.results.is_broken {
                    baseline.build = baseline.build.max(Some(time));
                }
                if !run.ran.succeeded() {
                    return Ok(Some(run));
                }
            }
            Ok(None)
        })?;
        match failure {
            None => fate.status = Status::Survived,
            Some(Run { ran, .. }) if COMPILE_ERRORS.iter().any(|sign| ran.says(sign)) => {}
            Some(Run { ran, results }) => {
                let names = self.side.new_tests().into_iter().map(|(_, test)| test.name);
                let has_failed = |name: &String| {
                    results
                        .named(Case::Failed)
                        .any(|failed| crate::testing::mentions(failed, name))
                };
                fate = Fate {
                    status: Status::Killed,
                    timed_out: ran.timed_out,
                    killers: names.filter(has_failed).collect(),
                };
            }
        }
        Ok(fate)
    }
}
