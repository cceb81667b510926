//! Shows whether the tests notice broken code.

use std::collections::BTreeSet;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use adlc_base::{Result, err, limits, text};
use adlc_lifecycle::proof::{Check, Proof, Work};
use adlc_lifecycle::{Access, Draft, Evidence, Git, Glob, glob};
use serde_json::{Value, json};

use crate::context::Context;
use crate::gate::{Gate, Report};
use crate::mutation::{Budget, Mutation, Source, Trials};
use crate::pins;
use crate::syntax::{self, LANGUAGES, Language};
use crate::testing::{Place, Suite};

/// Break the changed lines one at a time, and fail if the tests still pass
#[derive(clap::Args)]
pub struct HollowTest {
    /// The command that runs the tests [default: `test` in .adlc/config.json]
    #[arg(long, value_name = "CMD")]
    test_cmd: Option<String>,
    /// What to compare with [default: the main branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// How many mutants to try, however long that takes
    #[arg(long, value_name = "N")]
    max: Option<NonZeroUsize>,
    /// When to start no more of them [default: `mutationSeconds`, or 120]
    #[arg(long, value_name = "SECONDS")]
    budget: Option<NonZeroU32>,
    /// Try those again whose fate is known
    #[arg(long)]
    force: bool,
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

impl Gate for HollowTest {
    type Report = Trials;
    const ACCESS: Access = Access::Runs;

    fn run(&self, context: &Context) -> Result<Trials> {
        let project = &context.project;
        let names_files = !self.target.is_empty() || !self.rails.is_empty();
        let base = match Git(project).merge_base(self.base.as_deref()) {
            Err(_) if names_files && self.base.is_none() => Git(project).commit("HEAD")?,
            base => base?,
        };
        let mut proof = Proof::of_any(
            Work::since(project, base, None)?,
            context.ticket().ok().flatten(),
        )?;
        let mut suite = match &self.test_cmd {
            Some(line) => Suite::new(line.clone(), &proof.settings),
            None => Suite::of(&proof.settings, project)
                .map_err(|error| error.hint("pass `--test-cmd CMD`"))?,
        };
        suite.timeout = Duration::from_millis(self.timeout_ms);
        let sources = self.sources(&proof.work)?;
        if sources.iter().all(|source| source.mutants.is_empty()) {
            return Err(err!(
                "there is nothing to mutate: no logic has changed in {LANGUAGES} outside tests"
            )
            .hint("pass `--base REF` or `--target FILE`"));
        }
        let budget = match (self.budget, self.max.map(usize::from)) {
            (Some(seconds), most) => Budget {
                most: most.unwrap_or(usize::MAX),
                ..Budget::seconds(seconds.get())
            },
            (None, Some(most)) => Budget {
                least: most,
                most,
                time: Duration::ZERO,
            },
            (None, None) => Budget::of(&proof.settings),
        };
        let (side, place) = (pins::side_of(&proof)?, Place::from(project));
        let trials = Mutation {
            work: &proof.work,
            side: &side,
            place: &place,
            suite: &suite,
            sources: &sources,
            budget,
            is_fresh: self.force,
        }
        .run()?;
        // This is for a review to see. A ticket's own log has only what `check` observed, on its terms.
        if !proof.is_tracked() {
            proof.observe(Check::Mutation, trials.outcome())?;
        }
        Ok(trials)
    }
}

impl HollowTest {
    /// Those that were asked for come first, and must be readable.
    fn sources(&self, work: &Work) -> Result<Vec<Source>> {
        let project = work.project;
        let [tests, sources] = [&self.test_glob, &self.source_glob].map(Glob::all);
        let is_in = |globs: &[Glob], path: &str| globs.iter().any(|glob| glob.matches(path));
        let is_source = |path: &str| {
            Language::of(path).is_some()
                && (is_in(&sources, path) || !is_in(&tests, path) && !syntax::is_test(path))
        };

        let mut named = BTreeSet::new();
        for target in &self.target {
            let path = project.show_typed(target)?;
            Language::of(&path).ok_or_else(|| err!("{path} is not {LANGUAGES}"))?;
            named.insert(path);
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
            named.extend(
                glob::files_matching(project, &rails)
                    .into_iter()
                    .filter(|path| is_source(path)),
            );
        }
        let whole = named
            .iter()
            .filter_map(|path| Source::read(project, path, None).transpose());
        let changed = Source::all_in(work, |path| is_source(path) && !named.contains(path));
        whole.chain(changed.into_iter().map(Ok)).collect()
    }
}

impl Report for Trials {
    fn passed(&self) -> bool {
        self.has_passed()
    }

    fn records_failure(&self) -> bool {
        true
    }

    fn evidence(&self) -> Vec<Draft> {
        vec![Draft::new(Evidence::HollowTest.kind(), json!(self.summary))]
    }
}
