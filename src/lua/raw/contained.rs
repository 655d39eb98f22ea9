//! A host's value inside the engine.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// Stops a panic of the value's destructor, which would leave the collector in the midst of its work.
pub(crate) struct Contained<T>(Option<T>);

impl<T> Contained<T> {
    pub fn new(value: T) -> Self {
        Contained(Some(value))
    }

    #[inline]
    pub fn get(&self) -> &T {
        self.0.as_ref().expect("only the destructor takes the value")
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.0.as_mut().expect("only the destructor takes the value")
    }
}

impl<T> Drop for Contained<T> {
    fn drop(&mut self) {
        // The panic hook has reported it, and there is no caller to tell.
        _ = catch_unwind(AssertUnwindSafe(|| drop(self.0.take())));
    }
}
