//! JavaScript's functions as callbacks. One that is running lends its context back to JavaScript.
#![allow(unsafe_code)]

use std::any::Any;
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use trufa::lua::embed::{Callback, Context, Reply};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// What `lib/api` keeps of a function or an object that Lua has.
    pub type Foreign;

    /// Gives a count of results, or a `Reply` of `lib/api/codes.ts`.
    #[wasm_bindgen(method)]
    fn invoke(this: &Foreign, first: usize) -> i32;
}

/// The context of the innermost callback, or null while that is in use or there is none.
#[derive(Clone, Default)]
pub struct Lender(Arc<AtomicPtr<()>>);

pub struct Adopted {
    record: Foreign,
    lender: Lender,
}

impl Lender {
    pub fn adopt(&self, record: Foreign) -> Adopted {
        Adopted { record, lender: self.clone() }
    }

    pub fn with_lent<T>(&self, action: impl FnOnce(&mut Context) -> T) -> T {
        let lent = self.0.swap(null_mut(), Relaxed);
        // SAFETY: the pointer is set only while its callback waits for JavaScript, and taking it
        // makes this the only use of that context.
        let context = unsafe { lent.cast::<Context>().as_mut() };
        let result = action(context.expect("`lib/api` uses a running engine only from a host function"));
        self.0.store(lent, Relaxed);
        result
    }
}

pub fn record_of(adopted: &dyn Any) -> JsValue {
    adopted.downcast_ref::<Adopted>().map_or(JsValue::UNDEFINED, |adopted| (*adopted.record).clone())
}

impl Callback for Adopted {
    fn call(&self, context: &mut Context, first: usize) -> Reply {
        self.lender.0.store(std::ptr::from_mut(context).cast(), Relaxed);
        let reply = self.record.invoke(first);
        self.lender.0.store(null_mut(), Relaxed);
        match reply {
            0.. => Reply::Return(reply as usize),
            -1 => Reply::Raise,
            -2 => Reply::OutOfMemory,
            _ => Reply::Await,
        }
    }
}
