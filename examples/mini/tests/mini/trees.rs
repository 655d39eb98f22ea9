//! Seeded random trees, built by the core, beside a direct evaluation. They nest statements in
//! expressions as Mini's parser never does.

use trufa::heap::Value;
use trufa::node::Signature;
use trufa::options::Options;

use crate::host::TestHost;

type Syntax = trufa::node::Syntax<mini::Mini>;
/// An integer, or nil.
type Plain = Option<i64>;
/// What a tree means. A `break` is an error.
type Meaning = Box<dyn Fn(&mut Vec<Plain>) -> Result<Plain, ()>>;

struct Generator {
    state: u64,
    /// `fn(a, b) { return a - b; }`, with nil for 0.
    difference: Value,
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.state >> 33) as usize % bound
    }

    fn tree(&mut self, depth: u32, locals: usize, in_loop: bool) -> (Syntax, Meaning) {
        let (kind, local) = (self.below(if depth == 0 { 3 } else { 11 }), self.below(locals));
        let number = self.below(100) as i64;
        let mut part = |locals, in_loop| self.tree(depth - 1, locals, in_loop);
        match kind {
            0 => (Syntax::constant(Value::int(number)), Box::new(move |_| Ok(Some(number)))),
            1 if in_loop && number < 20 => (Syntax::break_loop(), Box::new(|_| Err(()))),
            1 | 2 => (Syntax::local(local), Box::new(move |state| Ok(state[local]))),
            3 => {
                let (tree, value) = part(locals, in_loop);
                let assign = move |state: &mut Vec<Plain>| value(state).map(|it| state[local] = it);
                (Syntax::assign(local, tree), Box::new(move |state| assign(state).map(|()| None)))
            }
            4 => {
                let [(a, test), (b, then), (c, other)] = [(); 3].map(|()| part(locals, in_loop));
                let choose = move |it: &mut _| if test(it)?.is_some() { then(it) } else { other(it) };
                (Syntax::if_else(a, b, c), Box::new(choose))
            }
            5 => {
                let [(a, first), (b, second)] = [(); 2].map(|()| part(locals, in_loop));
                (Syntax::and(a, b), Box::new(move |state| first(state)?.map_or(Ok(None), |_| second(state))))
            }
            6 => {
                let [(a, first), (b, second)] = [(); 2].map(|()| part(locals, in_loop));
                let either =
                    move |state: &mut _| first(state)?.map_or_else(|| second(state), |it| Ok(Some(it)));
                (Syntax::or(a, b), Box::new(either))
            }
            7 => {
                let ((a, value), (b, body)) = (part(locals, in_loop), part(locals + 1, in_loop));
                let block = move |state: &mut Vec<Plain>| {
                    let value = value(state)?;
                    state.truncate(locals);
                    state.push(value);
                    body(state).map(|_| None)
                };
                (Syntax::block([Syntax::declare(locals, a), b]), Box::new(block))
            }
            8 => {
                let (tree, body) = part(locals, true);
                let once = Syntax::block([tree, Syntax::break_loop()]);
                let repeat = Syntax::while_loop(Syntax::constant(Value::int(1)), once);
                (repeat, Box::new(move |state| body(state).and(Ok(None)).or(Ok(None))))
            }
            _ => {
                let [(a, first), (b, second)] = [(); 2].map(|()| part(locals, in_loop));
                let call = move |it: &mut _| Ok(Some(first(it)?.unwrap_or(0) - second(it)?.unwrap_or(0)));
                (Syntax::call(Syntax::constant(self.difference), [a, b]), Box::new(call))
            }
        }
    }
}

#[test]
fn built_trees_mean_what_they_say_on_both_tiers() {
    for flag in ["--no-jit", "--stress=compile", "--stress=deopt"] {
        let mut options = Options::default();
        [flag, "--compilation-exceptions-are-fatal"].iter().for_each(|flag| options.set_flag(flag).unwrap());
        let mut vm = mini::new_vm(Box::new(TestHost::default()), options);
        let source = "fn difference(a, b) { return (a || 0) - (b || 0); }";
        let program = mini::load(&mut vm, "test.mini", source).unwrap();
        mini::call(&mut vm, program, &[]).unwrap();
        let difference = vm.language.function("difference").unwrap().into();
        for seed in 0..300 {
            let (tree, meaning) = Generator { state: seed, difference }.tree(6, 2, false);
            // The result shows the tree's value and what it left in the first parameter.
            let result = Syntax::call(Syntax::constant(difference), [tree, Syntax::local(0)]);
            let mut signature = Signature::new("random", "test.mini", 1);
            signature.parameters = 2;
            let target = vm.build(signature, Syntax::return_value(result), ()).unwrap();
            let function = vm.new_function(target, &[]);
            for round in 0..40 {
                let mut state = vec![Some(round).filter(|n| n % 3 > 0), Some(-round).filter(|n| n % 2 == 0)];
                let arguments: Vec<_> = state.iter().map(|it| it.map_or(Value::NIL, Value::int)).collect();
                let expected = meaning(&mut state).unwrap().unwrap_or(0) - state[0].unwrap_or(0);
                let found = mini::call(&mut vm, function, &arguments).unwrap();
                assert_eq!(found, Value::int(expected), "seed {seed}, round {round}, {flag}");
            }
        }
    }
}
