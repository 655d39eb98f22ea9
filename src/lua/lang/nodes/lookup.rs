//! Works out cache entries: what a lookup found, and what must stay true for it to be found again.

use super::cache::{Action, Entry};
use crate::heap::{Assumption, Gc, Str, Value};
use crate::lua::lang::chain::{self, Reach, Reader};
use crate::lua::lang::state::{Event, USERDATA};
use crate::lua::lang::{Function, Vm};
use crate::lua::object::table::{MAX_SHARED_KEYS, Table};

/// Deeper class hierarchies are looked up each time.
const MAX_DEPTH: usize = 16;

/// The keys of watched tables that a lookup has relied on.
#[derive(Default)]
pub struct Watch(Vec<(Table, Option<Gc<Str>>)>);

/// What is known of a key in a table with a shape of its own.
enum Field {
    Stable(Value),
    Varying(u32),
}

impl Watch {
    /// Relies on the table keeping its own shape and its metatable.
    fn role(&mut self, table: Table) {
        self.0.push((table, None));
    }

    /// Relies on numbers having no metatable. The stand-in for none is watched for that.
    pub fn number_metatable(&mut self, vm: &mut Vm) {
        self.role(vm.language.tables.no_metatable);
    }

    fn own_field(&mut self, vm: &mut Vm, table: Table, key: Gc<Str>) -> Option<Field> {
        if table.is_weak() || !table.take_own_shape(&mut vm.heap, &vm.language.tables) {
            return None;
        }
        self.role(table);
        Some(match table.shape().slot_of(key).filter(|&slot| table.shape().varies(slot)) {
            Some(slot) => Field::Varying(slot),
            None => {
                self.0.push((table, Some(key)));
                Field::Stable(table.field(key))
            }
        })
    }

    fn stable_field(&mut self, vm: &mut Vm, table: Table, key: Gc<Str>) -> Option<Value> {
        match self.own_field(vm, table, key)? {
            Field::Stable(value) => Some(value),
            Field::Varying(_) => None,
        }
    }

    /// A field of `table`, given that a guard checks the shape that it has afterwards.
    pub fn guarded_field(&mut self, vm: &mut Vm, table: Table, key: Gc<Str>) -> Option<Value> {
        let shape = table.shape();
        let value = table.field(key);
        if table == vm.language.tables.no_metatable {
            return Some(Value::NIL);
        }
        let is_fixed = shape.slot_of(key).is_none_or(|slot| shape.constant(slot) == Some(value));
        if shape.is_own() || table.is_dictionary(&vm.language.tables) {
            self.stable_field(vm, table, key)
        } else {
            is_fixed.then_some(value)
        }
    }

    /// A table's metamethod, given that a guard checks its metatable's shape.
    pub fn metamethod(&mut self, vm: &mut Vm, table: Table, event: Event) -> Option<Value> {
        self.guarded_field(vm, table.metatable_or_none(), vm.language.key(event))
    }

    /// An assumption that covers a lookup of one key in one table, since whatever watches a key also
    /// watches its table's role. Else each mention of a global would take memory when it first runs.
    fn existing(&self) -> Option<Gc<Assumption>> {
        let &(table, key) = self.0.iter().find(|watched| watched.1.is_some())?;
        let is_alone = self.0.iter().all(|&watched| watched == (table, key) || watched == (table, None));
        table.shape().watcher(key).filter(|_| is_alone)
    }

    /// Gives the entry the assumption that all of this stays as it is.
    pub fn seal(self, vm: &mut Vm, entry: Entry) -> Entry {
        if let assumption @ Some(_) = self.existing() {
            return Entry { assumption, ..entry };
        }
        let assumption = (!self.0.is_empty()).then(|| vm.heap.allocate(Assumption::default()));
        for ((table, key), assumption) in self.0.into_iter().zip(assumption.into_iter().cycle()) {
            table.shape().watch(&mut vm.heap, key, assumption);
        }
        Entry { assumption, ..entry }
    }
}

/// Follows `__index` for a new entry. The entry's guards cover the receiver, and for a table its
/// metatable's shape. Every table beyond is a constant, and is watched.
struct Inheritance<'a> {
    vm: &'a mut Vm,
    watch: &'a mut Watch,
    key: Gc<Str>,
    /// Where the key was found, if its value there is no constant.
    varying_slot: Option<u32>,
}

/// No entry could stand for the lookup.
struct Uncacheable;

impl Reader for Inheritance<'_> {
    type Refusal = Uncacheable;

    fn get(&mut self, table: Table, links: usize) -> Result<Value, Uncacheable> {
        let value = table.field(self.key);
        if links == 0 {
            return Ok(value);
        }
        if links > MAX_DEPTH {
            return Err(Uncacheable);
        }
        match self.watch.own_field(self.vm, table, self.key).ok_or(Uncacheable)? {
            Field::Stable(_) => {}
            Field::Varying(_) if value.is_nil() => return Err(Uncacheable),
            Field::Varying(slot) => self.varying_slot = Some(slot),
        }
        Ok(value)
    }

    fn handler(&mut self, object: Value, links: usize) -> Result<Value, Uncacheable> {
        let handler = match (Table::of(object), links) {
            (Some(receiver), 0) => self.watch.metamethod(self.vm, receiver, Event::Index),
            (None, 1..) => None,
            _ => match self.vm.language.metatable(object) {
                Some(metatable) => {
                    self.watch.stable_field(self.vm, metatable, self.vm.language.key(Event::Index))
                }
                None => Some(Value::NIL),
            },
        };
        handler.ok_or(Uncacheable)
    }
}

/// What reading a key does for a string, or for a table that lacks it: an entry's action and value.
fn inherit(vm: &mut Vm, watch: &mut Watch, receiver: Value, key: Gc<Str>) -> Option<(Action, Value)> {
    let mut reader = Inheritance { vm, watch, key, varying_slot: None };
    let reach = chain::follow_with(&mut reader, receiver).ok()?;
    match (reach, reader.varying_slot) {
        (Reach::Table(holder, _), Some(slot)) => Some((Action::Inherited(slot), holder.into())),
        (Reach::Table(_, value), None) => Some((Action::Constant, value)),
        (Reach::Handler(handler, owner), _) if owner == receiver => Some((Action::Handler, handler)),
        _ => None,
    }
}

/// A table whose field is a function that was made only once is a module, a class or a singleton.
fn is_namespace(value: Value) -> bool {
    value.get().is_some_and(|function: Function| !function.target.has_many_closures())
}

/// The entry for reading `receiver.key`. `is_first`: the node has met no other receiver.
pub fn for_get(vm: &mut Vm, receiver: Value, key: Gc<Str>, is_first: bool) -> Option<Entry> {
    // A lookup gives the tables on its way shapes of their own. One that it had passed already,
    // such as a metatable that is also the class, must then be watched, so it is done twice.
    look_up(vm, receiver, key, is_first)?;
    let (watch, entry) = look_up(vm, receiver, key, is_first)?;
    Some(watch.seal(vm, entry))
}

fn look_up(vm: &mut Vm, receiver: Value, key: Gc<Str>, is_first: bool) -> Option<(Watch, Entry)> {
    let mut watch = Watch::default();
    let Some(table) = Table::of(receiver) else {
        // Of the other types, only strings and userdata have methods worth caching.
        let metatable = vm.language.metatable(receiver)?;
        let is_userdata = receiver.tag() == USERDATA;
        if !is_userdata {
            receiver.get::<Str>()?;
        }
        let (Action::Constant, value) = inherit(vm, &mut watch, receiver, key)? else { return None };
        let action = if is_userdata { Action::UserdataMethod } else { Action::StringMethod };
        let metatable_shape = is_userdata.then(|| metatable.shape());
        return Some((watch, Entry { value, metatable_shape, ..Entry::new(action) }));
    };
    let present = table.field(key);
    if is_first && is_namespace(present) && !table.is_weak() {
        table.take_own_shape(&mut vm.heap, &vm.language.tables);
    }
    if table.is_dictionary(&vm.language.tables) {
        return None;
    }
    let mut slot = table.shape().slot_of(key);
    let mut entry = Entry::new(slot.map_or(Action::Constant, Action::Slot));
    if table.shape().is_own()
        && let Field::Stable(value) = watch.own_field(vm, table, key)?
    {
        slot = None;
        entry = Entry { value, ..Entry::new(Action::Constant) };
    }
    if present.is_nil() {
        (entry.action, entry.value) = inherit(vm, &mut watch, receiver, key)?;
        if slot.is_some() && entry.value.is_nil() {
            entry.action = Action::SlotOrNil;
        }
        entry.metatable_shape = Some(table.metatable_or_none().shape());
    }
    Some((watch, Entry { shape: Some(table.shape()), slot, ..entry }))
}

/// The entry for `table.key = value`, worked out before the store.
pub fn for_set(vm: &mut Vm, table: Table, key: Gc<Str>, value: Value) -> Option<Entry> {
    let mut watch = Watch::default();
    let mut entry = Entry::new(table.shape().slot_of(key).map_or(Action::Constant, Action::Slot));
    if table.field(key).is_nil() {
        let handler = watch.metamethod(vm, table, Event::NewIndex)?;
        entry = Entry::on_metatable(table, Action::SlotOrNil);
        if !handler.is_nil() {
            let function: Function = handler.get()?;
            entry.action = Action::Handler;
            entry.value = function.into();
        }
    }
    let shape = table.shape();
    let slot = shape.slot_of(key);
    if table.is_dictionary(&vm.language.tables)
        || key == vm.language.key(Event::Mode)
        || key == vm.language.key(Event::Equal)
    {
        return None;
    }
    if shape.is_own() {
        watch.role(table);
    }
    match slot {
        _ if entry.action == Action::Handler && shape.is_own() => {
            watch.own_field(vm, table, key)?;
        }
        _ if entry.action == Action::Handler => {}
        Some(slot) if shape.varies(slot) => {}
        None if value.is_nil() && !shape.is_own() => entry.action = Action::Constant,
        None if !shape.is_own() && shape.slot_count() < MAX_SHARED_KEYS => {
            let next = table.successor(&mut vm.heap, key, value)?;
            entry.action = Action::Add { may_grow: table.slot_capacity() <= shape.slot_count() as usize };
            entry.value = next.constant(shape.slot_count()).unwrap_or(Value::MISSING);
            return Some(watch.seal(
                vm,
                Entry { shape: Some(shape), slot: Some(shape.slot_count()), next_shape: Some(next), ..entry },
            ));
        }
        _ => return None,
    }
    Some(watch.seal(vm, Entry { shape: Some(shape), slot, ..entry }))
}
