//! Long work that can stop between its steps. It is written as an `async` function that waits for nothing, so each
//! poll of its future takes one step.

use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

/// Such work, with its type hidden.
pub(crate) type Steps<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// Ends a step.
pub(crate) async fn pause() {
    let mut has_paused = false;
    let once = |_: &mut Context| {
        if std::mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending }
    };
    std::future::poll_fn(once).await;
}

/// Takes one step, and gives the result if that was the last.
pub(crate) fn step<T>(work: Pin<&mut (impl Future<Output = T> + ?Sized)>) -> Poll<T> {
    work.poll(&mut Context::from_waker(Waker::noop()))
}

/// Takes all steps.
pub(crate) fn finish<T>(work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    loop {
        if let Poll::Ready(result) = step(work.as_mut()) {
            return result;
        }
    }
}

/// Tells a long loop when to end a step.
#[derive(Default)]
pub(crate) struct Stride(usize);

impl Stride {
    /// Counts the instructions that the loop has come to.
    pub fn is_over_after(&mut self, instructions: usize) -> bool {
        const INSTRUCTIONS_PER_STEP: usize = 512;
        self.0 += 1 + instructions;
        let is_over = self.0 >= INSTRUCTIONS_PER_STEP;
        if is_over {
            self.0 = 0;
        }
        is_over
    }
}
