//! Stands between Cargo and rustc, and has a crate's hot modules optimized for speed and the rest of it for size.
//!
//! Stable Rust has one level of optimization for a whole crate, but LLVM takes a file of attributes by function. So
//! rustc runs twice: once to list the crate's functions, and again with each cold one marked to be small.

mod rules;

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use rules::Rules;

/// A symbol then begins with its module, and shows a generic function's type arguments.
const MANGLING: &str = "-Csymbol-mangling-version=v0";

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let (rustc, arguments) = words.split_first().ok_or("usage: trufa-hot-parts RUSTC ARGUMENTS…")?;
    let mut compile = Command::new(rustc);
    compile.args(arguments);

    let rules = value_of("--crate-name", arguments).and_then(|name| Rules::for_crate(name, arguments));
    if let (Some(rules), Some(folder)) = (rules, value_of("--out-dir", arguments).map(Path::new)) {
        let listing = folder.join("functions.ll");
        // If the source has errors, the second run reports them.
        if write_listing(rustc, arguments, &listing)? {
            let attributes = folder.join("cold.csv");
            fs::write(&attributes, cold_attributes(BufReader::new(File::open(&listing)?), &rules)?)?;
            fs::remove_file(listing)?;
            // LLVM's options are split at spaces, which the checkout's own path may have.
            let attributes = attributes.strip_prefix(std::env::current_dir()?).unwrap_or(&attributes);
            compile.arg(MANGLING).arg(format!("-Cllvm-args=-forceattrs-csv-path={}", attributes.display()));
        }
    }
    Ok(if compile.status()?.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn value_of<'a>(option: &str, arguments: &'a [String]) -> Option<&'a str> {
    arguments.iter().skip_while(|&argument| argument != option).nth(1).map(String::as_str)
}

/// Writes the crate's functions as LLVM's text, before any is inlined. Says whether the crate compiles.
fn write_listing(rustc: &str, arguments: &[String], file: &Path) -> io::Result<bool> {
    let status = Command::new(rustc)
        .args(arguments.iter().filter(|argument| !argument.starts_with("--emit")))
        .args([MANGLING, "-Cno-prepopulate-passes", &format!("--emit=llvm-ir={}", file.display())])
        .stderr(Stdio::null())
        .status()?;
    Ok(status.success())
}

/// The lines that mark each function of a listing as small, unless it is hot.
fn cold_attributes(listing: impl BufRead, rules: &Rules) -> io::Result<String> {
    let mut lines = String::new();
    let mut is_declared_cold = false;
    for line in listing.lines() {
        let line = line?;
        if line.starts_with("define ")
            && let Some(symbol) = line.split(['@', '(']).find(|part| part.starts_with("_R"))
            && (is_declared_cold || !rules.is_hot(symbol))
        {
            lines += &format!("{symbol},minsize\n{symbol},optsize\n");
        }
        is_declared_cold =
            line.starts_with("; Function Attrs:") && line.split(' ').any(|word| word == "cold");
    }
    Ok(lines)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_but_the_hot_functions_are_marked_as_small() {
        let listing = "\
; Function Attrs: cold noinline
define internal void @_RNvNtCs1_3app4heap4grow(ptr %0) {
; Function Attrs: nounwind
define internal void @_RNvNtCs1_3app4heap8allocate(ptr %0) {
  call void @_RNvNtCs1_3app6parser4skip(ptr %0)
declare void @_RNvNtCs2_4core3fmt5write(ptr)
define { i32, i32 } @_RNvNtCs1_3app6parser5parse(ptr align(4) %0) {
";
        let rules = Rules::for_crate("app", &[r#"--cfg=hot="app::heap""#.to_owned()]).unwrap();
        let expected = "\
_RNvNtCs1_3app4heap4grow,minsize
_RNvNtCs1_3app4heap4grow,optsize
_RNvNtCs1_3app6parser5parse,minsize
_RNvNtCs1_3app6parser5parse,optsize
";
        assert_eq!(cold_attributes(listing.as_bytes(), &rules).unwrap(), expected);
    }
}
