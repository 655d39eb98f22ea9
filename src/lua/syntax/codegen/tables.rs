//! Table constructors, and reading and writing entries.

use super::Generator;
use super::builder::{Emitted, NEXT_LINE};
use super::operands::{Deferred, Place};
use crate::lua::syntax::ast::{ExpressionId, Field, Literal};
use crate::lua::syntax::prototype::{Count, Instruction, Keys, MAX_TEMPLATE_KEYS, Register, StringId};

/// How many list items wait in slots before they are stored. It is Lua's number, because the
/// order against keyed entries shows in `{[1] = 'a', 'b'}`.
const ITEM_BATCH: u8 = 50;

/// Which form of instruction reaches an entry.
enum Access {
    UpvalueField(u8, StringId),
    Field(Register, StringId),
    Item(Register, i64),
    Index(Register, Register),
}

impl Access {
    fn table(&self) -> Option<Register> {
        match *self {
            Access::UpvalueField(..) => None,
            Access::Field(table, _) | Access::Item(table, _) | Access::Index(table, _) => Some(table),
        }
    }
}

impl Generator<'_, '_> {
    fn access(&mut self, table: Deferred, key: Deferred) -> Emitted<Access> {
        let field = self.short_string(key.expression).map(|symbol| self.field_name(symbol));
        Ok(match (table.place, field, self.ast.literal(key.expression)) {
            (Place::Upvalue(upvalue), Some(field), _) => Access::UpvalueField(upvalue, field),
            (_, Some(field), _) => Access::Field(self.slot(table)?, field),
            (_, _, Some(Literal::Int(index))) => Access::Item(self.slot(table)?, index),
            _ => Access::Index(self.slot(table)?, self.slot(key)?),
        })
    }

    #[inline(never)]
    pub(super) fn get_entry(
        &mut self,
        table: Deferred,
        key: Deferred,
        result: Register,
        base: Register,
        line: u32,
    ) -> Emitted {
        let access = self.access(table, key)?;
        if let Some(slot) = access.table() {
            self.describe(slot, table.expression);
        }
        let instruction = match access {
            Access::UpvalueField(upvalue, key) => Instruction::GetUpvalueField { result, upvalue, key },
            Access::Field(table, key) => Instruction::GetField { result, table, key },
            Access::Item(table, index) => Instruction::GetItem { result, table, index },
            Access::Index(table, key) => Instruction::GetIndex { result, table, key },
        };
        self.code.consume(instruction, line, base);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn set_entry(
        &mut self,
        table: Deferred,
        key: Deferred,
        value: Deferred,
        base: Register,
        line: u32,
    ) -> Emitted {
        let access = self.access(table, key)?;
        let value = self.slot(value)?;
        // In a multiple assignment, these lie beneath the values of other targets.
        if let Some(slot) = access.table() {
            self.describe(slot, table.expression);
            self.code.claim(slot);
        }
        if let Access::Index(_, key) = access {
            self.code.claim(key);
        }
        self.code.consume(store(access, value), line, base);
        Ok(())
    }

    /// Builds a table in the first free slot.
    #[inline(never)]
    pub(super) fn table(&mut self, fields: &[Field], first_line: u32, last_line: u32) -> Emitted {
        let open_item =
            fields.last().filter(|field| field.key.is_none() && self.ast.is_multiple(field.value));
        let fields = &fields[..fields.len() - usize::from(open_item.is_some())];
        let creation = self.code.here();
        let table = self.code.top();
        let laid_out = self.new_table(fields, first_line)?;
        let mut stored = 0;
        let mut index = 0;
        while let Some(field) = fields.get(index) {
            if let Some(key) = field.key {
                let position = if index < laid_out { self.key_position(creation, key) } else { None };
                self.keyed_field(table, position, key, field.value)?;
                index += 1;
                continue;
            }
            let room = ITEM_BATCH - (self.code.top() - table - 1);
            let pushed = self.push_items(&fields[index..fields.len().min(index + usize::from(room))])?;
            index += usize::from(pushed);
            if pushed == room {
                let line = self.ast[fields[index - 1].value].line;
                self.store_items(table, stored, Count::Fixed(ITEM_BATCH), line);
                stored += u32::from(ITEM_BATCH);
            }
        }
        let waiting = self.code.top() - table - 1;
        if let Some(item) = open_item {
            self.push_multiple(item.value, Count::Open)?;
            self.store_items(table, stored, Count::Open, last_line);
        } else if waiting > 0 {
            self.store_items(table, stored, Count::Fixed(waiting), last_line);
        } else if fields.iter().any(|field| self.may_have_index(field)) {
            // Storing the items also settles which border `#` gives.
            self.store_items(table, stored, Count::Fixed(0), NEXT_LINE);
        }
        self.code.hand_over(table);
        Ok(())
    }

    /// Pushes the first of these fields, which is a list item, and any that come with it as data. Says how many.
    fn push_items(&mut self, fields: &[Field]) -> Emitted<u8> {
        let count = if self.takes_data() { self.load_data(fields) } else { 0 };
        if count == 0 {
            self.push(fields[0].value)?;
            return Ok(1);
        }
        self.code.hold(count)?;
        self.step()?;
        Ok(count)
    }

    /// Whether the field has a key of its own that may be an integer.
    fn may_have_index(&self, field: &Field) -> bool {
        field.key.is_some_and(|key| !matches!(self.ast.literal(key), Some(Literal::String(_))))
    }

    /// Emits the `NewTable`, and returns how many leading fields have their keys laid out.
    #[inline(never)]
    fn new_table(&mut self, fields: &[Field], line: u32) -> Emitted<usize> {
        let (keys, laid_out) = self.template_keys(fields);
        let items = fields.iter().filter(|field| field.key.is_none()).count() as u32;
        self.code.emit(Instruction::NewTable { result: self.code.top(), items, keys }, line);
        self.code.hold(1)?;
        Ok(laid_out)
    }

    /// The keys that a constructor lays out, and how many of its leading fields they cover. A shape may fix the value
    /// of a metamethod's key, so the layout ends at any name that looks like one.
    pub(super) fn template_keys(&mut self, fields: &[Field]) -> (Keys, usize) {
        let mut keys = std::mem::take(&mut self.out.keys);
        keys.clear();
        let first_other = fields.iter().position(|field| {
            let Some(key) = field.key else { return false };
            let name = self.short_string(key).filter(|&name| !self.symbols[name].starts_with(b"__"));
            let Some(name) = name.filter(|_| keys.len() < MAX_TEMPLATE_KEYS) else { return true };
            let key = self.string(name);
            if !keys.contains(&key) {
                keys.push(key);
            }
            false
        });
        let shared = self.share_keys(&keys);
        self.out.keys = keys;
        (shared, first_other.unwrap_or(fields.len()))
    }

    /// A data file has a few kinds of records, and many of each.
    fn share_keys(&mut self, keys: &Vec<StringId>) -> Keys {
        if let Some(shared) = self.out.key_lists.get(keys) {
            return shared.clone();
        }
        let shared = Keys::new(keys.clone());
        self.out.key_lists.insert(shared.clone());
        shared
    }

    /// Where the `NewTable` at `creation` has laid out the key.
    fn key_position(&self, creation: u32, key: ExpressionId) -> Option<u8> {
        let key = self.out.string_ids[self.short_string(key)?.index()]?;
        let Instruction::NewTable { keys, .. } = self.code.prototype.instructions.at(creation) else {
            return None;
        };
        keys.iter().position(|&known| known == key).map(|position| position as u8)
    }

    #[inline(never)]
    fn keyed_field(
        &mut self,
        table: Register,
        position: Option<u8>,
        key: ExpressionId,
        value: ExpressionId,
    ) -> Emitted {
        let base = self.code.top();
        let line = self.ast[value].line;
        let key = self.defer(key)?;
        let value = self.defer(value)?;
        let instruction = match position {
            Some(position) => Instruction::InitField { table, position, value: self.slot(value)? },
            None => {
                store(self.access(Deferred { place: Place::Slot(table), ..key }, key)?, self.slot(value)?)
            }
        };
        self.code.consume(instruction, line, base);
        Ok(())
    }

    #[inline(never)]
    fn store_items(&mut self, table: Register, stored: u32, count: Count, line: u32) {
        self.code.consume(Instruction::InitItems { table, stored, count }, line, table + 1);
    }
}

fn store(access: Access, value: Register) -> Instruction {
    match access {
        Access::UpvalueField(upvalue, key) => Instruction::SetUpvalueField { upvalue, key, value },
        Access::Field(table, key) => Instruction::SetField { table, key, value },
        Access::Item(table, index) => Instruction::SetItem { table, index, value },
        Access::Index(table, key) => Instruction::SetIndex { table, key, value },
    }
}
