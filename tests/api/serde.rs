use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;
use trufa::ErrorKind::Conversion;
use trufa::{Lua, Result, Serde, Value};

use crate::support::{assert_fails, engines};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Shape {
    Point,
    Circle(f64),
    Line(i8, i8),
    Box { width: u16 },
    Maybe(Option<bool>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Drawing {
    title: String,
    author: Option<char>,
    shapes: Vec<Shape>,
    marks: Vec<Option<u8>>,
    layers: BTreeMap<i64, (String, Option<i64>)>,
}

#[test]
fn values_come_back_as_they_went() -> Result<()> {
    let drawing = Drawing {
        title: "é\0".into(),
        author: None,
        shapes: vec![
            Shape::Point,
            Shape::Circle(1.0),
            Shape::Line(-1, 2),
            Shape::Box { width: 3 },
            Shape::Maybe(None),
        ],
        marks: vec![None, Some(1), None, None, None],
        layers: BTreeMap::from([(1, ("top".into(), None)), (2, ("low".into(), Some(i64::MIN)))]),
    };
    let document = json!({"empty": [], "object": {}, "holes": [null, 1.5, null], "deep": [[{"a": [true]}]]});
    for lua in engines() {
        assert_eq!(lua.from_value::<Drawing>(lua.to_value(&drawing)?)?, drawing);
        assert_eq!(lua.from_value::<serde_json::Value>(lua.to_value(&document)?)?, document);
        let source = "local d = ... return d.shapes[1], d.shapes[4].Box.width, d.author, #d.title";
        let seen: (String, u16, Value, usize) = lua.load(source).call(Serde(&drawing))?;
        assert_eq!(seen, ("Point".into(), 3, Value::Nil, 3));
    }
    Ok(())
}

#[test]
fn lua_s_own_habits_are_understood() -> Result<()> {
    let source = "{title = 't', shapes = {{Box = {width = 2^4}}, {Circle = 1}}, marks = {}, layers = {{'a'}}, draw = print}";
    let Serde(drawing): Serde<Drawing> = Lua::new().load(source).eval()?;
    assert_eq!(drawing.shapes, [Shape::Box { width: 16 }, Shape::Circle(1.0)]);
    assert_eq!((drawing.marks, drawing.layers), (vec![], BTreeMap::from([(1, ("a".into(), None))])));
    Ok(())
}

#[test]
fn an_error_names_the_way_to_the_wrong_part() {
    let lua = Lua::new();
    for (source, message) in [
        (
            "{shapes = {'Point', {Box = {width = -1}}}}",
            "shapes[2].Box.width: invalid value: integer `-1`, expected u16",
        ),
        ("{shapes = {{Line = {1, 2, 3}}}}", "shapes[1].Line: 2 items expected, got 3"),
        ("{shapes = {{Point = 1, Circle = 2}}}", "shapes[1]: a variant's table needs exactly one key"),
        ("{shapes = {2}}", "shapes[1]: a name: string expected, got number"),
        ("{title = print}", "title: invalid type: function, expected a string"),
        ("{'title'}", "[1]: a name: string expected, got number"),
        ("{}", "missing field `title`"),
    ] {
        assert_fails(lua.load(source).eval::<Serde<Drawing>>(), Conversion, message);
    }
}

#[test]
fn cycles_and_shared_tables_neither_overflow_nor_hang() {
    let lua = Lua::new();
    for (source, ending) in [
        ("local t = {} t.next = t return t", "a table holds itself, or is over 100 levels deep"),
        ("local t = {} for _ = 1, 60 do t = {t, t} end return t", "shared tables make too many values"),
    ] {
        let error = lua.load(source).eval::<Serde<serde_json::Value>>().unwrap_err();
        assert!(error.to_string().ends_with(ending), "{error}");
    }
}
