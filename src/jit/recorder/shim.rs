//! The function through which compiled code calls a helper.
//!
//! # Soundness
//!
//! Only the recorder emits a call of the shim. It takes the shim's type parameters and the `function` from
//! one `Helper<L, N>`, so the integer is the address of a function of exactly the type that it becomes here.
//! Generated code passes the engine that is running it, and holds no Rust reference to that meanwhile.
#![allow(unsafe_code)]

use crate::heap::Value;
use crate::vm::{Language, Vm};

/// Calls a helper with the arguments in the engine. Gives the result's payload, and leaves its tag there.
pub(crate) extern "C" fn helper_shim<L: Language, const N: usize>(vm: &mut Vm<L>, function: usize) -> u64 {
    // SAFETY: the recorder passes the function of a `Helper<L, N>` along with this shim.
    let run: fn(&mut Vm<L>, [Value; N]) -> Value = unsafe { std::mem::transmute(function) };
    let arguments = std::array::from_fn(|index| vm.registers.helper[index].read_in_parts());
    let result = run(vm, arguments);
    vm.registers.helper[0] = result;
    result.bits()
}
