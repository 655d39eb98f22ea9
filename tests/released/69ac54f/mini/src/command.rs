//! The command line, which is the same on every host.

use trufa::host::{Host, HostError, OpenMode, Stream};
use trufa::options::Options;

use crate::parser::MAX_SOURCE_BYTES;
use crate::{Error, Vm};

const USAGE: &str = "usage: mini [--OPTION[=VALUE]]... FILE";

/// Runs the `mini` command and returns its exit code. The first argument is the command's name.
pub fn run_command(mut host: Box<dyn Host>, arguments: Vec<Vec<u8>>) -> i32 {
    let arguments = arguments.get(1..).unwrap_or_default();
    if arguments.iter().any(|argument| argument == b"--help") {
        let help = format!("{USAGE}\n\n{}", Options::help());
        return host.write(Stream::STDOUT, help.as_bytes()).is_err().into();
    }
    let (options, path) = match parse(arguments) {
        Ok(invocation) => invocation,
        Err(error) => return report(&mut *host, &error),
    };
    let mut vm = crate::new_vm(host, options);
    let code = run_file(&mut vm, path).map_or_else(|error| report(&mut *vm.host, &error), |()| 0);
    vm.finish();
    code
}

fn parse(arguments: &[Vec<u8>]) -> Result<(Options, &[u8]), Error> {
    let (flags, paths): (Vec<_>, Vec<_>) = arguments.iter().partition(|word| word.starts_with(b"--"));
    let mut options = Options::default();
    for flag in flags {
        options.set_flag(&String::from_utf8_lossy(flag)).map_err(|error| Error::new(error.to_string()))?;
    }
    if let [path] = paths[..] { Ok((options, path)) } else { Err(Error::new(USAGE)) }
}

fn run_file(vm: &mut Vm, path: &[u8]) -> Result<(), Error> {
    vm.open_events_file().map_err(Error::new)?;
    let name = String::from_utf8_lossy(path);
    let text =
        read(&mut *vm.host, path).map_err(|error| Error::new(format!("cannot read {name}: {error}")))?;
    let text =
        str::from_utf8(&text).map_err(|_| Error::new(format!("cannot read {name}: it is not UTF-8")))?;
    let program = crate::load(vm, &name, text)?;
    crate::call(vm, program, &[]).map(drop)
}

/// Stops once there is more than the parser takes, since a stream may have no end.
fn read(host: &mut dyn Host, path: &[u8]) -> Result<Vec<u8>, HostError> {
    let (file, mut text, mut buffer) = (host.open(path, OpenMode::READ)?, Vec::new(), [0; 4096]);
    let result = loop {
        match host.read(file, &mut buffer) {
            Ok(count) if count > 0 && text.len() <= MAX_SOURCE_BYTES => text.extend(&buffer[..count]),
            result => break result,
        }
    };
    host.close(file).and(result).map(|_| text)
}

fn report(host: &mut dyn Host, error: &Error) -> i32 {
    // There is nowhere left to report a failure to report.
    _ = host.write(Stream::STDERR, format!("{error}\n").as_bytes());
    error.exit_code
}
