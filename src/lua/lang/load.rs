//! From source text to a function: each prototype becomes a call target.

use std::rc::Rc;

use super::{Function, Lua, Vm, nodes, work};
use crate::heap::{Assumption, Gc, Kind, Object, OutOfMemory, Str, Trace, Tracer, Value, Variable};
use crate::lua::syntax;
use crate::lua::syntax::{Chunk, Excerpt, Prototype};
use crate::vm::{Signature, Target};

/// The longest chunk name that messages show, as in Lua 5.4.
const MAX_SHOWN_NAME: usize = 59;

/// The front end may hold as much as the memory limit, and at least this: a chunk needs several
/// times more while it is compiled than afterwards.
const MIN_FRONT_END_BYTES: usize = 16 << 20;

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
    pub written_once: Vec<Option<Gc<Assumption>>>,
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
pub fn shown_name(name: &[u8]) -> String {
    let shown = match name {
        [b'=', rest @ ..] => rest[..rest.len().min(MAX_SHOWN_NAME)].to_vec(),
        [b'@', rest @ ..] if rest.len() <= MAX_SHOWN_NAME => rest.to_vec(),
        [b'@', rest @ ..] => [b"...", &rest[rest.len() - (MAX_SHOWN_NAME - 3)..]].concat(),
        _ => {
            let room = MAX_SHOWN_NAME - "[string \"...\"]".len();
            let line = name.split(|&byte| byte == b'\n').next().unwrap_or_default();
            let ellipsis: &[u8] = if line.len() == name.len() && name.len() < room { b"" } else { b"..." };
            [b"[string \"", &line[..line.len().min(room)], ellipsis, b"\"]"].concat()
        }
    };
    String::from_utf8_lossy(&shown).into_owned()
}

/// Compiles source text to a function whose `_ENV` is `environment`. The error is the message.
pub fn load(vm: &mut Vm, source: &[u8], name: &[u8], environment: Value) -> Result<Function, Vec<u8>> {
    load_excerpt(vm, &Excerpt::of_main(source), name, environment)
}

/// As [`load`], for what a dump holds.
pub fn load_excerpt(
    vm: &mut Vm,
    excerpt: &Excerpt,
    name: &[u8],
    environment: Value,
) -> Result<Function, Vec<u8>> {
    let max_bytes = vm.heap.limit().max(MIN_FRONT_END_BYTES);
    vm.spend(work::for_slots(excerpt.text.len()));
    let mut may_go_on = |steps, bytes| work::proceed(vm, steps).is_ok() && bytes <= max_bytes;
    let chunk = syntax::compile(excerpt, &shown_name(name), &mut may_go_on).map_err(|error| error.message)?;
    instantiate(vm, &chunk, excerpt.text, name, environment)
        .map_err(|OutOfMemory| b"not enough memory".to_vec())
}

/// A function for a compiled chunk. Its first upvalue is `environment`, and any others are nil.
fn instantiate(
    vm: &mut Vm,
    chunk: &Chunk,
    source: &[u8],
    name: &[u8],
    environment: Value,
) -> Result<Function, OutOfMemory> {
    let heap = &mut vm.heap;
    let kept_source = heap.string(source)?;
    let loaded = LoadedChunk {
        name: if name == source { kept_source } else { heap.string(name)? },
        source: kept_source,
        strings: chunk.strings.iter().map(|bytes| heap.string(bytes)).collect::<Result<_, _>>()?,
        written_once: chunk
            .assigned
            .iter()
            .map(|assigned| assigned.then(|| heap.allocate(Assumption::default())))
            .collect(),
    };
    let loaded = heap.allocate(loaded);
    let values =
        std::iter::once(environment).chain(std::iter::repeat(Value::NIL)).take(chunk.main.upvalues.len());
    let cells: Vec<Value> =
        values.map(|value| heap.allocate(Variable { value: value.into() }).into()).collect();
    let target = target_for(vm, &chunk.main, loaded, &shown_name(name).into());
    Ok(vm.new_function(target, &cells))
}

fn target_for(
    vm: &mut Vm,
    prototype: &Rc<Prototype>,
    chunk: Gc<LoadedChunk>,
    source: &Rc<str>,
) -> Gc<Target<Lua>> {
    let children = prototype.children.iter().map(|child| target_for(vm, child, chunk, source)).collect();
    let body = Body { prototype: prototype.clone(), chunk, children };
    let name = match (&prototype.name, prototype.first_line) {
        (Some(name), _) => name.clone(),
        (None, 0) => "main".into(),
        (None, line) => format!("function@{line}"),
    };
    let mut signature = Signature::new(name, source.clone(), prototype.first_line);
    signature.parameters = prototype.parameters.into();
    signature.is_vararg = prototype.is_vararg;
    signature.slots = prototype.frame_size.into();
    let nodes = nodes::build(&body);
    vm.new_target(signature, nodes, body)
}
