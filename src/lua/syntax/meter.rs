//! Bounds the front end's memory and time, for any source.

/// Tokens, statements and expressions between two questions.
const STEPS_PER_QUESTION: usize = 256;

/// Counts what the front end builds, and now and then asks whether it may go on.
pub struct Meter<'a> {
    /// Gets the steps since it was last asked, and about the bytes that the front end holds.
    may_go_on: &'a mut dyn FnMut(u32, usize) -> bool,
    steps: usize,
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
        self.steps += bytes / BYTES_PER_STEP;
    }

    pub fn release(&mut self, bytes: usize) {
        self.bytes = self.bytes.saturating_sub(bytes);
    }

    /// Counts a step that has added this much memory.
    #[inline]
    pub fn step(&mut self, bytes: usize) -> Result<(), Exhausted> {
        self.add(bytes);
        if self.count_step() { self.ask() } else { Ok(()) }
    }

    /// Counts a step, and says whether it is time to [`Meter::ask`].
    #[inline]
    pub fn count_step(&mut self) -> bool {
        self.steps += 1;
        self.steps >= STEPS_PER_QUESTION
    }

    #[cold]
    #[inline(never)]
    pub fn ask(&mut self) -> Result<(), Exhausted> {
        let steps = std::mem::take(&mut self.steps);
        self.has_refused |= !(self.may_go_on)(u32::try_from(steps).unwrap_or(u32::MAX), self.bytes);
        if self.has_refused { Err(Exhausted) } else { Ok(()) }
    }
}
