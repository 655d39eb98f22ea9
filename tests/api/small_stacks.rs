//! A thread with a small stack gets errors, where it would overflow.

use trufa::options::Options;
use trufa::{Function, Lua, Result};

/// Gives how many functions could be nested in a source text.
fn go_deep(kilobytes: usize, options: Options) -> Result<i64> {
    let run = move || {
        let lua = Lua::builder().options(options).build()?;
        lua.globals().set("visit", lua.create_function(|_, function: Function| function.call::<i64>(()))?)?;
        lua.load(include_str!("../stacks/deep.lua")).eval()
    };
    std::thread::Builder::new().stack_size(kilobytes << 10).spawn(run).unwrap().join().unwrap()
}

#[test]
fn a_small_stack_never_overflows() -> Result<()> {
    for is_in_background in [true, false] {
        let mut options = Options::default();
        options.background_compilation = is_in_background;
        assert_eq!(go_deep(512, options.clone())?, 100);
        assert!(go_deep(256, options)? > 20);
    }
    Ok(())
}
