//! Bounds the front end's memory and time, for any source.

/// Tokens, statements and expressions between two questions.
const STEPS_PER_QUESTION: u32 = 256;

/// Counts what the front end builds, and now and then asks whether it may go on.
pub struct Meter<'a> {
    /// Gets the steps since it was last asked, and about the bytes that the front end holds.
    may_go_on: &'a mut dyn FnMut(u32, usize) -> bool,
    steps: u32,
    bytes: usize,
    has_refused: bool,
}

/// The front end must give up.
pub struct Exhausted;

impl<'a> Meter<'a> {
    pub fn new(may_go_on: &'a mut dyn FnMut(u32, usize) -> bool) -> Self {
        Meter { may_go_on, steps: 0, bytes: 0, has_refused: false }
    }

    pub fn has_refused(&self) -> bool {
        self.has_refused
    }

    /// Counts memory that the front end holds. Much of it brings the next question on.
    #[inline]
    pub fn add(&mut self, bytes: usize) {
        const BYTES_PER_STEP: usize = 256;
        self.bytes = self.bytes.saturating_add(bytes);
        self.steps = self.steps.saturating_add((bytes / BYTES_PER_STEP) as u32);
    }

    pub fn release(&mut self, bytes: usize) {
        self.bytes = self.bytes.saturating_sub(bytes);
    }

    /// Counts a step that has added this much memory.
    #[inline]
    pub fn step(&mut self, bytes: usize) -> Result<(), Exhausted> {
        self.add(bytes);
        self.steps = self.steps.saturating_add(1);
        if self.steps >= STEPS_PER_QUESTION {
            self.ask();
        }
        if self.has_refused { Err(Exhausted) } else { Ok(()) }
    }

    #[cold]
    #[inline(never)]
    fn ask(&mut self) {
        let steps = std::mem::take(&mut self.steps);
        self.has_refused |= !(self.may_go_on)(steps, self.bytes);
    }
}
