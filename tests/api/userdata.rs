use std::collections::HashMap;

use trufa::ErrorKind::{Conversion, Misuse, Runtime};
use trufa::{AnyUserData, Function, Library, Lua, Members, Result, UserData};

use crate::support::{Drops, Token, assert_fails, engines, watched};

#[derive(Clone, Debug, PartialEq)]
pub struct Account(pub i64);

impl UserData for Account {
    fn register(members: &mut Members<Self>) {
        members.add_field_getter("balance", |_, this| Ok(this.0));
        members.add_field_setter("balance", |_, this, balance| {
            this.0 = balance;
            Ok(())
        });
        members.add_method_mut("deposit", |_, this, amount: i64| {
            this.0 += amount;
            Ok(this.0)
        });
        members.add_method("visit", |_, _, visitor: Function| visitor.call::<i64>(()));
        members.add_function("open", |_, ()| Ok(Account(0)));
        members.add_meta_function("__add", |_, (a, b): (Account, Account)| Ok(Account(a.0 + b.0)));
        members.add_meta_function("__eq", |_, (a, b): (Account, Account)| Ok(a == b));
        members.add_meta_method("__tostring", |_, this, ()| Ok(format!("account of {}", this.0)));
        members.add_meta_method_mut("__close", |_, this, ()| Ok(std::mem::take(&mut this.0)));
    }
}

#[derive(Default)]
struct Bag(HashMap<String, i64>);

impl UserData for Bag {
    fn register(members: &mut Members<Self>) {
        members.add_method("size", |_, this, ()| Ok(this.0.len()));
        members.add_meta_method("__index", |_, this, key: String| Ok(this.0.get(&key).copied()));
        members.add_meta_method_mut("__newindex", |_, this, (key, value)| Ok(this.0.insert(key, value)));
    }
}

struct Tally(i64);

impl UserData for Tally {
    fn register(members: &mut Members<Self>) {
        members.add_method_mut("next", |_, this, ()| {
            this.0 += 1;
            Ok(this.0)
        });
    }
}

#[test]
fn methods_fields_and_metamethods() -> Result<()> {
    let source = "local account, bag = ...
        for i = 1, 100 do account:deposit(i) account.balance = account.balance - 1 bag['k' .. i % 7] = i end
        local copy = account + account.open()
        do local closing <close> = account end
        return tostring(copy), account == account.open(), account.missing, bag:size(), bag.k1, getmetatable(bag)";
    for lua in engines() {
        let found: (String, bool, Option<i64>, usize, i64, bool) =
            lua.load(source).call((Account(0), Bag::default()))?;
        assert_eq!(found, ("account of 4950".into(), true, None, 7, 99, false));
    }
    Ok(())
}

#[test]
fn misuse_by_a_script_is_named() -> Result<()> {
    let lua = Lua::new();
    let run = |source: &str| {
        lua.load(format!("local a, bag = ... {source}"))
            .set_name("job")
            .call::<()>((Account(0), Bag::default()))
    };
    assert_fails(
        run("a.deposit(bag, 1)"),
        Runtime,
        "job:1: bad argument #1 to 'deposit' (Account expected, got Bag)",
    );
    assert_fails(
        run("a:deposit('x')"),
        Runtime,
        "job:1: bad argument #1 to 'deposit' (number expected, got string)",
    );
    assert_fails(
        run("a.deposit(io.stdout)"),
        Runtime,
        "job:1: bad argument #1 to 'deposit' (Account expected, got FILE*)",
    );
    assert_fails(run("a.owner = 1"), Runtime, "job:1: Account has no writable field 'owner'");
    assert_fails(run("a.balance = {}"), Conversion, "job:1: field 'balance': number expected, got table");
    let busy = "job:1: the Account is in use by a method that has not returned";
    assert_fails(run("a:visit(function() return a:deposit(1) + 1 end)"), Misuse, busy);
    run("assert(a:visit(function() return io.type(a) or a.balance end) == 0)")
}

#[test]
fn the_host_can_reach_the_value() -> Result<()> {
    let lua = Lua::new();
    let account = lua.create_userdata(Account(1))?;
    account.with_mut(|account: &mut Account| account.0 += 1)?;
    account.set("balance", account.call_method::<i64>("deposit", 1)? * 2)?;
    assert!(account.is::<Account>() && !account.is::<Bag>());
    assert_fails(account.with(|_: &Bag| ()), Conversion, "Bag expected, got Account");
    assert_eq!((account.get::<i64>("balance")?, account.take::<Account>()?), (6, Account(6)));
    assert_fails(
        account.get::<i64>("balance"),
        Misuse,
        "the Account is gone: it was taken, or its scope has ended",
    );
    Ok(())
}

#[test]
fn a_value_is_dropped_once_when_it_is_collected_or_with_its_engine() -> Result<()> {
    for lua in engines() {
        let drops = Drops::default();
        let tokens: Vec<Token> = (0..100).map(|_| drops.token()).collect();
        let kept: AnyUserData = lua.load("kept = (...)[1] return (...)[2]").call(tokens)?;
        lua.collect_garbage()?;
        assert_eq!(drops.count(), 98);
        drop(lua);
        assert_eq!(drops.count(), 100);
        drop(kept);
        assert_eq!(drops.count(), 100);
    }
    Ok(())
}

#[test]
fn the_debug_library_cannot_free_a_value_whose_method_is_running() -> Result<()> {
    struct Probe(Drops, #[expect(dead_code)] Token);
    impl UserData for Probe {
        fn register(members: &mut Members<Self>) {
            members
                .add_method("visit", |_, this, visitor: Function| visitor.call(()).map(|()| this.0.count()));
        }
    }
    let lua = Lua::builder().libraries([Library::Debug, Library::Coroutine]).build()?;
    let make = lua.create_function(|_, ()| {
        let drops = Drops::default();
        let token = drops.token();
        Ok(Probe(drops, token))
    })?;
    let source = "local make, outer = ..., coroutine.running()
        return make():visit(function()
            assert(type(select(2, debug.getlocal(outer, 0, 1))) == 'userdata')
            assert(not debug.setlocal(outer, 0, 1, 0))
            collectgarbage()
        end) + 0";
    assert_eq!(lua.load(source).call::<usize>(make)?, 0);
    Ok(())
}

#[test]
fn an_accessor_that_the_debug_library_has_replaced_is_an_error() -> Result<()> {
    let lua = Lua::builder().libraries([Library::Debug]).build()?;
    let source = "select(2, debug.getupvalue(debug.getmetatable(...).__index, 1)).balance = print return (...).balance";
    assert_fails(
        lua.load(source).set_name("job").call::<()>(Account(0)),
        Runtime,
        "job:1: the accessor has been altered",
    );
    Ok(())
}

#[test]
fn hot_methods_and_fields_stay_in_compiled_code() -> Result<()> {
    let (lua, keywords) = watched();
    let source = "local account, tally = ... for i = 1, 10000 do
        account:deposit(tally:next()) account.balance = account.balance - 1 end return account.balance";
    let balance: i64 = lua.load(source).call((Account(0), Tally(0)))?;
    let count = |wanted| keywords.lock().unwrap().iter().filter(|&&keyword| keyword == wanted).count();
    // The one exit is the loop's end.
    assert_eq!((balance, count("opt done"), count("opt invalidated"), count("exit")), (49_995_000, 1, 0, 1));
    Ok(())
}

#[test]
fn the_memory_that_a_value_holds_outside_counts() -> Result<()> {
    struct Image;
    impl UserData for Image {
        fn outside_bytes(&self) -> usize {
            1 << 20
        }
    }
    let lua = Lua::builder().memory_limit(64 << 20).build()?;
    lua.globals().set("image", lua.create_function(|_, ()| Ok(Image))?)?;
    let dropping = "local most = 0
        for _ = 1, 1500 do image() most = math.max(most, collectgarbage('count')) end
        return most / 1024";
    let megabytes: f64 = lua.load(dropping).call(())?;
    assert!((1.0..16.0).contains(&megabytes), "{megabytes} MB were in use");
    let keeping =
        "local kept = {} pcall(function() for i = 1, 1500 do kept[i] = image() end end) return #kept";
    let kept: i64 = lua.load(keeping).call(())?;
    assert!((60..=65).contains(&kept), "{kept} were kept");
    Ok(())
}
