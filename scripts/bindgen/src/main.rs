//! Writes `engine.js`, `engine_bg.wasm` and their types: an ES module for Node and browsers alike.
//! That module holds one instance, so `factory.js` has a function that makes a fresh copy of it.

mod reorder;

use std::path::Path;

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
        .omit_default_module_path(true)
        .remove_name_section(!keep_names)
        .remove_producers_section(true)
        .generate(output)?;
    if !keep_names {
        let file = Path::new(output).join("engine_bg.wasm");
        std::fs::write(&file, reorder::for_compression(&std::fs::read(&file)?)?)?;
    }
    Ok(write_factory(Path::new(output))?)
}

fn write_factory(folder: &Path) -> std::io::Result<()> {
    let (mut body, mut exports) = (String::new(), String::from("initSync, default: __wbg_init"));
    for line in std::fs::read_to_string(folder.join("engine.js"))?.lines() {
        match line.strip_prefix("export ") {
            Some(list) if list.starts_with('{') => continue,
            Some(declaration) => {
                exports.extend([", ", declaration.split([' ', '(']).nth(1).unwrap_or_default()]);
                body += declaration;
            }
            None => body += line,
        }
        body.push('\n');
    }
    let factory = format!("export default function () {{\n{body}return {{ {exports} }};\n}}\n");
    std::fs::write(folder.join("factory.js"), factory)?;
    std::fs::write(
        folder.join("factory.d.ts"),
        "export default function (): typeof import(\"./engine.js\");\n",
    )
}
