//! Numbers that Rust and Lua share without copying.

use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::convert::{from_lua, into_lua};
use super::handle::Handle;
use super::object::name_of;
use super::stack::Stack;
use super::{Element, FromLua, IntoLua, Lua, Result, Value};

/// A fixed number of numbers, which Rust sees as a slice. Lua indexes it from 1, about as quickly as a table.
///
/// ```
/// let lua = trufa::Lua::new();
/// let samples = lua.create_buffer::<f32>(3)?;
/// samples.with_mut(|items| items.copy_from_slice(&[1.0, 2.0, 3.0]))?;
/// lua.load("local s = ... for i = 1, #s do s[i] = s[i] / 2 end").call::<()>(&samples)?;
/// assert_eq!(samples.with(<[f32]>::to_vec)?, [0.5, 1.0, 1.5]);
/// # Ok::<(), trufa::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Buffer<T>(Handle, PhantomData<T>);

impl Lua {
    /// A buffer of zeros. The memory limit counts it.
    pub fn create_buffer<T: Element>(&self, length: usize) -> Result<Buffer<T>> {
        let stack = self.stack()?;
        stack.with(|context| context.new_buffer::<T>(length))?;
        Ok(Buffer(stack.hold(stack.base), PhantomData))
    }
}

impl<T: Element> Buffer<T> {
    /// Lends the items to a closure, which cannot use the engine.
    pub fn with<R>(&self, action: impl FnOnce(&[T]) -> R) -> Result<R> {
        self.with_mut(|items| action(items))
    }

    /// Lends the items to a closure, which may change them and cannot use the engine.
    pub fn with_mut<R>(&self, action: impl FnOnce(&mut [T]) -> R) -> Result<R> {
        let stack = self.0.stack()?;
        // A panic must not leave the engine out of use.
        let result = stack.with(|context| {
            let items = context.to_buffer(stack.base).expect("the handle is of such a buffer");
            catch_unwind(AssertUnwindSafe(|| action(items)))
        });
        Ok(result.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}

into_lua!([T] for Buffer<T>, |buffer, stack| stack.push_handle(&buffer.0));
into_lua!([T] for &Buffer<T>, |buffer, stack| stack.push_handle(&buffer.0));
from_lua!([T: Element] for Buffer<T>, |stack, index| {
    if stack.with(|context| context.to_buffer::<T>(index).is_none()) {
        return Err(stack.wrong_type(index, &format!("buffer of {}", name_of::<T>())));
    }
    Ok(Buffer(stack.hold(index), PhantomData))
});
