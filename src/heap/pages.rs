//! Small objects live in pages of one size class each, and never move.
//!
//! A page's bitmap has a bit for each object that a collection has reached. Allocation bumps
//! through the gaps between such objects, so sweeping never touches a dead one.
//!
//! # Soundness
//!
//! - A `Page` is made only for a part of a chunk in `chunks`. It is in exactly one list, and a chunk is
//!   retired only when all of its pages are in `empty`, which they leave at once.
//! - Pages are aligned to their size, so masking a small object's address finds its page's header. The
//!   collector calls `mark` only for objects whose header lacks the `LARGE` bit.
//! - A run covers only granules that were unmarked at the last collection and have not been handed out
//!   since: the search only moves forward, it gives up the pages whose marks are cleared, and all runs end as a
//!   sweep begins.
//! - A page's header is borrowed within one statement, by the one thread that has the heap.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use super::sweep::Quota;
use crate::base::sort;

const GRANULE: usize = 16;
const PAGE_BYTES: usize = 16 << 10;
const PAGE_GRANULES: usize = PAGE_BYTES / GRANULE;
/// Pages are bought in chunks, because aligning a single one could waste as much again.
const CHUNK_PAGES: usize = 16;
const CHUNK: Layout = match Layout::from_size_align(CHUNK_PAGES * PAGE_BYTES, PAGE_BYTES) {
    Ok(layout) => layout,
    Err(_) => panic!("the page size is a power of two"),
};

/// Larger objects are allocated one by one.
pub(crate) const MAX_SMALL_BYTES: usize = 2048;
const CLASSES: usize = 28;
/// Reading or clearing a page's header, which is seldom in the processor's cache.
const WORK_PER_PAGE: usize = 8;

/// Every multiple of 16 up to 256, then four sizes to each doubling.
#[inline(always)]
pub(crate) const fn class_of(bytes: usize) -> usize {
    if bytes <= 256 {
        return (bytes - 1) / GRANULE;
    }
    let doubling = (bytes - 1).ilog2() as usize;
    12 + (doubling - 8) * 4 + ((bytes - 1) >> (doubling - 2))
}

#[inline(always)]
pub(crate) const fn bytes_of(class: usize) -> usize {
    if class < 16 { (class + 1) * GRANULE } else { (5 + class % 4) << (class / 4 + 2) }
}

#[repr(C, align(16))]
struct PageHeader {
    marks: [u64; PAGE_GRANULES / 64],
    /// The bytes in marked objects, as last counted.
    live_bytes: usize,
}

const FIRST_GRANULE: usize = size_of::<PageHeader>() / GRANULE;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Page(NonNull<PageHeader>);

impl Page {
    fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    fn header<'a>(self) -> &'a mut PageHeader {
        // SAFETY: the page's chunk is allocated, and no borrow outlives the statement that made it.
        unsafe { &mut *self.0.as_ptr() }
    }

    fn reset(self) {
        // SAFETY: the page's chunk is allocated, and starts with room for the header.
        unsafe { self.0.write(PageHeader { marks: [0; PAGE_GRANULES / 64], live_bytes: 0 }) }
    }

    fn marked_objects(self) -> usize {
        self.header().marks.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The first marked granule in `from..end`, or `end`.
    fn next_marked(self, from: usize, end: usize) -> usize {
        let marks = &self.header().marks;
        let mut ignore = !0 << (from % 64);
        for (index, word) in marks.iter().enumerate().skip(from / 64) {
            if word & ignore != 0 {
                return end.min(index * 64 + (word & ignore).trailing_zeros() as usize);
            }
            ignore = !0;
        }
        end
    }
}

/// Records that the small object at `address` is alive.
#[inline(always)]
pub(super) fn mark(address: usize) {
    let page = (address & !(PAGE_BYTES - 1)) as *mut PageHeader;
    let granule = address % PAGE_BYTES / GRANULE;
    // SAFETY: a small object lies in a page, which starts at the aligned address below it.
    unsafe { (*page).marks[granule / 64] |= 1 << (granule % 64) }
}

/// The free run that a size class is allocating from. Compiled code bumps it too.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Run {
    pub next: usize,
    pub end: usize,
}

#[derive(Default)]
struct Class {
    /// The page being filled, and the granule where its search goes on.
    current: Option<(Page, usize)>,
    /// Allocated from since the last collection.
    used: Vec<Page>,
    roomy: Vec<Page>,
    full: Vec<Page>,
    /// Waiting for their marks to be cleared, or to be swept.
    pending: Vec<Page>,
}

#[derive(Default)]
#[repr(C)]
pub(crate) struct Pages {
    pub runs: [Run; CLASSES],
    classes: [Class; CLASSES],
    empty: Vec<Page>,
    chunks: Vec<NonNull<u8>>,
    /// Chunks that are out of use, and wait to be freed.
    retired: Vec<NonNull<u8>>,
    /// The bytes in marked objects.
    live_bytes: usize,
}

impl Pages {
    /// Finds the class a new run, and gives its length in bytes.
    pub(super) fn refill(&mut self, class: usize) -> Option<usize> {
        let step = bytes_of(class) / GRANULE;
        let end = PAGE_GRANULES - (PAGE_GRANULES - FIRST_GRANULE) % step;
        loop {
            if let Some((page, mut from)) = self.classes[class].current {
                while from < end {
                    let to = page.next_marked(from, end);
                    if to > from {
                        self.classes[class].current = Some((page, to + step));
                        self.runs[class] =
                            Run { next: page.address() + from * GRANULE, end: page.address() + to * GRANULE };
                        return Some((to - from) * GRANULE);
                    }
                    from += step;
                }
            }
            let page = self.classes[class].roomy.pop().or_else(|| self.take_empty())?;
            self.classes[class].used.push(page);
            self.classes[class].current = Some((page, FIRST_GRANULE));
        }
    }

    fn take_empty(&mut self) -> Option<Page> {
        if self.empty.is_empty() {
            // SAFETY: the layout is not empty.
            let chunk = NonNull::new(unsafe { alloc::alloc(CHUNK) })?;
            self.chunks.push(chunk);
            // SAFETY: each page lies inside the chunk.
            self.empty.extend(
                (0..CHUNK_PAGES).rev().map(|index| Page(unsafe { chunk.add(index * PAGE_BYTES) }.cast())),
            );
        }
        self.empty.pop().inspect(|page| page.reset())
    }

    /// Bytes handed out in runs but not yet allocated.
    pub(super) fn unused_run_bytes(&self) -> usize {
        self.runs.iter().map(|run| run.end - run.next).sum()
    }

    pub(super) fn live_bytes(&self) -> usize {
        self.live_bytes
    }

    /// The bytes that a full collection has marked so far.
    pub(super) fn marked_bytes(&self) -> usize {
        let objects = |class: &Class| class.used.iter().map(|page| page.marked_objects()).sum::<usize>();
        self.classes.iter().enumerate().map(|(index, class)| objects(class) * bytes_of(index)).sum()
    }

    /// Starts to forget all marks, ahead of a full collection. Until its sweep, new runs come only from empty pages.
    pub(super) fn begin_unmark(&mut self) {
        for class in &mut self.classes {
            class.current = None;
            for pages in [&mut class.used, &mut class.roomy, &mut class.full] {
                class.pending.append(pages);
            }
        }
        self.live_bytes = 0;
    }

    /// Says whether all marks are gone.
    pub(super) fn unmark(&mut self, quota: &mut Quota) -> bool {
        for class in &mut self.classes {
            while !quota.is_spent()
                && let Some(page) = class.pending.pop()
            {
                quota.spend(WORK_PER_PAGE);
                page.reset();
                class.used.push(page);
            }
        }
        !quota.is_spent()
    }

    /// Sets aside the pages whose marks may have changed.
    pub(super) fn begin_sweep(&mut self) {
        self.runs = Default::default();
        for class in &mut self.classes {
            class.current = None;
            std::mem::swap(&mut class.pending, &mut class.used);
        }
    }

    /// Sorts those pages by the room in them. Says whether none is left.
    pub(super) fn sweep(&mut self, quota: &mut Quota) -> bool {
        for (index, class) in self.classes.iter_mut().enumerate() {
            while !quota.is_spent()
                && let Some(page) = class.pending.pop()
            {
                quota.spend(WORK_PER_PAGE);
                let live = page.marked_objects() * bytes_of(index);
                self.live_bytes += live - std::mem::replace(&mut page.header().live_bytes, live);
                if cfg!(debug_assertions) {
                    poison(page, bytes_of(index) / GRANULE);
                }
                match live {
                    0 => self.empty.push(page),
                    // A few small gaps are not worth a slow allocation each.
                    _ if live > PAGE_BYTES * 3 / 4 => class.full.push(page),
                    _ => class.roomy.push(page),
                }
            }
        }
        !quota.is_spent()
    }

    /// Sets wholly empty chunks aside for [`Pages::free_retired`], but for about `keep` bytes.
    pub(super) fn retire(&mut self, keep: usize) {
        if self.empty.len() < keep / PAGE_BYTES + CHUNK_PAGES {
            return;
        }
        sort(&mut self.empty);
        let (empty, mut spare) = (&mut self.empty, keep / PAGE_BYTES);
        let mut freed = Vec::new();
        self.chunks.retain(|&chunk| {
            let last = chunk.as_ptr() as usize + CHUNK.size() - PAGE_BYTES;
            let first = empty.binary_search(&Page(chunk.cast()));
            if !first
                .is_ok_and(|at| empty.get(at + CHUNK_PAGES - 1).is_some_and(|page| page.address() == last))
            {
                return true;
            }
            if spare >= CHUNK_PAGES {
                spare -= CHUNK_PAGES;
                return true;
            }
            freed.extend(first);
            self.retired.push(chunk);
            false
        });
        let mut gone = vec![false; empty.len()];
        freed.into_iter().for_each(|first| gone[first..first + CHUNK_PAGES].fill(true));
        let mut gone = gone.into_iter();
        empty.retain(|_| gone.next() == Some(false));
    }

    /// Says whether none is left.
    pub(super) fn free_retired(&mut self, quota: &mut Quota) -> bool {
        while !quota.is_spent() {
            let Some(chunk) = self.retired.pop() else { return true };
            quota.spend_on_freeing(CHUNK.size());
            // SAFETY: the chunk came from `alloc` with this layout, and none of its pages is in use.
            unsafe { alloc::dealloc(chunk.as_ptr(), CHUNK) };
        }
        false
    }
}

/// Overwrites dead objects, so that a dangling pointer fails at once.
fn poison(page: Page, step: usize) {
    for granule in (FIRST_GRANULE..=PAGE_GRANULES - step).step_by(step) {
        if page.header().marks[granule / 64] & 1 << (granule % 64) == 0 {
            // SAFETY: the object lies inside the page, and is dead.
            unsafe { page.0.cast::<u8>().add(granule * GRANULE).write_bytes(0xdb, step * GRANULE) };
        }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        for chunk in self.chunks.iter().chain(&self.retired) {
            // SAFETY: the chunk came from `alloc` with this layout, and the heap is going away.
            unsafe { alloc::dealloc(chunk.as_ptr(), CHUNK) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_size_gets_the_smallest_class_that_holds_it() {
        for bytes in 1..=MAX_SMALL_BYTES {
            let class = class_of(bytes);
            assert!(class < CLASSES && bytes_of(class) >= bytes && bytes_of(class).is_multiple_of(GRANULE));
            assert!(class == 0 || bytes_of(class - 1) < bytes, "{bytes} bytes fit a smaller class");
        }
    }
}
