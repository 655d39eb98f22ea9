//! Allocation. Objects of a fixed small size always succeed; what a guest sizes may be refused.
//!
//! # Soundness
//!
//! - Memory comes from a page's free run or from the system, so nothing else points into it. Both are
//!   aligned to eight bytes, which is checked to suit each `T`.
//! - The collector reads an object only at a collection, and allocation starts none. So an object may
//!   be uninitialized for a moment. The safe functions here initialize the header and the `T` before they
//!   return, and give the tail only as a raw pointer.
//! - An object that needs dropping is in `droppable` once, and leaves it as it is dropped.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};

use super::pages::{self, MAX_SMALL_BYTES};
use super::{Gc, Header, Heap, Kind, Object, Ref};

/// An allocation was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfMemory;

/// An object too large for the pages, which frees its memory when dropped.
pub(super) struct Large {
    pub object: Ref,
    pub layout: Layout,
}

impl Drop for Large {
    fn drop(&mut self) {
        // SAFETY: the memory came from `alloc` with this layout, and the object is dead.
        unsafe { alloc::dealloc(self.object.address() as *mut u8, self.layout) }
    }
}

impl Heap {
    /// Uninitialized memory for a small object. Its header must be written before the next poll.
    #[inline(always)]
    pub(crate) fn allocate_small(&mut self, bytes: usize) -> usize {
        let class = pages::class_of(bytes);
        let run = &mut self.pages.runs[class];
        let address = run.next;
        if address == run.end {
            return self.allocate_in_new_run(class as u32);
        }
        run.next = address + pages::bytes_of(class);
        address
    }

    #[inline(never)]
    pub(crate) extern "C" fn allocate_in_new_run(&mut self, class: u32) -> usize {
        let class = class as usize;
        let Some(bytes) = self.pages.refill(class) else {
            alloc::handle_alloc_error(Layout::new::<Header>())
        };
        self.charge(bytes);
        let run = &mut self.pages.runs[class];
        let address = run.next;
        run.next += pages::bytes_of(class);
        address
    }

    /// An object with a header and `bytes` uninitialized bytes after it.
    #[deprecated(note = "the object can be read uninitialized: use `Heap::allocate_uninitialized`")]
    #[inline]
    pub fn allocate_raw(&mut self, kind: Kind, bytes: usize) -> Result<Ref, OutOfMemory> {
        // SAFETY: callers were told to keep this promise.
        unsafe { self.allocate_uninitialized(kind, bytes) }
    }

    /// An object with a header and `bytes` uninitialized bytes after it.
    ///
    /// # Safety
    /// The caller must make it a valid object of this kind before it is read, or a collection reaches it.
    #[inline]
    pub unsafe fn allocate_uninitialized(&mut self, kind: Kind, bytes: usize) -> Result<Ref, OutOfMemory> {
        if bytes > MAX_SMALL_BYTES - size_of::<Header>() {
            return self.allocate_large(kind, bytes);
        }
        let address = self.allocate_small(size_of::<Header>() + bytes);
        // SAFETY: the memory is fresh, aligned and large enough.
        unsafe {
            (address as *mut Header).write(Header::new(kind, 0));
            Ok(Ref::at(address))
        }
    }

    #[inline(never)]
    fn allocate_large(&mut self, kind: Kind, bytes: usize) -> Result<Ref, OutOfMemory> {
        let bytes = bytes.checked_add(size_of::<Header>()).ok_or(OutOfMemory)?;
        self.admit(bytes)?;
        let layout = Layout::from_size_align(bytes, 8).map_err(|_| OutOfMemory)?;
        // SAFETY: the layout is not empty.
        let memory = unsafe { alloc::alloc(layout) }.cast::<Header>();
        if memory.is_null() {
            return Err(OutOfMemory);
        }
        // SAFETY: the memory is fresh, aligned and large enough.
        let object = unsafe {
            memory.write(Header::new(kind, Header::LARGE));
            Ref::at(memory as usize)
        };
        self.large.push(Large { object, layout });
        self.charge(bytes);
        self.budget.spend_on_bytes(bytes);
        Ok(object)
    }

    /// Moves `value` to the heap, with `tail` uninitialized bytes at [`Gc::tail`].
    #[inline]
    pub fn allocate_with_tail<T: Object>(&mut self, value: T, tail: usize) -> Result<Gc<T>, OutOfMemory> {
        const { assert!(align_of::<T>() <= 8) };
        let fixed = (Gc::<T>::TAIL_OFFSET - Header::SIZE) as usize;
        let bytes = tail.checked_add(fixed).ok_or(OutOfMemory)?;
        // SAFETY: the `T` is written below.
        let object = unsafe { self.allocate_uninitialized(T::KIND, bytes) }?;
        if std::mem::needs_drop::<T>() {
            self.charge(value.outside_bytes());
            self.droppable.push(object);
        }
        // SAFETY: the object has room for a `T` after its header, aligned to eight bytes.
        unsafe {
            object.part::<T>(Header::SIZE).write(value);
            Ok(Gc::at(object.address()))
        }
    }

    /// Moves `value` to the heap.
    #[inline(always)]
    pub fn allocate<T: Object>(&mut self, value: T) -> Gc<T> {
        const { assert!(Gc::<T>::TAIL_OFFSET as usize <= MAX_SMALL_BYTES) };
        self.allocate_with_tail(value, 0).expect("small objects are never refused")
    }

    pub(super) fn drop_object(hooks: &[super::object::Hooks; Kind::COUNT], object: Ref) {
        // SAFETY: callers remove the object from the list of droppable ones, and it is dead.
        unsafe { (hooks[object.kind().0 as usize].drop)(object) }
    }

    /// Drops every object that needs it, for an engine that is going away.
    pub(crate) fn drop_objects(&mut self) {
        for object in self.droppable.drain() {
            Heap::drop_object(&self.tracer.hooks, object);
        }
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        self.drop_objects();
    }
}
