//! What a source offers: where it is, how it is fetched, and its artefacts in whatever dialect.

mod bundle;
pub mod dialects;
pub mod discovery;
pub mod events;
pub mod frontmatter;
pub mod matcher;
pub mod package;
pub mod prompt;
pub mod skill;
pub mod source;

pub use self::bundle::{Bundle, skill_folders};
pub use self::events::Handler;
pub use self::package::{Artefact, Kind, Package};
pub use self::prompt::Prompt;
pub use self::skill::SkillFile;
