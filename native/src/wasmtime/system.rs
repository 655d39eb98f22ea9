//! The imports by which the guest reaches files, clocks and the rest of its [`Host`].

use trufa::host::Host;
use wasmtime::{Caller, Linker, Result};

use super::{Exports, State};

const MODULE: &str = "trufa:host";

pub struct System {
    host: Box<dyn Host>,
    arguments: Vec<Vec<u8>>,
    /// Waits here while the guest makes room for it.
    reply: Vec<u8>,
}

impl System {
    pub fn new(host: Box<dyn Host>, arguments: Vec<Vec<u8>>) -> Self {
        Self { host, arguments, reply: Vec::new() }
    }
}

pub fn define(linker: &mut Linker<State>) -> Result<()> {
    linker.func_wrap(MODULE, "send", send)?.func_wrap(MODULE, "receive", receive)?;
    Ok(())
}

fn send(mut caller: Caller<State>, request: u32, length: u32) -> Result<u32> {
    let (memory, State { system, .. }) = Exports::of(&caller)?.memory.data_and_store_mut(&mut caller);
    let request = super::bytes_at(memory, request, length as usize)?;
    system.reply = trufa_protocol::answer(&mut *system.host, &system.arguments, request)?;
    Ok(system.reply.len().try_into()?)
}

fn receive(mut caller: Caller<State>, address: u32) -> Result<()> {
    let reply = std::mem::take(&mut caller.data_mut().system.reply);
    Ok(Exports::of(&caller)?.memory.write(caller, address as usize, &reply)?)
}
