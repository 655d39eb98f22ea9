//! Loading chunks.

use super::{Bounds, Context, Failure};
use crate::lua::library::chunks::{self, Loaded};

/// Loading. Each pushes a chunk's function, `[-0, +1]`, or fails and pushes nothing. A chunk is source
/// text or, if the permissions allow it, what `string.dump` wrote.
impl Context<'_> {
    /// `lua_load`, for what a file might hold: it skips a byte-order mark and a `#!` line. The chunk's
    /// `_ENV` is the value at an index, or else the globals. The bounds are for compiling it.
    pub fn load(
        &mut self,
        source: &[u8],
        name: &[u8],
        environment: Option<usize>,
        bounds: Bounds,
    ) -> Result<(), Failure> {
        let environment = environment.map_or(self.0.language.globals.into(), |index| self.at(index));
        let loaded = self.0.within_bounds(bounds, |vm| {
            vm.within_limit(|vm| chunks::load_saved(vm, source, name, environment))
        });
        let loaded = loaded.map_err(Failure::of_reason)?;
        self.push_loaded(loaded).map_err(|message| Failure::of_loading(&message, name))
    }

    /// `luaL_loadbuffer`. The error is a message.
    pub fn load_buffer(&mut self, source: &[u8], name: &[u8]) -> Result<(), Vec<u8>> {
        let loaded = chunks::load_text(self.0, source, name);
        self.push_loaded(loaded)
    }

    /// `luaL_loadfile`. Without a path it reads the standard input. The error is a message.
    pub fn load_file(&mut self, path: Option<&[u8]>) -> Result<(), Vec<u8>> {
        let loaded = chunks::load_file(self.0, path);
        self.push_loaded(loaded)
    }

    fn push_loaded(&mut self, loaded: Loaded) -> Result<(), Vec<u8>> {
        self.push(loaded?);
        Ok(())
    }
}
