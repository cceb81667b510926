//! What the commands share that look at a source without installing it.

use adlc_agents::{AdapterArgs, Registry};
use adlc_base::{Result, Workspace};
use adlc_bundle::source::{Origin, Pin, SourceSpec};
use adlc_bundle::{Bundle, Reading};
use adlc_install::State;

/// Which part of a source, and how much of it to read.
#[derive(clap::Args, Clone, Default)]
pub struct Part {
    /// The folder within the source
    #[arg(long, value_name = "DIR")]
    pub path: Option<String>,
    /// One plugin of its marketplace
    #[arg(short, long, value_name = "NAME")]
    pub plugin: Option<String>,
    /// Look for skills in every folder, as `add --full-depth` does
    #[arg(long)]
    pub full_depth: bool,
}

/// The project, or in the home folder the user's own set-up.
pub fn open(libraries: &AdapterArgs) -> Result<State> {
    State::open(
        Workspace::find(false).or_else(|_| Workspace::user())?,
        Registry::load(libraries)?,
        false,
    )
}

impl Part {
    /// Fetches what the user has typed. The name of an installed source stands for its locked version.
    pub fn fetch(&self, state: &State, typed: &str) -> Result<(SourceSpec, Bundle)> {
        let locked = state
            .lock
            .source(typed)
            .filter(|_| !std::path::Path::new(typed).exists());
        let (mut spec, pin) = match locked {
            Some(locked) => (
                SourceSpec {
                    origin: locked.origin(),
                    skill: None,
                    secret_url: None,
                },
                locked.pin(),
            ),
            None => (SourceSpec::parse(typed, &state.workspace)?, Pin::default()),
        };
        spec.narrow(self.path.as_deref())?;
        spec.origin.plugin = self.plugin.clone().or(spec.origin.plugin);
        let reading = Reading {
            full_depth: self.full_depth,
            events: true,
        };
        let bundle = fetch_typed(&mut spec, typed, |spec| {
            Bundle::fetch(
                &spec.origin,
                &state.workspace,
                &pin,
                spec.secret_url.as_deref(),
                reading,
            )
        })?;
        Ok((spec, bundle))
    }
}

/// Runs `fetch`, and if that fails for a browser's URL, again with more of the path taken for the branch.
pub fn fetch_typed<T>(
    spec: &mut SourceSpec,
    typed: &str,
    fetch: impl Fn(&SourceSpec) -> Result<T>,
) -> Result<T> {
    let first = fetch(spec);
    let longer = || spec.origin.with_longer_ref(spec.secret_url.as_deref());
    let Some(Origin {
        reference, subpath, ..
    }) = (first.is_err() && typed.contains("/tree/"))
        .then(longer)
        .flatten()
    else {
        return first;
    };
    (spec.origin.reference, spec.origin.subpath) = (reference, subpath);
    fetch(spec)
}
