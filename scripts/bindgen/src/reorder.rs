//! Puts similar functions side by side, which makes the gzipped module a tenth smaller.
//!
//! gzip finds repeats only within the last 32 KB, and wasm-bindgen leaves functions sorted by size.

use std::collections::HashMap;

use wasm_encoder::reencode::{Error, Reencode};
use wasm_encoder::{CodeSection, FunctionSection, Module};
use wasmparser::{CodeSectionReader, FunctionSectionReader, Parser, Payload, TypeRef};

/// Functions are compared by the runs of this many bytes that they share.
const RUN_BYTES: usize = 6;
/// A run that more functions have is always near, and tells nothing.
const MAX_HOLDERS: usize = 300;
/// The code that the next function should resemble. Near matches are cheaper, so it is under 32 KB.
const WINDOW_BYTES: usize = 20_000;

/// The module must have no names, as they would keep their old order.
pub fn for_compression(module: &[u8]) -> Result<Vec<u8>, Error> {
    let (mut imported, mut bodies) = (0, Vec::new());
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::ImportSection(section) => {
                for import in section.into_imports() {
                    imported += u32::from(matches!(import?.ty, TypeRef::Func(_)));
                }
            }
            Payload::CodeSectionEntry(body) => bodies.push(body.as_bytes()),
            _ => {}
        }
    }
    let order = by_similarity(&bodies);
    let mut new_indices: Vec<u32> = (0..imported + order.len() as u32).collect();
    for (new, &old) in (imported..).zip(&order) {
        new_indices[imported as usize + old] = new;
    }
    let mut reordered = Module::new();
    Permutation { order, new_indices }.parse_core_module(&mut reordered, Parser::new(0), module)?;
    Ok(reordered.finish())
}

/// Takes next, each time, the function that has the greatest part of its runs in the window.
fn by_similarity(bodies: &[&[u8]]) -> Vec<usize> {
    let (runs_of, holders_of) = index_runs(bodies);
    let (mut in_window, mut scores) = (vec![0; holders_of.len()], vec![0.0; bodies.len()]);
    let mut count = |function: usize, change: i32, scores: &mut [f64]| {
        for &run in runs_of[function].iter().filter(|&&run| holders_of[run].len() <= MAX_HOLDERS) {
            let was_absent = in_window[run] == 0;
            in_window[run] += change;
            if was_absent || in_window[run] == 0 {
                // A rare run will not come by again, so it counts for more.
                let weight = f64::from(change) / (holders_of[run].len() as f64).sqrt();
                for &holder in &holders_of[run] {
                    scores[holder] += weight / (runs_of[holder].len() + RUN_BYTES) as f64;
                }
            }
        }
    };
    let (mut order, mut left): (Vec<_>, Vec<_>) = (Vec::new(), (0..bodies.len()).collect());
    let (mut window_start, mut window_bytes) = (0, 0);
    while let Some(best) = (0..left.len()).max_by(|&a, &b| f64::total_cmp(&scores[left[a]], &scores[left[b]]))
    {
        let function = left.remove(best);
        order.push(function);
        count(function, 1, &mut scores);
        window_bytes += bodies[function].len();
        while window_bytes > WINDOW_BYTES && order[window_start] != function {
            count(order[window_start], -1, &mut scores);
            window_bytes -= bodies[order[window_start]].len();
            window_start += 1;
        }
    }
    order
}

/// Numbers the distinct runs. Gives each function's runs, and each run's functions.
fn index_runs(bodies: &[&[u8]]) -> (Vec<Vec<usize>>, Vec<Vec<usize>>) {
    let (mut numbers, mut runs_of, mut holders_of) = (HashMap::new(), Vec::new(), Vec::<Vec<usize>>::new());
    for (function, body) in bodies.iter().enumerate() {
        let mut runs = Vec::new();
        for bytes in body.windows(RUN_BYTES) {
            let run = *numbers.entry(bytes).or_insert_with(|| {
                holders_of.push(Vec::new());
                holders_of.len() - 1
            });
            if holders_of[run].last() != Some(&function) {
                holders_of[run].push(function);
                runs.push(run);
            }
        }
        runs_of.push(runs);
    }
    (runs_of, holders_of)
}

struct Permutation {
    /// The module's own functions, by their old positions.
    order: Vec<usize>,
    /// For each old index, imports included.
    new_indices: Vec<u32>,
}

impl Reencode for Permutation {
    type Error = std::convert::Infallible;

    fn function_index(&mut self, old: u32) -> Result<u32, Error> {
        Ok(self.new_indices[old as usize])
    }

    fn parse_function_section(
        &mut self,
        functions: &mut FunctionSection,
        section: FunctionSectionReader,
    ) -> Result<(), Error> {
        let types: Vec<_> = section.into_iter().collect::<Result<_, _>>()?;
        for &old in &self.order {
            functions.function(types[old]);
        }
        Ok(())
    }

    fn parse_code_section(
        &mut self,
        code: &mut CodeSection,
        section: CodeSectionReader,
    ) -> Result<(), Error> {
        let bodies: Vec<_> = section.into_iter().collect::<Result<_, _>>()?;
        self.order.clone().into_iter().try_for_each(|old| self.parse_function_body(code, bodies[old].clone()))
    }
}
