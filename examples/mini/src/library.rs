//! Native functions. None calls guest code: it returns an [`Outcome`] that says where to go on.

use trufa::heap::{Tag, Value};
use trufa::host::Stream;
use trufa::node::Count;
use trufa::runtime::{CallMode, Coroutine, CoroutineStatus, Native, Outcome};

use crate::{Error, Mini, Vm};

type NativeResult = trufa::runtime::NativeResult<Mini>;

pub const FUNCTIONS: [(&str, Native<Mini>); 4] =
    [("print", print), ("generator", generator), ("next", next), ("yield", suspend)];

pub fn show(value: Value) -> String {
    match value.tag() {
        Tag::INT => (value.bits() as i64).to_string(),
        Tag::FLOAT => format!("{:?}", f64::from_bits(value.bits())),
        Tag::TRUE | Tag::FALSE => value.is_truthy().to_string(),
        Tag::FUNCTION => "<function>".into(),
        Tag::COROUTINE => "<generator>".into(),
        _ => "nil".into(),
    }
}

fn print(vm: &mut Vm) -> NativeResult {
    let words: Vec<_> = vm.arguments().iter().copied().map(show).collect();
    let written = vm.host.write(Stream::STDOUT, (words.join(" ") + "\n").as_bytes());
    written.map_err(|error| Error::new(format!("cannot print: {error}")))?;
    vm.give(Value::NIL)
}

fn generator(vm: &mut Vm) -> NativeResult {
    if vm.argument(0).tag() != Tag::FUNCTION {
        return Err(Error::cannot("make a generator of", vm.argument(0)));
    }
    let call = vm.arguments().to_vec();
    let body = vm.new_native("generator body", make_captured_call, &call);
    let coroutine = vm.new_coroutine(body.into());
    vm.give(coroutine)
}

fn make_captured_call(vm: &mut Vm) -> NativeResult {
    let call = vm.running_function().captures();
    call.iter().for_each(|value| vm.push(value.get()));
    Ok(Outcome::Call {
        arguments: call.len() - 1,
        results: Count::exactly(0),
        mode: CallMode::PLAIN,
        then: |vm| vm.give(Value::NIL),
    })
}

fn next(vm: &mut Vm) -> NativeResult {
    let value = vm.argument(0);
    let coroutine = value.get::<Coroutine<Mini>>().ok_or_else(|| Error::cannot("resume", value))?;
    match coroutine.status() {
        CoroutineStatus::Suspended => Ok(Outcome::Resume(coroutine, 0, after_resume)),
        CoroutineStatus::Finished | CoroutineStatus::Failed => vm.give(Value::NIL),
        _ => Err(Error::new("the generator is running already")),
    }
}

fn after_resume(vm: &mut Vm) -> NativeResult {
    match vm.argument(0).cast::<Coroutine<Mini>>().status() {
        CoroutineStatus::Failed => Err(vm.language.take_error()),
        _ => Ok(Outcome::Return(1)),
    }
}

fn suspend(vm: &mut Vm) -> NativeResult {
    if !vm.running().has_resumer() {
        return Err(Error::new("cannot yield outside a generator"));
    }
    vm.resize_frame(1);
    Ok(Outcome::Yield(1, |vm| vm.give(Value::NIL)))
}
