//! Heap objects: their header, pointers to them, and the hooks of their kinds.
//!
//! # Soundness
//!
//! Reading through a [`Ref`] or a [`Gc`] needs three things.
//!
//! 1. *It points at an object.* The fields are private. A pointer comes from an allocation, from a
//!    [`Value`], or from the `unsafe` functions `Ref::at` and `Gc::at`, whose callers say where they got
//!    the address. Objects never move.
//! 2. *A `Gc<T>` points at a `T`.* Allocation writes `T::KIND` into the header, which never changes, and
//!    [`Ref::downcast`] compares it. This trusts a language to give each of its types a kind of its own.
//! 3. *The object is alive.* Allocation never collects, so a pointer is valid at least until the next
//!    poll or [`Vm::collect`](crate::runtime::Vm::collect), and after that if the collection reached its
//!    object. The types do not show this: a `Gc` is `Copy`, and has no lifetime, so that nodes and compiled
//!    code can keep it in a register. It is the part of the contract that a language's author keeps, by
//!    tracing whatever they hold across a poll. No guest program, and no user of a language's embedding
//!    API, can break it.
//!
//! Objects are only ever borrowed as `&T`, and change through cells, so borrows cannot conflict.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;

use super::{Survivors, Tag, Tracer, Value};

/// Identifies an [`Object`] type within one heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Kind(pub(crate) u8);

impl Kind {
    /// Raw memory that its owner traces.
    pub const BUFFER: Kind = Kind(0);
    /// A buffer inside another object, which must not be marked.
    pub const EMBEDDED: Kind = Kind(1);
    pub(crate) const STRING: Kind = Kind(2);
    pub(crate) const SHAPE: Kind = Kind(3);
    pub(crate) const CELL: Kind = Kind(4);
    pub(crate) const FUNCTION: Kind = Kind(5);
    pub(crate) const TARGET: Kind = Kind(6);
    pub(crate) const COROUTINE: Kind = Kind(7);
    pub(crate) const ASSUMPTION: Kind = Kind(8);
    pub(crate) const VALUE_ARRAY: Kind = Kind(9);
    pub(super) const COUNT: usize = 32;

    /// The first byte of an object of this kind.
    pub const fn number(self) -> u8 {
        self.0
    }

    /// A language's own kind, numbered from 0 to 15.
    pub const fn of_language(number: u8) -> Kind {
        assert!(number < 16);
        Kind(16 + number)
    }
}

/// The first eight bytes of every object. All but the kind and the colour are the kind's to use.
#[repr(C)]
pub struct Header {
    pub(crate) kind: Kind,
    pub(super) color: Cell<u8>,
    /// Free for flags.
    #[deprecated(note = "use `Header::flags` and `Header::set_flags`")]
    pub flags: Cell<u8>,
    /// Free for a small count.
    #[deprecated(note = "it may be another type's capacity: use `Header::small` and `Header::set_small`")]
    pub small: Cell<u8>,
    /// Free for a length.
    #[deprecated(note = "it may be a string's length: use `Header::count` and `Header::set_count`")]
    pub count: Cell<u32>,
}

#[expect(deprecated, reason = "these are the accessors of the deprecated fields")]
impl Header {
    /// Where an object's own fields begin.
    pub const SIZE: i32 = size_of::<Header>() as i32;
    pub(crate) const COLOR_OFFSET: i32 = std::mem::offset_of!(Header, color) as i32;
    pub(crate) const FLAGS_OFFSET: i32 = std::mem::offset_of!(Header, flags) as i32;
    pub(crate) const SMALL_OFFSET: i32 = std::mem::offset_of!(Header, small) as i32;
    pub(crate) const COUNT_OFFSET: i32 = std::mem::offset_of!(Header, count) as i32;

    /// Zero while the object is young, then the number of the last full collection to reach it.
    pub(super) const EPOCH: u8 = 3;
    /// Old, and not in the remembered set: the next store into it must be reported.
    pub(crate) const WATCHED: u8 = 4;
    /// Outside the pages.
    pub(super) const LARGE: u8 = 8;
    /// Unmarked, with ephemeron values waiting for it.
    pub(super) const AWAITED: u8 = 16;
    /// In the list of objects to finalize.
    pub(super) const FINALIZABLE: u8 = 32;
    /// It had many references when it was last traced, all of them strong.
    pub(super) const WIDE: u8 = 64;

    pub(super) fn new(kind: Kind, color: u8) -> Header {
        Header { kind, color: color.into(), flags: 0.into(), small: 0.into(), count: 0.into() }
    }

    /// Eight bits that are free for the object's kind. No memory safety may rest on them.
    #[inline(always)]
    pub fn flags(&self) -> u8 {
        self.flags.get()
    }

    /// Sets [`Header::flags()`].
    #[inline(always)]
    pub fn set_flags(&self, flags: u8) {
        self.flags.set(flags);
    }

    /// A small count that is free for the object's kind.
    #[inline(always)]
    pub fn small(&self) -> u8 {
        self.small.get()
    }

    /// Sets [`Header::small()`].
    ///
    /// # Safety
    /// As for [`Header::set_count`].
    #[inline(always)]
    pub unsafe fn set_small(&self, small: u8) {
        self.small.set(small);
    }

    /// A length that is free for the object's kind, such as a string's.
    #[inline(always)]
    pub fn count(&self) -> u32 {
        self.count.get()
    }

    /// Sets [`Header::count()`].
    ///
    /// # Safety
    /// The object's kind must be the caller's own, and the number true of it, as it may bound a slice.
    #[inline(always)]
    pub unsafe fn set_count(&self, count: u32) {
        self.count.set(count);
    }

    #[inline(always)]
    pub(super) fn has(&self, bit: u8) -> bool {
        self.color.get() & bit != 0
    }

    #[inline(always)]
    pub(super) fn put(&self, bit: u8, on: bool) {
        self.color.set(if on { self.color.get() | bit } else { self.color.get() & !bit });
    }
}

/// Something that refers to heap objects.
pub trait Trace {
    /// Reports every strong reference.
    fn trace(&self, _tracer: &mut Tracer) {}

    /// Forgets weak references to objects that did not survive.
    fn clear_weak(&self, _survivors: &Survivors) {}
}

impl Trace for () {}

/// A type of heap object. Register it with [`Heap::register`](super::Heap::register).
///
/// Objects whose type needs dropping cost a list entry each, so common kinds should not.
pub trait Object: Sized + 'static {
    /// Unique among the types of one heap.
    const KIND: Kind;
    /// The tag of values that refer to one.
    const TAG: Tag = Tag::INTERNAL;

    /// Reports every strong reference. An object with weak ones also calls [`Tracer::revisit`].
    fn trace(_this: Gc<Self>, _tracer: &mut Tracer) {}

    /// Forgets weak references to objects that did not survive.
    fn clear_weak(_this: Gc<Self>, _survivors: &Survivors) {}

    /// Memory outside the heap that dropping the object frees.
    fn outside_bytes(&self) -> usize {
        0
    }

    /// The tag for this object.
    #[inline(always)]
    fn tag(_this: Gc<Self>) -> Tag {
        Self::TAG
    }

    /// Whether the value refers to an object of this type.
    #[inline(always)]
    fn is_in(value: Value) -> bool {
        value.tag() == Self::TAG
            && (Self::TAG != Tag::INTERNAL
                || value.as_ref().is_some_and(|object| object.kind() == Self::KIND))
    }
}

/// A pointer to an object of any kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Ref(NonNull<Header>);

// SAFETY: a pointer is used only with the engine that it belongs to, which one thread has at a time.
// Without this, no language that holds an object could move between threads.
unsafe impl Send for Ref {}

impl Ref {
    /// # Safety
    /// The address must be that of a live object.
    #[inline(always)]
    pub(crate) unsafe fn at(address: usize) -> Ref {
        debug_assert!(address != 0);
        // SAFETY: no object's address is null. Saying so spares each `Option` that is made of it a test.
        unsafe {
            std::hint::assert_unchecked(address != 0);
            Ref(NonNull::new_unchecked(address as *mut Header))
        }
    }

    /// Only the heap makes headers, and each begins an object.
    #[inline(always)]
    pub(super) fn of_header(header: &Header) -> Ref {
        Ref(NonNull::from(header))
    }

    /// The object's address, which never changes.
    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    /// The place this many bytes into the object. A sum of addresses might wrap, so Wasm could not leave it to a load.
    ///
    /// # Safety
    /// The object must have that many bytes.
    #[inline(always)]
    pub(super) unsafe fn part<P>(self, offset: i32) -> *mut P {
        // SAFETY: the caller's promise.
        unsafe { (self.address() as *mut P).byte_add(offset as usize) }
    }

    /// The object's header.
    #[inline(always)]
    pub fn header(&self) -> &Header {
        // SAFETY: this points at a live object (1 and 3 above), and every object begins with a header.
        unsafe { self.0.as_ref() }
    }

    /// The object's kind.
    #[inline(always)]
    pub fn kind(self) -> Kind {
        self.header().kind
    }

    /// The object as a `T`, if it is one.
    pub fn downcast<T: Object>(self) -> Option<Gc<T>> {
        (self.kind() == T::KIND).then_some(Gc(self, PhantomData))
    }
}

/// A pointer to a `T` on the heap. `==` is identity.
#[repr(transparent)]
pub struct Gc<T>(Ref, PhantomData<fn() -> T>);

impl<T: Object> Gc<T> {
    /// # Safety
    /// The address must be that of a live `T`.
    #[inline(always)]
    pub(crate) unsafe fn at(address: usize) -> Gc<T> {
        // SAFETY: the caller's promise.
        let object = unsafe { Ref::at(address) };
        debug_assert_eq!(object.kind(), T::KIND);
        Gc(object, PhantomData)
    }
}

impl<T> Gc<T> {
    /// Where trailing data begins: after the header and the `T`, aligned for values.
    pub const TAIL_OFFSET: i32 = Header::SIZE + size_of::<T>().next_multiple_of(8) as i32;

    /// The same pointer without its type.
    #[inline(always)]
    pub fn erase(self) -> Ref {
        self.0
    }

    /// The object's address, which never changes.
    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.address()
    }

    /// The object's header.
    #[inline(always)]
    pub fn header(&self) -> &Header {
        self.0.header()
    }

    /// The start of the object's trailing data.
    #[inline(always)]
    pub fn tail<E>(self) -> *mut E {
        // SAFETY: a `T` follows the header (2 above), and objects are whole multiples of eight bytes.
        unsafe { self.0.part(Self::TAIL_OFFSET) }
    }

    /// Borrows the object for as long as the caller likes, which must end before it can die.
    #[deprecated(
        note = "the borrow can outlive the object: dereference the `Gc`, or use `Gc::borrow_unbounded`"
    )]
    #[inline(always)]
    pub fn get<'a>(self) -> &'a T {
        // SAFETY: callers were told to keep this promise.
        unsafe { self.borrow_unbounded() }
    }

    /// Borrows the object for longer than this pointer lasts.
    ///
    /// # Safety
    /// The object must stay alive for all of `'a`.
    #[inline(always)]
    pub unsafe fn borrow_unbounded<'a>(self) -> &'a T {
        // SAFETY: a `T` follows the header (2 above), and the caller vouches for its life.
        unsafe { &*self.0.part(Header::SIZE) }
    }
}

impl<T> Deref for Gc<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the borrow ends with this pointer, whose holder keeps the object alive (3 above).
        unsafe { self.borrow_unbounded() }
    }
}

impl<T> Clone for Gc<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Gc<T> {}

impl<T> PartialEq for Gc<T> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Gc<T> {}

impl<T> Hash for Gc<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T> std::fmt::Debug for Gc<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl<T> From<Gc<T>> for Ref {
    #[inline(always)]
    fn from(object: Gc<T>) -> Ref {
        object.0
    }
}

/// One kind's hooks, with the type erased.
#[derive(Clone, Copy)]
pub(super) struct Hooks {
    pub trace: fn(Ref, &mut Tracer),
    pub clear_weak: fn(Ref, &Survivors),
    pub outside_bytes: fn(Ref) -> usize,
    pub drop: unsafe fn(Ref),
}

impl Hooks {
    pub const NONE: Hooks =
        Hooks { trace: |_, _| {}, clear_weak: |_, _| {}, outside_bytes: |_| 0, drop: |_| {} };

    pub fn of<T: Object>() -> Hooks {
        // The collector finds these by the object's kind, so it is a `T` (2 above).
        Hooks {
            trace: |object, tracer| T::trace(Gc(object, PhantomData), tracer),
            clear_weak: |object, survivors| T::clear_weak(Gc(object, PhantomData), survivors),
            outside_bytes: |object| Gc::<T>(object, PhantomData).outside_bytes(),
            // SAFETY: the heap drops each object once, when nothing refers to it any more.
            drop: |object| unsafe { object.part::<T>(Header::SIZE).drop_in_place() },
        }
    }
}

/// A heap cell: the home of a captured variable.
#[repr(C)]
pub struct Variable {
    /// Call [`Heap::barrier`](super::Heap::barrier) after a store.
    pub value: Cell<Value>,
}

impl Object for Variable {
    const KIND: Kind = Kind::CELL;
    const TAG: Tag = Tag::CELL;

    fn trace(this: Gc<Self>, tracer: &mut Tracer) {
        tracer.value(this.value.get());
    }
}

/// A fact that caches and compiled code may rely on until it is broken, which is for good.
/// Break it with [`Vm::break_assumption`](crate::runtime::Vm::break_assumption).
#[derive(Default)]
pub struct Assumption {
    pub(crate) broken: Cell<bool>,
    pub(crate) is_axiom: bool,
}

impl Assumption {
    /// One that only a debugger can break, so that logs call what rests on it proven.
    pub fn axiom() -> Assumption {
        Assumption { broken: false.into(), is_axiom: true }
    }

    /// Whether it still holds.
    #[inline(always)]
    pub fn holds(&self) -> bool {
        !self.broken.get()
    }
}

impl Object for Assumption {
    const KIND: Kind = Kind::ASSUMPTION;
}
