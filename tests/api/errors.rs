use std::error::Error as _;
use std::io;
use std::sync::Mutex;

use trufa::ErrorKind::{External, Misuse, Panic, Runtime};
use trufa::options::Stress;
use trufa::{Error, Function, Lua, Result, Table, UserData, Value};

use crate::support::{assert_fails, assert_usable, engines, stressed, watched};

fn places(error: &Error) -> Vec<(&str, &str, u32)> {
    error.frames().iter().map(|frame| (frame.name.as_str(), frame.source.as_str(), frame.line)).collect()
}

#[test]
fn an_error_keeps_its_value_and_its_frames_inlined_ones_too() -> Result<()> {
    let source = "local function check(i) if i == 200 then error({code = i}) end return i end
        local function step(i) return check(i) + 1 end
        for i = 1, 300 do step(i) end";
    for lua in engines() {
        let error = lua.load(source).set_name("job.lua").exec().unwrap_err();
        assert_eq!(error.to_string(), "(error object is a table value)");
        assert_eq!(lua.convert::<Table>(error.value())?.get::<i64>("code")?, 200);
        assert_eq!(places(&error), [("check", "job.lua", 1), ("step", "job.lua", 2), ("main", "job.lua", 3)]);
    }
    Ok(())
}

#[test]
fn variables_are_closed_and_errors_describe_themselves() -> Result<()> {
    let lua = Lua::new();
    let source = "local guard <close> = setmetatable({}, {__close = function() closed = true end})
        error(setmetatable({}, {__tostring = function() return 'described' end}))";
    assert_fails(lua.load(source).exec(), Runtime, "described");
    assert!(lua.globals().get::<bool>("closed")?);
    Ok(())
}

#[test]
fn a_host_s_error_keeps_its_source_through_lua() -> Result<()> {
    let lua = Lua::new();
    let open = lua.create_function(|_, ()| {
        Err::<(), _>(io::Error::new(io::ErrorKind::NotFound, "no such shelf").into())
    })?;
    lua.globals().set("open", open)?;
    lua.globals().set("through", lua.create_function(|_, inner: Function| inner.call::<()>(()))?)?;
    for source in [
        "open()",
        "error(select(2, pcall(open)))",
        "coroutine.wrap(open)()",
        "through(function() open() end)",
    ] {
        let error: Box<dyn std::error::Error + Send + Sync> = lua.load(source).exec().unwrap_err().into();
        let cause = error.source().and_then(|source| source.downcast_ref::<io::Error>());
        assert_eq!(cause.map(io::Error::kind), Some(io::ErrorKind::NotFound), "{source}");
    }
    let nested = lua.load("through(function()\nopen() end)").set_name("job").exec().unwrap_err();
    assert_eq!(
        (nested.kind(), places(&nested)),
        (External, vec![("function@1", "job", 2), ("main", "job", 1)])
    );
    assert_eq!(lua.load("select(2, pcall(open)):upper()").eval::<String>()?, "NO SUCH SHELF");
    for source in ["pcall(open) error('another')", "error('no such shelf')"] {
        assert!(lua.load(source).exec().unwrap_err().source().is_none(), "{source}");
    }
    Ok(())
}

#[test]
fn a_host_can_raise_any_value() -> Result<()> {
    let lua = Lua::new();
    let raise = lua.create_function(|_, value: Value| Err::<(), _>(Error::from_value(value)))?;
    assert!(
        lua.load("local raise, mark = ..., {} return select(2, pcall(raise, mark)) == mark")
            .call::<bool>(raise)?
    );
    Ok(())
}

#[test]
fn a_panic_beneath_compiled_code_leaves_the_engine_usable() -> Result<()> {
    let (lua, keywords) = watched();
    let check =
        lua.create_function(|_, n: i64| if n % 500 == 0 { panic!("{n} is too round") } else { Ok(n) })?;
    lua.globals().set("check", check)?;
    let sum: Function = lua
        .load("function(last) local n = 0 for i = 1, last do n = n + check(i) end return n end")
        .set_name("job")
        .eval()?;
    for _ in 0..3 {
        assert_fails(sum.call::<i64>(1000), Panic, "job:1: a host function panicked: 500 is too round");
        assert!(keywords.lock().unwrap().contains(&"opt done"));
        assert_eq!(sum.call::<i64>(499)?, 124_750);
    }
    assert!(!lua.load("pcall(check, 0)").eval::<bool>()?);
    Ok(())
}

#[test]
fn panics_of_destructors_and_event_callbacks_go_no_further() -> Result<()> {
    struct Bomb;
    impl UserData for Bomb {}
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("in a destructor");
        }
    }
    let lua = stressed(Stress::Compile).on_event(|_| panic!("in a callback")).build()?;
    let make = lua.create_function(|_, ()| Ok(Bomb))?;
    lua.load("for i = 1, 40 do kept = (...)() collectgarbage() end").call::<()>(make)?;
    assert_usable(&lua);
    Ok(())
}

#[test]
fn a_destructor_that_uses_the_engine_gets_an_error() -> Result<()> {
    static FOUND: Mutex<Option<Result<i64>>> = Mutex::new(None);
    struct Meddler(Table);
    impl UserData for Meddler {}
    impl Drop for Meddler {
        fn drop(&mut self) {
            *FOUND.lock().unwrap() = Some(self.0.len());
        }
    }
    let lua = Lua::new();
    lua.create_userdata(Meddler(lua.create_table()?))?;
    lua.collect_garbage()?;
    let message = "the engine is at work: a destructor, an event callback or a host cannot use it";
    assert_fails(FOUND.lock().unwrap().take().unwrap(), Misuse, message);
    assert_usable(&lua);
    Ok(())
}
