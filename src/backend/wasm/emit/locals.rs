//! Shares locals among values whose lives do not overlap. Liftoff clears every local on entry and
//! gives it a frame slot, and the host's stack is shallow.
//!
//! A life is one range of the code: from the value's first write to its last mention, or to the end
//! of the outermost loop that mentions it and begins after that write.

use wasm_encoder::ValType;

use super::code::Instruction;
use crate::backend::BackendError;
use crate::ir::{Graph, Type, Val};

/// Locals are numbered type by type, in this order. The function's parameters are the first `i32`s.
const CLASSES: [ValType; 3] = [ValType::I32, ValType::I64, ValType::F64];
const PARAMS: [Val; 3] = [Graph::VM, Graph::FRAME, Graph::ARGC];

fn class_of(ty: Type) -> usize {
    match ty {
        Type::I64 => 1,
        Type::F64 => 2,
        _ => 0,
    }
}

pub(super) struct Locals {
    /// For each value that has a local, its class and its number within the class.
    assigned: Vec<(u8, u32)>,
    counts: [u32; 3],
}

impl Locals {
    pub(super) fn index(&self, value: Val) -> u32 {
        let (class, number) = self.assigned[value.index()];
        self.counts[..usize::from(class)].iter().sum::<u32>() + number
    }

    /// Parameters included.
    pub(super) fn count(&self) -> usize {
        self.counts.iter().sum::<u32>() as usize
    }

    pub(super) fn declarations(&self) -> [(u32, ValType); 3] {
        let params = [PARAMS.len() as u32, 0, 0];
        std::array::from_fn(|class| (self.counts[class] - params[class], CLASSES[class]))
    }
}

/// Positions count from 1, as the parameters are written at 0.
#[derive(Clone, Copy)]
struct Life {
    first: u32,
    last: u32,
}

#[inline(never)]
pub(super) fn allocate(graph: &Graph, code: &[Instruction]) -> Result<Locals, BackendError> {
    let lives = lives(graph, code)?;
    // Each position has at most one birth, and a linked list of deaths.
    let mut births = vec![None; code.len() + 1];
    let mut deaths = vec![None; code.len() + 1];
    let mut next_death = vec![None; lives.len()];
    for (index, life) in lives.iter().enumerate() {
        if let Some(life) = life {
            births[life.first as usize] = Some(Val(index as u32)).filter(|_| life.first > 0);
            next_death[index] = deaths[life.last as usize].replace(Val(index as u32));
        }
    }

    let mut locals = Locals { assigned: vec![(0, 0); lives.len()], counts: [PARAMS.len() as u32, 0, 0] };
    for (number, param) in (0..).zip(PARAMS) {
        locals.assigned[param.index()] = (0, number);
    }
    let mut free: [Vec<u32>; 3] = Default::default();
    for (birth, first_death) in births.into_iter().zip(deaths) {
        if let Some(value) = birth {
            let class = class_of(graph[value].ty);
            let number = free[class].pop().unwrap_or(locals.counts[class]);
            locals.counts[class] = locals.counts[class].max(number + 1);
            locals.assigned[value.index()] = (class as u8, number);
        }
        for value in std::iter::successors(first_death, |value| next_death[value.index()]) {
            let (class, number) = locals.assigned[value.index()];
            free[usize::from(class)].push(number);
        }
    }
    Ok(locals)
}

fn lives(graph: &Graph, code: &[Instruction]) -> Result<Vec<Option<Life>>, BackendError> {
    let mut lives = vec![None; graph.insts.len()];
    for param in PARAMS {
        lives[param.index()] = Some(Life { first: 0, last: 0 });
    }
    let mut loops = loops(code).into_iter();
    let mut open_loops: Vec<Life> = Vec::new();
    for (here, &instruction) in (1..).zip(code) {
        let life = match instruction {
            Instruction::Set(value) | Instruction::Tee(value) => {
                lives[value.index()].get_or_insert(Life { first: here, last: here })
            }
            Instruction::Get(value) => lives[value.index()]
                .as_mut()
                .ok_or_else(|| BackendError::malformed("a use without a definition"))?,
            Instruction::Loop => {
                open_loops.extend(loops.next());
                continue;
            }
            _ => {
                open_loops.pop_if(|innermost| innermost.last == here);
                continue;
            }
        };
        let entered_since = open_loops.get(open_loops.partition_point(|open| open.first < life.first));
        life.last = life.last.max(entered_since.map_or(here, |outermost| outermost.last));
    }
    Ok(lives)
}

/// The extent of each loop, in the order of their beginnings.
fn loops(code: &[Instruction]) -> Vec<Life> {
    let mut loops = Vec::new();
    let mut scopes = Vec::new();
    for (here, instruction) in (1..).zip(code) {
        match instruction {
            Instruction::Block | Instruction::If(_) => scopes.push(None),
            Instruction::Loop => {
                scopes.push(Some(loops.len()));
                loops.push(Life { first: here, last: here });
            }
            Instruction::End => {
                if let Some(index) = scopes.pop().flatten() {
                    loops[index].last = here;
                }
            }
            _ => {}
        }
    }
    loops
}
