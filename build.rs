//! Links the Linux binary at a fixed address.
//!
//! Otherwise the loader patches some 26,000 pointers on every start, which copies over a hundred pages and is a third of
//! what a hook call adds to its shell. The stack, the heap and all libraries still get random addresses.

#![allow(clippy::print_stdout)]

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = |key: &str| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    // A static binary is started by other code, which rustc has already chosen.
    if target("OS") == "linux" && target("ENV") == "gnu" && !target("FEATURE").contains("crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
