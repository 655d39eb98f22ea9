//! The package's engine. It forwards to `trufa::lua::raw`, and `lib/api` makes an API of it.
//!
//! A method that gives a `bool` gives `false` when memory runs out.

use std::cell::RefCell;
use std::time::Duration;

use js_sys::{Array, Function, Uint8Array};
use trufa::lua::raw::{
    self, Bounds, Builtin, Context, Element, Failure, Fuel, Item, Permissions, Reply, Status, StopReason,
    TableForm,
};
use trufa::options::Options;
use wasm_bindgen::prelude::*;
use web_sys::AbortSignal;

use crate::host::{HostObject, JsHost, duration};
use crate::reentry::{Adopted, Foreign, Lender};

/// Past this, a JavaScript number cannot tell neighbouring integers apart.
const MAX_EXACT: u64 = 1 << 53;
/// A longer string is converted once for all the places that hold it.
const MAX_SHORT_BYTES: usize = 40;

#[wasm_bindgen]
pub struct Engine {
    engine: RefCell<raw::Engine>,
    lender: Lender,
    failure: RefCell<Option<Failure>>,
}

#[wasm_bindgen]
impl Engine {
    /// `options` is a list of names with their values as text. The flags add to what the libraries allow.
    /// It throws a message.
    #[wasm_bindgen(constructor)]
    pub fn new(
        host: HostObject,
        options: JsValue,
        libraries: Option<Vec<String>>,
        has_files: bool,
        has_system: bool,
        on_event: Option<Function>,
    ) -> Result<Engine, String> {
        console_error_panic_hook::set_once();
        let options = options_of(options.unchecked_into())?;
        let mut permissions = match libraries {
            Some(names) => Permissions::of(&names.iter().map(String::as_str).collect::<Vec<_>>())?,
            None => Permissions::ALL.confine(),
        };
        if has_files {
            permissions = permissions.with_files();
        }
        if has_system {
            permissions = permissions.with_system();
        }
        let mut engine = raw::Engine::new(Box::new(JsHost::new(host)), options);
        engine.open(permissions)?;
        if let Some(on_event) = on_event {
            let serializer = serde_wasm_bindgen::Serializer::json_compatible;
            engine.set_listener(Box::new(move |event| {
                // The listener catches its own errors, and every event can be serialized.
                let event = serde_core::Serialize::serialize(event, &serializer());
                _ = event.map(|event| on_event.call1(&JsValue::UNDEFINED, &event));
            }));
        }
        Ok(Engine { engine: engine.into(), lender: Lender::default(), failure: None.into() })
    }

    #[wasm_bindgen(js_name = setMemoryLimit)]
    pub fn set_memory_limit(&self, bytes: f64) {
        self.with(|context| context.set_memory_limit(bytes as usize));
    }

    #[wasm_bindgen(js_name = memoryUsed)]
    pub fn memory_used(&self) -> usize {
        self.with(|context| context.memory_used())
    }

    #[wasm_bindgen(js_name = hasCompilerWork)]
    pub fn has_compiler_work(&self) -> bool {
        self.with(|context| context.has_compiler_work())
    }

    #[wasm_bindgen(js_name = compileFor)]
    pub fn compile_for(&self, milliseconds: f64) {
        self.with(|context| context.compile_for(duration(milliseconds)));
    }

    #[wasm_bindgen(js_name = startProfile)]
    pub fn start_profile(&self) {
        self.with(|context| context.start_profile());
    }

    /// The table and then the folded stacks, with a null between them.
    #[wasm_bindgen(js_name = stopProfile)]
    pub fn stop_profile(&self) -> Option<String> {
        let profile = self.with(|context| context.stop_profile())?;
        Some(format!("{profile}\0{}", profile.folded()))
    }

    pub fn finish(&self) {
        self.engine.borrow_mut().finish();
    }
}

/// Reading values.
#[wasm_bindgen]
impl Engine {
    pub fn height(&self) -> usize {
        self.with(|context| context.top())
    }

    pub fn truncate(&self, height: usize) {
        self.with(|context| context.truncate(height));
    }

    pub fn remove(&self, first: usize, end: usize) {
        self.with(|context| context.remove(first..end));
    }

    /// A `Kind` of `lib/api/codes.ts`.
    pub fn kind(&self, index: usize) -> u8 {
        self.with(|context| match context.item(index) {
            Item::Nil => 0,
            Item::Boolean(value) => 1 + u8::from(value),
            Item::Integer(value) if value.unsigned_abs() > MAX_EXACT => 4,
            Item::Integer(_) | Item::Float(_) => 3,
            Item::String(bytes) if bytes.len() > MAX_SHORT_BYTES => 9,
            Item::String(_) => 4,
            Item::Table => 5,
            Item::Function => 6,
            Item::Thread => 7,
            _ => 8,
        })
    }

    pub fn number(&self, index: usize) -> f64 {
        self.with(|context| match context.item(index) {
            Item::Integer(value) => value as f64,
            Item::Float(value) => value,
            _ => f64::NAN,
        })
    }

    /// A BigInt, a string, or the bytes of a string that is not UTF-8.
    pub fn scalar(&self, index: usize) -> JsValue {
        self.with(|context| match context.item(index) {
            Item::Integer(value) => value.into(),
            Item::String(bytes) => {
                str::from_utf8(bytes).map_or_else(|_| Uint8Array::from(bytes).into(), JsValue::from)
            }
            _ => JsValue::UNDEFINED,
        })
    }

    pub fn identity(&self, index: usize) -> usize {
        self.with(|context| context.to_pointer(index))
    }

    /// The record that a function or userdata was made from, if it was.
    pub fn foreign(&self, index: usize) -> JsValue {
        self.with(|context| {
            let adopted = context.to_userdata(index).or_else(|| context.to_callback(index));
            adopted.map_or(JsValue::UNDEFINED, Adopted::record)
        })
    }

    /// A list's length, or else a `Form` of `lib/api/codes.ts`.
    pub fn form(&self, index: usize) -> f64 {
        self.with(|context| match context.form_of(index) {
            TableForm::List(length) => length as f64,
            TableForm::Record => -1.0,
            _ => -2.0,
        })
    }

    /// Gives 0 at the end.
    #[wasm_bindgen(js_name = nextEntry)]
    pub fn next_entry(&self, table: usize, position: usize) -> usize {
        self.with(|context| context.next(table, position)).unwrap_or(0)
    }

    #[wasm_bindgen(js_name = getEntry)]
    pub fn get_entry(&self, table: usize) {
        self.with(|context| context.raw_get(table));
    }

    pub fn hold(&self, index: usize) -> u32 {
        self.with(|context| context.new_ref(index))
    }

    #[wasm_bindgen(js_name = setProvisional)]
    pub fn set_provisional(&self, number: u32, is_provisional: bool) {
        self.with(|context| context.set_provisional(number, is_provisional));
    }

    #[wasm_bindgen(js_name = callerPosition)]
    pub fn caller_position(&self) -> String {
        self.with(|context| context.caller_position())
    }

    pub fn release(&self, number: u32) {
        self.with(|context| context.unref(number));
    }
}

/// Making values.
#[wasm_bindgen]
impl Engine {
    #[wasm_bindgen(js_name = pushNil)]
    pub fn push_nil(&self) {
        self.with(|context| context.push_nil());
    }

    #[wasm_bindgen(js_name = pushBoolean)]
    pub fn push_boolean(&self, value: bool) {
        self.with(|context| context.push_boolean(value));
    }

    #[wasm_bindgen(js_name = pushNumber)]
    pub fn push_number(&self, value: f64) {
        let whole = value as i64;
        self.with(|context| {
            match (whole as f64).to_bits() == value.to_bits() && whole.unsigned_abs() <= MAX_EXACT {
                true => context.push_integer(whole),
                false => context.push_number(value),
            }
        });
    }

    #[wasm_bindgen(js_name = pushInteger)]
    pub fn push_integer(&self, value: i64) {
        self.with(|context| context.push_integer(value));
    }

    #[wasm_bindgen(js_name = pushText)]
    pub fn push_text(&self, text: &str) -> bool {
        self.push_bytes(text.as_bytes())
    }

    #[wasm_bindgen(js_name = pushBytes)]
    pub fn push_bytes(&self, bytes: &[u8]) -> bool {
        self.with(|context| context.push_string(bytes)).is_ok()
    }

    #[wasm_bindgen(js_name = pushTable)]
    pub fn push_table(&self) -> bool {
        self.with(|context| context.new_table()).is_ok()
    }

    #[wasm_bindgen(js_name = pushCopy)]
    pub fn push_copy(&self, index: usize) {
        self.with(|context| context.push_value(index));
    }

    #[wasm_bindgen(js_name = pushHeld)]
    pub fn push_held(&self, number: u32) {
        self.with(|context| context.push_ref(number));
    }

    /// Takes a `Builtin` of `lib/api/codes.ts`.
    #[wasm_bindgen(js_name = pushBuiltin)]
    pub fn push_builtin(&self, number: usize) {
        use Builtin::*;
        self.with(|context| match number {
            0 => context.push_globals(),
            _ => context.push_builtin([Index, Assign, Length, Resume, Status, ShutDown][number - 1]),
        });
    }

    #[wasm_bindgen(js_name = pushKnown)]
    pub fn push_known(&self, number: f64) -> bool {
        self.with(|context| context.push_weak_ref(number as i64))
    }

    /// A userdata or a function, with the metatable that is held under a number. It keeps about `bytes` alive.
    #[wasm_bindgen(js_name = pushForeign)]
    pub fn push_foreign(
        &self,
        number: f64,
        record: Foreign,
        is_function: bool,
        metatable: Option<u32>,
        bytes: f64,
    ) -> bool {
        let before = self.lender.adopted_bytes();
        let foreign = self.lender.adopt(record, bytes as u64);
        let pushed = self.with(|context| {
            // What has been collected since the last call must not offset this one.
            context.set_host_bytes(before);
            context.set_host_bytes(self.lender.adopted_bytes());
            match metatable {
                Some(metatable) if is_function => {
                    context.push_function_with_members(Box::new(foreign), metatable)
                }
                Some(metatable) => context.new_userdata(foreign, metatable),
                None => context.push_function(Box::new(foreign)),
            }?;
            context.set_weak_ref(number as i64, context.top() - 1)
        });
        pushed.is_ok()
    }

    /// Takes an index into `ARRAY_TYPES` of `lib/api/buffers.ts`. Gives the address of the items.
    #[wasm_bindgen(js_name = pushBuffer)]
    pub fn push_buffer(&self, format: usize, length: usize) -> Option<usize> {
        fn push<T: Element>(context: &mut Context, length: usize) -> Option<usize> {
            context.new_buffer::<T>(length).ok()?;
            Some(context.to_buffer::<T>(context.top() - 1)?.as_ptr() as usize)
        }
        let push = [push::<f64>, push::<f32>, push::<i32>, push::<u32>, push::<u8>][format];
        self.with(|context| push(context, length))
    }

    /// On `false`, see [`Engine::take_failure`].
    #[wasm_bindgen(js_name = pushChunk)]
    pub fn push_chunk(
        &self,
        source: &[u8],
        name: Option<String>,
        environment: Option<usize>,
        deadline: f64,
    ) -> bool {
        let name = name.as_ref().map_or(source, String::as_bytes);
        let mut bounds = Bounds::default();
        bounds.deadline = deadline.is_finite().then(|| duration(deadline));
        let failure = self.with(|context| context.load(source, name, environment, bounds)).err();
        self.failure.replace(failure);
        self.failure.borrow().is_none()
    }

    #[wasm_bindgen(js_name = setEntry)]
    pub fn set_entry(&self, table: usize, is_field: bool) -> bool {
        self.with(|context| if is_field { context.raw_set_field(table) } else { context.raw_set(table) })
            .is_ok()
    }

    #[wasm_bindgen(js_name = markList)]
    pub fn mark_list(&self, table: usize, length: usize) -> bool {
        self.with(|context| context.mark_list(table, length)).is_ok()
    }
}

/// Runs.
#[wasm_bindgen]
impl Engine {
    /// Infinitely many steps take the bound away.
    #[wasm_bindgen(js_name = setFuel)]
    pub fn set_fuel(&self, steps: f64, library: Option<f64>) {
        let mut fuel = Fuel::new(steps as i64);
        fuel.library = library.map_or(fuel.library, |library| library as i64);
        self.with(|context| context.set_fuel(steps.is_finite().then_some(fuel)));
    }

    #[wasm_bindgen(js_name = fuelLeft)]
    pub fn fuel_left(&self, is_library: bool) -> f64 {
        let fuel = self.with(|context| context.fuel());
        fuel.map_or(f64::INFINITY, |fuel| if is_library { fuel.library } else { fuel.steps } as f64)
    }

    #[wasm_bindgen(js_name = pauseSoon)]
    pub fn pause_soon(&self) {
        self.with(|context| context.pause_soon());
    }

    pub fn start(&self, function: usize) -> u32 {
        self.with(|context| context.start(function))
    }

    pub fn answer(&self, run: u32, first: usize, is_error: bool) {
        self.with(|context| {
            let reply = if is_error { Reply::Raise } else { Reply::Return(context.top() - first) };
            context.answer(run, first, reply);
        });
    }

    /// Gives a `Status` of `lib/api/codes.ts`. A time that never comes is infinite.
    pub fn advance(&self, run: u32, deadline: f64, pause: f64, signal: Option<AbortSignal>) -> u8 {
        let time = |milliseconds: f64| -> Option<Duration> {
            milliseconds.is_finite().then(|| duration(milliseconds))
        };
        let mut bounds = Bounds::default();
        bounds.deadline = time(deadline);
        bounds.pause = time(pause);
        if let Some(signal) = signal {
            bounds.is_cancelled = Some(Box::new(move || signal.aborted()));
        }
        match self.with(|context| context.resume(run, bounds)) {
            Status::Returned => 0,
            Status::Failed(failure) => {
                self.failure.replace(Some(*failure));
                1
            }
            Status::Waiting => 2,
            _ => 3,
        }
    }

    /// Ends a run that is waiting or paused. See [`Engine::take_failure`].
    pub fn stop(&self, run: u32, has_timed_out: bool) {
        let reason = if has_timed_out { StopReason::TimedOut } else { StopReason::Interrupted };
        let failure = self.with(|context| context.stop(run, reason));
        self.failure.replace(Some(failure));
    }

    /// The latest failure's kind, message and frames, as lists.
    #[wasm_bindgen(js_name = takeFailure)]
    pub fn take_failure(&self) -> Result<JsValue, JsValue> {
        let Failure { kind, message, frames, .. } = self.failure.take().ok_or("nothing has failed")?;
        let places = Array::new();
        for frame in &frames {
            places.push(&Array::of3(
                &frame.name.as_str().into(),
                &frame.source.as_str().into(),
                &frame.line.into(),
            ));
        }
        Ok(Array::of3(&(kind as u32).into(), &message.as_str().into(), &places).into())
    }
}

impl Engine {
    /// While a host function runs, the engine is borrowed, and that function has the context.
    fn with<T>(&self, action: impl FnOnce(&mut Context) -> T) -> T {
        match self.engine.try_borrow_mut() {
            Ok(mut engine) => action(&mut engine.context()),
            Err(_) => self.lender.with_lent(action),
        }
    }
}

/// Reads the pairs by hand: serde's deserializer would be linked for this alone.
fn options_of(settings: Array) -> Result<Options, String> {
    let mut options = Options::default();
    for index in 0..settings.length() {
        let pair: Array = settings.get(index).unchecked_into();
        let text = |at| pair.get(at).as_string().ok_or("the options must be text");
        options.set(&text(0)?, Some(&text(1)?)).map_err(|error| error.to_string())?;
    }
    Ok(options)
}
