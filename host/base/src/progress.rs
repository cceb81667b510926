//! Tells whoever shows progress that slow work is under way.

use std::sync::OnceLock;

/// Takes lines of progress, and ends their display when it is dropped.
pub type Display = Box<dyn Fn(&str)>;

static START: OnceLock<fn() -> Display> = OnceLock::new();

pub fn show_with(start: fn() -> Display) {
    _ = START.set(start);
}

/// Runs `work`, which may report lines to the function that it is given.
pub fn during<T>(title: &str, work: impl FnOnce(&dyn Fn(&str)) -> T) -> T {
    log::info!("{title}");
    match START.get() {
        Some(start) => work(&start()),
        None => work(&|_| {}),
    }
}
