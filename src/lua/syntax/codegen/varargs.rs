//! `...`, and the table that `...name` stands for.
//!
//! If the name is only ever indexed for reading, there is no table, and those reads go to the arguments themselves.
//! Otherwise the table is made when the function starts, and `...` unpacks it.

use super::Generator;
use super::builder::{Emitted, NEXT_LINE};
use super::operands::Deferred;
use crate::lua::syntax::ast::{Attribute, Declaration, Declarations, ExpressionId, Kind, Literal};
use crate::lua::syntax::prototype::{Count, Instruction, Keys, Register};
use crate::lua::syntax::symbols::Symbol;

impl Generator<'_, '_> {
    /// Fills the slot after the parameters.
    #[inline(never)]
    pub(super) fn start_vararg_table(&mut self, variable: Declaration) -> Emitted {
        if self.ast.variable(variable).attribute == (Attribute::Varargs { is_table: true }) {
            self.pack_varargs()?;
            self.vararg_table = Some(variable);
        } else {
            self.push_exactly(&[], 1, NEXT_LINE)?;
        }
        self.start_locals(Declarations { first: variable, count: 1 });
        Ok(())
    }

    fn pack_varargs(&mut self) -> Emitted {
        let table = self.code.top();
        let value = table + 1;
        self.code.emit(Instruction::NewTable { result: table, items: 0, keys: Keys::default() }, NEXT_LINE);
        self.code.hold(1)?;
        self.code.emit(Instruction::Varargs { first: value, count: Count::Open }, NEXT_LINE);
        self.code.hold(0)?;
        self.code.consume(Instruction::InitItems { table, stored: 0, count: Count::Open }, NEXT_LINE, value);
        let name = self.constant(Literal::String(Symbol::COUNT));
        self.code.emit(Instruction::Load { result: value, value: name }, NEXT_LINE);
        self.code.hold(1)?;
        self.code.consume(Instruction::GetVararg { result: value, key: value }, NEXT_LINE, value);
        self.code.hold(1)?;
        let key = self.string(Symbol::COUNT);
        self.code.consume(Instruction::SetField { table, key, value }, NEXT_LINE, value);
        Ok(())
    }

    /// Evaluates `...` from the first free slot up, and holds no result.
    pub(super) fn varargs(&mut self, count: Count, line: u32) -> Emitted {
        let first = self.code.top();
        let Some(table) = self.vararg_table.map(|variable| self.ast.variable(variable)) else {
            self.code.emit(Instruction::Varargs { first, count }, line);
            return Ok(());
        };
        let load = match table.captured {
            Some(_) => Instruction::GetCell { result: first, cell: table.slot },
            None => Instruction::Move { result: first, source: table.slot },
        };
        self.code.emit(load, line);
        self.code.hold(1)?;
        self.code.ensure(1)?;
        self.code.consume(Instruction::UnpackVarargs { first, count }, line, first);
        Ok(())
    }

    /// Whether the expression names further arguments that have no table.
    pub(super) fn is_bare_varargs(&self, id: ExpressionId) -> bool {
        matches!(self.ast[id].kind, Kind::Local(variable)
            if self.ast.variable(variable).attribute == Attribute::Varargs { is_table: false })
    }

    pub(super) fn get_vararg(
        &mut self,
        key: Deferred,
        result: Register,
        base: Register,
        line: u32,
    ) -> Emitted {
        let key = self.slot(key)?;
        self.code.consume(Instruction::GetVararg { result, key }, line, base);
        Ok(())
    }
}
