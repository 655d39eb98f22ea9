//! An inline cache's entries: a short list that costs one pointer while it is empty.
//!
//! # Soundness
//!
//! Entries are lent from a `Cell`, which spares each cache hit a borrow count. Each lies in a box of its own,
//! so adding one moves none. Only `retain` frees one, and only a collection and `Vm::uncache` call it. Both
//! need `&mut Vm`, which a node's fast path never has. A slow path has it, and must not keep an entry
//! across either: like tracing, that is a part of a language's contract.
#![allow(unsafe_code)]

use std::cell::Cell;

/// A search that passes an entry reads only its start, so the link comes first.
#[repr(C)]
struct Link<T> {
    next: Chain<T>,
    entry: T,
}

/// Entries are tried in the order in which they were added.
pub struct Chain<T>(Cell<Option<Box<Link<T>>>>);

impl<T> Chain<T> {
    #[inline(always)]
    fn link(&self) -> Option<&Link<T>> {
        // SAFETY: only `retain` frees a link. It runs in collections and respecializations,
        // and a node holds no entry across either.
        unsafe { (*self.0.as_ptr()).as_deref() }
    }

    /// The oldest entry.
    #[inline(always)]
    pub fn first(&self) -> Option<&T> {
        self.link().map(|link| &link.entry)
    }

    /// The entries, oldest first.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        let mut rest = self;
        std::iter::from_fn(move || {
            let link = rest.link()?;
            rest = &link.next;
            Some(&link.entry)
        })
    }

    /// How many entries there are.
    pub fn len(&self) -> usize {
        self.iter().count()
    }

    /// The memory of the entries.
    pub(crate) fn bytes(&self) -> usize {
        self.len() * size_of::<Link<T>>()
    }

    /// Whether there are none.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.link().is_none()
    }

    pub(crate) fn push(&self, entry: T) -> &T {
        let mut end = self;
        while let Some(link) = end.link() {
            end = &link.next;
        }
        end.0.set(Some(Box::new(Link { entry, next: Chain::default() })));
        end.first().expect("the entry was just added")
    }

    pub(crate) fn retain(&self, keep: &mut impl FnMut(&T) -> bool) {
        if let Some(link) = self.0.take() {
            link.next.retain(keep);
            self.0.set(if keep(&link.entry) { Some(link) } else { link.next.0.take() });
        }
    }
}

impl<T> Default for Chain<T> {
    fn default() -> Self {
        Chain(Cell::new(None))
    }
}
