//! Writes `engine.js`, `engine_bg.wasm` and their types: an ES module for Node and browsers alike.

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let (input, output, keep_names) = match arguments.as_slice() {
        [input, output] => (input, output, false),
        [input, output, flag] if flag == "--keep-names" => (input, output, true),
        _ => return Err("usage: trufa-bindgen INPUT.wasm FOLDER [--keep-names]".into()),
    };
    Bindgen::new()
        .input_path(input)
        .out_name("engine")
        .web(true)?
        .typescript(true)
        .remove_name_section(!keep_names)
        .remove_producers_section(true)
        .generate(output)?;
    Ok(())
}
