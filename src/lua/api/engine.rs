//! The engine's owner.

use std::sync::Arc;

use super::shared::Shared;
use crate::lua::raw::Engine;

/// A Lua 5.4 engine.
///
/// ```
/// let lua = trufa::Lua::new();
/// lua.globals().set("width", 6)?;
/// assert_eq!(lua.load("width * 7").eval::<i64>()?, 42);
/// # Ok::<(), trufa::Error>(())
/// ```
///
/// An engine and its handles are `Send` and `Sync`, and threads that share one take turns. Clones
/// are the same engine. Dropping the last runs the finalizers; from then on, using a handle is an
/// error. The `Lua` that a callback gets, and its clones, do not keep the engine open.
#[derive(Clone)]
pub struct Lua {
    pub(super) shared: Arc<Shared>,
    _owner: Option<Arc<Owner>>,
}

struct Owner(Arc<Shared>);

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.abandon();
    }
}

impl std::fmt::Debug for Lua {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Lua({:p})", self.shared)
    }
}

impl Lua {
    pub(super) fn own(engine: Engine) -> Lua {
        let shared = Arc::new(Shared::new(engine));
        Lua { _owner: Some(Arc::new(Owner(shared.clone()))), shared }
    }

    /// The same engine, without keeping it open.
    pub(super) fn borrowed(&self) -> Lua {
        Lua { shared: self.shared.clone(), _owner: None }
    }

    #[inline]
    pub(super) fn is(&self, other: &Lua) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }
}
