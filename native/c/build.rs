//! Compiles the part of the C API that Rust cannot express.

/// Set when the types are checked for a target whose C compiler may be missing. The result cannot be linked.
const TYPES_ONLY: &str = "TRUFA_TYPES_ONLY";

fn main() {
    println!("cargo::rerun-if-changed=src/shim.c");
    println!("cargo::rerun-if-env-changed={TYPES_ONLY}");
    if std::env::var_os("CARGO_CFG_UNIX").is_some() && std::env::var_os(TYPES_ONLY).is_none() {
        cc::Build::new()
            .file("src/shim.c")
            .opt_level(2)
            .flag_if_supported("-fno-semantic-interposition")
            .compile("trufa_shim");
    }
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-link-arg-tests=-Wl,--export-dynamic-symbol=lua*");
    }
}
