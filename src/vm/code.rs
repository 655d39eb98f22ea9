//! Compiled code, from its recording until it is freed, and what it depends on.
//!
//! Invalidated code may still be running. It is freed by the first full collection that finds no
//! activation of it.

use std::sync::Arc;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Language, State, Suspension, Target, Trails, has_room_for_code};
use crate::abi::CodeCells;
use crate::backend::Executable;
use crate::base::sort;
use crate::compiler::{Compiler, Ticket};
use crate::events::{Cause, Compilation, EventKind};
use crate::heap::{Collection, Gc, Ref, StackMaps, Survivors};
use crate::inlining::splitting::SplitBudget;
use crate::ir::ExitTable;

pub(crate) type CodeId = u32;

pub(crate) struct Code<L: Language> {
    pub cells: Box<CodeCells>,
    /// Weak, but kept alive by the code's activations.
    pub target: Gc<Target<L>>,
    /// Weak: the objects that the code names.
    pub constants: Vec<Ref>,
    pub dependencies: FxHashSet<Ref>,
    /// Whether a loop entry has inlined the function that it is part of.
    pub inlines_itself: bool,
    pub trails: Trails<L>,
    /// Shared with the job, until that is finished.
    pub ticket: Option<Arc<Ticket>>,
    /// For the log, which is told once the code is installed.
    pub facts: Compilation,
    pub polymorphism: Vec<EventKind>,
    pub executable: Option<Box<dyn Executable>>,
    pub exits: ExitTable,
    /// One for each exit that it has taken to yield.
    pub suspensions: Vec<Suspension<L>>,
    /// The exits that have been taken although they were thought never to be.
    pub failed_exits: Vec<u32>,
    /// How often those have been taken.
    pub failures: u32,
    /// The first change to its nodes that it has not been invalidated for.
    pub outdated_by: Option<Cause>,
    pub slots: u32,
    pub polls: u32,
    /// For a loop entry: the work that its latest runs have done, less what it cost to enter and leave them.
    /// For a function: the same, of the times that it has unwound for a yield.
    pub balance: i32,
    /// The budget that had been spent at the latest of those.
    pub last_unwound: u64,
}

impl<L: Language> Code<L> {
    pub fn is_stale(&self) -> bool {
        self.cells.stale.get() < 0
    }

    /// Whether it can take over a frame at `base`, with this many slots in the stack and bytes of the host's.
    #[inline(always)]
    pub fn fits(&self, base: usize, slots: usize, host_stack: i32) -> bool {
        has_room_for_code(base)
            && base + (self.slots as usize) < slots
            && self.cells.frame_bytes.get() <= host_stack
    }

    #[inline(always)]
    pub fn suspension_at(&self, exit: u32) -> Option<&Suspension<L>> {
        self.suspensions.iter().find(|suspension| suspension.exit == exit)
    }
}

/// The time that compiling has taken from the host's current call.
#[derive(Clone, Copy)]
pub(crate) struct Share {
    /// When it first took any.
    pub since: Duration,
    pub spent: Duration,
}

/// A hot target whose recording ran out of time.
pub(crate) struct Unrecorded<L: Language> {
    /// Weak.
    pub target: Gc<Target<L>>,
    /// How many the recorder came to.
    pub nodes: u32,
}

/// What an engine has compiled, and what it is compiling.
pub(crate) struct Jit<L: Language> {
    pub codes: Codes<L>,
    pub compiler: Compiler,
    pub share: Option<Share>,
    /// Other hot targets wait for it.
    pub unrecorded: Option<Unrecorded<L>>,
    pub splits: SplitBudget,
    /// How many have been invalidated or cancelled.
    pub lost_codes: u32,
    /// What all installed code has cost to compile, in nodes of IR.
    pub compiled_nodes: u64,
}

impl<L: Language> Jit<L> {
    pub fn new() -> Self {
        Jit {
            codes: Codes::default(),
            compiler: Compiler::default(),
            share: None,
            unrecorded: None,
            splits: SplitBudget::default(),
            lost_codes: 0,
            compiled_nodes: 0,
        }
    }

    /// A target's installed code.
    #[inline(always)]
    pub fn code_of(&self, target: Gc<Target<L>>) -> Option<&Code<L>> {
        if let State::Compiled(id) = target.state.get() { Some(&self.codes[id]) } else { None }
    }

    /// The queued code that a finished job is for. There is none if its dependencies broke meanwhile.
    pub fn queued_for(&self, ticket: &Arc<Ticket>) -> Option<CodeId> {
        let has_ticket =
            |&id: &CodeId| self.codes[id].ticket.as_ref().is_some_and(|it| Arc::ptr_eq(it, ticket));
        self.codes.queued.iter().copied().find(has_ticket)
    }
}

pub(crate) struct Codes<L: Language> {
    all: Vec<Option<Code<L>>>,
    free: Vec<CodeId>,
    /// Those that may name young objects.
    recent: Vec<CodeId>,
    /// Those that wait for the compiler.
    pub queued: Vec<CodeId>,
    /// By a target or an assumption.
    dependents: FxHashMap<Ref, FxHashSet<CodeId>>,
}

impl<L: Language> Default for Codes<L> {
    fn default() -> Self {
        Codes {
            all: Vec::new(),
            free: Vec::new(),
            recent: Vec::new(),
            queued: Vec::new(),
            dependents: FxHashMap::default(),
        }
    }
}

impl<L: Language> std::ops::Index<CodeId> for Codes<L> {
    type Output = Code<L>;

    #[inline(always)]
    fn index(&self, id: CodeId) -> &Code<L> {
        self.all[id as usize].as_ref().expect("the code has not been freed")
    }
}

impl<L: Language> std::ops::IndexMut<CodeId> for Codes<L> {
    #[inline(always)]
    fn index_mut(&mut self, id: CodeId) -> &mut Code<L> {
        self.all[id as usize].as_mut().expect("the code has not been freed")
    }
}

impl<L: Language> Codes<L> {
    pub fn is_full(&self) -> bool {
        self.free.is_empty() && self.all.len() == StackMaps::MAX_CODES
    }

    pub fn add(&mut self, code: Code<L>) -> CodeId {
        let id = self.free.pop().unwrap_or_else(|| {
            self.all.push(None);
            self.all.len() as CodeId - 1
        });
        code.dependencies
            .iter()
            .for_each(|&object| _ = self.dependents.entry(object).or_default().insert(id));
        self.all[id as usize] = Some(code);
        self.recent.push(id);
        id
    }

    /// Those that are installed or queued.
    pub fn live(&self) -> Vec<CodeId> {
        let is_live = |&id: &CodeId| self.all[id as usize].as_ref().is_some_and(|code| !code.is_stale());
        (0..self.all.len() as CodeId).filter(is_live).collect()
    }

    pub fn has_dependents(&self, object: Ref) -> bool {
        self.dependents.contains_key(&object)
    }

    /// In a fixed order, so that logs are repeatable.
    pub fn dependents_of(&self, object: Ref) -> Vec<CodeId> {
        let mut ids = self.dependents.get(&object).into_iter().flatten().copied().collect();
        sort(&mut ids);
        ids
    }

    /// Makes the code's activations leave at their next check, and cancels its job.
    pub fn retire(&mut self, id: CodeId) {
        let code = &mut self[id];
        code.cells.stale.set(-1);
        code.constants = Vec::new();
        code.ticket.take().inspect(|ticket| ticket.cancel());
        for object in std::mem::take(&mut code.dependencies) {
            if self.dependents.get_mut(&object).is_some_and(|ids| ids.remove(&id) && ids.is_empty()) {
                self.dependents.remove(&object);
            }
        }
        self.queued.retain(|&queued| queued != id);
    }

    /// Retires the code of dead targets, and gives the other code that names a dead object.
    pub fn sweep(&mut self, survivors: &Survivors) -> Vec<CodeId> {
        let recent = std::mem::take(&mut self.recent);
        let ids = if survivors.collection == Collection::Full {
            (0..self.all.len() as CodeId).collect()
        } else {
            recent
        };
        let mut broken = Vec::new();
        for id in ids {
            let Some(code) = self.all[id as usize].as_ref().filter(|code| !code.is_stale()) else { continue };
            if !survivors.has(code.target) {
                self.retire(id);
            } else if !code.constants.iter().chain(&code.dependencies).all(|&object| survivors.has(object)) {
                broken.push(id);
            }
        }
        broken
    }

    /// After a full collection, frees the stale code that it met on no stack.
    pub fn free_unused(&mut self, maps: &mut StackMaps) {
        for (id, code) in (0..).zip(&mut self.all) {
            if !maps.was_seen(id) && code.take_if(|code| code.is_stale()).is_some() {
                maps.set(id, Vec::new());
                self.free.push(id);
            }
        }
    }
}
