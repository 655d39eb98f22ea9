//! Application data: one value of each type, which host functions reach through their `Lua`.

use std::any::TypeId;

use super::object::{Object, name_of};
use super::stack::Stack;
use super::{Error, Lua, MaybeSend, Result, UserDataRef, UserDataRefMut};

impl Lua {
    /// Keeps a value for host functions, and gives the one of its type that was there. No script can reach it.
    ///
    /// ```
    /// struct Visits(u32);
    ///
    /// let lua = trufa::Lua::new();
    /// lua.set_app_data(Visits(0))?;
    /// let visit = lua.create_function(|lua, ()| Ok(lua.app_data_mut::<Visits>()?.0 += 1))?;
    /// lua.load("local visit = ... visit() visit()").call::<()>(visit)?;
    /// assert_eq!(lua.app_data_ref::<Visits>()?.0, 2);
    /// # Ok::<(), trufa::Error>(())
    /// ```
    pub fn set_app_data<T: MaybeSend + 'static>(&self, value: T) -> Result<Option<T>> {
        let stack = self.stack()?;
        stack.with(|context| {
            context.push_nil();
            let no_metatable = context.new_ref(stack.base);
            let made = context.new_userdata(Object::hosted(Some(value)), no_metatable);
            context.unref(no_metatable);
            made
        })?;
        let previous = self.remove_app_data()?;
        let reference = stack.with(|context| context.new_ref(stack.base + 1));
        stack.lock.app_data.borrow_mut().insert(TypeId::of::<T>(), reference);
        Ok(previous)
    }

    /// Borrows the application data of a type. It is an error if there is none.
    pub fn app_data_ref<T: 'static>(&self) -> Result<UserDataRef<T>> {
        let stack = self.stack_with_app_data::<T>()?;
        stack.borrow(stack.base)
    }

    /// Borrows the application data of a type, to change it. It is an error if there is none.
    pub fn app_data_mut<T: 'static>(&self) -> Result<UserDataRefMut<T>> {
        let stack = self.stack_with_app_data::<T>()?;
        stack.borrow_mut(stack.base)
    }

    /// Takes the application data of a type out, if there is any.
    pub fn remove_app_data<T: 'static>(&self) -> Result<Option<T>> {
        let stack = self.stack()?;
        let Some(reference) = stack.push_app_data::<T>() else { return Ok(None) };
        let value = stack.with_object(stack.base, Object::take)??;
        stack.lock.app_data.borrow_mut().remove(&TypeId::of::<T>());
        stack.with(|context| context.unref(reference));
        Ok(Some(value))
    }

    fn stack_with_app_data<T: 'static>(&self) -> Result<Stack<'_>> {
        let stack = self.stack()?;
        match stack.push_app_data::<T>() {
            Some(_) => Ok(stack),
            None => {
                Err(Error::misuse(format_args!("there is no application data of type {}", name_of::<T>())))
            }
        }
    }
}

impl Stack<'_> {
    /// Gives its reference.
    fn push_app_data<T: 'static>(&self) -> Option<u32> {
        let reference = *self.lock.app_data.borrow().get(&TypeId::of::<T>())?;
        self.with(|context| context.push_ref(reference));
        Some(reference)
    }
}
