//! The methods, fields and metamethods of a userdata type, and the metatable that they make.

use std::any::TypeId;
use std::marker::PhantomData;

use super::callback::{self, Body, Fault, Outcome};
use super::multi::Values;
use super::object::{Object, name_of};
use super::{FromLua, FromLuaMulti, Function, IntoLua, IntoLuaMulti, Lua, MaybeSend, Result};

/// A Rust type whose values Lua can hold. Passing one moves it into the engine, and taking one as an
/// argument or a result clones it.
///
/// ```
/// use trufa::{Lua, Members, UserData};
///
/// #[derive(Clone)]
/// struct Counter(i64);
///
/// impl UserData for Counter {
///     fn register(members: &mut Members<Self>) {
///         members.add_field_getter("count", |_, this| Ok(this.0));
///         members.add_method_mut("add", |_, this, step: i64| Ok(this.0 += step));
///         members.add_meta_function("__add", |_, (a, b): (Counter, Counter)| Ok(Counter(a.0 + b.0)));
///     }
/// }
///
/// let lua = Lua::new();
/// let doubled: i64 = lua.load("local c = ... c:add(20) return (c + c).count").call(Counter(1))?;
/// assert_eq!(doubled, 42);
/// # Ok::<(), trufa::Error>(())
/// ```
pub trait UserData: MaybeSend + Sized + 'static {
    /// Says what Lua can do with one. Each engine asks once.
    fn register(_members: &mut Members<Self>) {}

    /// The memory that the value holds outside the engine, such as a buffer's. It is asked as the value moves into
    /// Lua, and counts toward the next collection and the memory limit until the value is collected.
    fn outside_bytes(&self) -> usize {
        0
    }
}

/// What [`UserData::register`] adds to.
///
/// A method borrows its value as a `RefCell` would: if it calls back into Lua, a borrow there that
/// conflicts is an error.
pub struct Members<T> {
    lua: Lua,
    members: Vec<(Role, String, Result<Function>)>,
    owner: PhantomData<fn(T)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Method,
    Getter,
    Setter,
    Meta,
}

/// Runs a method on the object that is its first argument.
#[inline(always)]
fn with_receiver<T: UserData>(
    values: &mut Values,
    method: impl FnOnce(&Object<T>, &mut Values) -> Outcome,
) -> Outcome {
    let stack = values.stack;
    let receiver = values.advance()?;
    stack.with_object(receiver, |object| method(object, values)).map_err(Fault::Argument)?
}

impl<T: UserData> Members<T> {
    fn add(&mut self, role: Role, name: &str, body: impl Body + MaybeSend) {
        self.members.push((role, name.into(), self.lua.function_of(body)));
    }

    fn add_reader<A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        role: Role,
        name: &str,
        method: impl Fn(&Lua, &T, A) -> Result<R> + MaybeSend + 'static,
    ) {
        self.add(role, name, move |values| {
            with_receiver(values, |object, values| {
                callback::call(values, |lua, arguments| object.with(|this| method(lua, this, arguments))?)
            })
        });
    }

    fn add_writer<A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        role: Role,
        name: &str,
        method: impl Fn(&Lua, &mut T, A) -> Result<R> + MaybeSend + 'static,
    ) {
        self.add(role, name, move |values| {
            with_receiver(values, |object, values| {
                callback::call(values, |lua, arguments| {
                    object.with_mut(|this| method(lua, this, arguments))?
                })
            })
        });
    }

    /// `value:name(arguments)`.
    pub fn add_method<A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        name: &str,
        method: impl Fn(&Lua, &T, A) -> Result<R> + MaybeSend + 'static,
    ) {
        self.add_reader(Role::Method, name, method);
    }

    /// `value:name(arguments)`, which may change the value.
    pub fn add_method_mut<A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        name: &str,
        method: impl Fn(&Lua, &mut T, A) -> Result<R> + MaybeSend + 'static,
    ) {
        self.add_writer(Role::Method, name, method);
    }

    /// A method that awaits a future. The closure copies what the future needs of the value.
    pub fn add_async_method<A, R, F>(
        &mut self,
        name: &str,
        method: impl Fn(Lua, &T, A) -> F + MaybeSend + 'static,
    ) where
        A: FromLuaMulti,
        R: IntoLuaMulti,
        F: Future<Output = Result<R>> + MaybeSend + 'static,
    {
        self.add(Role::Method, name, move |values| {
            with_receiver(values, |object, values| {
                callback::wait(values, |lua, arguments| object.with(|this| method(lua, this, arguments)))
            })
        });
    }

    /// `value.name(arguments)`.
    pub fn add_function<A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        name: &str,
        function: impl Fn(&Lua, A) -> Result<R> + MaybeSend + 'static,
    ) {
        self.members.push((Role::Method, name.into(), self.lua.create_function(function)));
    }

    /// `value.name`.
    pub fn add_field_getter<V: IntoLua>(
        &mut self,
        name: &str,
        getter: impl Fn(&Lua, &T) -> Result<V> + MaybeSend + 'static,
    ) {
        self.add_reader(Role::Getter, name, move |lua, this, ()| getter(lua, this));
    }

    /// `value.name = new`.
    pub fn add_field_setter<V: FromLua>(
        &mut self,
        name: &str,
        setter: impl Fn(&Lua, &mut T, V) -> Result<()> + MaybeSend + 'static,
    ) {
        let place = format!("field '{name}'");
        self.add(Role::Setter, name, move |values| {
            with_receiver(values, |object, values| {
                let _key = values.advance()?;
                let new = V::take(values).map_err(|error| error.within(&place))?;
                callback::call(values, |lua, ()| object.with_mut(|this| setter(lua, this, new))?)
            })
        });
    }

    /// A metamethod whose first operand is the value, such as `__tostring`, `__len` or `__call`.
    /// `__index` and `__newindex` get the keys that name no method or field.
    pub fn add_meta_method<A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        name: &str,
        method: impl Fn(&Lua, &T, A) -> Result<R> + MaybeSend + 'static,
    ) {
        self.add_reader(Role::Meta, name, method);
    }

    /// A metamethod that may change the value, such as `__newindex` or `__close`.
    pub fn add_meta_method_mut<A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        name: &str,
        method: impl Fn(&Lua, &mut T, A) -> Result<R> + MaybeSend + 'static,
    ) {
        self.add_writer(Role::Meta, name, method);
    }

    /// A metamethod that takes its operands as they come, such as `__add`, where the value may be either.
    pub fn add_meta_function<A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        name: &str,
        function: impl Fn(&Lua, A) -> Result<R> + MaybeSend + 'static,
    ) {
        self.members.push((Role::Meta, name.into(), self.lua.create_function(function)));
    }
}

impl Lua {
    /// A reference to it.
    pub(super) fn metatable_of<T: UserData>(&self) -> Result<u32> {
        let stack = self.stack()?;
        if let Some(&known) = stack.lock.metatables.borrow().get(&TypeId::of::<T>()) {
            return Ok(known);
        }
        let mut members = Members { lua: self.borrowed(), members: Vec::new(), owner: PhantomData };
        T::register(&mut members);
        let metatable = self.hold_metatable(name_of::<T>(), &members.members)?;
        stack.lock.metatables.borrow_mut().insert(TypeId::of::<T>(), metatable);
        Ok(metatable)
    }

    fn hold_metatable(&self, type_name: &str, members: &[(Role, String, Result<Function>)]) -> Result<u32> {
        let stack = self.stack()?;
        let push_table = |role: Role| -> Result<usize> {
            let table = stack.push_table()?;
            let mut members = members.iter().filter(|member| member.0 == role);
            members.try_for_each(|(_, name, function)| stack.set_field(table, name, function.clone()?))?;
            Ok(table)
        };
        let metatable = push_table(Role::Meta)?;
        stack.set_field(metatable, "__name", type_name)?;
        // One script must not change a type for the others.
        stack.set_field(metatable, "__metatable", false)?;

        stack.push("__index")?;
        // A table of methods alone is found without a call.
        if members.iter().any(|(role, name, _)| *role == Role::Getter || name == "__index") {
            push_table(Role::Getter)?;
            stack.push_entry(metatable, "__index")?;
            push_table(Role::Method)?;
            stack.with(|context| context.join_getters())?;
        } else {
            push_table(Role::Method)?;
        }
        stack.set_entry(metatable, true)?;

        stack.push("__newindex")?;
        push_table(Role::Setter)?;
        stack.push_entry(metatable, "__newindex")?;
        stack.with(|context| context.join_setters())?;
        stack.set_entry(metatable, true)?;
        Ok(stack.with(|context| context.new_ref(metatable)))
    }
}
