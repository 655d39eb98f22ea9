use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use trufa::ErrorKind::Misuse;
use trufa::{Function, Lua, Result};

use crate::support::{assert_fails, assert_usable, engines};
use crate::userdata::Account;

const FUNCTION_GONE: &str = "the host function is gone: its scope has ended";
const ACCOUNT_GONE: &str = "the Account is gone: it was taken, or its scope has ended";

#[test]
fn a_scope_lends_until_it_ends_even_to_compiled_code() -> Result<()> {
    for lua in engines() {
        let source = "function() for i = 1, 100 do note(account:deposit(1)) end end";
        let run: Function = lua.load(source).set_name("job").eval()?;
        let (mut account, mut notes, shared) = (Account(0), Vec::new(), Rc::new(Cell::new(0)));
        let note = lua.scope(|scope| {
            let counter = shared.clone();
            let notes = &mut notes;
            let note = scope.create_function_mut(move |_, balance: i64| {
                notes.push(balance);
                Ok(counter.replace(balance))
            })?;
            lua.globals().set("note", &note)?;
            lua.globals().set("account", scope.create_userdata_ref_mut(&mut account)?)?;
            run.call::<()>(()).map(|()| note)
        })?;
        assert_eq!((account.0, notes.len(), shared.get(), Rc::strong_count(&shared)), (100, 100, 100, 1));
        assert_fails(run.call::<()>(()), Misuse, &format!("job:1: {ACCOUNT_GONE}"));
        assert_fails(note.call::<()>(1), Misuse, FUNCTION_GONE);
    }
    Ok(())
}

#[test]
fn a_shared_loan_cannot_be_changed_or_taken() -> Result<()> {
    let (lua, account) = (Lua::new(), Account(5));
    lua.scope(|scope| {
        let lent = scope.create_userdata_ref(&account)?;
        assert_fails(lent.call_method::<()>("deposit", 1), Misuse, "the Account is lent for reading only");
        assert_fails(lent.take::<Account>(), Misuse, "the Account is only lent");
        assert_eq!(lent.get::<i64>("balance")?, account.0);
        Ok(())
    })
}

#[test]
fn a_scope_that_panics_ends_its_loans() {
    let (lua, mut account) = (Lua::new(), Account(5));
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        lua.scope(|scope| -> Result<()> {
            lua.globals().set("account", scope.create_userdata_ref_mut(&mut account)?)?;
            lua.globals().set("nothing", scope.create_function(|_, ()| Ok(()))?)?;
            panic!("in a scope")
        })
    }));
    assert!(outcome.is_err());
    assert_fails(
        lua.load("account.balance").set_name("job").eval::<i64>(),
        Misuse,
        &format!("job:1: {ACCOUNT_GONE}"),
    );
    assert_fails(lua.load("nothing()").set_name("job").exec(), Misuse, &format!("job:1: {FUNCTION_GONE}"));
    assert_usable(&lua);
}
