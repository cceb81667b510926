//! The lifecycle inside an agent's session: the guard before and after each tool call, and advice around it.
//!
//! Only the guard ever denies. Advice that fails is left out.

mod advice;
mod decide;
mod denial;
mod gate_call;
mod judge;
mod lenient;
mod outcome;
mod protected;
mod rails;
mod request;
mod session;
mod strict;

pub use self::decide::{Caller, Decision};
pub use self::denial::Denial;
pub use self::session::Session;
