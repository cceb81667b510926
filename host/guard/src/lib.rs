//! The lifecycle inside an agent's session: the guard on each tool call, and advice around it.
//!
//! Only the guard ever denies. Advice that fails is left out.

mod advice;
mod decide;
mod denial;
mod gate_call;
mod protected;
mod rails;
mod request;
mod session;

pub use self::decide::Decision;
pub use self::denial::Denial;
pub use self::session::Session;
