//! Following a chain of `__index` or `__newindex` values. Slow paths and helpers read the tables as
//! they are. Inline caches follow the same chain with a [`Reader`] that notes what it has relied on.

use std::convert::Infallible;

use super::state::Event;
use super::{Function, HelperContext};
use crate::heap::{Tag, Value};
use crate::lua::object::table::Table;
use crate::lua::object::userdata::Userdata;

/// How long a chain of `__index` or `__newindex` values may be, as in Lua 5.4.
const MAX_CHAIN: usize = 2000;
/// Following no more of a chain than this spends nothing.
const FREE_LINKS: usize = 8;

/// Where following `__index` or `__newindex` ends.
pub enum Reach {
    /// At a table that has the key, with its value, or that has no handler.
    Table(Table, Value),
    /// At a function, with the value whose metatable holds it.
    Handler(Value, Value),
    /// At a value that cannot be indexed.
    Dead(Value),
    Endless,
}

/// Reads the links of a chain. `links` says how many have been followed so far.
pub trait Reader {
    /// Why it gives up.
    type Refusal;

    /// The table's own value for the key.
    fn get(&mut self, table: Table, links: usize) -> Result<Value, Self::Refusal>;

    /// The handler in the object's metatable, or nil.
    fn handler(&mut self, object: Value, links: usize) -> Result<Value, Self::Refusal>;
}

#[inline(always)]
pub fn follow_with<R: Reader>(reader: &mut R, mut object: Value) -> Result<Reach, R::Refusal> {
    for links in 0..MAX_CHAIN {
        let table = Table::of(object);
        if let Some(table) = table {
            let value = reader.get(table, links)?;
            if !value.is_nil() {
                return Ok(Reach::Table(table, value));
            }
        }
        let handler = reader.handler(object, links)?;
        match handler.tag() {
            Tag::NIL => return Ok(table.map_or(Reach::Dead(object), |table| Reach::Table(table, Value::NIL))),
            Tag::FUNCTION => return Ok(Reach::Handler(handler, object)),
            _ => object = handler,
        }
    }
    Ok(Reach::Endless)
}

/// Follows the event's chain as it is now. `get` reads the key in one table.
#[inline(always)]
pub fn follow(cx: &HelperContext, event: Event, object: Value, get: impl Fn(Table) -> Value) -> Reach {
    let Ok(reach) = follow_with(&mut Plain { cx, event, get }, object);
    reach
}

struct Plain<'a, Get> {
    cx: &'a HelperContext,
    event: Event,
    get: Get,
}

impl<Get: Fn(Table) -> Value> Reader for Plain<'_, Get> {
    type Refusal = Infallible;

    #[inline(always)]
    fn get(&mut self, table: Table, _links: usize) -> Result<Value, Infallible> {
        Ok((self.get)(table))
    }

    #[inline(always)]
    fn handler(&mut self, object: Value, links: usize) -> Result<Value, Infallible> {
        if links > FREE_LINKS {
            self.cx.spend(1);
        }
        let lua = self.cx.language();
        Ok(match Table::of(object) {
            Some(table) => lua.table_metamethod(table, self.event),
            None => lua.metamethod(members_of(object).unwrap_or(object), self.event),
        })
    }
}

/// The payload of a userdata that a host's function captures last, and whose metatable indexes that function.
pub struct FunctionMembers;

fn members_of(object: Value) -> Option<Value> {
    let function: Function = object.get()?;
    let members = function.captures().last()?.get();
    members.get::<Userdata>()?.payload.is::<FunctionMembers>().then_some(members)
}
