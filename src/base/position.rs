//! Places in source text.

use std::fmt;

/// A line of source text. It displays as `sim.lua:20`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Position {
    /// The source's name.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
}

impl Position {
    /// A line of the named source.
    pub fn new(file: &str, line: u32) -> Self {
        Self { file: file.to_owned(), line }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
