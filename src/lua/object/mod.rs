//! Lua's own kinds of object: tables and userdata.

pub mod table;
pub mod userdata;
