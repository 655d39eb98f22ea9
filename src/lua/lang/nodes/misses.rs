//! Words for events: what a node's failed guard expected, and the value that it met instead.

use super::arithmetic::{FLOAT, FLOAT_INT, INT, INT_FLOAT};
use super::cache::Action;
use crate::events::FailedGuard;
use crate::heap::{Gc, Shape, Tag, Value};
use crate::lua::lang::state::Type;
use crate::lua::lang::{Function, Lua, Node, Vm, names, operators};
use crate::lua::object::table::Table;
use crate::lua::syntax::{Instruction, Operand, Register};
use crate::vm::{Arm, Frame};

/// A description names at most this many keys of a table, and shows this many bytes of a string.
const MAX_KEYS: u32 = 6;
const MAX_BYTES: usize = 40;

const NUMBER_ARMS: [(Arm, [Tag; 2], &str); 4] = [
    (INT, [Tag::INT, Tag::INT], "two integers"),
    (FLOAT, [Tag::FLOAT, Tag::FLOAT], "two floats"),
    (INT_FLOAT, [Tag::INT, Tag::FLOAT], "an integer and a float"),
    (FLOAT_INT, [Tag::FLOAT, Tag::INT], "a float and an integer"),
];

struct Scene<'a> {
    vm: &'a Vm,
    frame: &'a Frame<Lua>,
    node: &'a Node,
}

/// The frame is about to run its node again.
pub fn explain_miss(vm: &Vm, frame: &Frame<Lua>) -> Option<FailedGuard> {
    use Instruction as I;
    let (prototype, at) = names::instruction_of(frame)?;
    let target = frame.target();
    let scene = Scene { vm, frame, node: &target.nodes()[at as usize] };
    let slots: &[Register] = match prototype.instructions.at(at) {
        I::Arithmetic { left, right, .. } | I::Less { left, right, .. } => {
            return Some(scene.numbers([left, right]));
        }
        I::GetField { table, .. } | I::SetField { table, .. } | I::Method { object: table, .. } => {
            return Some(scene.field(scene.at(table), scene.named(table)));
        }
        I::GetUpvalueField { upvalue, .. } | I::SetUpvalueField { upvalue, .. } => {
            let table = operators::upvalue(vm.thread().function_of(frame), upvalue.into()).value.get();
            return Some(scene.field(table, describe(table)));
        }
        I::GetIndex { table, key, .. } | I::SetIndex { table, key, .. } => &[table, key],
        I::Equal { left, right, .. } => &[left, right],
        I::GetItem { table: slot, .. }
        | I::SetItem { table: slot, .. }
        | I::Unary { operand: slot, .. }
        | I::Test { value: slot, .. }
        | I::EqualConstant { left: slot, .. }
        | I::Call { function: slot, .. }
        | I::TailCall { function: slot, .. }
        | I::ForPrepare { state: slot, .. }
        | I::IteratorCall { state: slot, .. } => &[slot],
        _ => return None,
    };
    Some(FailedGuard::new(None, scene.all_named(slots)))
}

impl Scene<'_> {
    fn at(&self, slot: Register) -> Value {
        self.vm.at(self.frame.base() + usize::from(slot))
    }

    /// `margin = 0.5 (float)`, or just the value if the source has no name for it.
    fn named(&self, slot: Register) -> String {
        let value = describe(self.at(slot));
        // Operands that cannot cause an error, such as a test's, have no names of their own.
        let local = || {
            let (prototype, at) = names::instruction_of(self.frame)?;
            let mut in_scope = prototype.locals.iter().filter(|local| (local.start..local.end).contains(&at));
            in_scope.find(|local| local.slot == slot).map(|local| local.name.as_bytes().to_vec())
        };
        let is_spelled = |name: &Vec<u8>| name != b"?" && name != b"integer index";
        match names::slot_name(self.frame, slot).map(|name| name.name).filter(is_spelled).or_else(local) {
            Some(name) => format!("{} = {value}", String::from_utf8_lossy(&name)),
            None => value,
        }
    }

    fn all_named(&self, slots: &[Register]) -> String {
        slots.iter().map(|&slot| self.named(slot)).collect::<Vec<_>>().join(" and ")
    }

    /// Blames the operands of a type that no arm takes, or else both.
    fn numbers(&self, operands: [Operand; 2]) -> FailedGuard {
        let arms = || NUMBER_ARMS.iter().filter(|arm| self.node.has(arm.0));
        let (mut slots, mut strangers) = (Vec::new(), Vec::new());
        for (side, operand) in operands.into_iter().enumerate() {
            let Operand::Slot(slot) = operand else { continue };
            slots.push(slot);
            strangers.extend(arms().all(|arm| arm.1[side] != self.at(slot).tag()).then_some(slot));
        }
        let expected: Vec<_> = arms().map(|arm| arm.2).collect();
        FailedGuard::new(
            (!expected.is_empty()).then(|| format!("the operands are {}", expected.join(", or "))),
            self.all_named(if strangers.is_empty() { &slots } else { &strangers }),
        )
    }

    fn field(&self, receiver: Value, described: String) -> FailedGuard {
        let mut shapes = Vec::new();
        for entry in self.node.caches.iter() {
            let Some(shape) = entry.shape else { continue };
            let Some(table) = Table::of(receiver).filter(|table| table.shape() == shape) else {
                shapes.extend(Some(keys(shape)).filter(|keys| !shapes.contains(keys)));
                continue;
            };
            // The optimizer moves the type tests of a field's uses up to its load.
            return match entry
                .slot
                .filter(|_| matches!(entry.action, Action::Slot(_)))
                .map(|slot| shape.key_of(slot))
            {
                Some(key) => FailedGuard::new(
                    Some("the field keeps its type".into()),
                    format!("{} = {}", key.to_text(), describe(table.field(key))),
                ),
                None => FailedGuard::new(Some("the table has a metatable met before".into()), described),
            };
        }
        let expected =
            (!shapes.is_empty()).then(|| format!("the table has the shape {}", shapes.join(" or ")));
        FailedGuard::new(expected, described)
    }
}

fn keys(shape: Gc<Shape>) -> String {
    let keys: Vec<_> =
        (0..shape.slot_count().min(MAX_KEYS)).map(|slot| shape.key_of(slot).to_text()).collect();
    format!("{{{}{}}}", keys.join(", "), if shape.slot_count() > MAX_KEYS { ", …" } else { "" })
}

/// Runs no metamethod, and shows no address.
fn describe(value: Value) -> String {
    let function: Option<Function> = value.get();
    let table = Table::of(value);
    let text = || {
        let mut text = Vec::new();
        operators::write_text(&mut text, value, Default::default());
        let ellipsis = if text.len() > MAX_BYTES { "…" } else { "" };
        format!("{}{ellipsis}", String::from_utf8_lossy(&text[..text.len().min(MAX_BYTES)]))
    };
    match (value.tag(), function, table) {
        (Tag::INT, ..) => text() + " (integer)",
        (Tag::FLOAT, ..) => text() + " (float)",
        (Tag::STRING | Tag::LONG_STRING, ..) => format!("\"{}\"", text()),
        (Tag::FALSE | Tag::TRUE, ..) => value.is_truthy().to_string(),
        (_, Some(function), _) => format!("function {}", function.target.name()),
        (.., Some(table)) if table.shape().slot_count() > 0 => format!("table {}", keys(table.shape())),
        (tag, ..) => Type::of(tag).name().into(),
    }
}
