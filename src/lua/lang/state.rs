//! Lua's state within one engine, and its side of the contract with the runtime.

use std::cell::Cell;
use std::rc::Rc;

use super::dump_cache::DumpCache;
use super::error::Error;
use super::extension::{EmbedderState, Library, LibraryState};
use super::levels::Origin;
use super::load::{Body, LoadedChunk};
use super::nodes::{Entry, Op, Review};
use super::{Function, Node, Vm, error, nodes, operators};
use crate::events::FailedGuard;
use crate::heap::{Assumption, Gc, Heap, Kind, Ref, Str, Survivors, Tag, Trace, Tracer, Value, Variable};
use crate::host::Host;
use crate::lua::dialect::{Change, Dialect};
use crate::lua::object::table::{self, Table, TableData, Tables, Traversals};
use crate::lua::object::userdata::Userdata;
pub use crate::lua::object::{TABLE, USERDATA};
use crate::options::{Options, Stress};
use crate::vm::{Frame, Language, Limit, Moment, Stepping, Switch};

/// Shorter arrays save too little to be worth a second case in the code that reads them.
const MIN_PACKED_LENGTH: usize = 256;
const MIN_PACKED_LENGTH_UNDER_STRESS: usize = 4;

macro_rules! events {
    ($($event:ident $key:literal)*) => {
        /// A metatable key that the language itself reads.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Event { $($event,)* }

        impl Event {
            pub const ALL: &[Event] = &[$(Event::$event,)*];

            pub fn key(self) -> &'static str {
                [$($key,)*][self as usize]
            }
        }
    };
}

events! {
    Add "__add" Sub "__sub" Mul "__mul" Mod "__mod" Pow "__pow" Div "__div" FloorDiv "__idiv"
    And "__band" Or "__bor" Xor "__bxor" ShiftLeft "__shl" ShiftRight "__shr" Negate "__unm" BitNot "__bnot"
    Index "__index" NewIndex "__newindex" Length "__len" Equal "__eq" Less "__lt" LessEqual "__le"
    Concat "__concat" Call "__call" Close "__close" Gc "__gc" Mode "__mode"
    Name "__name" Metatable "__metatable" ToString "__tostring" Pairs "__pairs"
}

/// What `type` tells apart, and light userdata, which has a metatable of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Type {
    /// `LUA_TNIL`.
    Nil,
    /// `LUA_TBOOLEAN`.
    Boolean,
    /// `LUA_TLIGHTUSERDATA`.
    LightUserdata,
    /// `LUA_TNUMBER`.
    Number,
    /// `LUA_TSTRING`.
    String,
    /// `LUA_TTABLE`.
    Table,
    /// `LUA_TFUNCTION`.
    Function,
    /// `LUA_TUSERDATA`.
    Userdata,
    /// `LUA_TTHREAD`.
    Thread,
}

impl Type {
    const NAMES: [&str; 9] =
        ["nil", "boolean", "userdata", "number", "string", "table", "function", "userdata", "thread"];

    #[inline]
    pub(in crate::lua) fn of(tag: Tag) -> Type {
        match tag {
            Tag::FALSE | Tag::TRUE => Type::Boolean,
            Tag::INT | Tag::FLOAT => Type::Number,
            Tag::LIGHT => Type::LightUserdata,
            Tag::STRING | Tag::LONG_STRING => Type::String,
            Tag::FUNCTION => Type::Function,
            Tag::COROUTINE => Type::Thread,
            TABLE => Type::Table,
            USERDATA => Type::Userdata,
            _ => Type::Nil,
        }
    }

    /// `lua_typename`: what `type` gives.
    pub fn name(self) -> &'static str {
        Type::NAMES[self as usize]
    }
}

/// Objects in a row, which nodes index.
pub struct Directory<const N: usize>(pub [Gc<Str>; N]);

impl<const N: usize> crate::heap::Object for Directory<N> {
    const KIND: Kind = Kind::BUFFER;
}

/// Where a helper leaves values for its node to load at once. It keeps none alive.
#[derive(Default)]
#[repr(C)]
pub struct Scratch(pub [Cell<Value>; Scratch::LENGTH]);

impl Scratch {
    pub const LENGTH: usize = 16;
}

impl crate::heap::Object for Scratch {
    const KIND: Kind = Kind::BUFFER;
}

pub struct Lua {
    pub dialect: Dialect,
    /// The message of the latest source text that was refused for a form of a later dialect, and that dialect.
    pub newer_syntax: Option<(Vec<u8>, Dialect)>,
    pub globals: Table,
    pub registry: Table,
    pub tables: Tables,
    pub traversals: Traversals,
    events: [Gc<Str>; Event::ALL.len()],
    /// By tag number.
    pub type_names: Gc<Directory<18>>,
    /// The strings of one byte.
    pub characters: Gc<Directory<256>>,
    pub empty_string: Gc<Str>,
    /// By [`Type`], for the types whose values share a metatable.
    pub type_metatables: [Option<Table>; 9],
    /// That nothing but assignments in the source has changed an upvalue.
    pub upvalues_intact: Gc<Assumption>,
    /// That no table has had an `__eq` field, so that tables are equal only to themselves.
    pub no_eq: Gc<Assumption>,
    /// That the `debug` library has not handed out a table whose constructor has fields to fill.
    pub constructors_unseen: Gc<Assumption>,
    /// That no table has gained a `__mode` after compiled code made it a metatable.
    pub no_late_mode: Gc<Assumption>,
    pub review: Review,
    /// The function that unpacks a table of further arguments.
    pub unpacker: Value,
    /// An array is packed only if it grows beyond this.
    pub min_packed_length: usize,
    pub scratch: Gc<Scratch>,
    /// The operands of the concatenation under way.
    pub pieces: Vec<Value>,
    /// A buffer for any function to use until it returns.
    pub buffer: Vec<u8>,
    /// The error being raised must not reach an `xpcall` handler.
    pub skips_handler: bool,
    pub error_origin: Option<Origin>,
    /// The integer that `Burn` nodes count down.
    pub fuel: Gc<Variable>,
    /// Whether code that is loaded gets those nodes.
    burns_fuel: bool,
    pub(super) dumps: DumpCache,
    /// What logs call each chunk's main function.
    pub(super) main_name: Rc<str>,
    pub(in crate::lua) library: LibraryState,
    pub(in crate::lua) embedder: EmbedderState,
}

impl Lua {
    /// An engine with empty globals.
    pub fn start(host: Box<dyn Host>, options: Options) -> Box<Vm> {
        let min_packed_length = match options.stress {
            // Only compiled code is as quick with a packed array as with any other.
            _ if !options.jit => usize::MAX,
            Stress::Off => MIN_PACKED_LENGTH,
            _ => MIN_PACKED_LENGTH_UNDER_STRESS,
        };
        let mut vm = Vm::new(host, options, |heap| Lua::new(heap, min_packed_length));
        vm.language.unpacker = vm.new_native("(unpacker)", nodes::unpacker, &[]).into();
        LibraryState::initialize(&mut vm);
        vm
    }

    fn new(heap: &mut Heap, min_packed_length: usize) -> Lua {
        heap.register::<TableData>();
        heap.register::<Userdata>();
        heap.register::<LoadedChunk>();
        let tables = Tables::new(heap);
        let type_name = |tag| Type::of(Tag::from_number(tag as u8)).name().as_bytes();
        let type_names = Directory(std::array::from_fn(|tag| heap.intern(type_name(tag))));
        let characters = Directory(std::array::from_fn(|byte| heap.intern(&[byte as u8])));
        Lua {
            dialect: Dialect::default(),
            newer_syntax: None,
            unpacker: Value::NIL,
            globals: tables.empty(heap),
            registry: tables.empty(heap),
            tables,
            traversals: Traversals::default(),
            events: std::array::from_fn(|index| table::metamethod_key(heap, Event::ALL[index].key())),
            type_names: heap.allocate(type_names),
            characters: heap.allocate_with_tail(characters, 0).expect("a few kilobytes are available"),
            empty_string: heap.intern(b""),
            type_metatables: [None; 9],
            upvalues_intact: heap.allocate(Assumption::axiom()),
            no_eq: heap.allocate(Assumption::default()),
            constructors_unseen: heap.allocate(Assumption::default()),
            no_late_mode: heap.allocate(Assumption::default()),
            review: Review::new(heap),
            min_packed_length,
            scratch: heap.allocate(Scratch::default()),
            pieces: Vec::new(),
            buffer: Vec::new(),
            skips_handler: false,
            error_origin: None,
            fuel: heap.allocate(Variable { value: Value::int(i64::MAX).into() }),
            burns_fuel: false,
            dumps: DumpCache::default(),
            main_name: "main".into(),
            library: LibraryState::default(),
            embedder: EmbedderState::default(),
        }
    }

    /// Whether its dialect has the change.
    #[inline]
    pub(in crate::lua) fn has(&self, change: Change) -> bool {
        self.dialect.has(change)
    }

    pub fn burns_fuel(&self) -> bool {
        self.burns_fuel
    }

    /// Has all code that is loaded from now on count its steps.
    pub fn start_burning_fuel(&mut self) {
        if !std::mem::replace(&mut self.burns_fuel, true) {
            self.dumps = DumpCache::default();
        }
    }

    #[inline]
    pub fn key(&self, event: Event) -> Gc<Str> {
        self.events[event as usize]
    }

    #[inline]
    pub fn metatable(&self, value: Value) -> Option<Table> {
        if let Some(table) = Table::of(value) {
            table.metatable(&self.tables)
        } else if let Some(userdata) = value.get::<Userdata>() {
            userdata.metatable.get()
        } else {
            self.type_metatables[Type::of(value.tag()) as usize]
        }
    }

    /// As `metamethod`, inline.
    #[inline(always)]
    pub fn table_metamethod(&self, table: Table, event: Event) -> Value {
        match table.metatable(&self.tables) {
            Some(metatable) => metatable.find_field(&self.tables, self.key(event)),
            None => Value::NIL,
        }
    }

    /// The field of the value's metatable, or nil.
    #[inline]
    pub fn metamethod(&self, value: Value, event: Event) -> Value {
        match self.metatable(value) {
            Some(metatable) => metatable.find_field(&self.tables, self.key(event)),
            None => Value::NIL,
        }
    }
}

impl Trace for Lua {
    fn trace(&self, tracer: &mut Tracer) {
        let objects: [Ref; _] = [
            self.globals.into(),
            self.registry.into(),
            self.type_names.into(),
            self.characters.into(),
            self.empty_string.into(),
            self.upvalues_intact.into(),
            self.no_eq.into(),
            self.constructors_unseen.into(),
            self.no_late_mode.into(),
            self.review.not_due.into(),
            self.scratch.into(),
            self.fuel.into(),
        ];
        objects.into_iter().for_each(|object| tracer.object(object));
        let strings = self.events.iter().chain(&self.type_names.0).chain(&self.characters.0);
        strings.for_each(|&string| tracer.object(string));
        self.type_metatables.iter().for_each(|&metatable| tracer.optional(metatable));
        tracer.value(self.unpacker);
        self.tables.trace(tracer);
        self.library.trace(tracer);
        self.embedder.trace(tracer);
    }

    fn clear_weak(&self, survivors: &Survivors) {
        self.tables.slot_cache.clear_weak(survivors);
        survivors.ask_for_repair(self.review.not_due);
    }
}

impl Language for Lua {
    type Op = Op;
    type Cache = Entry;
    type Body = Body;
    type Error = Error;

    fn limit_error(limit: Limit) -> Error {
        match limit {
            Limit::Stack => Error::runtime("stack overflow"),
            Limit::Nesting => Error::runtime("C stack overflow"),
            Limit::Memory => crate::heap::OutOfMemory.into(),
            _ => Error::in_handler(),
        }
    }

    fn error_value(vm: &mut Vm, error: Error) -> Value {
        error::into_value(vm, error)
    }

    fn unwinder(&self) -> Option<Function> {
        self.library.unwinder()
    }

    fn make_callable(vm: &mut Vm, at: usize) -> Result<(), Error> {
        operators::insert_call_handler(vm, at)
    }

    #[inline(always)]
    fn quick_switch(vm: &Vm, function: Function, arguments: &[Value]) -> Option<Switch<Lua>> {
        LibraryState::quick_switch(vm, function, arguments)
    }

    fn body_bytes(body: &Body) -> usize {
        body.prototype.bytes
    }

    fn repair(vm: &mut Vm, object: Ref) {
        if let Some(table) = object.downcast() {
            Table(table).forget_cleared_constants(vm);
        } else {
            Review::start_if_due(vm);
        }
    }

    fn pending_call(vm: &Vm) -> Option<Function> {
        LibraryState::pending_call(vm)
    }

    fn observer(vm: &mut Vm, moment: Moment) -> Option<usize> {
        LibraryState::observer(vm, moment)
    }

    fn stepping(node: &Node) -> Stepping<Lua> {
        nodes::stepping(node)
    }

    fn explain_miss(vm: &Vm, frame: &Frame<Lua>) -> Option<FailedGuard> {
        nodes::explain_miss(vm, frame)
    }
}
