//! The thread on which the guest's modules become machine code while the guest goes on.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, Weak, mpsc};

use wasmtime::{Engine, Module};

use super::code::{Failure, compile};

type Outcome = OnceLock<Result<Module, Failure>>;

struct Job {
    bytes: Vec<u8>,
    /// Gone once no one waits for it.
    outcome: Weak<Outcome>,
}

#[derive(Default)]
pub struct Compiler {
    /// The way to the thread, once it has been started.
    jobs: Option<mpsc::Sender<Job>>,
    by_slot: HashMap<u32, Arc<Outcome>>,
}

impl Compiler {
    /// Whether the slot's module has been compiled, if it has been submitted.
    pub fn is_done(&self, slot: u32) -> Option<bool> {
        self.by_slot.get(&slot).map(|outcome| outcome.get().is_some())
    }

    /// Says whether there is a thread to take it.
    pub fn submit(&mut self, engine: &Engine, slot: u32, bytes: Vec<u8>) -> bool {
        if self.jobs.is_none() {
            self.jobs = start(engine.clone());
        }
        let outcome = Arc::default();
        let job = Job { bytes, outcome: Arc::downgrade(&outcome) };
        let is_sent = self.jobs.as_ref().is_some_and(|jobs| jobs.send(job).is_ok());
        if is_sent {
            self.by_slot.insert(slot, outcome);
        }
        is_sent
    }

    /// Forgets the slot's module, and gives it if it has been compiled.
    pub fn take(&mut self, slot: u32) -> Option<Result<Module, Failure>> {
        self.by_slot.remove(&slot)?.get().cloned()
    }
}

fn start(engine: Engine) -> Option<mpsc::Sender<Job>> {
    let (sender, jobs) = mpsc::channel();
    let work = move || {
        for Job { bytes, outcome } in jobs {
            if let Some(outcome) = outcome.upgrade() {
                outcome.get_or_init(|| compile(&engine, &bytes));
            }
        }
    };
    let thread = std::thread::Builder::new().name("trufa compiler".into()).stack_size(crate::STACK_BYTES / 2);
    thread.spawn(work).ok().map(|_| sender)
}
