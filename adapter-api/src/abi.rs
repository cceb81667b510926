//! The binary interface between `adlc` and a library. Vendors use `export_adapter!` instead.
//!
//! It is frozen. abi_stable checks the names and layouts here, and refuses an older library as soon
//! as a method or a field is appended. So every operation carries JSON, which grows by defaulted
//! fields, and new operations go through [`RawAdapter::call`].

// abi_stable's macros define trait impls inside constants.
#![allow(non_local_definitions)]

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use abi_stable::library::{CheckTypeLayout, RootModule};
pub use abi_stable::library::{LibHeader, RootModuleResult};
use abi_stable::prefix_type::PrefixTypeTrait;
use abi_stable::sabi_trait::TD_Opaque;
use abi_stable::sabi_types::VersionStrings;
use abi_stable::std_types::{RBox, RResult, RStr, RString};
use abi_stable::{StableAbi, declare_root_module_statics, package_version_strings, sabi_trait};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Adapter, Error, Result};

/// The JSON of the operation's result, or of an [`Error`].
pub type Answer = RResult<RString, RString>;
pub type RawAdapterBox = RawAdapter_TO<'static, RBox<()>>;
pub type Constructed = RResult<RawAdapterBox, RString>;

#[sabi_trait]
pub trait RawAdapter: Send + Sync {
    fn describe(&self) -> Answer;
    fn render_command(&self, request: RStr<'_>) -> Answer;
    fn merge_hooks(&self, request: RStr<'_>) -> Answer;
    fn teardown(&self, request: RStr<'_>) -> Answer;
    fn envelope(&self, request: RStr<'_>) -> Answer;
    /// Any other method of [`Adapter`], by name.
    #[sabi(last_prefix_field)]
    fn call(&self, operation: RStr<'_>, request: RStr<'_>) -> Answer;
}

#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = PluginRef)))]
pub struct Plugin {
    #[sabi(last_prefix_field)]
    pub construct: extern "C" fn() -> Constructed,
}

impl RootModule for PluginRef {
    declare_root_module_statics! {PluginRef}
    const BASE_NAME: &'static str = "adlc_adapter";
    const NAME: &'static str = "adlc_adapter";
    const VERSION_STRINGS: VersionStrings = package_version_strings!();
}

/// Makes a shared library out of an adapter. Write it once, in a crate with
/// `crate-type = ["cdylib"]`.
///
/// The argument is any expression whose type implements [`Adapter`]. It is evaluated when `adlc`
/// loads the library. A panic, there or in any operation, becomes an error that `adlc` reports, so
/// keep `panic = "unwind"`.
///
/// ```
/// use adlc_adapter_api::{export_adapter, kit::Agent};
///
/// export_adapter!(Agent::new("zeta", "Zeta").home("~/.zeta"));
/// ```
#[macro_export]
macro_rules! export_adapter {
    ($adapter:expr $(,)?) => {
        /// What `adlc` looks for in the library.
        // This is the symbol that `abi_stable::export_root_module` defines. That attribute would
        // need abi_stable among the vendor's own dependencies.
        #[unsafe(export_name = "_1as_0lib_1header_0root_bmodule_bloader")]
        pub static ONE_EXPORT_ADAPTER_PER_LIBRARY: $crate::abi::LibHeader = {
            extern "C" fn __adlc_construct() -> $crate::abi::Constructed {
                $crate::abi::construct(|| $crate::abi::adapter($adapter))
            }
            extern "C" fn __adlc_root() -> $crate::abi::RootModuleResult {
                $crate::abi::root(|| $crate::abi::plugin(__adlc_construct))
            }
            // SAFETY: `root` returns a `PluginRef`.
            unsafe { $crate::abi::header(__adlc_root) }
        };
    };
    ($($other:tt)*) => {
        ::core::compile_error!(
            "export_adapter! takes one adapter, as in `export_adapter!(MyAdapter);`. Build a library for each agent"
        );
    };
}

/// # Safety
///
/// `root` must return a [`PluginRef`].
pub const unsafe fn header(root: extern "C" fn() -> RootModuleResult) -> LibHeader {
    // SAFETY: the caller's promise is the one that this needs.
    unsafe { LibHeader::from_constructor::<PluginRef>(root, CheckTypeLayout::Yes) }
}

pub fn root(plugin: fn() -> PluginRef) -> RootModuleResult {
    abi_stable::library::__call_root_module_loader(plugin)
}

pub fn plugin(construct: extern "C" fn() -> Constructed) -> PluginRef {
    Plugin { construct }.leak_into_prefix()
}

/// Gives the compiler one plain place at which to say that a value is no adapter.
pub fn adapter(adapter: impl Adapter + 'static) -> Box<dyn Adapter> {
    Box::new(adapter)
}

thread_local! {
    static LAST_PANIC: Cell<Option<String>> = const { Cell::new(None) };
}

pub fn construct(make: fn() -> Box<dyn Adapter>) -> Constructed {
    // A library has its own copy of std, so this quietens its panics and not the host's.
    panic::set_hook(Box::new(|panic| {
        let place = panic
            .location()
            .map(|place| format!(" at {place}"))
            .unwrap_or_default();
        LAST_PANIC.set(Some(format!(
            "it panicked{place}: {}",
            panic.payload_as_str().unwrap_or("no message")
        )));
    }));
    guard(|| Ok(RawAdapter_TO::from_value(Exported(make()), TD_Opaque)))
}

/// A panic that crossed the boundary would end the host's process.
fn guard<T>(work: impl FnOnce() -> Result<T>) -> RResult<T, RString> {
    let panicked = |_| {
        Err(Error::new(
            LAST_PANIC.take().unwrap_or_else(|| "it panicked".into()),
        ))
    };
    let result = panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(panicked);
    result
        .map_err(|error| serde_json::to_string(&error).unwrap_or_default().into())
        .into()
}

fn answer<In: DeserializeOwned, Out: Serialize>(
    request: RStr<'_>,
    operation: impl FnOnce(In) -> Result<Out>,
) -> Answer {
    let garbled = |error: serde_json::Error| Error::new(error.to_string());
    guard(|| {
        Ok(serde_json::to_string(&operation(
            serde_json::from_str(&request).map_err(garbled)?,
        )?)
        .map_err(garbled)?
        .into())
    })
}

struct Exported(Box<dyn Adapter>);

impl RawAdapter for Exported {
    fn describe(&self) -> Answer {
        answer("null".into(), |()| Ok(self.0.describe()))
    }

    fn render_command(&self, request: RStr<'_>) -> Answer {
        answer(request, |request| self.0.render_command(&request))
    }

    fn merge_hooks(&self, request: RStr<'_>) -> Answer {
        answer(request, |request| self.0.merge_hooks(&request))
    }

    fn teardown(&self, request: RStr<'_>) -> Answer {
        answer(request, |request| self.0.teardown(&request))
    }

    fn envelope(&self, request: RStr<'_>) -> Answer {
        answer(request, |request| self.0.envelope(&request))
    }

    fn call(&self, operation: RStr<'_>, request: RStr<'_>) -> Answer {
        match operation.as_str() {
            "read_event" => answer(request, |call| self.0.read_event(&call)),
            "skill_files" => answer(request, |request| self.0.skill_files(&request)),
            "render_subagent" => answer(request, |request| self.0.render_subagent(&request)),
            "diagnose" => answer(request, |checkup| self.0.diagnose(&checkup)),
            "sample_call" => answer(request, |sample| self.0.sample_call(&sample)),
            "register_server" => answer(request, |request| self.0.register_server(&request)),
            "render_server" => answer(request, |server| self.0.render_server(&server)),
            "edit_servers" => answer(request, |edit| self.0.edit_servers(&edit)),
            "render_rule" => answer(request, |request| self.0.render_rule(&request)),
            "headless" => answer(request, |request| self.0.headless(&request)),
            unknown => guard(|| Err(Error::unsupported(unknown))),
        }
    }
}
