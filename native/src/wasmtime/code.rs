//! The imports by which the guest's back end installs the modules that it emits.

use wasmtime::{Caller, Engine, Extern, Func, Instance, Linker, Module, Ref, Result, format_err};

use super::{Exports, State, bytes_at};

const MODULE: &str = "trufa:code";

const INSTALLED: u32 = 0;
const REFUSED: u32 = 1;
const INVALID: u32 = 2;

/// A store frees no instance before its own end, so these bound all that it ever holds. A module
/// takes a few memory mappings, of which Linux allows 65,530, and a store takes 10,000 instances.
const MAX_MODULES: usize = 8192;
const MAX_MODULE_BYTES: usize = 64 << 20;

/// What the store has been given so far.
#[derive(Default)]
pub struct Budget {
    modules: usize,
    bytes: usize,
}

impl Budget {
    fn spend(&mut self, bytes: usize) -> Result<(), Failure> {
        if self.modules == MAX_MODULES || bytes > MAX_MODULE_BYTES - self.bytes {
            return Err(Failure(REFUSED, "wasmtime's store is full".to_owned()));
        }
        self.modules += 1;
        self.bytes += bytes;
        Ok(())
    }
}

/// A status and its reason. The function stays interpreted.
#[derive(Clone)]
pub struct Failure(u32, String);

impl From<wasmtime::Error> for Failure {
    fn from(error: wasmtime::Error) -> Self {
        Failure(INVALID, format!("{error:#}"))
    }
}

pub fn define(linker: &mut Linker<State>) -> Result<()> {
    linker.func_wrap(MODULE, "add_slot", add_slot)?;
    linker.func_wrap(MODULE, "prepare", prepare)?;
    linker.func_wrap(MODULE, "install", install)?;
    linker.func_wrap(MODULE, "clear", clear)?;
    Ok(())
}

fn add_slot(caller: Caller<State>) -> Result<i32> {
    let slot = Exports::of(&caller)?.table.grow(caller, 1, Ref::Func(None));
    Ok(slot.ok().and_then(|slot| slot.try_into().ok()).unwrap_or(-1))
}

fn prepare(mut caller: Caller<State>, slot: u32, module: u32, module_length: u32) -> Result<u32> {
    if let Some(is_done) = caller.data().compiler.is_done(slot) {
        return Ok(is_done.into());
    }
    let memory = Exports::of(&caller)?.memory;
    let bytes = bytes_at(memory.data(&caller), module, module_length as usize)?.to_vec();
    let engine = caller.engine().clone();
    let is_submitted = caller.data_mut().compiler.submit(&engine, slot, bytes);
    Ok((!is_submitted).into())
}

fn clear(mut caller: Caller<State>, slot: u32) -> Result<()> {
    caller.data_mut().compiler.take(slot);
    Exports::of(&caller)?.table.set(caller, slot.into(), Ref::Func(None))
}

#[expect(clippy::too_many_arguments, reason = "a slice crosses as two numbers")]
fn install(
    mut caller: Caller<State>,
    slot: u32,
    module: u32,
    module_length: u32,
    imports: u32,
    import_count: u32,
    reason: u32,
    reason_capacity: u32,
) -> Result<u32> {
    let Exports { memory, table } = Exports::of(&caller)?;
    let module = bytes_at(memory.data(&caller), module, module_length as usize)?.to_vec();
    let (imports, _) = bytes_at(memory.data(&caller), imports, import_count as usize * 4)?.as_chunks();
    let imports: Vec<u32> = imports.iter().copied().map(u32::from_le_bytes).collect();
    match instantiate(&mut caller, slot, &module, &imports) {
        Ok(entry) => table.set(caller, slot.into(), entry.into()).map(|()| INSTALLED),
        Err(Failure(status, text)) => {
            let text = &text[..text.floor_char_boundary(reason_capacity as usize)];
            memory.write(caller, reason as usize, text.as_bytes())?;
            Ok(status)
        }
    }
}

/// `functions` are the slots of what the module imports after the memory and the table.
fn instantiate(
    caller: &mut Caller<State>,
    slot: u32,
    bytes: &[u8],
    functions: &[u32],
) -> Result<Func, Failure> {
    caller.data_mut().budget.spend(bytes.len())?;
    let Exports { memory, table } = Exports::of(caller)?;
    let mut imports = vec![Extern::from(memory), table.into()];
    for &slot in functions {
        let Some(Ref::Func(Some(function))) = table.get(&mut *caller, slot.into()) else {
            return Err(format_err!("slot {slot} holds no function").into());
        };
        imports.push(function.into());
    }
    let prepared = caller.data_mut().compiler.take(slot);
    let module = prepared.unwrap_or_else(|| compile(caller.engine(), bytes))?;
    let entry = Instance::new(&mut *caller, &module, &imports)?.get_func(caller, "entry");
    Ok(entry.ok_or_else(|| format_err!("the module exports no entry"))?)
}

pub fn compile(engine: &Engine, bytes: &[u8]) -> Result<Module, Failure> {
    // A valid module can still be too large for Cranelift, or for the memory that is left.
    Module::from_binary(engine, bytes).map_err(|error| {
        Failure(Module::validate(engine, bytes).map_or(INVALID, |()| REFUSED), format!("{error:#}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_too_large_for_what_is_left_spends_nothing() {
        let mut budget = Budget::default();
        assert!(budget.spend(MAX_MODULE_BYTES - 10).is_ok());
        assert!(matches!(budget.spend(11), Err(Failure(REFUSED, _))));
        assert!(budget.spend(10).is_ok());
    }
}
