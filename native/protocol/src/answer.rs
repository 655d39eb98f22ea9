//! The native end.

use postcard::to_allocvec as reply;
use serde::Serialize;
use trufa::host::{Host, HostError, OpenMode, Pipe, Stream};

use crate::wire::{Error, Line, Request, Status};

/// Does what a [`Remote`](crate::Remote) asks, and gives the reply.
pub fn answer(host: &mut dyn Host, arguments: &[Vec<u8>], request: &[u8]) -> postcard::Result<Vec<u8>> {
    match postcard::from_bytes(request)? {
        Request::Arguments => reply(arguments),
        Request::Now => reply(&host.now()),
        Request::CpuTime => reply(&host.cpu_time()),
        Request::WallTime => reply(&host.wall_time()),
        Request::LocalZone { unix_seconds } => {
            let zone = host.local_zone(unix_seconds);
            reply(&(zone.offset(), zone.is_daylight_saving(), zone.abbreviation()))
        }
        Request::RandomSeed => reply(&host.random_seed()),
        Request::Log { line } => {
            host.log(line);
            reply(&())
        }
        Request::Environment { name } => reply(&host.environment(name)),
        Request::Open { path, mode } => {
            let mode = OpenMode::parse(mode.as_bytes()).ok_or_else(HostError::invalid_argument);
            outcome(mode.and_then(|mode| host.open(path, mode)).map(Stream::id))
        }
        Request::Read { stream, limit } => {
            let mut buffer = vec![0; limit];
            outcome(host.read(Stream::new(stream), &mut buffer).map(|count| &buffer[..count]))
        }
        Request::Write { stream, bytes } => outcome(host.write(Stream::new(stream), bytes)),
        Request::Seek { stream, to } => outcome(host.seek(Stream::new(stream), to)),
        Request::Close { stream } => {
            outcome(host.close(Stream::new(stream)).map(|status| status.map(Status::from)))
        }
        Request::IsTerminal { stream } => reply(&host.is_terminal(Stream::new(stream))),
        Request::EditLine { prompt } => reply(&host.edit_line(prompt).map(Line)),
        Request::AddHistory { statement } => {
            host.add_history(statement);
            reply(&())
        }
        Request::SetCompletions { names } => {
            host.set_completions(names);
            reply(&())
        }
        Request::CatchInterrupt { catches } => {
            host.catch_interrupt(catches);
            reply(&())
        }
        Request::IsInterrupted => reply(&host.is_interrupted()),
        Request::TemporaryFile => outcome(host.temporary_file().map(Stream::id)),
        Request::TemporaryName => outcome(host.temporary_name()),
        Request::Remove { path } => outcome(host.remove(path)),
        Request::Rename { from, to } => outcome(host.rename(from, to)),
        Request::HasShell => reply(&host.has_shell()),
        Request::Execute { command } => outcome(host.execute(command).map(Status::from)),
        Request::Spawn { command, writes } => {
            outcome(host.spawn(command, if writes { Pipe::Write } else { Pipe::Read }).map(Stream::id))
        }
    }
}

fn outcome<T: Serialize>(result: Result<T, HostError>) -> postcard::Result<Vec<u8>> {
    reply(&result.map_err(Error::from))
}
