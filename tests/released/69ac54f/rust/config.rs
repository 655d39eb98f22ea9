//! Reads a configuration file, written in Lua, into Rust's types.
//!
//! cargo run -p trufa --example config --features serde -- examples/config.lua

use std::process::ExitCode;
use std::time::Duration;

use serde::Deserialize;
use trufa::{Lua, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    name: String,
    servers: Vec<Server>,
    retry: Option<Retry>,
}

#[derive(Deserialize)]
struct Server {
    host: String,
    port: u16,
}

#[derive(Deserialize)]
enum Retry {
    AtOnce,
    Backoff { first_ms: u64, factor: f64 },
}

fn read(path: &str) -> Result<Config> {
    let lua = Lua::builder().sandbox().memory_limit(16 << 20).timeout(Duration::from_secs(1)).build()?;
    // The file sees the libraries, but what it assigns is all that this table holds.
    let settings = lua.create_table()?;
    settings.set_metatable(Some(&lua.create_table_from([("__index", lua.globals())])?))?;
    lua.load(std::fs::read(path)?).set_name(path).set_environment(&settings).exec()?;
    lua.from_value(settings)
}

fn main() -> ExitCode {
    let path = std::env::args().nth(1).unwrap_or("examples/config.lua".into());
    let Ok(config) = read(&path).inspect_err(|error| eprintln!("cannot read {path}: {error}")) else {
        return ExitCode::FAILURE;
    };
    for Server { host, port } in &config.servers {
        println!("{} is served at {host}:{port}", config.name);
    }
    match config.retry {
        Some(Retry::Backoff { first_ms, factor }) => println!("retries after {first_ms} ms, times {factor}"),
        Some(Retry::AtOnce) => println!("retries at once"),
        None => println!("never retries"),
    }
    ExitCode::SUCCESS
}
