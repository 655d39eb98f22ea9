//! Code packed into one region, as macOS wants it.
//!
//! The hardened runtime runs generated code only from a region that was mapped with `MAP_JIT`, and Apple promises a
//! process only one. So all engines share it. Without the entitlement the mapping fails, and nothing is compiled.
//!
//! # Soundness
//!
//! The region is never unmapped. `Holes` gives each of its bytes to one `CodeMemory` at most, which writes them
//! before anyone else has their address. Only pages that lie wholly in a hole are given back to the system, under
//! the lock that keeps them free.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::ALIGNMENT;
use super::holes::Holes;

/// Only address space, until it is written.
const REGION_BYTES: usize = 1 << 30;
/// A page on Apple's processors, and a whole number of them on Intel's.
const PAGE_BYTES: usize = 16 << 10;

/// The free addresses, once the region is mapped.
static REGION: Mutex<Option<Holes>> = Mutex::new(None);

type Lock = MutexGuard<'static, Option<Holes>>;

/// A copy of some code, which any thread may run until this is dropped.
pub struct CodeMemory(Range<usize>);

impl CodeMemory {
    pub fn new(code: &[u8]) -> io::Result<CodeMemory> {
        let piece = take(code.len().max(1).next_multiple_of(ALIGNMENT))?;
        let start = piece.start as *mut u8;
        // SAFETY: the piece is mapped, long enough, and ours alone.
        let copy = || unsafe { start.copy_from_nonoverlapping(code.as_ptr(), code.len()) };
        system::write(piece.clone(), copy);
        Ok(CodeMemory(piece))
    }

    pub fn start(&self) -> usize {
        self.0.start
    }
}

impl Drop for CodeMemory {
    fn drop(&mut self) {
        let mut region = lock();
        let holes = region.as_mut().expect("a piece comes from the region");
        let hole = holes.give_back(self.0.clone());
        let pages = emptied_pages(&self.0, &hole);
        if !pages.is_empty() {
            // SAFETY: no code lies in these pages. If the advice is not taken, they only stay in memory.
            unsafe { libc::madvise(pages.start as *mut _, pages.len(), libc::MADV_FREE) };
        }
    }
}

/// The pages that a piece touched, and that now lie wholly in its hole.
fn emptied_pages(piece: &Range<usize>, hole: &Range<usize>) -> Range<usize> {
    let down = |address: usize| address - address % PAGE_BYTES;
    let up = |address: usize| address.next_multiple_of(PAGE_BYTES);
    down(piece.start).max(up(hole.start))..up(piece.end).min(down(hole.end))
}

fn take(length: usize) -> io::Result<Range<usize>> {
    prepare_for_forks()?;
    let mut region = lock();
    let holes = match &mut *region {
        Some(holes) => holes,
        unmapped => unmapped.insert(Holes::new(map()?)),
    };
    holes.take(length).ok_or_else(|| io::ErrorKind::OutOfMemory.into())
}

fn map() -> io::Result<Range<usize>> {
    let protection = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANON | system::MAP_FLAG;
    // SAFETY: the system chooses the address, so nothing is replaced.
    let start = unsafe { libc::mmap(std::ptr::null_mut(), REGION_BYTES, protection, flags, -1, 0) };
    if start == libc::MAP_FAILED {
        return Err(io::Error::last_os_error());
    }
    Ok(start as usize..start as usize + REGION_BYTES)
}

fn lock() -> Lock {
    REGION.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Has a thread that forks hold the lock meanwhile. Else the child could find it held by a thread that it lacks.
/// A `Once` would have the same fault, so threads that race here each register the handlers, which is harmless.
fn prepare_for_forks() -> io::Result<()> {
    static IS_PREPARED: AtomicBool = AtomicBool::new(false);
    thread_local!(static HELD: RefCell<Option<Lock>> = const { RefCell::new(None) });
    extern "C" fn hold() {
        let _ = HELD.try_with(|held| _ = held.borrow_mut().get_or_insert_with(lock));
    }
    extern "C" fn release() {
        let _ = HELD.try_with(RefCell::take);
    }
    if IS_PREPARED.load(Ordering::Acquire) {
        return Ok(());
    }
    // SAFETY: the handlers only take and release the lock, under which nothing forks.
    let error = unsafe { libc::pthread_atfork(Some(hold), Some(release), Some(release)) };
    if error != 0 {
        return Err(io::Error::from_raw_os_error(error));
    }
    IS_PREPARED.store(true, Ordering::Release);
    Ok(())
}

#[cfg(all(target_os = "macos", target_arch = "aarch64"))]
mod system {
    use std::ffi::c_void;

    pub use libc::MAP_JIT as MAP_FLAG;

    unsafe extern "C" {
        fn sys_icache_invalidate(start: *mut c_void, length: usize);
    }

    /// Lets this thread alone write the region while `copy` fills a piece of it.
    pub fn write(piece: std::ops::Range<usize>, copy: impl FnOnce()) {
        // SAFETY: this thread runs no generated code until it is switched back.
        unsafe { libc::pthread_jit_write_protect_np(0) };
        copy();
        // SAFETY: the writing is over, and the piece is mapped.
        unsafe {
            libc::pthread_jit_write_protect_np(1);
            sys_icache_invalidate(piece.start as *mut c_void, piece.len());
        }
    }
}

/// On x86-64 the region is always writable, and the processor keeps its caches in step.
#[cfg(target_arch = "x86_64")]
mod system {
    #[cfg(target_os = "macos")]
    pub use libc::MAP_JIT as MAP_FLAG;
    #[cfg(not(target_os = "macos"))]
    pub use libc::MAP_NORESERVE as MAP_FLAG;

    pub fn write(_: std::ops::Range<usize>, copy: impl FnOnce()) {
        copy();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The tests share the region, and one of them counts its pages.
    fn alone() -> MutexGuard<'static, ()> {
        static TURN: Mutex<()> = Mutex::new(());
        TURN.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A function that returns the number, padded to some length.
    fn returning(number: u16, length: usize) -> CodeMemory {
        let [low, high] = number.to_le_bytes();
        let mut code = match cfg!(target_arch = "aarch64") {
            true => [0x5280_0000 | u32::from(number) << 5, 0xd65f_03c0].map(u32::to_le_bytes).concat(),
            false => vec![0xb8, low, high, 0, 0, 0xc3],
        };
        code.resize(length, 0);
        CodeMemory::new(&code).unwrap()
    }

    fn run(memory: &CodeMemory) -> u16 {
        // SAFETY: `returning` has written such a function.
        unsafe { std::mem::transmute::<usize, extern "C" fn() -> u16>(memory.start())() }
    }

    #[test]
    fn small_functions_share_pages() {
        let _turn = alone();
        let functions: Vec<_> = (0..1000).map(|number| returning(number, 100)).collect();
        assert!(functions.iter().map(run).eq(0..1000));
        assert!(functions.iter().all(|function| function.start() % ALIGNMENT == 0));
        let pages: std::collections::BTreeSet<_> =
            functions.iter().map(|it| it.start() / PAGE_BYTES).collect();
        assert!(pages.len() <= 9, "{}", pages.len());
    }

    #[test]
    fn code_runs_while_its_neighbours_come_and_go() {
        let _turn = alone();
        let churn = |first: u16| {
            let mut kept = std::collections::VecDeque::new();
            for number in first..first + 2000 {
                kept.push_back((number, returning(number, 8 + usize::from(number) * 97 % 40_000)));
                kept.pop_front_if(|_| number >= first + 16);
                assert!(kept.iter().all(|(number, function)| run(function) == *number));
            }
        };
        std::thread::scope(|scope| [0, 5000, 10_000].map(|first| _ = scope.spawn(move || churn(first))));
    }

    #[test]
    fn only_pages_without_code_are_given_back() {
        let at = |quarters: Range<usize>| quarters.start * PAGE_BYTES / 4..quarters.end * PAGE_BYTES / 4;
        assert_eq!(emptied_pages(&at(5..14), &at(5..14)), at(8..12));
        assert_eq!(emptied_pages(&at(5..6), &at(0..40)), at(4..8));
        assert!(emptied_pages(&at(5..6), &at(5..40)).is_empty());
        assert!(emptied_pages(&at(5..6), &at(0..7)).is_empty());
    }

    #[test]
    fn the_child_of_a_fork_goes_on_while_another_thread_had_the_lock() {
        let _turn = alone();
        let inherited = returning(1, 8);
        let (locked, has_locked) = std::sync::mpsc::channel();
        let holder = std::thread::spawn(move || {
            let _lock = lock();
            locked.send(()).unwrap();
            std::thread::sleep(std::time::Duration::from_millis(100));
        });
        has_locked.recv().unwrap();
        let mut status = -1;
        // SAFETY: the child leaves without returning to the tests' harness, at the latest by its alarm.
        unsafe {
            let child = libc::fork();
            if child == 0 {
                libc::alarm(10);
                libc::_exit(i32::from(run(&inherited) + run(&returning(2, 8)) != 3));
            }
            libc::waitpid(child, &mut status, 0);
        }
        holder.join().unwrap();
        assert_eq!(status, 0);
    }
}
