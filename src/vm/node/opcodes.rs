//! The macro that makes a language's opcodes and its one dispatching `match`.

use crate::vm::{Arm, Language, Machine, Node, Step};

/// A language's node kinds. Implement it with [`nodes!`](crate::nodes).
pub trait Opcode<L: Language>: Copy + 'static {
    /// Runs or records a node.
    fn run<M: Machine<L>>(m: &mut M, node: &Node<L>) -> Step<L, M>;

    /// The interpreter's loop. Once it has ended, `current` gives a node with the first opcode. So in the loop
    /// that `nodes!` writes only that opcode asks, and every other node ends in one jump on the next opcode.
    #[doc(hidden)]
    #[inline(always)]
    fn run_to_end<'a, M: Machine<L>>(
        m: &mut M,
        current: impl Fn(&M) -> &'a Node<L>,
        has_ended: impl Fn(&M) -> bool,
        is_one_step: impl Fn() -> bool,
    ) {
        while !has_ended(m) {
            let node = current(m);
            Self::run(m, node).expect("a node's last link has no way to miss");
            if is_one_step() {
                return;
            }
        }
    }

    /// Runs or records the continuation that receives the results of a node's call.
    fn resume<M: Machine<L>>(m: &mut M, node: &Node<L>) -> Step<L, M>;

    /// The kind's name in logs, such as `Add`.
    fn class(self) -> &'static str;

    /// The kind's specializations: none if it has only one way to run, `None` if it costs nothing.
    fn arms(self) -> Option<&'static [Arm]>;
}

/// Defines a language's opcodes. Each line gives an opcode, its name in logs, its [`Arm`]s
/// (or `_` for a wrapper that costs nothing), the function that is its meaning, an optional
/// constant argument for that function, and an optional continuation.
///
/// ```text
/// nodes! {
///     pub enum Op for Mini {
///         Move "Move" [] => copy;
///         Add "Add" [INT, FLOAT] => arithmetic(Binary::Add), then store_result;
///     }
/// }
/// ```
///
/// `pub enum Op for Mini, with basics { … }` adds the [basic nodes](crate::node::basic), as `Constant`, `Move`,
/// `Captured`, `Closure`, `Jump`, `JumpIf`, `JumpUnless`, `Loop`, `Call` and `Return`.
///
/// Mark the functions `#[inline(always)]`, so that the interpreter becomes one loop.
#[macro_export]
macro_rules! nodes {
    ($(#[$meta:meta])* $vis:vis enum $name:ident for $language:ty, with basics { $($own:tt)* }) => {
        $crate::nodes! {
            $(#[$meta])*
            $vis enum $name for $language {
                Constant "Constant" [] => $crate::node::basic::constant;
                Move "Move" [] => $crate::node::basic::copy;
                Captured "Captured" [] => $crate::node::basic::captured;
                Closure "Closure" [] => $crate::node::basic::closure;
                Jump "Jump" _ => $crate::node::basic::jump;
                JumpIf "Test" [] => $crate::node::basic::test(true);
                JumpUnless "Test" [] => $crate::node::basic::test(false);
                Loop "Loop" [] => $crate::node::basic::loop_back;
                Call "Call" [$crate::node::basic::FUNCTION] => $crate::node::basic::call;
                Return "Return" [] => $crate::node::basic::finish;
                $($own)*
            }
        }

        impl $crate::node::basic::WithBasics for $name {
            const BASICS: [Self; 10] = [
                Self::Constant, Self::Move, Self::Captured, Self::Closure, Self::Jump,
                Self::JumpIf, Self::JumpUnless, Self::Loop, Self::Call, Self::Return,
            ];
        }
    };
    ($(#[$meta:meta])* $vis:vis enum $name:ident for $language:ty {
        $($op:ident $class:literal $arms:tt => $($run:ident)::+ $(($argument:expr))? $(, then $resume:path)?;)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        $vis enum $name { $(#[doc = $class] $op,)* }

        impl $crate::node::Opcode<$language> for $name {
            #[inline(always)]
            fn run<M: $crate::node::Machine<$language>>(
                m: &mut M,
                node: &$crate::node::Node<$language>,
            ) -> $crate::node::Step<$language, M> {
                // Only the recorder comes here, and a browser would spend long on optimizing one large function.
                let run: fn(&mut M, &$crate::node::Node<$language>) -> _ = match node.op {
                    $(Self::$op => $crate::nodes!(@pointer M, $($run)::+ $(, $argument)?),)*
                };
                run(m, node)
            }

            #[inline(always)]
            fn run_to_end<'a, M: $crate::node::Machine<$language>>(
                m: &mut M,
                current: impl Fn(&M) -> &'a $crate::node::Node<$language>,
                has_ended: impl Fn(&M) -> bool,
                is_one_step: impl Fn() -> bool,
            ) {
                loop {
                    let node = current(m);
                    match node.op {
                        $(Self::$op => {
                            if Self::$op as u8 == 0 && has_ended(m) {
                                return;
                            }
                            let step = $crate::nodes!(@call M, m, node, $($run)::+ $(, $argument)?);
                            step.expect("a node's last link has no way to miss");
                        })*
                    }
                    if is_one_step() {
                        return;
                    }
                }
            }

            fn resume<M: $crate::node::Machine<$language>>(
                m: &mut M,
                node: &$crate::node::Node<$language>,
            ) -> $crate::node::Step<$language, M> {
                let resume: fn(&mut M, &$crate::node::Node<$language>) -> _ = match node.op {
                    $($(Self::$op => $resume,)?)*
                    #[allow(unreachable_patterns)]
                    _ => |m, _| m.next(),
                };
                resume(m, node)
            }

            fn class(self) -> &'static str {
                match self { $(Self::$op => $class,)* }
            }

            fn arms(self) -> Option<&'static [$crate::node::Arm]> {
                match self { $(Self::$op => $crate::nodes!(@arms $arms),)* }
            }
        }
    };
    (@arms _) => { None };
    (@arms $arms:expr) => { Some(&$arms) };
    (@pointer $machine:ty, $run:path) => { $run };
    // All opcodes of one function share one copy of it.
    (@pointer $machine:ty, $run:path, $argument:expr) => {
        |m, node| ::std::hint::black_box($run as fn(&mut $machine, _, _) -> _)(m, node, $argument)
    };
    // Unoptimized, inlined nodes would share no stack space, and make a frame of 280 KB.
    (@call $machine:ty, $m:ident, $node:ident, $run:path $(, $argument:expr)?) => {
        if cfg!(debug_assertions) {
            let run: fn(&mut $machine, &_) -> _ = $crate::nodes!(@pointer $machine, $run $(, $argument)?);
            ::std::hint::black_box(run)($m, $node)
        } else {
            $run($m, $node $(, $argument)?)
        }
    };
}

/// One link of a first-of chain: tries a block, and returns from the enclosing function unless
/// one of its guards misses. With a node and an [`Arm`], compiled code contains the block only
/// if the interpreter has needed it.
///
/// A block must be right whenever its own guards pass, whatever came before it in the chain.
#[macro_export]
macro_rules! attempt {
    ($m:ident, $body:expr) => {
        if let Ok(done) = $m.attempt(
            #[inline(always)]
            |$m| $body,
        ) {
            return Ok(done);
        }
    };
    ($m:ident, $node:expr, $arm:expr, $body:expr) => {
        if let Ok(done) = $m.specialization(
            $node,
            $arm,
            #[inline(always)]
            |$m| $body,
        ) {
            return Ok(done);
        }
    };
}
