//! Application data, user values, borrowed arguments and numeric buffers.

use std::panic::{AssertUnwindSafe, catch_unwind};

use trufa::{
    AnyUserData, Buffer, ErrorKind, Function, Lua, Result, Table, UserData, UserDataRef, UserDataRefMut,
};

struct Account(i64);

impl UserData for Account {}

fn bank() -> Result<Lua> {
    let lua = Lua::new();
    let sum = lua.create_function(|_, (a, b): (UserDataRef<Account>, UserDataRef<Account>)| Ok(a.0 + b.0))?;
    let drain =
        lua.create_function(|_, (mut from, mut to): (UserDataRefMut<Account>, UserDataRefMut<Account>)| {
            to.0 += std::mem::take(&mut from.0);
            Ok(to.0)
        })?;
    lua.globals().set("sum", sum)?;
    lua.globals().set("drain", drain)?;
    lua.globals().set("a", Account(1))?;
    lua.globals().set("b", Account(2))?;
    Ok(lua)
}

#[test]
fn an_argument_is_borrowed_as_from_a_ref_cell() -> Result<()> {
    let lua = bank()?;
    assert_eq!(lua.load("sum(a, a), drain(a, b), sum(a, a)").eval::<(i64, i64, i64)>()?, (2, 3, 0));
    let conflict = lua.load("drain(a, a)").exec().unwrap_err();
    assert!(conflict.to_string().contains("the Account is in use"), "{conflict}");
    let wrong = lua.load("sum(a, {})").exec().unwrap_err();
    assert!(wrong.to_string().ends_with("bad argument #2 to 'sum' (Account expected, got table)"), "{wrong}");
    assert_eq!(lua.load("drain(b, a)").eval::<i64>()?, 3);
    Ok(())
}

#[test]
fn a_borrow_keeps_its_value_and_its_engine() -> Result<()> {
    let lua = bank()?;
    let handle: AnyUserData = lua.globals().get("b")?;
    let account = handle.borrow::<Account>()?;
    assert_eq!(handle.take::<Account>().err().map(|error| error.kind()), Some(ErrorKind::Misuse));
    drop(handle);
    lua.load("b = nil collectgarbage()").exec()?;
    let globals = lua.globals();
    drop(lua);
    assert_eq!(account.0, 2);
    drop(account);
    assert_eq!(globals.get::<i64>("x").unwrap_err().kind(), ErrorKind::Misuse);
    Ok(())
}

#[test]
fn a_borrow_cannot_outlast_a_scopes_loan() -> Result<()> {
    let lua = Lua::new();
    let account = Account(1);
    let refusal = lua.scope(|scope| Ok(scope.create_userdata_ref(&account)?.borrow::<Account>().err()))?;
    assert!(refusal.is_some_and(|error| error.to_string().contains("is only lent")));
    Ok(())
}

#[test]
fn application_data_is_one_value_of_each_type() -> Result<()> {
    let lua = Lua::new();
    assert!(lua.app_data_ref::<String>().is_err_and(|error| error.to_string().contains("of type String")));
    assert_eq!(lua.set_app_data(String::from("first"))?, None);
    assert_eq!(lua.set_app_data(7_u8)?, None);
    lua.collect_garbage()?;
    let borrowed = lua.app_data_ref::<String>()?;
    assert!(lua.app_data_mut::<String>().is_err() && lua.set_app_data(String::new()).is_err());
    drop(borrowed);
    assert_eq!(lua.set_app_data(String::from("second"))?.as_deref(), Some("first"));
    assert_eq!([lua.remove_app_data::<u8>()?, lua.remove_app_data::<u8>()?], [Some(7), None]);
    assert_eq!(*lua.app_data_ref::<String>()?, "second");
    Ok(())
}

#[test]
fn a_user_value_lives_and_dies_with_its_userdata() -> Result<()> {
    let lua = Lua::new();
    let account = lua.create_userdata(Account(0))?;
    assert_eq!(account.user_value::<Option<i64>>()?, None);
    lua.collect_garbage()?;
    let source = "return setmetatable({owner = ...}, {__gc = function() gone = true end})";
    account.set_user_value(lua.load(source).call::<Table>(&account)?)?;
    lua.load("for i = 1, 1e5 do last = {i} end collectgarbage()").exec()?;
    assert_eq!(account.user_value::<Table>()?.get::<AnyUserData>("owner")?, account);
    assert!(!lua.globals().get::<bool>("gone")?);
    drop(account);
    lua.collect_garbage()?;
    assert!(lua.globals().get::<bool>("gone")?);
    Ok(())
}

#[test]
fn compiled_code_rounds_and_wraps_as_rust_does() -> Result<()> {
    const LENGTH: usize = 100_000;
    let lua = Lua::new();
    let source = "local from, to, back = ... for i = 1, #from do to[i] = from[i] back[i] = to[i] end";
    let floats: Vec<f64> = (0..LENGTH).map(|n| (n as f64).sin() * 2_f64.powi(n as i32 % 300 - 160)).collect();
    let from = lua.create_buffer::<f64>(LENGTH)?;
    from.with_mut(|items| items.copy_from_slice(&floats))?;
    let narrow = lua.create_buffer::<f32>(LENGTH)?;
    let copy: Function = lua.load(source).into_function()?;
    for _ in 0..5 {
        let back = lua.create_buffer::<f64>(LENGTH)?;
        copy.call::<()>((&from, &narrow, &back))?;
        assert!(
            back.with(|items| items
                .iter()
                .zip(&floats)
                .all(|(&got, &float)| got == f64::from(float as f32)))?
        );
    }
    let ints = lua.create_buffer::<i32>(LENGTH)?;
    ints.with_mut(|items| items.iter_mut().zip(-50_000..).for_each(|(item, int)| *item = int))?;
    let bytes = lua.create_buffer::<u8>(LENGTH)?;
    let back = lua.create_buffer::<u32>(LENGTH)?;
    for _ in 0..5 {
        copy.call::<()>((&ints, &bytes, &back))?;
        assert!(back.with(|items| {
            items.iter().zip(-50_000..).all(|(&got, int): (_, i32)| got == (int & 255) as u32)
        })?);
    }
    Ok(())
}

#[test]
fn a_buffer_is_lent_alone_and_keeps_its_type() -> Result<()> {
    let lua = Lua::builder().memory_limit(1 << 20).build()?;
    let buffer = lua.create_buffer::<u8>(4)?;
    assert_eq!(buffer.with(|_| lua.load("").exec().unwrap_err().kind())?, ErrorKind::Misuse);
    assert!(catch_unwind(AssertUnwindSafe(|| buffer.with(|items| items[4]))).is_err());
    assert_eq!(lua.convert::<Buffer<u8>>(&buffer)?, buffer);
    assert_eq!(
        lua.convert::<Buffer<f32>>(&buffer).unwrap_err().to_string(),
        "buffer of f32 expected, got buffer"
    );
    assert_eq!(lua.create_buffer::<f64>(1 << 20).unwrap_err().kind(), ErrorKind::Memory);
    assert_eq!(lua.create_buffer::<f64>(usize::MAX).unwrap_err().kind(), ErrorKind::Memory);
    Ok(())
}
