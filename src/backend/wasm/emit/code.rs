//! Wasm instructions as data, between selection and encoding, and their listing.
//!
//! wasm-encoder's own `Instruction` would link an encoder and a name for every Wasm instruction
//! into the engine.

use std::fmt::Write;

use smallvec::SmallVec;
use wasm_encoder::{InstructionSink, MemArg, ValType};

use super::locals::Locals;
use crate::ir::{HostFunction, Type, Val};

/// An instruction without immediates.
pub(super) struct Plain {
    pub name: &'static str,
    pub encode: fn(&mut InstructionSink),
}

/// A load or a store.
pub(super) struct Memory {
    pub name: &'static str,
    pub align_log2: u32,
    pub encode: fn(&mut InstructionSink, MemArg),
}

/// The instruction that this method of `InstructionSink` encodes.
macro_rules! plain {
    ($method:ident) => {
        Instruction::Plain(&$crate::backend::wasm::emit::code::Plain {
            name: stringify!($method),
            encode: |sink| _ = sink.$method(),
        })
    };
}

/// The same for an aligned access to this many bytes.
macro_rules! memory {
    ($method:ident, $bytes:literal) => {
        &$crate::backend::wasm::emit::code::Memory {
            name: stringify!($method),
            align_log2: const { u32::ilog2($bytes) },
            encode: |sink, at| _ = sink.$method(at),
        }
    };
}

pub(super) use {memory, plain};

/// Whether a condition is expected to hold.
pub(super) type Hint = Option<bool>;

/// Locals are still named by the values that they hold.
#[derive(Clone, Copy)]
pub(super) enum Instruction {
    Plain(&'static Plain),
    Memory(&'static Memory, u32),
    I32(i32),
    I64(i64),
    F64(u64),
    /// `i64.extend_i32_u`, set apart so that a wrap can cancel it.
    Extend,
    Get(Val),
    Set(Val),
    Tee(Val),
    /// By its index among the imports.
    CallImport(u32),
    CallSelf,
    /// Calls an entry, which has this function's type.
    CallIndirect,
    Block,
    Loop,
    If(Hint),
    End,
    Br(u32),
    BrIf(u32, Hint),
}

#[derive(PartialEq, Eq, Hash, Clone)]
pub(super) struct Import {
    pub function: HostFunction,
    pub params: SmallVec<[Type; 16]>,
    pub result: Type,
}

#[derive(Default)]
pub(super) struct Body {
    /// Without the function's own `end`.
    pub code: Vec<Instruction>,
    pub imports: Vec<Import>,
    /// Where in `code` each value's instructions begin or go on, if the graph knows its sources.
    pub origins: Vec<(u32, Option<Val>)>,
    /// A bound on the height of the operand stack.
    pub max_operands: usize,
}

/// `None` for `Void`.
pub(super) fn value_type(ty: Type) -> Option<ValType> {
    match ty {
        Type::I32 | Type::Ptr => Some(ValType::I32),
        Type::I64 => Some(ValType::I64),
        Type::F64 => Some(ValType::F64),
        Type::Void => None,
    }
}

/// Deeper scopes are not indented further, which keeps a listing's size linear.
const MAX_INDENT: usize = 32;

/// One instruction a line, close to Wasm's text format.
pub(super) fn listing(body: &Body, locals: &Locals) -> String {
    let hinted = |hint: Hint| hint.map_or("", |likely| if likely { " ;; likely" } else { " ;; unlikely" });
    let dotted = |name: &str| name.trim_end_matches('_').replacen('_', ".", 1);
    let mut text = String::new();
    let mut depth = 0;
    for &instruction in &body.code {
        depth -= usize::from(matches!(instruction, Instruction::End));
        text.extend(std::iter::repeat_n("  ", depth.min(MAX_INDENT)));
        depth +=
            usize::from(matches!(instruction, Instruction::Block | Instruction::Loop | Instruction::If(_)));
        // Writing to a string cannot fail.
        _ = match instruction {
            Instruction::Plain(plain) => writeln!(text, "{}", dotted(plain.name)),
            Instruction::Memory(access, offset) => writeln!(text, "{} offset={offset}", dotted(access.name)),
            Instruction::I32(value) => writeln!(text, "i32.const {value}"),
            Instruction::I64(value) => writeln!(text, "i64.const {value}"),
            Instruction::F64(bits) => writeln!(text, "f64.const bits={bits:#x}"),
            Instruction::Extend => writeln!(text, "i64.extend_i32_u"),
            Instruction::Get(value) => writeln!(text, "local.get {}", locals.index(value)),
            Instruction::Set(value) => writeln!(text, "local.set {}", locals.index(value)),
            Instruction::Tee(value) => writeln!(text, "local.tee {}", locals.index(value)),
            Instruction::CallImport(index) => {
                writeln!(text, "call ${}", body.imports[index as usize].function.name)
            }
            Instruction::CallSelf => writeln!(text, "call $self"),
            Instruction::CallIndirect => writeln!(text, "call_indirect"),
            Instruction::Block => writeln!(text, "block"),
            Instruction::Loop => writeln!(text, "loop"),
            Instruction::If(hint) => writeln!(text, "if{}", hinted(hint)),
            Instruction::End => writeln!(text, "end"),
            Instruction::Br(label) => writeln!(text, "br {label}"),
            Instruction::BrIf(label, hint) => writeln!(text, "br_if {label}{}", hinted(hint)),
        };
    }
    text
}
