//! Natively, the system knows where each thread's stack ends.
//!
//! # Soundness
//!
//! The system is asked only about the calling thread, and writes only to locals. The addresses that it gives are
//! compared and never followed.
#![allow(unsafe_code)]

use std::cell::Cell;

use super::RESERVE_BYTES;

#[inline]
pub fn budget(most: usize) -> usize {
    bytes_left().saturating_sub(RESERVE_BYTES).min(most)
}

#[inline]
pub fn has_bytes(bytes: usize) -> bool {
    bytes_left() >= bytes
}

/// A stack outside the thread's own, such as a fiber's, counts as ample: it lies above all of that, or the distance
/// wraps around.
#[inline]
fn bytes_left() -> usize {
    thread_local! {
        static END: Cell<Option<usize>> = const { Cell::new(None) };
    }
    let end = END.get().unwrap_or_else(|| {
        let end = lowest_address().unwrap_or(0);
        END.set(Some(end));
        end
    });
    let marker = 0u8;
    (&raw const marker).addr().wrapping_sub(end)
}

#[cold]
fn lowest_address() -> Option<usize> {
    cfg_select! {
        all(target_os = "linux", target_env = "gnu") => {
            let mut attributes = std::mem::MaybeUninit::uninit();
            let mut start = std::ptr::null_mut();
            let mut size = 0;
            // SAFETY: the attributes are read and destroyed only once the first call has filled them.
            unsafe {
                if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
                    return None;
                }
                libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut size);
                libc::pthread_attr_destroy(attributes.as_mut_ptr());
            }
            Some(start.addr())
        }
        target_vendor = "apple" => {
            // SAFETY: the thread is this one, which lives.
            let (top, size) = unsafe {
                let thread = libc::pthread_self();
                (libc::pthread_get_stackaddr_np(thread), libc::pthread_get_stacksize_np(thread))
            };
            Some(top.addr() - size)
        }
        windows => {
            // The guard pages, and what is kept for the handler of an overflow.
            const UNUSABLE_BYTES: usize = 32 << 10;
            let (mut low, mut high) = (0, 0);
            // SAFETY: it writes to the two locals.
            unsafe { windows_sys::Win32::System::Threading::GetCurrentThreadStackLimits(&mut low, &mut high) };
            Some(low + UNUSABLE_BYTES)
        }
        _ => { None }
    }
}
