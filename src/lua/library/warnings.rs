//! Warnings, which go to standard error once they are turned on.

use super::arguments::Arguments;
use super::{Outcome, io};
use crate::host::Stream;
use crate::lua::lang::{NativeResult, Vm, work};

pub fn warn(vm: &mut Vm) -> NativeResult {
    let pieces: Vec<_> =
        (0..vm.count().max(1)).map(|index| vm.check_bytes(index)).collect::<Result<_, _>>()?;
    match pieces[..] {
        [b"@on"] => vm.language.library.warns = true,
        [b"@off"] => vm.language.library.warns = false,
        [[b'@', ..]] => {}
        _ => emit(vm, &pieces),
    }
    Ok(Outcome::Return(0))
}

pub fn emit(vm: &mut Vm, pieces: &[&[u8]]) {
    if vm.language.library.warns {
        for piece in [&b"Lua warning: "[..]].iter().chain(pieces).chain([&&b"\n"[..]]) {
            if work::proceed(vm, 1 + work::for_bytes(piece.len())).is_err() {
                return;
            }
            io::write_standard(vm, Stream::STDERR, piece);
        }
    }
}
