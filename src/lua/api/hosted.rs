//! A host's value inside an engine, which may move to another thread.
//!
//! [`Hosted`] is `Send` whatever it holds. That is sound because each way to make one rules out a second
//! thread for what is not `Send`:
//!
//! - [`Hosted::new`] takes [`MaybeSend`], which is `Send` wherever there can be another thread.
//! - [`Hosted::local`] leaves it to its caller. Only a scope lends such values, as `scope.rs` argues.
#![allow(unsafe_code)]

cfg_select! {
    all(target_arch = "wasm32", not(target_feature = "atomics")) => {
        /// `Send`, except in WebAssembly without threads, where every type has it.
        pub trait MaybeSend {}
        impl<T> MaybeSend for T {}
    }
    _ => {
        /// `Send`, except in WebAssembly without threads, where every type has it.
        pub trait MaybeSend: Send {}
        impl<T: Send> MaybeSend for T {}
    }
}

pub struct Hosted<T>(T);

// SAFETY: the value is `Send`, or there is no other thread, or what is not `Send` in it is gone before
// another thread can have the engine.
unsafe impl<T> Send for Hosted<T> {}

impl<T> Hosted<T> {
    pub fn new(value: T) -> Self
    where
        T: MaybeSend,
    {
        Hosted(value)
    }

    /// # Safety
    /// What is not `Send` in the value must be used and dropped before the engine's lock is let go.
    pub unsafe fn local(value: T) -> Self {
        Hosted(value)
    }

    #[inline]
    pub fn get(&self) -> &T {
        &self.0
    }

    pub fn get_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
