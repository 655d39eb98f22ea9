//! Windows' text mode, in which a line break is `\r\n` outside and `\n` inside.
//!
//! A file's buffers keep the bytes as the program gave them and as the host did, so positions stay exact.

use super::file::Want;

pub const BREAK: &[u8] = b"\r\n";

/// What is written for some bytes.
pub fn encode(bytes: &[u8]) -> Vec<u8> {
    bytes.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(BREAK)
}

/// What all of some bytes are read as.
pub fn decode(bytes: &[u8]) -> Vec<u8> {
    (0..bytes.len()).filter(|&at| !bytes[at..].starts_with(BREAK)).map(|at| bytes[at]).collect()
}

/// The start of what some bytes are read as: up to the next `\r`, which may begin a line break.
pub fn decode_start(bytes: &[u8], want: Want) -> &[u8] {
    if bytes.starts_with(BREAK) {
        return b"\n";
    }
    // Looking no further than the reader will keeps many small reads quick.
    let (bytes, other_end) = match want {
        Want::Look => (&bytes[..bytes.len().min(1)], b'\r'),
        Want::Bytes(count) => (&bytes[..bytes.len().min(count)], b'\r'),
        Want::Line => (bytes, b'\n'),
    };
    let rest = bytes.get(1..).unwrap_or_default();
    memchr::memchr2(b'\r', other_end, rest).map_or(bytes, |at| &bytes[..1 + at])
}
