//! A host's allocator.
//!
//! The heap does not take its memory from there. But hosts count and limit a script's memory through their
//! allocators, so polls keep as much reserved with it as the heap uses. Once it refuses, that is the heap's limit.

use std::cell::RefCell;
use std::ffi::c_void;
use std::ptr::null_mut;

use super::State;
use super::state::shared;
use crate::lua::lang::{NativeResult, Vm};
use crate::vm::Outcome;

/// What is reserved at a time. None of it is written, so the system need not back it.
const SHARE_BYTES: usize = 32 << 10;

/// A `lua_Alloc` with its first argument.
#[derive(Clone, Copy)]
pub struct Allocator {
    /// Allocates, resizes and frees.
    pub function: unsafe extern "C" fn(*mut c_void, *mut c_void, usize, usize) -> *mut c_void,
    /// Its first argument.
    pub data: *mut c_void,
}

unsafe extern "C" fn allocate_from_system(
    _: *mut c_void,
    block: *mut c_void,
    _: usize,
    size: usize,
) -> *mut c_void {
    if size > 0 {
        // SAFETY: the block is null, or came from here.
        return unsafe { libc::realloc(block, size) };
    }
    // SAFETY: likewise.
    unsafe { libc::free(block) };
    null_mut()
}

#[derive(Default)]
pub(super) struct Account {
    /// `None` for the system's, with which nothing is reserved.
    allocator: Option<Allocator>,
    shares: RefCell<Vec<*mut c_void>>,
    /// Whether the heap's limit is due to a refusal.
    is_limiting: bool,
}

impl Account {
    /// Reserves about this much in all, and says whether it could.
    pub fn reserve(&self, bytes: usize) -> bool {
        let Some(Allocator { function, data }) = self.allocator else { return true };
        let mut shares = self.shares.borrow_mut();
        let wanted = bytes.div_ceil(SHARE_BYTES);
        while shares.len() < wanted {
            // SAFETY: the host has given this function for that.
            let share = unsafe { function(data, null_mut(), 0, SHARE_BYTES) };
            if share.is_null() {
                return false;
            }
            shares.push(share);
        }
        for share in shares.drain(wanted..) {
            // SAFETY: the share came from this allocator, or from one that it has taken over from.
            unsafe { function(data, share, SHARE_BYTES, 0) };
        }
        true
    }

    fn reserved_bytes(&self) -> usize {
        self.shares.borrow().len() * SHARE_BYTES
    }

    /// Follows the heap, and says whether its limit must change.
    pub fn follow(&self, vm: &Vm) -> bool {
        if self.allocator.is_none() {
            return false;
        }
        // A limit stays until the allocator gives more than it did.
        let beyond_limit = if self.is_limiting { vm.heap.limit() + 1 } else { 0 };
        self.reserve(vm.heap.bytes_in_use().max(beyond_limit)) == self.is_limiting
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        self.reserve(0);
    }
}

/// The pending call that sets the heap's limit after a refusal, or lifts it.
pub(super) fn change_limit(vm: &mut Vm) -> NativeResult {
    let account = &mut shared(vm).account;
    account.is_limiting = !account.is_limiting;
    let limit = if account.is_limiting { account.reserved_bytes() } else { usize::MAX };
    vm.heap.set_limit(limit);
    Ok(Outcome::Return(0))
}

/// The allocator.
impl State {
    /// `lua_getallocf`.
    pub fn allocator(self) -> Allocator {
        self.shared()
            .account
            .allocator
            .unwrap_or(Allocator { function: allocate_from_system, data: null_mut() })
    }

    /// `lua_setallocf`, which says whether the allocator has room for the heap as it is.
    pub fn set_allocator(self, allocator: Allocator) -> bool {
        let bytes = self.memory_used();
        let account = &mut self.shared().account;
        account.allocator = Some(allocator);
        account.reserve(bytes)
    }
}
