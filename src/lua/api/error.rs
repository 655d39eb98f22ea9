//! Errors, on their way out of Lua and through it.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::Value;
use crate::lua::raw::{Failure, FailureKind, Frame, OutOfMemory, StoreError};

/// The result of anything that uses an engine.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. After any of these the engine is still usable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A chunk could not be loaded.
    Syntax,
    /// A script or a host function raised an error.
    Runtime,
    /// The memory limit was reached.
    Memory,
    /// The time-out passed.
    TimedOut,
    /// An [`Interrupter`](super::Interrupter) stopped the call.
    Interrupted,
    /// A value is not of the type that was asked for.
    Conversion,
    /// A host's own error, which is the [`source`](std::error::Error::source).
    External,
    /// A host function panicked.
    Panic,
    /// A value was used with another engine, after its engine or scope had ended, or while it was borrowed.
    Misuse,
}

/// An error, with the Lua value and the frames that it was raised with.
///
/// Lua sees a host function's error as its message. If the script lets it through or raises it
/// again, the caller gets its kind and source back:
///
/// ```
/// use std::num::ParseIntError;
/// use trufa::{Error, Lua};
///
/// let lua = Lua::new();
/// let parse = lua.create_function(|_, text: String| text.parse::<i64>().map_err(Error::external))?;
/// lua.globals().set("parse", parse)?;
/// let error = lua.load("\n parse('x')").set_name("job").exec().unwrap_err();
/// assert_eq!(error.to_string(), "job:2: invalid digit found in string");
/// assert_eq!(error.frames()[0].line, 2);
/// assert!(error.downcast_ref::<ParseIntError>().is_some());
/// # Ok::<(), trufa::Error>(())
/// ```
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    value: Option<Value>,
    frames: Vec<Frame>,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    #[cold]
    fn new(kind: ErrorKind, message: String) -> Error {
        Error(Box::new(Details { kind, message, value: None, frames: Vec::new(), source: None }))
    }

    /// An error with this message. Lua adds the caller's position to it.
    pub fn runtime(message: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Runtime, message.to_string())
    }

    /// Wraps an error of the host's own.
    pub fn external(source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
        let source = source.into();
        let mut error = Error::new(ErrorKind::External, source.to_string());
        error.0.source = Some(source.into());
        error
    }

    /// An error that Lua sees as this value, such as a table.
    pub fn from_value(value: Value) -> Error {
        let mut error = Error::runtime(match &value {
            Value::String(text) => text.to_string_lossy().into_owned(),
            other => format!("(error object is a {} value)", other.type_name()),
        });
        error.0.value = Some(value);
        error
    }

    /// A value is not what a [`FromLua`](super::FromLua) needs, such as `"number expected, got string"`.
    pub fn conversion(problem: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Conversion, problem.to_string())
    }

    #[cold]
    pub(super) fn misuse(message: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Misuse, message.to_string())
    }

    pub(super) fn panic(payload: Box<dyn Any + Send>) -> Error {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        Error::new(ErrorKind::Panic, format!("a host function panicked: {}", text.unwrap_or("no message")))
    }

    /// Says where a conversion failed.
    pub(super) fn within(mut self, place: impl fmt::Display) -> Error {
        if self.0.kind == ErrorKind::Conversion {
            self.0.message = format!("{place}: {}", self.0.message);
        }
        self
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The value that was raised in Lua, if one was.
    pub fn value(&self) -> Option<&Value> {
        self.0.value.as_ref()
    }

    /// The Lua functions that were running, innermost first. A memory error has none.
    pub fn frames(&self) -> &[Frame] {
        &self.0.frames
    }

    /// The host's own error, if it is an `E`.
    pub fn downcast_ref<E: std::error::Error + 'static>(&self) -> Option<&E> {
        self.0.source.as_deref()?.downcast_ref()
    }
}

/// From the raw API.
impl Error {
    pub(super) fn of_failure(Failure { kind, message, frames, .. }: Failure) -> Error {
        let mut error = match kind {
            FailureKind::Syntax => Error::new(ErrorKind::Syntax, message),
            FailureKind::Runtime => Error::new(ErrorKind::Runtime, message),
            FailureKind::Memory => Error::new(ErrorKind::Memory, message),
            FailureKind::TimedOut => Error::new(ErrorKind::TimedOut, message),
            FailureKind::Interrupted | FailureKind::OutOfFuel => {
                Error::new(ErrorKind::Interrupted, "interrupted".into())
            }
        };
        error.0.frames = frames;
        error
    }

    #[cold]
    pub(super) fn of_store(error: StoreError) -> Error {
        match error {
            StoreError::NilKey => Error::runtime("table index is nil"),
            StoreError::NanKey => Error::runtime("table index is NaN"),
            StoreError::OutOfMemory => OutOfMemory.into(),
        }
    }

    /// For a call that has failed with a value, and whose callbacks have `raised` these.
    pub(super) fn with_value(mut self, value: Option<Value>, raised: &[Error]) -> Error {
        self.0.value = value;
        if let Some(Error(cause)) = raised.iter().rfind(|cause| cause.has_become(&self)) {
            self.0.kind = cause.kind;
            self.0.source = cause.source.clone();
            self.0.frames.splice(0..0, cause.frames.iter().cloned());
        }
        self
    }

    /// A message gains positions as it is raised again.
    fn has_become(&self, later: &Error) -> bool {
        match (self.value(), later.value()) {
            (None | Some(Value::String(_)), Some(Value::String(_))) => {
                !self.0.message.is_empty() && later.0.message.ends_with(&self.0.message)
            }
            (earlier, later) => earlier == later,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

/// What `main` and `unwrap` show: the message, and a traceback.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())?;
        self.frames().iter().try_for_each(|it| write!(f, "\n\t{}:{}: in {}", it.source, it.line, it.name))
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}

impl From<OutOfMemory> for Error {
    fn from(_: OutOfMemory) -> Error {
        Error::new(ErrorKind::Memory, "not enough memory".into())
    }
}

impl From<std::io::Error> for Error {
    fn from(source: std::io::Error) -> Error {
        Error::external(source)
    }
}
