//! Memory that holds machine code, for both native back ends.
//!
//! Code is put there on the compiler's thread while other code runs, and is freed one function at a time. No thread
//! may both write and run a page, except on Macs with Intel's processors, which offer no such way to share one.
//!
//! | System | File | A function gets |
//! |---|---|---|
//! | macOS | `shared` | A piece of the process's one region for code. Apple's processors let a thread write there while others run it |
//! | Others | `separate` | Pages of its own. Protection is the whole process's, so a page that may be running cannot take more code |

#[cfg(any(target_os = "macos", all(test, target_os = "linux", target_arch = "x86_64")))]
mod holes;
#[cfg(not(target_os = "macos"))]
mod separate;
// Linux tests all of it but Apple's calls.
#[cfg(any(target_os = "macos", all(test, target_os = "linux", target_arch = "x86_64")))]
mod shared;

#[cfg(not(target_os = "macos"))]
pub(super) use separate::CodeMemory;
#[cfg(target_os = "macos")]
pub(super) use shared::CodeMemory;

/// Of the start of any code: a line of the cache.
pub(super) const ALIGNMENT: usize = 64;

impl From<std::io::Error> for super::BackendError {
    fn from(error: std::io::Error) -> Self {
        Self::Refused(format!("no memory for code: {error}"))
    }
}
