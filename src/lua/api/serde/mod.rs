//! Conversions through serde.

mod deserializer;
mod serializer;

use std::cell::Cell;
use std::fmt::Display;

use serde_core::de::DeserializeOwned;
use serde_core::{Serialize, de, ser};

use super::convert::{from_lua, into_lua};
use super::stack::Stack;
use super::{Error, FromLua, IntoLua, Lua, Result, Value};
use deserializer::Deserializer;
use serializer::Serializer;

/// Tables may share subtables, so a small script could describe more values than memory holds. A
/// conversion reads this many, and one more for each byte that the engine uses.
const MIN_VALUES: usize = 1 << 20;

/// Converts its content through serde, as an argument, a result or a table's value.
///
/// Structs and maps are tables, sequences are tables from 1, and `None` and `()` are nil. A variant
/// of an enum is its name, or a table of its name and its content. Metatables are passed by.
///
/// ```
/// use trufa::{Lua, Serde};
///
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Order { item: String, count: u32 }
///
/// let order = Order { item: "tea".into(), count: 2 };
/// let lua = Lua::new();
/// let double = lua.load("local order = ... order.count = order.count * 2 return order");
/// let Serde(order): Serde<Order> = double.call(Serde(&order))?;
/// assert_eq!(order.count, 4);
/// # Ok::<(), trufa::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Serde<T>(pub T);

into_lua!([T: Serialize] for Serde<T>, |value, stack| value.0.serialize(Serializer(stack)));
from_lua!([T: DeserializeOwned] for Serde<T>, |stack, index| {
    let top = stack.top();
    let budget = MIN_VALUES + stack.with(|context| context.memory_used());
    let value = Deserializer::read_all(stack, index, &Cell::new(budget));
    stack.lock.truncate(top);
    value.map(Serde)
});

impl Lua {
    /// A Lua value from any serializable one: see [`Serde`].
    pub fn to_value(&self, value: &(impl Serialize + ?Sized)) -> Result<Value> {
        self.convert(Serde(value))
    }

    /// Deserializes a Lua value: see [`Serde`]. An error names the way to the wrong part.
    pub fn from_value<T: DeserializeOwned>(&self, value: impl IntoLua) -> Result<T> {
        self.convert(value).map(|Serde(value)| value)
    }
}

impl ser::Error for Error {
    fn custom<T: Display>(message: T) -> Error {
        Error::conversion(message)
    }
}

impl de::Error for Error {
    fn custom<T: Display>(message: T) -> Error {
        Error::conversion(message)
    }
}
