//! Runs a language's command for a JavaScript caller.

use trufa::host::Host;

use crate::host::{HostObject, JsHost};

pub fn run(
    command: impl FnOnce(Box<dyn Host>, Vec<Vec<u8>>) -> i32,
    host: HostObject,
    words: Vec<String>,
) -> i32 {
    console_error_panic_hook::set_once();
    command(Box::new(JsHost::new(host)), words.into_iter().map(String::into_bytes).collect())
}
