//! From the tree to prototypes, one function at a time and inner ones first.
//!
//! Recursion follows only the nesting that the parser limits. As there, `#[inline(never)]` keeps
//! the frames on the recursive paths small.

mod assignments;
mod builder;
mod calls;
mod conditions;
mod data;
mod expressions;
mod loops;
mod operands;
mod statements;
mod tables;
mod varargs;

use std::rc::Rc;

use rustc_hash::FxHashSet;

use self::builder::{Builder, Emitted, OutOfRoom, Target};
use super::ast::{Ast, Block, Declaration, ExpressionId, Function, FunctionId, List, Literal, Statement};
use super::excerpt::Form;
use super::meter::{Exhausted, Meter};
use super::prototype::{Chunk, Constant, Keys, MAX_SHORT_STRING, Prototype, StringId, Unaligned, Upvalue};
use super::symbols::{Symbol, Symbols};
use crate::host::stack::Descent;
use crate::lua::dialect::{Change, Dialect};

/// What an instruction's node will take, with its note.
const BYTES_PER_NODE: usize = 48;
/// What a function's call target will take, without its nodes.
const BYTES_PER_TARGET: usize = 512;

/// Lua 5.5's instruction for methods reaches only this many of a function's constants.
const MAX_EARLY_STRINGS: usize = 256;

/// What has been generated so far. The parser hands over each part of the tree that is complete.
#[derive(Default)]
pub struct Output {
    pub dialect: Dialect,
    pub is_stripped: bool,
    pub burns_fuel: bool,
    strings: Vec<Rc<[u8]>>,
    names_field: Vec<bool>,
    /// By symbol.
    string_ids: Vec<Option<StringId>>,
    /// By symbol: its index among the names of the latest function that has named an operand so.
    name_indices: Vec<u32>,
    assigned: Vec<bool>,
    /// By `FunctionId`.
    prototypes: Vec<Rc<Prototype>>,
    /// By `LabelId`.
    labels: Vec<Option<Target>>,
    /// The unfinished links of the chains being evaluated, outermost first.
    links: Vec<ExpressionId>,
    /// The leading statements of the main function, if it is too long to wait for its end.
    main: Option<Box<Builder>>,
    /// An empty builder, whose lists have room.
    spare: Option<Box<Builder>>,
    /// Each distinct list of a constructor's keys.
    key_lists: FxHashSet<Keys>,
    /// Where such a list is collected.
    keys: Vec<StringId>,
}

/// A part of the tree whose variables and jumps are all resolved.
pub enum Part<'a> {
    /// The next statements of the main function's outermost block.
    MainStatements(List<Statement>),
    /// Of a main function, the body is what has not been handed over.
    Function(&'a Function),
}

/// Why a part was refused.
pub enum Failure {
    /// At this offset in the source.
    TooManySlots(u32),
    Exhausted,
    /// The host's stack is too small.
    TooDeep,
}

impl Output {
    #[inline(never)]
    pub fn add(
        &mut self,
        part: Part,
        ast: &Ast,
        symbols: &Symbols,
        meter: &mut Meter,
    ) -> Result<(), Failure> {
        self.string_ids.resize(symbols.count(), None);
        self.name_indices.resize(symbols.count(), 0);
        self.assigned.resize(ast.resolution.captured as usize, false);
        self.labels.resize(ast.resolution.label_levels.len(), None);
        let is_main = !matches!(part, Part::Function(function) if function.origin.form != Form::Main);
        let begun = self.main.take_if(|_| is_main);
        let mut code = begun.or_else(|| self.spare.take()).unwrap_or_default();
        code.burns_fuel = self.burns_fuel;
        let is_function = matches!(part, Part::Function(_));
        let metered_bytes = bytes_with_nodes(&code.prototype);
        let mut generator = Generator {
            ast,
            symbols,
            out: self,
            code: &mut code,
            is_main,
            breaks: Vec::new(),
            vararg_table: None,
            early_strings: Vec::new(),
            offset: 0,
            meter,
            metered_bytes,
            descent: Descent::default(),
            is_too_deep: false,
        };
        generator.part(part).map_err(|OutOfRoom| generator.failure())?;
        if is_function {
            self.spare = Some(code);
        } else {
            self.main = Some(code);
        }
        Ok(())
    }

    /// The function that was added last.
    pub fn latest_function(&self) -> FunctionId {
        self.prototypes.len() as FunctionId - 1
    }

    pub fn name_function(&mut self, function: FunctionId, name: &[u8]) {
        let prototype = Rc::get_mut(&mut self.prototypes[function as usize]);
        let prototype = prototype.expect("a function is named before its statement is generated");
        prototype.name = Some(String::from_utf8_lossy(name).into());
        prototype.bytes += name.len();
    }

    /// Leaves the output empty.
    pub fn finish(&mut self) -> Chunk {
        let main = self.prototypes.pop().expect("the main function comes last");
        self.prototypes.clear();
        self.string_ids.clear();
        self.name_indices.clear();
        self.labels.clear();
        self.key_lists.clear();
        Chunk {
            main,
            strings: std::mem::take(&mut self.strings),
            names_field: std::mem::take(&mut self.names_field),
            assigned: std::mem::take(&mut self.assigned),
        }
    }
}

/// What an unfinished prototype takes, with the nodes to come.
fn bytes_with_nodes(prototype: &Prototype) -> usize {
    prototype.list_bytes() + prototype.instructions.len() * BYTES_PER_NODE
}

struct Generator<'a, 'm> {
    ast: &'a Ast,
    symbols: &'a Symbols,
    out: &'a mut Output,
    code: &'a mut Builder,
    is_main: bool,
    /// Where `break` goes, for each enclosing loop.
    breaks: Vec<Exit>,
    /// The variable that holds the further arguments, if they have a real table.
    vararg_table: Option<Declaration>,
    /// The function's first distinct strings, where messages depend on that.
    early_strings: Vec<Symbol>,
    /// Where in the source to report running out of slots.
    offset: u32,
    meter: &'a mut Meter<'m>,
    /// What the meter has been told of the function in `code`.
    metered_bytes: usize,
    descent: Descent,
    is_too_deep: bool,
}

/// A target of `break` or `goto`, and how many slots the locals take there.
#[derive(Clone, Copy)]
struct Exit {
    target: Target,
    level: u8,
}

impl Generator<'_, '_> {
    fn part(&mut self, part: Part) -> Emitted {
        match part {
            Part::MainStatements(statements) => {
                self.statements(Block { statements, last_line: 0 })?;
                self.report_so_far()?;
            }
            Part::Function(function) => {
                let prototype = self.function(function)?;
                self.out.prototypes.push(Rc::new(prototype));
            }
        }
        Ok(())
    }

    fn function(&mut self, function: &Function) -> Emitted<Prototype> {
        self.code.reserve(function.parameters.count)?;
        self.start_locals(function.parameters);
        if let Some(variable) = function.vararg_table {
            self.start_vararg_table(variable)?;
        }
        let burn = self.code.burn_on_entry();
        self.statements(function.body)?;
        self.return_values(&[], function.body.last_line)?;
        if let Some(burn) = burn {
            self.code.settle_burn(burn);
        }

        let upvalues = function.upvalues.iter().map(|&(declaration, source)| {
            let variable = self.ast.variable(declaration);
            let name = if variable.name == Symbol::ENV {
                "_ENV".into()
            } else {
                self.symbols.name(variable.name).into()
            };
            Upvalue { name, source, variable: variable.captured.expect("an upvalue is captured") }
        });
        let mut prototype = Prototype {
            first_line: function.first_line,
            last_line: function.last_line,
            parameters: function.parameters.count,
            is_vararg: function.is_vararg,
            has_vararg_table: self.vararg_table.is_some(),
            dialect: self.out.dialect,
            upvalues: upvalues.collect(),
            origin: function.origin.clone(),
            is_stripped: self.out.is_stripped,
            ..self.code.finish()
        };
        prototype.bytes = prototype.measure();
        self.report(prototype.bytes + prototype.instructions.len() * BYTES_PER_NODE + BYTES_PER_TARGET)?;
        Ok(prototype)
    }

    /// Why it has run out of room.
    fn failure(&self) -> Failure {
        if self.is_too_deep {
            Failure::TooDeep
        } else if self.meter.has_refused() {
            Failure::Exhausted
        } else {
            Failure::TooManySlots(self.offset)
        }
    }

    /// Every cycle of calls passes through here.
    #[inline(always)]
    fn nested<T>(&mut self, emit: impl FnOnce(&mut Self) -> Emitted<T>) -> Emitted<T> {
        if !self.descent.descend() {
            self.is_too_deep = true;
            return Err(OutOfRoom);
        }
        let emitted = emit(self);
        self.descent.ascend();
        emitted
    }

    #[inline]
    fn step(&mut self) -> Emitted {
        if self.meter.count_step() { self.report_so_far() } else { Ok(()) }
    }

    #[cold]
    #[inline(never)]
    fn report_so_far(&mut self) -> Emitted {
        self.report(bytes_with_nodes(&self.code.prototype))
    }

    /// Tells the meter what the current function takes by now.
    fn report(&mut self, bytes: usize) -> Emitted {
        let before = std::mem::replace(&mut self.metered_bytes, bytes);
        self.meter.step(bytes.saturating_sub(before)).map_err(|Exhausted| OutOfRoom)
    }

    fn string(&mut self, symbol: Symbol) -> StringId {
        if self.out.dialect.has(Change::NewWording)
            && self.early_strings.len() < MAX_EARLY_STRINGS
            && !self.is_early(symbol)
        {
            self.early_strings.push(symbol);
        }
        *self.out.string_ids[symbol.index()].get_or_insert_with(|| {
            self.meter.add(self.symbols[symbol].len());
            self.out.strings.push(self.symbols[symbol].clone());
            self.out.strings.len() as StringId - 1
        })
    }

    /// As `string`, for the `x` of `t.x` or `t:x()`.
    fn field_name(&mut self, symbol: Symbol) -> StringId {
        let id = self.string(symbol);
        self.out.names_field.resize(self.out.strings.len(), false);
        self.out.names_field[id as usize] = true;
        id
    }

    fn is_early(&self, symbol: Symbol) -> bool {
        self.early_strings.contains(&symbol)
    }

    fn is_short(&self, symbol: Symbol) -> bool {
        self.symbols[symbol].len() <= MAX_SHORT_STRING
    }

    fn short_string(&self, id: ExpressionId) -> Option<Symbol> {
        match self.ast.literal(id) {
            Some(Literal::String(symbol)) if self.is_short(symbol) => Some(symbol),
            _ => None,
        }
    }

    fn constant(&mut self, literal: Literal) -> Constant {
        match literal {
            Literal::Nil => Constant::Nil,
            Literal::Bool(value) => Constant::Bool(value),
            Literal::Int(value) => Constant::Int(Unaligned(value)),
            Literal::Float(value) => Constant::Float(Unaligned(value)),
            Literal::String(symbol) => Constant::String(self.string(symbol)),
        }
    }
}
