//! Tells Windows how to unwind compiled code. Nothing of the engine's unwinds through it, but debuggers, profilers
//! and crash reports walk the stack by these tables, and so does the search for an exception's handler.
//!
//! # Soundness
//!
//! The system keeps the address of a table, which lies after the code that it describes. A `DescribedCode` owns
//! that memory, and withdraws the table before it frees it.
#![allow(unsafe_code)]

use cranelift_codegen::CompiledCode;
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::isa::unwind::UnwindInfo;
use windows_sys::Win32::System::Diagnostics::Debug::{RtlAddFunctionTable, RtlDeleteFunctionTable};

use crate::backend::BackendError;
use crate::backend::memory::CodeMemory;

pub(super) struct DescribedCode {
    memory: CodeMemory,
    /// The address of its one `RUNTIME_FUNCTION`.
    table: usize,
}

impl DescribedCode {
    pub fn new(
        isa: &dyn TargetIsa,
        compiled: &CompiledCode,
        mut code: Vec<u8>,
    ) -> Result<Self, BackendError> {
        let Some(UnwindInfo::WindowsX64(info)) = compiled.create_unwind_info(isa)? else {
            return Err(BackendError::Internal("Cranelift gave no unwind information".into()));
        };
        let end = code.len();
        let info_offset = end.next_multiple_of(size_of::<u32>());
        let table_offset = (info_offset + info.emit_size()).next_multiple_of(size_of::<u32>());
        code.resize(table_offset, 0);
        info.emit(&mut code[info_offset..]);
        code.extend([0, end, info_offset].into_iter().flat_map(|offset| (offset as u32).to_le_bytes()));

        let memory = CodeMemory::new(&code)?;
        let table = memory.start() + table_offset;
        // SAFETY: the table has one entry, whose offsets count from the start of the memory.
        if !unsafe { RtlAddFunctionTable(table as *const _, 1, memory.start() as u64) } {
            return Err(BackendError::Refused("Windows takes no more unwind information".into()));
        }
        Ok(DescribedCode { memory, table })
    }

    pub fn start(&self) -> usize {
        self.memory.start()
    }
}

impl Drop for DescribedCode {
    fn drop(&mut self) {
        // SAFETY: `new` has added this table, and the memory is still there.
        unsafe { RtlDeleteFunctionTable(self.table as *const _) };
    }
}
