//! What other installers have left in a workspace.

pub mod adopt;
pub(crate) mod node;
pub mod unmanaged;
