//! A list of any length among arguments or results.

use std::ops::{Deref, DerefMut};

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
