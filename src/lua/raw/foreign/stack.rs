//! Indices, moving values about, and values that are to be closed.

use std::cell::Cell;
use std::ffi::c_int;

use smallvec::SmallVec;

use super::{Index, Leave, REGISTRY, State};
use crate::heap::Value;
use crate::lua::lang::Function;
use crate::lua::lang::error::Error;
use crate::lua::lang::state::Event;

/// The stack.
impl State {
    /// For any index but a pseudo-index. It may lie outside the stack.
    #[inline(always)]
    pub(super) fn position(self, index: Index) -> usize {
        let origin = if index > 0 { self.head().base.get().wrapping_sub(1) } else { self.vm().top() };
        origin.wrapping_add_signed(index as isize)
    }

    /// `None` if there is no value at the index.
    #[inline(always)]
    pub(super) fn value(self, index: Index) -> Option<Value> {
        debug_assert!(self.is_selected());
        if index > REGISTRY {
            return self.vm().value_below_top(self.position(index));
        }
        std::hint::cold_path();
        if index == REGISTRY {
            return Some(self.vm().language.registry.into());
        }
        let (function, index) = self.own_upvalue(index)?;
        function.captures().get(index).map(Cell::get)
    }

    /// The running C function, and which of its captures a pseudo-index names.
    #[inline(always)]
    fn own_upvalue(self, index: Index) -> Option<(Function, usize)> {
        let function: Function = self.vm().value_below_top(self.head().base.get().wrapping_sub(1))?.get()?;
        let index = (REGISTRY - 1 - index) as usize;
        // The last capture is the function's address.
        (index + 1 < function.captures().len()).then_some((function, index))
    }

    #[inline(always)]
    pub(super) fn at(self, index: Index) -> Value {
        self.value(index).unwrap_or(Value::NIL)
    }

    #[inline(always)]
    pub(super) fn put(self, index: Index, value: Value) {
        if index > REGISTRY {
            self.vm().set_at(self.position(index), value);
        } else if let Some((function, index)) = self.own_upvalue(index) {
            function.captures()[index].set(value);
            self.vm().heap.barrier(function, value);
        }
    }

    #[inline(always)]
    pub(super) fn push(self, value: impl Into<Value>) {
        /// It cannot unwind, so its callers can jump to it.
        #[cold]
        #[inline(never)]
        extern "C" fn grow_and_push(state: State, value: Value) {
            state.vm().push(value);
        }
        debug_assert!(self.is_selected());
        let value = value.into();
        if !self.vm().push_in_place(value) {
            grow_and_push(self, value);
        }
    }

    #[inline(always)]
    pub(super) fn take(self) -> Value {
        let value = self.at(-1);
        self.drop_values(1);
        value
    }

    /// `lua_pop`, for values that are not to be closed.
    #[inline(always)]
    pub fn drop_values(self, count: usize) {
        let vm = self.vm();
        vm.lower_top(vm.top().wrapping_sub(count));
    }

    /// `lua_gettop`.
    #[inline(always)]
    pub fn top(self) -> Index {
        self.vm().top().wrapping_sub(self.head().base.get()) as Index
    }

    /// `lua_absindex`.
    #[inline(always)]
    pub fn absolute(self, index: Index) -> Index {
        if index > 0 || index <= REGISTRY { index } else { self.top() + 1 + index }
    }

    /// `lua_settop`.
    #[inline(always)]
    pub fn set_top(self, index: Index) -> Result<(), Leave> {
        let (base, top) = (self.head().base.get(), self.vm().top());
        let end = if index >= 0 { base } else { top + 1 }.wrapping_add_signed(index as isize);
        if self.head().has_marks.get() || !(base..=top).contains(&end) {
            return self.close_and_resize(end.cast_signed().max(base.cast_signed()).cast_unsigned());
        }
        self.vm().lower_top(end);
        Ok(())
    }

    #[inline(never)]
    fn close_and_resize(self, end: usize) -> Result<(), Leave> {
        self.close_from(end)?;
        self.vm().resize_to(end);
        Ok(())
    }

    /// `lua_checkstack`.
    #[inline]
    pub fn reserve(self, count: c_int) -> bool {
        // As in Lua 5.4, the running function takes a slot too.
        self.vm().reserve(count.max(0) as usize + 1)
    }

    /// `lua_pushvalue`.
    #[inline(always)]
    pub fn push_value(self, index: Index) {
        self.push(self.at(index));
    }

    /// `lua_copy`.
    #[inline(always)]
    pub fn copy(self, from: Index, to: Index) {
        self.put(to, self.at(from));
    }

    /// `lua_rotate`.
    #[inline]
    pub fn rotate(self, index: Index, places: c_int) {
        let Some(values) = self.vm().values_from_mut(self.position(index)) else { return };
        match (places, values) {
            (_, []) => {}
            // These are `lua_insert` and `lua_remove`, for whose few values `memmove` would cost more than it saves.
            (1, values) => {
                let last = values[values.len() - 1].read_in_parts();
                values.iter_mut().fold(last, |carried, slot| exchange(slot, carried));
            }
            (-1, values) => {
                let first = values[0].read_in_parts();
                values.iter_mut().rfold(first, |carried, slot| exchange(slot, carried));
            }
            (_, values) => values.rotate_right((places as isize).rem_euclid(values.len() as isize) as usize),
        }
    }

    /// `lua_xmove`. It leaves `to` selected.
    pub fn move_to(self, to: State, count: c_int) {
        let vm = self.vm();
        let count = count.clamp(0, self.top()) as usize;
        let values = SmallVec::<[Value; 8]>::from_slice(vm.span(vm.top() - count..vm.top()));
        self.drop_values(count);
        to.select();
        values.into_iter().for_each(|value| to.push(value));
    }

    /// `lua_toclose`.
    pub fn mark_to_close(self, index: Index) -> Result<(), Leave> {
        let value = self.at(index);
        if !value.is_truthy() {
            return Ok(());
        }
        if self.vm().language.metamethod(value, Event::Close).is_nil() {
            return Err(self.raise(Error::runtime("variable '(C temporary)' got a non-closable value")));
        }
        self.head().marked.borrow_mut().push(self.position(index));
        self.head().has_marks.set(true);
        Ok(())
    }

    /// `lua_closeslot`.
    pub fn close_slot(self, index: Index) -> Result<(), Leave> {
        self.close_from(self.position(index))?;
        self.put(index, Value::NIL);
        Ok(())
    }

    fn close_from(self, lowest: usize) -> Result<(), Leave> {
        while self.push_next_closing(lowest) {
            self.call(2, 0, None)?;
        }
        Ok(())
    }

    /// Pushes the call that closes the highest marked value, if that lies at this position or above.
    pub(super) fn push_next_closing(self, lowest: usize) -> bool {
        let Some(position) = self.take_mark(lowest) else { return false };
        let vm = self.vm();
        let value = vm.at(position);
        let call = [vm.language.metamethod(value, Event::Close), value, Value::NIL];
        call.into_iter().for_each(|value| vm.push(value));
        true
    }

    /// The highest marked position, unless it is lower than this.
    pub(super) fn take_mark(self, lowest: usize) -> Option<usize> {
        let mut marked = self.head().marked.borrow_mut();
        let position = marked.pop_if(|position| *position >= lowest);
        self.head().has_marks.set(!marked.is_empty());
        position
    }
}

#[inline(always)]
fn exchange(slot: &mut Value, value: Value) -> Value {
    let old = slot.read_in_parts();
    *slot = value;
    old
}
