//! Any Lua value, and the handles among them. What a handle can do is in the file of its name.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};

use super::Variadic;
use super::handle::Handle;

/// A Lua value. `==` is identity, except that strings compare by their bytes.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// `nil`.
    #[default]
    Nil,
    /// `true` or `false`.
    Boolean(bool),
    /// An integer.
    Integer(i64),
    /// A float.
    Number(f64),
    /// A string of bytes.
    String(LuaString),
    /// A table.
    Table(Table),
    /// A function, of Lua or of the host.
    Function(Function),
    /// A coroutine.
    Coroutine(Coroutine),
    /// A userdata.
    UserData(AnyUserData),
}

impl Value {
    /// What Lua's `type` gives.
    pub fn type_name(&self) -> &'static str {
        match self {
            Value::Nil => "nil",
            Value::Boolean(_) => "boolean",
            Value::Integer(_) | Value::Number(_) => "number",
            Value::String(_) => "string",
            Value::Table(_) => "table",
            Value::Function(_) => "function",
            Value::Coroutine(_) => "thread",
            Value::UserData(_) => "userdata",
        }
    }

    /// Whether it is nil.
    pub fn is_nil(&self) -> bool {
        matches!(self, Value::Nil)
    }
}

/// Any number of Lua values, as they are.
pub type MultiValue = Variadic<Value>;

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

/// A Lua table. Clones are the same table. Methods respect its metatable, unless their name starts with `raw`.
///
/// ```
/// let lua = trufa::Lua::new();
/// let stock = lua.create_table_from([("tea", 3), ("cake", 0)])?;
/// stock.set("cake", 2)?;
/// let counts = stock.pairs::<String, i64>().map(|entry| Ok(entry?.1));
/// assert_eq!(counts.sum::<trufa::Result<i64>>()?, 5);
/// # Ok::<(), trufa::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Table(pub(super) Handle);

/// A function, of Lua or of the host.
#[derive(Clone, Debug, PartialEq)]
pub struct Function(pub(super) Handle);

/// A Lua coroutine.
///
/// ```
/// use trufa::{CoroutineStatus, Lua};
///
/// let lua = Lua::new();
/// let squares = lua.create_coroutine(&lua.load("for i = 1, 2 do coroutine.yield(i * i) end").into_function()?)?;
/// let next = || squares.resume::<Option<i64>>(());
/// assert_eq!([next()?, next()?, next()?], [Some(1), Some(4), None]);
/// assert_eq!(squares.status()?, CoroutineStatus::Dead);
/// # Ok::<(), trufa::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Coroutine(pub(super) Handle);

/// A userdata of any type.
///
/// A reference to its value cannot leave the closure that gets it:
///
/// ```compile_fail
/// struct Name(String);
/// impl trufa::UserData for Name {}
///
/// let lua = trufa::Lua::new();
/// let name = lua.create_userdata(Name("text".into())).unwrap();
/// let text: &str = name.with(|name: &Name| name.0.as_str()).unwrap();
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct AnyUserData(pub(super) Handle);

impl LuaString {
    /// Its bytes.
    pub fn as_bytes(&self) -> &[u8] {
        self.0.bytes()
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
