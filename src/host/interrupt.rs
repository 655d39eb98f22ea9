//! Catching Ctrl-C in a native process.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::SIGINT;
use signal_hook::flag;

/// The process's handler, which stays once it is installed.
#[derive(Debug)]
pub struct Interrupt {
    catches: bool,
    /// Whether the next signal ends the process. Each one that does not sets it.
    is_fatal: Arc<AtomicBool>,
    /// Gets a byte for each signal, which any thread may have received.
    #[cfg(unix)]
    alarm: std::os::unix::net::UnixStream,
}

impl Interrupt {
    pub fn install() -> io::Result<Interrupt> {
        let is_fatal = Arc::new(AtomicBool::new(true));
        flag::register_conditional_default(SIGINT, is_fatal.clone())?;
        flag::register(SIGINT, is_fatal.clone())?;
        #[cfg(unix)]
        let alarm = {
            let (alarm, ringer) = std::os::unix::net::UnixStream::pair()?;
            signal_hook::low_level::pipe::register(SIGINT, ringer)?;
            alarm
        };
        Ok(Interrupt {
            catches: false,
            is_fatal,
            #[cfg(unix)]
            alarm,
        })
    }

    pub fn set_catching(&mut self, catches: bool) {
        self.catches = catches;
        self.is_fatal.store(!catches, Ordering::SeqCst);
    }

    pub fn is_caught(&self) -> bool {
        self.catches && self.is_fatal.load(Ordering::SeqCst)
    }

    /// Returns once the standard input has something to say, or a signal has been caught.
    pub fn wait_for_input(&self) {
        #[cfg(unix)]
        while self.catches && !self.is_caught() {
            use rustix::event::{PollFd, PollFlags, poll};
            let input = io::stdin();
            let mut sources = [PollFd::new(&input, PollFlags::IN), PollFd::new(&self.alarm, PollFlags::IN)];
            match poll(&mut sources, None) {
                Err(rustix::io::Errno::INTR) => {}
                Ok(_) if sources[0].revents().is_empty() => _ = io::Read::read(&mut &self.alarm, &mut [0]),
                _ => return,
            }
        }
    }
}
