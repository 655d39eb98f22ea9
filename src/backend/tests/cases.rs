//! What every back end must do.

use super::GENERATOR;
use crate::backend::tests::graphs::{Builder, REACH, TYPES, access, comparisons, corners, truncate};
use crate::backend::tests::{graphs, reference};
use crate::backend::{Backend, BackendError, Executable, create};
use crate::base::{Binary, Compare};
use crate::ir::{End, Graph, Op, Type, Width};

const RANDOM_GRAPHS: u64 = 1000;
const CROWDED_GRAPHS: u64 = 200;

/// Indexed by the offset from `vm`, in words.
#[derive(Clone, Debug, Default, PartialEq)]
struct Memory([u64; REACH as usize / 4]);

impl Memory {
    fn word(&mut self, index: isize) -> &mut u64 {
        &mut self.0[(REACH as isize / 8 + index) as usize]
    }

    fn vm(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast::<u8>().wrapping_add(REACH as usize)
    }

    fn run(&mut self, code: &dyn Executable, frame: u32, argc: u32) -> i32 {
        // SAFETY: that is an entry's type, and test graphs stay within `REACH` of their `vm`.
        unsafe {
            let entry: unsafe extern "C" fn(*mut u8, u32, u32) -> i32 = std::mem::transmute(code.entry());
            entry(self.vm(), frame, argc)
        }
    }
}

fn backend() -> Box<dyn Backend> {
    create(GENERATOR).unwrap()
}

/// The code outlives its back end.
fn compile(graph: &Graph) -> Box<dyn Executable> {
    backend().compile(graph).unwrap()
}

fn run(code: &dyn Executable, frame: u32, argc: u32) -> i32 {
    Memory::default().run(code, frame, argc)
}

/// Checks an operation on all corners, with its last operand both loaded and constant.
fn check_operation(op: Op, arity: usize, from: Type, to: Type) {
    let mut backend = backend();
    let excluded = |last: u64| match op {
        _ if from == Type::F64 => false,
        Op::Binary(Binary::Div | Binary::Rem) => matches!(reference::signed(from, last), 0 | -1),
        _ => false,
    };
    for last in corners(from).into_iter().filter(|&last| !excluded(last)) {
        let mut b = Builder::new();
        let first = b.load(from, 0);
        for (offset, last) in [(16, b.load(from, 8)), (24, b.graph.constant(from, last))] {
            let result = b.op(op, to, &[first, last][2 - arity..]);
            b.store(offset, result);
        }
        let code = backend.compile(&b.finish(Graph::ARGC)).unwrap();
        for first in corners(from) {
            let mut memory = Memory::default();
            (*memory.word(0), *memory.word(1)) = (first, last);
            memory.run(&*code, 0, 0);
            let expected = truncate(to, reference::pure(op, from, &[first, last][2 - arity..]));
            for actual in [*memory.word(2), *memory.word(3)] {
                let both_nan =
                    to == Type::F64 && [actual, expected].iter().all(|&x| f64::from_bits(x).is_nan());
                assert!(
                    actual == expected || both_nan,
                    "{op:?} {from:?} {first:#x} {last:#x} gave {actual:#x}"
                );
            }
        }
    }
}

#[test]
fn binary_operations() {
    for op in graphs::INTEGER_BINARIES {
        check_operation(Op::Binary(op), 2, Type::I32, Type::I32);
        check_operation(Op::Binary(op), 2, Type::I64, Type::I64);
    }
    for op in graphs::FLOAT_BINARIES {
        check_operation(Op::Binary(op), 2, Type::F64, Type::F64);
    }
}

#[test]
fn unary_operations() {
    for (op, from, to) in graphs::UNARIES {
        check_operation(Op::Unary(op), 1, from, to);
    }
}

#[test]
fn comparisons_as_values() {
    for ty in TYPES {
        comparisons(ty).iter().for_each(|&op| check_operation(Op::Compare(op), 2, ty, Type::I32));
    }
}

#[test]
fn comparisons_as_conditions() {
    for (ty, cold_side) in TYPES.into_iter().flat_map(|ty| [(ty, 0), (ty, 1)]) {
        for &op in comparisons(ty) {
            let mut b = Builder::new();
            let (left, right) = (b.load(ty, 0), b.load(ty, 8));
            let holds = b.compare(op, left, right);
            let chosen = b.op(Op::Select, ty, &[holds, left, right]);
            b.store(16, chosen);
            let (holds, sides) = (b.compare(op, left, right), [b.exit(&[], 0), b.exit(&[], 1)]);
            b.graph[sides[1 - cold_side]].cold = false;
            b.end(End::Branch(holds, sides[1], sides[0]), Graph::ENTRY);
            let code = compile(&b.graph);
            for (left, right) in
                corners(ty).into_iter().flat_map(|a| corners(ty).into_iter().map(move |b| (a, b)))
            {
                let mut memory = Memory::default();
                (*memory.word(0), *memory.word(1)) = (left, right);
                let holds = reference::pure(Op::Compare(op), ty, &[left, right]);
                assert_eq!(memory.run(&*code, 0, 0), holds as i32, "{op:?} {ty:?} {left:#x} {right:#x}");
                assert_eq!(*memory.word(2), if holds == 1 { left } else { right });
            }
        }
    }
}

#[test]
fn accesses_overlap_and_reach_backward() {
    let mut b = Builder::new();
    let (ones, byte, back) = (b.graph.i64(-1), b.graph.i32(0x1280), b.graph.i64(-24));
    let before = b.load(Type::I64, -16);
    b.store(-16, ones);
    let base = b.op(Op::Offset, Type::Ptr, &[Graph::VM, back]);
    b.op(Op::Store(access(8, Width::Byte)), Type::Void, &[base, byte]);
    let after = b.load(Type::I32, -16);
    b.store(0, before);
    b.store(8, after);
    let status = b.op(Op::Load(access(-16, Width::Byte)), Type::I32, &[Graph::VM]);
    let mut memory = Memory::default();
    *memory.word(-2) = 5;
    assert_eq!(memory.run(&*compile(&b.finish(status)), 0, 0), 0x80);
    assert_eq!([-2, 0, 1].map(|index| *memory.word(index)), [!0x7f, 5, 0xffff_ff80]);
}

#[test]
fn loop_parameters_rotate() {
    let mut b = Builder::new();
    let (header, [left, x, y, z]) = b.block([Type::I32; 4]);
    let start = vec![Graph::ARGC, b.graph.i32(1), b.graph.i32(2), b.graph.i32(3)];
    b.end(End::Jump(header, start), header);
    let done = b.exit(&[x, y, z], 0);
    b.guard(left, done);
    let left = b.with_constant(Binary::Sub, left, 1);
    b.end(End::Jump(header, vec![left, y, z, x]), header);
    let code = compile(&b.graph);
    for (turns, expected) in [(0, [1, 2, 3]), (1, [2, 3, 1]), (302, [3, 1, 2])] {
        let mut memory = Memory::default();
        memory.run(&*code, 0, turns);
        assert_eq!([1, 2, 3].map(|index| *memory.word(index)), expected);
    }
}

/// Finds the least `i`, and then `j` below it, whose product is `argc`.
#[test]
fn an_inner_loop_leaves_both() {
    let mut b = Builder::new();
    let ((outer, [i]), (inner, [j])) = (b.block([Type::I32]), b.block([Type::I32]));
    let ((next_row, []), (found, [])) = (b.block([]), b.block([]));
    let one = b.graph.i32(1);
    b.end(End::Jump(outer, vec![one]), outer);
    let (in_range, give_up) = (b.compare(Compare::Lt, i, Graph::FRAME), b.exit(&[], -1));
    b.guard(in_range, give_up);
    b.end(End::Jump(inner, vec![one]), inner);
    let in_row = b.compare(Compare::Lt, j, i);
    b.guard(in_row, next_row);
    let product = b.binary(Binary::Mul, i, j);
    let differs = b.compare(Compare::Ne, product, Graph::ARGC);
    b.guard(differs, found);
    let next = b.binary(Binary::Add, j, one);
    b.end(End::Jump(inner, vec![next]), next_row);
    let next = b.binary(Binary::Add, i, one);
    b.end(End::Jump(outer, vec![next]), found);
    let hundreds = b.with_constant(Binary::Mul, i, 100);
    let status = b.binary(Binary::Add, hundreds, j);
    let code = compile(&b.finish(status));
    assert_eq!([run(&*code, 20, 91), run(&*code, 20, 24), run(&*code, 20, 97)], [1307, 604, -1]);
}

#[test]
fn guards_share_cold_exits() {
    let code = compile(&graphs::guard_chain(500, 3));
    for (argc, status, stored) in [(10, 0, 10), (12, 0, 10), (13, 1, 13), (1509, 499, 1507), (1510, -1, 0)] {
        let mut memory = Memory::default();
        assert_eq!((memory.run(&*code, 10, argc), *memory.word(1)), (status, stored));
    }
}

#[test]
fn host_calls_pass_arguments_beyond_the_registers() {
    extern "C" fn weigh(
        a: i32,
        b: i64,
        c: f64,
        d: i64,
        e: i32,
        f: i64,
        g: i64,
        h: i32,
        i: i64,
        j: i32,
    ) -> f64 {
        let digits = [a.into(), b, d, e.into(), f, g, h.into(), i, j.into()];
        digits.iter().fold(0, |sum, digit| sum * 10 + digit) as f64 + c
    }
    extern "C" fn mark(word: &mut u64) {
        *word = 7;
    }
    let mut b = Builder::new();
    let half = b.graph.constant(Type::F64, 0.5_f64.to_bits());
    let g = &mut b.graph;
    let args =
        [Graph::ARGC, g.i64(2), half, g.i64(3), g.i32(4), g.i64(5), g.i64(6), g.i32(7), g.i64(8), g.i32(-1)];
    let weight = b.call(weigh as *const (), Type::F64, &args);
    let before = b.load(Type::I32, 0);
    b.call(mark as *const (), Type::Void, &[Graph::VM]);
    let after = b.load(Type::I32, 0);
    b.store(8, weight);
    let status = b.binary(Binary::Sub, after, before);
    let mut memory = Memory::default();
    assert_eq!(memory.run(&*compile(&b.finish(status)), 0, 1), 7);
    assert_eq!(f64::from_bits(*memory.word(1)), 123_456_779.5);
}

#[test]
fn code_calls_itself_and_other_entries() {
    let mut b = Builder::new();
    let (two, base_case) = (b.graph.i32(2), b.exit(&[], 1));
    let recurses = b.compare(Compare::Le, two, Graph::ARGC);
    b.guard(recurses, base_case);
    let [first, second] = [1, 2].map(|less| {
        let argc = b.with_constant(Binary::Sub, Graph::ARGC, less);
        b.op(Op::CallSelf, Type::I32, &[Graph::VM, Graph::FRAME, argc])
    });
    let sum = b.binary(Binary::Add, first, second);
    let fibonacci = compile(&b.finish(sum));

    let mut b = Builder::new();
    let entry = b.load(Type::Ptr, 0);
    let status = b.op(Op::CallEntry, Type::I32, &[entry, Graph::VM, Graph::ARGC, Graph::FRAME]);
    let caller = compile(&b.finish(status));

    extern "C" fn subtract(_: *mut u8, frame: u32, argc: u32) -> i32 {
        frame as i32 - argc as i32
    }
    for (entry, expected) in [(fibonacci.entry(), 10946), (subtract as *const () as usize, -17)] {
        let mut memory = Memory::default();
        *memory.word(0) = entry as u64;
        assert_eq!(memory.run(&*caller, 20, 3), expected);
    }
}

#[test]
fn frames_grow_with_the_values_that_cross_a_call() {
    let frame_bytes = |live: usize| {
        let mut b = Builder::new();
        let args = [Graph::VM, b.graph.i64(0), b.graph.constant(Type::F64, 0), Graph::ARGC];
        let call = |b: &mut Builder, args: &[_]| b.call(graphs::stir as *const (), Type::I64, args);
        let values: Vec<_> = (0..live).map(|_| call(&mut b, &args)).collect();
        for value in values {
            call(&mut b, &[args[0], value, args[2], args[3]]);
        }
        let code = compile(&b.finish(Graph::ARGC));
        assert_eq!(run(&*code, 0, 9), 9);
        code.frame_bytes()
    };
    assert!((16..256).contains(&frame_bytes(1)));
    assert!((4800..9600).contains(&frame_bytes(600)));
}

#[test]
fn listings_are_kept_on_request() {
    let (mut backend, graph) = (backend(), graphs::guard_chain(1, 1));
    for keep in [false, true, false] {
        backend.keep_listings(keep);
        let code = backend.compile(&graph).unwrap();
        assert!(code.size() > 0);
        assert_eq!(code.listing().map(|text| text.contains("ret")), keep.then_some(true));
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn comparisons_fuse_with_their_users() {
    let mut b = Builder::new();
    let (less, exit) = (b.compare(Compare::Lt, Graph::FRAME, Graph::ARGC), b.exit(&[], 0));
    let loaded = b.load(Type::I32, 0);
    let status = b.op(Op::Select, Type::I32, &[less, loaded, Graph::ARGC]);
    b.store(8, status);
    b.guard(less, exit);
    let mut backend = backend();
    backend.keep_listings(true);
    let code = backend.compile(&b.finish(status)).unwrap();
    let listing = code.listing().unwrap();
    assert!(!listing.contains(" set") && !listing.contains(" test"), "{listing}");
}

#[test]
fn a_malformed_graph_is_an_error_and_the_back_end_goes_on() {
    let mut unlowered = Builder::new();
    unlowered.op(Op::Allocate(16), Type::Ptr, &[]);
    let mut undefined = Builder::new();
    let unplaced = undefined.graph.create(Op::Param, Type::I32, &[]);
    let mut backend = backend();
    for graph in [Graph::new(), unlowered.finish(Graph::ARGC), undefined.finish(unplaced)] {
        assert!(matches!(backend.compile(&graph), Err(BackendError::Internal(_))));
    }
    assert_eq!(run(&*backend.compile(&Builder::new().finish(Graph::FRAME)).unwrap(), 4, 0), 4);
}

#[test]
fn division_by_constants() {
    let near_powers = (2..63).flat_map(|bits| [-1, 0, 1].map(|step| (1_i64 << bits) + step));
    let powers_of_ten = (2..19).map(|digits| 10_i64.pow(digits));
    let positive = (1..40).chain(near_powers).chain(powers_of_ten).chain([641, 1_000_000_007, i64::MAX]);
    let mut backend = backend();
    for divisor in positive.chain([-2, -3, -10, i64::MIN]) {
        let mut b = Builder::new();
        let dividend = b.load(Type::I64, 0);
        for (offset, op) in [(8, Binary::Div), (16, Binary::Rem)] {
            let result = b.with_constant(op, dividend, divisor);
            b.store(offset, result);
        }
        let code = backend.compile(&b.finish(Graph::ARGC)).unwrap();
        // A reciprocal is least exact beside the largest multiples.
        let multiples = [0, divisor, i64::MAX / divisor * divisor, i64::MAX];
        let signed = multiples.into_iter().flat_map(|multiple| [multiple, multiple.wrapping_neg()]);
        for dividend in signed.flat_map(|multiple| [-1, 0, 1].map(|step| multiple.wrapping_add(step))) {
            let mut memory = Memory::default();
            *memory.word(0) = dividend as u64;
            memory.run(&*code, 0, 0);
            let actual = (*memory.word(1) as i64, *memory.word(2) as i64);
            assert_eq!(actual, (dividend / divisor, dividend % divisor), "{dividend} by {divisor}");
        }
    }
}

#[test]
fn random_graphs_agree_with_the_reference() {
    check_graphs(RANDOM_GRAPHS, graphs::random);
}

#[test]
fn crowded_graphs_agree_with_the_reference() {
    check_graphs(CROWDED_GRAPHS, graphs::crowded);
}

fn check_graphs(count: u64, generate: fn(u64) -> Graph) {
    let mut backend = backend();
    for seed in 0..count {
        let graph = generate(seed);
        let code = backend.compile(&graph).unwrap_or_else(|error| panic!("seed {seed}: {error:?}"));
        for (frame, argc) in [(0, 0), (1, 7), (u32::MAX, 2), (seed as u32, 1 << 31)] {
            let word =
                |index: usize| (index as u64 * u64::from(frame ^ argc)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let start = Memory(std::array::from_fn(word));
            // Both runs use one address, as graphs compute with it.
            let mut memory = start.clone();
            // SAFETY: random graphs stay within `REACH` of their `vm`.
            let status = unsafe { reference::evaluate(&graph, memory.vm(), frame, argc) };
            let expected = std::mem::replace(&mut memory, start);
            assert_eq!((memory.run(&*code, frame, argc), memory), (status, expected), "seed {seed}");
        }
    }
}

/// Windows walks the stack by tables, and loses its way at a function that has none.
#[test]
#[cfg(all(windows, target_arch = "x86_64"))]
fn the_system_unwinds_compiled_code_until_it_is_freed() {
    use windows_sys::Win32::System::Diagnostics::Debug::{RtlCaptureStackBackTrace, RtlLookupFunctionEntry};
    const DEPTH: u32 = 3;
    extern "C" fn capture(memory: *mut u8) {
        // SAFETY: the test's memory has room for these addresses.
        std::hint::black_box(unsafe {
            RtlCaptureStackBackTrace(0, DEPTH + 4, memory.cast(), std::ptr::null_mut())
        });
    }
    // Values that cross a call give it a frame of a few words, or of several pages.
    for live in [1, 4000] {
        let mut b = Builder::new();
        let zero = b.graph.constant(Type::F64, 0);
        let stir = |b: &mut Builder, value| {
            b.call(graphs::stir as *const (), Type::I64, &[Graph::VM, value, zero, Graph::ARGC])
        };
        let one = b.graph.i64(1);
        let values: Vec<_> = (0..live).map(|_| stir(&mut b, one)).collect();
        values.into_iter().for_each(|value| _ = stir(&mut b, value));
        b.call(capture as *const (), Type::Void, &[Graph::VM]);
        let (less, done) = (b.with_constant(Binary::Sub, Graph::ARGC, 1), b.exit(&[], 0));
        b.guard(less, done);
        let status = b.op(Op::CallSelf, Type::I32, &[Graph::VM, Graph::FRAME, less]);
        let code = compile(&b.finish(status));

        let mut memory = Memory::default();
        memory.run(&*code, 0, DEPTH);
        let range = code.start() as u64..(code.start() + code.size()) as u64;
        let inside = (0..DEPTH + 4).filter(|&index| range.contains(memory.word(index as isize)));
        assert_eq!(inside.count(), DEPTH as usize);

        // SAFETY: any address may be looked up.
        let table = || unsafe { RtlLookupFunctionEntry(range.start, &mut 0, std::ptr::null_mut()) };
        assert!(!table().is_null());
        drop(code);
        assert!(table().is_null());
    }
}
