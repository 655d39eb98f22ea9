//! Parses source text straight into nodes, in one pass.
//!
//! A frame's slots are a stack, with the locals beneath the pending temporaries. So one number,
//! the stack's top, tells the runtime which slots are live at each node.

use std::rc::Rc;

use trufa::heap::{Gc, Value};
use trufa::node::{Count, NodeSpec, Signature, Slot, TreeSpec};
use trufa::runtime::Target;

use crate::lexer::{self, Token};
use crate::nodes::Op;
use crate::{Definitions, Error, Function, Mini, Vm};

/// Keeps every jump's distance within a node's field.
pub const MAX_SOURCE_BYTES: usize = 4 << 20;
/// The parser recurses, and WebAssembly's stack is shallow.
const MAX_DEPTH: u32 = 100;
/// Well below [`Slot::LIMIT`].
const MAX_SLOTS: usize = 250;
/// Above that of every binary operator.
const UNARY_PRECEDENCE: u8 = 6;

type Parsed<T = ()> = Result<T, Error>;

/// Parses a program into a function without parameters. Call it before any other, as nothing else
/// keeps it alive. Errors and logs give `name` as its file.
pub fn load(vm: &mut Vm, name: &str, text: &str) -> Result<Function, Error> {
    if text.len() > MAX_SOURCE_BYTES {
        return Err(Error::at(&name.into(), 1, "the program is too long"));
    }
    let tokens = lexer::tokens(text);
    let mut parser = Parser { vm, source: name.into(), tokens, at: 0, depth: 0, unit: Unit::default() };
    while !parser.peek().text.is_empty() {
        parser.statement()?;
    }
    let target = parser.finish_function("main", 1, 0)?;
    Ok(vm.new_function(target, &[]))
}

/// The function that is being parsed.
#[derive(Default)]
struct Unit<'a> {
    nodes: TreeSpec<Mini>,
    /// By slot.
    locals: Vec<&'a str>,
    top: usize,
    slots: usize,
    definitions: Vec<(usize, Gc<Target<Mini>>)>,
}

struct Parser<'a> {
    vm: &'a mut Vm,
    source: Rc<str>,
    tokens: Vec<Token<'a>>,
    at: usize,
    depth: u32,
    unit: Unit<'a>,
}

/// A binary operator's precedence and node.
fn binary_operator(text: &str) -> Option<(u8, Op)> {
    Some(match text {
        "||" => (1, Op::JumpIf),
        "&&" => (2, Op::JumpUnless),
        "==" => (3, Op::Equal),
        "!=" => (3, Op::Unequal),
        "<" | ">" => (3, Op::Less),
        "<=" | ">=" => (3, Op::AtMost),
        "+" => (4, Op::Add),
        "-" => (4, Op::Sub),
        "*" => (5, Op::Mul),
        "/" => (5, Op::Div),
        "%" => (5, Op::Rem),
        _ => return None,
    })
}

/// Tokens.
impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.tokens[self.at]
    }

    /// The line of the latest token taken.
    fn line(&self) -> u32 {
        self.tokens[self.at.saturating_sub(1)].line
    }

    fn accept(&mut self, text: &str) -> bool {
        let is_next = self.peek().text == text;
        self.at += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, text: &str) -> Parsed {
        if self.accept(text) { Ok(()) } else { Err(self.expected(&format!("'{text}'"))) }
    }

    fn name(&mut self) -> Parsed<&'a str> {
        let token =
            Some(self.peek()).filter(|token| token.is_name()).ok_or_else(|| self.expected("a name"))?;
        self.at += 1;
        Ok(token.text)
    }

    fn expected(&self, what: &str) -> Error {
        self.error(match self.peek().text {
            "" => format!("expected {what} at the end"),
            text => format!("expected {what}, not '{}'", text.escape_debug()),
        })
    }

    fn error(&self, message: impl Into<String>) -> Error {
        Error::at(&self.source, self.peek().line, message)
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_DEPTH {
            return Err(self.error("nested too deeply"));
        }
        self.depth += 1;
        parse(self).inspect(|_| self.depth -= 1)
    }

    /// Parses items up to a closing parenthesis, and counts them.
    fn list(&mut self, item: fn(&mut Self) -> Parsed) -> Parsed<usize> {
        let mut count = 0;
        while !self.accept(")") {
            if count > 0 && !self.accept(",") {
                return Err(self.expected("',' or ')'"));
            }
            item(self)?;
            count += 1;
        }
        Ok(count)
    }
}

/// Slots and nodes.
impl Parser<'_> {
    fn emit(&mut self, node: NodeSpec<Mini>, line: u32) -> u32 {
        self.unit.nodes.push(node, Slot::new(self.unit.top), line);
        self.unit.nodes.next_index() - 1
    }

    /// Makes this slot the last live one.
    fn occupy(&mut self, index: usize) -> Parsed<Slot> {
        if index >= MAX_SLOTS {
            return Err(self.error("too many variables and arguments"));
        }
        (self.unit.top, self.unit.slots) = (index + 1, self.unit.slots.max(index + 1));
        Ok(Slot::new(index))
    }

    /// Emits a node whose result replaces the temporaries from `base` up.
    fn produce(&mut self, base: usize, node: NodeSpec<Mini>, line: u32) -> Parsed<Slot> {
        self.emit(node.a(Slot::new(base)), line);
        self.occupy(base)
    }

    fn constant(&mut self, value: Value) -> Parsed<Slot> {
        let node = NodeSpec::new(Op::Constant).c(u16::from(value.tag().number())).data(value.bits());
        self.produce(self.unit.top, node, self.line())
    }

    /// Puts a result in the temporary `base`, unless it is there already.
    fn place(&mut self, base: usize, value: Slot) -> Parsed<Slot> {
        if value.index() == base {
            return Ok(value);
        }
        self.produce(base, NodeSpec::new(Op::Move).b(value), self.line())
    }

    /// Points a jump at the next node.
    fn land(&mut self, jump: u32) {
        self.unit.nodes.set_jump(jump, self.unit.nodes.next_index());
    }

    fn local(&self, name: &str) -> Option<Slot> {
        self.unit.locals.iter().rposition(|&local| local == name).map(Slot::new)
    }

    fn finish_function(&mut self, name: &str, line: u32, parameters: usize) -> Parsed<Gc<Target<Mini>>> {
        let nil = self.constant(Value::NIL)?;
        self.emit(NodeSpec::new(Op::Return).b(nil), self.line());
        let Unit { nodes, slots, definitions, .. } = std::mem::take(&mut self.unit);
        let mut signature = Signature::new(name, self.source.clone(), line);
        (signature.parameters, signature.slots) = (parameters, slots);
        Ok(self.vm.new_target(signature, nodes, Definitions(definitions)))
    }
}

/// Statements.
impl Parser<'_> {
    fn block(&mut self) -> Parsed {
        let locals = self.unit.locals.len();
        self.expect("{")?;
        while !self.accept("}") {
            if self.peek().text.is_empty() {
                return Err(self.expected("'}'"));
            }
            self.nested(Self::statement)?;
        }
        self.unit.locals.truncate(locals);
        self.unit.top = locals;
        Ok(())
    }

    fn statement(&mut self) -> Parsed {
        let line = self.peek().line;
        if self.accept("fn") {
            return self.definition(line);
        } else if self.accept("if") {
            return self.conditional();
        } else if self.accept("while") {
            let header = self.unit.nodes.next_index();
            let exit = self.guarded_block()?;
            self.emit(NodeSpec::new(Op::Loop).loops_to(header), line);
            self.land(exit);
            return Ok(());
        } else if self.accept("let") {
            let name = self.name()?;
            self.expect("=")?;
            self.temporary()?;
            self.unit.locals.push(name);
        } else if self.accept("return") {
            let value = if self.peek().text == ";" { self.constant(Value::NIL) } else { self.expression(0) }?;
            self.emit(NodeSpec::new(Op::Return).b(value), line);
        } else if self.peek().is_name() && self.tokens[self.at + 1].text == "=" {
            let name = self.name()?;
            let local = self.local(name).ok_or_else(|| self.error(format!("'{name}' is not a variable")))?;
            self.expect("=")?;
            let value = self.expression(0)?;
            self.emit(NodeSpec::new(Op::Move).a(local).b(value), line);
        } else {
            self.expression(0)?;
        }
        self.unit.top = self.unit.locals.len();
        self.expect(";")
    }

    fn definition(&mut self, line: u32) -> Parsed {
        let (name, outer) = (self.name()?, std::mem::take(&mut self.unit));
        self.expect("(")?;
        let parameters = self.list(|parser| {
            let name = parser.name()?;
            parser.unit.locals.push(name);
            parser.occupy(parser.unit.top).map(drop)
        })?;
        self.block()?;
        let target = self.finish_function(name, line, parameters)?;
        self.unit = outer;
        self.emit(NodeSpec::new(Op::Define).data(self.unit.definitions.len() as u64), line);
        self.unit.definitions.push((crate::global_index(self.vm, name), target));
        Ok(())
    }

    /// Parses a condition and a block. Gives the jump that skips the block.
    fn guarded_block(&mut self) -> Parsed<u32> {
        let condition = self.expression(0)?;
        let skip = self.emit(NodeSpec::new(Op::JumpUnless).b(condition), self.line());
        self.unit.top = self.unit.locals.len();
        self.block().map(|()| skip)
    }

    fn conditional(&mut self) -> Parsed {
        let mut to_end = Vec::new();
        loop {
            let skip = self.guarded_block()?;
            if !self.accept("else") {
                to_end.push(skip);
                break;
            }
            to_end.push(self.emit(NodeSpec::new(Op::Jump), self.line()));
            self.land(skip);
            if !self.accept("if") {
                self.block()?;
                break;
            }
        }
        to_end.into_iter().for_each(|jump| self.land(jump));
        Ok(())
    }
}

/// Expressions. A result is in a local's slot or in a new temporary. No expression assigns to a
/// local, so an operand needs no copy.
impl Parser<'_> {
    fn temporary(&mut self) -> Parsed {
        let (base, value) = (self.unit.top, self.expression(0)?);
        self.place(base, value).map(drop)
    }

    /// Takes only the operators whose precedence is above `floor`.
    fn expression(&mut self, floor: u8) -> Parsed<Slot> {
        let (base, mut left) = (self.unit.top, self.nested(Self::operand)?);
        while let Some((precedence, op)) = binary_operator(self.peek().text).filter(|found| found.0 > floor) {
            let Token { text, line } = self.peek();
            self.at += 1;
            if matches!(op, Op::JumpIf | Op::JumpUnless) {
                left = self.place(base, left)?;
                let skip = self.emit(NodeSpec::new(op).b(left), line);
                self.unit.top = base;
                let right = self.expression(precedence)?;
                self.place(base, right)?;
                self.land(skip);
            } else {
                let right = self.expression(precedence)?;
                let (b, c) = if text.starts_with('>') { (right, left) } else { (left, right) };
                left = self.produce(base, NodeSpec::new(op).b(b).c(c), line)?;
            }
        }
        Ok(left)
    }

    fn operand(&mut self) -> Parsed<Slot> {
        let (base, line) = (self.unit.top, self.peek().line);
        for (symbol, op) in [("-", Op::Negate), ("!", Op::Not)] {
            if self.accept(symbol) {
                let value = self.expression(UNARY_PRECEDENCE)?;
                return self.produce(base, NodeSpec::new(op).b(value), line);
            }
        }
        let mut value = self.primary()?;
        while self.accept("(") {
            let line = self.line();
            self.place(base, value)?;
            let arguments = Count::exactly(self.list(Self::temporary)?);
            value = self.produce(base, NodeSpec::new(Op::Call).b(arguments), line)?;
        }
        Ok(value)
    }

    fn primary(&mut self) -> Parsed<Slot> {
        let token = self.peek();
        if self.accept("(") {
            let value = self.expression(0)?;
            return self.expect(")").map(|()| value);
        }
        if token.is_name() {
            self.at += 1;
            if let Some(local) = self.local(token.text) {
                return Ok(local);
            }
            let index = crate::global_index(self.vm, token.text);
            return self.produce(self.unit.top, NodeSpec::new(Op::Global).data(index as u64), token.line);
        }
        let value = match token.text {
            "nil" => Some(Value::NIL),
            "true" | "false" => Some(Value::bool(token.text == "true")),
            _ if !token.is_number() => return Err(self.expected("an expression")),
            text if text.contains('.') => text.parse().ok().map(Value::float),
            text => text.parse().ok().map(Value::int),
        };
        let value = value.ok_or_else(|| self.error(format!("bad number '{}'", token.text)))?;
        self.at += 1;
        self.constant(value)
    }
}
