//! Loading a dump, which is compiled only the first time that an engine meets it. Likewise a function
//! is stripped only the first time that it is dumped so.
//!
//! A loaded dump's key is all of its bytes, so a damaged copy finds nothing and is checked like any
//! other. Functions share only their prototypes, which never change, and so nothing that they learn.

use std::rc::{Rc, Weak};

use rustc_hash::FxHashMap;

use super::load::{self, Body, Compiled, Text};
use super::{Function, Vm, dump, work};
use crate::heap::Value;
use crate::lua::syntax::{Chunk, Prototype};

/// Enough for several megabytes of source text.
const MAX_BYTES: usize = 48 << 20;
/// The memory limit does not count the cache, which therefore takes only a small part of as much.
const PARTS_OF_LIMIT: usize = 16;

#[derive(Default)]
pub struct DumpCache {
    entries: FxHashMap<Box<[u8]>, Rc<Entry>>,
    /// By their prototypes' addresses.
    stripped: FxHashMap<usize, Stripped>,
    bytes: usize,
}

struct Stripped {
    /// Keeps the address from being used again.
    _prototype: Weak<Prototype>,
    dump: Rc<[u8]>,
}

struct Entry {
    chunk: Chunk,
    source: Box<[u8]>,
    name: Box<[u8]>,
    shown_name: Rc<str>,
}

/// Says whether the cache takes an entry of this size. A full one starts afresh, and what is still in use soon comes back.
fn make_room(vm: &mut Vm, bytes: usize) -> bool {
    let max_bytes = MAX_BYTES.min(vm.heap.limit() / PARTS_OF_LIMIT);
    if bytes > max_bytes {
        return false;
    }
    let cache = &mut vm.language.dumps;
    if cache.bytes + bytes > max_bytes {
        *cache = DumpCache::default();
    }
    cache.bytes += bytes;
    true
}

/// As [`dump::write`] with `strip`.
pub fn write_stripped(vm: &mut Vm, body: &Body) -> Rc<[u8]> {
    let address = Rc::as_ptr(&body.prototype).addr();
    if let Some(known) = vm.language.dumps.stripped.get(&address) {
        return known.dump.clone();
    }
    let dump: Rc<[u8]> = dump::write(body, true).into();
    if make_room(vm, size_of::<(usize, Stripped, Prototype)>() + dump.len()) {
        let stripped = Stripped { _prototype: Rc::downgrade(&body.prototype), dump: dump.clone() };
        vm.language.dumps.stripped.insert(address, stripped);
    }
    dump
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
    let texts = bytes.len() + entry.source.len() + entry.name.len() + entry.shown_name.len();
    if make_room(vm, size_of::<Entry>() + texts + entry.chunk.bytes()) {
        vm.language.dumps.entries.insert(bytes.into(), entry.clone());
    }
    Ok(entry)
}
