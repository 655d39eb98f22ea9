//! Parses source text into trees. The core finds their slots and jumps.

use std::rc::Rc;

use trufa::heap::{Gc, Str, Value};
use trufa::node::{NodeSpec, Signature};
use trufa::runtime::Target;

use crate::lexer::{self, Token};
use crate::nodes::Op;
use crate::{Error, Function, Mini, Vm, values};

/// Keeps every jump's distance within a node's field.
pub const MAX_SOURCE_BYTES: usize = 4 << 20;
/// Each shape lists all of its keys, so longer chains would cost quadratic memory.
pub const MAX_FIELDS: usize = 100;
/// The parser recurses, and WebAssembly's stack is shallow.
const MAX_DEPTH: u32 = 100;
/// Above that of every binary operator.
const UNARY_PRECEDENCE: u8 = 6;

type Syntax = trufa::node::Syntax<Mini>;
type Parsed<T = Syntax> = Result<T, Error>;

/// Parses a program into a function without parameters. Call it before any other, as nothing else
/// keeps it alive. Errors and logs give `name` as its file.
pub fn load(vm: &mut Vm, name: &str, text: &str) -> Result<Function, Error> {
    if text.len() > MAX_SOURCE_BYTES {
        return Err(Error::at(name, 1, "the program is too long"));
    }
    let (tokens, functions) = (lexer::tokens(text), vec![Names::default()]);
    let mut parser = Parser { vm, source: name.into(), tokens, at: 0, depth: 0, functions };
    let body = parser.statements("")?;
    let target = parser.build("main", 0, 0, body)?;
    Ok(vm.new_function(target, &[]))
}

/// What a function that is being parsed has in scope.
#[derive(Default)]
struct Names<'a> {
    locals: Vec<&'a str>,
    captured: Vec<&'a str>,
}

struct Parser<'a> {
    vm: &'a mut Vm,
    source: Rc<str>,
    tokens: Vec<Token<'a>>,
    at: usize,
    depth: u32,
    /// Outermost first.
    functions: Vec<Names<'a>>,
}

/// A binary operator's precedence, and its node unless it short-circuits.
fn binary_operator(text: &str) -> Option<(u8, Option<Op>)> {
    Some(match text {
        "||" => (1, None),
        "&&" => (2, None),
        "==" => (3, Some(Op::Equal)),
        "!=" => (3, Some(Op::Unequal)),
        "<" => (3, Some(Op::Less)),
        "<=" => (3, Some(Op::AtMost)),
        ">" => (3, Some(Op::Greater)),
        ">=" => (3, Some(Op::AtLeast)),
        "+" => (4, Some(Op::Add)),
        "-" => (4, Some(Op::Sub)),
        "*" => (5, Some(Op::Mul)),
        "/" => (5, Some(Op::Div)),
        "%" => (5, Some(Op::Rem)),
        _ => return None,
    })
}

/// Tokens.
impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.tokens[self.at]
    }

    fn accept(&mut self, text: &str) -> bool {
        let is_next = self.peek().text == text;
        self.at += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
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

    fn error(&self, message: impl ToString) -> Error {
        Error::at(&self.source, self.peek().line, message)
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_DEPTH {
            return Err(self.error("nested too deeply"));
        }
        self.depth += 1;
        parse(self).inspect(|_| self.depth -= 1)
    }

    /// Parses items up to a closing bracket. A comma may follow the last.
    fn list<T>(&mut self, closing: &str, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.accept(closing) {
            items.push(item(self)?);
            if self.peek().text != closing && !self.accept(",") {
                return Err(self.expected(&format!("',' or '{closing}'")));
            }
        }
        Ok(items)
    }
}

/// Names and functions.
impl<'a> Parser<'a> {
    fn locals(&mut self) -> &mut Vec<&'a str> {
        &mut self.functions.last_mut().expect("a function is being parsed").locals
    }

    /// A variable of the function at this level, which captures it if it belongs to one further out.
    fn variable(&mut self, level: usize, name: &'a str) -> Option<Syntax> {
        if let Some(number) = self.functions[level].locals.iter().rposition(|&local| local == name) {
            return Some(Syntax::local(number));
        }
        self.variable(level.checked_sub(1)?, name)?;
        let captured = &mut self.functions[level].captured;
        let index = captured.iter().take_while(|&&other| other != name).count();
        captured.extend((index == captured.len()).then_some(name));
        Some(Syntax::captured(index as u16))
    }

    fn field_name(&mut self) -> Parsed<Gc<Str>> {
        match self.name()? {
            name if name.len() <= Str::MAX_SHORT => Ok(self.vm.heap.intern(name.as_bytes())),
            _ => Err(self.error(format!("a field's name has {} letters at most", Str::MAX_SHORT))),
        }
    }

    fn build(&mut self, name: &str, line: u32, parameters: usize, body: Syntax) -> Parsed<Gc<Target<Mini>>> {
        let mut signature = Signature::new(name, self.source.clone(), line);
        signature.parameters = parameters;
        self.vm.build(signature, body, ()).map_err(|error| Error::at(&self.source, error.line(), error))
    }

    fn function(&mut self, name: &str, line: u32) -> Parsed {
        self.expect("(")?;
        let locals = self.list(")", Self::name)?;
        let parameters = locals.len();
        self.functions.push(Names { locals, captured: Vec::new() });
        let body = self.block()?;
        let Names { captured, .. } = self.functions.pop().expect("it was pushed above");
        let (target, level) = (self.build(name, line, parameters, body)?, self.functions.len() - 1);
        Ok(Syntax::closure(target, captured.into_iter().filter_map(|name| self.variable(level, name))))
    }
}

/// Statements.
impl Parser<'_> {
    fn statements(&mut self, closing: &str) -> Parsed {
        let (locals, mut statements) = (self.locals().len(), Vec::new());
        while ![closing, ""].contains(&self.peek().text) {
            let line = self.peek().line;
            statements.push(self.nested(Self::statement)?.at(line));
        }
        self.locals().truncate(locals);
        Ok(Syntax::block(statements))
    }

    fn block(&mut self) -> Parsed {
        self.expect("{")?;
        let block = self.statements("}")?;
        self.expect("}").map(|()| block)
    }

    fn statement(&mut self) -> Parsed {
        let (Token { text, line }, next) = (self.peek(), self.tokens[self.at + 1]);
        let statement = if text == "fn" && next.is_name() {
            self.at += 2;
            let define = NodeSpec::new(Op::Define).data(crate::global_index(self.vm, next.text) as u64);
            return Ok(Syntax::node(define, [self.function(next.text, line)?]));
        } else if self.accept("if") {
            let (condition, then) = (self.expression(0)?, self.block()?);
            let otherwise = match (self.accept("else"), self.peek()) {
                (false, _) => Syntax::constant(Value::NIL),
                (true, Token { text: "if", line }) => self.nested(Self::statement)?.at(line),
                (true, _) => self.block()?,
            };
            return Ok(Syntax::if_else(condition, then, otherwise));
        } else if self.accept("while") {
            return Ok(Syntax::while_loop(self.expression(0)?, self.block()?));
        } else if self.accept("let") {
            let (name, (), value) = (self.name()?, self.expect("=")?, self.expression(0)?);
            self.locals().push(name);
            Syntax::declare(self.locals().len() - 1, value)
        } else if self.accept("return") {
            Syntax::return_value(if next.text == ";" {
                Syntax::constant(Value::NIL)
            } else {
                self.expression(0)?
            })
        } else if self.accept("break") {
            Syntax::break_loop()
        } else if self.accept("continue") {
            Syntax::continue_loop()
        } else if self.peek().is_name() && next.text == "=" {
            let local = self.locals().iter().rposition(|&local| local == text);
            let local =
                local.ok_or_else(|| self.error(format!("'{text}' is not a variable of this function")))?;
            self.at += 2;
            Syntax::assign(local, self.expression(0)?)
        } else {
            let first = self.operand(true)?;
            self.operators(first, 0)?
        };
        self.expect(";").map(|()| statement)
    }
}

/// Expressions.
impl Parser<'_> {
    /// Takes only the operators whose precedence is above `floor`.
    fn expression(&mut self, floor: u8) -> Parsed {
        let first = self.nested(|parser| parser.operand(false))?;
        self.operators(first, floor)
    }

    fn operators(&mut self, mut left: Syntax, floor: u8) -> Parsed {
        while let Some((precedence, op)) = binary_operator(self.peek().text).filter(|found| found.0 > floor) {
            let Token { text, line } = self.peek();
            self.at += 1;
            let right = self.expression(precedence)?;
            left = match op {
                Some(op) => Syntax::node(NodeSpec::new(op), [left, right]).at(line),
                None if text == "||" => Syntax::or(left, right),
                None => Syntax::and(left, right),
            };
        }
        Ok(left)
    }

    /// At the start of a statement, an item or a field may be assigned to.
    fn operand(&mut self, may_assign: bool) -> Parsed {
        if self.accept("-") {
            return Ok(Syntax::node(
                NodeSpec::new(Op::Mul),
                [self.expression(UNARY_PRECEDENCE)?, Syntax::constant(Value::int(-1))],
            ));
        } else if self.accept("!") {
            return Ok(Syntax::node(NodeSpec::new(Op::Not), [self.expression(UNARY_PRECEDENCE)?]));
        }
        let mut value = self.primary()?;
        loop {
            let line = self.peek().line;
            value = if self.accept("(") {
                Syntax::call(value, self.list(")", |parser| parser.expression(0))?)
            } else if self.accept("[") {
                let (index, ()) = (self.expression(0)?, self.expect("]")?);
                if may_assign && self.accept("=") {
                    return Ok(Syntax::row(NodeSpec::new(Op::SetItem), [value, index, self.expression(0)?]));
                }
                Syntax::node(NodeSpec::new(Op::GetItem), [value, index])
            } else if self.accept(".") {
                let name = self.field_name()?;
                if may_assign && self.accept("=") {
                    return Ok(Syntax::node(
                        NodeSpec::new(Op::SetField).object(name),
                        [value, self.expression(0)?],
                    ));
                }
                Syntax::node(NodeSpec::new(Op::GetField).object(name), [value])
            } else {
                return Ok(value);
            }
            .at(line);
        }
    }

    fn primary(&mut self) -> Parsed {
        let token = self.peek();
        if token.is_name() {
            self.at += 1;
            return Ok(self.variable(self.functions.len() - 1, token.text).unwrap_or_else(|| {
                let index = crate::global_index(self.vm, token.text);
                Syntax::node(NodeSpec::new(Op::Global).data(index as u64), []).at(token.line)
            }));
        } else if self.accept("(") {
            return self.expression(0).and_then(|value| self.expect(")").map(|()| value));
        } else if self.accept("[") {
            return Ok(Syntax::row(
                NodeSpec::new(Op::NewArray),
                self.list("]", |parser| parser.expression(0))?,
            ));
        } else if self.accept("{") {
            return self.record();
        } else if self.accept("fn") {
            return self.function(&format!("fn@{}", token.line), token.line);
        }
        let (heap, bad) = (&mut self.vm.heap, |kind| {
            Error::at(&self.source, token.line, format!("bad {kind} '{}'", token.text))
        });
        let value = match token.text {
            "nil" => Value::NIL,
            "true" | "false" => Value::bool(token.text == "true"),
            text if text.starts_with('"') => {
                heap.string(token.unquote().ok_or_else(|| bad("string"))?.as_bytes())?.into()
            }
            text if !text.starts_with(|first: char| first.is_ascii_digit()) => {
                return Err(self.expected("an expression"));
            }
            text if text.contains('.') => Value::float(text.parse().map_err(|_| bad("number"))?),
            text => values::integer(heap, text.parse().map_err(|_| bad("number"))?),
        };
        self.at += 1;
        Ok(Syntax::constant(value))
    }

    fn record(&mut self) -> Parsed {
        let fields =
            self.list("}", |parser| Ok((parser.field_name()?, parser.expect(":")?, parser.expression(0)?)))?;
        let mut shape = self.vm.language.empty_shape;
        for &(name, ..) in &fields {
            if shape.slot_of(name).is_some() || shape.slot_count() as usize == MAX_FIELDS {
                return Err(self.error(format!(
                    "field '{}' is repeated, or past the first {MAX_FIELDS}",
                    name.to_text()
                )));
            }
            shape = shape.successor(&mut self.vm.heap, name, None);
        }
        Ok(Syntax::row(NodeSpec::new(Op::NewRecord).object(shape), fields.into_iter().map(|field| field.2)))
    }
}
