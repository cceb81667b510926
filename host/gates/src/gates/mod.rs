//! The list of gates. Each is one module, with its flags, its access and its report.

mod behavior_diff;
mod build_gate;
mod coldstart;
mod flail_detector;
mod hollow_test;
mod lesson_foundry;
mod lesson_lint;
mod merge_forecast;
mod model_ratchet;
mod model_router;
mod parallax;
mod preflight;
mod premortem;
mod prosecute;
pub(crate) mod rails_guard;
pub(crate) mod rails_guard_ci;
mod rejection_mining;
mod review_calibration;
mod skill_rot;
mod spec_lint;
mod ticket_prune;

use adlc_base::{Error, Result, err};
use adlc_lifecycle::{Access, Line};

use crate::asking::Asking;
use crate::context::Host;
use crate::gate::Invocation;

pub const NOT_BUILT: [&str; 2] = ["consensus-fix", "gate-fuzzing"];

pub fn not_built(name: &str) -> Error {
    err!("{name} is not built into adlc, so it has not run")
}

pub fn names() -> Vec<String> {
    let commands = <Command as clap::Subcommand>::augment_subcommands(clap::Command::new("adlc"));
    commands
        .get_subcommands()
        .map(|gate| gate.get_name().to_owned())
        .collect()
}

macro_rules! gates {
    ($($module:ident::$gate:ident $(as $wrapper:ident)?,)*) => {
        #[derive(clap::Subcommand)]
        pub enum Command {
            $($gate(Invocation<gates!(@type $module::$gate $(, $wrapper)?)>),)*
        }

        impl Command {
            /// Says whether the gate passed.
            pub fn run(&self, host: &dyn Host) -> Result<bool> {
                match self {
                    $(Self::$gate(invocation) => invocation.run(host),)*
                }
            }
        }

        /// What the gate called `name` may change, if there is one.
        pub fn access(name: &str, line: &Line) -> Option<Access> {
            $(if name.replace('-', "_") == stringify!($module) {
                return Some(Invocation::<gates!(@type $module::$gate $(, $wrapper)?)>::access(line));
            })*
            None
        }
    };
    (@type $gate:ty) => { $gate };
    (@type $gate:ty, $wrapper:ident) => { $wrapper<$gate> };
}

gates! {
    preflight::Preflight,
    coldstart::Coldstart as Asking,
    parallax::Parallax as Asking,
    premortem::Premortem as Asking,
    spec_lint::SpecLint as Asking,
    merge_forecast::MergeForecast,
    model_router::ModelRouter,
    hollow_test::HollowTest,
    rails_guard::RailsGuard,
    rails_guard_ci::RailsGuardCi,
    build_gate::BuildGate,
    flail_detector::FlailDetector,
    prosecute::Prosecute as Asking,
    behavior_diff::BehaviorDiff,
    review_calibration::ReviewCalibration as Asking,
    lesson_foundry::LessonFoundry as Asking,
    lesson_lint::LessonLint,
    rejection_mining::RejectionMining as Asking,
    skill_rot::SkillRot,
    model_ratchet::ModelRatchet,
    ticket_prune::TicketPrune,
}
