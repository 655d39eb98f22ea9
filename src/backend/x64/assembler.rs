//! Encodes x86-64 instructions, and on request also writes each down as text.

use std::fmt::{self, Write};

/// Numbers 0 to 15 are the integer registers, and 16 to 31 the float ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reg(pub u8);

impl Reg {
    pub const COUNT: usize = 32;

    pub const RAX: Reg = Reg(0);
    pub const RCX: Reg = Reg(1);
    pub const RDX: Reg = Reg(2);
    pub const RBX: Reg = Reg(3);
    pub const RSP: Reg = Reg(4);
    pub const RSI: Reg = Reg(6);
    pub const RDI: Reg = Reg(7);
    pub const R8: Reg = Reg(8);
    pub const R9: Reg = Reg(9);
    pub const R11: Reg = Reg(11);
    pub const XMM0: Reg = Reg(16);
    pub const XMM15: Reg = Reg(31);

    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn is_float(self) -> bool {
        self.0 >= Reg::XMM0.0
    }

    fn low_bits(self) -> u8 {
        self.0 & 7
    }

    fn high_bit(self) -> u8 {
        self.0 >> 3 & 1
    }
}

/// What the instruction set calls a "register or memory" operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Reg(Reg),
    /// At a distance from a register's address.
    Memory(Reg, i32),
    /// At the sum of two registers.
    Sum(Reg, Reg),
    /// Data that follows the code. The instruction must have no immediate.
    Data(Label),
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Operand {
        Operand::Reg(reg)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    Byte,
    Half,
    Full,
}

/// A test of the flags, by its number in the instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition(pub(super) u8);

impl Condition {
    pub const OVERFLOW: Condition = Condition(0);
    pub const BELOW: Condition = Condition(2);
    pub const ABOVE_OR_EQUAL: Condition = Condition(3);
    pub const EQUAL: Condition = Condition(4);
    pub const NOT_EQUAL: Condition = Condition(5);
    pub const BELOW_OR_EQUAL: Condition = Condition(6);
    pub const ABOVE: Condition = Condition(7);
    pub const UNORDERED: Condition = Condition(10);
    pub const LESS: Condition = Condition(12);
    pub const GREATER_OR_EQUAL: Condition = Condition(13);
    pub const LESS_OR_EQUAL: Condition = Condition(14);
    pub const GREATER: Condition = Condition(15);

    pub fn negated(self) -> Condition {
        Condition(self.0 ^ 1)
    }

    fn name(self) -> &'static str {
        ["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"]
            [usize::from(self.0)]
    }
}

/// One form of an instruction: see `opcodes`.
#[derive(Clone, Copy)]
pub struct Opcode {
    pub name: &'static str,
    /// 0 for none, then 1, 2 and 3 for the prefixes 66, F3 and F2. Only VEX forms have one.
    pub prefix: u8,
    /// 0 for none, then 1, 2 and 3 for the escapes 0F, 0F 38 and 0F 3A.
    pub map: u8,
    pub byte: u8,
    /// What stands in the place of the register, in a form that has none.
    pub extension: u8,
    /// Whether the register is the source, so that it is written second.
    pub is_store: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(u32);

const UNBOUND: u32 = u32::MAX;
/// Traps, should anything run into it.
const FILLER: u8 = 0xcc;

/// A conditional jump, as it was written.
#[derive(Clone, Copy)]
struct Branch {
    condition: Condition,
    to: Label,
    /// The lengths of the code and of the listing before it.
    start: usize,
    listed: usize,
}

const BRANCH_BYTES: usize = 6;

#[derive(Default)]
pub struct Assembler {
    code: Vec<u8>,
    labels: Vec<u32>,
    /// The labels that have been bound since the last instruction, which ended at `fresh_position`.
    fresh_labels: Vec<Label>,
    fresh_position: usize,
    /// Labels at which there is only a jump, and where that goes.
    shortcuts: Vec<(Label, Label)>,
    /// The end of the last instruction that never goes on to the next.
    dead_end: Option<usize>,
    last_branch: Option<Branch>,
    /// If nothing has been written or bound since a branch and a jump that only it leads to, those two.
    fork: Option<(Branch, Label)>,
    /// The ends of the 32-bit distances that wait for their labels.
    fixups: Vec<(u32, Label)>,
    data: Vec<(u64, Label)>,
    listing: Option<String>,
}

impl Assembler {
    pub fn new(keeps_listing: bool, expected_bytes: usize) -> Assembler {
        let code = Vec::with_capacity(expected_bytes);
        Assembler { code, listing: keeps_listing.then(String::new), ..Assembler::default() }
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(UNBOUND);
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        if let Some((branch, other)) = self.fork.take()
            && branch.to == label
            && self.dead_end == Some(self.code.len())
        {
            self.invert(branch, other);
        }
        self.labels[label.0 as usize] = self.code.len() as u32;
        self.forget_stale_labels();
        self.fresh_labels.push(label);
        if let Some(listing) = &mut self.listing {
            _ = writeln!(listing, "{label}:");
        }
    }

    /// Replaces a branch over a jump by the opposite branch.
    fn invert(&mut self, branch: Branch, other: Label) {
        self.code.truncate(branch.start);
        self.fixups.truncate(self.fixups.len() - 2);
        if let Some(listing) = &mut self.listing {
            listing.truncate(branch.listed);
        }
        self.dead_end = None;
        self.jump_if(branch.condition.negated(), other);
        self.last_branch = None;
    }

    fn forget_stale_labels(&mut self) {
        if self.fresh_position != self.code.len() {
            self.fresh_position = self.code.len();
            self.fresh_labels.clear();
        }
    }

    /// A 64-bit constant in memory.
    pub fn data(&mut self, bits: u64) -> Operand {
        if let Some(&(_, label)) = self.data.iter().find(|known| known.0 == bits) {
            return Operand::Data(label);
        }
        let label = self.label();
        self.data.push((bits, label));
        Operand::Data(label)
    }

    /// `reg, operand`, or the other way round for a store.
    #[inline]
    pub fn op(&mut self, opcode: Opcode, size: Size, reg: Reg, operand: impl Into<Operand>) {
        let operand = operand.into();
        self.legacy(opcode, size, reg, operand);
        let (reg, operand) = (Shown(reg.into(), size), Shown(operand, size));
        let (first, second) = if opcode.is_store { (operand, reg) } else { (reg, operand) };
        self.note(format_args!("{} {first}, {second}", opcode.name));
    }

    /// A form with one operand.
    pub fn unary(&mut self, opcode: Opcode, size: Size, operand: impl Into<Operand>) {
        let operand = operand.into();
        self.legacy(opcode, size, Reg(opcode.extension), operand);
        self.note(format_args!("{} {}", opcode.name, Shown(operand, size)));
    }

    /// A form with one operand and an immediate, which is as long as `immediate_size` says.
    #[inline]
    pub fn with_immediate(
        &mut self,
        opcode: Opcode,
        size: Size,
        operand: impl Into<Operand>,
        (immediate, immediate_size): (i32, Size),
    ) {
        let operand = operand.into();
        self.legacy(opcode, size, Reg(opcode.extension), operand);
        match immediate_size {
            Size::Byte => self.code.push(immediate as u8),
            _ => self.code.extend(immediate.to_le_bytes()),
        }
        self.note(format_args!("{} {}, {immediate}", opcode.name, Shown(operand, size)));
    }

    /// A VEX form, which may have a second register.
    pub fn vex(
        &mut self,
        opcode: Opcode,
        size: Size,
        reg: Reg,
        second: Option<Reg>,
        operand: impl Into<Operand>,
    ) {
        let operand = operand.into();
        let extensions = extension_bits(reg, operand);
        let wide = u8::from(size == Size::Full);
        let tail = (!second.map_or(0, |second| second.0) & 15) << 3 | opcode.prefix;
        if opcode.map == 1 && extensions & 3 == 0 && wide == 0 {
            self.code.extend([0xc5, !extensions >> 2 << 7 | tail, opcode.byte]);
        } else {
            self.code.extend([0xc4, !extensions << 5 | opcode.map, wide << 7 | tail, opcode.byte]);
        }
        self.operands(reg, operand);
        let (name, reg, operand) = (opcode.name, Shown(reg.into(), size), Shown(operand, size));
        match second.map(|second| Shown(second.into(), size)) {
            None if opcode.is_store => self.note(format_args!("{name} {operand}, {reg}")),
            None => self.note(format_args!("{name} {reg}, {operand}")),
            // A shift's second register is its count.
            Some(count) if opcode.map == 2 => self.note(format_args!("{name} {reg}, {operand}, {count}")),
            Some(second) => self.note(format_args!("{name} {reg}, {second}, {operand}")),
        }
    }

    /// Ends a VEX form that takes an immediate.
    pub fn mode(&mut self, mode: u8) {
        self.code.push(mode);
        if let Some(listing) = &mut self.listing {
            listing.pop();
            _ = writeln!(listing, ", {mode}");
        }
    }

    /// Leaves the flags as they are.
    pub fn load_constant(&mut self, reg: Reg, bits: u64) {
        if let Ok(narrow) = u32::try_from(bits) {
            self.with_register(0xb8, reg);
            self.code.extend(narrow.to_le_bytes());
        } else {
            self.code.extend([0x48 | reg.high_bit(), 0xb8 | reg.low_bits()]);
            self.code.extend(bits.to_le_bytes());
        }
        self.note(format_args!("mov {}, {bits:#x}", Shown(reg.into(), Size::Full)));
    }

    /// `reg = operand` if the condition holds.
    pub fn move_if(&mut self, condition: Condition, reg: Reg, operand: impl Into<Operand>) {
        let operand = operand.into();
        self.legacy(conditional(0x40, condition), Size::Full, reg, operand);
        let (reg, operand) = (Shown(reg.into(), Size::Full), Shown(operand, Size::Full));
        self.note(format_args!("cmov{} {reg}, {operand}", condition.name()));
    }

    /// Sets the lowest byte of `rax` to the condition's truth.
    pub fn set_if(&mut self, condition: Condition) {
        self.legacy(conditional(0x90, condition), Size::Half, Reg::RAX, Reg::RAX.into());
        self.note(format_args!("set{} al", condition.name()));
    }

    /// Fills `rdx` with the sign of `rax`.
    pub fn extend_sign(&mut self, size: Size) {
        self.code.extend((size == Size::Full).then_some(0x48));
        self.code.push(0x99);
        self.note(format_args!("{}", if size == Size::Full { "cqo" } else { "cdq" }));
    }

    pub fn push(&mut self, reg: Reg) {
        self.with_register(0x50, reg);
        self.note(format_args!("push {}", Shown(reg.into(), Size::Full)));
    }

    pub fn pop(&mut self, reg: Reg) {
        self.with_register(0x58, reg);
        self.note(format_args!("pop {}", Shown(reg.into(), Size::Full)));
    }

    pub fn ret(&mut self) {
        self.code.push(0xc3);
        self.fork = None;
        self.dead_end = Some(self.code.len());
        self.note(format_args!("ret"));
    }

    /// Whatever would jump to this jump goes straight on to the label. If nothing else leads here, it is left out.
    pub fn jump(&mut self, label: Label) {
        self.forget_stale_labels();
        // A shortcut to a label that is bound could close a circle of shortcuts.
        if self.labels[label.0 as usize] == UNBOUND {
            self.shortcuts.extend(self.fresh_labels.drain(..).map(|fresh| (fresh, label)));
            if self.dead_end == Some(self.code.len()) {
                return self.note(format_args!("same as {label}"));
            }
        }
        let follows = |branch: &Branch| branch.start + BRANCH_BYTES == self.code.len();
        let branch = self.last_branch.take().filter(follows).filter(|_| self.fresh_labels.is_empty());
        self.fork = branch.map(|branch| (branch, label));
        self.code.push(0xe9);
        self.distance_to(label);
        self.dead_end = Some(self.code.len());
        self.note(format_args!("jmp {label}"));
    }

    pub fn jump_if(&mut self, condition: Condition, label: Label) {
        let listed = self.listing.as_ref().map_or(0, String::len);
        self.last_branch = Some(Branch { condition, to: label, start: self.code.len(), listed });
        self.code.extend([0x0f, 0x80 | condition.0]);
        self.distance_to(label);
        self.note(format_args!("j{} {label}", condition.name()));
    }

    pub fn call(&mut self, label: Label) {
        self.code.push(0xe8);
        self.distance_to(label);
        self.note(format_args!("call {label}"));
    }

    /// Leaves room at the start for [`Assembler::finish`] to put a prologue in.
    pub fn reserve(&mut self, bytes: usize) {
        self.code.resize(bytes, FILLER);
    }

    /// Puts the prologue at the end of the `reserved` bytes, and binds `entry` to it. Gives the code, the
    /// entry's offset in it, and the listing.
    pub fn finish(
        mut self,
        reserved: usize,
        prologue: Assembler,
        entry: Label,
    ) -> (Vec<u8>, usize, Option<String>) {
        let start = reserved - prologue.code.len();
        self.code[start..reserved].copy_from_slice(&prologue.code);
        self.labels[entry.0 as usize] = start as u32;
        for (bits, label) in std::mem::take(&mut self.data) {
            self.code.resize(self.code.len().next_multiple_of(size_of::<u64>()), FILLER);
            self.bind(label);
            self.code.extend(bits.to_le_bytes());
            self.note(format_args!("data {bits:#x}"));
        }
        // The logical operations on floats read 16 bytes.
        self.code.extend([FILLER; size_of::<u64>()]);
        for &(from, to) in self.shortcuts.iter().rev() {
            self.labels[from.0 as usize] = self.labels[to.0 as usize];
        }
        for &(end, label) in &self.fixups {
            let position = self.labels[label.0 as usize];
            assert!(position != UNBOUND, "a jump goes to a block that has no code");
            self.code[end as usize - 4..end as usize]
                .copy_from_slice(&position.wrapping_sub(end).to_le_bytes());
        }
        let listing =
            prologue.listing.zip(self.listing).map(|(head, body)| format!("{entry}:\n{head}{body}"));
        (self.code, start, listing)
    }

    #[inline(always)]
    fn note(&mut self, text: fmt::Arguments) {
        if let Some(listing) = &mut self.listing {
            _ = writeln!(listing, "  {text}");
        }
    }

    fn distance_to(&mut self, label: Label) {
        self.code.extend([0; 4]);
        self.fixups.push((self.code.len() as u32, label));
    }

    fn with_register(&mut self, byte: u8, reg: Reg) {
        self.code.extend((reg.high_bit() == 1).then_some(0x41));
        self.code.push(byte | reg.low_bits());
    }

    fn legacy(&mut self, opcode: Opcode, size: Size, reg: Reg, operand: Operand) {
        let rex = u8::from(size == Size::Full) << 3 | extension_bits(reg, operand);
        // Without the prefix, the numbers of some byte registers mean others.
        if rex != 0 || size == Size::Byte {
            self.code.push(0x40 | rex);
        }
        if opcode.map == 1 {
            self.code.push(0x0f);
        }
        self.code.push(opcode.byte);
        self.operands(reg, operand);
    }

    /// The ModRM byte and what follows it.
    fn operands(&mut self, reg: Reg, operand: Operand) {
        const HAS_INDEX: u8 = 4;
        /// Without a displacement, this number means the instruction's own address.
        const RELATIVE: u8 = 5;
        let reg = reg.low_bits() << 3;
        let (base, index, offset) = match operand {
            Operand::Reg(other) => return self.code.push(0xc0 | reg | other.low_bits()),
            Operand::Data(label) => {
                self.code.push(reg | RELATIVE);
                return self.distance_to(label);
            }
            Operand::Memory(base, offset) => (base.low_bits(), None, offset),
            Operand::Sum(base, index) => (base.low_bits(), Some(index.low_bits()), 0),
        };
        let (mode, offset_bytes) = match offset {
            0 if base != RELATIVE => (0x00, 0),
            -128..=127 => (0x40, 1),
            _ => (0x80, 4),
        };
        if index.is_some() || base == HAS_INDEX {
            self.code.extend([mode | reg | HAS_INDEX, index.unwrap_or(HAS_INDEX) << 3 | base]);
        } else {
            self.code.push(mode | reg | base);
        }
        match offset_bytes {
            0 => {}
            1 => self.code.push(offset as u8),
            _ => self.code.extend(offset.to_le_bytes()),
        }
    }
}

fn conditional(first: u8, condition: Condition) -> Opcode {
    Opcode { name: "", prefix: 0, map: 1, byte: first | condition.0, extension: 0, is_store: false }
}

/// The fourth bits of the register, the index and the base, as prefixes hold them.
fn extension_bits(reg: Reg, operand: Operand) -> u8 {
    let rest = match operand {
        Operand::Reg(base) | Operand::Memory(base, _) => base.high_bit(),
        Operand::Sum(base, index) => index.high_bit() << 1 | base.high_bit(),
        Operand::Data(_) => 0,
    };
    reg.high_bit() << 2 | rest
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "label{}", self.0)
    }
}

/// An operand as a listing has it.
struct Shown(Operand, Size);

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const NAMES: [&str; 8] = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"];
        let full = |reg: Reg| Shown(reg.into(), Size::Full);
        match *self {
            Shown(Operand::Reg(reg), _) if reg.is_float() => write!(f, "xmm{}", reg.0 - Reg::XMM0.0),
            Shown(Operand::Reg(reg), Size::Full) if reg.0 < 8 => write!(f, "r{}", NAMES[reg.index()]),
            Shown(Operand::Reg(reg), _) if reg.0 < 8 => write!(f, "e{}", NAMES[reg.index()]),
            Shown(Operand::Reg(reg), Size::Full) => write!(f, "r{}", reg.0),
            Shown(Operand::Reg(reg), _) => write!(f, "r{}d", reg.0),
            Shown(Operand::Memory(base, offset), Size::Byte) => write!(f, "byte [{}{offset:+}]", full(base)),
            Shown(Operand::Memory(base, offset), _) => write!(f, "[{}{offset:+}]", full(base)),
            Shown(Operand::Sum(base, index), _) => write!(f, "[{}+{}]", full(base), full(index)),
            Shown(Operand::Data(label), _) => write!(f, "[{label}]"),
        }
    }
}
