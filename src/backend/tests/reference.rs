//! A direct evaluator for lowered graphs, to compare compiled code with.

use super::graphs::{stir, truncate};
use crate::base::{Binary, Compare, Unary};
use crate::ir::{Access, End, Graph, Op, Type, Val, Width};

/// Runs a graph whose only callee is [`stir`].
///
/// # Safety
///
/// The graph's accesses must be valid and aligned.
pub unsafe fn evaluate(graph: &Graph, vm: *mut u8, frame: u32, argc: u32) -> i32 {
    let mut values: Vec<_> =
        (0..graph.insts.len()).map(|id| graph.bits_of(Val(id as u32)).unwrap_or(0)).collect();
    let (mut block, mut passed) = (Graph::ENTRY, vec![vm as u64, frame.into(), argc.into()]);
    loop {
        for (param, bits) in graph[block].params.iter().zip(passed) {
            values[param.index()] = bits;
        }
        for &id in &graph[block].insts {
            let inst = &graph[id];
            let args: Vec<_> = inst.args.iter().map(|arg| values[arg.index()]).collect();
            let last_type = graph[inst.args[inst.args.len() - 1]].ty;
            // SAFETY: the caller vouches for the graph's addresses.
            let bits = unsafe {
                match inst.op {
                    Op::Load(access) => load(args[0], access, inst.ty),
                    Op::Store(access) => store(args[0], access, last_type, args[1]),
                    Op::CallHost(_) => {
                        stir(args[0] as _, args[1] as _, f64::from_bits(args[2]), args[3] as _) as u64
                    }
                    op => pure(op, last_type, &args),
                }
            };
            values[id.index()] = truncate(inst.ty, bits);
        }
        (block, passed) = match graph[block].end {
            End::Jump(to, ref args) => (to, args.iter().map(|arg| values[arg.index()]).collect()),
            End::Branch(condition, yes, no) => {
                (if values[condition.index()] != 0 { yes } else { no }, Vec::new())
            }
            End::Return(status) => return values[status.index()] as i32,
            End::Open | End::Exit(_) => panic!("not a lowered graph"),
        };
    }
}

fn bytes_at(base: u64, access: Access, ty: Type) -> (*mut u8, usize) {
    let size = if access.width == Width::Byte { 1 } else { truncate(ty, u64::MAX).count_ones() / 8 };
    ((base as *mut u8).wrapping_offset(access.offset as isize), size as usize)
}

unsafe fn load(base: u64, access: Access, ty: Type) -> u64 {
    let (address, size) = bytes_at(base, access, ty);
    let mut bytes = [0; 8];
    // SAFETY: as for `evaluate`.
    unsafe { address.copy_to(bytes.as_mut_ptr(), size) };
    u64::from_le_bytes(bytes)
}

unsafe fn store(base: u64, access: Access, ty: Type, bits: u64) -> u64 {
    let (address, size) = bytes_at(base, access, ty);
    // SAFETY: as for `evaluate`.
    unsafe { address.copy_from(bits.to_le_bytes().as_ptr(), size) };
    0
}

/// `ty` is the type of the operands. The result is yet to be truncated.
pub fn pure(op: Op, ty: Type, args: &[u64]) -> u64 {
    match (op, args) {
        (Op::Binary(op), &[a, b]) if ty == Type::F64 => {
            float_binary(op, f64::from_bits(a), f64::from_bits(b))
        }
        (Op::Binary(op), &[a, b]) => integer_binary(op, ty, a, b),
        (Op::Compare(op), &[a, b]) => compare(op, ty, a, b).into(),
        (Op::Unary(op), &[a]) => unary(op, a),
        (Op::Select, &[0, _, chosen] | &[_, chosen, _]) => chosen,
        (Op::Offset, &[base, bytes]) => base.wrapping_add(bytes),
        _ => panic!("{op:?} is not pure"),
    }
}

pub fn signed(ty: Type, bits: u64) -> i64 {
    if ty == Type::I32 { i64::from(bits as i32) } else { bits as i64 }
}

fn float_binary(op: Binary, a: f64, b: f64) -> u64 {
    f64::to_bits(match op {
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a * b,
        _ => a / b,
    })
}

fn integer_binary(op: Binary, ty: Type, a: u64, b: u64) -> u64 {
    let count = b % if ty == Type::I32 { 32 } else { 64 };
    match op {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::Div => (signed(ty, a) / signed(ty, b)) as u64,
        Binary::Rem => (signed(ty, a) % signed(ty, b)) as u64,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::ShiftLeft => a << count,
        Binary::ShiftRight => a >> count,
        Binary::ShiftRightSigned => (signed(ty, a) >> count) as u64,
    }
}

fn compare(op: Compare, ty: Type, a: u64, b: u64) -> bool {
    let order = match (op, ty) {
        (_, Type::F64) => f64::from_bits(a).partial_cmp(&f64::from_bits(b)),
        (Compare::Lt | Compare::Le, _) => Some(signed(ty, a).cmp(&signed(ty, b))),
        _ => Some(a.cmp(&b)),
    };
    order.map_or(op == Compare::Ne, |order| match op {
        Compare::Eq => order.is_eq(),
        Compare::Ne => order.is_ne(),
        Compare::Lt | Compare::Below => order.is_lt(),
        Compare::Le | Compare::BelowOrEqual => order.is_le(),
    })
}

fn unary(op: Unary, bits: u64) -> u64 {
    let float = f64::from_bits(bits);
    match op {
        Unary::Neg => (-float).to_bits(),
        Unary::Abs => float.abs().to_bits(),
        Unary::Sqrt => float.sqrt().to_bits(),
        Unary::Floor => float.floor().to_bits(),
        Unary::Ceil => float.ceil().to_bits(),
        Unary::IntToFloat => (bits as i64 as f64).to_bits(),
        Unary::FloatToInt => float as i64 as u64,
        Unary::FloatToBits | Unary::BitsToFloat => bits,
        Unary::PtrToBits | Unary::BitsToPtr | Unary::Widen | Unary::Narrow => bits,
    }
}
