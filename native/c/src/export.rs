//! How a function is exported, and the types of its arguments.

use std::ffi::{CStr, c_char, c_int};

use trufa::lua::raw::Type;

/// Exports functions under their names. The first argument of each is a state, which is selected for its body.
macro_rules! export {
    ($($(#[$attribute:meta])* fn $name:ident($state:ident $(, $argument:ident: $type:ty)*) $(-> $result:ty)? $body:block)*) => {$(
        $(#[$attribute])*
        #[unsafe(no_mangle)]
        extern "C" fn $name($state: State $(, $argument: $type)*) $(-> $result)? {
            select_or_retry!($name($state $(, $argument: $type)*) $(-> $result)?);
            $body
        }
    )*};
}

/// As `export!`, for functions that may leave. Each is exported with the prefix `trufa_`, for its wrapper in
/// `shim.c`, and its body gives a `Result`.
macro_rules! export_for_wrapper {
    ($($(#[$attribute:meta])* fn $name:ident($state:ident $(, $argument:ident: $type:ty)*) $(-> $result:ty)? $body:block)*) => {$(
        $(#[$attribute])*
        #[unsafe(export_name = concat!("trufa_", stringify!($name)))]
        extern "C" fn $name($state: State $(, $argument: $type)*) $(-> $result)? {
            #[inline(always)]
            fn body($state: State $(, $argument: $type)*) -> Result<or_unit!($($result)?), Leave> $body
            select_or_retry!($name($state $(, $argument: $type)*) $(-> $result)?);
            body($state $(, $argument)*).unwrap_or_default()
        }
    )*};
}

/// Selecting is a function of its own, so that the usual case saves no registers for it.
macro_rules! select_or_retry {
    ($name:ident($state:ident $(, $argument:ident: $type:ty)*) $(-> $result:ty)?) => {
        #[cold]
        #[inline(never)]
        extern "C" fn retry($state: State $(, $argument: $type)*) $(-> $result)? {
            $state.select();
            $name($state $(, $argument)*)
        }
        if !$state.is_selected() {
            return retry($state $(, $argument)*);
        }
    };
}

macro_rules! or_unit {
    () => {
        ()
    };
    ($type:ty) => {
        $type
    };
}

/// A `const char *`, which may be null.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    /// For bytes that a zero follows, as it does those of the engine's strings.
    #[inline(always)]
    pub fn of(bytes: &[u8]) -> Text {
        Text(bytes.as_ptr().cast())
    }

    pub fn of_name(name: Option<&CStr>) -> Text {
        name.map_or(Text::default(), |name| Text(name.as_ptr()))
    }

    /// Up to its zero, or `None` for null.
    #[inline(always)]
    pub fn optional<'a>(self) -> Option<&'a [u8]> {
        // SAFETY: C code has passed it as a string, for as long as its call lasts.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    /// Up to its zero.
    #[inline(always)]
    pub fn bytes<'a>(self) -> &'a [u8] {
        self.optional().unwrap_or_default()
    }

    /// For the length that has come with it.
    #[inline(always)]
    pub fn with_length<'a>(self, length: usize) -> &'a [u8] {
        // SAFETY: C code has passed this many bytes. An empty string may be null.
        if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.0.cast(), length) } }
    }
}

/// A pointer to where C code wants a result, which may be null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Output<T>(*mut T);

impl<T> Output<T> {
    #[inline(always)]
    pub fn set(self, value: T) {
        if !self.0.is_null() {
            // SAFETY: C code has passed it for this.
            unsafe { self.0.write(value) };
        }
    }
}

/// A pointer to an array whose last element is one that `has_ended`.
#[repr(transparent)]
pub struct List<T>(*const T);

impl<T: Copy> List<T> {
    pub fn until(self, has_ended: impl Fn(&T) -> bool) -> impl Iterator<Item = T> {
        // SAFETY: nothing is read past the last element.
        (0..)
            .map(move |index| unsafe { self.0.add(index).read() })
            .take_while(move |element| !has_ended(element))
    }
}

/// `LUA_TNONE`.
pub const NO_TYPE: c_int = -1;

/// The types are in the order of their numbers.
#[inline(always)]
pub fn type_code(kind: Option<Type>) -> c_int {
    kind.map_or(NO_TYPE, |kind| kind as c_int)
}

pub fn type_name(code: c_int) -> &'static CStr {
    const NAMES: [&CStr; 9] = [
        c"nil",
        c"boolean",
        c"userdata",
        c"number",
        c"string",
        c"table",
        c"function",
        c"userdata",
        c"thread",
    ];
    NAMES.get(code as usize).copied().unwrap_or(c"no value")
}
