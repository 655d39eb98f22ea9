//! The forms of instructions that the back end uses, with their numbers from the processor's manual.

use super::assembler::Opcode;

const fn plain(name: &'static str, byte: u8) -> Opcode {
    Opcode { name, prefix: 0, map: 0, byte, extension: 0, is_store: false }
}

const fn extended(name: &'static str, byte: u8, extension: u8) -> Opcode {
    Opcode { extension, ..plain(name, byte) }
}

const fn escaped(name: &'static str, prefix: u8, map: u8, byte: u8) -> Opcode {
    Opcode { prefix, map, ..plain(name, byte) }
}

const fn storing(opcode: Opcode) -> Opcode {
    Opcode { is_store: true, ..opcode }
}

/// An operation that has forms for a register, a short immediate and a long one.
#[derive(Clone, Copy)]
pub struct Arithmetic {
    pub register: Opcode,
    pub short: Opcode,
    pub long: Opcode,
}

const fn arithmetic(name: &'static str, number: u8) -> Arithmetic {
    Arithmetic {
        register: plain(name, number << 3 | 3),
        short: extended(name, 0x83, number),
        long: extended(name, 0x81, number),
    }
}

pub const ADD: Arithmetic = arithmetic("add", 0);
pub const OR: Arithmetic = arithmetic("or", 1);
pub const AND: Arithmetic = arithmetic("and", 4);
pub const SUB: Arithmetic = arithmetic("sub", 5);
pub const XOR: Arithmetic = arithmetic("xor", 6);
pub const COMPARE: Arithmetic = arithmetic("cmp", 7);

/// A shift has a form for an immediate count, and a VEX form for one in a register.
#[derive(Clone, Copy)]
pub struct Shift {
    pub immediate: Opcode,
    pub register: Opcode,
}

pub const SHIFT_LEFT: Shift =
    Shift { immediate: extended("shl", 0xc1, 4), register: escaped("shlx", 1, 2, 0xf7) };
pub const SHIFT_RIGHT: Shift =
    Shift { immediate: extended("shr", 0xc1, 5), register: escaped("shrx", 3, 2, 0xf7) };
pub const SHIFT_RIGHT_SIGNED: Shift =
    Shift { immediate: extended("sar", 0xc1, 7), register: escaped("sarx", 2, 2, 0xf7) };

pub const LOAD: Opcode = plain("mov", 0x8b);
pub const LOAD_BYTE: Opcode = escaped("movzx", 0, 1, 0xb6);
pub const STORE: Opcode = storing(plain("mov", 0x89));
pub const STORE_BYTE: Opcode = storing(plain("mov", 0x88));
pub const STORE_IMMEDIATE: Opcode = extended("mov", 0xc7, 0);
pub const STORE_IMMEDIATE_BYTE: Opcode = extended("mov", 0xc6, 0);
pub const ADDRESS: Opcode = plain("lea", 0x8d);
pub const TEST: Opcode = plain("test", 0x85);
pub const TEST_IMMEDIATE: Opcode = extended("test", 0xf7, 0);
pub const MULTIPLY: Opcode = escaped("imul", 0, 1, 0xaf);
/// Of `rax`, into `rdx` and `rax`.
pub const MULTIPLY_WIDE: Opcode = extended("imul", 0xf7, 5);
/// Of `rdx` and `rax`. The quotient goes to `rax`, and the remainder to `rdx`.
pub const DIVIDE: Opcode = extended("idiv", 0xf7, 7);
pub const CALL: Opcode = extended("call", 0xff, 2);

// The rest are VEX forms.
pub const FLOAT_LOAD: Opcode = escaped("vmovsd", 3, 1, 0x10);
pub const FLOAT_STORE: Opcode = storing(escaped("vmovsd", 3, 1, 0x11));
pub const FLOAT_COPY: Opcode = escaped("vmovaps", 0, 1, 0x28);
pub const FLOAT_FROM_BITS: Opcode = escaped("vmovq", 1, 1, 0x6e);
pub const FLOAT_TO_BITS: Opcode = storing(escaped("vmovq", 1, 1, 0x7e));
pub const FLOAT_FROM_INT: Opcode = escaped("vcvtsi2sd", 3, 1, 0x2a);
pub const FLOAT_TO_INT: Opcode = escaped("vcvttsd2si", 3, 1, 0x2c);
pub const FLOAT_ORDER: Opcode = escaped("vucomisd", 1, 1, 0x2e);
/// Gives all ones or all zeros, and takes the comparison as its mode.
pub const FLOAT_MASK: Opcode = escaped("vcmpsd", 3, 1, 0xc2);
pub const FLOAT_SQRT: Opcode = escaped("vsqrtsd", 3, 1, 0x51);
pub const FLOAT_AND: Opcode = escaped("vandpd", 1, 1, 0x54);
pub const FLOAT_XOR: Opcode = escaped("vxorpd", 1, 1, 0x57);
pub const FLOAT_ADD: Opcode = escaped("vaddsd", 3, 1, 0x58);
pub const FLOAT_MUL: Opcode = escaped("vmulsd", 3, 1, 0x59);
pub const FLOAT_SUB: Opcode = escaped("vsubsd", 3, 1, 0x5c);
pub const FLOAT_DIV: Opcode = escaped("vdivsd", 3, 1, 0x5e);
/// Takes the direction as its mode.
pub const FLOAT_ROUND: Opcode = escaped("vroundsd", 1, 3, 0x0b);

pub const MODE_EQUAL: u8 = 0;
pub const MODE_FLOOR: u8 = 9;
pub const MODE_CEIL: u8 = 10;
