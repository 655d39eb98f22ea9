//! Handlers that are not trusted, on a pool of threads. Each thread has one engine, in which several
//! requests overlap. No handler can take its thread down, or see another request's globals.
//!
//! cargo run -p trufa --example handlers

use std::time::Duration;

use futures_lite::future::{block_on, zip};
use futures_timer::Delay;
use trufa::{Lua, Result};

const THREADS: usize = 2;
const REQUESTS: [(&str, &str); 6] = [
    ("greet", "return 'hello, ' .. lookup(7)"),
    ("spin", "while true do pcall(function() end) end"),
    ("count", "return #lookup(1) + #lookup(20)"),
    ("hoard", "return ('x'):rep(1 << 30)"),
    ("snoop", "return io.open('secrets.txt'):read()"),
    ("shout", "return (('1 and 2'):gsub('%d', function(id) return lookup(id):upper() end))"),
];

fn engine() -> Result<Lua> {
    let lua = Lua::builder().sandbox().memory_limit(8 << 20).timeout(Duration::from_secs(1)).build()?;
    // It stands for a database.
    let lookup = lua.create_async_function(|_, id: u32| async move {
        Delay::new(Duration::from_millis(5)).await;
        Ok(format!("user {id}"))
    })?;
    lua.globals().set("lookup", lookup)?;
    Ok(lua)
}

async fn handle(lua: &Lua, name: &str, source: &str) -> Result<String> {
    let allowed =
        ["lookup", "pcall", "tostring"].map(|name| (name, lua.globals().get::<trufa::Value>(name).ok()));
    let globals = lua.create_table_from(allowed)?;
    lua.load(source).set_name(name).set_environment(&globals).call_async(()).await
}

fn main() -> Result<()> {
    let queue = std::sync::Mutex::new(REQUESTS.into_iter());
    let next = || queue.lock().ok()?.next();
    let serve = async |lua: &Lua| {
        while let Some((name, source)) = next() {
            match handle(lua, name, source).await {
                Ok(response) => println!("{name}: {response}"),
                Err(error) => println!("{name} failed: {error}"),
            }
        }
    };
    std::thread::scope(|pool| {
        for _ in 0..THREADS {
            let lua = engine()?;
            pool.spawn(move || block_on(zip(serve(&lua), serve(&lua))));
        }
        Ok(())
    })
}
