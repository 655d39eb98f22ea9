//! The function through which compiled code calls a helper.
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
