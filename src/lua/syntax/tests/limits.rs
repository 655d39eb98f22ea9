//! Deep and long sources, compiled on a stack as small as a Wasm host's.

use super::{checker, compiled, refusal};
use crate::lua::syntax::{Count, Excerpt, Instruction, compile};

const SMALL_STACK: usize = 300 * 1024;

/// Compiles, checks and drops the chunk, and returns any message.
fn on_small_stack(source: String) -> Option<String> {
    let work = move || match compile(
        &Excerpt::of_main(source.as_bytes(), Default::default()),
        "test",
        &mut |_, _| true,
    ) {
        Ok(chunk) => {
            checker::check(&chunk);
            None
        }
        Err(error) => Some(String::from_utf8(error.message).unwrap()),
    };
    std::thread::Builder::new().stack_size(SMALL_STACK).spawn(work).unwrap().join().unwrap()
}

#[test]
fn nesting_is_limited_before_the_stack_is() {
    let shapes = [
        ("return ", "(", "a", ")"),
        ("return ", "{", "a", "}"),
        ("return ", "{x=", "a", "} < 1 and a or a"),
        ("return ", "f(", "a", ").x + 1 < 1 and a or a"),
        ("return ", "a[", "a", "] .. a == a and a or a"),
        ("return ", "(", "a", ").x .. a == a and a or a"),
        ("return ", "not ", "a", ""),
        ("return ", "a..", "a", ""),
        ("return ", "a^", "a", ""),
        ("", "do ", "", " end"),
        ("", "if a then else ", "", " end"),
        ("", "while a do ", "", " end"),
        ("", "repeat ", "", " until a"),
        ("", "function f() ", "", " end"),
        ("", "local function f() ", "", " end"),
        ("a", ",a", "=1", ""),
    ];
    for (start, open, middle, close) in shapes {
        let nested =
            |depth| format!("local a, f; {start}{}{middle}{}", open.repeat(depth), close.repeat(depth));
        assert_eq!(on_small_stack(nested(195)), None, "{open}");
        assert_eq!(on_small_stack(nested(5000)).as_deref(), Some("C stack overflow"), "{open}");
    }
    for open in ["f(function() ", "for k in function() ", "a.x = f{function() "] {
        assert_eq!(on_small_stack(open.repeat(5000)).as_deref(), Some("C stack overflow"), "{open}");
    }
}

#[test]
fn chains_do_not_recurse() {
    let chains = [
        ("return a", "+a", ""),
        ("return a", ".b", ""),
        ("a", "()", ""),
        ("a", ":m()[a]", "=1"),
        ("return a", " or a", ""),
        ("return a", " and a or a<a", ""),
        ("if a", "==a", " then end"),
        ("if a then", " elseif a then a=1", " end"),
        ("function a", ".b", "() end"),
        ("return {", "a,", "}"),
    ];
    for (start, link, end) in chains {
        assert_eq!(on_small_stack(format!("local a; {start}{}{end}", link.repeat(20_000))), None, "{link}");
    }
}

#[test]
fn items_are_stored_in_batches() {
    let chunk = compiled(&format!("return {{{}...}}", "1,".repeat(120)));
    let batches = chunk.main.instructions.iter().filter_map(|instruction| match instruction {
        Instruction::InitItems { stored, count, .. } => Some((stored, count)),
        _ => None,
    });
    assert_eq!(Vec::from_iter(batches), [(0, Count::Fixed(50)), (50, Count::Fixed(50)), (100, Count::Open)]);
}

#[test]
fn locals_and_slots_are_limited() {
    assert_eq!(compiled(&format!("local a{}", ",a".repeat(199))).main.frame_size, 200);
    assert_eq!(
        refusal(&format!("local a{} x", ",a".repeat(200))),
        "test:1: too many local variables (limit is 200) in main function near 'x'"
    );
    assert_eq!(compiled(&format!("return {}a", "a,".repeat(253))).main.frame_size, 254);
    assert_eq!(
        refusal(&format!("f({}\nb)", "a,".repeat(254))),
        "test:2: function or expression needs too many registers near 'b'"
    );
}

#[test]
fn upvalues_are_limited() {
    let names = |prefix: &str, count| Vec::from_iter((0..count).map(|index| format!("{prefix}{index}")));
    let source = |count| {
        let (a, b) = (names("a", 128), names("b", count));
        let sum = [a.join("+"), b.join("+")].join("+");
        format!(
            "local {} return function() local {}\nreturn function() return {sum} end end",
            a.join(","),
            b.join(",")
        )
    };
    assert_eq!(compiled(&source(127)).main.children[0].children[0].upvalues.len(), 255);
    assert_eq!(
        refusal(&source(128)),
        "test:2: too many upvalues (limit is 255) in function at line 2 near 'end'"
    );
}

/// They are most of what a function takes until it is called.
#[test]
fn instructions_and_notes_stay_small() {
    assert!(size_of::<Instruction>() <= 24);
    assert!(size_of::<crate::lua::syntax::Note>() <= 8);
}
