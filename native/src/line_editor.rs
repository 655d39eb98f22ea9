//! Line editing, history and completion for the interactive loop.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Context};
use trufa::host::{EditedLine, LineEditor};

const MAX_HISTORY: usize = 1000;
/// What Tab gives where there is no name to complete.
const INDENT: &str = "  ";

/// It edits only where a person is typing.
#[derive(Default)]
pub struct Editor {
    /// Started at the first use.
    terminal: Option<rustyline::Editor<Names, FileHistory>>,
}

/// An empty `TRUFA_HISTORY` asks for none.
fn history_file() -> Option<PathBuf> {
    let usual = || Some(std::env::home_dir()?.join(".trufa_history"));
    std::env::var_os("TRUFA_HISTORY")
        .map(PathBuf::from)
        .or_else(usual)
        .filter(|path| !path.as_os_str().is_empty())
}

impl Editor {
    fn terminal(&mut self) -> Option<&mut rustyline::Editor<Names, FileHistory>> {
        if self.terminal.is_none() && io::stdin().is_terminal() && io::stdout().is_terminal() {
            // Without the check, the prompt would erase output that has no last line break.
            let config = Config::builder().check_cursor_position(true).completion_type(CompletionType::List);
            let config = config.max_history_size(MAX_HISTORY).ok()?.build();
            let terminal = self.terminal.insert(rustyline::Editor::with_config(config).ok()?);
            if let Some(file) = history_file() {
                // There is none at first.
                let _ = terminal.load_history(&file);
            }
        }
        self.terminal.as_mut()
    }
}

impl LineEditor for Editor {
    fn edit_line(&mut self, prompt: &[u8]) -> Option<EditedLine> {
        loop {
            return Some(match self.terminal()?.readline(&*String::from_utf8_lossy(prompt)) {
                Ok(line) => EditedLine::Entered(line.into_bytes()),
                Err(ReadlineError::Interrupted) => EditedLine::Cancelled,
                Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => {
                    eprintln!("the line is not UTF-8: spell other bytes as escapes, such as \\xe9");
                    continue;
                }
                Err(_) => EditedLine::End,
            });
        }
    }

    /// It is saved at once, since a statement may end the process. A failure to save must not stop the session.
    fn add_history(&mut self, statement: &[u8]) {
        if let Some(terminal) = &mut self.terminal
            && terminal.add_history_entry(String::from_utf8_lossy(statement)).is_ok_and(|is_new| is_new)
            && let Some(file) = history_file()
        {
            let _ = terminal.append_history(&file);
        }
    }

    fn set_completions(&mut self, names: &str) {
        if let Some(terminal) = self.terminal() {
            terminal.set_helper(Some(Names(names.into())));
        }
    }
}

/// A line for each, such as `string.rep`.
struct Names(String);

impl Completer for Names {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        let before = &line[..cursor];
        let start =
            before.trim_end_matches(|it: char| it.is_ascii_alphanumeric() || "_.:".contains(it)).len();
        // Two dots are the operator.
        let path = before[start..].rsplit("..").next().unwrap_or_default().replace(':', ".");
        if path.is_empty() {
            return Ok((cursor, vec![INDENT.into()]));
        }
        let owner = path.rfind('.').map_or(0, |dot| dot + 1);
        let members = self.0.lines().filter(|name| name.starts_with(&path)).map(|name| &name[owner..]);
        let members: BTreeSet<_> = members.filter(|member| !member.contains('.')).collect();
        Ok((cursor - (path.len() - owner), members.into_iter().map(String::from).collect()))
    }
}

impl rustyline::hint::Hinter for Names {
    type Hint = String;
}

impl rustyline::highlight::Highlighter for Names {}
impl rustyline::validate::Validator for Names {}
impl rustyline::Helper for Names {}
