//! Lua patterns: searching, captures and `gsub` replacement strings.
//!
//! A [`Matcher`] compiles patterns and runs them without recursion, so a search can pause at a poll.
//! Offsets count from 0 and ranges exclude their end.

mod cache;
mod matcher;
mod program;
mod set;
#[cfg(test)]
mod tests;

pub use matcher::{Matcher, Outcome, Search};

use crate::base::bytes::{append_bytes, same_bytes};

pub const MAX_CAPTURES: usize = 32;

/// Scanning this many bytes costs about as much as one step.
pub const BYTES_PER_STEP: usize = 8;

/// How deep Lua lets its matcher recurse. Scripts can see the limit, so it holds here too.
const MAX_DEPTH: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    EndsWithEscape,
    MissingBracket,
    MissingBalanceArguments,
    MissingFrontierSet,
    UnopenedCapture,
    UnfinishedCapture,
    /// Holds the digit after the `%`.
    CaptureIndex(u8),
    TooManyCaptures,
    TooComplex,
    ReplacementEscape,
    /// A replacement outgrew its limit.
    OutOfMemory,
}

impl Error {
    pub fn message(self) -> Vec<u8> {
        Vec::from(match self {
            Self::EndsWithEscape => "malformed pattern (ends with '%')",
            Self::MissingBracket => "malformed pattern (missing ']')",
            Self::MissingBalanceArguments => "malformed pattern (missing arguments to '%b')",
            Self::MissingFrontierSet => "missing '[' after '%f' in pattern",
            Self::UnopenedCapture => "invalid pattern capture",
            Self::UnfinishedCapture => "unfinished capture",
            Self::CaptureIndex(digit) => return [&b"invalid capture index %"[..], &[b'0' | digit]].concat(),
            Self::TooManyCaptures => "too many captures",
            Self::TooComplex => "pattern too complex",
            Self::ReplacementEscape => "invalid use of '%' in replacement string",
            Self::OutOfMemory => "not enough memory",
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Capture {
    Text {
        start: usize,
        end: usize,
    },
    /// An offset, so one less than the value that Lua gives.
    Position(usize),
    /// The pattern never closes it. Only using it raises [`Error::UnfinishedCapture`].
    #[default]
    Unfinished,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Match<'a> {
    pub start: usize,
    pub end: usize,
    /// The pattern's own captures, which `string.find` returns.
    pub captures: &'a [Capture],
}

impl Match<'_> {
    /// The captures, or the whole match if there are none: what `match`, `gmatch` and `gsub` use.
    pub fn values(&self) -> impl ExactSizeIterator<Item = Capture> {
        (0..self.captures.len().max(1)).map(|index| self.captures.get(index).copied().unwrap_or(self.whole()))
    }

    /// Appends a `gsub` replacement string, with `%0` to `%9` and `%%` expanded.
    ///
    /// The result can be as long as the product of its inputs, so `out` may grow only to `limit` bytes.
    pub fn expand(
        &self,
        out: &mut Vec<u8>,
        subject: &[u8],
        mut template: &[u8],
        limit: usize,
    ) -> Result<(), Error> {
        let mut append = |text: &[u8]| {
            if text.is_empty() {
                return Ok(());
            }
            if text.len() > limit.saturating_sub(out.len()) || out.try_reserve(text.len()).is_err() {
                return Err(Error::OutOfMemory);
            }
            append_bytes(out, text);
            Ok(())
        };
        while let Some(percent) = template.iter().position(|&byte| byte == b'%') {
            append(&template[..percent])?;
            match template.get(percent + 1) {
                Some(b'%') => append(b"%")?,
                Some(digit @ b'0'..=b'9') => match self.numbered(digit - b'0')? {
                    Capture::Text { start, end } => append(subject.get(start..end).unwrap_or_default())?,
                    Capture::Position(at) => append(itoa::Buffer::new().format(at as u64 + 1).as_bytes())?,
                    Capture::Unfinished => return Err(Error::UnfinishedCapture),
                },
                _ => return Err(Error::ReplacementEscape),
            }
            template = &template[percent + 2..];
        }
        append(template)
    }

    #[inline]
    pub fn whole(&self) -> Capture {
        Capture::Text { start: self.start, end: self.end }
    }

    fn numbered(&self, digit: u8) -> Result<Capture, Error> {
        match digit.checked_sub(1) {
            None => Ok(self.whole()),
            Some(index) => self.values().nth(index.into()).ok_or(Error::CaptureIndex(digit)),
        }
    }
}

/// Takes off a leading `^`, which anchors the pattern everywhere but in `gmatch`.
#[inline]
pub fn split_anchor(pattern: &[u8]) -> (bool, &[u8]) {
    pattern.strip_prefix(b"^").map_or((false, pattern), |rest| (true, rest))
}

/// Whether `string.find` takes the pattern as plain text. A lone `)` passes, though matching it is an error.
#[inline]
pub fn is_plain(pattern: &[u8]) -> bool {
    !pattern.iter().any(|&byte| is_special(byte))
}

#[inline]
fn is_special(byte: u8) -> bool {
    matches!(byte, b'^' | b'$' | b'*' | b'+' | b'?' | b'.' | b'(' | b'[' | b'%' | b'-')
}

/// The offset of the first `needle` at or after `start`, in linear time.
pub fn find_plain(subject: &[u8], needle: &[u8], start: usize) -> Option<usize> {
    /// Setting up a general search costs as much as this many false starts.
    const FALSE_STARTS: usize = 8;
    let mut at = start;
    let Some(&first) = needle.first() else { return (at <= subject.len()).then_some(at) };
    for _ in 0..FALSE_STARTS {
        at += memchr::memchr(first, subject.get(at..)?)?;
        if same_bytes(subject[at..].get(..needle.len())?, needle) {
            return Some(at);
        }
        at += 1;
    }
    memchr::memmem::find(&subject[at..], needle).map(|offset| at + offset)
}
