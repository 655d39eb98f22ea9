//! Loading a dump, which is compiled only the first time that an engine meets it.
//!
//! The key is all of the dump's bytes, so a damaged copy finds nothing and is checked like any
//! other. Functions share only their prototypes, which never change, and so nothing that they learn.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::load::{self, Compiled, Text};
use super::{Function, Vm, dump, work};
use crate::heap::Value;
use crate::lua::syntax::Chunk;

/// Enough for about a megabyte of source text.
const MAX_BYTES: usize = 16 << 20;
/// The memory limit does not count the cache, which therefore takes only a small part of as much.
const PARTS_OF_LIMIT: usize = 16;

#[derive(Default)]
pub struct DumpCache {
    entries: FxHashMap<Box<[u8]>, Rc<Entry>>,
    bytes: usize,
}

struct Entry {
    chunk: Chunk,
    source: Box<[u8]>,
    name: Box<[u8]>,
    shown_name: Rc<str>,
}

impl DumpCache {
    /// A full cache starts afresh. The dumps that are still in use soon come back.
    fn insert(&mut self, dump: &[u8], entry: &Rc<Entry>, max_bytes: usize) {
        let texts = dump.len() + entry.source.len() + entry.name.len() + entry.shown_name.len();
        let bytes = size_of::<Entry>() + texts + entry.chunk.bytes();
        if bytes > max_bytes {
            return;
        }
        if self.bytes + bytes > max_bytes {
            *self = DumpCache::default();
        }
        self.bytes += bytes;
        self.entries.insert(dump.into(), entry.clone());
    }
}

/// As [`load::load`], for a dump. A complaint about its format calls it `label`.
pub fn load(vm: &mut Vm, dump: &[u8], label: &[u8], environment: Value) -> Result<Function, Vec<u8>> {
    vm.spend(work::for_slots(dump.len()));
    let entry = match vm.language.dumps.entries.get(dump) {
        Some(entry) => entry.clone(),
        None => compile(vm, dump, label)?,
    };
    let Entry { chunk, source, name, shown_name } = &*entry;
    Compiled { chunk, source: Text::Bytes(source), name, shown_name }.instantiate(vm, environment)
}

fn compile(vm: &mut Vm, bytes: &[u8], label: &[u8]) -> Result<Rc<Entry>, Vec<u8>> {
    let complaint = |why: &str| [label, b": bad binary format (", why.as_bytes(), b")"].concat();
    let mut dump = dump::read(bytes).map_err(complaint)?;
    let shown_name = load::shown_name(dump.chunk_name);
    let chunk = load::compile(vm, &mut dump.excerpt, &shown_name)?;
    let entry = Entry { chunk, source: dump.excerpt.text.into(), name: dump.chunk_name.into(), shown_name };
    let entry = Rc::new(entry);
    let max_bytes = MAX_BYTES.min(vm.heap.limit() / PARTS_OF_LIMIT);
    vm.language.dumps.insert(bytes, &entry, max_bytes);
    Ok(entry)
}
