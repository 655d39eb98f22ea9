//! Runs a hot Lua loop, and prints the keyword of each thing that the JIT does.

use trufa::{Lua, Result};

fn main() -> Result<()> {
    let lua = Lua::builder().on_event(|event| println!("{}", event.kind.keyword())).build()?;
    lua.globals().set("weight", lua.create_function(|_, item: i64| Ok(item % 7))?)?;
    let source = "local total = 0 for item = 1, ... do total = total + weight(item) end return total";
    let total: i64 = lua.load(source).call(5_000_000)?;
    println!("total {total}");
    Ok(())
}
