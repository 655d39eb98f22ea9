//! Keeping the process's signals away from the engine's own threads.
//!
//! # Soundness
//!
//! The C library is given only pointers to local sets, and changes only the calling thread's mask.
#![allow(unsafe_code)]

/// Blocks every signal while `body` runs, and so in any thread that it starts. The program around the engine may
/// block a signal later, to wait for it, and counts on no other thread taking it.
#[cfg(unix)]
pub(crate) fn with_signals_blocked<T>(body: impl FnOnce() -> T) -> T {
    use std::mem::MaybeUninit;
    let mut all = MaybeUninit::uninit();
    let mut former = MaybeUninit::uninit();
    // SAFETY: the first call fills the set that the second reads.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), former.as_mut_ptr());
    }
    let result = body();
    // SAFETY: the call above has filled the set.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, former.as_ptr(), std::ptr::null_mut()) };
    result
}

#[cfg(not(unix))]
pub(crate) fn with_signals_blocked<T>(body: impl FnOnce() -> T) -> T {
    body()
}
