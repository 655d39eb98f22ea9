//! `trufa --set-up-luarocks`: has LuaRocks run what it installs for Lua 5.4 on this command.

use std::io;
use std::process::{Command, Stdio};

pub const FLAG: &[u8] = b"--set-up-luarocks";

/// Gives the exit code.
pub fn set_up() -> i32 {
    match configure() {
        Ok(()) => {
            println!("LuaRocks now runs its rocks for Lua 5.4 on Trufa. To install one:");
            println!("  luarocks --lua-version=5.4 install --local NAME");
            0
        }
        Err(error) => {
            eprintln!("trufa: cannot set up LuaRocks: {error}");
            1
        }
    }
}

fn luarocks_config() -> Command {
    let mut command = Command::new("luarocks");
    command.args(["--lua-version=5.4", "config", "--scope=user"]).stderr(Stdio::inherit());
    command
}

fn configure() -> io::Result<()> {
    let program = std::env::current_exe()?;
    let (folder, name) = program.parent().zip(program.file_name()).ok_or(io::ErrorKind::NotFound)?;
    // Older versions do not make the folder of their settings.
    std::fs::create_dir_all(std::env::home_dir().ok_or(io::ErrorKind::NotFound)?.join(".luarocks"))?;
    // Since version 3.10 the last setting is enough. The name comes first, as a wrong one would fail the others.
    let settings = [
        ("lua_interpreter", name),
        ("variables.LUA_BINDIR", folder.as_os_str()),
        ("variables.LUA", program.as_os_str()),
    ];
    for (key, value) in settings {
        let outcome = luarocks_config().arg(key).arg(value).output();
        let outcome = outcome.map_err(|error| io::Error::other(format!("cannot run luarocks: {error}")))?;
        if !outcome.status.success() {
            return Err(io::Error::other(format!("`luarocks config {key}` has failed")));
        }
    }
    Ok(())
}
