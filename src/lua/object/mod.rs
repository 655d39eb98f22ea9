//! Lua's own kinds of object: tables and userdata. They need a heap, and know nothing of an engine.

pub mod numbers;
pub mod table;
pub mod userdata;
pub mod work;

use crate::heap::Tag;

pub const TABLE: Tag = Tag::of_language(0);
pub const USERDATA: Tag = Tag::of_language(1);
