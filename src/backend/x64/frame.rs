//! Gives every value a word of the host's stack, in case it is *spilled*: put out of its register.
//!
//! Values that are never live at once share a word. A block's parameter and the arguments for it form a
//! *family*, which is given one word and one register where it can be, so that jumps need to move nothing.

use super::calls;
use super::liveness::Liveness;
use super::schedule::Schedule;
use super::values::Values;
use crate::ir::{End, Graph, Type, Val};

pub struct Frame {
    /// By value: its word, counted from the stack pointer.
    words: Vec<u32>,
    /// By value: another of its family, on the way to the one that stands for all.
    relatives: Vec<Val>,
    /// An even number, so that the stack stays aligned.
    pub word_count: u32,
}

impl Frame {
    pub fn new(graph: &Graph, schedule: &Schedule, values: &Values, liveness: &Liveness) -> Frame {
        let count = graph.insts.len();
        let mut frame =
            Frame { words: vec![0; count], relatives: (0..count as u32).map(Val).collect(), word_count: 0 };
        frame.find_families(graph, schedule, values);
        let insts = || schedule.blocks.iter().flat_map(|&block| &graph[block].insts);
        // The arguments that a call has no registers for come first.
        let outgoing = insts().map(|&inst| calls::stack_arguments(graph, inst)).max().unwrap_or(0);
        // For each word, the position from which it is free.
        let mut free_from: Vec<u32> = vec![u32::MAX; outgoing];
        let mut family_words: Vec<Option<u32>> = vec![None; count];
        // Most values die at once, so the word that was given last is the likeliest to be free.
        let mut latest = None;
        for &block in &schedule.blocks {
            for &value in graph[block].params.iter().chain(&graph[block].insts) {
                if graph[value].ty == Type::Void || value == Graph::VM || !values.has_code(value) {
                    continue;
                }
                let (start, end) = liveness.span(value);
                let family_word = &mut family_words[frame.family(value).index()];
                let is_free = |&word: &usize| free_from[word] <= start;
                let shared = family_word.map(|word| word as usize).filter(is_free);
                let word = shared.or(latest.filter(is_free));
                let word = word.or_else(|| free_from.iter().position(|&free| free <= start));
                let word = word.unwrap_or_else(|| {
                    free_from.push(0);
                    free_from.len() - 1
                });
                free_from[word] = end;
                latest = Some(word);
                family_word.get_or_insert(word as u32);
                frame.words[value.index()] = word as u32;
            }
        }
        frame.word_count = (free_from.len() as u32).next_multiple_of(2);
        frame
    }

    fn find_families(&mut self, graph: &Graph, schedule: &Schedule, values: &Values) {
        for &block in &schedule.blocks {
            let End::Jump(to, arguments) = &graph[block].end else { continue };
            for (&argument, &param) in arguments.iter().zip(&graph[*to].params) {
                let argument = values.original(argument);
                if !graph.is_constant(argument) {
                    let (a, b) = (self.family(argument), self.family(param));
                    self.relatives[a.max(b).index()] = a.min(b);
                }
            }
        }
        // A relative has a lower number, so one pass makes each point to the first of its family.
        for index in 0..self.relatives.len() {
            self.relatives[index] = self.relatives[self.relatives[index].index()];
        }
    }

    pub fn family(&self, mut value: Val) -> Val {
        while self.relatives[value.index()] != value {
            value = self.relatives[value.index()];
        }
        value
    }

    #[inline]
    pub fn word(&self, value: Val) -> u32 {
        self.words[value.index()]
    }
}
