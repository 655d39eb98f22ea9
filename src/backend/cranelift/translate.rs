//! A lowered graph as Cranelift IR. Both are SSA with block parameters, so one pass does it.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::immediates::Ieee64;
use cranelift_codegen::ir::{
    self as clif, AbiParam, BlockArg, FuncRef, Function, InstBuilder, MemFlagsData, SigRef, Signature, Value,
    types,
};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::backend::BackendError;
use crate::base::{Binary, Compare, Unary};
use crate::ir::{BlockId, Cfg, End, Graph, Op, Type, Val, Width};

/// Aligned and never trapping, but neither movable nor in an alias region: Cranelift must assume
/// that every store and call changes all of memory.
const ACCESS: MemFlagsData = MemFlagsData::trusted();

pub(super) fn entry_signature(isa: &dyn TargetIsa) -> Signature {
    let mut signature = Signature::new(isa.default_call_conv());
    signature.params.extend([isa.pointer_type(), types::I32, types::I32].map(AbiParam::new));
    signature.returns.push(AbiParam::new(types::I32));
    signature
}

/// Gives a body to `function`, which refers to itself as `itself`.
pub(super) fn translate(
    graph: &Graph,
    isa: &dyn TargetIsa,
    itself: FuncRef,
    function: &mut Function,
) -> Result<(), BackendError> {
    let mut translator = Translator {
        graph,
        cursor: FuncCursor::new(function),
        pointer: isa.pointer_type(),
        convention: isa.default_call_conv(),
        itself,
        blocks: vec![clif::Block::from_u32(0); graph.blocks.len()],
        values: vec![None; graph.insts.len()],
        signatures: FxHashMap::default(),
    };
    let order = Cfg::new(graph).order;
    for &block in &order {
        translator.declare(block);
    }
    order.iter().try_for_each(|&block| translator.block(block))
}

struct Translator<'a> {
    graph: &'a Graph,
    cursor: FuncCursor<'a>,
    pointer: clif::Type,
    convention: CallConv,
    itself: FuncRef,
    blocks: Vec<clif::Block>,
    /// For a `Compare`, this is Cranelift's 8-bit truth value.
    values: Vec<Option<Value>>,
    /// By the types of the parameters and of the result.
    signatures: FxHashMap<(SmallVec<[Type; 16]>, Type), SigRef>,
}

impl Translator<'_> {
    fn machine_type(&self, ty: Type) -> clif::Type {
        match ty {
            Type::I32 => types::I32,
            Type::I64 => types::I64,
            Type::F64 => types::F64,
            Type::Ptr => self.pointer,
            Type::Void => types::INVALID,
        }
    }

    fn declare(&mut self, id: BlockId) {
        let block = self.cursor.func.dfg.make_block();
        self.cursor.func.layout.append_block(block);
        if self.graph[id].cold && id != Graph::ENTRY {
            self.cursor.func.layout.set_cold(block);
        }
        for &param in &self.graph[id].params {
            let ty = self.machine_type(self.graph[param].ty);
            self.values[param.index()] = Some(self.cursor.func.dfg.append_block_param(block, ty));
        }
        self.blocks[id.index()] = block;
    }

    fn block(&mut self, id: BlockId) -> Result<(), BackendError> {
        self.cursor.goto_bottom(self.blocks[id.index()]);
        for &inst in &self.graph[id].insts {
            self.values[inst.index()] = self.instruction(inst)?;
        }
        match self.graph[id].end {
            End::Jump(to, ref args) => {
                let args: SmallVec<[BlockArg; 8]> =
                    self.operands(args)?.into_iter().map(BlockArg::Value).collect();
                self.cursor.ins().jump(self.blocks[to.index()], &args);
            }
            End::Branch(condition, yes, no) => {
                let condition = self.condition(condition)?;
                self.cursor.ins().brif(
                    condition,
                    self.blocks[yes.index()],
                    &[],
                    self.blocks[no.index()],
                    &[],
                );
            }
            End::Return(status) => {
                let status = self.operand(status)?;
                self.cursor.ins().return_(&[status]);
            }
            End::Open | End::Exit(_) => {
                return Err(BackendError::malformed("a block without a machine-level end"));
            }
        }
        Ok(())
    }

    /// A value to be tested against zero. Cranelift fuses a bare comparison with its user.
    fn condition(&mut self, value: Val) -> Result<Value, BackendError> {
        match self.graph.bits_of(value) {
            Some(bits) => Ok(self.constant(self.graph[value].ty, bits)),
            None => self.values[value.index()]
                .ok_or_else(|| BackendError::malformed("a use without a definition")),
        }
    }

    fn operand(&mut self, value: Val) -> Result<Value, BackendError> {
        let bare = self.condition(value)?;
        let is_comparison = matches!(self.graph[value].op, Op::Compare(_));
        Ok(if is_comparison { self.cursor.ins().uextend(types::I32, bare) } else { bare })
    }

    fn operands(&mut self, values: &[Val]) -> Result<SmallVec<[Value; 8]>, BackendError> {
        values.iter().map(|&value| self.operand(value)).collect()
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Value {
        match self.machine_type(ty) {
            types::F64 => self.cursor.ins().f64const(Ieee64::with_bits(bits)),
            ty => self.cursor.ins().iconst(ty, bits as i64),
        }
    }

    fn instruction(&mut self, id: Val) -> Result<Option<Value>, BackendError> {
        let inst = &self.graph[id];
        let ty = self.machine_type(inst.ty);
        if let (Op::Select, &[condition, yes, no]) = (inst.op, &inst.args[..]) {
            let (condition, yes, no) = (self.condition(condition)?, self.operand(yes)?, self.operand(no)?);
            return Ok(Some(self.cursor.ins().select(condition, yes, no)));
        }
        let args = self.operands(&inst.args)?;
        Ok(Some(match (inst.op, &args[..]) {
            (Op::Binary(op), &[a, b]) if inst.ty == Type::F64 => self.float_binary(op, a, b)?,
            (Op::Binary(op), &[a, b]) => self.integer_binary(op, a, b),
            (Op::Compare(op), &[a, b]) if self.graph[inst.args[0]].ty == Type::F64 => {
                self.cursor.ins().fcmp(float_condition(op)?, a, b)
            }
            (Op::Compare(op), &[a, b]) => self.cursor.ins().icmp(integer_condition(op), a, b),
            (Op::Unary(op), &[a]) => self.unary(op, ty, a),
            (Op::Offset, &[base, bytes]) => {
                let bytes = self.resize(ty, bytes);
                self.cursor.ins().iadd(base, bytes)
            }
            (Op::Load(access), &[base]) => match access.width {
                Width::Byte => self.cursor.ins().uload8(ty, ACCESS, base, access.offset),
                Width::Full => self.cursor.ins().load(ty, ACCESS, base, access.offset),
            },
            (Op::Store(access), &[base, value]) => {
                let value = if access.width == Width::Byte { self.resize(types::I8, value) } else { value };
                self.cursor.ins().store(ACCESS, value, base, access.offset);
                return Ok(None);
            }
            (Op::CallHost(function), args) => {
                let callee = self.constant(Type::Ptr, self.graph[function].address as u64);
                let signature = self.signature(&inst.args, inst.ty);
                let call = self.cursor.ins().call_indirect(signature, callee, args);
                return Ok(self.cursor.func.dfg.inst_results(call).first().copied());
            }
            (Op::CallEntry, &[entry, vm, frame, argc]) => {
                let signature = self.signature(&inst.args[1..], Type::I32);
                let call = self.cursor.ins().call_indirect(signature, entry, &[vm, frame, argc]);
                self.cursor.func.dfg.first_result(call)
            }
            (Op::CallSelf, &[vm, frame, argc]) => {
                let call = self.cursor.ins().call(self.itself, &[vm, frame, argc]);
                self.cursor.func.dfg.first_result(call)
            }
            _ => return Err(BackendError::malformed("an instruction that is not machine-level")),
        }))
    }

    fn integer_binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let ins = self.cursor.ins();
        match op {
            Binary::Add => ins.iadd(a, b),
            Binary::Sub => ins.isub(a, b),
            Binary::Mul => ins.imul(a, b),
            Binary::Div => ins.sdiv(a, b),
            Binary::Rem => ins.srem(a, b),
            Binary::And => ins.band(a, b),
            Binary::Or => ins.bor(a, b),
            Binary::Xor => ins.bxor(a, b),
            Binary::ShiftLeft => ins.ishl(a, b),
            Binary::ShiftRight => ins.ushr(a, b),
            Binary::ShiftRightSigned => ins.sshr(a, b),
        }
    }

    fn float_binary(&mut self, op: Binary, a: Value, b: Value) -> Result<Value, BackendError> {
        let ins = self.cursor.ins();
        Ok(match op {
            Binary::Add => ins.fadd(a, b),
            Binary::Sub => ins.fsub(a, b),
            Binary::Mul => ins.fmul(a, b),
            Binary::Div => ins.fdiv(a, b),
            _ => return Err(BackendError::malformed("an integer operation on floats")),
        })
    }

    fn unary(&mut self, op: Unary, ty: clif::Type, a: Value) -> Value {
        let ins = self.cursor.ins();
        match op {
            Unary::Neg => ins.fneg(a),
            Unary::Abs => ins.fabs(a),
            Unary::Sqrt => ins.sqrt(a),
            Unary::Floor => ins.floor(a),
            Unary::Ceil => ins.ceil(a),
            Unary::IntToFloat => ins.fcvt_from_sint(ty, a),
            Unary::FloatToInt => ins.fcvt_to_sint_sat(ty, a),
            Unary::FloatToBits | Unary::BitsToFloat => ins.bitcast(ty, MemFlagsData::new(), a),
            Unary::PtrToBits | Unary::BitsToPtr | Unary::Widen | Unary::Narrow => self.resize(ty, a),
        }
    }

    /// Drops an integer's high bits, or fills them with zeros.
    fn resize(&mut self, to: clif::Type, value: Value) -> Value {
        let from = self.cursor.func.dfg.value_type(value);
        if from == to {
            value
        } else if from.bits() < to.bits() {
            self.cursor.ins().uextend(to, value)
        } else {
            self.cursor.ins().ireduce(to, value)
        }
    }

    fn signature(&mut self, args: &[Val], result: Type) -> SigRef {
        let key = (args.iter().map(|&arg| self.graph[arg].ty).collect(), result);
        if let Some(&known) = self.signatures.get(&key) {
            return known;
        }
        let mut signature = Signature::new(self.convention);
        signature.params.extend(key.0.iter().map(|&ty| AbiParam::new(self.machine_type(ty))));
        if result != Type::Void {
            signature.returns.push(AbiParam::new(self.machine_type(result)));
        }
        let made = self.cursor.func.import_signature(signature);
        self.signatures.insert(key, made);
        made
    }
}

fn integer_condition(op: Compare) -> IntCC {
    match op {
        Compare::Eq => IntCC::Equal,
        Compare::Ne => IntCC::NotEqual,
        Compare::Lt => IntCC::SignedLessThan,
        Compare::Le => IntCC::SignedLessThanOrEqual,
        Compare::Below => IntCC::UnsignedLessThan,
        Compare::BelowOrEqual => IntCC::UnsignedLessThanOrEqual,
    }
}

fn float_condition(op: Compare) -> Result<FloatCC, BackendError> {
    Ok(match op {
        Compare::Eq => FloatCC::Equal,
        Compare::Ne => FloatCC::NotEqual,
        Compare::Lt => FloatCC::LessThan,
        Compare::Le => FloatCC::LessThanOrEqual,
        Compare::Below | Compare::BelowOrEqual => {
            return Err(BackendError::malformed("an unsigned float comparison"));
        }
    })
}
