//! Code in pages of its own, which are writable until they are executable.
//!
//! # Soundness
//!
//! The only unsafe call is given a range that has just been mapped.
#![allow(unsafe_code)]

use std::io;

use icache_coherence::{clear_cache, pipeline_flush_mt};
use memmap2::{Mmap, MmapMut};

/// A copy of some code, which any thread may run until this is dropped.
pub struct CodeMemory(Mmap);

impl CodeMemory {
    pub fn new(code: &[u8]) -> io::Result<CodeMemory> {
        let mut pages = MmapMut::map_anon(code.len())?;
        pages.copy_from_slice(code);
        // SAFETY: the range is mapped.
        unsafe { clear_cache(pages.as_ptr().cast(), pages.len()) }.map_err(io::Error::other)?;
        let pages = pages.make_exec()?;
        // Another core may have fetched the code that was at this address before.
        pipeline_flush_mt().map_err(io::Error::other)?;
        Ok(CodeMemory(pages))
    }

    pub fn start(&self) -> usize {
        self.0.as_ptr() as usize
    }
}
