//! A function's instructions, as they are kept. Most fit eight bytes, which is a third of what the widest take.

use super::prototype::{
    Arithmetic, Constant, Count, Instruction, Label, Operand, Register, StringId, Unaligned, UnaryOperator,
};

/// Lists the instructions that are kept as they are. The others have a narrow form only for some operands.
macro_rules! narrow_instructions {
    ($($name:ident { $($field:ident: $type:ty),* },)*) => {
        #[derive(Clone, Copy, Debug)]
        enum Narrow {
            $($name { $($field: $type),* },)*
            LoadInt { result: Register, value: i32 },
            LoadString { result: Register, value: StringId },
            OnSlots { operator: Arithmetic, result: Register, left: Register, right: Register },
            OnInt { operator: Arithmetic, result: Register, left: Register, right: i32 },
            /// An index into `Instructions::wide`.
            Wide(u32),
        }

        impl Narrow {
            #[inline(always)]
            fn of(instruction: &Instruction) -> Option<Narrow> {
                Some(match *instruction {
                    $(Instruction::$name { $($field),* } => Narrow::$name { $($field),* },)*
                    Instruction::Load { result, value: Constant::Int(value) } => {
                        Narrow::LoadInt { result, value: value.get().try_into().ok()? }
                    }
                    Instruction::Load { result, value: Constant::String(value) } => Narrow::LoadString { result, value },
                    Instruction::Arithmetic { operator, result, left: Operand::Slot(left), right } => match right {
                        Operand::Slot(right) => Narrow::OnSlots { operator, result, left, right },
                        Operand::Int(right) => Narrow::OnInt { operator, result, left, right: right.get().try_into().ok()? },
                        Operand::Float(_) => return None,
                    },
                    _ => return None,
                })
            }

            #[inline]
            fn widen(self, wide: &[Instruction]) -> Instruction {
                let arithmetic = |operator, result, left, right| {
                    Instruction::Arithmetic { operator, result, left: Operand::Slot(left), right }
                };
                match self {
                    $(Narrow::$name { $($field),* } => Instruction::$name { $($field),* },)*
                    Narrow::LoadInt { result, value } => {
                        Instruction::Load { result, value: Constant::Int(Unaligned(value.into())) }
                    }
                    Narrow::LoadString { result, value } => Instruction::Load { result, value: Constant::String(value) },
                    Narrow::OnSlots { operator, result, left, right } => {
                        arithmetic(operator, result, left, Operand::Slot(right))
                    }
                    Narrow::OnInt { operator, result, left, right } => {
                        arithmetic(operator, result, left, Operand::Int(Unaligned(right.into())))
                    }
                    Narrow::Wide(index) => wide[index as usize].clone(),
                }
            }
        }
    };
}

narrow_instructions! {
    Move { result: Register, source: Register },
    LoadData { first: Register, count: u8, at: u32 },
    GetCell { result: Register, cell: Register },
    GetUpvalue { result: Register, upvalue: u8 },
    Closure { result: Register, child: u32 },
    GetUpvalueField { result: Register, upvalue: u8, key: StringId },
    SetUpvalueField { upvalue: u8, key: StringId, value: Register },
    GetField { result: Register, table: Register, key: StringId },
    SetField { table: Register, key: StringId, value: Register },
    Method { result: Register, object: Register, key: StringId },
    GetIndex { result: Register, table: Register, key: Register },
    SetIndex { table: Register, key: Register, value: Register },
    InitField { table: Register, position: u8, value: Register },
    InitItems { table: Register, stored: u32, count: Count },
    Unary { operator: UnaryOperator, result: Register, operand: Register },
    Concat { first: Register, count: u8 },
    Jump { to: Label },
    Burn { steps: u32 },
    Test { value: Register, when: bool, to: Label },
    Call { function: Register, arguments: Count, results: Count },
    Return { first: Register, count: Count },
}

const _: () = assert!(size_of::<Narrow>() == 8);

#[derive(Debug, Default)]
pub struct Instructions {
    narrow: Vec<Narrow>,
    wide: Vec<Instruction>,
}

impl Instructions {
    pub fn len(&self) -> usize {
        self.narrow.len()
    }

    #[inline]
    pub fn at(&self, at: Label) -> Instruction {
        self.narrow[at as usize].widen(&self.wide)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Instruction> {
        self.narrow.iter().map(|narrow| narrow.widen(&self.wide))
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.narrow[..]) + size_of_val(&self.wide[..])
    }

    #[inline]
    pub(super) fn push(&mut self, instruction: Instruction) {
        let narrow = self.keep(instruction);
        self.narrow.push(narrow);
    }

    pub(super) fn replace(&mut self, at: Label, instruction: Instruction) {
        match self.narrow[at as usize] {
            Narrow::Wide(index) => self.wide[index as usize] = instruction,
            _ => self.narrow[at as usize] = self.keep(instruction),
        }
    }

    #[inline(always)]
    fn keep(&mut self, instruction: Instruction) -> Narrow {
        Narrow::of(&instruction).unwrap_or_else(|| {
            self.wide.push(instruction);
            Narrow::Wide(self.wide.len() as u32 - 1)
        })
    }

    /// See [`take_exactly`].
    pub(super) fn take(&mut self) -> Instructions {
        Instructions { narrow: take_exactly(&mut self.narrow), wide: take_exactly(&mut self.wide) }
    }
}

/// Moves the items to a list without spare room. A short list keeps its own room for the next function.
pub(super) fn take_exactly<T>(list: &mut Vec<T>) -> Vec<T> {
    const MAX_COPIED: usize = 4096;
    if list.len() > MAX_COPIED {
        list.shrink_to_fit();
        return std::mem::take(list);
    }
    let mut exact = Vec::with_capacity(list.len());
    exact.append(list);
    exact
}
