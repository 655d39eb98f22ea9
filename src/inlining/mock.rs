//! A program for tests, whose targets and sites are indices.

use super::{CallGraph, NodeInfo, Position, Refusal, Size, TargetInfo, TreeNode};
use crate::base::Cost;

#[derive(Default)]
pub struct Program {
    pub functions: Vec<Function>,
    pub sites: Vec<Site>,
}

#[derive(Clone)]
pub struct Function {
    pub name: &'static str,
    pub line: u32,
    pub nodes: Vec<TreeNode<usize>>,
    pub known_sites: u32,
    pub budget: u32,
    pub origin: usize,
    pub code_size: Option<u32>,
}

#[derive(Clone, Default)]
pub struct Site {
    pub owner: usize,
    pub target: usize,
    pub calls: u32,
    pub line: u32,
    pub is_forced: bool,
    pub is_inlined: bool,
    pub obstacle: Option<Refusal>,
}

impl Program {
    /// Every function has been called this often.
    pub const CALLS: u32 = 1000;

    pub fn function(&mut self, name: &'static str, size: usize) -> usize {
        let (origin, nodes) =
            (self.functions.len(), vec![TreeNode::new(None, Cost::Monomorphic, vec![]); size]);
        self.functions.push(Function {
            name,
            line: 20,
            nodes,
            known_sites: 1,
            budget: 0,
            origin,
            code_size: None,
        });
        origin
    }

    pub fn call(&mut self, owner: usize, target: usize, calls: u32) -> usize {
        let line = 21 + self.sites(owner).len() as u32;
        self.sites.push(Site { owner, target, calls, line, ..Site::default() });
        self.sites.len() - 1
    }

    /// Points the site at a private copy of its callee, and marks it.
    pub fn inline(&mut self, site: usize) {
        let (callee, copy) = (self.sites[site].target, self.functions.len());
        self.functions.push(self.functions[callee].clone());
        for inner in self.sites(callee) {
            self.call(copy, self.origin(self.target(inner)), self.site_calls(inner));
        }
        (self.sites[site].target, self.sites[site].is_inlined) = (copy, true);
    }
}

impl CallGraph for Program {
    type Target = usize;
    type Site = usize;

    fn size(&self, target: usize) -> Size {
        Size::of(self.functions[target].nodes.iter().map(|node| node.cost))
    }

    fn sites(&self, target: usize) -> Vec<usize> {
        (0..self.sites.len()).filter(|&site| self.sites[site].owner == target).collect()
    }

    fn nodes(&self, target: usize) -> Vec<TreeNode<usize>> {
        self.functions[target].nodes.clone()
    }

    fn calls(&self, _: usize) -> u32 {
        Self::CALLS
    }

    fn known_sites(&self, target: usize) -> u32 {
        self.functions[target].known_sites
    }

    fn raised_budget(&self, target: usize) -> u32 {
        self.functions[target].budget
    }

    fn origin(&self, target: usize) -> usize {
        self.functions[target].origin
    }

    fn code_size(&self, target: usize) -> Option<u32> {
        self.functions[target].code_size
    }

    fn target(&self, site: usize) -> usize {
        self.sites[site].target
    }

    fn site_calls(&self, site: usize) -> u32 {
        self.sites[site].calls
    }

    fn is_forced(&self, site: usize) -> bool {
        self.sites[site].is_forced
    }

    fn is_inlined(&self, site: usize) -> bool {
        self.sites[site].is_inlined
    }

    fn obstacle(&self, site: usize) -> Option<Refusal> {
        self.sites[site].obstacle
    }

    fn describe(&self, target: usize) -> TargetInfo {
        let Function { name, line, .. } = self.functions[target];
        TargetInfo::new(target as u32, name, Position::new("sim.lua", line))
    }

    fn describe_node(&self, target: usize, node: u32) -> NodeInfo {
        let (name, class) = match self.functions[target].nodes[node as usize].cost {
            Cost::Megamorphic => ("call", "CallGeneric"),
            _ => ("index", "TableGet"),
        };
        NodeInfo::new(name, class, Position::new("sim.lua", self.functions[target].line + node))
    }

    fn site_position(&self, site: usize) -> Position {
        Position::new("sim.lua", self.sites[site].line)
    }
}
