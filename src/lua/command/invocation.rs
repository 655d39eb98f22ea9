//! What a command line asks for.

use super::CommandHost;
use super::limits::Limits;
use crate::lua::raw::Dialect;
use crate::options::Options;

const USAGE: &str = "\
usage: trufa [options] [script [args]]

Runs a Lua script, and compiles the parts of it that get hot.

Options, as in lua:
  -e stat    run the statement
  -i         go on interactively after the script
  -l mod     require the module into the global of its name
  -l g=mod   require the module into the global g
  -v         show the version, and go on
  -E         ignore LUA_INIT, LUA_PATH and LUA_CPATH
  -W         turn warnings on
  --         take what follows as the script and its arguments
  -          run the standard input
  --help     show this text
  --version  show the version

Language:
  --lua=VERSION  5.4 (the default) or 5.5

Limits:
  --timeout=SECONDS    stop the script after this long, with exit code 124
  --memory-limit=SIZE  fail its allocations past this size, such as 64M
  --sandbox            leave it no files, processes, environment, debug library
                       or binary chunks

For the native command:
  --host native      run the engine as machine code (the default)
  --host wasmtime    run it as WebAssembly, inside wasmtime
  --set-up-luarocks  alone: have LuaRocks run its rocks for Lua 5.4 on Trufa

For the command of the npm package:
  --playground       first: serve the playground on localhost

Engine options:
  --no-jit
        Only interpret.
";

pub fn version(dialect: Dialect) -> String {
    format!("Trufa {} ({dialect})\n", env!("CARGO_PKG_VERSION"))
}

/// One of the things that a run does in turn.
#[derive(Clone)]
pub enum Action {
    /// Source text, and the chunk's name.
    Evaluate(Vec<u8>, Vec<u8>),
    /// A file, or else the standard input.
    RunFile(Option<Vec<u8>>),
    /// As `RunFile`, with the arguments in `arg`.
    RunScript(Option<Vec<u8>>),
    Require {
        global: Vec<u8>,
        module: Vec<u8>,
    },
    EnableWarnings,
    Interact,
}

#[derive(Default)]
pub struct Invocation {
    pub dialect: Dialect,
    pub options: Options,
    pub limits: Limits,
    pub host: Option<CommandHost>,
    pub actions: Vec<Action>,
    /// The index of the script among the words, or 0.
    pub script: usize,
    pub shows_version: bool,
    pub ignores_environment: bool,
}

/// Why there is nothing to run.
pub enum Refusal {
    /// The text for `--help` or `--version`.
    Answer(String),
    /// One line.
    Error(String),
}

impl Invocation {
    /// The first word is the program's name.
    pub fn parse(words: &[Vec<u8>], input_is_terminal: bool) -> Result<Invocation, Refusal> {
        let mut invocation = Invocation::default();
        let mut is_interactive = false;
        let mut rest = words.iter().map(Vec::as_slice).enumerate().skip(1);
        let script = loop {
            let Some((index, word)) = rest.next() else { break None };
            let shown = String::from_utf8_lossy(word);
            match word {
                b"-" => break Some((index, None)),
                b"--" => break rest.next().map(|(index, path)| (index, Some(path.into()))),
                b"--help" => return Err(Refusal::Answer(USAGE.to_owned() + &Options::help())),
                b"--version" => return Err(Refusal::Answer(version(invocation.dialect))),
                b"-i" => is_interactive = true,
                b"-v" => invocation.shows_version = true,
                b"-E" => invocation.ignores_environment = true,
                b"-W" => invocation.actions.push(Action::EnableWarnings),
                b"--host" => {
                    let name = rest.next().map(|(_, word)| word).unwrap_or_default();
                    invocation.host = Some(CommandHost::named(name)?);
                }
                _ if let Some(name) = word.strip_prefix(b"--host=") => {
                    invocation.host = Some(CommandHost::named(name)?);
                }
                b"--lua" => {
                    invocation.dialect = dialect_named(rest.next().map(|(_, word)| word).unwrap_or_default())?
                }
                _ if let Some(name) = word.strip_prefix(b"--lua=") => {
                    invocation.dialect = dialect_named(name)?
                }
                [b'-', b'-', ..] => {
                    let mut next_word = || rest.next().map(|(_, word)| String::from_utf8_lossy(word).into());
                    if !invocation.limits.set_flag(&shown, &mut next_word).map_err(Refusal::Error)? {
                        let applied = invocation.options.set_flag_from(&shown, next_word);
                        applied.map_err(|error| Refusal::Error(error.to_string()))?
                    }
                }
                [b'-', letter @ (b'e' | b'l'), attached @ ..] => {
                    let separate =
                        || rest.next().map(|(_, word)| word).filter(|word| !word.starts_with(b"-"));
                    let value = Some(attached).filter(|value| !value.is_empty()).or_else(separate);
                    let value = value.ok_or_else(|| Refusal::Error(format!("'{shown}' needs argument")))?;
                    invocation.actions.push(match letter {
                        b'e' => Action::Evaluate(value.into(), b"=(command line)".into()),
                        _ => require(value),
                    });
                }
                [b'-', ..] => {
                    return Err(Refusal::Error(format!(
                        "unrecognized option '{}' (--help lists all options)",
                        shown.escape_debug()
                    )));
                }
                _ => break Some((index, Some(word.into()))),
            }
        };
        let evaluates = invocation.actions.iter().any(|action| matches!(action, Action::Evaluate(..)));
        match script {
            Some((index, path)) => {
                invocation.script = index;
                invocation.actions.push(Action::RunScript(path));
            }
            None if is_interactive || evaluates || invocation.shows_version => {}
            None if input_is_terminal => is_interactive = true,
            None => invocation.actions.push(Action::RunFile(None)),
        }
        if is_interactive {
            invocation.shows_version = true;
            invocation.actions.push(Action::Interact);
        }
        Ok(invocation)
    }
}

fn dialect_named(name: &[u8]) -> Result<Dialect, Refusal> {
    Dialect::named(&String::from_utf8_lossy(name)).map_err(Refusal::Error)
}

/// `global=module`, or a module whose name up to any `-` is the global's.
fn require(value: &[u8]) -> Action {
    let (global, module) = match memchr::memchr(b'=', value) {
        Some(at) => (&value[..at], &value[at + 1..]),
        None => (&value[..memchr::memchr(b'-', value).unwrap_or(value.len())], value),
    };
    Action::Require { global: global.into(), module: module.into() }
}
