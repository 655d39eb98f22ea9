//! Has the command export the C API, and gets the guest that `--host wasmtime` runs, as `guest.wasm`.
//! That file is empty if no guest can be had, so that the native host never depends on it.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const TARGET: &str = "wasm32-unknown-unknown";
const PROFILE: &str = "guest";

/// Names a guest that is built already, perhaps by another Rust.
const PREBUILT: &str = "TRUFA_GUEST";

/// The packed crate has no sources for the guest, so `npm run artifacts` builds one into it.
const PACKED: &str = "packed/guest.wasm";

/// Cargo sets these for the native target, and they must not reach the guest's build.
const NATIVE_SETTINGS: [&str; 3] = ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER"];

fn main() -> Result<(), Box<dyn Error>> {
    export_c_api();
    println!("cargo::rerun-if-env-changed={PREBUILT}");
    if env::var_os("CARGO_FEATURE_WASMTIME").is_none() {
        return Ok(());
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let guest = match env::var_os(PREBUILT) {
        Some(path) => {
            let path = Path::new(&path);
            watch(path);
            fs::read(path).map_err(|error| format!("{PREBUILT} names {}: {error}", path.display()))?
        }
        None if !Path::new("guest/Cargo.toml").exists() => packed()?,
        None if has_target()? => build(&out.join("target"))?,
        None => Vec::new(),
    };
    Ok(fs::write(out.join("guest.wasm"), guest)?)
}

/// A C module looks for the API's functions in the program that has loaded it.
fn export_c_api() {
    if env::var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor == "apple") {
        println!("cargo::rustc-link-arg-bins=-Wl,-export_dynamic");
    } else if env::var_os("CARGO_CFG_UNIX").is_some() {
        println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol=lua*");
    }
}

fn watch(path: impl AsRef<Path>) {
    println!("cargo::rerun-if-changed={}", path.as_ref().display());
}

fn packed() -> io::Result<Vec<u8>> {
    watch(PACKED);
    if fs::exists(PACKED)? {
        return fs::read(PACKED);
    }
    println!("cargo::warning=this crate was packed without its guest, so it has no `--host wasmtime`");
    Ok(Vec::new())
}

fn has_target() -> Result<bool, Box<dyn Error>> {
    let query = ["--print", "target-libdir", "--target", TARGET];
    let answer = String::from_utf8(Command::new(env::var("RUSTC")?).args(query).output()?.stdout)?;
    let libraries = Path::new(answer.trim_end());
    // The folder of all targets, which changes when one is added.
    libraries.ancestors().nth(2).into_iter().for_each(watch);
    Ok(libraries.is_dir())
}

fn build(folder: &Path) -> Result<Vec<u8>, Box<dyn Error>> {
    ["../src", "../web/build.rs", "../Cargo.toml", "../Cargo.lock", "guest", "protocol"]
        .into_iter()
        .for_each(watch);
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["build", "--package=trufa-guest", "--profile", PROFILE, "--target", TARGET]);
    cargo.arg("--target-dir").arg(folder).env("CARGO_BUILD_BUILD_DIR", folder);
    for name in NATIVE_SETTINGS {
        cargo.env_remove(name);
    }
    if !cargo.status()?.success() {
        return Err("the wasmtime host's guest did not build; `--no-default-features` leaves it out".into());
    }
    Ok(fs::read(folder.join(TARGET).join(PROFILE).join("trufa_guest.wasm"))?)
}
