//! A Rust program that lets its scripts load C modules. These use Debian's lua-lpeg.
#![cfg(target_os = "linux")]
#![allow(unsafe_code)]

use std::time::Duration;

use trufa::{Builder, ErrorKind, Lua};

const FOLD: &str = "local lpeg = require 'lpeg'
    return function(text, step) return lpeg.Cf(lpeg.Cc(0) * lpeg.C(1) ^ 0, step):match(text) end";

/// `None` if the module is not installed, and need not be.
fn builder() -> Option<Builder> {
    let is_installed = Lua::new().load("package.searchpath('lpeg', package.cpath) ~= nil").eval().unwrap();
    // SAFETY: the scripts are these, and the module is Debian's.
    (is_installed || std::env::var_os("CI").is_some())
        .then(|| Lua::builder().c_modules(unsafe { trufa_c::shim() }))
}

#[test]
fn calls_pass_from_rust_through_c_and_back() -> trufa::Result<()> {
    let Some(builder) = builder() else { return Ok(()) };
    let lua = builder.build()?;
    let fold: trufa::Function = lua.load(FOLD).eval()?;
    let inner = fold.clone();
    let add = lua.create_function(|_, (total, digit): (i64, i64)| Ok(total + digit))?;
    let add_twice = lua.create_function(move |_, (total, digit): (i64, String)| {
        Ok(total + inner.call::<i64>((digit.repeat(2), add.clone()))?)
    })?;
    for _ in 0..3000 {
        assert_eq!(fold.call::<i64>(("1234", add_twice.clone()))?, 20);
    }
    let error = fold.call::<i64>(("1x", add_twice)).unwrap_err();
    assert!(error.to_string().contains("bad argument"), "{error}");
    Ok(())
}

#[test]
fn a_time_out_passes_through_c_and_leaves_the_engine_usable() -> trufa::Result<()> {
    let Some(builder) = builder() else { return Ok(()) };
    let lua = builder.timeout(Duration::from_millis(500)).build()?;
    lua.globals().set("fold", lua.load(FOLD).eval::<trufa::Function>()?)?;
    let error = lua.load("fold('1', coroutine.wrap(function() while true do end end))").exec().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TimedOut);
    assert_eq!(lua.load("fold('12', function(a, b) return a .. b end)").eval::<String>()?, "012");
    Ok(())
}

#[test]
fn an_engine_loads_none_unless_it_may() -> trufa::Result<()> {
    let Some(builder) = builder() else { return Ok(()) };
    for (lua, reason) in
        [(Lua::new(), "its host has not allowed them"), (builder.sandbox().build()?, "in a sandbox")]
    {
        let error = lua.load("require 'lpeg'").exec().unwrap_err();
        assert!(error.to_string().contains(reason), "{error}");
    }
    Ok(())
}
