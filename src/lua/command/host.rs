//! `--host`, which the program around the command acts on before the command starts.

use super::invocation::{Invocation, Refusal};

/// Where a command line asks for the engine to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommandHost {
    /// As machine code.
    Native,
    /// As WebAssembly, inside wasmtime.
    Wasmtime,
}

impl CommandHost {
    /// What `--host` names. A line that would run nothing names none, and
    /// [`run_command`](super::run_command) says why on any host.
    pub fn requested_by(arguments: &[Vec<u8>]) -> Option<Self> {
        Invocation::parse(arguments, false).ok()?.host
    }

    pub(super) fn named(name: &[u8]) -> Result<Self, Refusal> {
        const NEEDS: &str = "option 'host' needs one of native, wasmtime";
        match name {
            b"native" => Ok(Self::Native),
            b"wasmtime" => Ok(Self::Wasmtime),
            b"" => Err(Refusal::Error(NEEDS.to_owned())),
            _ => Err(Refusal::Error(format!(
                "{NEEDS}, not '{}'",
                String::from_utf8_lossy(name).escape_debug()
            ))),
        }
    }
}
