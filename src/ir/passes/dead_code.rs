//! Removes instructions and block parameters that nothing needs.

use crate::ir::{BlockId, Cfg, End, Graph, StateId, Val};

pub fn remove(graph: &mut Graph) {
    let cfg = Cfg::new(graph);
    let mut homes: Vec<Option<(BlockId, usize)>> = vec![None; graph.insts.len()];
    let (mut work, mut states): (Vec<Val>, Vec<StateId>) = (graph[Graph::ENTRY].params.clone(), Vec::new());
    for &id in &cfg.order {
        let block = &graph[id];
        block.params.iter().enumerate().for_each(|(index, param)| homes[param.index()] = Some((id, index)));
        work.extend(block.insts.iter().filter(|&&inst| !graph[inst].op.is_removable()));
        states.extend(block.insts.iter().filter_map(|&inst| graph[inst].op.state()));
        match block.end {
            End::Exit(state) => states.push(state),
            End::Jump(..) => {}
            _ => work.extend(block.end.operands()),
        }
    }
    let mut is_seen = vec![false; graph.states.len()];
    while let Some(state) = states.pop() {
        if !std::mem::replace(&mut is_seen[state.index()], true) {
            work.extend(graph[state].operands());
            states.extend(graph[state].parent);
        }
    }
    let mut is_live = vec![false; graph.insts.len()];
    while let Some(value) = work.pop() {
        if !std::mem::replace(&mut is_live[value.index()], true) {
            work.extend(&graph[value].args);
            if let Some((block, index)) = homes[value.index()] {
                work.extend(cfg.predecessors(block).iter().map(|&from| graph[from].end.operands()[index]));
            }
        }
    }
    for &block in &cfg.order {
        graph[block].insts.retain(|inst| is_live[inst.index()]);
        graph.retain_params(block, cfg.predecessors(block), |param| is_live[param.index()]);
    }
    // Later passes sweep over all states, so the unused ones are emptied.
    graph
        .states
        .iter_mut()
        .zip(is_seen)
        .filter(|(_, is_seen)| !is_seen)
        .for_each(|(state, _)| state.values = Vec::new());
}

impl Graph {
    /// Drops a block's other parameters, with the arguments that its predecessors pass for them.
    pub(super) fn retain_params(
        &mut self,
        block: BlockId,
        predecessors: &[BlockId],
        keep: impl Fn(Val) -> bool,
    ) {
        if self[block].params.iter().all(|&param| keep(param)) {
            return;
        }
        let params = std::mem::take(&mut self[block].params);
        for &from in predecessors {
            if let End::Jump(_, args) = &mut self[from].end {
                let mut params = params.iter();
                args.retain(|_| params.next().is_some_and(|&param| keep(param)));
            }
        }
        self[block].params = params.into_iter().filter(|&param| keep(param)).collect();
    }
}
