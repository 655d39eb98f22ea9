//! From source text to a function: each prototype becomes a call target, which gets its nodes
//! when it is first called.

use std::rc::Rc;

use smallvec::SmallVec;

use super::{Function, Lua, Vm, nodes, work};
use crate::heap::{Assumption, Gc, Heap, Kind, Object, OutOfMemory, Str, Trace, Tracer, Value, Variable};
use crate::lua::object::table::note_field_name;
use crate::lua::syntax;
use crate::lua::syntax::{Chunk, Excerpt, Prototype, VariableId};
use crate::vm::{Signature, Target};

/// The longest chunk name that messages show, as in Lua 5.4.
const MAX_SHOWN_NAME: usize = 59;

/// The front end may hold as much as the memory limit, and at least this: a chunk needs several
/// times more while it is compiled than afterwards.
const MIN_FRONT_END_BYTES: usize = 16 << 20;

/// A chunk is a dozen small blocks outside the heap, which the allocator reuses far faster if they come back soon.
/// So each brings the next collection this much nearer.
const CLOCK_BYTES_PER_CHUNK: usize = 8 << 10;

/// What the functions of one source text share.
pub struct LoadedChunk {
    /// The name that it was loaded under, such as `@file.lua`.
    pub name: Gc<Str>,
    /// For `string.dump`.
    pub source: Gc<Str>,
    /// By `StringId`.
    pub strings: Vec<Gc<Str>>,
    /// By `VariableId`, for the variables that are assigned: that no assignment has replaced a
    /// value other than nil.
    written_once: Vec<Option<Gc<Assumption>>>,
}

impl LoadedChunk {
    #[inline]
    pub fn written_once(&self, variable: VariableId) -> Option<Gc<Assumption>> {
        *self.written_once.get(variable as usize)?
    }
}

impl Object for LoadedChunk {
    const KIND: Kind = Kind::of_language(2);

    fn trace(this: Gc<Self>, tracer: &mut Tracer) {
        tracer.object(this.name);
        tracer.object(this.source);
        this.strings.iter().for_each(|&string| tracer.object(string));
        this.written_once.iter().for_each(|&assumption| tracer.optional(assumption));
    }

    fn outside_bytes(&self) -> usize {
        size_of_val(&self.strings[..]) + size_of_val(&self.written_once[..])
    }
}

/// What Lua keeps with each function's nodes, which match the prototype's instructions one to one.
pub struct Body {
    pub prototype: Rc<Prototype>,
    pub chunk: Gc<LoadedChunk>,
    pub children: Vec<Gc<Target<Lua>>>,
}

impl Trace for Body {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.object(self.chunk);
        self.children.iter().for_each(|&child| tracer.object(child));
    }
}

/// How messages show a chunk's name: `=name` as it is, `@file` by its end, and source by its start.
pub fn shown_name(name: &[u8]) -> Rc<str> {
    let parts: [&[u8]; 3] = match name {
        [b'=', rest @ ..] => [b"", &rest[..rest.len().min(MAX_SHOWN_NAME)], b""],
        [b'@', rest @ ..] if rest.len() <= MAX_SHOWN_NAME => [b"", rest, b""],
        [b'@', rest @ ..] => [b"...", &rest[rest.len() - (MAX_SHOWN_NAME - 3)..], b""],
        _ => {
            let room = MAX_SHOWN_NAME - "[string \"...\"]".len();
            let start = &name[..name.len().min(room)];
            let line = start.split(|&byte| byte == b'\n').next().unwrap_or_default();
            let is_whole = line.len() == name.len() && name.len() < room;
            [b"[string \"", line, if is_whole { b"\"]" } else { b"...\"]" }]
        }
    };
    let mut shown = SmallVec::<[u8; 64]>::new();
    parts.into_iter().for_each(|part| shown.extend_from_slice(part));
    str::from_utf8(&shown).map_or_else(|_| String::from_utf8_lossy(&shown).into(), Rc::from)
}

/// What is to be loaded.
#[derive(Clone, Copy)]
pub enum Text<'a> {
    Bytes(&'a [u8]),
    /// It is in the heap already, and need not be copied.
    String(Gc<Str>),
}

impl<'a> Text<'a> {
    pub fn bytes(self) -> &'a [u8] {
        match self {
            Text::Bytes(bytes) => bytes,
            Text::String(string) => string.bytes(),
        }
    }
}

/// A compiled text, of which any number of functions can be made.
pub struct Compiled<'a> {
    pub chunk: &'a Chunk,
    pub source: Text<'a>,
    pub name: &'a [u8],
    pub shown_name: &'a Rc<str>,
}

/// Compiles source text to a function whose `_ENV` is `environment`. The error is the message.
pub fn load(vm: &mut Vm, source: Text, name: &[u8], environment: Value) -> Result<Function, Vec<u8>> {
    let shown_name = &shown_name(name);
    let chunk = &compile(vm, &mut Excerpt::of_main(source.bytes(), vm.language.dialect), shown_name)?;
    Compiled { chunk, source, name, shown_name }.instantiate(vm, environment)
}

/// Runs the front end within the engine's limits. The error is the message.
pub fn compile(vm: &mut Vm, excerpt: &mut Excerpt, shown_name: &str) -> Result<Chunk, Vec<u8>> {
    excerpt.burns_fuel = vm.language.burns_fuel();
    let max_bytes = vm.heap.limit().max(MIN_FRONT_END_BYTES);
    vm.spend(work::for_slots(excerpt.text.len()));
    let mut may_go_on = |steps, bytes| work::proceed(vm, steps).is_ok() && bytes <= max_bytes;
    syntax::compile(excerpt, shown_name, &mut may_go_on).map_err(|error| {
        vm.language.newer_syntax = error.allowed_in.map(|dialect| (error.message.clone(), dialect));
        error.message
    })
}

impl Compiled<'_> {
    /// A new function. Its first upvalue is `environment`, and any others are nil.
    pub fn instantiate(&self, vm: &mut Vm, environment: Value) -> Result<Function, Vec<u8>> {
        let heap = &mut vm.heap;
        let loaded = self.allocate(heap).map_err(|OutOfMemory| b"not enough memory".to_vec())?;
        heap.advance_clock(CLOCK_BYTES_PER_CHUNK);
        let main = &self.chunk.main;
        let values = std::iter::once(environment).chain(std::iter::repeat(Value::NIL));
        let cells = values.map(|value| heap.allocate(Variable { value: value.into() }).into());
        let cells: SmallVec<[Value; 1]> = cells.take(main.upvalues.len()).collect();
        let target = target_for(vm, main, loaded, self.shown_name);
        Ok(vm.new_function(target, &cells))
    }

    fn allocate(&self, heap: &mut Heap) -> Result<Gc<LoadedChunk>, OutOfMemory> {
        let source = match self.source {
            Text::Bytes(bytes) => heap.string(bytes)?,
            Text::String(string) => string,
        };
        let name = if self.name == source.bytes() { source } else { heap.string(self.name)? };
        let mut strings = Vec::with_capacity(self.chunk.strings.len());
        for bytes in &self.chunk.strings {
            strings.push(heap.string(bytes)?);
        }
        for (&string, _) in strings.iter().zip(&self.chunk.names_field).filter(|pair| *pair.1) {
            note_field_name(string);
        }
        // Most small chunks then need no list.
        let count =
            self.chunk.assigned.iter().rposition(|&is_assigned| is_assigned).map_or(0, |last| last + 1);
        let assigned = self.chunk.assigned[..count].iter();
        let written_once = assigned.map(|it| it.then(|| heap.allocate(Assumption::default()))).collect();
        Ok(heap.allocate(LoadedChunk { name, source, strings, written_once }))
    }
}

fn target_for(
    vm: &mut Vm,
    prototype: &Rc<Prototype>,
    chunk: Gc<LoadedChunk>,
    source: &Rc<str>,
) -> Gc<Target<Lua>> {
    let children = prototype.children.iter().map(|child| target_for(vm, child, chunk, source)).collect();
    let body = Body { prototype: prototype.clone(), chunk, children };
    let name: Rc<str> = match (&prototype.name, prototype.first_line) {
        (Some(name), _) => name.clone(),
        (None, 0) => vm.language.main_name.clone(),
        (None, line) => format!("function@{line}").into(),
    };
    let mut signature = Signature::new(name, source.clone(), prototype.first_line);
    signature.parameters = prototype.parameters.into();
    signature.is_vararg = prototype.is_vararg;
    signature.slots = prototype.frame_size.into();
    vm.new_deferred_target(signature, prototype.instructions.len(), nodes::build, body)
}
