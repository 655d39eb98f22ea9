//! Native functions. None calls guest code: it returns an [`Outcome`] that says where to go on.

use num_bigint::BigInt;
use num_traits::FromPrimitive;
use trufa::heap::{Str, Tag, Value};
use trufa::host::Stream;
use trufa::node::Count;
use trufa::runtime::{CallMode, Coroutine, CoroutineStatus, Native, Outcome};

use crate::values::{Array, append, as_big, integer, items_of, show};
use crate::{Error, Mini, Vm};

type NativeResult = trufa::runtime::NativeResult<Mini>;

pub const FUNCTIONS: &[(&str, Native<Mini>)] = &[
    ("print", print),
    ("str", |vm| vm.heap.string(show(vm.argument(0)).as_bytes()).map(|text| vm.give(text))?),
    ("int", int),
    ("len", len),
    ("push", push),
    ("pop", pop),
    ("generator", generator),
    ("next", next),
    ("yield", suspend),
];

fn int(vm: &mut Vm) -> NativeResult {
    let value = vm.argument(0);
    let parsed = || value.get::<Str>()?.to_text().trim().parse().ok();
    let number = as_big(value).or_else(|| BigInt::from_f64(value.as_float()?)).or_else(parsed);
    let number = integer(&mut vm.heap, number.ok_or_else(|| Error::cannot("make an integer of", value))?);
    vm.give(number)
}

fn len(vm: &mut Vm) -> NativeResult {
    let value = vm.argument(0);
    let length =
        value.get().map(|array| items_of(array).len()).or_else(|| Some(value.get::<Str>()?.bytes().len()));
    vm.give(Value::int(length.ok_or_else(|| Error::cannot("measure", value))? as i64))
}

fn push(vm: &mut Vm) -> NativeResult {
    let (owner, value) = (vm.argument(0), vm.argument(1));
    let array = owner.get::<Array>().ok_or_else(|| Error::cannot("push onto", owner))?;
    append(&mut vm.heap, owner, &array.items, items_of(array).len(), value)?;
    array.length.update(|length| length + 1);
    vm.give(Value::NIL)
}

fn pop(vm: &mut Vm) -> NativeResult {
    let owner = vm.argument(0);
    let last = owner.get::<Array>().and_then(|array| Some((array, items_of(array).last()?.take())));
    let (array, last) = last.ok_or_else(|| Error::cannot("pop from", owner))?;
    array.length.update(|length| length - 1);
    vm.give(last)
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
