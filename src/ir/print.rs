//! The IR as text. Values, blocks and objects are numbered in order of appearance, so the text
//! holds no addresses and is the same on every run.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::{BlockId, Cfg, End, Graph, Op, StateId, Type, Val, Width};
use crate::events::{Listing, Stage};

struct Printer<'a> {
    graph: &'a Graph,
    cfg: Cfg,
    values: FxHashMap<Val, usize>,
    objects: FxHashMap<usize, usize>,
}

fn number<K: std::hash::Hash + Eq>(numbers: &mut FxHashMap<K, usize>, key: K) -> usize {
    let next = numbers.len();
    *numbers.entry(key).or_insert(next)
}

fn lowercase(name: impl std::fmt::Debug) -> String {
    format!("{name:?}").to_ascii_lowercase()
}

impl Printer<'_> {
    fn value(&mut self, value: Val) -> String {
        let inst = &self.graph[value];
        match (inst.op, inst.ty) {
            (Op::Const(bits), Type::F64) => format!("{:?}", f64::from_bits(bits)),
            (Op::Const(0), Type::Ptr) => "null".into(),
            (Op::Const(address), Type::Ptr) => {
                format!("engine{}", number(&mut self.objects, address as usize))
            }
            (Op::Const(_), _) => self.graph.int_of(value).unwrap_or_default().to_string(),
            (Op::Object(address), _) => format!("object{}", number(&mut self.objects, address)),
            (Op::Virtual { allocation, offset }, _) => {
                format!("virtual{}+{offset}", number(&mut self.values, allocation))
            }
            _ => format!("v{}", number(&mut self.values, value)),
        }
    }

    fn list(&mut self, values: &[Val]) -> String {
        values.iter().map(|&value| self.value(value)).collect::<Vec<_>>().join(", ")
    }

    fn block(&self, block: BlockId) -> String {
        format!("b{}", self.cfg.rank(block))
    }

    fn state(&mut self, id: StateId) -> String {
        let mut frames = Vec::new();
        for state in self.graph.frames(id) {
            let slots =
                state.slots().map(|(_, tag, bits)| format!("{}:{}", self.value(tag), self.value(bits)));
            frames.insert(0, format!("@{} [{}]", state.place.node, slots.collect::<Vec<_>>().join(" ")));
        }
        let state = &self.graph[id];
        let removed = if state.objects.is_empty() {
            String::new()
        } else {
            format!(" with {} virtual", state.objects.len())
        };
        format!("{} {}{removed}", state.reason.name(), frames.join(" > "))
    }

    fn inst(&mut self, value: Val) -> String {
        let inst = &self.graph[value];
        let name = match inst.op {
            Op::Binary(op) => lowercase(op),
            Op::Compare(op) => lowercase(op),
            Op::Unary(op) => lowercase(op),
            Op::Load(access) | Op::Store(access) => {
                let verb = if inst.ty == Type::Void { "store" } else { "load" };
                format!(
                    "{verb}{} +{} class {}",
                    if access.width == Width::Byte { " byte" } else { "" },
                    access.offset,
                    access.class.0
                )
            }
            Op::CallHost(function) => format!("call host {}", self.graph[function].name),
            Op::Guard { expected, .. } => if expected { "guard" } else { "guard not" }.into(),
            Op::Helper { entry, .. } => format!("helper {}", self.graph[entry].name),
            Op::Call { function, .. } => format!("call slot {function}"),
            Op::Poll(..) => "poll".into(),
            op => lowercase(op),
        };
        let args = self.list(&inst.args);
        let result = if inst.ty == Type::Void {
            String::new()
        } else {
            format!("{}: {} = ", self.value(value), lowercase(inst.ty))
        };
        let exit = inst.op.state().map(|state| format!(" else {}", self.state(state))).unwrap_or_default();
        format!("{result}{name}{}{args}{exit}", if args.is_empty() { "" } else { " " })
    }

    fn end(&mut self, end: &End) -> String {
        match *end {
            End::Open => "open".into(),
            End::Jump(to, ref args) => format!("jump {}({})", self.block(to), self.list(args)),
            End::Branch(condition, yes, no) => {
                format!("branch {} ? {} : {}", self.value(condition), self.block(yes), self.block(no))
            }
            End::Return(status) => format!("return {}", self.value(status)),
            End::Exit(state) => format!("exit {}", self.state(state)),
        }
    }
}

pub fn print(graph: &Graph) -> String {
    listing(graph, Stage::Optimized).text
}

/// The text, with the source lines if the graph knows them.
pub fn listing(graph: &Graph, stage: Stage) -> Listing {
    let mut printer =
        Printer { graph, cfg: Cfg::new(graph), values: FxHashMap::default(), objects: FxHashMap::default() };
    let (mut listing, mut row) = (Listing::new(stage, String::new()), 0);
    for id in printer.cfg.order.clone() {
        let block = &graph[id];
        let params: Vec<_> = block
            .params
            .iter()
            .map(|&param| format!("{}: {}", printer.value(param), lowercase(graph[param].ty)))
            .collect();
        let cold = if block.cold { " cold" } else { "" };
        _ = writeln!(listing.text, "{}({}):{cold}", printer.block(id), params.join(", "));
        listing.ascribe(row, None);
        for &inst in &block.insts {
            row += 1;
            _ = writeln!(listing.text, "  {}", printer.inst(inst));
            // What a pass has added belongs with the instruction before it.
            if let Some(source) = graph.source_of(inst) {
                listing.ascribe(row, Some(source));
            }
        }
        _ = writeln!(listing.text, "  {}", printer.end(&block.end));
        row += 2;
    }
    listing
}
