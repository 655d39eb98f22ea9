//! JavaScript's functions as callbacks. One that is running lends its context back to JavaScript.
//!
//! A callback has the engine's one [`Context`], and JavaScript, which it calls, comes back through the
//! exports. So the callback leaves a pointer to its context with the [`Lender`]. Following it is sound:
//!
//! 1. **The pointer is there only while its callback waits in `invoke`.** [`Adopted::call`] stores it just
//!    before, and clears it just after. Meanwhile the context lives, and the callback does not touch it.
//! 2. **Whoever uses the pointer has taken it.** [`Lender::with_lent`] leaves null until its borrow has ended.
//!    So JavaScript that the engine calls meanwhile, such as the host, finds null. A deeper callback lends
//!    its own context, which is a reborrow of this one, and clears it before `with_lent` puts this one back.
//! 3. **Nothing unwinds past either.** A panic aborts. An exception would skip the clearing, but `invoke`
//!    throws only once the instance has crashed, and `lib/api` then calls none of its exports again.
//!
//! There is one thread. The pointer is atomic only because a callback must be `Send`.
#![allow(unsafe_code)]

use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicU64};

use trufa::lua::raw::{Callback, Context, Reply};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// What `lib/api` keeps of a function or an object that Lua has.
    pub type Foreign;

    /// Gives a count of results, or a `Reply` of `lib/api/codes.ts`.
    #[wasm_bindgen(method)]
    fn invoke(this: &Foreign, first: usize) -> i32;
}

#[derive(Clone, Default)]
pub struct Lender(Arc<Shared>);

#[derive(Default)]
struct Shared {
    /// That of the innermost callback, or null while that is in use or there is none.
    context: AtomicPtr<()>,
    /// The sum over all that is adopted.
    bytes: AtomicU64,
}

pub struct Adopted {
    record: Foreign,
    /// About how much of JavaScript's memory it keeps alive.
    bytes: u64,
    lender: Lender,
}

impl Lender {
    pub fn adopt(&self, record: Foreign, bytes: u64) -> Adopted {
        self.0.bytes.fetch_add(bytes, Relaxed);
        Adopted { record, bytes, lender: self.clone() }
    }

    pub fn adopted_bytes(&self) -> u64 {
        self.0.bytes.load(Relaxed)
    }

    pub fn with_lent<T>(&self, action: impl FnOnce(&mut Context) -> T) -> T {
        let lent = self.0.context.swap(null_mut(), Relaxed);
        // SAFETY: the pointer is null or its context is waiting (invariants 1 and 3), and this has taken it (2).
        let context = unsafe { lent.cast::<Context>().as_mut() };
        let result = action(context.expect("`lib/api` uses a running engine only from a host function"));
        self.0.context.store(lent, Relaxed);
        result
    }
}

impl Adopted {
    pub fn record(&self) -> JsValue {
        (*self.record).clone()
    }
}

impl Drop for Adopted {
    fn drop(&mut self) {
        self.lender.0.bytes.fetch_sub(self.bytes, Relaxed);
    }
}

impl Callback for Adopted {
    fn call(&self, context: &mut Context, first: usize) -> Reply {
        self.lender.0.context.store(std::ptr::from_mut(context).cast(), Relaxed);
        let reply = self.record.invoke(first);
        self.lender.0.context.store(null_mut(), Relaxed);
        match reply {
            0.. => Reply::Return(reply as usize),
            -1 => Reply::Raise,
            -2 => Reply::OutOfMemory,
            _ => Reply::Await,
        }
    }
}
