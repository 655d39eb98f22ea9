//! Fills in the calls of Cranelift's code. The result runs at any address, so it is linked before it has one.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{ExtFuncData, ExternalName, FuncRef, Function, LibCall, UserExternalName};
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::{CompiledCode, FinalizedRelocTarget};

use crate::backend::BackendError;
use crate::backend::memory::ALIGNMENT;

/// Lets a function call itself, which is the only one that it calls by name.
pub(super) fn declare_itself(function: &mut Function) -> FuncRef {
    let signature = function.signature.clone();
    let signature = function.import_signature(signature);
    let name = ExternalName::user(function.declare_imported_user_function(UserExternalName::new(0, 0)));
    function.import_function(ExtFuncData { name, signature, colocated: true, patchable: false })
}

pub(super) fn link(isa: &dyn TargetIsa, compiled: &CompiledCode) -> Result<Vec<u8>, BackendError> {
    if compiled.buffer.alignment as usize > ALIGNMENT {
        return Err(BackendError::Internal("Cranelift's code needs a greater alignment".into()));
    }
    let control = &mut ControlPlane::default();
    let mut text = isa.text_section_builder(1);
    if text.append(true, compiled.code_buffer(), compiled.buffer.alignment, control) != 0 {
        return Err(BackendError::Refused("the code is too large".into()));
    }
    for reloc in compiled.buffer.relocs() {
        let unknown = || BackendError::Internal(format!("Cranelift's code needs {reloc:?}"));
        let offset = reloc.offset.into();
        match (&reloc.target, reloc.kind) {
            (FinalizedRelocTarget::ExternalName(ExternalName::User(_)), kind) => {
                text.resolve_reloc(offset, kind, reloc.addend, 0).then_some(()).ok_or_else(unknown)?;
            }
            (FinalizedRelocTarget::ExternalName(ExternalName::LibCall(call)), Reloc::Abs8) => {
                let function = rounding_function(*call).ok_or_else(unknown)?;
                text.write(offset, &(function as usize as i64 + reloc.addend).to_ne_bytes());
            }
            _ => return Err(unknown()),
        }
    }
    Ok(text.finish(control))
}

/// Without SSE 4.1, Cranelift rounds by calling these.
fn rounding_function(call: LibCall) -> Option<extern "C" fn(f64) -> f64> {
    extern "C" fn floor(x: f64) -> f64 {
        x.floor()
    }
    extern "C" fn ceil(x: f64) -> f64 {
        x.ceil()
    }
    match call {
        LibCall::FloorF64 => Some(floor),
        LibCall::CeilF64 => Some(ceil),
        _ => None,
    }
}
