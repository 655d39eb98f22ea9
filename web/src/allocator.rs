//! The standard allocator, but that a large memory grows in large steps.
//!
//! V8 counts all of a memory as newly allocated each time that it grows, and soon answers each time with a full
//! collection of its own. Pages that nothing has touched cost the system nothing.
//!
//! # Soundness
//!
//! Every request goes to [`System`] unchanged, and so does its answer. The only other block is freed at once.
//!
//! Freeing reads the header before a block. Inlined beside the allocation, that looks out of bounds to LLVM, which then
//! makes up a value. So what takes a block back stays out of line.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::arch::wasm32::memory_size;
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const PAGE_BYTES: usize = 64 << 10;
/// A smaller memory grows only by what is needed, as a host may have many of them.
const MIN_PAGES: usize = (16 << 20) / PAGE_BYTES;
const STEPS_PER_SIZE: usize = 8;

/// Once the memory has more pages than this, it is given spare ones.
static SETTLED_PAGES: AtomicUsize = AtomicUsize::new(MIN_PAGES);

struct GrowingAhead;

#[global_allocator]
static ALLOCATOR: GrowingAhead = GrowingAhead;

// SAFETY: the blocks are those of `System`, which keeps the contract.
unsafe impl GlobalAlloc for GrowingAhead {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        grow_ahead();
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc_zeroed(layout) }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller's promises are the same.
        unsafe { System.realloc(block, layout, new_size) }
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(block, layout) }
    }
}

/// If the memory has grown, grows it further. The allocator keeps what is freed, so it then has room to spare.
fn grow_ahead() {
    let pages = memory_size::<0>();
    if pages <= SETTLED_PAGES.load(Relaxed) {
        return;
    }
    let Ok(spare) = Layout::array::<u8>(pages / STEPS_PER_SIZE * PAGE_BYTES) else { return };
    // SAFETY: the layout is not empty, as there are over `MIN_PAGES`.
    let block = black_box(unsafe { System.alloc(spare) });
    if !block.is_null() {
        // SAFETY: it has just been allocated with this layout.
        unsafe { System.dealloc(block, spare) };
    }
    SETTLED_PAGES.store(memory_size::<0>(), Relaxed);
}
