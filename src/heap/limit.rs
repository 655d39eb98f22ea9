//! The memory limit.
//!
//! Only a full collection tells garbage from memory in use, and allocation never collects. So a
//! small object is always granted and the next poll judges. A large one is refused, for a node to
//! try again after a collection. A native function cannot be tried again: it may overdraw by as
//! much as the limit, and is judged when it returns.

use super::{Heap, OutOfMemory};

/// What a guest may allocate beyond the limit after its first error, to handle that error.
const HANDLER_BYTES: usize = 64 << 10;
/// What a run may allocate in an engine that is full, so that it can still free something.
const RUN_BYTES: usize = 4 << 10;
/// What provisional roots may keep alive beyond the limit, unless that is larger. A host's collector that has
/// little of its own to do must be given a reason to run, and time.
const MAX_EXCUSED_BYTES: usize = 128 << 20;

pub(super) struct Allowance {
    limit: usize,
    /// What only provisional roots kept alive at the last full collection.
    pub excused: usize,
    /// The limit, or more while a guest keeps what it held at an error.
    pub tolerated: usize,
    standing: Standing,
    has_failed: bool,
    may_overdraw: bool,
    has_refused: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Within,
    /// The last full collection left too much.
    Exceeded,
    /// The error has been raised. The next full collection finds what the guest has kept.
    Settling,
}

impl Allowance {
    pub fn new(limit: usize) -> Allowance {
        Allowance {
            limit,
            excused: 0,
            tolerated: limit,
            standing: Standing::Within,
            has_failed: false,
            may_overdraw: false,
            has_refused: false,
        }
    }

    pub fn excuse(&mut self, bytes: usize) {
        self.excused = bytes.min(self.limit.max(MAX_EXCUSED_BYTES));
    }

    /// Takes the result of a full collection.
    pub fn review(&mut self, marked: usize) {
        let in_use = marked.saturating_sub(self.excused);
        let with_handler = in_use.saturating_add(HANDLER_BYTES);
        self.tolerated = self.limit.max(match self.standing {
            Standing::Settling if self.has_failed => in_use,
            Standing::Settling => with_handler,
            _ => self.tolerated.min(with_handler),
        });
        self.has_failed =
            (self.has_failed || self.standing == Standing::Settling) && with_handler > self.limit;
        self.standing = if in_use > self.tolerated { Standing::Exceeded } else { Standing::Within };
    }
}

impl Heap {
    /// Bounds [`Heap::bytes_in_use`] and the inline caches together. For a moment, the heap may hold up to twice as much.
    pub fn set_limit(&mut self, bytes: usize) {
        self.allowance = Allowance::new(bytes);
        self.set_trip();
    }

    /// The limit, or `usize::MAX`.
    #[inline]
    pub fn limit(&self) -> usize {
        self.allowance.limit
    }

    /// What the limit counts. A guest does not see inline caches in [`Heap::bytes_in_use`], which
    /// would then grow as code warms up.
    fn limited_bytes(&self) -> usize {
        (self.bytes_in_use() + self.tracer.learned_bytes).saturating_sub(self.allowance.excused)
    }

    /// Whether the heap, garbage included, holds more than it may.
    pub(crate) fn is_over_limit(&self) -> bool {
        self.limit() != usize::MAX && self.limited_bytes() > self.allowance.tolerated
    }

    pub(crate) fn is_settling(&self) -> bool {
        self.allowance.standing == Standing::Settling
    }

    pub(crate) fn is_exceeded(&self) -> bool {
        self.allowance.standing == Standing::Exceeded
    }

    /// Whether an error is due. If so, the caller raises it.
    pub(crate) fn take_excess(&mut self) -> bool {
        let is_exceeded = self.is_exceeded();
        if is_exceeded {
            self.allowance.standing = Standing::Settling;
            self.budget.exhaust();
        }
        is_exceeded
    }

    /// Whether the limit has refused an allocation since this was last asked.
    pub(crate) fn take_refusal(&mut self) -> bool {
        std::mem::take(&mut self.allowance.has_refused)
    }

    /// Gives the previous setting.
    #[inline(always)]
    pub(crate) fn allow_overdraft(&mut self, allow: bool) -> bool {
        std::mem::replace(&mut self.allowance.may_overdraw, allow)
    }

    #[inline]
    pub(crate) fn allow_another_run(&mut self) {
        if self.allowance.has_failed {
            self.allowance.tolerated = self.allowance.tolerated.max(self.limited_bytes() + RUN_BYTES);
            self.set_trip();
        }
    }

    pub(crate) fn admit(&mut self, bytes: usize) -> Result<(), OutOfMemory> {
        let Allowance { limit, tolerated, may_overdraw, .. } = self.allowance;
        let ceiling = tolerated.saturating_add(if may_overdraw { limit } else { 0 });
        if limit == usize::MAX || bytes <= limit.min(ceiling.saturating_sub(self.limited_bytes())) {
            return Ok(());
        }
        self.allowance.has_refused = true;
        Err(OutOfMemory)
    }
}
