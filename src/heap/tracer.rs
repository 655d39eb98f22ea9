//! Marking, without recursion.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::object::Hooks;
use super::{Collection, Header, Kind, Ref, Roots, StackMaps, Value, pages};

/// An object with more references than this is *wide*.
const MAX_NARROW_REFERENCES: usize = 2048;
/// The least that is traced at once of an object that goes in pieces. A piece alone makes it wide.
const PIECE: usize = 2 * MAX_NARROW_REFERENCES;

/// Collects the references that objects report.
pub struct Tracer {
    pub(super) hooks: [Hooks; Kind::COUNT],
    pub(super) epoch: u8,
    pub(super) collection: Collection,
    /// Marked, and not yet traced.
    pub(super) gray: Vec<Ref>,
    /// Traced before, and changed since.
    pub(super) changed: Vec<Ref>,
    /// See [`Tracer::retrace_at_end`].
    pub(super) unsettled: Vec<Ref>,
    /// Traced in part, up to this position.
    unfinished: Vec<(Ref, usize)>,
    /// Where the object that is being traced goes on.
    position: usize,
    /// The `work` at which the slice ends.
    pub(super) slice_end: usize,
    is_retracing: bool,
    /// While the marks are being verified, the objects that have been met.
    verified: Option<FxHashSet<Ref>>,
    pub(super) revisits: Vec<Ref>,
    /// Ephemeron values by their keys, so that a chain of entries costs linear time.
    pub(super) waiting: FxHashMap<Ref, Vec<Ref>>,
    /// See [`Tracer::provisional`]. `None` unless this collection weighs them.
    pub(super) provisional: Option<Vec<Ref>>,
    /// References looked at in this collection.
    pub(super) work: usize,
    /// The sum of what [`Tracer::count_varying`] has been told of the objects that are old.
    pub(super) varying_bytes: usize,
    /// Likewise for [`Tracer::count_learned`].
    pub(super) learned_bytes: usize,
    pub(super) stack_maps: StackMaps,
}

impl Tracer {
    pub(super) fn new() -> Tracer {
        Tracer {
            hooks: [Hooks::NONE; Kind::COUNT],
            epoch: 1,
            collection: Collection::Young,
            gray: Vec::new(),
            changed: Vec::new(),
            unsettled: Vec::new(),
            unfinished: Vec::new(),
            position: 0,
            slice_end: usize::MAX,
            is_retracing: false,
            verified: None,
            revisits: Vec::new(),
            waiting: FxHashMap::default(),
            provisional: None,
            work: 0,
            varying_bytes: 0,
            learned_bytes: 0,
            stack_maps: StackMaps::default(),
        }
    }

    #[inline(always)]
    pub(super) fn is_marked(&self, object: Ref) -> bool {
        object.header().color.get() & Header::EPOCH == self.epoch
    }

    /// Keeps an object alive.
    #[inline]
    pub fn object(&mut self, object: impl Into<Ref>) {
        let object = object.into();
        if cfg!(debug_assertions) && self.verified.is_some() {
            self.verify_object(object);
        } else if !self.is_marked(object) {
            self.mark(object);
        }
    }

    /// Keeps an object alive, if there is one.
    #[inline]
    pub fn optional(&mut self, object: Option<impl Into<Ref>>) {
        if let Some(object) = object {
            self.object(object);
        }
    }

    /// Keeps a value's object alive.
    #[inline]
    pub fn value(&mut self, value: Value) {
        self.work += 1;
        self.optional(value.as_ref());
    }

    /// Keeps a root alive that its holder has probably dropped. The limit excuses what nothing else keeps alive.
    pub(crate) fn provisional(&mut self, value: Value) {
        match &mut self.provisional {
            Some(roots) => roots.extend(value.as_ref()),
            None => self.value(value),
        }
    }

    /// Keeps the objects of several values alive.
    #[inline]
    pub fn values(&mut self, values: &[Cell<Value>]) {
        self.work += values.len();
        for value in values {
            if let Some(object) = value.get().as_ref() {
                self.object(object);
            }
        }
    }

    /// Says which of its `count` positions the object that is being traced should report now. If those are not all,
    /// it is traced again for the rest. Whoever moves its values about must call `Heap::note_reordering`.
    #[inline]
    pub(crate) fn piece(&mut self, object: impl Into<Ref>, count: usize) -> Range<usize> {
        let start = self.position.min(count);
        if count - start < 2 * PIECE || self.verified.is_some() {
            return start..count;
        }
        self.unfinished.push((object.into(), start + PIECE));
        start..start + PIECE
    }

    /// Keeps the buffer with this header alive, unless it is [embedded](Kind::EMBEDDED).
    #[inline(always)]
    pub fn buffer(&mut self, header: &Header) {
        if header.kind != Kind::EMBEDDED {
            self.object(Ref::of_header(header));
        }
    }

    /// Keeps `value` alive for as long as `key` is.
    pub fn ephemeron(&mut self, key: Ref, value: Value) {
        match value.as_ref() {
            Some(value) if !self.is_marked(key) => {
                key.header().put(Header::AWAITED, true);
                self.waiting.entry(key).or_default().push(value);
            }
            _ => self.value(value),
        }
    }

    /// Counts memory outside the heap that changes while its object is old, which `outside_bytes`
    /// would report only at the next full collection. `counted` is the object's last figure.
    pub(crate) fn count_varying(&mut self, counted: &Cell<usize>, bytes: usize) {
        self.varying_bytes = self.recount(self.varying_bytes, counted, bytes);
    }

    /// As [`Tracer::count_varying`], for what the engine has learned. Only the limit counts that.
    pub(crate) fn count_learned(&mut self, counted: &Cell<usize>, bytes: usize) {
        self.learned_bytes = self.recount(self.learned_bytes, counted, bytes);
    }

    /// A full collection starts its sums afresh.
    fn recount(&self, sum: usize, counted: &Cell<usize>, bytes: usize) -> usize {
        let before = counted.replace(bytes);
        let is_counted = self.collection == Collection::Young || self.is_retracing;
        sum + bytes - if is_counted { before } else { 0 }
    }

    /// Asks for the object's `clear_weak` hook to run once marking is over.
    pub fn revisit(&mut self, object: impl Into<Ref>) {
        self.revisits.push(object.into());
    }

    /// Asks for the object to be traced again as marking ends, if the program has run meanwhile. This is for an
    /// object whose weak references can turn strong without a barrier.
    pub fn retrace_at_end(&mut self, object: impl Into<Ref>) {
        self.unsettled.push(object.into());
    }

    pub(super) fn has_unfinished(&self) -> bool {
        !self.unfinished.is_empty()
    }

    /// Ends a marking that took several slices.
    pub(super) fn settle(&mut self) {
        self.changed.append(&mut self.unsettled);
        self.drain();
    }

    #[inline]
    pub(super) fn mark(&mut self, object: Ref) {
        let header = object.header();
        debug_assert!((header.kind.0 as usize) < Kind::COUNT, "a dangling reference reached the collector");
        let color = header.color.get();
        header.color.set(color & !Header::EPOCH | self.epoch | Header::WATCHED);
        if color & Header::LARGE == 0 {
            pages::mark(object.address());
        }
        if header.kind.0 > Kind::STRING.0 || color & Header::AWAITED != 0 {
            self.gray.push(object);
        }
    }

    /// Traces until nothing is left, or the slice ends. Says whether nothing is left.
    pub(super) fn drain(&mut self) -> bool {
        while self.work <= self.slice_end {
            if let Some(object) = self.gray.pop() {
                self.trace(object);
            } else if let Some((object, position)) = self.unfinished.pop() {
                self.position = position;
                self.trace(object);
                self.position = 0;
            } else if let Some(object) = self.changed.pop() {
                self.retrace(object);
            } else {
                return true;
            }
        }
        false
    }

    /// A full collection also remembers objects that it has not reached, and may never reach.
    fn retrace(&mut self, object: Ref) {
        self.work += 1;
        if self.is_marked(object) {
            object.header().put(Header::WATCHED, true);
            self.is_retracing = true;
            self.trace(object);
            self.is_retracing = false;
        }
    }

    #[inline(always)]
    fn trace(&mut self, object: Ref) {
        let header = object.header();
        if header.has(Header::AWAITED) {
            header.put(Header::AWAITED, false);
            for value in self.waiting.remove(&object).unwrap_or_default() {
                self.object(value);
            }
        }
        let (work, revisits) = (self.work, self.revisits.len());
        (self.hooks[object.kind().0 as usize % Kind::COUNT].trace)(object, self);
        header.put(Header::WIDE, self.work - work > MAX_NARROW_REFERENCES && self.revisits.len() == revisits);
        self.work += 2;
    }

    /// Once marking is over, walks the whole heap again, and panics at a reachable object that has no mark.
    /// That is what a missing barrier leaves.
    pub(super) fn verify(&mut self, roots: &mut impl Roots) {
        (self.verified, self.is_retracing) = (Some(FxHashSet::default()), true);
        roots.trace(self);
        while let Some(object) = self.gray.pop() {
            self.trace(object);
        }
        (self.verified, self.is_retracing) = (None, false);
    }

    #[cold]
    fn verify_object(&mut self, object: Ref) {
        assert!(self.is_marked(object), "a reachable object of kind {} has no mark", object.kind().0);
        if self.verified.as_mut().is_some_and(|verified| verified.insert(object)) {
            self.gray.push(object);
        }
    }

    pub(super) fn survivors(&self, is_final: bool) -> Survivors {
        Survivors {
            epoch: self.epoch,
            is_final,
            collection: self.collection,
            changed: Cell::new(false),
            repairs: RefCell::default(),
        }
    }
}

/// Tells which objects a collection has reached.
pub struct Survivors {
    epoch: u8,
    is_final: bool,
    pub(crate) collection: Collection,
    pub(super) changed: Cell<bool>,
    pub(super) repairs: RefCell<Vec<Ref>>,
}

impl Survivors {
    /// Whether the object was reached.
    #[inline]
    pub fn has(&self, object: impl Into<Ref>) -> bool {
        object.into().header().color.get() & Header::EPOCH == self.epoch
    }

    /// Whether the value is no object, or one that was reached.
    #[inline]
    pub fn has_value(&self, value: Value) -> bool {
        value.as_ref().is_none_or(|object| self.has(object))
    }

    /// Says that a field which nodes load was cleared. Compiled code that is polling then leaves,
    /// as it may hold the old value.
    pub fn note_change(&self) {
        self.changed.set(true);
    }

    /// Asks for [`Language::repair`](crate::node::Language::repair) to get a surviving object.
    pub fn ask_for_repair(&self, object: impl Into<Ref>) {
        self.repairs.borrow_mut().push(object.into());
    }

    /// False in the extra round that comes before objects are revived for their finalizers.
    pub fn is_final(&self) -> bool {
        self.is_final
    }
}
