//! Where a source is: what the user typed, and the folder that it stands for.

mod embedded;
mod git;
mod origin;
mod spec;

pub use self::embedded::Embedded;
pub use self::origin::{Checkout, Origin};
pub use self::spec::SourceSpec;
