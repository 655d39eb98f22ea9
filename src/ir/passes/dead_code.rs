//! Removes instructions and block parameters that nothing needs.

use crate::ir::{BlockId, Cfg, End, Graph, Op, StateId, Val};

struct Marks<'a> {
    graph: &'a Graph,
    is_live: Vec<bool>,
    is_state_live: Vec<bool>,
    /// Live values whose operands may not be marked yet.
    work: Vec<Val>,
}

impl Marks<'_> {
    #[inline]
    fn need(&mut self, values: &[Val]) {
        for &value in values {
            if !std::mem::replace(&mut self.is_live[value.index()], true) {
                self.work.push(value);
            }
        }
    }

    fn need_state(&mut self, state: StateId) {
        let mut next = Some(state);
        while let Some(state) = next
            && !std::mem::replace(&mut self.is_state_live[state.index()], true)
        {
            let state = &self.graph[state];
            self.need(&state.values);
            for field in state.objects.iter().flat_map(|object| &object.fields) {
                self.need(&[field.1]);
            }
            next = state.parent;
        }
    }

    /// Marks what has an effect.
    fn need_roots(&mut self, block: BlockId) {
        let graph = self.graph;
        for &value in &graph[block].insts {
            let inst = &graph[value];
            if !inst.op.is_removable() {
                self.is_live[value.index()] = true;
                self.need(&inst.args);
                if let Some(state) = inst.op.state() {
                    self.need_state(state);
                }
            }
        }
        match graph[block].end {
            End::Exit(state) => self.need_state(state),
            End::Branch(value, ..) | End::Return(value) => self.need(&[value]),
            End::Jump(..) | End::Open => {}
        }
    }
}

/// Which values are live, and which states.
fn mark(graph: &Graph, cfg: &Cfg) -> (Vec<bool>, Vec<bool>) {
    let mut marks = Marks {
        graph,
        is_live: vec![false; graph.insts.len()],
        is_state_live: vec![false; graph.states.len()],
        work: Vec::with_capacity(graph.insts.len()),
    };
    // By parameter: the number of its block, and its index there.
    let mut homes = vec![(0_u32, 0_u32); graph.insts.len()];
    marks.need(&graph[Graph::ENTRY].params);
    for &block in &cfg.order {
        for (index, param) in (0..).zip(&graph[block].params) {
            homes[param.index()] = (block.0, index);
        }
        marks.need_roots(block);
    }
    while let Some(value) = marks.work.pop() {
        marks.need(&graph[value].args);
        if let Op::Param = graph[value].op {
            let (block, index) = homes[value.index()];
            for &from in cfg.predecessors(BlockId(block)) {
                marks.need(&[graph[from].end.operands()[index as usize]]);
            }
        }
    }
    (marks.is_live, marks.is_state_live)
}

pub fn remove(graph: &mut Graph, cfg: &Cfg) {
    let (is_live, is_state_live) = mark(graph, cfg);
    for &block in &cfg.order {
        graph[block].retain_insts(|inst| is_live[inst.index()]);
        graph.retain_params(block, cfg, |param| is_live[param.index()]);
    }
    // Later passes sweep over all states, so the unused ones are emptied.
    for (state, is_live) in graph.states.iter_mut().zip(is_state_live) {
        if !is_live && !state.values.is_empty() {
            state.values = Vec::new();
            state.objects = Vec::new();
        }
    }
}

impl Graph {
    /// Drops a block's other parameters, with the arguments that its predecessors pass for them.
    pub(super) fn retain_params(&mut self, block: BlockId, cfg: &Cfg, keep: impl Fn(Val) -> bool) {
        if self[block].params.iter().all(|&param| keep(param)) {
            return;
        }
        let params = std::mem::take(&mut self[block].params);
        for &from in cfg.predecessors(block) {
            if let End::Jump(_, args) = &mut self[from].end {
                let mut params = params.iter();
                args.retain(|_| params.next().is_some_and(|&param| keep(param)));
            }
        }
        self[block].params = params.into_iter().filter(|&param| keep(param)).collect();
    }
}
