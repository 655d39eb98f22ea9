//! The syntax tree. Nodes live in flat arrays and refer to each other by number, so that a tree
//! of any depth is dropped without recursion.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use super::excerpt::Origin;
use super::prototype::{Arithmetic, Capture, Register, UnaryOperator, VariableId};
use super::symbols::Symbol;

#[derive(Default)]
pub struct Ast {
    pub expressions: Vec<Expression>,
    pub lists: Lists<ExpressionId>,
    pub fields: Lists<Field>,
    pub statements: Lists<Statement>,
    pub arms: Lists<Arm>,
    pub resolution: Resolution,
    /// By symbol: where a literal for that key was last put. That part of the tree may be gone.
    keys: Vec<ExpressionId>,
}

/// What the names of the chunk turned out to mean.
#[derive(Default)]
pub struct Resolution {
    pub variables: Vec<Variable>,
    /// How many variables are captured.
    pub captured: u32,
    /// By `GotoId`.
    pub destinations: Vec<LabelId>,
    /// By `LabelId`: how many slots the locals in scope at the label take.
    pub label_levels: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct ExpressionId(u32);
/// An index into `Resolution::variables`.
pub type Declaration = u32;
/// Numbers the functions in the order in which they end.
pub type FunctionId = u32;
pub type GotoId = u32;
/// Adjacent labels share one.
pub type LabelId = u32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    Nil,
    Bool(bool),
    Int(i64),
    Float(f64),
    String(Symbol),
}

impl Literal {
    pub fn is_true(self) -> bool {
        !matches!(self, Literal::Nil | Literal::Bool(false))
    }
}

pub struct Variable {
    pub name: Symbol,
    pub attribute: Attribute,
    pub slot: Register,
    pub captured: Option<VariableId>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Attribute {
    Plain,
    Const,
    Close,
    /// A compile-time constant, which takes no slot.
    Folded(Literal),
    /// The name of the further arguments. They get a real table if it is used other than to read from it.
    Varargs {
        is_table: bool,
    },
    /// It only declares a name, and takes no slot.
    Global {
        is_read_only: bool,
    },
}

/// Variables that are declared together.
#[derive(Clone, Copy)]
pub struct Declarations {
    pub first: Declaration,
    pub count: u8,
}

impl Declarations {
    pub fn iter(self) -> std::ops::Range<Declaration> {
        self.first..self.first + Declaration::from(self.count)
    }

    pub fn split_at(self, count: u8) -> (Declarations, Declarations) {
        let rest = Declarations { first: self.first + Declaration::from(count), count: self.count - count };
        (Declarations { first: self.first, count }, rest)
    }
}

pub struct Expression {
    pub kind: Kind,
    /// Where the value is loaded or tested. Lua does that only once it knows the value's use,
    /// so this may be the line of a token after the expression.
    pub line: u32,
    /// The offset of the next token at that moment, which an error about registers quotes.
    pub offset: u32,
    pub parenthesized: bool,
}

/// A `line` in here is that of the operation itself.
#[derive(Clone, Copy)]
pub enum Kind {
    Literal(Literal),
    Varargs,
    Local(Declaration),
    Upvalue {
        index: u8,
        variable: Declaration,
    },
    Function {
        function: FunctionId,
        line: u32,
    },
    Table {
        fields: List<Field>,
        first_line: u32,
        last_line: u32,
    },
    /// Globals too, as fields of `_ENV`.
    Index {
        table: ExpressionId,
        key: ExpressionId,
    },
    Call {
        callee: ExpressionId,
        method: Option<Symbol>,
        arguments: List<ExpressionId>,
        line: u32,
    },
    Unary {
        operator: UnaryOperator,
        operand: ExpressionId,
        line: u32,
    },
    Arithmetic {
        operator: Arithmetic,
        left: ExpressionId,
        right: ExpressionId,
        line: u32,
    },
    Compare {
        operator: Comparison,
        left: ExpressionId,
        right: ExpressionId,
        line: u32,
    },
    Concat {
        left: ExpressionId,
        right: ExpressionId,
        line: u32,
    },
    /// The first of two or more operands whose truth is `stop_at`, or else the last one.
    /// That makes `or` of true and `and` of false.
    Logical {
        stop_at: bool,
        operands: List<ExpressionId>,
    },
}

impl Kind {
    /// The previous link, for the operations that chain to the left without limit.
    pub fn previous_link(&self) -> Option<ExpressionId> {
        match *self {
            Kind::Index { table: left, .. }
            | Kind::Call { callee: left, .. }
            | Kind::Arithmetic { left, .. }
            | Kind::Compare { left, .. } => Some(left),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

/// An entry of a table constructor.
#[derive(Clone, Copy)]
pub struct Field {
    pub key: Option<ExpressionId>,
    pub value: ExpressionId,
}

#[derive(Clone, Copy)]
pub struct Block {
    pub statements: List<Statement>,
    /// The line of the last token before the keyword that ends the block.
    pub last_line: u32,
}

/// An `if` or an `elseif`.
#[derive(Clone, Copy)]
pub struct Arm {
    pub condition: ExpressionId,
    pub body: Block,
}

#[derive(Clone, Copy)]
pub enum Statement {
    Call(ExpressionId),
    Assign {
        targets: List<ExpressionId>,
        values: List<ExpressionId>,
        line: u32,
    },
    /// As `Assign`, to globals that must be nil so far.
    Define {
        targets: List<ExpressionId>,
        values: List<ExpressionId>,
        line: u32,
    },
    Local {
        variables: Declarations,
        values: List<ExpressionId>,
        line: u32,
    },
    LocalFunction {
        variable: Declaration,
        function: ExpressionId,
        is_recursive: bool,
    },
    Do(Block),
    If {
        arms: List<Arm>,
        otherwise: Option<Block>,
    },
    While {
        condition: ExpressionId,
        body: Block,
        end_line: u32,
    },
    Repeat {
        body: Block,
        condition: ExpressionId,
    },
    NumericFor(Loop),
    GenericFor(Loop),
    Goto {
        goto: GotoId,
        line: u32,
    },
    Label {
        label: LabelId,
        line: u32,
    },
    Break {
        line: u32,
    },
    Return {
        values: List<ExpressionId>,
        line: u32,
    },
}

pub const NUMERIC_FOR_STATE: u8 = 3;
pub const GENERIC_FOR_STATE: u8 = 4;

#[derive(Clone, Copy)]
pub struct Loop {
    /// The hidden state, then the named variables.
    pub variables: Declarations,
    pub values: List<ExpressionId>,
    pub body: Block,
    pub do_line: u32,
    /// The line of the instructions that start the next iteration.
    pub step_line: u32,
    pub end_line: u32,
}

pub struct Function {
    pub first_line: u32,
    pub last_line: u32,
    pub parameters: Declarations,
    pub is_vararg: bool,
    /// The variable after the parameters that stands for the further arguments.
    pub vararg_table: Option<Declaration>,
    pub upvalues: Vec<(Declaration, Capture)>,
    /// Its `last_line` is that of the implicit `return`.
    pub body: Block,
    pub origin: Origin,
}

/// How large a tree was at some moment.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    expressions: u32,
    lists: u32,
    fields: u32,
    statements: u32,
    arms: u32,
}

impl Ast {
    pub fn extent(&self) -> Extent {
        Extent {
            expressions: self.expressions.len() as u32,
            lists: self.lists.finished.len() as u32,
            fields: self.fields.finished.len() as u32,
            statements: self.statements.finished.len() as u32,
            arms: self.arms.finished.len() as u32,
        }
    }

    /// Forgets the expressions and the finished lists that have been added since.
    pub fn truncate(&mut self, extent: Extent) {
        self.expressions.truncate(extent.expressions as usize);
        self.lists.finished.truncate(extent.lists as usize);
        self.fields.finished.truncate(extent.fields as usize);
        self.statements.finished.truncate(extent.statements as usize);
        self.arms.finished.truncate(extent.arms as usize);
    }

    /// What the meter is told of the expressions and the finished statements.
    pub fn metered_bytes(&self) -> usize {
        size_of_val(&self.expressions[..]) + 2 * size_of_val(&self.statements.finished[..])
    }

    pub fn add(&mut self, expression: Expression) -> ExpressionId {
        self.expressions.push(expression);
        ExpressionId(self.expressions.len() as u32 - 1)
    }

    /// A literal of this text that a key may share, since a data file repeats a few keys without end.
    pub fn known_key(&self, key: Symbol) -> Option<ExpressionId> {
        let id = *self.keys.get(key.index())?;
        let kind = self.expressions.get(id.0 as usize)?.kind;
        matches!(kind, Kind::Literal(Literal::String(text)) if text == key).then_some(id)
    }

    pub fn note_key(&mut self, key: Symbol, literal: ExpressionId) {
        if self.keys.len() <= key.index() {
            self.keys.resize(key.index() + 1, ExpressionId(u32::MAX));
        }
        self.keys[key.index()] = literal;
    }

    pub fn variable(&self, declaration: Declaration) -> &Variable {
        &self.resolution.variables[declaration as usize]
    }

    /// Whether the expression gives any number of values at the end of a list.
    pub fn is_multiple(&self, id: ExpressionId) -> bool {
        matches!(self[id].kind, Kind::Call { .. } | Kind::Varargs) && !self[id].parenthesized
    }

    pub fn literal(&self, id: ExpressionId) -> Option<Literal> {
        match self[id].kind {
            Kind::Literal(literal) => Some(literal),
            _ => None,
        }
    }
}

impl Index<ExpressionId> for Ast {
    type Output = Expression;

    fn index(&self, id: ExpressionId) -> &Expression {
        &self.expressions[id.0 as usize]
    }
}

impl IndexMut<ExpressionId> for Ast {
    fn index_mut(&mut self, id: ExpressionId) -> &mut Expression {
        &mut self.expressions[id.0 as usize]
    }
}

/// A run of items in a `Lists`.
#[derive(Clone, Copy)]
pub struct List<T> {
    start: u32,
    end: u32,
    item: PhantomData<T>,
}

impl<T> List<T> {
    pub fn without_last(self) -> List<T> {
        List { end: self.end - 1, ..self }
    }
}

/// Many lists in one array. Unfinished lists nest, so they wait on a stack.
pub struct Lists<T> {
    finished: Vec<T>,
    unfinished: Vec<T>,
}

impl<T: Copy> Lists<T> {
    /// Starts a list; the result goes to `finish`.
    pub fn start(&self) -> usize {
        self.unfinished.len()
    }

    pub fn push(&mut self, item: T) {
        self.unfinished.push(item);
    }

    pub fn finish(&mut self, mark: usize) -> List<T> {
        let start = self.finished.len() as u32;
        match self.unfinished[mark..] {
            // Most lists are such, and a call of `memcpy` would cost more than all the rest.
            [only] => self.finished.push(only),
            ref items => self.finished.extend_from_slice(items),
        }
        self.unfinished.truncate(mark);
        List { start, end: self.finished.len() as u32, item: PhantomData }
    }

    pub fn add(&mut self, items: impl IntoIterator<Item = T>) -> List<T> {
        let mark = self.start();
        self.unfinished.extend(items);
        self.finish(mark)
    }
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Lists { finished: Vec::new(), unfinished: Vec::new() }
    }
}

impl<T> Index<List<T>> for Lists<T> {
    type Output = [T];

    fn index(&self, list: List<T>) -> &[T] {
        &self.finished[list.start as usize..list.end as usize]
    }
}
