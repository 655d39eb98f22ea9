//! What a prototype says besides its instructions.

use super::compiled;
use crate::lua::syntax::{Capture, NameKind};

#[test]
fn strings_are_decoded_and_stored_once() {
    let chunk = compiled(
        "return 'a\\z \n \\x62\\099\\\r\n', [==[\r\nabc\n\r]==], '\\u{0}\\u{e9}\\u{7fffffff}', [[]=]]",
    );
    let expected: [&[u8]; 3] = [b"abc\n", b"\0\xc3\xa9\xfd\xbf\xbf\xbf\xbf\xbf", b"]="];
    assert_eq!(chunk.strings, expected.map(std::rc::Rc::from));
}

#[test]
fn lines_are_those_of_lua() {
    let lines = |source| Vec::from_iter(compiled(source).main.notes.iter().map(|note| note.line));
    assert_eq!(lines("local b\na = b[1]\n+\nb[1]"), [1, 3, 4, 3, 4, 4]);
    assert_eq!(lines("f\n(\n1\n)"), [1, 4, 2, 4]);
    assert_eq!(lines("for i = 1,\n2 do\nf()\nend"), [1, 2, 2, 2, 3, 3, 1, 4]);
    assert_eq!(lines("function t.f()\nend"), [1, 2, 1, 2]);
}

#[test]
fn a_parameter_cell_adds_no_line() {
    let chunk = compiled("function f(a)\nreturn function() return a end\nend");
    assert_eq!(Vec::from_iter(chunk.main.children[0].notes.iter().map(|note| note.line)), [2, 2, 2, 3]);
}

#[test]
fn parents_consume_results() {
    let parents =
        |source| Vec::from_iter((0..).zip(&compiled(source).main.notes).map(|(at, note)| note.parent(at)));
    assert_eq!(parents("f(a + b)"), [Some(4), Some(3), Some(3), Some(4), None, None]);
    assert_eq!(parents("x = ... == 1"), [Some(1), None, Some(5), None, Some(5), None, None]);
}

#[test]
fn operands_are_named() {
    let chunk = compiled("local a; g(a.x.y, a[1].z, a[a].z, -'s', (a or g).z); a:m()");
    let names = chunk.main.operand_names.iter().filter(|name| name.kind != NameKind::Local);
    let text = |index: u32| chunk.main.names[index as usize].escape_ascii();
    let names = Vec::from_iter(names.map(|name| format!("{:?} {}", name.kind, text(name.name))));
    assert_eq!(names, ["Field x", "Field integer index", "Field ?", "Constant s", "Global g", "Method m"]);
}

#[test]
fn functions_are_named() {
    let chunk = compiled(
        "function a.b:c() end local function d() end local e = function() end
         t.f = function() end t = {g = function() end, function() end}",
    );
    let names = Vec::from_iter(chunk.main.children.iter().map(|child| child.name.as_deref()));
    assert_eq!(names, [Some("a.b:c"), Some("d"), Some("e"), Some("f"), Some("g"), None]);
}

#[test]
fn captures_pass_through_functions() {
    let chunk = compiled("local k <const>, a, b = 1; return function() return function() b = a + x end end");
    let sources = |prototype: &crate::lua::syntax::Prototype| {
        Vec::from_iter(prototype.upvalues.iter().map(|upvalue| upvalue.source))
    };
    let middle = &chunk.main.children[0];
    assert_eq!(sources(middle), [Capture::Slot(2), Capture::Slot(1), Capture::Upvalue(0)]);
    assert_eq!(sources(&middle.children[0]), [0, 1, 2].map(Capture::Upvalue));
    assert_eq!(chunk.assigned, [false, true, false]);
}

#[test]
fn only_compile_time_constants_take_no_slot() {
    let chunk = compiled(
        "local a <const> = 2^3 | 1; local b <const> = not a or 's'; local c <const> = 1 // 0
         local d <const> = -0.0; local e <const> = 1 < 2; local f <const>, g <const> = 1, 2",
    );
    assert_eq!(Vec::from_iter(chunk.main.locals.iter().map(|local| &*local.name)), ["c", "d", "e", "f"]);
}
