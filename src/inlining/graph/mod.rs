//! The graph inliner: judges the calls that remain in the optimized IR, and has it recorded again.
//!
//! Recording after each acceptance would take quadratic time. Instead the worklist is played from the
//! start on what is known: each call seen so far, and the nodes that inlining it adds. The outcome is
//! recorded, which exposes more calls and replaces estimates with measurements, until a play accepts
//! nothing new. Verdicts keep the worklist's order, at about one recording for each level of nesting.
//! The approximation is that one recording's growth is shared among its new callees by their sizes.

mod call;
mod policy;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashMap;

pub use call::{Binding, Callee, Candidate, Shape};
pub use policy::Acceptance;
use policy::Judge;

use super::{CallGraph, Decision, DecisionTree, Refusal};
use crate::options::{GraphOrder, Options};

/// Recordings beyond the nesting limit, for when measurements make room for calls that were cut off.
const SPARE_RECORDINGS: u32 = 8;

/// What recording and optimizing with a decision tree gave.
#[derive(Clone, Debug)]
pub struct Recording<S> {
    size: u32,
    calls: Vec<Candidate<S>>,
}

impl<S> Recording<S> {
    /// A graph of `size` IR nodes, with the calls that remain in it in execution order.
    pub fn new(size: u32, calls: Vec<Candidate<S>>) -> Self {
        Self { size, calls }
    }
}

/// The verdict on one call.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verdict<S> {
    /// The call.
    pub call: Candidate<S>,
    /// Its shape, unless it has no known callee.
    pub shape: Option<Shape>,
    /// Its expected executions per entry to the compiled root.
    pub probability: f64,
    /// Why it is inlined, or why not.
    pub result: Result<Acceptance, Refusal>,
}

impl<S> Verdict<S> {
    /// The expected executions of a megamorphic call's fallback, per entry to the compiled root.
    pub fn fallback_probability(&self) -> f64 {
        self.probability * self.call.unrecorded
    }
}

/// What the graph inliner decided.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome<S, T> {
    /// It inlines exactly what the latest recording did.
    pub tree: Decision<S, T>,
    /// In the worklist's order.
    pub verdicts: Vec<Verdict<S>>,
}

/// Runs the graph inliner. The last graph that `record` makes is the one to compile; an error from it ends
/// the run. Without `may_guard`, only calls that need no guard are inlined.
pub fn inline<G: CallGraph, E>(
    graph: &G,
    root: G::Target,
    options: &Options,
    may_guard: bool,
    mut record: impl FnMut(&DecisionTree<G>) -> Result<Recording<G::Site>, E>,
) -> Result<Outcome<G::Site, G::Target>, E> {
    let mut tree = Decision::empty(graph, root);
    let first = record(&tree)?;
    let mut worklist = Worklist {
        judge: Judge { graph, root, options, may_guard },
        calls: Vec::new(),
        numbers: FxHashMap::default(),
        roots: Vec::new(),
        root_size: first.size.into(),
        density: (f64::from(first.size) / f64::from(tree.size().nodes)).max(1.0),
        wants_preferred: first.calls.iter().any(|call| call.is_preferred),
    };
    worklist.learn(first.calls);
    let mut recordings_left = options.max_inline_level.saturating_add(SPARE_RECORDINGS);
    loop {
        let steps = worklist.play();
        tree = worklist.tree(&steps);
        let accepted =
            || steps.iter().filter(|step| step.result.is_ok()).map(|step| &worklist.calls[step.call]);
        let is_final = recordings_left == 0 || accepted().all(|call| call.growth.is_some());
        let is_recorded = accepted().all(|call| call.is_inlined)
            && accepted().count() == worklist.calls.iter().filter(|call| call.is_inlined).count();
        let recording = if is_recorded { None } else { Some(record(&tree)?) };
        match recording {
            Some(recording) if !is_final => {
                worklist.measure(&steps, recording.size);
                worklist.learn(recording.calls);
                recordings_left -= 1;
            }
            _ => {
                return Ok(Outcome {
                    tree,
                    verdicts: steps.iter().map(|step| worklist.verdict(step)).collect(),
                });
            }
        }
    }
}

/// A call that some recording has shown.
struct Call<S> {
    candidate: Candidate<S>,
    /// The calls in its callees' bodies, with the share of this call that reaches each body.
    exposed: Vec<(usize, f64)>,
    /// The IR nodes that inlining it adds, once it has been recorded.
    growth: Option<f64>,
    /// Whether the latest recording inlined it.
    is_inlined: bool,
    /// Whether it was gone from the latest recording that held its function.
    is_dead: bool,
}

/// A call's turn in one play of the worklist.
struct Step {
    call: usize,
    probability: f64,
    result: Result<Acceptance, Refusal>,
}

struct Worklist<'a, G: CallGraph> {
    judge: Judge<'a, G>,
    calls: Vec<Call<G::Site>>,
    /// Indices into `calls`, by path and node.
    numbers: FxHashMap<(Vec<G::Site>, u32), usize>,
    roots: Vec<(usize, f64)>,
    root_size: f64,
    /// IR nodes per tree node, for estimates.
    density: f64,
    wants_preferred: bool,
}

impl<G: CallGraph> Worklist<'_, G> {
    fn play(&self) -> Vec<Step> {
        let options = self.judge.options;
        let (mut steps, mut size) = (Vec::new(), self.root_size);
        // The next call in execution order is last. Each has its function's probability.
        let mut pending: Vec<_> = self.roots.iter().rev().copied().collect();
        while !pending.is_empty() {
            let is_full = size >= options.max_desired_size.into();
            let mut next = pending.len() - 1;
            if options.graph_order == GraphOrder::Priority && !is_full {
                let weight = |at: usize| self.calls[pending[at].0].candidate.weight(options);
                next =
                    (0..next).rev().fold(next, |best, at| if weight(at) < weight(best) { at } else { best });
            }
            let (number, entries) = pending.remove(next);
            let call = &self.calls[number];
            let probability = entries * call.candidate.frequency;
            let result = if is_full {
                Err(Refusal::CutOffBySize)
            } else if call.is_dead {
                Err(Refusal::DeadCode)
            } else {
                self.judge.judge(&call.candidate, probability, size)
            };
            if result.is_ok() {
                size += call.growth.unwrap_or(self.density * call.candidate.size());
                pending.extend(call.exposed.iter().rev().map(|&(inner, share)| (inner, probability * share)));
            }
            steps.push(Step { call: number, probability, result });
        }
        steps
    }

    fn tree(&self, steps: &[Step]) -> DecisionTree<G> {
        let mut tree = Decision::empty(self.judge.graph, self.judge.root);
        for step in steps {
            let Candidate { path, callees, .. } = &self.calls[step.call].candidate;
            for callee in callees {
                tree.extend(self.judge.graph, path, callee.site, step.result.err());
            }
        }
        tree
    }

    /// Accounts for the size of the graph that these steps gave.
    fn measure(&mut self, steps: &[Step], size: u32) {
        let (mut unexplained, mut new_nodes) = (f64::from(size) - self.root_size, 0.0);
        self.calls.iter_mut().for_each(|call| call.is_inlined = false);
        for step in steps {
            let call = &mut self.calls[step.call];
            // Until `learn` sees it again.
            (call.is_inlined, call.is_dead) = (step.result.is_ok(), step.result.is_err());
            match call.growth {
                _ if !call.is_inlined => {}
                Some(growth) => unexplained -= growth,
                None => new_nodes += call.candidate.size(),
            }
        }
        let density = unexplained / new_nodes;
        for call in self.calls.iter_mut().filter(|call| call.is_inlined) {
            call.growth.get_or_insert(density * call.candidate.size());
        }
        self.density = density.max(1.0);
    }

    /// Takes in the calls that remain in the latest recording.
    fn learn(&mut self, candidates: Vec<Candidate<G::Site>>) {
        for candidate in candidates {
            let key = (candidate.path.clone(), candidate.node);
            if let Some(&number) = self.numbers.get(&key) {
                // What remains of an inlined call is its fallback, which is never inlined. Of the copies
                // that peeling a loop makes, the first speaks for all.
                let call = &mut self.calls[number];
                if std::mem::take(&mut call.is_dead) {
                    call.candidate = candidate;
                }
                continue;
            }
            let number = self.calls.len();
            match candidate.path.split_last() {
                None if self.wants_preferred && !candidate.is_preferred => continue,
                None => self.roots.push((number, 1.0)),
                Some((&site, path)) => {
                    let mut inlined =
                        self.calls.iter_mut().filter(|it| it.is_inlined && it.candidate.path == path);
                    let owner = inlined.find_map(|it| Some((it.candidate.share(site)?, &mut it.exposed)));
                    let Some((share, exposed)) = owner else { continue };
                    exposed.push((number, share));
                }
            }
            self.numbers.insert(key, number);
            self.calls.push(Call {
                candidate,
                exposed: Vec::new(),
                growth: None,
                is_inlined: false,
                is_dead: false,
            });
        }
    }

    fn verdict(&self, &Step { call, probability, result }: &Step) -> Verdict<G::Site> {
        let call = self.calls[call].candidate.clone();
        Verdict { shape: call.shape(), call, probability, result }
    }
}
