//! From a [`Syntax`] tree to nodes in evaluation order.
//!
//! A frame's slots are a stack, with the locals beneath the pending temporaries. So one number, the
//! stack's top, tells the runtime which slots are live at each node.

use std::fmt;

use super::Syntax;
use super::basic::{Basic, WithBasics};
use super::syntax::Form;
use crate::heap::{Gc, Value};
use crate::vm::{Language, NodeSpec, Signature, Slot, Target, TreeSpec, Vm};

/// Leaves room for the slot that a result is about to take.
const MAX_SLOTS: usize = Slot::LIMIT - Slot::SCRATCH - 1;

/// Why a tree cannot be a function. It displays as a message for the program's author.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuildError {
    line: u32,
    message: &'static str,
}

impl BuildError {
    /// The source line.
    pub fn line(&self) -> u32 {
        self.line
    }
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.message)
    }
}

impl std::error::Error for BuildError {}

type Built<T = ()> = Result<T, BuildError>;

impl<L: Language<Op: WithBasics>> Vm<L> {
    /// The target of a guest function, from its tree. The signature's `slots` are worked out here.
    pub fn build(
        &mut self,
        mut signature: Signature,
        tree: Syntax<L>,
        body: L::Body,
    ) -> Built<Gc<Target<L>>> {
        let mut flat = Flattener {
            nodes: TreeSpec::default(),
            locals: Vec::new(),
            top: 0,
            slots: 0,
            line: signature.line,
            loops: Vec::new(),
            orphans: Vec::new(),
        };
        for number in 0..signature.parameters {
            let slot = flat.next_slot()?;
            flat.declare(number, slot);
        }
        flat.flatten(tree, None)?;
        flat.flatten(Syntax::return_value(Syntax::constant(Value::NIL)), None)?;
        signature.slots = flat.slots;
        Ok(self.new_target(signature, flat.nodes, body))
    }
}

struct Flattener<L: Language> {
    nodes: TreeSpec<L>,
    /// Those in scope, by their numbers.
    locals: Vec<(usize, Slot)>,
    top: usize,
    slots: usize,
    line: u32,
    loops: Vec<LoopJumps>,
    /// The nodes whose results have no consumer yet.
    orphans: Vec<u32>,
}

#[derive(Default)]
struct LoopJumps {
    breaks: Vec<u32>,
    continues: Vec<u32>,
}

fn basic<L: Language<Op: WithBasics>>(kind: Basic) -> NodeSpec<L> {
    NodeSpec::new(L::Op::BASICS[kind as usize])
}

fn parts<L: Language, const N: usize>(children: Vec<Syntax<L>>) -> [Syntax<L>; N] {
    children
        .try_into()
        .unwrap_or_else(|_| unreachable!("each form's constructor fixes its number of children"))
}

/// Slots and nodes.
impl<L: Language<Op: WithBasics>> Flattener<L> {
    fn error(&self, message: &'static str) -> BuildError {
        BuildError { line: self.line, message }
    }

    /// The slot above the live ones.
    fn next_slot(&mut self) -> Built<Slot> {
        self.slots = self.slots.max(self.top + 1);
        if self.top < MAX_SLOTS {
            Ok(Slot::new(self.top))
        } else {
            Err(self.error("too many variables and operands"))
        }
    }

    fn declare(&mut self, number: usize, slot: Slot) {
        self.locals.push((number, slot));
        self.top = slot.index() + 1;
    }

    fn local(&self, number: usize) -> Built<Slot> {
        let found = self.locals.iter().rfind(|local| local.0 == number);
        found.map(|local| local.1).ok_or_else(|| self.error("a variable is used outside its scope"))
    }

    /// Frees the slots from `top` up.
    fn release(&mut self, top: usize) {
        self.top = top;
        while self.locals.pop_if(|local| local.1.index() >= top).is_some() {}
    }

    /// Adds a node that consumes the orphans from this one on, and gives its index.
    fn emit(&mut self, node: NodeSpec<L>, first_orphan: usize) -> u32 {
        let index = self.nodes.next_index();
        self.nodes.push(node, Slot::new(self.top), self.line);
        self.orphans.drain(first_orphan..).for_each(|child| self.nodes.set_parent(child, index));
        self.orphans.push(index);
        index
    }

    /// Adds a node that has no result.
    fn emit_last(&mut self, node: NodeSpec<L>, first_orphan: usize) -> u32 {
        let index = self.emit(node, first_orphan);
        self.orphans.pop();
        index
    }

    /// Points jumps at the next node.
    fn land(&mut self, jumps: impl IntoIterator<Item = u32>) {
        jumps.into_iter().for_each(|jump| self.nodes.set_jump(jump, self.nodes.next_index()));
    }

    /// Puts a value in a new temporary.
    fn push(&mut self, tree: Syntax<L>) -> Built<Slot> {
        let slot = self.next_slot()?;
        self.flatten(tree, Some(slot))?;
        self.top = slot.index() + 1;
        Ok(slot)
    }

    /// As `push`, but a local stays where it is.
    fn operand(&mut self, tree: Syntax<L>) -> Built<Slot> {
        if let Form::Local(number) = tree.form { self.local(number) } else { self.push(tree) }
    }

    /// Gives a jump that is taken when the condition is false.
    fn unless(&mut self, condition: Syntax<L>) -> Built<u32> {
        let (top, orphans, slot) = (self.top, self.orphans.len(), self.operand(condition)?);
        let jump = self.emit_last(basic(Basic::JumpUnless).b(slot), orphans);
        self.release(top);
        Ok(jump)
    }
}

/// Each of these puts the value in `result`, which is a local's slot or the next, and leaves the top as it was.
impl<L: Language<Op: WithBasics>> Flattener<L> {
    fn flatten(&mut self, Syntax { form, children, line, .. }: Syntax<L>, result: Option<Slot>) -> Built {
        let (top, orphans, outer_line) = (self.top, self.orphans.len(), self.line);
        self.line = if line == 0 { outer_line } else { line };
        match form {
            Form::Constant(_) | Form::Local(_) | Form::Captured(_) if result.is_none() => {}
            Form::Constant(value) => self.node(basic(Basic::Constant).constant(value), children, result)?,
            Form::Local(number) => self.node(basic(Basic::Move).b(self.local(number)?), children, result)?,
            Form::Captured(index) => self.node(basic(Basic::Captured).b(index), children, result)?,
            Form::Node(node) => self.node(node, children, result)?,
            Form::Row(node) => self.row(node, children, result)?,
            Form::Call => self.row(basic(Basic::Call), children, result)?,
            Form::Closure(target) => self.row(basic(Basic::Closure).object(target), children, result)?,
            Form::If => self.choice(parts(children), result)?,
            Form::ShortCircuit(stops_at) => self.short_circuit(stops_at, parts(children), result)?,
            statement => {
                self.statement(statement, children)?;
                self.orphans.truncate(orphans);
                self.release(top);
                self.flatten(Syntax::constant(Value::NIL), result)?;
            }
        }
        if result.is_none() {
            self.orphans.truncate(orphans);
        }
        self.release(top);
        self.line = outer_line;
        Ok(())
    }

    fn node(&mut self, mut node: NodeSpec<L>, operands: Vec<Syntax<L>>, result: Option<Slot>) -> Built {
        let (spare, orphans) = (self.next_slot()?, self.orphans.len());
        let mut operands = operands.into_iter().peekable();
        if let Some(first) = operands.next() {
            let may_change = operands.peek().is_some_and(|second| second.assigns);
            node = node.b(if may_change { self.push(first)? } else { self.operand(first)? });
        }
        if let Some(second) = operands.next() {
            node = node.c(self.operand(second)?);
        }
        self.emit(node.a(result.unwrap_or(spare)), orphans);
        Ok(())
    }

    fn row(&mut self, node: NodeSpec<L>, operands: Vec<Syntax<L>>, result: Option<Slot>) -> Built {
        let (first, orphans, count) = (self.next_slot()?, self.orphans.len(), operands.len() as u16);
        operands.into_iter().try_for_each(|operand| self.push(operand).map(drop))?;
        self.emit(node.a(first).b(count), orphans);
        self.hand_over(first, result, orphans);
        Ok(())
    }

    /// Moves a temporary to the result, unless it is that.
    fn hand_over(&mut self, temporary: Slot, result: Option<Slot>, orphans: usize) {
        if let Some(result) = result.filter(|&result| result != temporary) {
            self.top = temporary.index() + 1;
            self.emit(basic(Basic::Move).a(result).b(temporary), orphans);
        }
    }

    fn choice(&mut self, [condition, then, otherwise]: [Syntax<L>; 3], result: Option<Slot>) -> Built {
        let (top, skip) = (self.top, self.unless(condition)?);
        self.flatten(then, result)?;
        if result.is_none() && matches!(otherwise.form, Form::Constant(_)) {
            self.land([skip]);
            return Ok(());
        }
        self.top = result.map_or(top, |result| top.max(result.index() + 1));
        let end = self.emit_last(basic(Basic::Jump), self.orphans.len());
        self.land([skip]);
        self.release(top);
        self.flatten(otherwise, result)?;
        self.land([end]);
        Ok(())
    }

    /// The first value goes to a temporary, as the second may read the local that the result is for.
    fn short_circuit(
        &mut self,
        stops_at: bool,
        [first, second]: [Syntax<L>; 2],
        result: Option<Slot>,
    ) -> Built {
        let (orphans, slot) = (self.orphans.len(), self.push(first)?);
        let skip =
            self.emit(basic(if stops_at { Basic::JumpIf } else { Basic::JumpUnless }).b(slot), orphans);
        self.release(slot.index());
        self.push(second)?;
        self.land([skip]);
        self.hand_over(slot, result, orphans);
        Ok(())
    }
}

/// Statements.
impl<L: Language<Op: WithBasics>> Flattener<L> {
    fn statement(&mut self, form: Form<L>, children: Vec<Syntax<L>>) -> Built {
        let orphans = self.orphans.len();
        match form {
            Form::Block => children.into_iter().try_for_each(|child| self.in_block(child))?,
            Form::Declare(_) => children.into_iter().try_for_each(|value| self.flatten(value, None))?,
            Form::Assign(number) => {
                let [value] = parts(children);
                self.flatten(value, Some(self.local(number)?))?;
            }
            Form::While => self.repetition(parts(children))?,
            Form::Break | Form::Continue => {
                let (jump, error) =
                    (self.emit_last(basic(Basic::Jump), orphans), self.error("there is no loop to leave"));
                let jumps = self.loops.last_mut().ok_or(error)?;
                if matches!(form, Form::Break) { &mut jumps.breaks } else { &mut jumps.continues }.push(jump);
            }
            Form::Return => {
                let [value] = parts(children);
                let slot = self.operand(value)?;
                self.emit_last(basic(Basic::Return).b(slot), orphans);
            }
            Form::TooDeep => return Err(self.error("nested too deeply")),
            _ => unreachable!("the other forms have values"),
        }
        Ok(())
    }

    /// Only here does a declaration outlast itself.
    fn in_block(&mut self, statement: Syntax<L>) -> Built {
        let Form::Declare(number) = statement.form else { return self.flatten(statement, None) };
        let ([value], outer_line, orphans) = (parts(statement.children), self.line, self.orphans.len());
        self.line = if statement.line == 0 { outer_line } else { statement.line };
        let slot = self.push(value)?;
        self.declare(number, slot);
        self.orphans.truncate(orphans);
        self.line = outer_line;
        Ok(())
    }

    fn repetition(&mut self, [condition, body]: [Syntax<L>; 2]) -> Built {
        let (header, exit) = (self.nodes.next_index(), self.unless(condition)?);
        self.loops.push(LoopJumps::default());
        self.flatten(body, None)?;
        let LoopJumps { breaks, continues } = self.loops.pop().expect("it was pushed above");
        self.land(continues);
        self.emit_last(basic(Basic::Loop).loops_to(header), self.orphans.len());
        self.land(breaks.into_iter().chain([exit]));
        Ok(())
    }
}
