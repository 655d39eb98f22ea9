//! What the runtime asks of a language.

use super::{Frame, Function, Moment, Node, Opcode, Stepping, Switch, Vm};
use crate::events::FailedGuard;
use crate::heap::{Gc, Ref, Survivors, Trace, Tracer, Value};

/// A guest language. The value is its state within one engine, and is traced as a root.
pub trait Language: Trace + Sized + 'static {
    /// Its nodes, from [`nodes!`](crate::nodes).
    type Op: Opcode<Self>;
    /// An entry of a node's inline cache.
    type Cache: Cache;
    /// What it keeps with each function's tree. This must keep alive what the nodes point to.
    type Body: Trace;
    /// An error on its way up. No collection happens before it becomes a value.
    type Error;

    /// The error for a limit that a guest has reached.
    fn limit_error(limit: Limit) -> Self::Error;

    /// Turns an error into a guest value. The frames from the nearest protected one up are visible.
    fn error_value(vm: &mut Vm<Self>, error: Self::Error) -> Value;

    /// The native function that is called with each error's value, on top of the frame that
    /// raised it. Without one, an error ends its coroutine.
    fn unwinder(&self) -> Option<Gc<Function<Self>>> {
        None
    }

    /// A native function has called something else than a function, which lies under its
    /// arguments at stack position `at`. Puts a function there, or refuses.
    fn make_callable(vm: &mut Vm<Self>, at: usize) -> Result<(), Self::Error>;

    /// The switch that a native function would ask for, if that is all that it would do with these arguments.
    /// This spares a hot resume or yield the call. Only a function that has made a [`Switch`] is asked about.
    ///
    /// Compiled code asks once about a yield of all the arguments. It then takes the answer to hold for any function
    /// of that target, wherever the coroutine has a resumer and [can yield](crate::runtime::Thread::can_yield).
    #[inline(always)]
    fn quick_switch(
        _vm: &Vm<Self>,
        _function: Gc<Function<Self>>,
        _arguments: &[Value],
    ) -> Option<Switch<Self>> {
        None
    }

    /// The memory that a function's body holds outside the heap, which counts against the limit.
    fn body_bytes(_body: &Self::Body) -> usize {
        0
    }

    /// Finishes what an object's `clear_weak` could not do during the collection, such as
    /// breaking assumptions. See [`Survivors::ask_for_repair`].
    fn repair(_vm: &mut Vm<Self>, _object: Ref) {}

    /// A function that should run now, between two nodes, such as one that runs finalizers.
    /// Polls ask.
    fn pending_call(vm: &Vm<Self>) -> Option<Gc<Function<Self>>> {
        #[expect(deprecated, reason = "a language may still implement the old name")]
        Self::interlude(vm)
    }

    /// The former name of [`Language::pending_call`].
    #[deprecated(note = "implement `Language::pending_call`")]
    fn interlude(_vm: &Vm<Self>) -> Option<Gc<Function<Self>>> {
        None
    }

    /// Is asked at each moment of an [observed](crate::runtime::Thread::set_observation) coroutine.
    /// It may push a native function and its arguments, above all that is live, and give its
    /// position. That function runs unobserved, and must return nothing.
    fn observer(_vm: &mut Vm<Self>, _moment: Moment) -> Option<usize> {
        None
    }

    /// How a node runs in an observed coroutine.
    fn stepping(_node: &Node<Self>) -> Stepping<Self> {
        Stepping::Usual
    }

    /// For events: what a guard of the frame's node expected, and the value that failed it. An exit
    /// has just rebuilt the frame's slots, and the frame is not yet among the thread's.
    fn explain_miss(_vm: &Vm<Self>, _frame: &Frame<Self>) -> Option<FailedGuard> {
        None
    }
}

/// An entry of an inline cache. It should hold guest objects weakly, or optimizing would change
/// what finalizers and weak tables see.
pub trait Cache {
    /// Reports the strong references.
    fn trace(&self, _tracer: &mut Tracer) {}

    /// Whether the weak references are all still alive. If not, the entry is removed.
    fn survives(&self, _survivors: &Survivors) -> bool {
        true
    }
}

impl Cache for () {}

/// A limit of the runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// A coroutine's stack is full.
    Stack,
    /// Too many native functions and resumers are waiting for guest code.
    Nesting,
    /// The room left for handling one of the above has run out too.
    Handler,
    /// The heap holds more than [its limit](crate::heap::Heap::set_limit).
    Memory,
}
