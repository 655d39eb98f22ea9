use std::sync::mpsc;

use trufa::ErrorKind::{Misuse, Runtime};
use trufa::{Function, Lua, Result, Table, Variadic};

use crate::support::{assert_fails, assert_usable, engines, watched};

#[test]
fn arguments_and_results_are_typed() -> Result<()> {
    for lua in engines() {
        let split = lua.create_function(|_, (text, at): (String, usize)| {
            Ok(text
                .split_at_checked(at)
                .map(|(head, tail)| [head.to_owned(), tail.to_owned()])
                .into_iter()
                .flatten()
                .collect::<Variadic<_>>())
        })?;
        lua.globals().set("split", split)?;
        let source = "local all = {} for i = 1, 300 do all[i] = table.concat({split('abcdef', i % 8)}, '|') end return all";
        assert_eq!(
            lua.load(source).eval::<Vec<String>>()?[289..296],
            ["ab|cdef", "abc|def", "abcd|ef", "abcde|f", "abcdef|", "", "|abcdef"]
        );
        let wrong = lua.load("split('a', {})").set_name("job").exec();
        assert_fails(wrong, Runtime, "job:1: bad argument #2 to 'split' (number expected, got table)");
    }
    Ok(())
}

#[test]
fn a_hot_call_to_the_host_stays_in_compiled_code() -> Result<()> {
    let (lua, keywords) = watched();
    lua.globals().set("twice", lua.create_function(|_, n: i64| Ok(2 * n))?)?;
    let total: i64 = lua.load("local n = 0 for i = 1, 10000 do n = n + twice(i) end return n").eval()?;
    let count = |wanted| keywords.lock().unwrap().iter().filter(|&&keyword| keyword == wanted).count();
    // The one exit is the loop's end.
    assert_eq!((total, count("opt done"), count("opt invalidated"), count("exit")), (100_010_000, 1, 0, 1));
    Ok(())
}

#[test]
fn a_host_function_can_call_back_and_collect() -> Result<()> {
    for lua in engines() {
        let map = lua.create_function(|lua, (list, step): (Table, Function)| {
            lua.collect_garbage()?;
            list.sequence_values().map(|item: Result<Table>| step.call(item?)).collect::<Result<Vec<Table>>>()
        })?;
        let source = "local map, n = ..., 0 for i = 1, 60 do local kept = {i}
            n = n + map({{1}, {2}}, function(item) return {item[1] + kept[1]} end)[2][1] + kept[1] end return n";
        assert_eq!(lua.load(source).call::<i64>(map)?, 3780);
    }
    Ok(())
}

#[test]
fn endless_calls_through_the_host_are_an_error() -> Result<()> {
    for lua in engines() {
        lua.globals().set("through", lua.create_function(|_, next: Function| next.call::<()>(()))?)?;
        let error = lua.load("local function again() through(again) end again()").exec().unwrap_err();
        assert!(error.to_string().ends_with("stack overflow (too many nested calls from the host into Lua)"));
        assert_usable(&lua);
    }
    Ok(())
}

#[test]
fn a_mutable_closure_refuses_to_run_within_itself() -> Result<()> {
    let (lua, mut calls) = (Lua::new(), 0);
    let count = lua.create_function_mut(move |_, inner: Option<Function>| {
        calls += 1;
        inner.map_or(Ok(calls), |inner| inner.call(()))
    })?;
    assert_fails(
        count.call::<i64>(&count),
        Misuse,
        "a mutable host function was called while it was running",
    );
    assert_eq!(count.call::<i64>(())?, 2);
    Ok(())
}

#[test]
fn an_engine_moves_between_threads_and_is_shared_by_them() -> Result<()> {
    for lua in engines() {
        let bump: Function =
            lua.load("n = 0 return function() for _ = 1, 20 do n = n + 1 end return {n} end").eval()?;
        let (sender, receiver) = mpsc::channel();
        std::thread::scope(|threads| {
            for _ in 0..4 {
                threads
                    .spawn(|| (0..200).for_each(|_| sender.send(bump.call::<Table>(()).unwrap()).unwrap()));
            }
            receiver.iter().take(800).for_each(drop);
        });
        assert_eq!(std::thread::spawn(move || lua.globals().get::<i64>("n")).join().unwrap()?, 16_000);
    }
    Ok(())
}

#[test]
fn many_calls_leave_memory_flat() -> Result<()> {
    let lua = Lua::new();
    let echo = lua.create_function(|_, table: Table| Ok(table))?;
    let run: Function = lua.load("function(echo, fails) assert(not fails) return echo({}) end").eval()?;
    let used_after = |calls: usize| {
        (0..calls)
            .for_each(|call| assert_eq!(run.call::<Table>((&echo, call % 10 == 0)).is_err(), call % 10 == 0));
        lua.collect_garbage().and_then(|()| lua.memory_used())
    };
    assert!(used_after(10_000)? + 4096 > used_after(100_000)?);
    Ok(())
}
