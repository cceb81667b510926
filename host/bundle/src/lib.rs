//! What a source offers: where it is, how it is fetched, and its artefacts in whatever dialect.

mod bundle;
pub mod dialect;
pub mod discovery;
pub mod events;
pub mod frontmatter;
mod json;
mod kind;
mod left_out;
pub mod marketplace;
pub mod matcher;
pub mod package;
mod plugin;
pub mod prompt;
pub mod server;
pub mod skill;
mod skills;
pub mod source;
pub mod spelling;

pub use self::bundle::{Bundle, Reading, skill_folders};
pub use self::dialect::Dialect;
pub use self::events::{Handler, Manner, OwnHook};
pub use self::kind::Kind;
pub use self::left_out::LeftOut;
pub use self::package::{Artefact, Package};
pub use self::plugin::manifest_file;
pub use self::prompt::Prompt;
pub use self::server::Server;
pub use self::skill::SkillFile;
