//! From the tree to prototypes, one function at a time and inner ones first.
//!
//! Recursion follows only the nesting that the parser limits. As there, `#[inline(never)]` keeps
//! the frames on the recursive paths small.

mod assignments;
mod builder;
mod calls;
mod conditions;
mod expressions;
mod loops;
mod operands;
mod statements;
mod tables;

use std::rc::Rc;

use self::builder::{Builder, Emitted, OutOfRoom, Target};
use super::ast::{Ast, ExpressionId, Function, Literal};
use super::meter::{Exhausted, Meter};
use super::prototype::{Chunk, Constant, MAX_SHORT_STRING, Prototype, StringId, Upvalue};
use super::symbols::{Symbol, Symbols};

/// What an instruction's node will take, with its note.
const BYTES_PER_NODE: usize = 48;
/// What a function's call target will take, without its nodes.
const BYTES_PER_TARGET: usize = 512;

/// Fails with an offset in the source if a function needs too many slots, and with none if the meter refuses.
pub fn generate<'a>(
    ast: &'a Ast,
    symbols: &'a Symbols,
    is_stripped: bool,
    meter: Meter<'a>,
) -> Result<Chunk, Option<u32>> {
    let mut generator = Generator {
        ast,
        symbols,
        strings: Vec::new(),
        string_ids: vec![None; symbols.count()],
        assigned: vec![false; ast.resolution.captured as usize],
        prototypes: Vec::with_capacity(ast.functions.len()),
        labels: vec![None; ast.resolution.label_levels.len()],
        code: Builder::default(),
        breaks: Vec::new(),
        links: Vec::new(),
        offset: 0,
        meter,
        metered_bytes: 0,
    };
    for function in &ast.functions {
        let prototype = generator
            .function(function)
            .map_err(|OutOfRoom| (!generator.meter.has_refused()).then_some(generator.offset))?;
        generator.prototypes.push(Rc::new(Prototype { is_stripped, ..prototype }));
    }
    let main = generator.prototypes.pop().expect("the main function comes last");
    Ok(Chunk { main, strings: generator.strings, assigned: generator.assigned })
}

struct Generator<'a> {
    ast: &'a Ast,
    symbols: &'a Symbols,
    strings: Vec<Box<[u8]>>,
    /// By symbol.
    string_ids: Vec<Option<StringId>>,
    assigned: Vec<bool>,
    /// By `FunctionId`.
    prototypes: Vec<Rc<Prototype>>,
    /// By `LabelId`.
    labels: Vec<Option<Target>>,
    code: Builder,
    /// Where `break` goes, for each enclosing loop.
    breaks: Vec<Exit>,
    /// The unfinished links of the chains being evaluated, outermost first.
    links: Vec<ExpressionId>,
    /// Where in the source to report running out of slots.
    offset: u32,
    meter: Meter<'a>,
    /// What the meter has been told of the function in `code`.
    metered_bytes: usize,
}

/// A target of `break` or `goto`, and how many slots the locals take there.
#[derive(Clone, Copy)]
struct Exit {
    target: Target,
    level: u8,
}

impl Generator<'_> {
    fn function(&mut self, function: &Function) -> Emitted<Prototype> {
        self.code.reserve(function.parameters.count)?;
        self.start_locals(function.parameters);
        self.statements(function.body)?;
        self.return_values(&[], function.body.last_line)?;

        let upvalues = function.upvalues.iter().map(|&(declaration, source)| {
            let variable = self.ast.variable(declaration);
            let name = self.symbols.name(variable.name).into();
            Upvalue { name, source, variable: variable.captured.expect("an upvalue is captured") }
        });
        let mut prototype = Prototype {
            name: function.name.map(|name| self.symbols.name(name)),
            first_line: function.first_line,
            last_line: function.last_line,
            parameters: function.parameters.count,
            is_vararg: function.is_vararg,
            upvalues: upvalues.collect(),
            origin: function.origin.clone(),
            ..std::mem::take(&mut self.code).finish()
        };
        prototype.bytes = prototype.measure();
        self.report(prototype.bytes + prototype.instructions.len() * BYTES_PER_NODE + BYTES_PER_TARGET)?;
        self.metered_bytes = 0;
        Ok(prototype)
    }

    /// Counts a step, and what has been emitted since the last.
    #[inline(never)]
    fn step(&mut self) -> Emitted {
        let prototype = &self.code.prototype;
        self.report(prototype.list_bytes() + prototype.instructions.len() * BYTES_PER_NODE)
    }

    /// Tells the meter what the current function takes by now.
    fn report(&mut self, bytes: usize) -> Emitted {
        let before = std::mem::replace(&mut self.metered_bytes, bytes);
        self.meter.step(bytes.saturating_sub(before)).map_err(|Exhausted| OutOfRoom)
    }

    fn string(&mut self, symbol: Symbol) -> StringId {
        *self.string_ids[symbol.index()].get_or_insert_with(|| {
            self.meter.add(self.symbols[symbol].len());
            self.strings.push(Box::from(&*self.symbols[symbol]));
            self.strings.len() as StringId - 1
        })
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
            Literal::Int(value) => Constant::Int(value),
            Literal::Float(value) => Constant::Float(value),
            Literal::String(symbol) => Constant::String(self.string(symbol)),
        }
    }
}
