use std::time::Duration;

use trufa::ErrorKind::{Interrupted, Memory, Runtime, TimedOut};
use trufa::options::Stress;
use trufa::{Function, Lua, Result, Table};

use crate::support::{assert_fails, assert_usable, engines, stressed};

const ENDLESS: [&str; 4] = [
    "while true do end",
    "while true do pcall(function() while true do end end) end",
    "local guard <close> = setmetatable({}, {__close = function() seen = true end}) while true do end",
    "string.find(('a'):rep(100), ('a-'):rep(20) .. '[bc]')",
];

#[test]
fn a_time_out_stops_anything_and_no_script_sees_it() -> Result<()> {
    for lua in engines() {
        lua.globals()
            .set("through", lua.create_function(|_, inner: Function| Ok(inner.call::<()>(()).is_ok()))?)?;
        lua.set_timeout(Some(Duration::from_millis(10)))?;
        for source in ENDLESS.into_iter().chain(["through(function() while true do end end) seen = true"]) {
            assert_fails(lua.load(source).exec(), TimedOut, "timed out");
        }
        lua.set_timeout(None)?;
        assert!(!lua.globals().contains_key("seen")?);
        assert_usable(&lua);
    }
    Ok(())
}

#[test]
fn another_thread_can_interrupt() -> Result<()> {
    for lua in engines() {
        let (interrupter, (started, wait)) = (lua.interrupter(), std::sync::mpsc::channel());
        lua.globals().set("started", lua.create_function(move |_, ()| Ok(started.send(()).is_ok()))?)?;
        std::thread::spawn(move || wait.iter().for_each(|()| interrupter.interrupt()));
        for source in ENDLESS {
            assert_fails(lua.load(format!("started() {source}")).exec(), Interrupted, "interrupted");
        }
        lua.interrupter().interrupt();
        assert!(!lua.globals().contains_key("seen")?);
        assert_usable(&lua);
    }
    Ok(())
}

#[test]
fn the_memory_limit_binds_scripts_and_the_host() -> Result<()> {
    for stress in [Stress::Off, Stress::Compile] {
        let lua = stressed(stress).memory_limit(1 << 20).build()?;
        let big = lua.create_function(|_, ()| Ok("x".repeat(4 << 20)))?;
        assert_fails(lua.load("local t = {} while true do t = {t} end").exec(), Memory, "not enough memory");
        assert_fails(big.call::<()>(()), Memory, "not enough memory");
        assert_fails(lua.create_sequence_from(0..1_000_000), Memory, "not enough memory");
        let tables: Result<Vec<Table>> = (0..1_000_000).map(|_| lua.create_table()).collect();
        assert_fails(tables, Memory, "not enough memory");
        assert_eq!(lua.load("return select(2, pcall(...))").call::<String>(big)?, "not enough memory");
        assert_usable(&lua);
        lua.set_memory_limit(None)?;
        assert_eq!(lua.load("#('x'):rep(4 << 20)").eval::<i64>()?, 4 << 20);
    }
    Ok(())
}

#[test]
fn a_script_cannot_overflow_an_ordinary_thread_s_stack() {
    let sources = [
        "local function f() return 1 + f() end f()",
        "local function f() string.gsub('a', 'a', f) end f()",
        "local function f() coroutine.wrap(f)() end f()",
        "local t = setmetatable({}, {__index = function(t, k) return t[k + 1] + 1 end}) return t[1]",
        "assert(load(('('):rep(1000) .. '1' .. (')'):rep(1000)))",
    ];
    for lua in engines() {
        for source in sources {
            let error = lua.load(source).exec().unwrap_err();
            assert!(
                error.kind() == Runtime && error.to_string().contains("stack overflow"),
                "{source}: {error}"
            );
        }
    }
}

#[test]
fn a_finalizer_cannot_keep_an_engine_from_closing() -> Result<()> {
    let lua = Lua::builder().timeout(Duration::from_millis(200)).build()?;
    let table: Table = lua.load("setmetatable({}, {__gc = function() while true do end end})").eval()?;
    drop(lua);
    assert!(table.len().is_err());
    Ok(())
}
