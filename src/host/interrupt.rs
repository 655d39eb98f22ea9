//! Catching Ctrl-C in a native process.

use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::os::Alarm;

/// The process's handler, which stays once it is installed.
#[derive(Debug)]
pub struct Interrupt {
    catches: bool,
    /// Whether the next signal ends the process. Each one that does not sets it.
    is_fatal: Arc<AtomicBool>,
    alarm: Alarm,
}

impl Interrupt {
    pub fn install() -> io::Result<Interrupt> {
        let is_fatal = Arc::new(AtomicBool::new(true));
        let alarm = Alarm::install(is_fatal.clone())?;
        Ok(Interrupt { catches: false, is_fatal, alarm })
    }

    pub fn set_catching(&mut self, catches: bool) {
        self.catches = catches;
        self.is_fatal.store(!catches, Ordering::SeqCst);
    }

    pub fn is_caught(&self) -> bool {
        self.catches && self.is_fatal.load(Ordering::SeqCst)
    }

    /// Waits for some bytes. `None` once a signal has been caught.
    pub fn read(&self, mut file: &File, buffer: &mut [u8]) -> Option<io::Result<usize>> {
        if self.catches {
            self.alarm.read(file, buffer, || self.is_caught())
        } else {
            Some(file.read(buffer))
        }
    }
}
