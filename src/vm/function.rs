//! Function values: a call target and what the function captured.
//!
//! # Soundness
//!
//! A function's header counts the values that follow it. The count is 0 as it is allocated, and
//! `Vm::new_function` raises it only once those values are written. A node that uses
//! `Machine::new_function` stores all of them before it ends, and so before any collection.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::mem::offset_of;

use super::{Address, Closures, Field, Language, Native, Target, Vm};
use crate::base::AliasClass;
use crate::events::Cause;
use crate::heap::{Assumption, Gc, Header, Kind, Object, Tag, Tracer, Value};

/// A closure, or a native function with its own values. Those follow it, and the header counts them.
#[repr(C)]
pub struct Function<L: Language> {
    /// What calling it runs.
    pub target: Gc<Target<L>>,
}

impl<L: Language> Function<L> {
    /// [`Function::target`], for machines.
    pub const TARGET: Field<Address> = Field::of_object(offset_of!(Self, target), AliasClass::IMMUTABLE);

    /// Whether [`Machine::new_function`](crate::node::Machine::new_function) can make one this large.
    pub const fn fits_inline(captures: usize) -> bool {
        Self::capture_field(captures).offset as usize <= crate::heap::pages::MAX_SMALL_BYTES
    }

    /// A captured value, for machines.
    #[inline(always)]
    pub const fn capture_field(index: usize) -> Field<Value> {
        Field::at(Gc::<Self>::TAIL_OFFSET + index as i32 * Value::SIZE, AliasClass::CAPTURE)
    }
}

impl<L: Language> Gc<Function<L>> {
    /// The captured values. Call [`Heap::barrier`](crate::heap::Heap::barrier) after a store.
    #[inline(always)]
    pub fn captures<'a>(self) -> &'a [Cell<Value>] {
        let header: &Header = self.header();
        // SAFETY: a function is made with as many initialized values after it as its header counts.
        unsafe { std::slice::from_raw_parts(self.tail(), header.count() as usize) }
    }
}

impl<L: Language> Object for Function<L> {
    const KIND: Kind = Kind::FUNCTION;
    const TAG: Tag = Tag::FUNCTION;

    fn trace(this: Gc<Self>, tracer: &mut Tracer) {
        tracer.object(this.target);
        this.captures().iter().for_each(|value| tracer.value(value.get()));
    }
}

impl<L: Language> Vm<L> {
    /// A function that runs `target`.
    pub fn new_function(&mut self, target: Gc<Target<L>>, captures: &[Value]) -> Gc<Function<L>> {
        let function = self.heap.allocate_with_tail(Function { target }, size_of_val(captures));
        let function = function.expect("a function captures too little to be refused");
        // SAFETY: the function was allocated with room for the captures.
        unsafe {
            function.tail::<Value>().copy_from_nonoverlapping(captures.as_ptr(), captures.len());
            function.header().set_count(captures.len() as u32);
        }
        match target.closures.get() {
            Closures::None => {
                target.closures.set(Closures::One(function, self.heap.allocate(Assumption::default())));
                self.heap.touch(target);
            }
            Closures::One(_, assumption) => {
                target.closures.set(Closures::Many);
                self.invalidate_dependents_of(assumption.erase(), |vm| Cause::AssumptionBroken {
                    written: format!("a second closure of {}", target.name()),
                    position: vm.position(),
                });
            }
            Closures::Many => {}
        }
        function
    }

    /// A native function. All those made from one `native` share a target, and its first name.
    pub fn new_native(
        &mut self,
        name: &'static str,
        native: Native<L>,
        captures: &[Value],
    ) -> Gc<Function<L>> {
        let target = self.targets.native(&mut self.heap, name, native);
        self.new_function(target, captures)
    }
}
