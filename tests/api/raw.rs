//! The raw API, as the author of another host sees it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use trufa::lua::raw::{
    Bounds, Builtin, Callback, Context, CoroutineStatus, Engine, FailureKind, Item, OutOfMemory, Permissions,
    Program, Reply, Status, Step, StopReason, StoreError, TableForm, Type,
};
use trufa::options::{Options, Stress};

use crate::support::{Drops, Token};

fn engine(stress: Stress) -> Engine {
    let mut options = Options::default();
    options.set_stress(stress);
    options.compilation_exceptions_are_fatal = true;
    let mut engine = Engine::new(trufa::host::default_host(), options);
    engine.open(Permissions::ALL).unwrap();
    engine
}

/// Runs a test where code is interpreted, where it is compiled at once, and where garbage is collected often.
fn in_each_mode(test: impl Fn(&mut Context)) {
    for stress in [Stress::Off, Stress::Compile, Stress::GcCompile] {
        test(&mut engine(stress).context());
    }
}

struct Closure<F>(F);

impl<F: Fn(&mut Context, usize) -> Reply + Send + 'static> Callback for Closure<F> {
    fn call(&self, context: &mut Context, first: usize) -> Reply {
        self.0(context, first)
    }
}

fn define(context: &mut Context, name: &str, body: impl Fn(&mut Context, usize) -> Reply + Send + 'static) {
    let globals = context.top();
    context.push_globals();
    context.push_string(name.as_bytes()).unwrap();
    context.push_function(Box::new(Closure(body))).unwrap();
    context.raw_set_field(globals).unwrap();
    context.pop(1);
}

/// Gives the chunk's index.
fn load(context: &mut Context, source: &str) -> usize {
    context.load_buffer(source.as_bytes(), b"=job").unwrap();
    context.top() - 1
}

/// Pops the values from an index up, and gives their text.
fn take_text(context: &mut Context, first: usize) -> String {
    let texts: Vec<_> = (first..context.top()).map(|index| context.describe(index).unwrap()).collect();
    context.truncate(first);
    String::from_utf8(texts.join(&b' ')).unwrap()
}

/// The text of a chunk's results, or of its error.
fn evaluate(context: &mut Context, source: &str) -> Result<String, String> {
    let chunk = load(context, source);
    let outcome = context.pcall(chunk, Bounds::default());
    let text = take_text(context, chunk);
    outcome.map(|()| text).map_err(|failure| failure.message)
}

fn collect(context: &mut Context) {
    evaluate(context, "collectgarbage()").unwrap();
}

fn pausing() -> Bounds {
    let mut bounds = Bounds::default();
    bounds.pause = Some(Duration::MAX);
    bounds
}

#[track_caller]
fn assert_panics<T>(context: &mut Context, misuse: impl FnOnce(&mut Context) -> T) {
    assert!(catch_unwind(AssertUnwindSafe(|| misuse(context))).is_err());
}

#[test]
fn values_move_about_on_the_stack() {
    in_each_mode(|context| {
        (1..=5).for_each(|number| context.push_integer(number));
        context.push_value(0);
        context.insert(2);
        context.remove(3..5);
        assert_eq!(context.top(), 4);
        context.push_nil();
        context.pop(1);
        context.truncate(9);
        assert_eq!(take_text(context, 0), "1 2 1 5");
    });
}

#[test]
fn values_convert_as_in_the_c_api() {
    in_each_mode(|context| {
        let chunk = load(context, "return 3.0, 3.5, '0x10', 'x', false, io.stdout, coroutine.create(print)");
        context.pcall(chunk, Bounds::default()).unwrap();
        let integers: Vec<_> = (0..5).map(|index| context.to_integer(index)).collect();
        assert_eq!(integers, [Some(3), None, Some(16), None, None]);
        assert_eq!(
            [context.to_number(1), context.to_number(2), context.to_number(3)],
            [Some(3.5), Some(16.0), None]
        );
        assert_eq!(context.to_string(0).as_deref(), Some(&b"3.0"[..]));
        assert_eq!(context.to_string(4), None);
        assert_eq!([context.item(0), context.item(3)], [Item::Float(3.0), Item::String(b"x")]);
        assert_eq!([context.to_boolean(3), context.to_boolean(4)], [true, false]);
        assert_eq!((context.type_of(5), context.type_name(5)), (Type::Userdata, &b"FILE*"[..]));
        assert_eq!(context.status(6), CoroutineStatus::Suspended);
    });
}

#[test]
fn raw_access_passes_metamethods_by_and_builtins_call_them() {
    in_each_mode(|context| {
        context.new_table().unwrap();
        let chunk =
            load(context, "return {__index = function(_, key) return key .. '!' end, __newindex = error}");
        context.pcall(chunk, Bounds::default()).unwrap();
        context.set_metatable(0);
        context.push_integer(1);
        context.push_string(b"one").unwrap();
        context.raw_set(0).unwrap();
        assert_eq!((context.raw_len(0), context.form_of(0)), (1, TableForm::List(1)));

        let position = context.next(0, 0).unwrap();
        assert_eq!(context.next(0, position), None);
        assert_eq!(context.next(0, usize::MAX), None);
        context.raw_get_field(0, &"long".repeat(20)).unwrap();
        context.push_builtin(Builtin::Index);
        context.push_value(0);
        context.push_string(b"two").unwrap();
        context.pcall(4, Bounds::default()).unwrap();
        assert_eq!(take_text(context, 1), "1 one nil two!");

        context.push_nil();
        context.push_integer(1);
        assert_eq!(context.raw_set(0), Err(StoreError::NilKey));
        context.push_number(f64::NAN);
        context.push_integer(1);
        assert_eq!(context.raw_set_field(0), Err(StoreError::NanKey));
        assert_eq!(context.top(), 1);
    });
}

#[test]
fn only_the_stack_and_strong_references_keep_a_value() {
    in_each_mode(|context| {
        let drops = Drops::default();
        context.push_nil();
        let no_metatable = context.new_ref(0);
        context.new_userdata((7_u8, drops.token()), no_metatable).unwrap();
        let reference = context.new_ref(1);
        context.set_weak_ref(5, 1).unwrap();
        context.truncate(0);
        collect(context);
        context.push_ref(reference);
        context.unref(reference);
        collect(context);
        assert!(context.push_weak_ref(5));
        assert_eq!(context.to_pointer(0), context.to_pointer(1));
        assert_eq!(context.to_userdata::<(u8, Token)>(0).map(|value| value.0), Some(7));
        assert_eq!(context.to_userdata::<u8>(0), None);
        context.truncate(0);
        collect(context);
        assert_eq!(drops.count(), 1);
        assert!(!context.push_weak_ref(5));
    });
}

#[test]
fn a_failure_has_its_kind_value_and_frames() {
    in_each_mode(|context| {
        let failure = context.load(b"#!lua\nx =", b"=job", None, Bounds::default()).unwrap_err();
        assert_eq!((failure.kind, failure.frames[0].line, context.top()), (FailureKind::Syntax, 2, 0));
        let missing = context.load_file(Some(b"no such file.lua")).unwrap_err();
        assert!(missing.starts_with(b"cannot open no such file.lua"));

        let chunk = load(context, "\nerror(42)");
        let failure = context.pcall(chunk, Bounds::default()).unwrap_err();
        assert_eq!((failure.kind, failure.frames[0].line), (FailureKind::Runtime, 2));
        assert_eq!((context.top(), context.item(0)), (1, Item::Integer(42)));

        let chunk = load(context, "while true do end");
        let mut bounds = Bounds::default();
        bounds.pause = Some(Duration::ZERO);
        bounds.deadline = Some(context.host().now() + Duration::from_millis(20));
        assert_eq!(context.pcall(chunk, bounds).unwrap_err().kind, FailureKind::TimedOut);
    });
}

#[test]
fn a_callback_returns_fails_and_calls_lua() {
    in_each_mode(|context| {
        define(context, "apply", |context, first| match context.pcall(first, Bounds::default()) {
            Ok(()) => Reply::Return(context.top() - first),
            Err(_) => Reply::Raise,
        });
        define(context, "fail", |_, _| Reply::Fail);
        define(context, "reject", |_, _| Reply::Reject(0));
        assert_eq!(evaluate(context, "return apply(apply, select, 2, 'a', 'b', 'c')").unwrap(), "b c");
        assert_eq!(evaluate(context, "apply(error, 'plain', 0)").unwrap_err(), "plain");
        assert_eq!(evaluate(context, "fail('no')").unwrap_err(), "job:1: no");
        assert_eq!(
            evaluate(context, "reject('odd')").unwrap_err(),
            "job:1: bad argument #1 to 'reject' (odd)"
        );
    });
}

#[test]
fn a_run_waits_for_its_answer() {
    in_each_mode(|context| {
        define(context, "ask", |_, _| Reply::Await);
        let chunk = load(context, "local a, b = ask() return a + b, pcall(ask)");
        let run = context.start(chunk);
        assert!(matches!(context.resume(run, pausing()), Status::Waiting));
        assert!(matches!(context.resume(run, pausing()), Status::Waiting));
        (0..3).for_each(|number| context.push_integer(number));
        context.answer(run, 0, Reply::Return(2));
        assert!(matches!(context.resume(run, pausing()), Status::Waiting));
        context.push_string(b"refused").unwrap();
        context.answer(run, 0, Reply::Raise);
        assert!(matches!(context.resume(run, pausing()), Status::Returned));
        assert_eq!(take_text(context, 0), "3 false refused");

        let chunk = load(context, "\nask()");
        let run = context.start(chunk);
        assert!(matches!(context.resume(run, pausing()), Status::Waiting));
        let failure = context.stop(run, StopReason::Interrupted);
        assert_eq!((failure.kind, failure.frames[0].line), (FailureKind::Interrupted, 2));
    });
}

/// Calls each chunk in turn, and logs what comes of it.
struct Chunks {
    sources: std::vec::IntoIter<&'static str>,
    log: Arc<Mutex<Vec<(bool, String)>>>,
}

impl Program for Chunks {
    fn step(&mut self, context: &mut Context, has_failed: bool) -> Result<Step, OutOfMemory> {
        self.log.lock().unwrap().push((has_failed, take_text(context, 0)));
        Ok(match self.sources.next() {
            Some(source) => Step::Call(load(context, source)),
            None => Step::Exit(3),
        })
    }
}

#[test]
fn a_programs_calls_share_the_main_coroutine() {
    in_each_mode(|context| {
        let sources = vec![
            "main = coroutine.running()",
            "error('stop')",
            "return main == coroutine.running(), main == debug.getregistry()[1]",
        ];
        let log = Arc::default();
        let program = Chunks { sources: sources.into_iter(), log: Arc::clone(&log) };
        assert_eq!(context.run_program(program, Bounds::default()).unwrap(), 3);
        let traceback =
            "job:1: stop\nstack traceback:\n\t[C]: in function 'error'\n\tjob:1: in main chunk\n\t[C]: in ?";
        let expected = [(false, ""), (false, ""), (true, traceback), (false, "true true")];
        assert_eq!(*log.lock().unwrap(), expected.map(|(has_failed, text)| (has_failed, text.to_owned())));
    });
}

#[test]
fn a_bad_index_or_number_panics_and_leaves_the_engine_usable() {
    in_each_mode(|context| {
        context.push_integer(1);
        let reference = context.new_ref(0);
        context.unref(reference);
        assert_panics(context, |context| context.type_of(1));
        assert_panics(context, |context| context.pop(2));
        assert_panics(context, |context| context.insert(1));
        assert_panics(context, |context| context.remove(0..2));
        assert_panics(context, |context| context.raw_get(0));
        assert_panics(context, |context| context.status(0));
        assert_panics(context, |context| context.set_metatable(0));
        assert_panics(context, |context| context.pcall(1, Bounds::default()));
        assert_panics(context, |context| context.start(1));
        assert_panics(context, |context| context.push_ref(reference));
        assert_panics(context, |context| context.unref(reference));
        assert_panics(context, |context| context.resume(9, pausing()));
        assert_ne!(context.new_ref(0), context.new_ref(0));

        let chunk = load(context, "return 2");
        let run = context.start(chunk);
        assert_panics(context, |context| context.answer(run, 1, Reply::Return(0)));
        assert!(matches!(context.resume(run, pausing()), Status::Returned));
        assert_panics(context, |context| context.resume(run, pausing()));
        assert_panics(context, |context| context.stop(run, StopReason::TimedOut));
        assert_eq!(take_text(context, 0), "1 2");
        assert_eq!(evaluate(context, "return 6 * 7").unwrap(), "42");
    });
}

#[test]
fn a_callback_that_breaks_the_rules_gives_a_lua_error() {
    in_each_mode(|context| {
        define(context, "overdraw", |_, _| Reply::Return(2));
        define(context, "stop", |context, first| {
            let run = context.to_integer(first).unwrap() as u32;
            context.stop(run, StopReason::Interrupted);
            Reply::Return(0)
        });
        assert_eq!(
            evaluate(context, "overdraw(1)").unwrap_err(),
            "job:1: a host function left too few values"
        );

        // A run cannot be stopped while it is going on.
        let chunk = load(context, "return pcall(stop, run)");
        let run = context.start(chunk);
        evaluate(context, &format!("run = {run}")).unwrap();
        assert!(matches!(context.resume(run, pausing()), Status::Returned));
        assert_eq!(take_text(context, 0), "false a host function panicked");
    });
}

#[test]
fn a_callback_lives_until_it_returns_even_if_it_empties_the_stack() {
    in_each_mode(|context| {
        let drops = Arc::new(Drops::default());
        let token = drops.token();
        let seen = drops.clone();
        define(context, "once", move |context, _| {
            let _owned = &token;
            context.truncate(0);
            evaluate(context, "once = nil").unwrap();
            collect(context);
            assert_eq!(seen.count(), 0);
            Reply::Return(0)
        });
        // It has popped its caller's chunk. Had the assertion failed, the error would tell of a panic.
        assert_eq!(evaluate(context, "once()").unwrap_err(), "job:1: a host function left too few values");
        collect(context);
        assert_eq!(drops.count(), 1);
    });
}

#[test]
fn a_panic_within_a_call_ends_all_calls() {
    let mut engine = engine(Stress::Off);
    let context = &mut engine.context();
    define(context, "nothing", |_, _| Reply::Return(0));
    let chunk = load(context, "nothing()");
    let mut bounds = Bounds::default();
    bounds.is_cancelled = Some(Box::new(|| panic!("in a poll")));
    assert_panics(context, |context| context.pcall(chunk, bounds));
    assert_panics(context, |context| evaluate(context, "return 1"));
}

#[test]
#[allow(deprecated)]
fn the_old_path_names_the_same_types() {
    let permissions: Permissions = trufa::lua::embed::Grants::sandbox();
    let mut engine: Engine = trufa::lua::embed::Engine::new(trufa::host::default_host(), Options::default());
    engine.open(permissions).unwrap();
    assert_eq!(evaluate(&mut engine.context(), "return debug").unwrap(), "nil");
}
