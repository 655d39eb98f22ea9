//! What messages and tracebacks call a variable or a function.

use super::state::Event;
use super::{Lua, Vm, operators, work};
use crate::heap::{Gc, Str, Value};
use crate::lua::object::table::Table;
use crate::lua::syntax::{Instruction, NameKind, Operand, Prototype, Register, UnaryOperator};
use crate::vm::Frame;

/// How the source refers to a value.
pub struct Name {
    /// `global`, `local`, `method`, `metamethod`, and so on.
    pub kind: &'static str,
    pub name: Vec<u8>,
}

impl Name {
    pub fn new(kind: &'static str, name: impl AsRef<[u8]>) -> Name {
        Name { kind, name: name.as_ref().to_vec() }
    }

    /// ` (global 'x')`.
    fn aside(&self) -> Vec<u8> {
        [b" (", self.kind.as_bytes(), b" '", &self.name, b"')"].concat()
    }
}

/// A Lua frame's prototype and the index of its instruction: nodes and instructions correspond.
pub fn instruction_of(frame: &Frame<Lua>) -> Option<(&Prototype, u32)> {
    Some((&frame.body()?.prototype, frame.node_index()?))
}

/// The name of the native function that runs finalizers.
pub const FINALIZER: &str = "(finalizer)";

/// The name of the native function that calls hooks.
pub const HOOK: &str = "(hook)";

fn operand_name(prototype: &Prototype, at: u32, slot: Register) -> Option<Name> {
    let names = &prototype.operand_names;
    let from = names.partition_point(|name| name.at < at);
    let found = names[from..].iter().take_while(|name| name.at == at).find(|name| name.slot == slot)?;
    let kind = match found.kind {
        NameKind::Local if prototype.is_stripped => return None,
        NameKind::Upvalue if prototype.is_stripped => return Some(Name::new("upvalue", "?")),
        // Without its name, `_ENV` is a table like any other.
        NameKind::Global if prototype.is_stripped => "field",
        NameKind::Global => "global",
        NameKind::Local => "local",
        NameKind::Upvalue => "upvalue",
        NameKind::Field => "field",
        NameKind::Method => "method",
        NameKind::Constant => "constant",
    };
    Some(Name::new(kind, &prototype.names[found.name as usize]))
}

/// What a Lua frame's instruction calls its operand in a slot.
pub fn slot_name(frame: &Frame<Lua>, slot: Register) -> Option<Name> {
    instruction_of(frame).and_then(|(prototype, at)| operand_name(prototype, at, slot))
}

/// ` (local 'x')` if the value is a named operand of the top frame's instruction.
pub fn describe_operand(vm: &Vm, value: Value) -> Vec<u8> {
    find_operand(vm, value).map(|name| name.aside()).unwrap_or_default()
}

/// `Shape.area` if the top frame's instruction has a name for the table, and else the key alone.
pub fn describe_field(vm: &Vm, table: Table, key: Gc<Str>) -> String {
    match find_operand(vm, table.into()).filter(|_| table != vm.language.globals) {
        Some(name) => format!("{}.{}", String::from_utf8_lossy(&name.name), key.to_text()),
        None => key.to_text(),
    }
}

fn find_operand(vm: &Vm, value: Value) -> Option<Name> {
    let frame = vm.thread().frames().last()?;
    let (prototype, at) = instruction_of(frame)?;
    let slot = |operand| if let Operand::Slot(slot) = operand { Some(slot) } else { None };
    let slots: Vec<Register> = match prototype.instructions.at(at) {
        Instruction::GetUpvalueField { upvalue, .. } | Instruction::SetUpvalueField { upvalue, .. } => {
            let is_it = operators::upvalue(vm.running_function(), upvalue.into()).value.get() == value;
            let name = if prototype.is_stripped { "?" } else { &prototype.upvalues[upvalue as usize].name };
            return is_it.then(|| Name::new("upvalue", name));
        }
        Instruction::GetField { table, .. }
        | Instruction::SetField { table, .. }
        | Instruction::GetIndex { table, .. }
        | Instruction::SetIndex { table, .. }
        | Instruction::GetItem { table, .. }
        | Instruction::SetItem { table, .. }
        | Instruction::Method { object: table, .. }
        | Instruction::Unary { operand: table, .. } => vec![table],
        Instruction::Arithmetic { left, right, .. } => slot(left).into_iter().chain(slot(right)).collect(),
        // Concatenation goes from right to left, and blames the left operand of a pair first.
        Instruction::Concat { first, count } => {
            let present =
                (first..first + count).filter(|&slot| vm.at(frame.base() + slot as usize) != Value::MISSING);
            let present: Vec<_> = present.collect();
            present[present.len().saturating_sub(2)..].to_vec()
        }
        _ => Vec::new(),
    };
    let slot = slots.into_iter().find(|&slot| vm.at(frame.base() + slot as usize) == value)?;
    operand_name(prototype, at, slot)
}

/// ` (global 'f')` for the function that the top frame is about to call.
pub fn describe_callee(vm: &Vm) -> Vec<u8> {
    let instruction = vm.thread().frames().last().and_then(instruction_of);
    instruction
        .and_then(|(prototype, at)| callee_name(prototype, at))
        .map(|name| name.aside())
        .unwrap_or_default()
}

/// What an instruction calls the function that it calls.
pub fn callee_name(prototype: &Prototype, at: u32) -> Option<Name> {
    let event = match prototype.instructions.at(at) {
        Instruction::Call { function, .. } | Instruction::TailCall { function, .. } => {
            return operand_name(prototype, at, function);
        }
        Instruction::IteratorCall { .. } => return Some(Name::new("for iterator", "for iterator")),
        Instruction::GetUpvalueField { .. }
        | Instruction::GetField { .. }
        | Instruction::GetIndex { .. }
        | Instruction::GetItem { .. }
        | Instruction::Method { .. } => Event::Index,
        Instruction::SetUpvalueField { .. }
        | Instruction::SetField { .. }
        | Instruction::SetIndex { .. }
        | Instruction::SetItem { .. } => Event::NewIndex,
        Instruction::Arithmetic { operator, .. } => operators::event_of(operator),
        Instruction::Unary { operator: UnaryOperator::Negate, .. } => Event::Negate,
        Instruction::Unary { operator: UnaryOperator::BitNot, .. } => Event::BitNot,
        Instruction::Unary { .. } => Event::Length,
        Instruction::Concat { .. } => Event::Concat,
        Instruction::Equal { .. } => Event::Equal,
        Instruction::Less { or_equal: false, .. } => Event::Less,
        Instruction::Less { .. } => Event::LessEqual,
        Instruction::Close { .. } => Event::Close,
        _ => return None,
    };
    Some(Name::new("metamethod", &event.key()[2..]))
}

/// `string.rep` or `print`, if a loaded module holds the function.
pub fn global_name(vm: &mut Vm, function: Value) -> Option<Vec<u8>> {
    let entries = |table: Table| {
        let all = std::iter::successors(table.entry_from(0), move |entry| table.entry_from(entry.0));
        all.filter_map(|(_, key, value)| Some((key.get::<Str>()?.bytes(), value)))
    };
    let modules = Table::of(vm.language.registry.named(vm, "_LOADED"))?;
    vm.spend(modules.end_position() as u32);
    entries(modules).find_map(|(module, value)| {
        if value == function {
            return Some(module.to_vec());
        }
        let table = Table::of(value)?;
        work::proceed(vm, table.end_position() as u32).ok()?;
        let (name, _) = entries(table).find(|entry| entry.1 == function)?;
        Some(if module == b"_G" { name.to_vec() } else { [module, b".", name].concat() })
    })
}
