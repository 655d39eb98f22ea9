//! Compiles the part of the C API that Rust cannot express.

fn main() {
    println!("cargo::rerun-if-changed=src/shim.c");
    if std::env::var_os("CARGO_CFG_UNIX").is_some() {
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
