//! The debug interface: levels, what they run, their variables, and upvalues.

use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr::null;

use super::{Index, Leave, State};
use crate::heap::{Gc, Value};
use crate::lua::lang::levels::{self, Level};
use crate::lua::lang::{Function, Lua, Vm};
use crate::lua::library::debug::locals::{self, Place};
use crate::lua::library::debug::upvalues::Upvalue;
use crate::lua::library::debug::{self, hooks, info};
use crate::lua::library::foreign;
use crate::vm::Target;

/// `LUA_IDSIZE`.
const SHORT_SOURCE_BYTES: usize = 60;

/// A `lua_Debug`, for C code to read.
#[repr(C)]
pub struct Record {
    event: c_int,
    name: *const c_char,
    name_kind: *const c_char,
    what: *const c_char,
    source: *const c_char,
    source_length: usize,
    current_line: c_int,
    first_line: c_int,
    last_line: c_int,
    upvalues: u8,
    parameters: u8,
    is_vararg: u8,
    is_tail_call: u8,
    first_transfer: u16,
    transfers: u16,
    short_source: [u8; SHORT_SOURCE_BYTES],
    /// It takes the place of a pointer.
    anchor: Anchor,
}

/// Names a call for as long as it lasts, whatever is called above it.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
struct Anchor {
    /// That of the coroutine's top frame when the record was made.
    base: u32,
    /// The call's level then.
    level: u32,
}

impl Record {
    pub(super) fn for_hook(vm: &Vm, event: c_int, current_line: c_int) -> Record {
        // SAFETY: zeros are a value of each field.
        let empty: Record = unsafe { std::mem::zeroed() };
        Record { event, current_line, anchor: Anchor { base: vm.frame().base() as u32, level: 0 }, ..empty }
    }

    fn describe_source(&mut self, target: &Target<Lua>) {
        let (source, short, lines, what) = match target.body().zip(target.signature()) {
            Some((body, signature)) => {
                let lines = [body.prototype.first_line, body.prototype.last_line].map(|line| line as c_int);
                (
                    body.chunk.name.bytes(),
                    &*signature.source,
                    lines,
                    if lines[0] == 0 { c"main" } else { c"Lua" },
                )
            }
            None => (c"=[C]".to_bytes(), "[C]", [-1, -1], c"C"),
        };
        self.source = source.as_ptr().cast();
        self.source_length = source.len();
        let length = short.len().min(SHORT_SOURCE_BYTES - 1);
        self.short_source[..length].copy_from_slice(&short.as_bytes()[..length]);
        self.short_source[length] = 0;
        [self.first_line, self.last_line] = lines;
        self.what = what.as_ptr();
    }
}

/// The debug interface. The names that it gives last as long as the engine.
impl State {
    fn lasting<'a>(self, name: &[u8]) -> &'a CStr {
        let names = &mut self.shared().lasting;
        let name = CString::new(name.split(|&byte| byte == 0).next().unwrap_or_default()).unwrap_or_default();
        if !names.contains(&name) {
            names.insert(name.clone());
        }
        names.get(&name).expect("the name is there")
    }

    /// The level that a record names now, and its number.
    fn level_of(self, record: &Record) -> Option<(usize, Level)> {
        let Anchor { base, level } = record.anchor;
        let (vm, coroutine) = (self.vm(), self.coroutine());
        let anchor = vm.thread().frames().iter().rposition(|frame| frame.base() == base as usize)?;
        let later =
            vm.activations(&coroutine).position(|activation| activation.frame_index() == Some(anchor))?;
        levels::levels(vm, &coroutine)
            .enumerate()
            .filter(|(_, found)| found.depth >= later)
            .nth(level as usize)
    }

    /// `lua_getstack`.
    pub fn find_level(self, level: c_int, record: &mut Record) -> bool {
        let Ok(level) = u32::try_from(level) else { return false };
        record.anchor = Anchor { base: self.head().base.get() as u32, level };
        levels::level(self.vm(), self.coroutine(), level as usize).is_some()
    }

    /// `lua_getinfo`, which says whether it knows all of the options.
    pub fn describe(self, options: &[u8], record: &mut Record) -> Result<bool, Leave> {
        let (options, function, level) = match options.strip_prefix(b">") {
            Some(options) => (options, self.take().get::<crate::vm::Function<Lua>>(), None),
            None => {
                let Some((number, level)) = self.level_of(record) else { return Ok(false) };
                if level.activation.function().is_none() && options.contains(&b'f') {
                    debug::note_need_of_frame(self.vm(), self.coroutine(), number);
                }
                (options, level.activation.function(), Some(level))
            }
        };
        let running = level.map(|level| *level.activation.target());
        let Some(target) = running.or(function.map(|function| function.target)) else { return Ok(false) };
        let mut is_understood = true;
        for &option in options {
            is_understood &= self.fill(record, option, target, function, level);
        }
        if options.contains(&b'f') {
            self.push(function.map_or(Value::NIL, Value::from));
        }
        if options.contains(&b'L') {
            self.push(self.or_raise(info::active_lines(self.vm(), &target))?);
        }
        Ok(is_understood)
    }

    fn fill(
        self,
        record: &mut Record,
        option: u8,
        target: Gc<Target<Lua>>,
        function: Option<Function>,
        level: Option<Level>,
    ) -> bool {
        let prototype = target.body().map(|body| &body.prototype);
        match option {
            b'S' => record.describe_source(&target),
            b'l' => {
                record.current_line = level.and_then(|level| level.line()).map_or(-1, |line| line as c_int)
            }
            b'u' => {
                let declared = prototype.map_or(0, |prototype| prototype.upvalues.len());
                record.upvalues = function.map_or(declared, foreign::upvalue_count) as u8;
                record.parameters = prototype.map_or(0, |prototype| prototype.parameters);
                record.is_vararg = prototype.is_none_or(|prototype| prototype.is_vararg).into();
            }
            b'n' => {
                let name = level.and_then(|level| level.called_as());
                record.name = name.as_ref().map_or(null(), |name| self.lasting(&name.name).as_ptr());
                record.name_kind = self.lasting(name.map_or("", |name| name.kind).as_bytes()).as_ptr();
            }
            b'r' => {
                let frame = level.and_then(|level| level.activation.frame_index());
                let transfers = frame.map(|frame| hooks::transfers(self.vm().thread(), frame));
                [record.first_transfer, record.transfers] =
                    transfers.unwrap_or_default().map(|number| number.bits() as u16);
            }
            b't' => record.is_tail_call = level.is_some_and(|level| level.activation.is_tail_call()).into(),
            b'f' | b'L' => {}
            _ => return false,
        }
        true
    }

    fn local(self, record: &Record, number: c_int) -> Option<Place> {
        let (level_number, level) = self.level_of(record)?;
        debug::note_need_of_frame(self.vm(), self.coroutine(), level_number);
        Place::find(self.vm(), self.coroutine(), level.activation.frame_index()?, number.into())
    }

    /// `lua_getlocal`.
    pub fn get_local<'a>(self, record: Option<&Record>, number: c_int) -> Option<&'a CStr> {
        let Some(record) = record else {
            return Some(
                self.lasting(locals::parameter_name(&self.at(-1).get()?, number.into())?.as_bytes()),
            );
        };
        let place = self.local(record, number)?;
        self.push(place.read(self.vm()));
        Some(self.lasting(place.name.as_bytes()))
    }

    /// `lua_setlocal`.
    pub fn set_local<'a>(self, record: &Record, number: c_int) -> Option<&'a CStr> {
        let place = self.local(record, number).filter(|place| place.write(self.vm(), self.at(-1)))?;
        self.drop_values(1);
        Some(self.lasting(place.name.as_bytes()))
    }

    fn upvalue(self, function: Index, number: c_int) -> Option<Upvalue> {
        Upvalue::find(self.at(function).get()?, number.into())
    }

    /// `lua_getupvalue`.
    pub fn get_upvalue<'a>(self, function: Index, number: c_int) -> Option<&'a CStr> {
        let upvalue = self.upvalue(function, number)?;
        self.push(upvalue.read());
        Some(self.lasting(upvalue.name()))
    }

    /// `lua_setupvalue`.
    pub fn set_upvalue<'a>(self, function: Index, number: c_int) -> Option<&'a CStr> {
        let upvalue =
            self.upvalue(function, number).filter(|upvalue| upvalue.write(self.vm(), self.at(-1)))?;
        self.drop_values(1);
        Some(self.lasting(upvalue.name()))
    }

    /// `lua_upvalueid`, which is 0 for none.
    pub fn upvalue_identity(self, function: Index, number: c_int) -> usize {
        self.upvalue(function, number).map_or(0, Upvalue::identity)
    }

    /// `lua_upvaluejoin`, for two pairs of a function and a number.
    pub fn join_upvalues(self, joined: (Index, c_int), source: (Index, c_int)) {
        let find =
            |(function, number)| self.upvalue(function, number).filter(|upvalue| upvalue.is_joinable());
        if let Some((joined, source)) = find(joined).zip(find(source)) {
            joined.join(self.vm(), source);
        }
    }

    /// `luaL_traceback`.
    pub fn push_traceback(self, of: State, message: Option<&[u8]>, level: c_int) -> Result<(), Leave> {
        let level = usize::try_from(level).unwrap_or(usize::MAX);
        let text = self.or_raise(debug::traceback_from(self.vm(), of.coroutine(), level, message))?;
        self.push_new(text)
    }
}
