use std::collections::{BTreeMap, HashMap};

use trufa::ErrorKind::{Conversion, Misuse, Runtime, Syntax};
use trufa::{
    Coroutine, CoroutineStatus, Function, Library, Lua, LuaString, MultiValue, Result, Table, Value,
};

use crate::support::{Drops, assert_fails, engines};

#[test]
fn numbers_cross_exactly_or_not_at_all() -> Result<()> {
    let lua = Lua::new();
    assert_eq!(lua.load("math.maxinteger, 2^53, '12'").eval::<(i64, u64, u8)>()?, (i64::MAX, 1 << 53, 12));
    assert_eq!(lua.load("return math.type(...)").call::<String>(1.0)?, "float");
    assert_fails(lua.load("1.5").eval::<i64>(), Conversion, "number has no integer representation");
    assert_fails(lua.load("256").eval::<u8>(), Conversion, "256 is out of range for u8");
    assert_fails(lua.load("{}").eval::<f64>(), Conversion, "number expected, got table");
    assert_fails(
        lua.globals().set("x", u64::MAX),
        Conversion,
        "18446744073709551615 is out of range for a Lua integer",
    );
    Ok(())
}

#[test]
fn missing_results_are_nil_and_further_ones_are_dropped() -> Result<()> {
    let lua = Lua::new();
    assert_eq!(lua.load("1").eval::<(i64, Option<i64>, bool)>()?, (1, None, false));
    assert_eq!(lua.load("1, 2, 3").eval::<i64>()?, 1);
    let (first, rest): (i64, MultiValue) = lua.load("1, nil, 2.5, nil").eval()?;
    assert_eq!((first, &rest[..]), (1, &[Value::Nil, Value::Number(2.5), Value::Nil][..]));
    let many: MultiValue = (0..5000).map(Value::Integer).collect();
    assert_eq!(lua.load("return ...").call::<MultiValue>(many.clone())?, many);
    Ok(())
}

#[test]
fn strings_are_bytes() -> Result<()> {
    let lua = Lua::new();
    let reversed: LuaString = lua.load("return (...):reverse()").call(lua.create_string(b"\xff\0a")?)?;
    assert_eq!(reversed, *b"a\0\xff");
    assert_fails(reversed.to_str(), Conversion, "string is not UTF-8");
    assert_fails(lua.convert::<String>(&reversed), Conversion, "string is not UTF-8");
    assert_eq!(lua.convert::<LuaString>(2.0)?, "2.0");
    Ok(())
}

#[test]
fn collections_are_copied() -> Result<()> {
    for lua in engines() {
        let lists: Vec<Vec<String>> = (0..200).map(|row| vec![format!("item {row}"); row % 5]).collect();
        assert_eq!(lua.load("return ...").call::<Vec<Vec<String>>>(lists.clone())?, lists);
        let map = HashMap::from([("a", 1), ("b", 2)]);
        assert_eq!(
            lua.convert::<BTreeMap<String, u8>>(map)?,
            BTreeMap::from([("a".into(), 1), ("b".into(), 2)])
        );
        assert_fails(
            lua.load("{1, {}}").eval::<Vec<i64>>(),
            Conversion,
            "item 2: number expected, got table",
        );
    }
    Ok(())
}

#[test]
fn tables_respect_metatables_unless_asked_not_to() -> Result<()> {
    let lua = Lua::new();
    let source =
        "setmetatable({}, {__len = function() return 9 end, __index = function(_, key) return key .. '!' end,
        __newindex = function(table, key, value) rawset(table, key, value * 2) end})";
    let table: Table = lua.load(source).eval()?;
    table.push(4)?;
    table.raw_set("raw", 4)?;
    assert_eq!(
        (table.get::<i64>(10)?, table.get::<i64>("raw")?, table.get::<String>("x")?),
        (8, 4, "x!".into())
    );
    assert_eq!((table.len()?, table.raw_len()?, table.raw_get::<Value>("x")?), (9, 0, Value::Nil));
    assert!(table.metatable()?.is_some_and(|metatable| metatable.contains_key("__len").unwrap()));
    table.set_metatable(None)?;
    assert_eq!((table.len()?, table.is_empty()?), (0, false));
    assert_fails(table.set(Value::Nil, 1), Runtime, "table index is nil");
    assert_fails(table.set(f64::NAN, 1), Runtime, "table index is NaN");
    Ok(())
}

#[test]
fn a_host_s_write_reaches_compiled_code() -> Result<()> {
    for lua in engines() {
        let sum: Function = lua
            .load("RATE = 1 return function() local n = 0 for _ = 1, 50 do n = n + RATE end return n end")
            .eval()?;
        for rate in 1..4 {
            (0..30).try_for_each(|_| sum.call(()).map(|total: i64| assert_eq!(total, 50 * rate)))?;
            lua.globals().set("RATE", rate + 1)?;
        }
    }
    Ok(())
}

#[test]
fn handles_keep_their_values_alive_and_no_longer() -> Result<()> {
    for lua in engines() {
        let drops = Drops::default();
        let table = lua.create_sequence_from([drops.token()])?;
        let (string, function): (LuaString, Function) =
            lua.load("('ab'):rep(3000), function() return 7 end").eval()?;
        let copy = table.clone();
        drop(table);
        lua.load("for i = 1, 3 do collectgarbage() for j = 1, 1000 do local _ = {('x'):rep(6000)} end end")
            .exec()?;
        assert_eq!((drops.count(), copy.len()?, function.call::<i64>(())?), (0, 1, 7));
        assert_eq!(string, "ab".repeat(3000));
        drop(copy);
        lua.collect_garbage()?;
        assert_eq!(drops.count(), 1);
    }
    Ok(())
}

#[test]
fn one_engine_s_value_is_refused_by_another() -> Result<()> {
    let (one, other, message) = (Lua::new(), Lua::new(), "the value belongs to another engine");
    let table = one.create_table()?;
    assert_fails(other.globals().set("t", &table), Misuse, message);
    assert_fails(other.load("return ...").call::<()>(vec![table.clone()]), Misuse, message);
    assert_fails(other.load("").set_environment(&table).exec(), Misuse, message);
    let leak = other.create_function(move |_, ()| Ok(table.clone()))?;
    assert_fails(leak.call::<()>(()), Misuse, message);
    assert_ne!(one.globals(), other.globals());
    Ok(())
}

#[test]
fn a_dropped_engine_finalizes_and_leaves_its_handles_harmless() -> Result<()> {
    let (lua, drops) = (Lua::new(), Drops::default());
    let (table, string) = (lua.create_table()?, lua.create_string("still here".repeat(500))?);
    // A cycle through the host: the engine holds a closure that holds a handle.
    let (held, token, finalized) = (table.clone(), drops.token(), std::sync::mpsc::channel());
    let note = lua.create_function(move |_, ()| Ok((&token, finalized.0.send(held.raw_len()?).is_ok()).1))?;
    lua.load("kept = setmetatable({}, {__gc = ...})").call::<()>(note)?;
    drop(lua);
    assert_eq!((drops.count(), finalized.1.try_recv()), (1, Ok(0)));
    assert_fails(table.len(), Misuse, "the engine has been dropped");
    assert_eq!((table.pairs::<Value, Value>().count(), table.sequence_values::<Value>().count()), (1, 1));
    assert_eq!(string, "still here".repeat(500));
    Ok(())
}

#[test]
fn an_engine_that_is_dropped_by_its_own_callback_closes_after_the_call() -> Result<()> {
    let lua = Lua::new();
    let (mut owner, run) = (Some(lua.clone()), lua.load("(...)() return ('x'):rep(3)").into_function()?);
    let quit = lua.create_function_mut(move |_, ()| Ok(owner.take().is_some()))?;
    drop(lua);
    assert_eq!(run.call::<String>(&quit)?, "xxx");
    assert_fails(run.call::<()>(()), Misuse, "the engine has been dropped");
    Ok(())
}

#[test]
fn coroutines_pass_values_both_ways() -> Result<()> {
    let lua = Lua::new();
    let source =
        "coroutine.create(function(a) local b = coroutine.yield(a + 1, 'first') error('got ' .. b, 0) end)";
    let coroutine: Coroutine = lua.load(source).eval()?;
    assert_eq!(coroutine.resume::<(i64, String)>(1)?, (2, "first".into()));
    assert_eq!(coroutine.status()?, CoroutineStatus::Suspended);
    assert_fails(coroutine.resume::<()>("b"), Runtime, "got b");
    assert_fails(coroutine.resume::<()>(()), Runtime, "cannot resume dead coroutine");
    Ok(())
}

#[test]
fn each_call_is_a_coroutine_of_its_own() -> Result<()> {
    let lua = Lua::new();
    let first: Coroutine = lua.load("coroutine.running()").eval()?;
    let (second, status): (Coroutine, String) =
        lua.load("return coroutine.running(), coroutine.status(...)").call::<(Coroutine, String)>(&first)?;
    assert!(first != second && status == "dead");
    Ok(())
}

#[test]
fn chunks_load_as_saved_files_do() -> Result<()> {
    let lua = Lua::new();
    assert_eq!(lua.load("\u{feff}#!/usr/bin/env lua\r\nreturn 'é'\r\n").eval::<String>()?, "é");
    assert_fails(lua.load("x = = 1").set_name("a.lua").exec(), Syntax, "a.lua:1: unexpected symbol near '='");
    assert_fails(lua.load("1 +").eval::<()>(), Syntax, "[string \"1 +\"]:1: unexpected symbol near '1'");
    let dump: LuaString = lua.load("string.dump(function() return 5 end)").eval()?;
    assert_eq!(lua.load(&dump).eval::<i64>()?, 5);
    assert_eq!(Lua::builder().sandbox().build()?.load(&dump).exec().unwrap_err().kind(), Syntax);
    Ok(())
}

#[test]
fn libraries_are_a_choice() -> Result<()> {
    let present = |lua: Lua| lua.load("io, os and os.getenv, debug, string, math, dofile, print").eval();
    type Flags = (bool, bool, bool, bool, bool, bool, bool);
    let all = || Lua::builder().libraries([Library::Io, Library::Os, Library::Debug, Library::Math]);
    let found: [Flags; 3] =
        [present(Lua::new())?, present(all().build()?)?, present(all().sandbox().build()?)?];
    assert_eq!(found[0], (true, true, false, true, true, true, true));
    assert_eq!(found[1], (true, true, true, false, true, true, true));
    assert_eq!(found[2], (false, false, false, false, true, false, true));
    assert_fails(Lua::new().load("os.exit(3)").exec(), Runtime, "the script exited with code 3");
    Ok(())
}

#[test]
fn require_asks_the_host() -> Result<()> {
    let lua = Lua::builder().sandbox().build()?;
    lua.register_module("answer", 42)?;
    lua.add_module_loader(|name| {
        Ok(["good", "bad"].iter().position(|&it| it == name).map(|it| ["return ...", "?"][it]))
    })?;
    assert_eq!(lua.load("require 'answer', (require 'good')").eval::<(i64, String)>()?, (42, "good".into()));
    assert_fails(lua.load("require 'bad'").exec(), Syntax, "bad:1: unexpected symbol near '?'");
    assert!(
        lua.load("require 'gone'").exec().unwrap_err().to_string().ends_with("no module 'gone' in the host")
    );
    let bare = Lua::builder().libraries([]).build()?;
    assert_fails(bare.register_module("answer", 42), Misuse, "modules need the package library");
    Ok(())
}
