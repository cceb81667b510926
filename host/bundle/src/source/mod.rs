//! Where a source is: what the user typed, and the folder that it stands for.

mod archive;
mod checkout;
mod download;
mod embedded;
mod entry;
mod git;
mod index;
mod npm;
mod origin;
mod spec;

pub use self::archive::Unpacker;
pub use self::checkout::{Checkout, EntryPin, Pin};
pub use self::embedded::Embedded;
pub use self::git::history::Commit;
pub use self::git::{LFS_POINTER, refs};
pub use self::origin::Origin;
pub use self::spec::SourceSpec;
