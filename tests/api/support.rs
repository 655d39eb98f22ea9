use std::fmt::Debug;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use trufa::options::{Options, Stress};
use trufa::{Builder, ErrorKind, Lua, Result};

pub fn stressed(stress: Stress) -> Builder {
    let mut options = Options::default();
    options.set_stress(stress);
    options.compilation_exceptions_are_fatal = true;
    Lua::builder().options(options)
}

/// An engine that interprets, one that compiles at once, one that also exits, and one that collects often.
pub fn engines() -> impl Iterator<Item = Lua> {
    [Stress::Off, Stress::Compile, Stress::Deopt, Stress::Gc, Stress::GcCompile]
        .into_iter()
        .map(|stress| stressed(stress).build().unwrap())
}

/// An engine that compiles at once, and the keywords of its events.
pub fn watched() -> (Lua, Arc<Mutex<Vec<&'static str>>>) {
    let keywords = Arc::<Mutex<Vec<_>>>::default();
    let theirs = keywords.clone();
    let lua =
        stressed(Stress::Compile).on_event(move |event| theirs.lock().unwrap().push(event.kind.keyword()));
    (lua.build().unwrap(), keywords)
}

#[track_caller]
pub fn assert_fails<T: Debug>(result: Result<T>, kind: ErrorKind, message: &str) {
    let error = result.unwrap_err();
    assert_eq!((error.kind(), error.to_string().as_str()), (kind, message));
}

#[track_caller]
pub fn assert_usable(lua: &Lua) {
    assert_eq!(lua.load("local n = 0 for i = 1, 100 do n = n + i end return n").eval::<i64>().unwrap(), 5050);
}

/// Counts the drops of its tokens.
#[derive(Default)]
pub struct Drops(Arc<AtomicUsize>);

pub struct Token(Arc<AtomicUsize>);

impl Drops {
    pub fn token(&self) -> Token {
        Token(self.0.clone())
    }

    pub fn count(&self) -> usize {
        self.0.load(SeqCst)
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        self.0.fetch_add(1, SeqCst);
    }
}

impl trufa::UserData for Token {}
