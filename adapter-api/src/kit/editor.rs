//! The editors of hook files.

use crate::{EventSupport, MergeRequest, Merged, Result, Teardown, TeardownRequest};

/// Puts adlc's entries into one kind of hook file, and takes them out again.
///
/// [`Config`](super::Config) covers JSON and TOML settings. Implement this for anything else.
pub trait Editor: Send + Sync {
    /// Does as [`Adapter::merge_hooks`](crate::Adapter::merge_hooks). `events` has the native names.
    fn merge(&self, request: &MergeRequest, events: &[EventSupport]) -> Result<Merged>;

    /// Does as [`Adapter::teardown`](crate::Adapter::teardown).
    fn teardown(&self, request: &TeardownRequest) -> Result<Teardown>;

    /// Does as [`HookSupport::generated`](crate::HookSupport::generated).
    fn generates_whole_file(&self) -> bool {
        false
    }
}

/// The editor for an agent whose hook is an executable that is named after its event.
pub(super) struct Script;

impl Editor for Script {
    fn merge(&self, request: &MergeRequest, _: &[EventSupport]) -> Result<Merged> {
        let lines: String = request
            .entries
            .iter()
            .map(|entry| format!("{}\n", entry.shell))
            .collect();
        Ok(Merged::new(format!(
            "#!/bin/sh\n# {}\n{lines}",
            request.marker
        )))
    }

    fn teardown(&self, _: &TeardownRequest) -> Result<Teardown> {
        Ok(Teardown::delete())
    }

    fn generates_whole_file(&self) -> bool {
        true
    }
}
