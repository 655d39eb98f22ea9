//! Tables within an engine. A table only says which assumptions a store has made false, and the
//! methods here break them, which invalidates the code that relied on them.

use super::error::Error;
use super::state::Event;
use super::{Lua, Vm, names};
use crate::heap::{Assumption, Gc, OutOfMemory, Str, Value};
use crate::lua::object::table::{Origin, Refusal, Stale, Table, short_string};

impl From<Refusal> for Error {
    #[cold]
    fn from(refusal: Refusal) -> Error {
        match refusal {
            Refusal::NilKey => Error::runtime("table index is nil"),
            Refusal::NanKey => Error::runtime("table index is NaN"),
            Refusal::OutOfMemory => OutOfMemory.into(),
        }
    }
}

fn break_all(vm: &mut Vm, assumptions: Vec<Gc<Assumption>>, written: &str) {
    for assumption in assumptions {
        vm.break_assumption(assumption, || written.into());
    }
}

impl Table {
    pub fn new(vm: &mut Vm) -> Table {
        vm.language.tables.empty(&mut vm.heap)
    }

    /// A table with these values at the indices from 1.
    pub fn list(vm: &mut Vm, values: &[Value]) -> Result<Table, OutOfMemory> {
        let table = Table::new(vm);
        table.set_items(&mut vm.heap, 0, values)?;
        Ok(table)
    }

    /// The value under a name of at most 40 bytes.
    pub fn named(self, vm: &mut Vm, name: &str) -> Value {
        self.field(vm.heap.intern(name.as_bytes()))
    }

    /// Sets the value under a name of at most 40 bytes.
    pub fn set_named(self, vm: &mut Vm, name: &str, value: impl Into<Value>) -> Result<(), OutOfMemory> {
        let key = vm.heap.intern(name.as_bytes());
        self.store_field(vm, key, value.into(), Origin::Source)
    }

    /// Fails for a nil or NaN key, and when memory runs out.
    #[inline]
    pub fn set(self, vm: &mut Vm, key: Value, value: Value) -> Result<(), Error> {
        match short_string(key) {
            Some(key) => self.store_field(vm, key, value, Origin::Computed)?,
            None => self.set_unnamed(&mut vm.heap, key, value)?,
        }
        Ok(())
    }

    /// Whether [`Table::store_field`] might break an assumption, which a helper cannot do.
    #[inline]
    pub fn may_break_assumption(self, lua: &Lua, key: Gc<Str>) -> bool {
        key == lua.key(Event::Equal) && lua.no_eq.holds()
            || key == lua.key(Event::Mode) && self.is_compiled_metatable()
            || self.is_watched(key)
    }

    /// Stores under an interned key.
    pub fn store_field(
        self,
        vm: &mut Vm,
        key: Gc<Str>,
        value: Value,
        origin: Origin,
    ) -> Result<(), OutOfMemory> {
        if key == vm.language.key(Event::Equal) {
            vm.break_assumption(vm.language.no_eq, || "the first __eq".into());
        } else if key == vm.language.key(Event::Mode) && self.is_compiled_metatable() {
            vm.break_assumption(vm.language.no_late_mode, || "a late __mode".into());
        }
        match self.put_field(&mut vm.heap, &vm.language.tables, key, value, origin)? {
            Stale::Nothing => {}
            Stale::Key => self.break_key_assumptions(vm, key),
            Stale::Shape(shape) => break_all(vm, shape.take_all_watchers(), "a table that outgrew its shape"),
        }
        Ok(())
    }

    /// For a store, whose instruction may have a name for the table.
    fn break_key_assumptions(self, vm: &mut Vm, key: Gc<Str>) {
        let assumptions = self.shape().take_watchers(Some(key));
        if !assumptions.is_empty() {
            let field = names::describe_field(vm, self, key);
            break_all(vm, assumptions, &field);
        }
    }

    /// Breaks what was assumed of the table's place in a chain of metatables.
    pub fn break_role_assumptions(self, vm: &mut Vm) {
        if self.shape().is_own() {
            break_all(vm, self.shape().take_watchers(None), "a metatable");
        }
    }

    /// A collection has cleared weak fields, from whose values caches may have drawn conclusions.
    pub fn forget_cleared_constants(self, vm: &mut Vm) {
        for slot in (0..self.shape().slot_count()).filter(|&slot| self.is_cleared_constant(slot)) {
            self.let_vary(&mut vm.heap, slot);
            if self.shape().is_own() {
                let key = self.shape().key_of(slot);
                break_all(vm, self.shape().take_watchers(Some(key)), &key.to_text());
            }
        }
    }
}
