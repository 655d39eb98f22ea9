//! Warnings, which go to standard error once they are turned on, unless a host in C takes them.

use super::arguments::Arguments;
use super::{Outcome, foreign, io};
use crate::host::Stream;
use crate::lua::lang::error::Error;
use crate::lua::lang::{NativeResult, Vm, work};

pub fn warn(vm: &mut Vm) -> NativeResult {
    let pieces: Vec<_> =
        (0..vm.count().max(1)).map(|index| vm.check_bytes(index)).collect::<Result<_, _>>()?;
    emit(vm, &pieces)?;
    Ok(Outcome::Return(0))
}

pub fn emit(vm: &mut Vm, pieces: &[&[u8]]) -> Result<(), Error> {
    for (number, piece) in (1..).zip(pieces) {
        work::proceed(vm, 1 + work::for_bytes(piece.len()))?;
        emit_piece(vm, piece, number < pieces.len())?;
    }
    Ok(())
}

pub fn emit_piece(vm: &mut Vm, piece: &[u8], continues: bool) -> Result<(), Error> {
    if let Some(foreign) = foreign::layer(vm)
        && foreign.warn(vm, piece, continues)?
    {
        return Ok(());
    }
    let library = &mut vm.language.library;
    let is_first = !std::mem::replace(&mut library.is_in_warning, continues);
    match piece.strip_prefix(b"@").filter(|_| is_first && !continues) {
        Some(b"on") => library.warns = true,
        Some(b"off") => library.warns = false,
        None if library.warns => {
            let prefix: &[u8] = if is_first { b"Lua warning: " } else { b"" };
            let end: &[u8] = if continues { b"" } else { b"\n" };
            io::write_standard(vm, Stream::STDERR, &[prefix, piece, end].concat());
        }
        _ => {}
    }
    Ok(())
}
