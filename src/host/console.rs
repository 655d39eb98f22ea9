//! What any JavaScript environment offers: clocks, randomness and a console.

use std::time::Duration;

use wasm_bindgen::prelude::wasm_bindgen;

use super::{Host, HostError, Stream};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance)]
    fn now() -> f64;
    #[wasm_bindgen(js_namespace = console)]
    fn log(format: &str, line: &str);
    #[wasm_bindgen(js_namespace = console)]
    fn error(format: &str, line: &str);
}

#[derive(Default)]
pub struct ConsoleHost {
    /// Of the standard output and error. The console takes whole lines.
    unfinished: [Vec<u8>; 2],
}

impl Host for ConsoleHost {
    fn now(&mut self) -> Duration {
        Duration::from_secs_f64(now() / 1000.0)
    }

    fn wall_time(&mut self) -> Duration {
        Duration::from_millis(js_sys::Date::now() as u64)
    }

    fn random_seed(&mut self) -> u64 {
        js_sys::Math::random().to_bits()
    }

    fn log(&mut self, line: &str) {
        error("%s", line);
    }

    fn write(&mut self, stream: Stream, bytes: &[u8]) -> Result<(), HostError> {
        let (unfinished, show): (_, fn(&str, &str)) = match stream {
            Stream::STDOUT => (&mut self.unfinished[0], log),
            Stream::STDERR => (&mut self.unfinished[1], error),
            _ => return Err(HostError::bad_stream()),
        };
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            unfinished.extend_from_slice(piece);
            if unfinished.pop_if(|last| *last == b'\n').is_some() {
                show("%s", &String::from_utf8_lossy(&std::mem::take(unfinished)));
            }
        }
        Ok(())
    }
}
