//! Gives each finding that keeps coming back its cheapest lasting defence.

mod defence;

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use adlc_base::text;
use adlc_lifecycle::findings::{self, Finding};
use adlc_lifecycle::{Access, Draft, Evidence};
use serde::Serialize;
use serde_json::json;

use self::defence::{Kind, Shelf};
use crate::asking::ModelGate;
use crate::context::Context;
use crate::gate::Report;
use crate::model::{Model, Pause};
use crate::{cluster, lessons};

const SIMILARITY: f64 = 0.5;

/// Turn findings that recur into lints, skills and questions for the next spec
#[derive(clap::Args)]
pub struct LessonFoundry {
    /// In how many changes a finding must have come
    #[arg(long, value_name = "N", default_value = "2")]
    min: std::num::NonZeroUsize,
    /// Where the lessons are [default: .adlc/lessons]
    #[arg(long, value_name = "FOLDER")]
    out_dir: Option<PathBuf>,
    /// Write the defences that are missing
    #[arg(long)]
    write: bool,
    /// Fail while one is missing
    #[arg(long)]
    gate: bool,
    /// Have a model word each new lesson
    #[arg(long)]
    llm: bool,
}

#[derive(Serialize)]
struct Cluster {
    name: String,
    size: usize,
    /// The earliest finding, or the model's rule.
    sample: String,
    route: Kind,
    /// The file that is its defence, or would be.
    defence: String,
    defended: bool,
    written: bool,
}

#[derive(Serialize)]
pub struct Foundry {
    findings: usize,
    clusters: Vec<Cluster>,
    undefended: usize,
    #[serde(skip)]
    is_gate: bool,
}

impl ModelGate for LessonFoundry {
    type Report = Foundry;
    const ACCESS: Access = Access::Writes(&[]);

    fn run(&self, Context { project, .. }: &Context, model: &Model) -> Result<Foundry, Pause> {
        let mut findings = findings::read(project)?;
        findings.retain(|finding| finding.verdict != "killed");
        let groups = cluster::groups(
            findings.iter().map(|finding| finding.desc.as_str()),
            SIMILARITY,
            self.min.get(),
        );
        let once_for_each_change = |group: &Vec<usize>| {
            let mut changes = BTreeSet::new();
            let all = group.iter().map(|&index| &findings[index]);
            all.filter(|finding| {
                finding
                    .change
                    .as_ref()
                    .is_none_or(|change| changes.insert(change))
            })
            .collect()
        };
        let mut groups: Vec<Vec<&Finding>> = groups.iter().map(once_for_each_change).collect();
        groups.retain(|group| group.len() >= self.min.get());
        let shelf = Shelf::open(
            project,
            self.out_dir
                .clone()
                .unwrap_or_else(|| project.root.join(lessons::FOLDER)),
        )?;
        // A defence is named after one finding, and serves whichever cluster that is in by now.
        let known = groups.iter().map(|group| {
            group
                .iter()
                .find_map(|finding| shelf.find(&finding.desc).transpose())
                .transpose()
        });
        let known = known.collect::<Result<Vec<_>, _>>()?;

        let mut rules = Vec::new().into_iter();
        if (self.llm || model.is_manual()) && known.contains(&None) {
            let open = groups
                .iter()
                .zip(&known)
                .filter(|(_, known)| known.is_none());
            let open: Vec<Vec<&str>> = open
                .map(|(group, _)| group.iter().map(|finding| finding.desc.as_str()).collect())
                .collect();
            rules = lessons::rules(model, &open.iter().map(Vec::as_slice).collect::<Vec<_>>())?
                .into_iter();
        }

        let mut clusters = Vec::new();
        for (group, known) in groups.iter().zip(known) {
            let rule = if known.is_none() { rules.next() } else { None };
            let written = self.write && known.is_none();
            let defended = written || known.is_some();
            let (name, route) =
                known.unwrap_or_else(|| (cluster::name(&group[0].desc), Kind::cheapest(group)));
            if written {
                shelf.add(&name, route, group, rule.as_deref())?;
            }
            let sample = findings::fit(rule.as_ref().unwrap_or(&group[0].desc));
            clusters.push(Cluster {
                defence: project.show(&shelf.path(&name, route)),
                name,
                size: group.len(),
                sample,
                route,
                defended,
                written,
            });
        }
        let undefended = clusters.iter().filter(|cluster| !cluster.defended).count();
        Ok(Foundry {
            findings: findings.len(),
            clusters,
            undefended,
            is_gate: self.gate,
        })
    }
}

impl Report for Foundry {
    fn passed(&self) -> bool {
        !self.is_gate || self.undefended == 0
    }

    fn evidence(&self) -> Vec<Draft> {
        let data = json!({"findings": self.findings, "clusters": self.clusters.len(), "passed": self.undefended == 0});
        vec![Draft::new(Evidence::LessonFoundry.kind(), data)]
    }
}

impl fmt::Display for Foundry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Cluster {
            size,
            sample,
            defence,
            defended,
            written,
            ..
        } in &self.clusters
        {
            let state = if *written {
                "wrote"
            } else if *defended {
                "defended by"
            } else {
                "NO DEFENCE; `--write` makes one in"
            };
            writeln!(f, "{size} times: {sample}\n  {state} {defence}")?;
        }
        let findings = text::count(self.findings, "finding");
        let clusters = text::count(self.clusters.len(), "cluster");
        write!(
            f,
            "{findings} in the ledger: {clusters}, {} with no defence.",
            self.undefended
        )
    }
}
