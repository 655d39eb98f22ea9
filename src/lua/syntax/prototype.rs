//! What the front end makes of a function: its tree, flat and in evaluation order, as plain data.
//!
//! Locals, loop state and pending temporaries take the slot numbers that Lua 5.4 gives them.
//! A captured local's slot holds a cell, and only the cell instructions and `Closure` touch it.
//! Only `LoopBack`, `ForLoop` and `IteratorLoop` jump backward (or to themselves).
//! Unreachable code is kept for its line numbers, and may lack its `Close` instructions.

use std::borrow::Cow;
use std::fmt;
use std::num::NonZeroU16;
use std::rc::Rc;

use super::excerpt::Origin;
use super::instructions::Instructions;
use crate::lua::dialect::Dialect;

/// A slot of the frame.
pub type Register = u8;
/// An index into `Prototype::instructions`.
pub type Label = u32;
/// An index into `Chunk::strings`.
pub type StringId = u32;
/// Numbers the captured variables of a chunk from 0, which is the main function's `_ENV`.
pub type VariableId = u32;

/// The keys of a constructor, shared with its like. A pointer to a slice would enlarge every instruction.
pub type Keys = Rc<Vec<StringId>>;

/// Longer strings are not interned, so they are never the key of a field instruction.
pub const MAX_SHORT_STRING: usize = 40;

/// The most keys that a `NewTable` lays out in advance.
pub const MAX_TEMPLATE_KEYS: usize = 32;

/// A compiled source text.
#[derive(Debug)]
pub struct Chunk {
    pub main: Rc<Prototype>,
    /// Every string constant of the chunk, once.
    pub strings: Vec<Rc<[u8]>>,
    /// By `StringId`, as far as the last that is so: whether the source names a field or a method by it.
    pub names_field: Vec<bool>,
    /// By `VariableId`: whether any `SetCell` or `SetUpvalue` writes the variable.
    pub assigned: Vec<bool>,
}

impl Chunk {
    /// About the memory that it holds.
    pub fn bytes(&self) -> usize {
        /// Beside its text: its place in the list, and its counts.
        const BYTES_PER_STRING: usize = 32;
        fn deep_bytes(prototype: &Prototype) -> usize {
            prototype.bytes + prototype.children.iter().map(|child| deep_bytes(child)).sum::<usize>()
        }
        let strings = self.strings.iter().map(|string| BYTES_PER_STRING + string.len());
        deep_bytes(&self.main) + strings.sum::<usize>() + self.names_field.len() + self.assigned.len()
    }
}

#[derive(Debug, Default)]
pub struct Prototype {
    /// The declared name, such as `step`, `Point.new` or `Point:sum`; also that of the local,
    /// global or field that a function expression is directly assigned to.
    pub name: Option<Rc<str>>,
    /// Both are 0 for a main function.
    pub first_line: u32,
    pub last_line: u32,
    pub parameters: u8,
    pub is_vararg: bool,
    /// Whether its further arguments are put in a table when it starts.
    pub has_vararg_table: bool,
    pub dialect: Dialect,
    /// Slots that the instructions name.
    pub frame_size: u8,
    pub instructions: Instructions,
    /// One per instruction.
    pub notes: Vec<Note>,
    /// What its `LoadData` instructions load.
    pub data: Vec<Datum>,
    /// In order of declaration.
    pub locals: Vec<Local>,
    /// Whether any of them is to be closed.
    pub has_closing_local: bool,
    pub upvalues: Vec<Upvalue>,
    /// Sorted by `at`.
    pub operand_names: Vec<OperandName>,
    /// Their texts.
    pub names: Vec<Rc<[u8]>>,
    pub children: Vec<Rc<Prototype>>,
    pub origin: Origin,
    /// It comes from a stripped dump, so guests must not see its variables' names or its notes' lines.
    pub is_stripped: bool,
    /// About the memory that it holds, without its children's.
    pub bytes: usize,
}

impl Prototype {
    /// The line of an instruction, unless lines have been stripped.
    pub fn line_at(&self, at: u32) -> Option<u32> {
        (!self.is_stripped).then(|| self.notes[at as usize].line)
    }

    /// The locals in scope at an instruction, innermost first. The time is bounded by the frame's size.
    pub fn locals_at(&self, at: Label) -> impl Iterator<Item = &Local> {
        let latest = self.locals[..self.locals.partition_point(|local| local.start <= at)].last();
        let around = std::iter::successors(latest, |local| Some(&self.locals[local.outer? as usize]));
        around.filter(move |local| at < local.end)
    }

    /// The memory of its lists, without the names that they point to.
    pub fn list_bytes(&self) -> usize {
        self.instructions.bytes()
            + size_of_val(&self.notes[..])
            + size_of_val(&self.data[..])
            + size_of_val(&self.locals[..])
            + size_of_val(&self.operand_names[..])
            + size_of_val(&self.names[..])
    }

    /// All of the memory that it holds, without its children's.
    pub fn measure(&self) -> usize {
        let locals = self.locals.iter().map(|local| local.name.len());
        let upvalues = self.upvalues.iter().map(|upvalue| size_of::<Upvalue>() + upvalue.name.len());
        let constants = self.origin.constants.iter().map(|constant| size_of_val(constant) + constant.0.len());
        let named = locals.sum::<usize>() + upvalues.sum::<usize>() + constants.sum::<usize>();
        size_of::<Prototype>() + self.list_bytes() + self.name.as_ref().map_or(0, |name| name.len()) + named
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C, packed)]
pub struct Note {
    pub line: u32,
    /// Slots from here up are dead when the instruction starts: the ones below hold every local
    /// in scope, every pending temporary and the instruction's own operands. Open values (see
    /// `Count::Open`) are not counted: they start here. Every slot below holds a value.
    /// Metamethods are called in the slots from here up.
    pub live: u8,
    /// How far ahead its parent is.
    pub(super) to_parent: Option<NonZeroU16>,
}

impl Note {
    /// The instruction that consumes the result of this one, which is `at`, if it is part of an
    /// expression. Only tools ask, so a parent that is very far away is left out.
    pub fn parent(self, at: Label) -> Option<Label> {
        self.to_parent.map(|distance| at + Label::from(distance.get()))
    }

    pub(super) fn set_parent(&mut self, at: Label, parent: Label) {
        self.to_parent = u16::try_from(parent - at).ok().and_then(NonZeroU16::new);
    }
}

#[derive(Debug)]
pub struct Local {
    /// `(for state)` for the hidden slots of loops.
    pub name: Box<str>,
    pub slot: Register,
    /// In scope at the instructions `start..end`, which come after any `NewCell` for it.
    pub start: Label,
    pub end: Label,
    /// The variable is `<close>`, or the fourth slot of a generic `for`.
    pub closes: bool,
    pub captured: Option<VariableId>,
    /// The index of the local in the slot beneath.
    pub outer: Option<u32>,
}

impl Local {
    /// The name of a loop's slot that its dialect's own interpreter does without.
    pub const UNLISTED: &str = "(unlisted)";
}

#[derive(Debug)]
pub struct Upvalue {
    pub name: Cow<'static, str>,
    pub source: Capture,
    pub variable: VariableId,
}

/// Where the enclosing function keeps a captured variable's cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Capture {
    Slot(Register),
    Upvalue(u8),
}

/// What error messages call the operand in `slot` of the instruction `at`: `(global 'x')`.
#[derive(Clone, Copy, Debug)]
#[repr(C, packed(2))]
pub struct OperandName {
    pub at: Label,
    pub slot: Register,
    pub kind: NameKind,
    /// An index into `Prototype::names`.
    pub name: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NameKind {
    Global,
    Local,
    Upvalue,
    Field,
    Method,
    Constant,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    Nil,
    Bool(bool),
    Int(Unaligned<i64>),
    Float(Unaligned<f64>),
    String(StringId),
}

/// A constant, or the start of a table of constants, whose values follow it.
#[derive(Debug)]
pub enum Datum {
    Constant(Constant),
    /// It has a value for each key.
    Record(Keys),
    /// It has this many items.
    List(u8),
}

/// An operand of arithmetic or ordering. At most one of an instruction's two is a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    Slot(Register),
    Int(Unaligned<i64>),
    Float(Unaligned<f64>),
}

/// A number without padding around it. Aligned ones would make every instruction two thirds larger.
#[derive(Clone, Copy, PartialEq)]
#[repr(C, packed)]
pub struct Unaligned<T: Copy>(pub T);

impl<T: Copy> Unaligned<T> {
    pub fn get(self) -> T {
        self.0
    }
}

impl<T: Copy + fmt::Debug> fmt::Debug for Unaligned<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.get().fmt(formatter)
    }
}

/// How many values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Count {
    Fixed(u8),
    /// Of results: all, left open on the stack. Of operands: up to the last open value. Nothing
    /// but `Close` comes between the instruction that leaves open values and the one that takes them.
    Open,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    Mod,
    Pow,
    Div,
    FloorDiv,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UnaryOperator {
    Negate,
    BitNot,
    Not,
    Length,
}

/// An instruction reads all of its operands before it writes `result`, so they may coincide.
#[derive(Clone, Debug, PartialEq)]
pub enum Instruction {
    Move {
        result: Register,
        source: Register,
    },
    Load {
        result: Register,
        value: Constant,
    },
    LoadNils {
        first: Register,
        count: u8,
    },
    /// Makes `count` values of `Prototype::data`, from the index `at` on.
    LoadData {
        first: Register,
        count: u8,
        at: u32,
    },

    /// Replaces the value in `slot` by a fresh cell that holds it.
    NewCell {
        slot: Register,
    },
    GetCell {
        result: Register,
        cell: Register,
    },
    SetCell {
        cell: Register,
        value: Register,
        variable: VariableId,
    },
    GetUpvalue {
        result: Register,
        upvalue: u8,
    },
    SetUpvalue {
        upvalue: u8,
        value: Register,
    },
    Closure {
        result: Register,
        child: u32,
    },

    /// `upvalue.key`, which is how globals are read. Keys of field instructions are short strings.
    GetUpvalueField {
        result: Register,
        upvalue: u8,
        key: StringId,
    },
    SetUpvalueField {
        upvalue: u8,
        key: StringId,
        value: Register,
    },
    GetField {
        result: Register,
        table: Register,
        key: StringId,
    },
    SetField {
        table: Register,
        key: StringId,
        value: Register,
    },
    /// Puts `object` in `result + 1` and `object.key` in `result`.
    Method {
        result: Register,
        object: Register,
        key: StringId,
    },
    GetIndex {
        result: Register,
        table: Register,
        key: Register,
    },
    SetIndex {
        table: Register,
        key: Register,
        value: Register,
    },
    GetItem {
        result: Register,
        table: Register,
        index: i64,
    },
    SetItem {
        table: Register,
        index: i64,
        value: Register,
    },

    /// A table with room for `items` list items and with `keys` laid out, all nil. The keys are
    /// the constructor's distinct short-string keys in order, up to the first that starts with
    /// `__` or is not such a constant; `InitField` fills them, and other keys use the `Set` forms.
    NewTable {
        result: Register,
        items: u32,
        keys: Keys,
    },
    /// Sets `keys[position]` of a table under construction.
    InitField {
        table: Register,
        position: u8,
        value: Register,
    },
    /// Stores the values from `table + 1` up at the indices from `stored + 1` up.
    InitItems {
        table: Register,
        stored: u32,
        count: Count,
    },

    /// Operands of the bitwise operators are never `Float`.
    Arithmetic {
        operator: Arithmetic,
        result: Register,
        left: Operand,
        right: Operand,
    },
    Unary {
        operator: UnaryOperator,
        result: Register,
        operand: Register,
    },
    /// Joins the temporaries `first..first + count` into `first`, and may overwrite them.
    Concat {
        first: Register,
        count: u8,
    },

    Jump {
        to: Label,
    },
    LoopBack {
        to: Label,
    },
    /// Jumps if the value's truth equals `when`. The comparisons below do likewise.
    Test {
        value: Register,
        when: bool,
        to: Label,
    },
    Equal {
        left: Register,
        right: Register,
        when: bool,
        to: Label,
    },
    /// The constant is never a long string.
    EqualConstant {
        left: Register,
        right: Constant,
        when: bool,
        to: Label,
    },
    Less {
        or_equal: bool,
        left: Operand,
        right: Operand,
        when: bool,
        to: Label,
    },

    /// Takes start, limit and step in `state..state + 3`. Jumps to `exit` if the loop runs no
    /// iteration; else puts the first value in `state + 3`.
    ForPrepare {
        state: Register,
        exit: Label,
    },
    /// Unless the loop is over, puts the next value in `state + 3` and jumps to `body`.
    /// Its `live` is `state + 3`.
    ForLoop {
        state: Register,
        body: Label,
    },
    /// Calls the iterator of `state..state + 4`, with `results` results from `state + 4` up.
    /// A generic `for` is `MarkClose`, a `Jump` to this, the body, this, `IteratorLoop`, `Close`.
    IteratorCall {
        state: Register,
        results: u8,
    },
    /// Unless `state + 4` is nil, copies it to `state + 2` and jumps to `body`.
    IteratorLoop {
        state: Register,
        body: Label,
    },

    /// Arguments follow `function`; results replace it.
    Call {
        function: Register,
        arguments: Count,
        results: Count,
    },
    /// Ends the function: no `Return` need follow.
    TailCall {
        function: Register,
        arguments: Count,
    },
    Return {
        first: Register,
        count: Count,
    },
    Varargs {
        first: Register,
        count: Count,
    },
    /// Reads the further arguments as if they were in their table.
    GetVararg {
        result: Register,
        key: Register,
    },
    /// As `Varargs`, from their table, which is in `first`.
    UnpackVarargs {
        first: Register,
        count: Count,
    },
    /// Fails unless `value`, which has been read from the global of this name, is nil.
    CheckUndefined {
        value: Register,
        name: StringId,
    },

    /// Takes this much of the engine's fuel. If code burns any, one starts each function and ends each loop's body.
    Burn {
        steps: u32,
    },

    /// Checks that the value in `slot` (which is not yet in a cell) can be closed. The variable's
    /// `Local::start` lies after this.
    MarkClose {
        slot: Register,
    },
    /// Closes one variable, whose slot may hold a cell, and sets the slot to nil. Every way out
    /// of the scope but an error has one. `above_open`: open values are pending.
    Close {
        slot: Register,
        above_open: bool,
    },
}
