//! Errors, which end the program.

use std::fmt;

use trufa::heap::{OutOfMemory, Value};

use crate::values::excerpt;

/// Why a program stopped. It displays as `file:line: message`.
#[derive(Debug)]
pub struct Error {
    pub(crate) place: Option<(String, u32)>,
    pub(crate) message: String,
    pub(crate) exit_code: i32,
}

impl Error {
    pub(crate) fn new(message: impl ToString) -> Error {
        Error { place: None, message: message.to_string(), exit_code: 1 }
    }

    pub(crate) fn at(source: &str, line: u32, message: impl ToString) -> Error {
        Error { place: Some((source.into(), line)), ..Error::new(message) }
    }

    pub(crate) fn cannot(action: &str, value: Value) -> Error {
        Error::new(format!("cannot {action} {}", excerpt(value)))
    }
}

impl From<OutOfMemory> for Error {
    fn from(_: OutOfMemory) -> Error {
        Error::new("not enough memory")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.place {
            Some((source, line)) => write!(f, "{source}:{line}: {}", self.message),
            None => write!(f, "mini: {}", self.message),
        }
    }
}

impl std::error::Error for Error {}
