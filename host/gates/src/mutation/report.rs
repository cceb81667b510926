//! What a run of mutants has shown, and what it has not.

use std::collections::BTreeSet;
use std::fmt;

use adlc_base::{Result, err, text};
use adlc_lifecycle::proof::{Outcome, Problem, Work};
use serde::Serialize;
use serde_json::json;

use super::known::{Fate, Status};
use super::source::Source;
use crate::syntax::mutants::{Mutant, REPLACE_BODY};
use crate::syntax::{self, Language};
use crate::testing::side::TestSide;

const MOST_DIFF_LINES: usize = 6;
const MOST_NOTED: usize = 10;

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
    /// It changes only the words of an error, and fails nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    minor: bool,
}

#[derive(Serialize)]
pub struct Summary {
    pub total: usize,
    killed: usize,
    survived: usize,
    invalid: usize,
    /// Those that the budget left no room for.
    untried: usize,
}

#[derive(Serialize)]
struct Unchecked {
    file: String,
    /// None for a file in a language that is not read.
    lines: Vec<usize>,
}

#[derive(Serialize)]
struct Weak {
    file: String,
    name: String,
    reason: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Trials {
    tool: &'static str,
    pub summary: Summary,
    mutants: Vec<Trial>,
    /// The changed code on which no mutant was tried.
    unchecked: Vec<Unchecked>,
    /// The new tests that cannot fail.
    hollow_tests: Vec<Weak>,
    /// Those that killed nothing.
    idle_tests: Vec<Weak>,
}

impl Trials {
    /// `killers` is `None` if the runner does not say which tests failed.
    pub(super) fn of(
        work: &Work,
        side: &TestSide,
        sources: &[Source],
        tried: &[(&Source, &Mutant, Fate)],
        killers: Option<&BTreeSet<String>>,
    ) -> Result<Self> {
        let count = |status| {
            tried
                .iter()
                .filter(|(.., fate)| fate.status == status)
                .count()
        };
        let [killed, survived, invalid] =
            [Status::Killed, Status::Survived, Status::Invalid].map(count);
        let untried = sources
            .iter()
            .map(|source| source.mutants.len())
            .sum::<usize>()
            - tried.len();
        if invalid == tried.len()
            && let Some((source, ..)) = tried.first()
        {
            return Err(err!(
                "no mutant of {} compiles, so its tests were not tried",
                source.path
            )
            .hint("give it more time or mutants, or check that the command builds it"));
        }
        let mut unchecked = Vec::new();
        for source in sources {
            let mut lines = source.code.clone();
            for (_, mutant, _) in tried
                .iter()
                .filter(|(own, _, fate)| own.path == source.path && fate.status != Status::Invalid)
            {
                let last = if mutant.operator == REPLACE_BODY {
                    mutant.line
                } else {
                    mutant.last_line
                };
                lines.retain(|line| !(mutant.line..=last).contains(line));
            }
            unchecked.extend((!lines.is_empty()).then(|| Unchecked {
                file: source.path.clone(),
                lines: lines.into_iter().collect(),
            }));
        }
        let is_foreign = |path: &&String| {
            Language::of(path).is_none()
                && !syntax::is_test(path)
                && !path.starts_with('.')
                && !Work::is_prose(path)
        };
        unchecked.extend(work.edits.keys().filter(is_foreign).map(|path| Unchecked {
            file: path.clone(),
            lines: Vec::new(),
        }));

        let (mut hollow_tests, mut idle_tests) = (Vec::new(), Vec::new());
        for (part, test) in side.new_tests() {
            let has_killed = killers.is_some_and(|killers| killers.contains(&test.name));
            let weak = |reason: &str| Weak {
                file: part.path.clone(),
                name: test.name.clone(),
                reason: reason.into(),
            };
            if let Some(line) = test.tautology {
                let code = part.edit.texts()[1]
                    .lines()
                    .nth(line - 1)
                    .unwrap_or_default();
                hollow_tests.push(weak(&format!(
                    "has a check that cannot fail: {}",
                    text::excerpt(code, 200)
                )));
            } else if !test.has_check {
                hollow_tests.push(weak("has no assertion"));
            } else if killers.is_some() && !has_killed {
                idle_tests.push(weak("killed no mutant"));
            }
        }
        let trial = |(source, mutant, fate): &(&Source, &Mutant, Fate)| {
            let (original, mutated) = mutant.lines(&source.text);
            Trial {
                file: source.path.clone(),
                line: mutant.line,
                operator: mutant.operator,
                status: fate.status,
                timed_out: fate.timed_out,
                original,
                mutated,
                minor: mutant.is_minor,
            }
        };
        let summary = Summary {
            total: tried.len(),
            killed,
            survived,
            invalid,
            untried,
        };
        Ok(Self {
            tool: "hollow-test",
            summary,
            mutants: tried.iter().map(trial).collect(),
            unchecked,
            hollow_tests,
            idle_tests,
        })
    }

    pub fn has_passed(&self) -> bool {
        self.outcome().problems.iter().all(|problem| problem.minor)
    }

    pub fn outcome(&self) -> Outcome {
        let mut survivors: Vec<&Trial> = self
            .mutants
            .iter()
            .filter(|trial| trial.status == Status::Survived)
            .collect();
        survivors.sort_by_key(|trial| (trial.minor, &trial.file, trial.line));
        let mut problems = Vec::new();
        for Trial {
            file,
            line,
            operator,
            original,
            mutated,
            minor,
            ..
        } in survivors
        {
            let problem = Problem::new(format!(
                "{file}:{line}: the tests pass with this {operator}{}",
                if *minor { " in a message" } else { "" }
            ));
            let detail = format!("{}\n{}", marked('-', original), marked('+', mutated));
            problems.push(
                Problem {
                    minor: *minor,
                    detail: detail.clone(),
                    ..problem
                }
                .waivable(&format!("{file} {detail}")),
            );
        }
        for Weak { file, name, reason } in &self.hollow_tests {
            problems.push(
                Problem::new(format!("{file}: the test `{name}` {reason}"))
                    .waivable(&format!("{file} {name} {reason}")),
            );
        }
        let mut notes = Vec::new();
        for Unchecked { file, lines } in &self.unchecked {
            let runs = lines.chunk_by(|a, b| a + 1 == *b).map(|run| {
                if run.len() > 1 {
                    format!("{}-{}", run[0], run[run.len() - 1])
                } else {
                    run[0].to_string()
                }
            });
            notes.push(if lines.is_empty() {
                format!("no mutant in {file}, whose language is not read")
            } else {
                format!("no mutant in {file}, lines {}", text::list(runs))
            });
        }
        if notes.len() > MOST_NOTED {
            let more = notes.split_off(MOST_NOTED).len();
            notes.push(format!("and likewise in {more} more"));
        }
        notes.extend(
            self.idle_tests
                .iter()
                .map(|Weak { file, name, reason }| format!("{file}: the test `{name}` {reason}")),
        );
        let Summary {
            total,
            killed,
            survived,
            invalid,
            untried,
        } = self.summary;
        let summary = match total {
            0 => "no changed line has a mutant".into(),
            _ => format!(
                "{killed} killed, {survived} survived, {invalid} invalid, {untried} not tried"
            ),
        };
        Outcome {
            notes,
            memory: json!({"tried": total}),
            ..Outcome::new(summary, problems)
        }
    }
}

fn marked(sign: char, code: &str) -> String {
    let mut lines: Vec<String> = code
        .lines()
        .take(MOST_DIFF_LINES)
        .map(|line| format!("{sign} {}", text::excerpt(line, 200)))
        .collect();
    if lines.is_empty() || code.lines().count() > MOST_DIFF_LINES {
        lines.push(format!(
            "{sign}{}",
            if lines.is_empty() { "" } else { " …" }
        ));
    }
    lines.join("\n")
}

impl fmt::Display for Trials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Outcome {
            summary,
            problems,
            notes,
            ..
        } = self.outcome();
        for problem in problems {
            writeln!(f, "{problem}")?;
            problem
                .detail
                .lines()
                .try_for_each(|line| writeln!(f, "  {line}"))?;
        }
        notes
            .iter()
            .try_for_each(|note| writeln!(f, "note: {note}"))?;
        write!(
            f,
            "{}: {summary}.",
            if self.has_passed() {
                "Passed"
            } else {
                "Failed"
            }
        )
    }
}
