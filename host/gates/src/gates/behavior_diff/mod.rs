//! Shows a reviewer what an HTTP service now does differently.

mod snapshot;

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use adlc_base::{Result, err, files, text};
use adlc_lifecycle::{Access, Draft, canonical};
use serde::Serialize;
use serde_json::{Value, json};

use self::snapshot::{Route, Snapshot};
use crate::context::Context;
use crate::gate::{Gate, Report};

const MOST_PATHS: usize = 50;

/// Capture an HTTP service's answers, and fail if two captures differ
#[derive(clap::Args)]
pub struct BehaviorDiff {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// Call each route, and store the answers
    Capture {
        /// JSON: {"baseUrl", "routes": [{"method", "path", "body", "headers"}]}
        #[arg(long, value_name = "FILE")]
        config: PathBuf,
        /// Where the snapshot goes
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Say how two snapshots differ
    Compare { before: PathBuf, after: PathBuf },
}

#[derive(Serialize)]
pub struct Changed {
    route: String,
    diffs: Vec<String>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Outcome {
    Captured {
        out: PathBuf,
        routes: usize,
        errors: Vec<String>,
    },
    Compared {
        identical: Vec<String>,
        changed: Vec<Changed>,
        added: Vec<String>,
        removed: Vec<String>,
    },
}

impl Gate for BehaviorDiff {
    type Report = Outcome;
    const ACCESS: Access = Access::Runs;

    fn run(&self, _: &Context) -> Result<Outcome> {
        match &self.verb {
            Verb::Capture { config, out } => {
                if out.metadata().is_ok_and(|file| file.len() > 0) && Snapshot::read(out).is_err() {
                    return Err(err!("{} is there, and is not a snapshot", out.display())
                        .hint("name another `--out`"));
                }
                let snapshot = Snapshot::capture(config)?;
                let errors: Vec<String> = snapshot
                    .routes
                    .iter()
                    .filter_map(|route| {
                        Some(format!("{}: {}", route.name(), route.error.as_ref()?))
                    })
                    .collect();
                if errors.len() == snapshot.routes.len() {
                    return Err(
                        err!("no route answered; {}", errors[0]).hint("start the service first")
                    );
                }
                files::replace(out, files::pretty(&snapshot))?;
                Ok(Outcome::Captured {
                    out: out.clone(),
                    routes: snapshot.routes.len(),
                    errors,
                })
            }
            Verb::Compare { before, after } => {
                Ok(compare(&Snapshot::read(before)?, &Snapshot::read(after)?))
            }
        }
    }
}

fn compare(before: &Snapshot, after: &Snapshot) -> Outcome {
    let (mut identical, mut changed, mut removed) = (Vec::new(), Vec::new(), Vec::new());
    // A route that is called twice, with other bodies, is paired in order.
    let mut unpaired: Vec<&Route> = after.routes.iter().collect();
    for old in &before.routes {
        match unpaired
            .iter()
            .position(|new| new.name() == old.name())
            .map(|index| differences(old, unpaired.remove(index)))
        {
            None => removed.push(old.name()),
            Some(diffs) if diffs.is_empty() => identical.push(old.name()),
            Some(diffs) => changed.push(Changed {
                route: old.name(),
                diffs,
            }),
        }
    }
    Outcome::Compared {
        identical,
        changed,
        added: unpaired.iter().map(|route| route.name()).collect(),
        removed,
    }
}

fn differences(old: &Route, new: &Route) -> Vec<String> {
    match (&old.error, &new.error) {
        (Some(_), Some(error)) => {
            return vec![format!("unreachable in both, so not compared: {error}")];
        }
        (Some(error), None) => return vec![format!("answers now, and did not: {error}")],
        (None, Some(error)) => return vec![format!("no longer answers: {error}")],
        (None, None) => {}
    }
    let media_type = |route: &Route| {
        json!(
            route
                .content_type
                .as_ref()
                .and_then(|text| Some(text.split(';').next()?.trim().to_lowercase()))
        )
    };
    let mut diffs = Vec::new();
    differ(
        "status",
        Some(&json!(old.status)),
        Some(&json!(new.status)),
        &mut diffs,
    );
    differ(
        "contentType",
        Some(&media_type(old)),
        Some(&media_type(new)),
        &mut diffs,
    );
    let mut paths = Vec::new();
    differ("body", Some(&old.body), Some(&new.body), &mut paths);
    diffs.extend(paths.into_iter().take(MOST_PATHS));
    diffs
}

/// Of two lists, notes the lengths and the first item that differs.
fn differ(path: &str, old: Option<&Value>, new: Option<&Value>, diffs: &mut Vec<String>) {
    match (old, new) {
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
                differ(&format!("{path}.{key}"), old.get(key), new.get(key), diffs);
            }
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) => {
            differ(
                &format!("{path}.length"),
                Some(&old.len().into()),
                Some(&new.len().into()),
                diffs,
            );
            let before = diffs.len();
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                differ(&format!("{path}[{index}]"), Some(old), Some(new), diffs);
                if diffs.len() > before {
                    break;
                }
            }
        }
        _ => {
            // `1.0` is `1`, but integers too large for a float are told apart.
            let spelled = |value: &Value| {
                if value.is_f64() {
                    canonical::sorted(value)
                } else {
                    value.to_string()
                }
            };
            let [old, new] = [old, new].map(|value| value.map_or("nothing".into(), spelled));
            if old != new {
                diffs.push(format!(
                    "{path}: {} -> {}",
                    text::excerpt(&old, 100),
                    text::excerpt(&new, 100)
                ));
            }
        }
    }
}

impl Report for Outcome {
    fn passed(&self) -> bool {
        !matches!(self, Self::Compared { changed, added, removed, .. } if changed.len() + added.len() + removed.len() > 0)
    }

    fn evidence(&self) -> Vec<Draft> {
        let kind = if matches!(self, Self::Compared { .. }) {
            "behavior-diff"
        } else {
            "behavior-capture"
        };
        vec![Draft::new(kind, json!(self))]
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Captured {
                out,
                routes,
                errors,
            } => {
                errors.iter().try_for_each(|error| writeln!(f, "{error}"))?;
                write!(
                    f,
                    "Captured {} in {}.",
                    text::count(*routes, "route"),
                    out.display()
                )
            }
            Self::Compared {
                identical,
                changed,
                added,
                removed,
            } => {
                changed.iter().try_for_each(|Changed { route, diffs }| {
                    writeln!(f, "{route}\n  {}", diffs.join("\n  "))
                })?;
                for route in added.iter() {
                    writeln!(f, "{route} is added")?;
                }
                for route in removed.iter() {
                    writeln!(f, "{route} is removed")?;
                }
                let [identical, changed, added, removed] =
                    [identical.len(), changed.len(), added.len(), removed.len()];
                write!(
                    f,
                    "{}: {identical} identical, {changed} changed, {added} added, {removed} removed.",
                    self.verdict()
                )
            }
        }
    }
}
