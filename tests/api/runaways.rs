//! The runaway programs and the limit cases, as futures.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use futures_lite::future::block_on;
use trufa::ErrorKind::TimedOut;
use trufa::{Library, Lua, Result};

use crate::support::{assert_fails, assert_usable};

/// A limit that leaks is late by minutes, so a busy machine gets plenty of room.
const PATIENCE: Duration = Duration::from_secs(60);
/// Enough for every limit case.
const AMPLE_MEGABYTES: usize = 1024;

/// Runs `...` with a `print` that keeps its lines, and gives those.
const CAPTURE: &str = r#"local lines = {}
    function print(...)
      local values = table.pack(...)
      for i = 1, values.n do values[i] = tostring(values[i]) end
      lines[#lines + 1] = table.concat(values, "\t") .. "\n"
    end
    assert(load((...), "=case"))()
    return table.concat(lines)"#;

fn tests_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests")
}

/// The Lua files of a folder whose names start so.
fn programs_in(folder: &str, prefix: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(tests_folder().join(folder)).unwrap().map(|entry| entry.unwrap());
    let named = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    let paths = named.map(|entry| entry.path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "lua")).collect()
}

/// The sources of the files with this prefix, and the paragraphs of a file of kinds.
fn runaways(prefix: &str, kinds: &str) -> Vec<String> {
    let kinds = fs::read_to_string(tests_folder().join("runaways/kinds").join(kinds)).unwrap();
    let kinds = kinds.split("\n\n").filter(|source| !source.starts_with("-- with files:")).map(String::from);
    let files = programs_in("runaways", prefix).into_iter().map(|path| fs::read_to_string(path).unwrap());
    files.chain(kinds).collect()
}

/// Gives what a program prints, once the engine has shown that it still works.
fn attempt(source: &str, megabytes: usize, timeout: Duration) -> Result<String> {
    use Library::*;
    let libraries = [Package, Coroutine, Table, Os, String, Math, Utf8, Debug];
    let lua = Lua::builder().libraries(libraries).memory_limit(megabytes << 20).timeout(timeout).build()?;
    let output = block_on(lua.load(CAPTURE).call_async(source));
    lua.set_timeout(None)?;
    assert_usable(&lua);
    output
}

#[test]
fn a_time_out_stops_every_runaway() {
    for source in runaways("timeout_", "time.lua") {
        let began = Instant::now();
        assert_fails(attempt(&source, AMPLE_MEGABYTES, Duration::from_millis(100)), TimedOut, "timed out");
        assert!(began.elapsed() < PATIENCE / 6, "{source}");
    }
}

#[test]
fn the_memory_limit_bounds_every_runaway() {
    for source in runaways("memory_limit_", "memory.lua") {
        for megabytes in [3, 20] {
            let error = attempt(&source, megabytes, PATIENCE).expect_err(&source).to_string();
            assert!(error.ends_with("not enough memory"), "under {megabytes} MB, {error}: {source}");
        }
    }
}

#[test]
fn the_limit_cases_are_right_with_ample_memory_and_end_with_less() {
    for path in programs_in("cases/limits", "") {
        let source = fs::read_to_string(&path).unwrap();
        let expected = fs::read_to_string(path.with_extension("out")).unwrap();
        assert_eq!(attempt(&source, AMPLE_MEGABYTES, PATIENCE).unwrap(), expected, "{path:?}");
        for megabytes in [2, 20] {
            // A case that catches errors prints others here.
            if let Err(error) = attempt(&source, megabytes, PATIENCE) {
                assert!(
                    error.to_string().ends_with("not enough memory"),
                    "under {megabytes} MB, {error}: {path:?}"
                );
            }
        }
    }
}

#[test]
fn the_limits_hold_while_a_call_s_own_source_is_compiled() -> Result<()> {
    let source = "f{}".repeat(1_000_000);
    let hasty = Lua::builder().timeout(Duration::from_nanos(1)).build()?;
    assert_fails(hasty.load(format!("{source} no syntax")).exec(), TimedOut, "timed out");
    let small = Lua::builder().memory_limit(8 << 20).build()?;
    assert_fails(block_on(small.load(&source).exec_async()), trufa::ErrorKind::Memory, "not enough memory");
    Ok(())
}
