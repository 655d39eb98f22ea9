//! JavaScript does not tell the size of its stack, which Wasm shares. But a call puts its arguments there, and throws
//! if they do not fit.

use std::sync::OnceLock;

use js_sys::{Array, Function, Reflect};
use wasm_bindgen::{JsCast, JsValue};

use super::RESERVE_BYTES;

const ARGUMENT_BYTES: usize = 8;

/// Frames are estimated at V8's 8 bytes a slot, and JavaScriptCore's interpreter takes 16.
const BYTES_PER_ESTIMATED_BYTE: usize = 2;

const STEP_BYTES: usize = 16 << 10;

/// Measuring takes too long for each run, so the first engine of an instance does it for all.
#[inline]
pub fn budget(most: usize) -> usize {
    static BUDGET: OnceLock<usize> = OnceLock::new();
    *BUDGET.get_or_init(|| {
        let mut budget = most;
        while budget > 0 && !has_bytes(RESERVE_BYTES + budget * BYTES_PER_ESTIMATED_BYTE) {
            budget -= STEP_BYTES;
        }
        budget
    })
}

#[inline(never)]
pub fn has_bytes(bytes: usize) -> bool {
    let harmless = Reflect::get(&js_sys::global(), &"Boolean".into()).unwrap_or_default();
    let arguments = Array::new_with_length((bytes / ARGUMENT_BYTES) as u32);
    harmless.unchecked_ref::<Function>().apply(&JsValue::UNDEFINED, &arguments).is_ok()
}
