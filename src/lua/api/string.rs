//! Handles to strings.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};

use super::convert::not_utf8;
use super::stack::Handle;
use super::{Lua, Result};
use crate::heap::Str;

/// A Lua string: any bytes, without a copy. It stays readable after its engine has been dropped.
///
/// The bytes cannot outlive the handle:
///
/// ```compile_fail,E0505
/// let lua = trufa::Lua::new();
/// let string = lua.create_string("text").unwrap();
/// let bytes = string.as_bytes();
/// drop(string);
/// assert_eq!(bytes, b"text");
/// ```
#[derive(Clone)]
pub struct LuaString(pub(super) Handle);

impl Lua {
    /// A string of these bytes.
    pub fn create_string(&self, bytes: impl AsRef<[u8]>) -> Result<LuaString> {
        let stack = self.stack()?;
        stack.push_bytes(bytes.as_ref())?;
        Ok(LuaString(stack.hold(stack.base)))
    }
}

impl LuaString {
    /// Its bytes.
    pub fn as_bytes(&self) -> &[u8] {
        // This needs no lock: strings neither move nor change, and the handle keeps this one's memory.
        self.0.value().cast::<Str>().bytes()
    }

    /// Its text, if it is UTF-8.
    pub fn to_str(&self) -> Result<&str> {
        str::from_utf8(self.as_bytes()).map_err(|_| not_utf8())
    }

    /// Its text, with a replacement character for whatever is not UTF-8.
    pub fn to_string_lossy(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self.as_bytes())
    }
}

impl AsRef<[u8]> for LuaString {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl<T: AsRef<[u8]> + ?Sized> PartialEq<T> for LuaString {
    fn eq(&self, other: &T) -> bool {
        self.as_bytes() == other.as_ref()
    }
}

impl Eq for LuaString {}

impl Hash for LuaString {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_bytes().hash(state);
    }
}

impl fmt::Debug for LuaString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.as_bytes().escape_ascii())
    }
}
