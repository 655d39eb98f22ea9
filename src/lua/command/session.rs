//! A command's actions, as one program, so that all see one main coroutine.
//!
//! The stack is empty between actions. So each call has its function at index 0, and leaves its results
//! or its message there.

use super::invocation::Action;
use super::{FAILED, PREFIX, interactive, push_global, report};
use crate::lua::raw::{Context, OutOfMemory, Program, Step, Type};

pub struct Session {
    actions: std::vec::IntoIter<Action>,
    /// The call that is going on.
    call: Option<Call>,
}

/// What a call is for.
enum Call {
    Chunk,
    Require {
        global: Vec<u8>,
    },
    /// What the user has entered at the prompt.
    Entry,
    /// `print`, for the results of an entry.
    Print,
}

type Next = Result<Step, OutOfMemory>;

impl Program for Session {
    fn step(&mut self, context: &mut Context, has_failed: bool) -> Next {
        let Some(call) = self.call.take() else { return self.next_action(context) };
        context.host().catch_interrupt(false);
        if has_failed {
            let message = context.describe(0)?;
            self.after_error(context, call, &message)
        } else {
            self.after_return(context, call)
        }
    }
}

impl Session {
    pub fn new(actions: Vec<Action>) -> Session {
        Session { actions: actions.into_iter(), call: None }
    }

    fn next_action(&mut self, context: &mut Context) -> Next {
        context.truncate(0);
        let loaded = match self.actions.next() {
            None => return Ok(Step::Exit(0)),
            Some(Action::Evaluate(source, name)) => context.load_buffer(&source, &name),
            Some(Action::RunFile(path)) => context.load_file(path.as_deref()),
            Some(Action::RunScript(path)) => {
                push_global(context, "arg")?;
                load_script(context, path.as_deref())
            }
            Some(Action::Require { global, module }) => {
                push_global(context, "require")?;
                context.push_string(&module)?;
                return Ok(self.start(context, Call::Require { global }));
            }
            Some(Action::EnableWarnings) => {
                context.set_warnings(true);
                return self.next_action(context);
            }
            Some(Action::Interact) => return self.prompt(context),
        };
        Ok(match loaded {
            Ok(()) => self.start(context, Call::Chunk),
            Err(message) => fail(context, &message),
        })
    }

    /// Calls what is on the stack. Until it ends, Ctrl-C raises an error.
    fn start(&mut self, context: &mut Context, call: Call) -> Step {
        context.host().catch_interrupt(true);
        self.call = Some(call);
        Step::Call(0)
    }

    fn after_return(&mut self, context: &mut Context, call: Call) -> Next {
        match call {
            Call::Chunk => self.next_action(context),
            Call::Require { global } => {
                store_module(context, &global)?;
                self.next_action(context)
            }
            Call::Entry if context.top() > 0 => {
                push_global(context, "print")?;
                context.insert(0);
                Ok(self.start(context, Call::Print))
            }
            Call::Entry | Call::Print => self.prompt(context),
        }
    }

    fn after_error(&mut self, context: &mut Context, call: Call, message: &[u8]) -> Next {
        match call {
            Call::Chunk | Call::Require { .. } => return Ok(fail(context, message)),
            Call::Entry => report(context, b"", message),
            Call::Print => report(context, b"", &[b"error calling 'print' (", message, b")"].concat()),
        }
        self.prompt(context)
    }

    /// Runs the next chunk that the user enters, or goes on if the input has ended.
    fn prompt(&mut self, context: &mut Context) -> Next {
        context.truncate(0);
        while let Some(loaded) = interactive::read_chunk(context)? {
            match loaded {
                Ok(()) => return Ok(self.start(context, Call::Entry)),
                Err(message) => report(context, b"", &message),
            }
        }
        context.write_output(b"\n");
        self.next_action(context)
    }
}

fn fail(context: &mut Context, message: &[u8]) -> Step {
    report(context, PREFIX, message);
    if let Some(dialect) = context.dialect_that_allows(message) {
        let advice = format!("this is the syntax of {dialect}: run it with --lua={}", dialect.name());
        report(context, PREFIX, advice.as_bytes());
    }
    Step::Exit(FAILED)
}

/// Replaces `arg`, the only value on the stack, by a script and its arguments.
fn load_script(context: &mut Context, path: Option<&[u8]>) -> Result<(), Vec<u8>> {
    if context.type_of(0) != Type::Table {
        return Err(b"'arg' is not a table".into());
    }
    context.load_file(path)?;
    for position in 1..=context.raw_len(0) {
        context.push_integer(position);
        context.raw_get(0);
    }
    context.remove(0..1);
    Ok(())
}

/// Stores the first result of `require` in a global.
fn store_module(context: &mut Context, global: &[u8]) -> Result<(), OutOfMemory> {
    // It stands for the module if there is no result.
    context.push_nil();
    let globals = context.top();
    context.push_globals();
    context.push_string(global)?;
    context.push_value(0);
    context.raw_set(globals).map_err(|_| OutOfMemory)
}
