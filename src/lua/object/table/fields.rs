//! Short-string keys: shapes, dictionaries, and the assumptions that stores break.
//!
//! A shared shape fixes the values of keys that start with `__`, so a metatable's shape tells its
//! metamethods whatever its identity. Globals and classes get a shape of their own instead, and
//! each of their keys is taken for a constant until it is overwritten.

use super::Table;
use super::layout::COMPILED_METATABLE;
use super::trace::mode_flags;
use crate::heap::{Assumption, Gc, Heap, OutOfMemory, Shape, Str, Value};
use crate::lua::lang::state::Event;
use crate::lua::lang::{Lua, Vm, names, work};

/// Each shared shape lists all of its keys, so longer chains would cost quadratic memory.
pub const MAX_SHARED_KEYS: u32 = 64;
/// Keys are never removed from a shape, so a watched table that is used as a map must give up.
const MAX_OWN_KEYS: u32 = 2048;

/// Where a key comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// It is spelled out in the source. Only these make new shapes, which bounds their number.
    Source,
    Computed,
}

fn is_metamethod_key(key: Gc<Str>) -> bool {
    key.bytes().starts_with(b"__")
}

fn break_all(vm: &mut Vm, assumptions: Vec<Gc<Assumption>>, what: impl Fn() -> String) {
    assumptions.into_iter().for_each(|assumption| vm.break_assumption(assumption, &what));
}

impl Table {
    /// The value under an interned key.
    #[inline]
    pub fn field(self, key: Gc<Str>) -> Value {
        let shape = self.shape();
        if shape.slot_count() == 0 {
            return self.hashed(Value::new(crate::heap::Tag::STRING, key.address() as u64));
        }
        shape.slot_of(key).map_or(Value::NIL, |slot| self.slots()[slot as usize].get())
    }

    pub fn is_dictionary(self, lua: &Lua) -> bool {
        self.shape() == lua.tables.dictionary_shape
    }

    /// Whether storing under the key might break an assumption, which a helper must not do.
    #[inline]
    pub fn is_watched(self, lua: &Lua, key: Gc<Str>) -> bool {
        let shape = self.shape();
        key == lua.key(Event::Equal) && lua.no_eq.holds()
            || key == lua.key(Event::Mode) && self.is_compiled_metatable()
            || shape.is_own() && (shape.is_watched(Some(key)) || shape.slot_count() >= MAX_OWN_KEYS)
    }

    fn is_compiled_metatable(self) -> bool {
        self.0.header().flags.get() & COMPILED_METATABLE != 0
    }

    /// Stores under an interned key.
    pub fn store_field(
        self,
        vm: &mut Vm,
        key: Gc<Str>,
        value: Value,
        origin: Origin,
    ) -> Result<(), OutOfMemory> {
        if key == vm.language.key(Event::Mode) {
            if self.is_compiled_metatable() {
                vm.break_assumption(vm.language.no_late_mode, || "a late __mode".into());
            }
            work::spend_on(vm, value);
            self.0.header().flags.set(mode_flags(value));
        } else if key == vm.language.key(Event::Equal) {
            vm.break_assumption(vm.language.no_eq, || "the first __eq".into());
        }
        if self.is_dictionary(&vm.language) {
            return self.set_hashed(vm, key.into(), value);
        }
        let shape = self.shape();
        let Some(slot) = shape.slot_of(key) else {
            return if value.is_nil() { Ok(()) } else { self.add_field(vm, key, value, origin) };
        };
        let old = self.slots()[slot as usize].replace(value);
        vm.heap.barrier(self, value);
        if shape.varies(slot) {
            return Ok(());
        }
        if shape.is_own() {
            self.break_key_assumptions(vm, key);
        }
        let is_replaced = if shape.is_own() { !old.is_nil() } else { old != value };
        if is_replaced {
            self.let_vary(vm, slot);
        }
        Ok(())
    }

    /// Stops taking a slot's value for a constant.
    fn let_vary(self, vm: &mut Vm, slot: u32) {
        let (shape, key) = (self.shape(), self.shape().key_of(slot));
        if shape.is_own() {
            shape.let_vary(slot);
            break_all(vm, shape.take_watchers(Some(key)), || key.to_text());
        } else {
            let shape = shape.loosened(&mut vm.heap, slot);
            self.reshape(&mut vm.heap, shape);
        }
    }

    /// A collection has cleared weak fields, from whose values caches may have drawn conclusions.
    pub fn forget_cleared_constants(self, vm: &mut Vm) {
        for slot in 0..self.shape().slot_count() {
            if self.slots()[slot as usize].get().is_nil() && !self.shape().varies(slot) {
                self.let_vary(vm, slot);
            }
        }
    }

    /// For a store, whose instruction may have a name for the table.
    fn break_key_assumptions(self, vm: &mut Vm, key: Gc<Str>) {
        let assumptions = self.shape().take_watchers(Some(key));
        if !assumptions.is_empty() {
            let field = names::describe_field(vm, self, key);
            break_all(vm, assumptions, || field.clone());
        }
    }

    /// The shared shape that adding a key spelled in the source leads to.
    pub fn successor(self, heap: &mut Heap, key: Gc<Str>, value: Value) -> Gc<Shape> {
        self.shape().successor(heap, key, Some(value).filter(|_| is_metamethod_key(key)))
    }

    fn add_field(self, vm: &mut Vm, key: Gc<Str>, value: Value, origin: Origin) -> Result<(), OutOfMemory> {
        let (shape, count) = (self.shape(), self.shape().slot_count());
        if shape.is_own() && count < MAX_OWN_KEYS {
            self.stage_slots(&mut vm.heap, count as usize, &[value])?;
            shape.push(&mut vm.heap, key);
            vm.heap.barrier(self, value);
            self.break_key_assumptions(vm, key);
            return Ok(());
        }
        let next = match origin {
            _ if count >= MAX_SHARED_KEYS => None,
            Origin::Source => Some(self.successor(&mut vm.heap, key, value)),
            Origin::Computed => shape.known_successor(key),
        };
        let Some(next) = next else {
            self.become_dictionary(vm)?;
            return self.add_hashed(vm, key.into(), value);
        };
        self.stage_slots(&mut vm.heap, count as usize, &[value])?;
        self.reshape(&mut vm.heap, next);
        Ok(())
    }

    fn become_dictionary(self, vm: &mut Vm) -> Result<(), OutOfMemory> {
        let shape = self.shape();
        if shape.slot_count() > 0 {
            let fields =
                (0..).zip(self.slots()).map(|(slot, value)| (shape.key_of(slot).into(), value.get()));
            let fields: Vec<(Value, Value)> =
                fields.filter(|field: &(Value, Value)| !field.1.is_nil()).collect();
            self.rebuild_hash(&mut vm.heap, &fields, 1)?;
        }
        self.reshape(&mut vm.heap, vm.language.tables.dictionary_shape);
        if shape.is_own() {
            break_all(vm, shape.take_all_watchers(), || "a table that outgrew its shape".into());
        }
        Ok(())
    }

    /// Gives the table a shape of its own if it can have one, and says whether it has.
    /// Every entry keeps its position, since a traversal may be under way.
    pub fn take_own_shape(self, vm: &mut Vm) -> bool {
        let shape = self.shape();
        if shape.is_own() {
            return true;
        }
        let mut keys: Vec<_> = (0..shape.slot_count()).map(|slot| shape.key_of(slot)).collect();
        if let Some(part) = self.hash_part().filter(|_| self.is_dictionary(&vm.language)) {
            let entries = part.entries();
            keys.extend(
                entries
                    .iter()
                    .take(MAX_OWN_KEYS as usize / 2)
                    .map_while(|entry| super::short_string(entry.key())),
            );
            let values: Vec<_> = entries.iter().take(keys.len()).map(|entry| entry.value()).collect();
            if keys.len() < entries.len() || self.stage_slots(&mut vm.heap, 0, &values).is_err() {
                return false;
            }
            self.drop_hash();
        }
        let shape = vm.heap.own_shape(keys);
        self.reshape(&mut vm.heap, shape);
        true
    }

    /// Changes the metatable, and nothing else: see `operators::set_metatable`.
    pub fn replace_metatable(self, vm: &mut Vm, metatable: Option<Table>) {
        let metatable = metatable.unwrap_or(vm.language.tables.no_metatable);
        if self.0.metatable.replace(metatable) != metatable {
            vm.heap.touch(self);
            self.break_role_assumptions(vm);
        }
    }

    /// Breaks what was assumed of the table's place in a chain of metatables.
    pub fn break_role_assumptions(self, vm: &mut Vm) {
        if self.shape().is_own() {
            break_all(vm, self.shape().take_watchers(None), || "a metatable".into());
        }
    }
}
