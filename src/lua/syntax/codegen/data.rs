//! Data files. In a long main function, the constants of one line are loaded by one instruction,
//! tables of constants included. Each would otherwise take a node or two, for code that runs once.
//!
//! An instruction never spans lines, so a line hook sees what it would in Lua.

use super::Generator;
use crate::lua::syntax::ast::{ExpressionId, Field, Kind};
use crate::lua::syntax::prototype::{Datum, Instruction, Label, Register};

/// A shorter function gains nothing to speak of, and may be called until it is compiled.
const MIN_INSTRUCTIONS: Label = 1024;
/// These bound one table's work and recursion.
const MAX_DATA_PER_TABLE: usize = 48;
const MAX_DEPTH: u32 = 4;
/// From here up, Lua might run out of registers for such a table.
const MAX_TOP: Register = 128;

/// What all parts of one value must keep to.
#[derive(Clone, Copy)]
struct Bounds {
    line: u32,
    /// How long the function's data may get.
    end: usize,
    depth: u32,
}

impl Generator<'_, '_> {
    /// Loads the leading fields that are list items of data on one line, from the first free slot up. Says how many.
    #[inline(never)]
    pub(super) fn load_data(&mut self, fields: &[Field]) -> u8 {
        let Some(line) = self.data_line(fields[0].value) else { return 0 };
        let at = self.code.prototype.data.len() as u32;
        let loaded =
            fields.iter().take_while(|field| field.key.is_none() && self.add_whole(field.value, line));
        let count = loaded.count() as u8;
        if count > 0 {
            self.code.emit(Instruction::LoadData { first: self.code.top(), count, at }, line);
        }
        count
    }

    /// Whether this is a place for data: late in a main function, and in no loop.
    pub(super) fn takes_data(&self) -> bool {
        self.is_main
            && self.code.here() >= MIN_INSTRUCTIONS
            && self.breaks.is_empty()
            && self.code.top() < MAX_TOP
    }

    /// The line of an instruction that starts with this value.
    fn data_line(&self, first: ExpressionId) -> Option<u32> {
        let Kind::Table { fields, first_line, last_line } = self.ast[first].kind else {
            return Some(self.ast[first].line);
        };
        // Lua makes a table on the line of the token before its brace, which a hook has mostly seen already.
        let starts_unseen = !self.ast.fields[fields].is_empty() && self.code.is_on_line(first_line);
        (first_line == last_line || starts_unseen).then_some(last_line)
    }

    /// Adds all of a value's data, or none.
    fn add_whole(&mut self, value: ExpressionId, line: u32) -> bool {
        let start = self.code.prototype.data.len();
        let added = self.add_data(value, Bounds { line, end: start + MAX_DATA_PER_TABLE, depth: 0 });
        if added.is_none() {
            self.code.prototype.data.truncate(start);
        }
        added.is_some()
    }

    fn add_data(&mut self, value: ExpressionId, bounds: Bounds) -> Option<()> {
        let (datum, fields) = match self.ast[value].kind {
            Kind::Literal(literal) if self.ast[value].line == bounds.line => {
                (Datum::Constant(self.constant(literal)), &[][..])
            }
            Kind::Table { fields, last_line, .. } if last_line == bounds.line && bounds.depth < MAX_DEPTH => {
                let fields = &self.ast.fields[fields];
                if self.code.prototype.data.len() + fields.len() >= bounds.end {
                    return None;
                }
                (self.table_datum(fields)?, fields)
            }
            _ => return None,
        };
        self.code.prototype.data.push(datum);
        let inner = Bounds { depth: bounds.depth + 1, ..bounds };
        fields.iter().try_for_each(|field| self.add_inner_data(field.value, inner))
    }

    /// Unlike the outermost table, an inner one must also start on the line.
    fn add_inner_data(&mut self, value: ExpressionId, bounds: Bounds) -> Option<()> {
        if matches!(self.ast[value].kind, Kind::Table { first_line, .. } if first_line != bounds.line) {
            return None;
        }
        self.add_data(value, bounds)
    }

    /// A table must be a plain list, or a record whose keys are all distinct and laid out.
    fn table_datum(&mut self, fields: &[Field]) -> Option<Datum> {
        if fields.iter().all(|field| field.key.is_none()) {
            return Some(Datum::List(fields.len() as u8));
        }
        let (keys, _) = self.template_keys(fields);
        (keys.len() == fields.len()).then_some(Datum::Record(keys))
    }
}
