//! Lua 5.4 and 5.5. It uses only what a language in another crate could use, and knows no back end.

// Each of these uses only those before it, as docs/architecture.md describes.
mod dialect;

mod text;

mod syntax;

mod object;

mod lang;

mod library;

pub mod raw;

pub(crate) mod api;
mod command;

pub use command::{CommandHost, run_command, run_command_with};

#[doc(hidden)]
#[deprecated(note = "use `trufa::lua::raw`")]
pub mod embed {
    pub use super::raw::{Permissions as Grants, *};
}
