//! A [`Host`] that forwards to a JavaScript object. `lib/host.ts` declares that object's side.

use std::time::Duration;

use trufa::host::{EditedLine, ExitStatus, Host, HostError, LocalZone, OpenMode, Pipe, SeekFrom, Stream};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    pub type HostObject;

    #[wasm_bindgen(method)]
    fn now(this: &HostObject) -> f64;
    #[wasm_bindgen(method, js_name = cpuTime)]
    fn cpu_time(this: &HostObject) -> f64;
    #[wasm_bindgen(method, js_name = wallTime)]
    fn wall_time(this: &HostObject) -> f64;
    #[wasm_bindgen(method, js_name = localZone)]
    fn local_zone(this: &HostObject, unix_seconds: f64) -> ZoneObject;
    #[wasm_bindgen(method, js_name = randomSeed)]
    fn random_seed(this: &HostObject) -> f64;
    #[wasm_bindgen(method)]
    fn log(this: &HostObject, line: &str);
    #[wasm_bindgen(method)]
    fn environment(this: &HostObject, name: &[u8]) -> Option<Vec<u8>>;
    #[wasm_bindgen(method, catch)]
    fn open(this: &HostObject, path: &[u8], mode: &str) -> Result<u32, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn read(this: &HostObject, stream: u32, buffer: &mut [u8]) -> Result<usize, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn write(this: &HostObject, stream: u32, bytes: &[u8]) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn seek(this: &HostObject, stream: u32, origin: &str, offset: f64) -> Result<f64, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn close(this: &HostObject, stream: u32) -> Result<Option<i32>, JsValue>;
    #[wasm_bindgen(method, js_name = isTerminal)]
    fn is_terminal(this: &HostObject, stream: u32) -> bool;
    #[wasm_bindgen(method, catch, js_name = editLine)]
    fn edit_line(this: &HostObject, prompt: &[u8]) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch, js_name = addHistory)]
    fn add_history(this: &HostObject, statement: &[u8]) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = setCompletions)]
    fn set_completions(this: &HostObject, names: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = catchInterrupt)]
    fn catch_interrupt(this: &HostObject, catches: bool) -> Result<(), JsValue>;
    #[wasm_bindgen(method, js_name = isInterrupted)]
    fn is_interrupted(this: &HostObject) -> bool;
    #[wasm_bindgen(method, catch, js_name = temporaryFile)]
    fn temporary_file(this: &HostObject) -> Result<u32, JsValue>;
    #[wasm_bindgen(method, catch, js_name = temporaryName)]
    fn temporary_name(this: &HostObject) -> Result<Vec<u8>, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn remove(this: &HostObject, path: &[u8]) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn rename(this: &HostObject, from: &[u8], to: &[u8]) -> Result<(), JsValue>;
    #[wasm_bindgen(method, js_name = hasShell)]
    fn has_shell(this: &HostObject) -> bool;
    #[wasm_bindgen(method, catch)]
    fn execute(this: &HostObject, command: &[u8]) -> Result<i32, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn spawn(this: &HostObject, command: &[u8], pipe: &str) -> Result<u32, JsValue>;

    type ZoneObject;

    #[wasm_bindgen(method, getter)]
    fn offset(this: &ZoneObject) -> i32;
    #[wasm_bindgen(method, getter, js_name = isDaylightSaving)]
    fn is_daylight_saving(this: &ZoneObject) -> bool;
    #[wasm_bindgen(method, getter)]
    fn abbreviation(this: &ZoneObject) -> String;

    type ErrorObject;

    #[wasm_bindgen(method, getter)]
    fn errno(this: &ErrorObject) -> i32;
    #[wasm_bindgen(method, getter)]
    fn message(this: &ErrorObject) -> String;
}

/// The flag says whether the object is catching Ctrl-C, which spares other hosts a call at each poll.
pub struct JsHost(HostObject, bool);

impl JsHost {
    pub fn new(object: HostObject) -> Self {
        Self(object, false)
    }
}

impl Host for JsHost {
    fn now(&mut self) -> Duration {
        duration(self.0.now())
    }

    fn cpu_time(&mut self) -> Duration {
        duration(self.0.cpu_time())
    }

    fn wall_time(&mut self) -> Duration {
        duration(self.0.wall_time())
    }

    fn local_zone(&mut self, unix_seconds: i64) -> LocalZone {
        let zone = self.0.local_zone(unix_seconds as f64);
        LocalZone::new(zone.offset(), zone.is_daylight_saving(), zone.abbreviation())
    }

    fn random_seed(&mut self) -> u64 {
        self.0.random_seed() as u64
    }

    fn log(&mut self, line: &str) {
        self.0.log(line);
    }

    fn environment(&mut self, name: &[u8]) -> Option<Vec<u8>> {
        self.0.environment(name)
    }

    fn open(&mut self, path: &[u8], mode: OpenMode) -> Result<Stream, HostError> {
        self.0.open(path, mode.as_str()).map(Stream::new).map_err(host_error)
    }

    fn read(&mut self, stream: Stream, buffer: &mut [u8]) -> Result<usize, HostError> {
        self.0.read(stream.id(), buffer).map_err(host_error)
    }

    fn write(&mut self, stream: Stream, bytes: &[u8]) -> Result<(), HostError> {
        self.0.write(stream.id(), bytes).map_err(host_error)
    }

    fn seek(&mut self, stream: Stream, to: SeekFrom) -> Result<u64, HostError> {
        let (origin, offset) = match to {
            SeekFrom::Start(offset) => ("start", offset as i64),
            SeekFrom::Current(offset) => ("current", offset),
            SeekFrom::End(offset) => ("end", offset),
        };
        self.0.seek(stream.id(), origin, offset as f64).map(|position| position as u64).map_err(host_error)
    }

    fn close(&mut self, stream: Stream) -> Result<Option<ExitStatus>, HostError> {
        self.0.close(stream.id()).map(|status| status.map(exit_status)).map_err(host_error)
    }

    fn is_terminal(&mut self, stream: Stream) -> bool {
        self.0.is_terminal(stream.id())
    }

    // An object without an editor lacks these three methods, so calling them fails.
    fn edit_line(&mut self, prompt: &[u8]) -> Option<EditedLine> {
        let answer = self.0.edit_line(prompt).ok()?;
        match answer.as_bool() {
            Some(has_ended) => Some(if has_ended { EditedLine::End } else { EditedLine::Cancelled }),
            None => Some(EditedLine::Entered(answer.as_string()?.into())),
        }
    }

    fn add_history(&mut self, statement: &[u8]) {
        let _ = self.0.add_history(statement);
    }

    fn set_completions(&mut self, names: &str) {
        let _ = self.0.set_completions(names);
    }

    fn catch_interrupt(&mut self, catches: bool) {
        self.1 = self.0.catch_interrupt(catches).is_ok() && catches;
    }

    fn is_interrupted(&self) -> bool {
        self.1 && self.0.is_interrupted()
    }

    fn temporary_file(&mut self) -> Result<Stream, HostError> {
        self.0.temporary_file().map(Stream::new).map_err(host_error)
    }

    fn temporary_name(&mut self) -> Result<Vec<u8>, HostError> {
        self.0.temporary_name().map_err(host_error)
    }

    fn remove(&mut self, path: &[u8]) -> Result<(), HostError> {
        self.0.remove(path).map_err(host_error)
    }

    fn rename(&mut self, from: &[u8], to: &[u8]) -> Result<(), HostError> {
        self.0.rename(from, to).map_err(host_error)
    }

    fn has_shell(&mut self) -> bool {
        self.0.has_shell()
    }

    fn execute(&mut self, command: &[u8]) -> Result<ExitStatus, HostError> {
        self.0.execute(command).map(exit_status).map_err(host_error)
    }

    fn spawn(&mut self, command: &[u8], pipe: Pipe) -> Result<Stream, HostError> {
        let pipe = match pipe {
            Pipe::Read => "read",
            Pipe::Write => "write",
        };
        self.0.spawn(command, pipe).map(Stream::new).map_err(host_error)
    }
}

pub fn duration(milliseconds: f64) -> Duration {
    Duration::from_nanos((milliseconds * 1e6) as u64)
}

fn exit_status(status: i32) -> ExitStatus {
    if status < 0 { ExitStatus::Signaled(-status) } else { ExitStatus::Exited(status) }
}

fn host_error(thrown: JsValue) -> HostError {
    let error: ErrorObject = thrown.unchecked_into();
    HostError::new(error.errno(), error.message())
}
