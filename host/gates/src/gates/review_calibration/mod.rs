//! Measures a reviewer by how many planted defects it finds.

mod plants;
pub mod remarks;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use adlc_base::{Result, Workspace, err, files, limits, progress, text};
use adlc_lifecycle::{Access, Draft, Git};
use serde::{Deserialize, Serialize};
use serde_json::json;

use self::plants::Plant;
use self::remarks::Remark;
use crate::asking::ModelGate;
use crate::context::Context;
use crate::gate::{Report, fraction};
use crate::model::{Model, Pause, Question, Tier};
use crate::mutation::{Source, Workbench};
use crate::syntax::{self, LANGUAGES};
use crate::user_command;

const NEARBY_LINES: usize = 3;
const CONTROLS: usize = 2;
const TASK: &str = r#"Each case has a defect that was planted in some code, and a reviewer's remark near it. Say in which cases
the remark identifies that defect. One that only repeats the line, or objects to something else, does not.

Answer with JSON alone, giving the cases' numbers: {"matches": [1, 4]}"#;

/// Plant defects in a commit, and fail if a reviewer finds too few
#[derive(clap::Args)]
pub struct ReviewCalibration {
    /// The reviewer, which must exit 0 or 2; {base} is the commit on top of which the plants lie
    #[arg(long, value_name = "CMD")]
    review_cmd: String,
    /// The commit whose source files get the plants
    #[arg(long, value_name = "REF", default_value = "HEAD")]
    commit: String,
    /// How many to plant
    #[arg(long, value_name = "N", default_value = "8")]
    plants: std::num::NonZeroUsize,
    /// Your own plants, in JSON: [{"file", "line", "original", "mutated", "category", "defect"}]
    #[arg(long, value_name = "FILE")]
    plants_file: Option<PathBuf>,
    /// Plant in these, and not in the commit's files
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    files: Vec<PathBuf>,
    /// The share of plants that must be found
    #[arg(long, value_name = "SHARE", default_value = "0.5", value_parser = fraction)]
    min_recall: f64,
    /// The share of findings that must be about a plant
    #[arg(long, value_name = "SHARE", value_parser = fraction)]
    min_precision: Option<f64>,
    /// How a finding is matched with a plant
    #[arg(long, value_enum, default_value = "judge")]
    scorer: Scorer,
    /// The reviewer's time limit
    #[arg(long, value_name = "MS", default_value = "3600000")]
    timeout_ms: u64,
}

#[derive(Clone, Copy, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
enum Scorer {
    /// By its place, and a repro or a model's judgement
    Judge,
    /// By its place alone
    String,
}

#[derive(Serialize)]
struct Scored {
    #[serde(flatten)]
    plant: Plant,
    caught: bool,
}

#[derive(Default, Serialize)]
struct Tally {
    caught: usize,
    total: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Calibration {
    recall: f64,
    /// There is none without a finding.
    precision: Option<f64>,
    scorer: Scorer,
    per_category: BTreeMap<String, Tally>,
    plants: Vec<Scored>,
    passed: bool,
}

/// The positions of a plant and of a remark.
type Match = (usize, usize);

impl ModelGate for ReviewCalibration {
    type Report = Calibration;
    const ACCESS: Access = Access::Runs;

    fn run(&self, Context { project, .. }: &Context, model: &Model) -> Result<Calibration, Pause> {
        let bench = Workbench::open_clean(project)?;
        let commit = Git(project).commit(&self.commit)?;
        let plants = self.choose_plants(project, &commit)?;
        let remarks = remarks::of(&self.review(project, &bench, &plants, &commit, model)?);

        let is_near = |&(plant, remark): &Match| {
            let (plant, remark) = (&plants[plant], &remarks[remark]);
            let file = Path::new(remark.file.trim_start_matches("./"));
            let is_same_file = file.ends_with(&plant.file)
                || !remark.file.is_empty() && Path::new(&plant.file).ends_with(file);
            is_same_file && plant.line.abs_diff(remark.line) <= NEARBY_LINES
        };
        let mut matches: BTreeSet<Match> = (0..plants.len())
            .flat_map(|plant| (0..remarks.len()).map(move |remark| (plant, remark)))
            .filter(is_near)
            .collect();
        if self.scorer == Scorer::String {
            log::warn!("by place alone, a reviewer that repeats every line scores full marks");
        } else {
            let mut undecided = Vec::new();
            for (plant, remark) in std::mem::take(&mut matches) {
                match &remarks[remark].repro {
                    Some(repro)
                        if self.discriminates(project, &bench, &plants[plant], repro)? =>
                    {
                        _ = matches.insert((plant, remark))
                    }
                    _ => undecided.push((plant, remark)),
                }
            }
            if !undecided.is_empty() || model.is_manual() {
                matches.extend(judge(model, &plants, &remarks, &undecided)?);
            }
        }
        Ok(self.score(plants, remarks.len(), &matches))
    }
}

impl ReviewCalibration {
    fn choose_plants(&self, project: &Workspace, commit: &str) -> Result<Vec<Plant>> {
        let plants = if let Some(path) = &self.plants_file {
            plants::read(path)?
        } else {
            let mut paths = self
                .files
                .iter()
                .map(|path| project.show_typed(path))
                .collect::<Result<Vec<_>>>()?;
            if paths.is_empty() {
                paths = Git(project).files_of(commit)?;
                paths.retain(|path| !syntax::is_test(path) && project.root.join(path).is_file());
            }
            let sources = paths
                .iter()
                .filter_map(|path| Source::read(project, path, None).transpose());
            plants::generate(&sources.collect::<Result<Vec<_>>>()?, self.plants.get())
        };
        if plants.is_empty() {
            return Err(err!("there is no logic in {LANGUAGES} to plant in")
                .hint("pass `--commit`, `--files` or `--plants-file`"));
        }
        Ok(plants)
    }

    /// An answer given by hand is about the review from which its prompt was made, so that is kept.
    fn review(
        &self,
        project: &Workspace,
        bench: &Workbench,
        plants: &[Plant],
        commit: &str,
        model: &Model,
    ) -> Result<String> {
        let line = user_command::filled(&self.review_cmd, "base", commit);
        let kept = bench.folder.join("review.txt");
        let key = text::sha256(format!("{line}{commit}{}", json!(plants)));
        let earlier = if model.has_verdict() {
            text::read(&kept, &limits::DOCUMENT).ok().flatten()
        } else {
            None
        };
        if let Some(output) = earlier
            .as_ref()
            .and_then(|earlier| earlier.strip_prefix(&key))
        {
            return Ok(output.into());
        }
        let title = format!("Reviewing {}", text::count(plants.len(), "plant"));
        let ran = plants::with(project, bench, plants, || {
            progress::during(&title, |_| {
                user_command::run(project, &line, self.timeout())
            })
        })?;
        if !matches!(ran.code, Some(0 | 2)) {
            return Err(err!("the reviewer {}", ran.failure()).hint("it must exit 0 or 2"));
        }
        files::put(
            &kept,
            model
                .is_manual()
                .then_some(format!("{key}{}", ran.stdout).as_bytes()),
        )?;
        Ok(ran.stdout)
    }

    fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms)
    }

    /// Whether `repro` passes on the code as it is, and fails with this plant alone.
    fn discriminates(
        &self,
        project: &Workspace,
        bench: &Workbench,
        plant: &Plant,
        repro: &str,
    ) -> Result<bool> {
        let passes = || Ok(user_command::run(project, repro, self.timeout())?.succeeded());
        Ok(passes()? && !plants::with(project, bench, std::slice::from_ref(plant), passes)?)
    }

    fn score(&self, plants: Vec<Plant>, remarks: usize, matches: &BTreeSet<Match>) -> Calibration {
        let (caught, telling): (BTreeSet<usize>, BTreeSet<usize>) = matches.iter().copied().unzip();
        let recall = caught.len() as f64 / plants.len() as f64;
        let precision = (remarks > 0).then(|| telling.len() as f64 / remarks as f64);
        let plants: Vec<Scored> = plants
            .into_iter()
            .enumerate()
            .map(|(index, plant)| Scored {
                plant,
                caught: caught.contains(&index),
            })
            .collect();
        let mut per_category: BTreeMap<String, Tally> = BTreeMap::new();
        for Scored { plant, caught } in &plants {
            let tally = per_category.entry(plant.category.clone()).or_default();
            tally.caught += usize::from(*caught);
            tally.total += 1;
        }
        let passed = recall >= self.min_recall
            && self
                .min_precision
                .is_none_or(|least| precision.unwrap_or(0.0) >= least);
        Calibration {
            recall,
            precision,
            scorer: self.scorer,
            per_category,
            plants,
            passed,
        }
    }
}

/// The judge is tried in the same breath: on a reviewer that echoes lines, and on an oracle.
fn judge(
    model: &Model,
    plants: &[Plant],
    remarks: &[Remark],
    undecided: &[Match],
) -> Result<Vec<Match>, Pause> {
    #[derive(Deserialize)]
    struct Answer {
        matches: BTreeSet<usize>,
    }
    let controls = plants.iter().take(CONTROLS).flat_map(|plant| {
        let echo = format!("{}:{}: {}", plant.file, plant.line, plant.mutated);
        [
            (plant, echo, false),
            (
                plant,
                format!("This is a bug. {}", plant.description()),
                true,
            ),
        ]
    });
    let controls: Vec<(&Plant, String, bool)> = controls.collect();
    let real = undecided
        .iter()
        .map(|&(plant, remark)| (&plants[plant], &remarks[remark].text));
    let cases = controls
        .iter()
        .map(|(plant, remark, _)| (*plant, remark))
        .chain(real)
        .zip(1..);
    let cases: Vec<_> = cases
        .map(|((plant, remark), number)| json!({"case": number, "defect": plant.description(), "remark": remark}))
        .collect();

    let Answer { matches } =
        model.ask(Question::new(Tier::Cheap, TASK).about("cases", &files::pretty(&cases)))?;
    if let Some(((.., is_oracle), _)) = controls
        .iter()
        .zip(1..)
        .find(|((.., expected), number)| matches.contains(number) != *expected)
    {
        let fault = if *is_oracle {
            "rejected an exact description of a defect"
        } else {
            "accepted a remark that only echoes a line"
        };
        return Err(err!("a control failed: the judge {fault}")
            .hint("use an abler model, through ADLC_MODEL_CHEAP")
            .into());
    }
    Ok(undecided
        .iter()
        .zip(controls.len() + 1..)
        .filter(|(_, number)| matches.contains(number))
        .map(|(pair, _)| *pair)
        .collect())
}

impl Report for Calibration {
    fn passed(&self) -> bool {
        self.passed
    }

    fn evidence(&self) -> Vec<Draft> {
        let data = json!({"recall": self.recall, "precision": self.precision, "scorer": self.scorer, "plants": self.plants.len()});
        vec![Draft::new("review-calibration", data)]
    }
}

impl fmt::Display for Calibration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Scored { plant, caught } in &self.plants {
            let outcome = if *caught { "caught" } else { "missed" };
            let place = format!("{}:{} {}", plant.file, plant.line, plant.category);
            let mutated = text::excerpt(&plant.mutated, 120);
            writeln!(f, "{outcome}  {place}: {mutated}")?;
        }
        let precision = self.precision.map_or("no findings".into(), |precision| {
            format!("precision {precision:.2}")
        });
        write!(
            f,
            "{}: recall {:.2}, {precision}.",
            self.verdict(),
            self.recall
        )
    }
}
