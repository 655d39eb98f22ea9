//! What a table keeps alive, and what a weak one forgets.

use std::cell::Cell;

use super::hash::{Entry, HashPart};
use super::layout::{WEAK_KEYS, WEAK_VALUES};
use super::{Table, TableData};
use crate::heap::{Gc, Kind, Object, Str, Survivors, Tag, Tracer, Value};
use crate::lua::object::TABLE;

/// The flags of a table with this `__mode`.
pub(super) fn mode_flags(mode: Value) -> u8 {
    let mode = mode.get::<Str>().map_or(&[][..], |mode| mode.bytes());
    let mode = mode.split(|&byte| byte == 0).next().unwrap_or_default();
    (u8::from(mode.contains(&b'k')) * WEAK_KEYS) | (u8::from(mode.contains(&b'v')) * WEAK_VALUES)
}

/// Strings are values, so weak tables keep them.
fn can_vanish(value: Value) -> bool {
    value.tag().is_reference() && !Str::is_in(value)
}

impl Table {
    pub fn is_weak(self) -> bool {
        self.weakness() != 0
    }

    fn weakness(self) -> u8 {
        self.metatable_or_none().0.header().flags() & (WEAK_KEYS | WEAK_VALUES)
    }

    #[inline(always)]
    fn entries<'a>(self) -> &'a [Entry] {
        self.hash_part().map_or(&[], HashPart::entries)
    }

    #[inline(always)]
    fn trace_strong(self, tracer: &mut Tracer) {
        let (slots, items, entries) = (self.slots(), self.items(), self.entries());
        let piece = tracer.piece(self, items.len().max(entries.len()));
        if piece.start == 0 {
            tracer.values(slots);
        }
        let within = |length: usize| piece.start.min(length)..piece.end.min(length);
        tracer.values(&items[within(items.len())]);
        for entry in &entries[within(entries.len())] {
            if entry.value().is_nil() {
                entry.bury();
            }
            tracer.value(entry.key());
            tracer.value(entry.value());
        }
    }

    fn trace_weak(self, tracer: &mut Tracer, weakness: u8) {
        let keeps = |flag, value| weakness & flag == 0 || !can_vanish(value);
        let values = self.slots().iter().chain(self.items()).map(Cell::get);
        values.filter(|&value| keeps(WEAK_VALUES, value)).for_each(|value| tracer.value(value));
        for entry in self.entries() {
            let key = entry.key();
            let value = entry.value();
            if value.is_nil() {
                entry.bury();
                continue;
            }
            // A long key may be huge, so it goes in the same collection as its weak value.
            if let Some(object) =
                value.as_ref().filter(|_| key.tag() == Tag::LONG_STRING && !keeps(WEAK_VALUES, value))
            {
                tracer.ephemeron(object, key);
                continue;
            }
            let value = if keeps(WEAK_VALUES, value) { value } else { Value::NIL };
            match key.as_ref() {
                Some(key_object) if !keeps(WEAK_KEYS, key) => tracer.ephemeron(key_object, value),
                _ => [key, value].into_iter().for_each(|part| tracer.value(part)),
            }
        }
        tracer.revisit(self);
        // Its metatable may lose the mode.
        tracer.retrace_at_end(self);
    }
}

impl Object for TableData {
    const KIND: Kind = Kind::of_language(0);
    const TAG: Tag = TABLE;

    fn trace(this: Gc<Self>, tracer: &mut Tracer) {
        let table = Table(this);
        tracer.object(table.shape());
        tracer.object(table.metatable_or_none());
        table.trace_buffers(tracer);
        match table.weakness() {
            0 => table.trace_strong(tracer),
            weakness => table.trace_weak(tracer, weakness),
        }
    }

    /// Values go before finalizers revive anything, and keys only afterwards.
    fn clear_weak(this: Gc<Self>, survivors: &Survivors) {
        let table = Table(this);
        let weak_values = table.weakness() & WEAK_VALUES != 0;
        if weak_values {
            let loses_constant = |(slot, value): (u32, &Cell<Value>)| {
                !survivors.has_value(value.get()) && !table.shape().varies(slot)
            };
            if (0..).zip(table.slots()).any(loses_constant) {
                survivors.ask_for_repair(this);
            }
            for value in
                table.slots().iter().chain(table.items()).filter(|value| !survivors.has_value(value.get()))
            {
                value.set(Value::NIL);
                survivors.note_change();
            }
            table.trim();
        }
        for entry in table.entries() {
            let lost_value = weak_values && !survivors.has_value(entry.value());
            if survivors.is_final() && !survivors.has_value(entry.key()) {
                entry.bury();
            } else if lost_value {
                entry.set_value(Value::NIL);
            }
        }
    }
}
