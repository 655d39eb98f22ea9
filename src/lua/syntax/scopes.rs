//! Resolves variables and labels while the parser reads, and gives locals their slots.

use rustc_hash::FxHashMap;

use super::ast::{
    Attribute, Declaration, Declarations, GotoId, Kind, LabelId, Literal, Resolution, Variable,
};
use super::prototype::{Capture, VariableId};
use super::symbols::{Symbol, Symbols};
use crate::lua::dialect::{Change, Dialect};

/// Lua's limits for one function.
const MAX_LOCALS: usize = 200;
const MAX_UPVALUES: usize = 255;

/// A broken rule of scope.
pub enum Violation {
    /// `line` is where the function starts: 0 for the main one.
    Limit {
        what: &'static str,
        limit: usize,
        line: u32,
    },
    RepeatedLabel {
        label: Symbol,
        line: u32,
    },
    UnknownLabel {
        label: Symbol,
        line: u32,
    },
    JumpIntoScope {
        label: Symbol,
        line: u32,
        variable: Symbol,
    },
    StrayBreak {
        line: u32,
    },
    Undeclared(Symbol),
}

impl Violation {
    pub fn message(&self, symbols: &Symbols, dialect: Dialect) -> String {
        match *self {
            Violation::Limit { what, limit, line: 0 } => {
                format!("too many {what} (limit is {limit}) in main function")
            }
            Violation::Limit { what, limit, line } => {
                format!("too many {what} (limit is {limit}) in function at line {line}")
            }
            Violation::RepeatedLabel { label, line } => {
                format!("label '{}' already defined on line {line}", symbols.name(label))
            }
            Violation::UnknownLabel { label, line } => {
                format!("no visible label '{}' for <goto> at line {line}", symbols.name(label))
            }
            Violation::JumpIntoScope { label, line, variable } => {
                let (label, variable) = (symbols.name(label), symbols.name(variable));
                let kind = if dialect.has(Change::GlobalDeclarations) { "" } else { "local " };
                format!("<goto {label}> at line {line} jumps into the scope of {kind}'{variable}'")
            }
            Violation::StrayBreak { line } => format!("break outside loop at line {line}"),
            Violation::Undeclared(name) => format!("variable '{}' not declared", symbols.name(name)),
        }
    }
}

#[derive(Default)]
pub struct Scopes {
    pub resolution: Resolution,
    /// By symbol: the innermost variable of that name.
    bindings: Vec<Option<Binding>>,
    /// The innermost function, which has `outer.len()` as its depth.
    function: FunctionScope,
    /// Starts with an imaginary function around the chunk, which declares its upvalues.
    outer: Vec<FunctionScope>,
    /// Code has been generated for the variables before this one.
    committed: Declaration,
    has_late_capture: bool,
    /// Whether a declaration of globals is in scope, so that no name is global by default.
    has_declared_globals: bool,
}

#[derive(Clone, Copy)]
struct Binding {
    variable: Declaration,
    /// The depth of the declaring function.
    depth: usize,
}

#[derive(Default)]
struct FunctionScope {
    line: u32,
    is_vararg: bool,
    /// In scope, in order of declaration, each with the binding it shadows.
    active: Vec<(Declaration, Option<Binding>)>,
    /// Declared, and not yet in scope.
    upcoming: Vec<Declaration>,
    /// How many of both count toward the limit.
    counted: usize,
    slots: u8,
    free: FreeVariables,
    blocks: Vec<BlockScope>,
    /// The visible labels, with their lines.
    labels: FxHashMap<Symbol, (LabelId, u32)>,
    /// The jumps whose label is yet to come, oldest first.
    forward_gotos: FxHashMap<Symbol, Vec<ForwardGoto>>,
    /// How many those are.
    unresolved_gotos: usize,
    /// The first `break` outside a loop: the number of the next `goto`, and its own line.
    stray_break: Option<(GotoId, u32)>,
}

/// What a function uses of those around it.
#[derive(Default)]
pub struct FreeVariables {
    pub upvalues: Vec<(Declaration, Capture)>,
    pub constants: Vec<Declaration>,
}

struct BlockScope {
    active: usize,
    counted: usize,
    has_declared_globals: bool,
    slots: u8,
    first_goto: GotoId,
    labels: Vec<Symbol>,
    in_loop: bool,
}

struct ForwardGoto {
    id: GotoId,
    line: u32,
    /// Variables from this one on were declared after the jump.
    next_variable: Declaration,
}

impl Scopes {
    /// Starts inside the outermost function, which has these upvalues whether it uses them or not.
    pub fn start(&mut self, upvalues: &[Symbol], constants: &[(Symbol, Literal)], line: u32) {
        self.enter_function(line);
        // Globals always resolve, even if none of the upvalues is the environment.
        self.declare_outside(Symbol::ENV, Attribute::Plain, None);
        for (id, &name) in (0..).zip(upvalues) {
            let variable = self.declare_outside(name, Attribute::Plain, Some(id));
            self.function.free.upvalues.push((variable, Capture::Slot(0)));
            self.resolution.captured += 1;
        }
        for &(name, literal) in constants {
            self.declare_outside(name, Attribute::Folded(literal), None);
        }
    }

    /// Forgets a text whose outermost function has been left.
    pub fn clear(&mut self) {
        self.resolution.variables.clear();
        self.resolution.captured = 0;
        self.resolution.destinations.clear();
        self.resolution.label_levels.clear();
        self.bindings.clear();
        self.committed = 0;
    }

    fn declare_outside(
        &mut self,
        name: Symbol,
        attribute: Attribute,
        captured: Option<VariableId>,
    ) -> Declaration {
        let variable = self.next_variable();
        self.resolution.variables.push(Variable { name, attribute, slot: 0, captured });
        bind(&mut self.bindings, name, Binding { variable, depth: 0 });
        variable
    }

    #[inline(never)] // Keeps a `FunctionScope` out of the parser's recursive frames.
    pub fn enter_function(&mut self, line: u32) {
        let inner = FunctionScope { line, ..FunctionScope::default() };
        self.outer.push(std::mem::replace(&mut self.function, inner));
        self.enter_block(false);
    }

    #[inline(never)]
    pub fn leave_function(&mut self) -> Result<FreeVariables, Violation> {
        self.leave_block();
        let outer = self.outer.pop().expect("every function has one around it");
        let function = std::mem::replace(&mut self.function, outer);
        let unresolved =
            function.forward_gotos.iter().filter_map(|(label, gotos)| Some((*label, gotos.first()?)));
        match (unresolved.min_by_key(|(_, goto)| goto.id), function.stray_break) {
            (Some((label, goto)), stray) if stray.is_none_or(|(next_goto, _)| goto.id < next_goto) => {
                Err(Violation::UnknownLabel { label, line: goto.line })
            }
            (_, Some((_, line))) => Err(Violation::StrayBreak { line }),
            _ => Ok(function.free),
        }
    }

    pub fn allow_varargs(&mut self) {
        self.function.is_vararg = true;
    }

    pub fn is_vararg(&self) -> bool {
        self.function.is_vararg
    }

    pub fn enter_block(&mut self, is_loop: bool) {
        let in_loop = is_loop || self.in_loop();
        self.function.blocks.push(BlockScope {
            active: self.function.active.len(),
            counted: self.function.counted,
            has_declared_globals: self.has_declared_globals,
            slots: self.function.slots,
            first_goto: self.next_goto(),
            labels: Vec::new(),
            in_loop,
        });
    }

    pub fn leave_block(&mut self) {
        let block = self.function.blocks.pop().expect("blocks are entered and left in pairs");
        for (variable, shadowed) in self.function.active.drain(block.active..).rev() {
            self.bindings[self.resolution.variables[variable as usize].name.index()] = shadowed;
        }
        self.function.slots = block.slots;
        self.function.counted = block.counted;
        self.has_declared_globals = block.has_declared_globals;
        for label in block.labels {
            self.function.labels.remove(&label);
        }
    }

    pub fn in_loop(&self) -> bool {
        self.function.blocks.last().is_some_and(|block| block.in_loop)
    }

    pub fn variable(&mut self, declaration: Declaration) -> &mut Variable {
        &mut self.resolution.variables[declaration as usize]
    }

    /// Adds a variable that comes into scope with a later `activate`.
    pub fn declare(&mut self, name: Symbol) -> Result<Declaration, Violation> {
        self.function.counted += usize::from(name != Symbol::UNLISTED);
        let slots = usize::from(self.function.slots) + self.function.upcoming.len();
        if self.function.counted > MAX_LOCALS || slots == usize::from(u8::MAX) {
            return Err(self.excess("local variables", MAX_LOCALS));
        }
        let declaration = self.next_variable();
        self.resolution.variables.push(Variable {
            name,
            attribute: Attribute::Plain,
            slot: 0,
            captured: None,
        });
        self.function.upcoming.push(declaration);
        Ok(declaration)
    }

    /// For the innermost function.
    pub fn excess(&self, what: &'static str, limit: usize) -> Violation {
        Violation::Limit { what, limit, line: self.function.line }
    }

    /// It is in scope at once. [`Symbol::ALL_GLOBALS`] stands for every name that has no declaration of its own.
    pub fn declare_global(&mut self, name: Symbol, is_read_only: bool) {
        let variable = self.next_variable();
        let attribute = Attribute::Global { is_read_only };
        self.resolution.variables.push(Variable {
            name,
            attribute,
            slot: self.function.slots,
            captured: None,
        });
        let shadowed = bind(&mut self.bindings, name, Binding { variable, depth: self.outer.len() });
        self.function.active.push((variable, shadowed));
        self.has_declared_globals = true;
    }

    /// If the expression names a function's further arguments, gives them a real table.
    pub fn require_table(&mut self, expression: Kind) {
        if let Kind::Local(variable) | Kind::Upvalue { variable, .. } = expression
            && let Attribute::Varargs { is_table } = &mut self.variable(variable).attribute
        {
            *is_table = true;
        }
    }

    fn next_variable(&self) -> Declaration {
        self.resolution.variables.len() as Declaration
    }

    /// The variables that await `activate`.
    pub fn upcoming(&self) -> Declarations {
        let upcoming = &self.function.upcoming;
        Declarations { first: upcoming.first().copied().unwrap_or(0), count: upcoming.len() as u8 }
    }

    pub fn activate(&mut self, count: u8) {
        for declaration in self.function.upcoming.drain(..usize::from(count)) {
            let variable = &mut self.resolution.variables[declaration as usize];
            variable.slot = self.function.slots;
            self.function.slots += u8::from(!matches!(variable.attribute, Attribute::Folded(_)));
            let binding = Binding { variable: declaration, depth: self.outer.len() };
            let shadowed = bind(&mut self.bindings, variable.name, binding);
            self.function.active.push((declaration, shadowed));
        }
    }

    fn binding(&self, name: Symbol) -> Option<Binding> {
        *self.bindings.get(name.index())?
    }

    pub fn is_global(&self, name: Symbol) -> bool {
        self.binding(name).is_none_or(|binding| {
            matches!(self.resolution.variables[binding.variable as usize].attribute, Attribute::Global { .. })
        })
    }

    pub fn is_read_only(&self, name: Symbol) -> bool {
        self.binding(name).or_else(|| self.binding(Symbol::ALL_GLOBALS)).is_some_and(|binding| {
            let attribute = self.resolution.variables[binding.variable as usize].attribute;
            !matches!(attribute, Attribute::Plain | Attribute::Global { is_read_only: false })
        })
    }

    /// What a use of `name` means here, unless it is a global.
    #[inline]
    pub fn resolve(&mut self, name: Symbol) -> Result<Option<Kind>, Violation> {
        let Some(binding) = self.binding(name) else {
            let is_global = !self.has_declared_globals || self.binding(Symbol::ALL_GLOBALS).is_some();
            return if is_global { Ok(None) } else { Err(Violation::Undeclared(name)) };
        };
        let variable = binding.variable;
        Ok(Some(match self.resolution.variables[variable as usize].attribute {
            Attribute::Global { .. } => return Ok(None),
            Attribute::Folded(literal) => {
                self.note_constant(binding);
                Kind::Literal(literal)
            }
            _ if binding.depth == self.outer.len() => Kind::Local(variable),
            _ => Kind::Upvalue { index: self.capture(binding)?, variable },
        }))
    }

    /// Any of the functions inside the declaring one may be dumped, and must then take the value along.
    fn note_constant(&mut self, Binding { variable, depth }: Binding) {
        let inside = self.outer.len() - depth;
        for function in self.outer.iter_mut().chain([&mut self.function]).rev().take(inside) {
            if function.free.constants.contains(&variable) {
                break;
            }
            function.free.constants.push(variable);
        }
    }

    /// Makes the variable an upvalue of every function from its own down to this one.
    fn capture(&mut self, Binding { variable: declaration, depth }: Binding) -> Result<u8, Violation> {
        if let Some(index) = self.function.find_upvalue(declaration) {
            return Ok(index);
        }
        let variable = &mut self.resolution.variables[declaration as usize];
        if variable.captured.is_none() {
            self.has_late_capture |= declaration < self.committed;
            variable.captured = Some(self.resolution.captured);
            self.resolution.captured += 1;
        }
        let mut source = Capture::Slot(variable.slot);
        for function in &mut self.outer[depth + 1..] {
            source = Capture::Upvalue(match function.find_upvalue(declaration) {
                Some(index) => index,
                None => function.add_upvalue(declaration, source)?,
            });
        }
        self.function.add_upvalue(declaration, source)
    }

    /// Notes that code has been generated for all the variables so far.
    pub fn commit(&mut self) {
        self.committed = self.next_variable();
    }

    /// Whether a variable was first captured after its code had been generated, which is then wrong.
    pub fn has_late_capture(&self) -> bool {
        self.has_late_capture
    }

    /// Whether a `goto` or a `break` of this function has nowhere to go so far.
    pub fn has_unresolved_jump(&self) -> bool {
        self.function.unresolved_gotos > 0 || self.function.stray_break.is_some()
    }

    fn next_goto(&self) -> GotoId {
        self.resolution.destinations.len() as GotoId
    }

    pub fn add_break(&mut self, line: u32) {
        if !self.in_loop() && self.function.stray_break.is_none() {
            self.function.stray_break = Some((self.next_goto(), line));
        }
    }

    pub fn add_goto(&mut self, name: Symbol, line: u32) -> GotoId {
        let id = self.next_goto();
        let label = self.function.labels.get(&name).map(|&(label, _)| label);
        self.resolution.destinations.push(label.unwrap_or(LabelId::MAX));
        if label.is_none() {
            let goto = ForwardGoto { id, line, next_variable: self.next_variable() };
            self.function.forward_gotos.entry(name).or_default().push(goto);
            self.function.unresolved_gotos += 1;
        }
        id
    }

    /// Defines adjacent labels, given with their lines. If they end their block, a jump may pass
    /// declarations on its way to them, and those variables' scope then ends before the labels.
    pub fn add_labels(&mut self, names: &[(Symbol, u32)], ends_block: bool) -> Result<LabelId, Violation> {
        let label = self.resolution.label_levels.len() as LabelId;
        let function = &mut self.function;
        let block = function.blocks.last_mut().expect("a function has a block");
        let mut level = function.slots;
        // Last first, which decides the one that Lua reports.
        for &(name, line) in names.iter().rev() {
            if let Some((_, line)) = function.labels.insert(name, (label, line)) {
                return Err(Violation::RepeatedLabel { label: name, line });
            }
            block.labels.push(name);
            let Some(gotos) = function.forward_gotos.get_mut(&name) else { continue };
            for goto in gotos.drain(gotos.partition_point(|goto| goto.id < block.first_goto)..) {
                self.resolution.destinations[goto.id as usize] = label;
                function.unresolved_gotos -= 1;
                let known = function.active.partition_point(|&(variable, _)| variable < goto.next_variable);
                let Some(&(skipped, _)) = function.active.get(known) else { continue };
                let skipped = &self.resolution.variables[skipped as usize];
                if !ends_block {
                    return Err(Violation::JumpIntoScope {
                        label: name,
                        line: goto.line,
                        variable: skipped.name,
                    });
                }
                level = level.min(skipped.slot);
            }
        }
        self.resolution.label_levels.push(level);
        Ok(label)
    }
}

/// Returns the binding that this one shadows.
fn bind(bindings: &mut Vec<Option<Binding>>, name: Symbol, binding: Binding) -> Option<Binding> {
    if name.index() >= bindings.len() {
        bindings.resize(name.index() + 1, None);
    }
    bindings[name.index()].replace(binding)
}

impl FunctionScope {
    fn find_upvalue(&self, declaration: Declaration) -> Option<u8> {
        self.free.upvalues.iter().position(|&(known, _)| known == declaration).map(|index| index as u8)
    }

    fn add_upvalue(&mut self, declaration: Declaration, source: Capture) -> Result<u8, Violation> {
        let index = self.free.upvalues.len();
        if index == MAX_UPVALUES {
            return Err(Violation::Limit { what: "upvalues", limit: MAX_UPVALUES, line: self.line });
        }
        self.free.upvalues.push((declaration, source));
        Ok(index as u8)
    }
}
