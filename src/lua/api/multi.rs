//! Conversions of lists of values: arguments and results.

use super::stack::Stack;
use super::{FromLua, IntoLua, Lua, Result, Value, Variadic};

/// Arguments or results: one [`IntoLua`] value, a tuple of them or a [`Variadic`], which may also end a tuple.
/// It cannot be implemented outside this crate.
pub trait IntoLuaMulti {
    #[doc(hidden)]
    fn push_all(self, stack: &Stack) -> Result<()>;
}

/// Arguments or results: one [`FromLua`] value, a tuple of them or a [`Variadic`], which may also end a tuple.
/// As in Lua, missing values are nil and further ones are dropped. It cannot be implemented outside this crate.
pub trait FromLuaMulti: Sized {
    #[doc(hidden)]
    fn take(values: &mut Values) -> Result<Self>;
}

/// The values on a stack that have not been converted yet.
pub struct Values<'a> {
    pub(super) stack: &'a Stack<'a>,
    pub(super) next: usize,
    end: usize,
}

impl<'a> Values<'a> {
    #[inline]
    pub(super) fn from(stack: &'a Stack<'a>, first: usize) -> Self {
        Values { stack, next: first, end: stack.top() }
    }

    /// The index of the next value, or of a nil that stands for it.
    #[inline]
    pub(super) fn advance(&mut self) -> Result<usize> {
        self.next += 1;
        if self.next <= self.end { Ok(self.next - 1) } else { self.missing() }
    }

    #[inline(never)]
    fn missing(&self) -> Result<usize> {
        self.stack.push(Value::Nil)
    }
}

impl<T: IntoLua> IntoLuaMulti for T {
    #[inline]
    fn push_all(self, stack: &Stack) -> Result<()> {
        self.push_onto(stack)
    }
}

impl<T: FromLua> FromLuaMulti for T {
    #[inline(always)]
    fn take(values: &mut Values) -> Result<T> {
        T::read(values.stack, values.advance()?)
    }
}

impl IntoLuaMulti for () {
    #[inline]
    fn push_all(self, _: &Stack) -> Result<()> {
        Ok(())
    }
}

impl FromLuaMulti for () {
    #[inline]
    fn take(_: &mut Values) -> Result<()> {
        Ok(())
    }
}

macro_rules! tuples {
    (@one $($name:ident)*) => {
        impl<$($name: IntoLua,)* Last: IntoLuaMulti> IntoLuaMulti for ($($name,)* Last,) {
            #[inline]
            #[allow(non_snake_case)]
            fn push_all(self, stack: &Stack) -> Result<()> {
                let ($($name,)* last,) = self;
                $($name.push_onto(stack)?;)*
                last.push_all(stack)
            }
        }

        impl<$($name: FromLua,)* Last: FromLuaMulti> FromLuaMulti for ($($name,)* Last,) {
            #[inline]
            fn take(values: &mut Values) -> Result<Self> {
                Ok(($($name::take(values)?,)* Last::take(values)?,))
            }
        }
    };
    () => { tuples!(@one); };
    ($first:ident $($rest:ident)*) => {
        tuples!(@one $first $($rest)*);
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K);

impl<T: IntoLua> IntoLuaMulti for Variadic<T> {
    fn push_all(self, stack: &Stack) -> Result<()> {
        self.into_iter().try_for_each(|value| value.push_onto(stack))
    }
}

impl<T: FromLua> FromLuaMulti for Variadic<T> {
    fn take(values: &mut Values) -> Result<Self> {
        (values.next..values.end).map(|_| T::take(values)).collect()
    }
}

impl Lua {
    /// As [`Lua::convert`], for lists of values such as tuples and [`MultiValue`](super::MultiValue).
    pub fn convert_multi<T: FromLuaMulti>(&self, values: impl IntoLuaMulti) -> Result<T> {
        let stack = self.stack()?;
        values.push_all(&stack)?;
        T::take(&mut Values::from(&stack, stack.base))
    }
}
