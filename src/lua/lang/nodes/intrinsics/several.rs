//! Intrinsics whose helper has several results, which it leaves in the scratch object.

use super::conclude;
use crate::attempt;
use crate::base::{Compare, Effects};
use crate::heap::Value;
use crate::lua::lang::nodes::{Step, calls, index};
use crate::lua::lang::state::Scratch;
use crate::lua::lang::{HelperContext, Lua, Node, Vm};
use crate::lua::object::table::layout;
use crate::vm::{Arm, Helper, Machine, Miss, Slot};

/// The effects of such a helper.
pub const FILLS_SCRATCH: Effects = Effects::READS.using_scratch(layout::SCRATCH);

const MAX_RESULTS: usize = 256;

/// For a call that takes all results: how many it has got.
pub const COUNTS: [Arm; 4] =
    [Arm::new(6, "None"), Arm::new(7, "One"), Arm::new(8, "Two"), Arm::new(9, "Three")];

/// Where results go, so that a function and its intrinsic can share their work.
pub trait Output {
    fn context(&mut self) -> &mut HelperContext;
    /// Whether anything would read the next result.
    fn wants_more(&self) -> bool;
    fn put(&mut self, value: Value);
}

impl Output for Vm {
    #[inline(always)]
    fn context(&mut self) -> &mut HelperContext {
        self
    }

    #[inline(always)]
    fn wants_more(&self) -> bool {
        true
    }

    #[inline(always)]
    fn put(&mut self, value: Value) {
        self.push(value);
    }
}

/// A helper's output.
pub struct Results<'a> {
    cx: &'a mut HelperContext,
    wanted: usize,
    count: usize,
}

impl Results<'_> {
    /// Runs a helper's body, which refuses with `None`, and gives what the helper must return.
    /// `wanted` is the helper's last argument.
    #[inline(always)]
    pub fn of(cx: &mut HelperContext, wanted: Value, body: impl FnOnce(&mut Results) -> Option<()>) -> Value {
        let mut results = Results { cx, wanted: wanted.bits() as usize, count: 0 };
        if body(&mut results).is_none() {
            return Value::MISSING;
        }
        let count = results.count;
        while results.wants_more() {
            results.put(Value::NIL);
        }
        Value::int(count as i64)
    }

    /// Adds `count` results, but asks only for those that are wanted. It refuses a long list, for which the
    /// function may find no room on the stack.
    #[inline(always)]
    pub fn put_each(
        &mut self,
        count: usize,
        result_at: impl Fn(&HelperContext, usize) -> Value,
    ) -> Option<()> {
        if count > MAX_RESULTS {
            return None;
        }
        let asked = count.min(self.wanted.saturating_sub(self.count));
        for offset in 0..asked {
            self.put(result_at(self.cx, offset));
        }
        self.count += count - asked;
        Some(())
    }
}

impl Output for Results<'_> {
    #[inline(always)]
    fn context(&mut self) -> &mut HelperContext {
        self.cx
    }

    #[inline(always)]
    fn wants_more(&self) -> bool {
        self.count < self.wanted
    }

    #[inline(always)]
    fn put(&mut self, value: Value) {
        if let Some(cell) = self.cx.language().scratch.0.get(self.count) {
            cell.set(value);
        }
        self.count += 1;
    }
}

/// A helper may refuse after much work, which the function then repeats. So a node that has once had to
/// call the function no longer tries.
#[inline(always)]
pub(super) fn unless_refused_before(node: &Node) -> Result<(), Miss> {
    if node.has(calls::FUNCTION) { Err(Miss) } else { Ok(()) }
}

/// Ends the call with what a helper has put in its [`Results`].
#[inline(never)]
pub fn by_results<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    helper: &Helper<Lua, 4>,
    [a, b, c]: [M::Value; 3],
) -> Step<M> {
    let fixed = node.c.count().fixed();
    let wanted = fixed.unwrap_or(COUNTS.len() - 1);
    if wanted > Scratch::LENGTH {
        return Err(Miss);
    }
    unless_refused_before(node)?;
    let last = m.value(Value::int(wanted as i64));
    let count = m.helper(helper, [a, b, c, last]);
    let count = m.expect_int(count)?;
    if fixed.is_some() {
        return give_scratch(m, node, wanted);
    }
    for (expected, arm) in COUNTS.into_iter().enumerate() {
        attempt!(m, node, arm, {
            let constant = m.int(expected as i64);
            m.require(Compare::Eq, count, constant)?;
            give_scratch(m, node, expected)
        });
    }
    Err(Miss)
}

fn give_scratch<M: Machine<Lua>>(m: &mut M, node: &Node, count: usize) -> Step<M> {
    load_results(m, node.a.slot(), count);
    conclude(m, node, count)
}

/// Copies what a helper has put in its [`Results`] to the slots from `first` up.
#[inline(always)]
pub fn load_results<M: Machine<Lua>>(m: &mut M, first: Slot, count: usize) {
    for offset in 0..count {
        let value = index::scratch(m, offset);
        m.set(first + offset, value);
    }
}
