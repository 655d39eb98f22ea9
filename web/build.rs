//! Link flags, kept here because `RUSTFLAGS` would replace any set in Cargo's configuration.

const LINK_ARGUMENTS: [&str; 4] = [
    // Compiled code is installed in the engine's function table.
    "--growable-table",
    "--export-table",
    // A trap leaves the stack pointer where it was, so a host must be able to reset it.
    "--export=__stack_pointer",
    // The engine needs up to 2 MB, and the default is 1 MB.
    "-zstack-size=4194304",
];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "wasm32") {
        for argument in LINK_ARGUMENTS {
            println!("cargo::rustc-link-arg={argument}");
        }
    }
}
