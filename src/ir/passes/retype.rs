//! Payloads are integers in the IR. This gives the float type to the loads and parameters that
//! are only ever used as floats, so that they stay out of the integer registers.

use super::aliases::Aliases;
use crate::base::Unary;
use crate::ir::{Cfg, End, Graph, Op, Type, Val};

/// Groups values that flow into each other through parameters.
struct Groups(Vec<Val>);

impl Groups {
    fn leader(&mut self, mut value: Val) -> Val {
        while self.0[value.index()] != value {
            self.0[value.index()] = self.0[self.0[value.index()].index()];
            value = self.0[value.index()];
        }
        value
    }
}

fn can_retype(graph: &Graph, value: Val) -> bool {
    graph[value].ty == Type::I64 && matches!(graph[value].op, Op::Param | Op::Load(_) | Op::SlotBits(_))
}

pub fn retype(graph: &mut Graph, cfg: &Cfg) {
    let Some(floats) = find_floats(graph, cfg) else { return };
    let is_float = |value: Val| floats.get(value.index()) == Some(&true);
    // Each retyped value gets a twin of the old type, which all of its users take at first.
    let mut twins = Vec::new();
    let mut to_twins = Aliases::default();
    for &block in &cfg.order {
        let (params, insts) = (graph[block].params.clone(), std::mem::take(&mut graph[block].insts));
        for value in params.into_iter().chain(insts) {
            if !matches!(graph[value].op, Op::Param) {
                graph[block].insts.push(value);
            }
            if is_float(value) {
                graph[value].ty = Type::F64;
                let twin = graph.append(block, Op::Unary(Unary::FloatToBits), Type::I64, &[]);
                to_twins.set(value, twin);
                twins.push((value, twin));
            }
        }
    }
    to_twins.apply(graph, cfg);
    for (value, twin) in twins {
        graph[twin].args.push(value);
    }
    let mut aliases = Aliases::default();
    for &block in &cfg.order {
        for &inst in &graph[block].insts {
            if let Some(float) = graph
                .converted(inst, Unary::BitsToFloat)
                .and_then(|bits| graph.converted(bits, Unary::FloatToBits))
            {
                aliases.set(inst, float);
            }
        }
        if let End::Jump(to, mut args) = graph[block].end.clone() {
            for (arg, param) in
                args.iter_mut().zip(graph[to].params.clone()).filter(|(_, param)| is_float(*param))
            {
                *arg = graph.emit(block, Op::Unary(Unary::BitsToFloat), graph[param].ty, &[*arg]);
            }
            graph[block].end = End::Jump(to, args);
        }
    }
    aliases.apply(graph, cfg);
}

/// Says of each value whether to retype it, unless none is to be.
fn find_floats(graph: &Graph, cfg: &Cfg) -> Option<Vec<bool>> {
    let converts = |&inst: &Val| matches!(graph[inst].op, Op::Unary(Unary::BitsToFloat | Unary::FloatToBits));
    if !cfg.order.iter().any(|&block| graph[block].insts.iter().any(converts)) {
        return None;
    }
    let mut groups = Groups((0..graph.insts.len() as u32).map(Val).collect());
    // A value, and whether it is met as a float or as something else.
    let mut evidence: Vec<(Val, bool)> = Vec::new();
    for &block in &cfg.order {
        for inst in graph[block].insts.iter().map(|&inst| &graph[inst]) {
            if !matches!(inst.op, Op::Store(_) | Op::SetSlot(_) | Op::Helper { .. }) {
                let is_float = matches!(inst.op, Op::Unary(Unary::BitsToFloat));
                let candidates = inst.args.iter().filter(|&&arg| can_retype(graph, arg));
                evidence.extend(candidates.map(|&arg| (arg, is_float)));
            }
        }
        if let End::Jump(to, args) = &graph[block].end {
            for (&arg, &param) in args.iter().zip(&graph[*to].params) {
                if can_retype(graph, arg) {
                    let (a, b) = (groups.leader(arg), groups.leader(param));
                    groups.0[a.index()] = b;
                } else if !matches!(graph[arg].op, Op::Const(_)) {
                    evidence.push((param, matches!(graph[arg].op, Op::Unary(Unary::FloatToBits))));
                }
            }
        }
    }
    let mut verdicts = vec![None; graph.insts.len()];
    for (value, is_float) in evidence {
        let verdict = &mut verdicts[groups.leader(value).index()];
        *verdict = Some(is_float && verdict.unwrap_or(true));
    }
    let floats: Vec<bool> = (0..graph.insts.len() as u32)
        .map(Val)
        .map(|value| can_retype(graph, value) && verdicts[groups.leader(value).index()] == Some(true))
        .collect();
    floats.contains(&true).then_some(floats)
}
