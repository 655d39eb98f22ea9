//! The call stack as a guest sees it. Level 0 is the running function, 1 is its caller, and so on.

use super::names::{self, Name};
use super::operators::MAX_CALL_CHAIN;
use super::state::Event;
use super::{Lua, Vm, work};
use crate::heap::{Gc, Str, Value, Variable};
use crate::lua::dialect::Change;
use crate::lua::syntax::Prototype;
use crate::vm::{Activation, Coroutine, Target};

/// A stack that has overflowed has far more, and they are all alike.
const MAX_FRAMES: usize = 200;

/// A call that a guest can see.
#[derive(Clone, Copy)]
pub struct Level {
    pub activation: Activation<Lua>,
    /// How many activations lie above it, hidden ones included.
    pub depth: usize,
    caller: Option<Activation<Lua>>,
}

/// Native functions with a name in parentheses, such as the unwinder, do what Lua 5.4 does without a frame.
pub fn is_hidden(target: &Target<Lua>) -> bool {
    target.body().is_none() && target.name().starts_with('(')
}

/// From level 0 down. Walking counts as work.
pub fn levels<'a>(vm: &'a Vm, coroutine: &'a Gc<Coroutine<Lua>>) -> impl Iterator<Item = Level> {
    let mut activations = vm.activations(coroutine).enumerate().peekable();
    std::iter::from_fn(move || {
        loop {
            let (depth, activation) = activations.next()?;
            vm.spend(work::for_slots(depth + 1) - work::for_slots(depth));
            if !is_hidden(activation.target()) {
                return Some(Level { activation, depth, caller: activations.peek().map(|caller| caller.1) });
            }
        }
    })
}

#[inline(never)]
pub fn level(vm: &Vm, coroutine: Gc<Coroutine<Lua>>, number: usize) -> Option<Level> {
    levels(vm, &coroutine).nth(number)
}

/// `file:line: ` for a level of the running coroutine, or nothing for a native one.
pub fn position(vm: &Vm, number: usize) -> String {
    level(vm, vm.running(), number).and_then(|level| level.place()).unwrap_or_default()
}

fn instruction_of(activation: &Activation<Lua>) -> Option<(&Prototype, u32)> {
    Some((&activation.target().body()?.prototype, activation.node_index()?))
}

impl Level {
    /// The line that it is at, unless it is native or stripped.
    pub fn line(&self) -> Option<u32> {
        let (prototype, at) = instruction_of(&self.activation)?;
        prototype.line_at(at)
    }

    /// `file:line: `, if it has a line.
    pub fn place(&self) -> Option<String> {
        Some(format!("{}:{}: ", self.activation.target().signature()?.source, self.line()?))
    }

    pub fn is_stripped(&self) -> bool {
        instruction_of(&self.activation).is_some_and(|(prototype, _)| prototype.is_stripped)
    }

    /// How many arguments a chain of `__call` has put before the call's own, in a dialect that counts them.
    /// No frame keeps that, so this counts the leading arguments that form such a chain.
    pub fn extra_arguments(&self, vm: &mut Vm, coroutine: Gc<Coroutine<Lua>>) -> usize {
        let Some(index) =
            self.activation.frame_index().filter(|_| vm.language.has(Change::CountedCallChains))
        else {
            return 0;
        };
        let values: Vec<Value> = vm.with_thread(coroutine, |thread| {
            let frame = &thread.frames()[index];
            let end =
                frame.body().map_or(usize::MAX, |body| frame.base() + usize::from(body.prototype.parameters));
            let positions = (frame.base() - 1..end.min(thread.values().len())).chain(frame.varargs());
            positions.take(1 + MAX_CALL_CHAIN).map(|position| thread.values()[position]).collect()
        });
        let content = |slot: Value| slot.get::<Variable>().map_or(slot, |cell| cell.value.get());
        let is_link =
            |pair: &&[Value]| vm.language.metamethod(content(pair[1]), Event::Call) == content(pair[0]);
        values.windows(2).take_while(is_link).count()
    }

    /// What its caller calls it.
    pub fn called_as(&self) -> Option<Name> {
        let caller = self.caller.as_ref().filter(|_| !self.activation.is_tail_call())?;
        match caller.target().name() {
            names::FINALIZER => Some(Name::new("metamethod", "__gc")),
            names::HOOK => Some(Name::new("hook", "?")),
            _ if caller.is_interrupted() => None,
            _ => instruction_of(caller).and_then(|(prototype, at)| names::callee_name(prototype, at)),
        }
    }
}

/// An activation of a function written in Lua.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// The function's name, such as `main`, `Shape:area` or `function@12`.
    pub name: String,
    /// The name of its chunk.
    pub source: String,
    /// The line that it had reached.
    pub line: u32,
}

/// Innermost first.
pub fn frames_of(vm: &Vm, coroutine: Gc<Coroutine<Lua>>) -> Vec<Frame> {
    let describe = |Level { activation, .. }| {
        let target = activation.target();
        let line = target.line_of(activation.node_index()?);
        Some(Frame { name: target.name().into(), source: target.signature()?.source.to_string(), line })
    };
    levels(vm, &coroutine).filter_map(describe).take(MAX_FRAMES).collect()
}

/// Where an error came from that has ended a coroutine, and is being raised again in its resumer.
pub struct Origin {
    /// The error is not kept alive. A message gains positions on its way, and is known by its end.
    error: Value,
    message_end: Option<Vec<u8>>,
    frames: Vec<Frame>,
}

impl Origin {
    const MESSAGE_BYTES: usize = 200;

    /// For a coroutine that has failed with this error.
    pub fn note(vm: &mut Vm, coroutine: Gc<Coroutine<Lua>>, error: Value) {
        let message = error.get::<Str>().map(|message| message.bytes());
        let message_end =
            message.map(|bytes| bytes[bytes.len().saturating_sub(Self::MESSAGE_BYTES)..].into());
        let frames = frames_of_error(vm, coroutine, error);
        vm.language.error_origin = Some(Origin { error, message_end, frames });
    }

    fn is_of(&self, error: Value) -> bool {
        match (&self.message_end, error.get::<Str>()) {
            (Some(end), Some(message)) => message.bytes().ends_with(end),
            _ => self.error == error,
        }
    }
}

/// The frames of the coroutines that an error has left, and then those of this one.
pub fn frames_of_error(vm: &mut Vm, coroutine: Gc<Coroutine<Lua>>, error: Value) -> Vec<Frame> {
    let origin = vm.language.error_origin.take().filter(|origin| origin.is_of(error));
    let mut frames = origin.map_or_else(Vec::new, |origin| origin.frames);
    frames.append(&mut frames_of(vm, coroutine));
    frames.truncate(MAX_FRAMES);
    frames
}
