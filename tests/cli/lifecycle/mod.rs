//! The lifecycle: tickets, ledgers, the guard and the gates.

mod agents;
mod commit_gate;
mod guard;
mod handoff;
mod init;
mod ledger;
mod session;
mod shell;
mod tickets;
