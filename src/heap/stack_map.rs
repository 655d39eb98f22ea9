//! Tracing a guest stack, parts of which compiled code may own.
//!
//! Compiled code keeps most values in registers. Where a collection may happen it spills only
//! its live references, and overwrites the tag of its function slot with a marker that names a
//! map of them. Returning or leaving overwrites the marker.
//!
//! # Soundness
//!
//! A map holds the addresses of objects that were alive when its code was recorded. Had one died since,
//! the code would have been invalidated before it could be entered again. While a marker names the map,
//! each collection keeps all of them alive. So they are read only through a marker.
#![allow(unsafe_code)]

use super::{Heap, Ref, Tag, Tracer, Value};

/// What one activation holds at one call or poll.
#[derive(Debug, Default)]
pub(crate) struct StackMap {
    /// For each slot after the marker's that the activation owns: whether it holds a live value.
    pub live: Vec<bool>,
    /// Whether the marker's payload is the running function.
    pub holds_function: bool,
    /// The addresses of live objects that were not spilled because they are constants.
    pub constants: Vec<usize>,
    /// The guest frames that the activation stands for, innermost first: inlined ones, and then its own.
    pub frames: Vec<MappedFrame>,
}

/// A guest frame that exists only as a part of compiled code.
#[derive(Debug)]
pub(crate) struct MappedFrame {
    /// The address of its target.
    pub target: usize,
    pub node: u32,
    pub function: FunctionHome,
    pub is_tail_call: bool,
    /// Whether the callee that it waits for has replaced an inlined one, by a tail call.
    pub callee_is_tail_call: bool,
}

/// Where a frame's function is.
#[derive(Clone, Copy, Debug)]
pub(crate) enum FunctionHome {
    /// At this address.
    Constant(usize),
    /// In the payload that is this many slots after the marker's.
    Spilled(u32),
    /// Nowhere, as escape analysis has removed it.
    Removed,
}

/// One frame of a compiled activation that is waiting.
pub(crate) struct CompiledFrame<'a> {
    pub mapped: &'a MappedFrame,
    pub target: Ref,
    pub function: Option<Ref>,
    pub is_outermost: bool,
}

/// The maps of all compiled code, by the code's number.
#[derive(Default)]
pub(crate) struct StackMaps {
    by_code: Vec<(Vec<StackMap>, bool)>,
}

impl StackMaps {
    const MAP_BITS: u32 = 13;
    pub const MAX_PER_CODE: usize = 1 << Self::MAP_BITS;
    pub const MAX_CODES: usize = 1 << (31 - Self::MAP_BITS);

    /// Markers are negative, so they are no value's tag.
    pub fn marker(code: u32, map: usize) -> i32 {
        i32::MIN | (code << Self::MAP_BITS) as i32 | map as i32
    }

    /// The code and the map that a tag names, if it is a marker.
    pub fn decode(tag: Tag) -> Option<(u32, usize)> {
        (tag.0 < 0)
            .then_some(((tag.0 & i32::MAX) as u32 >> Self::MAP_BITS, tag.0 as usize % Self::MAX_PER_CODE))
    }

    pub fn set(&mut self, code: u32, maps: Vec<StackMap>) {
        if self.by_code.len() <= code as usize {
            self.by_code.resize_with(code as usize + 1, Default::default);
        }
        self.by_code[code as usize] = (maps, false);
    }

    pub fn forget_seen(&mut self) {
        self.by_code.iter_mut().for_each(|entry| entry.1 = false);
    }

    /// Whether a collection has met an activation of the code since `forget_seen`.
    pub fn was_seen(&self, code: u32) -> bool {
        self.by_code.get(code as usize).is_some_and(|entry| entry.1)
    }
}

impl Heap {
    /// A frame of the activation whose marker begins `stack`, counted from its innermost.
    pub(crate) fn compiled_frame(&self, stack: &[Value], index: usize) -> Option<CompiledFrame<'_>> {
        let (code, map) = StackMaps::decode(stack.first()?.tag())?;
        let frames = &self.tracer.stack_maps.by_code[code as usize].0[map].frames;
        let mapped = frames.get(index)?;
        let function = match mapped.function {
            FunctionHome::Constant(address) => Some(address),
            FunctionHome::Spilled(slot) => Some(stack[slot as usize].bits() as usize),
            FunctionHome::Removed => None,
        };
        // SAFETY: a marker names the map, which keeps its frames' targets and functions alive.
        let object = |address| unsafe { Ref::at(address) };
        let is_outermost = index + 1 == frames.len();
        Some(CompiledFrame {
            mapped,
            target: object(mapped.target),
            function: function.map(object),
            is_outermost,
        })
    }
}

impl Tracer {
    /// Keeps the live values below `top` alive and clears all other slots, so that no slot
    /// is left pointing at a freed object.
    pub(crate) fn stack(&mut self, stack: &mut [Value], top: usize) {
        let mut maps = std::mem::take(&mut self.stack_maps);
        let (used, unused) = stack.split_at_mut(top);
        unused.fill(Value::NIL);
        self.work += unused.len() / 8;
        let mut slots = used.iter_mut();
        while let Some(&mut value) = slots.next() {
            let Some((code, map)) = StackMaps::decode(value.tag()) else {
                self.value(value);
                continue;
            };
            let (maps, seen) = &mut maps.by_code[code as usize];
            let map = &maps[map];
            *seen = true;
            let function = map.holds_function.then_some(value.bits() as usize);
            for &address in map.constants.iter().chain(&function) {
                // SAFETY: a marker names the map, and its payload is the function if the map says so.
                self.object(unsafe { Ref::at(address) });
            }
            for (&live, slot) in map.live.iter().zip(&mut slots) {
                if live {
                    self.value(*slot);
                } else {
                    *slot = Value::NIL;
                }
            }
        }
        self.stack_maps = maps;
    }
}
