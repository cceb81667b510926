//! An adapter in a shared library, behind the trait that built-ins implement.

use std::error::Error as _;
use std::mem::ManuallyDrop;
use std::path::Path;

use abi_stable::library::{AbiHeaderRef, LibraryError, ROOT_MODULE_LOADER_NAME_WITH_NUL};
use abi_stable::std_types::RStr;
use adlc_adapter_api::abi::{Answer, PluginRef, RawAdapterBox};
use adlc_adapter_api::{
    Adapter, Checkup, CommandRequest, Description, Envelope, EnvelopeRequest, Error, File, Finding,
    Headless, HeadlessRequest, HookCall, HookEvent, MergeRequest, Merged, Registered, Result,
    RuleRequest, Sample, Server, ServerEdit, ServerList, ServerRequest, SkillRequest,
    SubagentRequest, Teardown, TeardownRequest,
};
use adlc_base::platform;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("not a library that can be loaded here ({0})")]
    NotALibrary(String),
    #[error("a library, but not an adlc adapter: it has no `export_adapter!`")]
    NotAnAdapter,
    #[error("built for version {0} of adlc-adapter-api, and this adlc needs version 1")]
    OtherMajor(String),
    #[error("its binary interface is not that of adlc-adapter-api 1")]
    OtherLayout,
    #[error("{0}")]
    Failed(Error),
}

pub struct Library {
    /// Never dropped, as the library is never unloaded and a vendor's `Drop` is not guarded.
    raw: ManuallyDrop<RawAdapterBox>,
    description: Description,
    crash_message: &'static str,
}

impl Library {
    /// Runs the library's code in this process.
    pub fn open(path: &Path) -> Result<Self, OpenError> {
        let crash_message = |cause: &str| &*format!("error: {}: {cause}\n", path.display()).leak();
        let raw = platform::with_crash_message(
            crash_message("it crashed while loading, and may be truncated"),
            || load(path),
        )?;
        let mut library = Self {
            raw: ManuallyDrop::new(raw),
            description: Description::default(),
            crash_message: crash_message("it crashed"),
        };
        library.description = library
            .ask(&(), |raw, _| raw.describe())
            .map_err(OpenError::Failed)?;
        Ok(library)
    }

    fn ask<Out: DeserializeOwned>(
        &self,
        request: &impl Serialize,
        operation: impl FnOnce(&RawAdapterBox, RStr) -> Answer,
    ) -> Result<Out> {
        let request =
            serde_json::to_string(request).map_err(|error| Error::new(error.to_string()))?;
        let answer = platform::with_crash_message(self.crash_message, || {
            operation(&self.raw, request.as_str().into())
        });
        decode(&answer.into_result().map_err(|error| decode_error(&error))?)
    }

    /// An operation that came after the frozen ones. A library may be older than it.
    fn call<Out: DeserializeOwned>(
        &self,
        name: &str,
        request: &impl Serialize,
        otherwise: impl FnOnce() -> Result<Out>,
    ) -> Result<Out> {
        match self.ask(request, |raw, request| raw.call(name.into(), request)) {
            Err(error) if error.unsupported => otherwise(),
            result => result,
        }
    }
}

/// abi_stable's own loader returns the first library for every later path, hence these steps.
fn load(path: &Path) -> Result<RawAdapterBox, OpenError> {
    // SAFETY: loading runs the library's initialisers. It is code that the user installed or named,
    // and it runs with their rights.
    let library = unsafe { libloading::Library::new(path) }.map_err(|error| {
        let cause = error
            .source()
            .map_or_else(|| error.to_string(), ToString::to_string);
        OpenError::NotALibrary(cause.replace(&format!("{}: ", path.display()), ""))
    })?;
    let library = Box::leak(Box::new(library));
    // SAFETY: abi_stable reserves this name for its header, which `upgrade` checks for magic bytes.
    let header =
        unsafe { library.get::<AbiHeaderRef>(ROOT_MODULE_LOADER_NAME_WITH_NUL.as_bytes()) };
    let header = header
        .map_err(|_| OpenError::NotAnAdapter)?
        .upgrade()
        .map_err(|_| OpenError::OtherLayout)?;
    // With no layout, abi_stable would skip its check.
    header.layout().ok_or(OpenError::OtherLayout)?;
    let plugin: PluginRef = header.init_root_module().map_err(|error| match error {
        LibraryError::IncompatibleVersionNumber { actual_version, .. } => {
            OpenError::OtherMajor(actual_version.to_string())
        }
        // The layout error itself runs to hundreds of lines.
        _ => OpenError::OtherLayout,
    })?;
    plugin.construct()()
        .into_result()
        .map_err(|error| OpenError::Failed(decode_error(&error)))
}

fn decode<T: DeserializeOwned>(json: &str) -> Result<T> {
    let senseless = |error| Error::new(format!("its answer makes no sense: {error}"));
    adlc_base::text::parse_json(json).map_err(senseless)
}

fn decode_error(json: &str) -> Error {
    let mut error: Error = decode(json).unwrap_or_else(|nonsense| nonsense);
    error.message = error.message.replace('\n', " ");
    error
}

/// An adapter that leaves every operation to the trait's default.
struct Defaults;

impl Adapter for Defaults {
    fn describe(&self) -> Description {
        Description::default()
    }
}

impl Adapter for Library {
    fn describe(&self) -> Description {
        self.description.clone()
    }

    fn render_command(&self, request: &CommandRequest) -> Result<File> {
        self.ask(request, |raw, request| raw.render_command(request))
    }

    fn merge_hooks(&self, request: &MergeRequest) -> Result<Merged> {
        self.ask(request, |raw, request| raw.merge_hooks(request))
    }

    fn teardown(&self, request: &TeardownRequest) -> Result<Teardown> {
        self.ask(request, |raw, request| raw.teardown(request))
    }

    fn envelope(&self, request: &EnvelopeRequest) -> Result<Envelope> {
        self.ask(request, |raw, request| raw.envelope(request))
    }

    fn read_event(&self, call: &HookCall) -> Result<Option<HookEvent>> {
        self.call("read_event", call, || Defaults.read_event(call))
    }

    fn skill_files(&self, request: &SkillRequest) -> Result<Vec<File>> {
        self.call("skill_files", request, || Defaults.skill_files(request))
    }

    fn render_subagent(&self, request: &SubagentRequest) -> Result<File> {
        self.ask(request, |raw, request| {
            raw.call("render_subagent".into(), request)
        })
    }

    fn diagnose(&self, checkup: &Checkup) -> Result<Vec<Finding>> {
        self.call("diagnose", checkup, || Defaults.diagnose(checkup))
    }

    fn register_server(&self, request: &ServerRequest) -> Result<Registered> {
        self.call("register_server", request, || {
            Defaults.register_server(request)
        })
    }

    fn render_server(&self, server: &Server) -> Result<Value> {
        self.ask(server, |raw, request| {
            raw.call("render_server".into(), request)
        })
    }

    fn edit_servers(&self, edit: &ServerEdit) -> Result<ServerList> {
        self.ask(edit, |raw, request| {
            raw.call("edit_servers".into(), request)
        })
    }

    fn render_rule(&self, request: &RuleRequest) -> Result<File> {
        self.ask(request, |raw, request| {
            raw.call("render_rule".into(), request)
        })
    }

    fn headless(&self, request: &HeadlessRequest) -> Result<Headless> {
        self.call("headless", request, || Defaults.headless(request))
    }

    fn sample_call(&self, sample: &Sample) -> Result<HookCall> {
        self.call("sample_call", sample, || Defaults.sample_call(sample))
    }
}
