//! One node for each instruction of a prototype.

use super::arithmetic::Form;
use super::{Op, arithmetic_op, less_op};
use crate::abi::Count;
use crate::heap::Value;
use crate::lua::dialect::Change;
use crate::lua::lang::Lua;
use crate::lua::lang::load::Body;
use crate::lua::syntax;
use crate::lua::syntax::{Constant, Instruction, Operand, Register, StringId, UnaryOperator, VariableId};
use crate::vm::{NodeSpec, Slot, TreeSpec};

pub fn build(body: &Body, tree: &mut TreeSpec<Lua>) {
    for (instruction, note) in body.prototype.instructions.iter().zip(&body.prototype.notes) {
        // A method's receiver is put in place before any `__index` function runs above it.
        let live = if let Instruction::Method { result, .. } = instruction {
            note.live.max(result + 2)
        } else {
            note.live
        };
        let mut node = node_for(body, &instruction).child_of(note.parent(tree.next_index()));
        // Any other node calls a metamethod or an iterator, which stands for an operator wherever it is used.
        if !matches!(instruction, Instruction::Call { .. } | Instruction::TailCall { .. }) {
            node = node.forcing_inlining();
        }
        tree.push(node, slot(live), note.line);
    }
}

fn slot(register: Register) -> Slot {
    Slot::new(register.into())
}

fn count(count: syntax::Count) -> Count {
    match count {
        syntax::Count::Fixed(count) => Count::exactly(count.into()),
        syntax::Count::Open => Count::OPEN,
    }
}

/// Slots go in `b` and `c`, and a constant in the data.
fn binary(op: impl Fn(Form) -> Op, left: Operand, right: Operand) -> NodeSpec<Lua> {
    let (form, b, c, data) = match (left, right) {
        (Operand::Slot(b), Operand::Slot(c)) => (Form::Slots, b, c, 0),
        (Operand::Slot(b), Operand::Int(int)) => (Form::SlotInt, b, 0, int.get() as u64),
        (Operand::Slot(b), Operand::Float(float)) => (Form::SlotFloat, b, 0, float.get().to_bits()),
        (Operand::Int(int), Operand::Slot(c)) => (Form::IntSlot, 0, c, int.get() as u64),
        (Operand::Float(float), Operand::Slot(c)) => (Form::FloatSlot, 0, c, float.get().to_bits()),
        _ => unreachable!("at most one operand is a constant"),
    };
    NodeSpec::new(op(form)).b(slot(b)).c(slot(c)).data(data)
}

pub fn value_of(body: &Body, constant: Constant) -> Value {
    match constant {
        Constant::Nil => Value::NIL,
        Constant::Bool(truth) => Value::bool(truth),
        Constant::Int(int) => Value::int(int.get()),
        Constant::Float(float) => Value::float(float.get()),
        Constant::String(id) => body.chunk.strings[id as usize].into(),
    }
}

fn node_for(body: &Body, instruction: &Instruction) -> NodeSpec<Lua> {
    use Instruction as I;
    let new = NodeSpec::new;
    let string = |id: StringId| body.chunk.strings[id as usize];
    let key = |id: StringId| string(id).address() as u64;
    let written_once = |id: VariableId| body.chunk.written_once(id).map_or(0, |it| it.address() as u64);
    let upvalue_once = |index: u8| written_once(body.prototype.upvalues[index as usize].variable);
    let with_constant = |op, constant| {
        let value = value_of(body, constant);
        new(op).c(u16::from(value.tag().number())).data(value.bits())
    };
    match *instruction {
        I::Move { result, source } => new(Op::Move).a(slot(result)).b(slot(source)),
        I::Load { result, value } => with_constant(Op::Load, value).a(slot(result)),
        I::LoadNils { first, count } => new(Op::LoadNils).a(slot(first)).b(u16::from(count)),
        I::LoadData { first, count, at } => {
            new(Op::LoadData).a(slot(first)).b(u16::from(count)).data(at.into())
        }
        I::NewCell { slot: local } => new(Op::NewCell).a(slot(local)),
        I::GetCell { result, cell } => new(Op::GetCell).a(slot(result)).b(slot(cell)),
        I::SetCell { cell, value, variable } => {
            new(Op::SetCell).a(slot(value)).b(slot(cell)).data(written_once(variable))
        }
        I::GetUpvalue { result, upvalue } => new(Op::GetUpvalue).a(slot(result)).b(u16::from(upvalue)),
        I::SetUpvalue { upvalue, value } => {
            new(Op::SetUpvalue).a(slot(value)).b(u16::from(upvalue)).data(upvalue_once(upvalue))
        }
        I::Closure { result, child } => {
            new(Op::Closure).a(slot(result)).data(body.children[child as usize].address() as u64)
        }

        I::GetUpvalueField { result, upvalue, key: id } => {
            new(Op::GetUpvalueField).a(slot(result)).b(u16::from(upvalue)).data(key(id))
        }
        I::SetUpvalueField { upvalue, key: id, value } => {
            new(Op::SetUpvalueField).a(slot(value)).b(u16::from(upvalue)).data(key(id))
        }
        I::GetField { result, table, key: id } => {
            new(Op::GetField).a(slot(result)).b(slot(table)).data(key(id))
        }
        I::SetField { table, key: id, value } => {
            new(Op::SetField).a(slot(value)).b(slot(table)).data(key(id))
        }
        I::Method { result, object, key: id } => {
            new(Op::Method).a(slot(result)).b(slot(object)).data(key(id))
        }
        I::GetIndex { result, table, key } => new(Op::GetIndex).a(slot(result)).b(slot(table)).c(slot(key)),
        I::SetIndex { table, key, value } => new(Op::SetIndex).a(slot(value)).b(slot(table)).c(slot(key)),
        I::GetItem { result, table, index } => {
            new(Op::GetItem).a(slot(result)).b(slot(table)).data(index as u64)
        }
        I::SetItem { table, index, value } => {
            new(Op::SetItem).a(slot(value)).b(slot(table)).data(index as u64)
        }
        I::NewTable { result, items, .. } => new(Op::NewTable).a(slot(result)).data(items.into()),
        I::InitField { table, position, value } => {
            new(Op::InitField).a(slot(value)).b(slot(table)).c(u16::from(position))
        }
        I::InitItems { table, stored, count: items } => {
            new(Op::InitItems).a(slot(table)).b(count(items)).data(stored.into())
        }

        I::Arithmetic { operator, result, left, right } => {
            binary(|form| arithmetic_op(operator, form), left, right).a(slot(result))
        }
        I::Unary { operator, result, operand } => {
            let op = match operator {
                UnaryOperator::Negate => Op::Negate,
                UnaryOperator::BitNot => Op::BitNot,
                UnaryOperator::Not => Op::Not,
                UnaryOperator::Length => Op::Length,
            };
            new(op).a(slot(result)).b(slot(operand))
        }
        I::Concat { first, count } => new(Op::Concat).a(slot(first)).b(u16::from(count)),

        I::Jump { to } => new(Op::Jump).jumps_to(to),
        I::LoopBack { to } => new(Op::LoopBack).loops_to(to),
        I::Test { value, when, to } => new(Op::Test).a(u16::from(when)).b(slot(value)).jumps_to(to),
        I::Equal { left, right, when, to } => {
            new(Op::Equal).a(u16::from(when)).b(slot(left)).c(slot(right)).jumps_to(to)
        }
        I::EqualConstant { left, right, when, to } => {
            let op = match right {
                Constant::Nil | Constant::Bool(_) => Op::EqualTag,
                Constant::Int(_) | Constant::Float(_) => Op::EqualNumber,
                Constant::String(_) => Op::EqualString,
            };
            with_constant(op, right).a(u16::from(when)).b(slot(left)).jumps_to(to)
        }
        I::Less { or_equal, left, right, when, to } => {
            binary(|form| less_op(or_equal, form), left, right).a(u16::from(when)).jumps_to(to)
        }

        I::ForPrepare { state, exit } => new(Op::ForPrepare).a(slot(state)).jumps_to(exit),
        I::ForLoop { state, body } => new(Op::ForLoop).a(slot(state)).loops_to(body),
        I::IteratorCall { state, results } => new(Op::IteratorCall).a(slot(state)).b(u16::from(results)),
        I::IteratorLoop { state, body } => new(Op::IteratorLoop).a(slot(state)).loops_to(body),

        I::Call { function, arguments, results } => {
            new(Op::Call).a(slot(function)).b(count(arguments)).c(count(results))
        }
        I::TailCall { function, arguments } => {
            new(Op::TailCall).a(slot(function)).b(count(arguments)).c(Count::OPEN)
        }
        I::Return { first, count: results } => new(Op::Return).a(slot(first)).b(count(results)),
        I::Varargs { first, count: values } => new(Op::Varargs).a(slot(first)).b(count(values)),
        I::GetVararg { result, key } => new(Op::GetVararg).a(slot(result)).b(slot(key)),
        I::UnpackVarargs { first, count: values } => new(Op::UnpackVarargs).a(slot(first)).b(count(values)),
        I::CheckUndefined { value, name } => new(Op::CheckUndefined).a(slot(value)).data(name.into()),
        I::Burn { steps } => new(Op::Burn).data(steps.into()),
        I::MarkClose { slot: local } => new(Op::MarkClose).a(slot(local)),
        I::Close { slot: local, above_open } => {
            let arguments: u16 = if body.prototype.dialect.has(Change::BareClose) { 1 } else { 2 };
            new(Op::Close).a(slot(local)).b(u16::from(above_open)).c(arguments)
        }
    }
}
