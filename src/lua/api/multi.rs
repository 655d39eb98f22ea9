//! Conversions of lists of values: arguments and results.

use std::ops::{Deref, DerefMut};

use super::stack::Stack;
use super::{FromLua, IntoLua, Result, Value};

/// Any number of Lua values, as they are.
pub type MultiValue = Variadic<Value>;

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
        Values { stack, next: first, end: stack.height() }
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

/// All the remaining arguments or results, where a `Vec` would be one table.
///
/// ```
/// use trufa::{Lua, Variadic};
///
/// let lua = Lua::new();
/// let join = lua.create_function(|_, (glue, parts): (String, Variadic<String>)| Ok(parts.join(&glue)))?;
/// assert_eq!(join.call::<String>(("-", "a", "b", 3))?, "a-b-3");
/// # Ok::<(), trufa::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variadic<T>(Vec<T>);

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

impl<T> Default for Variadic<T> {
    fn default() -> Self {
        Variadic(Vec::new())
    }
}

impl<T> Deref for Variadic<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T> DerefMut for Variadic<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}

impl<T> From<Vec<T>> for Variadic<T> {
    fn from(values: Vec<T>) -> Self {
        Variadic(values)
    }
}

impl<T> FromIterator<T> for Variadic<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Variadic(values.into_iter().collect())
    }
}

impl<T> IntoIterator for Variadic<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
