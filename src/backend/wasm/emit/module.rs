//! Encodes one function as a module that imports the engine's memory and the functions it calls.

use wasm_encoder::{
    BlockType, BranchHint, BranchHints, CodeSection, EntityType, ExportKind, ExportSection, Function,
    FunctionSection, Ieee64, ImportSection, MemArg, MemArgTarget, MemoryType, Module, RefType, TableType,
    TypeSection, ValType,
};

use super::code::{Body, Instruction, value_type};
use super::locals::Locals;
use super::names;

/// Matches any memory that a single-threaded engine can have.
const MEMORY: MemoryType =
    MemoryType { minimum: 0, maximum: None, memory64: false, shared: false, page_size_log2: None };

const TABLE: TableType =
    TableType { element_type: RefType::FUNCREF, table64: false, minimum: 0, maximum: None, shared: false };

#[inline(never)]
pub(super) fn encode(body: &Body, locals: &Locals, imports_table: bool) -> Vec<u8> {
    // Each function has a type of its own, with the same index. The imports come first.
    let mut types = TypeSection::new();
    let mut imports = ImportSection::new();
    imports.import(names::ENGINE, names::MEMORY, MEMORY);
    if imports_table {
        imports.import(names::ENGINE, names::TABLE, TABLE);
    }
    for (index, import) in (0..).zip(&body.imports) {
        let params: Vec<_> = import.params.iter().filter_map(|&ty| value_type(ty)).collect();
        types.ty().function(params, value_type(import.result));
        imports.import(names::FUNCTIONS, &index.to_string(), EntityType::Function(index));
    }
    let entry = body.imports.len() as u32;
    types.ty().function(vec![ValType::I32; 3], Some(ValType::I32));

    let (function, hints) = function(body, locals, entry);
    let mut module = Module::new();
    module.section(&types).section(&imports);
    module.section(FunctionSection::new().function(entry));
    module.section(ExportSection::new().export(names::ENTRY, ExportKind::Func, entry));
    if !hints.is_empty() {
        let mut section = BranchHints::new();
        section.function_hints(entry, hints);
        module.section(&section);
    }
    module.section(CodeSection::new().function(&function));
    module.finish()
}

fn function(body: &Body, locals: &Locals, own_index: u32) -> (Function, Vec<BranchHint>) {
    let mut function = Function::new(locals.declarations());
    let mut hints = Vec::new();
    for &instruction in &body.code {
        if let Instruction::If(Some(likely)) | Instruction::BrIf(_, Some(likely)) = instruction {
            hints.push(BranchHint {
                branch_func_offset: function.byte_len() as u32,
                branch_hint_value: likely.into(),
            });
        }
        let sink = &mut function.instructions();
        match instruction {
            Instruction::Plain(plain) => (plain.encode)(sink),
            Instruction::Memory(access, offset) => {
                let (offset, target) = (offset.into(), MemArgTarget::Memory(0));
                (access.encode)(sink, MemArg { offset, align: access.align_log2, target, ordering: None });
            }
            Instruction::I32(value) => _ = sink.i32_const(value),
            Instruction::I64(value) => _ = sink.i64_const(value),
            Instruction::F64(bits) => _ = sink.f64_const(Ieee64::new(bits)),
            Instruction::Extend => _ = sink.i64_extend_i32_u(),
            Instruction::Get(value) => _ = sink.local_get(locals.index(value)),
            Instruction::Set(value) => _ = sink.local_set(locals.index(value)),
            Instruction::Tee(value) => _ = sink.local_tee(locals.index(value)),
            Instruction::CallImport(index) => _ = sink.call(index),
            Instruction::CallSelf => _ = sink.call(own_index),
            Instruction::CallIndirect => _ = sink.call_indirect(0, own_index),
            Instruction::Block => _ = sink.block(BlockType::Empty),
            Instruction::Loop => _ = sink.loop_(BlockType::Empty),
            Instruction::If(_) => _ = sink.if_(BlockType::Empty),
            Instruction::End => _ = sink.end(),
            Instruction::Br(label) => _ = sink.br(label),
            Instruction::BrIf(label, _) => _ = sink.br_if(label),
        }
    }
    function.instructions().end();
    (function, hints)
}
