use std::future::{pending, ready};
use std::sync::{Arc, Mutex};
use std::task::{Context, Waker};
use std::time::Duration;

use futures_lite::future::{block_on, or, yield_now, zip};
use trufa::ErrorKind::{External, Interrupted, Misuse, Panic, TimedOut};
use trufa::{Error, Function, Lua, Members, Result, UserData, Value};

use crate::support::{Drops, assert_fails, assert_usable, engines};

/// `later` gives its argument back after a turn of the executor, and `never` never returns.
fn prepared(lua: Lua) -> Lua {
    let later = lua.create_async_function(|_, value: Value| async move {
        yield_now().await;
        Ok(value)
    });
    lua.globals().set("later", later.unwrap()).unwrap();
    lua.globals().set("never", lua.create_async_function(|_, ()| pending::<Result<()>>()).unwrap()).unwrap();
    lua
}

struct Shelf(&'static str);

impl UserData for Shelf {
    fn register(members: &mut Members<Self>) {
        members
            .add_async_method("fetch", |_, this, item: String| ready(Ok(format!("{item} from {}", this.0))));
    }
}

#[test]
fn a_future_is_awaited_wherever_lua_calls_it() -> Result<()> {
    let cases = [
        (
            "local t = {3, 1, 2} table.sort(t, function(a, b) return later(a) < later(b) end) return table.concat(t)",
            "123",
        ),
        ("('abc'):gsub('.', function(c) return later(c:upper()) end)", "ABC"),
        ("setmetatable({}, {__index = function(_, key) return later(key) end}).field", "field"),
        ("coroutine.wrap(function() coroutine.yield(later('inner')) end)()", "inner"),
        (
            "do local c <close> = setmetatable({}, {__close = function() x = later('closed') end}) end return x",
            "closed",
        ),
        ("local n = 0 for i = 1, 300 do n = n + later({i})[1] end return n", "45150"),
        ("require 'remote'", "fetched remote"),
        ("shelf:fetch('tea')", "tea from the top"),
    ];
    for lua in engines().map(prepared) {
        lua.globals().set("shelf", Shelf("the top"))?;
        lua.add_async_module_loader(|name| async move {
            yield_now().await;
            Ok(Some(format!("return later('fetched {name}')")))
        })?;
        for (source, expected) in cases {
            assert_eq!(block_on(lua.load(source).eval_async::<String>())?, expected);
        }
        let coroutine = lua.create_coroutine(&lua.load("coroutine.yield(later(...))").into_function()?)?;
        assert_eq!(block_on(coroutine.resume_async::<i64>(4))?, 4);
    }
    Ok(())
}

#[test]
fn a_synchronous_call_cannot_await() -> Result<()> {
    let lua = prepared(Lua::new());
    let message = "job:1: cannot await beneath a synchronous call: use call_async or its kin";
    assert_fails(lua.load("later(1)").set_name("job").exec(), Misuse, message);
    lua.globals().set("through", lua.create_function(|_, inner: Function| inner.call::<()>(()))?)?;
    assert_fails(
        block_on(lua.load("through(function() later(1) end)").set_name("job").exec_async()),
        Misuse,
        message,
    );
    Ok(())
}

#[test]
fn a_future_can_call_back_fail_or_panic() -> Result<()> {
    let lua = prepared(Lua::new());
    let host = lua.create_async_function(|_, step: Function| async move {
        match step.call_async(()).await? {
            0 => Err(Error::external("it is zero")),
            1 => panic!("it is one"),
            other => Ok::<i64, _>(other),
        }
    })?;
    let run = |n: i64| {
        block_on(
            lua.load("local host, n = ... return host(function() return later(n) end) + 1")
                .set_name("job")
                .call_async::<i64>((&host, n)),
        )
    };
    assert_fails(run(0), External, "job:1: it is zero");
    assert_fails(run(1), Panic, "job:1: a host function panicked: it is one");
    assert_eq!(run(2)?, 3);
    Ok(())
}

#[test]
fn calls_overlap_and_an_endless_one_starves_no_other() -> Result<()> {
    let (lua, order) = (prepared(Lua::new()), Arc::<Mutex<String>>::default());
    let theirs = order.clone();
    let note = lua.create_function(move |_, mark: String| {
        theirs.lock().unwrap().push_str(&mark);
        Ok(())
    })?;
    let run: Function = lua.load("function(note, mark) for _ = 1, 3 do note(later(mark)) end end").eval()?;
    let (a, b) = block_on(zip(run.call_async::<()>((&note, "a")), run.call_async::<()>((&note, "b"))));
    assert_eq!((a?, b?, order.lock().unwrap().matches('a').count()), ((), (), 3));
    assert_ne!(*order.lock().unwrap(), "aaabbb");
    let (endless, short) =
        (lua.load("while true do end").eval_async(), lua.load("later(later(7))").eval_async::<i64>());
    assert_eq!(block_on(or(endless, short))?, 7);
    Ok(())
}

#[test]
fn a_call_moves_to_another_thread_while_it_waits() -> Result<()> {
    let mut call = prepared(Lua::new()).load("later(1) + later(2)").eval_async::<i64>();
    assert!(std::pin::Pin::new(&mut call).poll(&mut Context::from_waker(Waker::noop())).is_pending());
    assert_eq!(std::thread::spawn(|| block_on(call)).join().unwrap()?, 3);
    Ok(())
}

#[test]
fn a_waiting_call_can_time_out_or_be_interrupted() -> Result<()> {
    let lua = prepared(Lua::builder().timeout(Duration::from_millis(20)).build()?);
    for source in ["pcall(never)", "while true do later(1) end", "while true do end"] {
        assert_fails(block_on(lua.load(source).exec_async()), TimedOut, "timed out");
    }
    lua.set_timeout(None)?;
    let interrupter = lua.interrupter();
    let call = lua.load("pcall(never)").exec_async();
    let (outcome, ()) =
        block_on(zip(call, async { std::thread::spawn(move || interrupter.interrupt()).join().unwrap() }));
    assert_fails(outcome, Interrupted, "interrupted");
    assert_usable(&lua);
    Ok(())
}

#[test]
fn dropping_a_call_frees_what_it_held() -> Result<()> {
    let (lua, drops) = (prepared(Lua::new()), Drops::default());
    let mut call = lua.load("local kept = ... never() return kept").call_async::<()>(drops.token());
    assert!(std::pin::Pin::new(&mut call).poll(&mut Context::from_waker(Waker::noop())).is_pending());
    lua.collect_garbage()?;
    assert_eq!(drops.count(), 0);
    drop(call);
    lua.collect_garbage()?;
    assert_eq!(drops.count(), 1);
    Ok(())
}
