//! Instantiation in a browser or Node.
//!
//! wasm-bindgen makes JavaScript values `Send` exactly when the build has no threads.

use js_sys::WebAssembly::{self, Instance, LinkError, Table};
use js_sys::{Array, Error, Function, Object, Reflect, Uint8Array};
use rustc_hash::FxHashMap;
use wasm_bindgen::{JsCast, JsValue};

use super::Host;
use super::emit::{Module, names};
use crate::backend::BackendError;

pub(super) struct JsHost {
    table: Table,
    shares_table: bool,
    /// The engine's functions that modules have imported, by their index in the table.
    functions: FxHashMap<usize, Function>,
}

impl JsHost {
    pub(super) fn new() -> Self {
        // In Node 20, importing the table takes time and memory quadratic in the number of modules.
        let shares_table = Reflect::has(&js_sys::global(), &"process".into()) == Ok(false);
        JsHost {
            table: wasm_bindgen::function_table().unchecked_into(),
            shares_table,
            functions: FxHashMap::default(),
        }
    }

    fn imports(&mut self, module: &Module) -> Result<Object, JsValue> {
        let functions = Array::new();
        for &address in &module.imports {
            if !self.functions.contains_key(&address) {
                self.functions.insert(address, self.table.get(address as u32)?);
            }
            functions.push(&self.functions[&address]);
        }
        let engine = Object::new();
        Reflect::set(&engine, &names::MEMORY.into(), &wasm_bindgen::memory())?;
        Reflect::set(&engine, &names::TABLE.into(), &self.table)?;
        let imports = Object::new();
        Reflect::set(&imports, &names::ENGINE.into(), &engine)?;
        Reflect::set(&imports, &names::FUNCTIONS.into(), &functions)?;
        Ok(imports)
    }
}

impl Host for JsHost {
    /// Each costs V8 some 20 KB and a memory mapping. Node aborts at about 65,000 mappings, which
    /// other engines and modules that await collection also use up.
    const MAX_LIVE_MODULES: usize = 8192;

    fn shares_table(&self) -> bool {
        self.shares_table
    }

    fn add_slot(&mut self) -> Result<u32, BackendError> {
        self.table.grow(1).map_err(refused)
    }

    fn install(&mut self, module: &Module, slot: u32) -> Result<(), BackendError> {
        let bytes = Uint8Array::from(&module.bytes[..]);
        // A content security policy throws the same `CompileError` as an invalid module.
        let compiled =
            WebAssembly::Module::new(&bytes).map_err(|error| match WebAssembly::validate(&bytes) {
                Ok(false) => internal(error),
                _ => refused(error),
            })?;
        let instance =
            Instance::new(&compiled, &self.imports(module).map_err(internal)?).map_err(|error| {
                if error.is_instance_of::<LinkError>() { internal(error) } else { refused(error) }
            })?;
        let function = Reflect::get(&instance.exports(), &names::ENTRY.into()).map_err(internal)?;
        self.table.set_raw(slot, &function).map_err(internal)
    }

    fn clear(&mut self, slot: u32) {
        // Failure would only keep the module alive until the slot's next use.
        let _ = self.table.set_raw(slot, &JsValue::NULL);
    }
}

fn refused(error: JsValue) -> BackendError {
    BackendError::Refused(message(&error))
}

fn internal(error: JsValue) -> BackendError {
    BackendError::Internal(message(&error))
}

fn message(error: &JsValue) -> String {
    let text = error.dyn_ref::<Error>().and_then(|error| error.message().as_string());
    text.unwrap_or_else(|| "the host threw an exception".to_owned())
}
