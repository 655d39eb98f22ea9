//! A function as its author thinks of it: a tree.

use crate::heap::{Gc, Value};
use crate::vm::{Language, NodeSpec, Target};

/// Flattening and dropping a tree recurse, and WebAssembly's stack is shallow.
const MAX_DEPTH: u32 = 300;

/// An expression or a statement, for [`Vm::build`](crate::runtime::Vm::build), which finds the slots and
/// the jumps. A statement's value is nil. A local is known by any number that the language gives it,
/// and the parameters are the locals from 0.
///
/// Nothing keeps a tree's objects alive until it is built, so run no guest code in between.
pub struct Syntax<L: Language> {
    pub(super) form: Form<L>,
    pub(super) children: Vec<Syntax<L>>,
    /// 0 for its parent's.
    pub(super) line: u32,
    /// Whether it may change a local.
    pub(super) assigns: bool,
    depth: u32,
}

pub(super) enum Form<L: Language> {
    Constant(Value),
    Local(usize),
    Captured(u16),
    Declare(usize),
    Assign(usize),
    Node(NodeSpec<L>),
    Row(NodeSpec<L>),
    Call,
    Closure(Gc<Target<L>>),
    Block,
    If,
    /// The second child runs unless the first one's truth is this.
    ShortCircuit(bool),
    While,
    Break,
    Continue,
    Return,
    TooDeep,
}

impl<L: Language> Syntax<L> {
    fn new(form: Form<L>, children: impl IntoIterator<Item = Self>) -> Self {
        let children: Vec<Self> = children.into_iter().collect();
        let (depth, line) =
            children.iter().map(|child| (child.depth + 1, child.line)).max().unwrap_or((1, 0));
        if depth > MAX_DEPTH {
            return Syntax { depth: MAX_DEPTH, line, ..Syntax::new(Form::TooDeep, []) };
        }
        let assigns = matches!(form, Form::Assign(_)) || children.iter().any(|child| child.assigns);
        Syntax { form, children, line: 0, assigns, depth }
    }

    /// Sets its source line, and that of the parts of it that have none.
    pub fn at(self, line: u32) -> Self {
        Syntax { line, ..self }
    }

    /// A value, which the function keeps alive.
    pub fn constant(value: impl Into<Value>) -> Self {
        Syntax::new(Form::Constant(value.into()), [])
    }

    /// A local's value.
    pub fn local(number: usize) -> Self {
        Syntax::new(Form::Local(number), [])
    }

    /// One of the values that [`Syntax::closure`] gave the running function. It must have that many.
    pub fn captured(index: u16) -> Self {
        Syntax::new(Form::Captured(index), [])
    }

    /// Starts a local, which lasts until the end of the block that this statement is in.
    pub fn declare(number: usize, value: Self) -> Self {
        Syntax::new(Form::Declare(number), [value])
    }

    /// Changes a local.
    pub fn assign(number: usize, value: Self) -> Self {
        Syntax::new(Form::Assign(number), [value])
    }

    /// One of the language's own nodes. It finds its operands in the slots `b` and `c`, and must read them
    /// before it puts its result in the slot `a`.
    pub fn node<const OPERANDS: usize>(node: NodeSpec<L>, operands: [Self; OPERANDS]) -> Self {
        const { assert!(OPERANDS <= 2, "more operands need `Syntax::row`") };
        Syntax::new(Form::Node(node), operands)
    }

    /// As [`Syntax::node`], for any number of operands. They are in the slots from `a` up, and `b` is their number.
    pub fn row(node: NodeSpec<L>, operands: impl IntoIterator<Item = Self>) -> Self {
        Syntax::new(Form::Row(node), operands)
    }

    /// A call, for its first result. The runtime profiles, splits and inlines it.
    pub fn call(callee: Self, arguments: impl IntoIterator<Item = Self>) -> Self {
        Syntax::new(Form::Call, std::iter::once(callee).chain(arguments))
    }

    /// A new function, which keeps these values for good.
    pub fn closure(target: Gc<Target<L>>, captures: impl IntoIterator<Item = Self>) -> Self {
        Syntax::new(Form::Closure(target), captures)
    }

    /// Statements, one after the other.
    pub fn block(statements: impl IntoIterator<Item = Self>) -> Self {
        Syntax::new(Form::Block, statements)
    }

    /// The value of one of two branches. Only nil and false choose the second.
    pub fn if_else(condition: Self, then: Self, otherwise: Self) -> Self {
        Syntax::new(Form::If, [condition, then, otherwise])
    }

    /// The first value if that is nil or false, and else the second.
    pub fn and(first: Self, second: Self) -> Self {
        Syntax::new(Form::ShortCircuit(false), [first, second])
    }

    /// The first value unless that is nil or false, and else the second.
    pub fn or(first: Self, second: Self) -> Self {
        Syntax::new(Form::ShortCircuit(true), [first, second])
    }

    /// A loop. Once it is hot, it is compiled and entered while it runs.
    pub fn while_loop(condition: Self, body: Self) -> Self {
        Syntax::new(Form::While, [condition, body])
    }

    /// Leaves the innermost loop.
    pub fn break_loop() -> Self {
        Syntax::new(Form::Break, [])
    }

    /// Goes on with the innermost loop's next iteration.
    pub fn continue_loop() -> Self {
        Syntax::new(Form::Continue, [])
    }

    /// Ends the function. One that reaches its end returns nil.
    pub fn return_value(value: Self) -> Self {
        Syntax::new(Form::Return, [value])
    }
}
