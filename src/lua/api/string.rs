//! Handles to strings.

use super::convert::not_utf8;
use super::{Lua, LuaString, Result};

impl Lua {
    /// A string of these bytes.
    pub fn create_string(&self, bytes: impl AsRef<[u8]>) -> Result<LuaString> {
        LuaString::new(self, bytes.as_ref())
    }
}

impl LuaString {
    /// Its text, if it is UTF-8.
    pub fn to_str(&self) -> Result<&str> {
        str::from_utf8(self.as_bytes()).map_err(|_| not_utf8())
    }
}
