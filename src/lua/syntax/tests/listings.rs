//! The code for small function bodies. Each has the parameters `a`, `b` and `c` in slots 0 to 2.

use super::compiled;
use crate::lua::syntax::{Chunk, Instruction};

/// An instruction's fields in order, without their names, and with keys spelled out.
fn brief(chunk: &Chunk, instruction: &Instruction) -> String {
    let text = format!("{instruction:?}").replace(['{', '}', ','], "");
    let words = Vec::from_iter(text.split_whitespace());
    let is_field = words[0].ends_with("Field") || words[0] == "Method";
    let values = words.windows(2).filter(|pair| !pair[1].ends_with(':')).map(|pair| match pair {
        ["key:", id] if is_field => chunk.strings[id.parse::<usize>().unwrap()].escape_ascii().to_string(),
        _ => pair[1].to_owned(),
    });
    values.fold(words[0].to_owned(), |line, value| line + " " + &value)
}

/// `expected` leaves out the implicit `return`.
#[track_caller]
fn assert_code(body: &str, expected: &[&str]) {
    let chunk = compiled(&format!("return function(a, b, c, ...) {body} end"));
    let mut instructions = Vec::from_iter(chunk.main.children[0].instructions.iter());
    instructions.pop();
    assert_eq!(Vec::from_iter(instructions.iter().map(|instruction| brief(&chunk, instruction))), expected);
}

#[test]
fn results_go_straight_into_locals() {
    assert_code(
        "a = b * 2 + c.x[1]",
        &[
            "Arithmetic Mul 3 Slot(1) Int(2)",
            "GetField 4 2 x",
            "GetItem 4 4 1",
            "Arithmetic Add 0 Slot(3) Slot(4)",
        ],
    );
    assert_code(
        "a = 2^4 - b | 1.5",
        &["Arithmetic Sub 3 Float(16.0) Slot(1)", "Load 4 Float(1.5)", "Arithmetic Or 0 Slot(3) Slot(4)"],
    );
    assert_code("a = {a}", &["NewTable 3 1 []", "Move 4 0", "InitItems 3 0 Fixed(1)", "Move 0 3"]);
}

#[test]
fn conditions_are_branches() {
    assert_code(
        "if not (a > b) and c ~= nil then a = 1 end",
        &["Less false Slot(1) Slot(0) true 3", "EqualConstant 2 Nil true 3", "Load 0 Int(1)"],
    );
    assert_code(
        "if 1 < 2 then a = 1 end while true do if a or b then break end end",
        // A line hook sees the comparison, so a jump stands in its place.
        &["Jump 1", "Load 0 Int(1)", "Test 0 true 5", "Test 1 true 5", "LoopBack 2"],
    );
    assert_code(
        "if a then if b then a = 1 else a = 2 end else a = 3 end",
        &[
            "Test 0 false 6",
            "Test 1 false 4",
            "Load 0 Int(1)",
            "Jump 7",
            "Load 0 Int(2)",
            "Jump 7",
            "Load 0 Int(3)",
        ],
    );
}

#[test]
fn logical_values_write_a_local_last() {
    assert_code(
        "a = b < c and b or a",
        &["Less false Slot(1) Slot(2) false 4", "Test 1 false 4", "Move 0 1", "Jump 5", "Move 0 0"],
    );
    assert_code("a = a or {}", &["Test 0 true 3", "NewTable 3 0 []", "Move 0 3"]);
    assert_code("return a and b", &["Move 3 0", "Test 3 false 3", "Move 3 1", "Return 3 Fixed(1)"]);
    assert_code(
        "a = not (b == c)",
        &["Equal 1 2 false 3", "Load 0 Bool(false)", "Jump 4", "Load 0 Bool(true)"],
    );
}

#[test]
fn assignments_keep_old_values() {
    assert_code("a, b = b, a", &["Move 3 1", "Move 1 0", "Move 0 3"]);
    assert_code("a[b], b = 1, 2", &["Move 3 1", "Load 4 Int(1)", "Load 1 Int(2)", "SetIndex 0 3 4"]);
    assert_code("a.x, b, c = ...", &["Varargs 3 Fixed(3)", "Move 2 5", "Move 1 4", "SetField 0 x 3"]);
}

#[test]
fn cells_are_read_late() {
    assert_code(
        "return a + b(function() a = 1 end)",
        &[
            "NewCell 0",
            "Move 3 1",
            "Closure 4 0",
            "Call 3 Fixed(1) Fixed(1)",
            "GetCell 4 0",
            "Arithmetic Add 3 Slot(4) Slot(3)",
            "Return 3 Fixed(1)",
        ],
    );
    assert_code(
        "local function f() return f end",
        &["Load 3 Nil", "NewCell 3", "Closure 4 0", "SetCell 3 4 1"],
    );
    assert_code(
        "for i = 1, 2 do a = function() return i end end",
        &[
            "Load 3 Int(1)",
            "Load 4 Int(2)",
            "Load 5 Int(1)",
            "ForPrepare 3 7",
            "NewCell 6",
            "Closure 0 0",
            "ForLoop 3 4",
        ],
    );
}

#[test]
fn environments_can_be_local() {
    assert_code("local _ENV = a; x = y", &["Move 3 0", "GetField 4 3 y", "SetField 3 x 4"]);
}

#[test]
fn constructors_lay_out_leading_keys() {
    assert_code(
        "return {x = a, b, y = a, x = c, __index = a, z = a, ...}",
        &[
            "NewTable 3 1 [0 1]",
            "InitField 3 0 0",
            "Move 4 1",
            "InitField 3 1 0",
            "InitField 3 0 2",
            "SetField 3 __index 0",
            "SetField 3 z 0",
            "Varargs 5 Open",
            "InitItems 3 0 Open",
            "Return 3 Fixed(1)",
        ],
    );
}

#[test]
fn calls() {
    assert_code(
        "a:m(b, c())",
        &["Method 3 0 m", "Move 5 1", "Move 6 2", "Call 6 Fixed(0) Open", "Call 3 Open Fixed(0)"],
    );
    assert_code("return a(b)", &["Move 3 0", "Move 4 1", "TailCall 3 Fixed(1)"]);
    assert_code(
        "return (a(...))",
        &["Move 3 0", "Varargs 4 Open", "Call 3 Open Fixed(1)", "Return 3 Fixed(1)"],
    );
}

#[test]
fn ways_out_close_variables() {
    assert_code(
        "local x <close> = a; return x, b()",
        &[
            "Move 3 0",
            "MarkClose 3",
            "Move 4 3",
            "Move 5 1",
            "Call 5 Fixed(0) Open",
            "Close 3 true",
            "Return 4 Open",
            "Close 3 false",
        ],
    );
    assert_code(
        "for k in a do local x <close> = k; if b then break end end",
        &[
            "Move 3 0",
            "LoadNils 4 3",
            "MarkClose 6",
            "Jump 11",
            "Move 8 7",
            "MarkClose 8",
            "Test 1 false 10",
            // This stands for the line of `break`, as the closing belongs to that of `end`.
            "Jump 8",
            "Close 8 false",
            "Jump 13",
            "Close 8 false",
            "IteratorCall 3 1",
            "IteratorLoop 3 4",
            "Close 6 false",
        ],
    );
    assert_code(
        "repeat local x <close> = a until b",
        &["Move 3 0", "MarkClose 3", "Test 1 true 5", "Close 3 false", "LoopBack 0", "Close 3 false"],
    );
    assert_code(
        "do if b then goto done end local x <close> = a; ::done:: end",
        &["Test 1 true 4", "Move 3 0", "MarkClose 3", "Close 3 false"],
    );
    assert_code(
        "::again:: local x <close> = a; goto again",
        &["Move 3 0", "MarkClose 3", "Close 3 false", "LoopBack 0", "Close 3 false"],
    );
}

#[test]
fn a_long_main_function_loads_each_line_of_data_at_once() {
    let padding = "f() ".repeat(1000);
    let ending = |text: &str, count| {
        let chunk = compiled(&format!("{padding} {text}"));
        let instructions = Vec::from_iter(chunk.main.instructions.iter().map(|it| brief(&chunk, &it)));
        instructions[instructions.len() - 1 - count..][..count].to_vec()
    };
    assert_eq!(
        ending("local t = {\n{x = 1, y = {2}}, 3,\n4, f}", 5),
        [
            "NewTable 0 4 []",
            "LoadData 1 2 0",
            "LoadData 3 1 5",
            "GetUpvalueField 4 0 f",
            "InitItems 0 0 Fixed(4)"
        ]
    );
    assert_eq!(ending("while f do local t = {} end", 2)[0], "NewTable 0 0 []");
}
