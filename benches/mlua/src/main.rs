//! Times the boundary between Rust and Lua, in Trufa and in mlua with Lua 5.4. They take turns, and
//! the best round of each counts.

use std::hint::black_box;
use std::time::Instant;

const ROUNDS: usize = 9;
const CALLS: i64 = 500_000;
const ENGINES: i64 = 300;

struct Counter(i64);

/// A counter that also has a field, so that its methods are not found in a plain table.
struct Gauge(i64);

impl trufa::UserData for Counter {
    fn register(members: &mut trufa::Members<Self>) {
        members.add_method_mut("add", |_, this, step: i64| Ok(add(&mut this.0, step)));
    }
}

impl mlua::UserData for Counter {
    fn add_methods<M: mlua::UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method_mut("add", |_, this, step: i64| Ok(add(&mut this.0, step)));
    }
}

impl trufa::UserData for Gauge {
    fn register(members: &mut trufa::Members<Self>) {
        members.add_method_mut("add", |_, this, step: i64| Ok(add(&mut this.0, step)));
        members.add_field_getter("level", |_, this| Ok(this.0));
    }
}

impl mlua::UserData for Gauge {
    fn add_methods<M: mlua::UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method_mut("add", |_, this, step: i64| Ok(add(&mut this.0, step)));
    }

    fn add_fields<F: mlua::UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("level", |_, this| Ok(this.0));
    }
}

fn add(total: &mut i64, step: i64) -> i64 {
    *total += step;
    *total
}

/// A name, how many operations one round makes, and the round, which gives a checksum.
type Case = (&'static str, i64, Box<dyn Fn() -> i64>);

/// The same cases for either crate.
macro_rules! cases {
    ($api:ident) => {{
        let function = |source: &str| {
            let lua = $api::Lua::new();
            let globals = lua.globals();
            globals.set("sum", lua.create_function(|_, (a, b): (i64, i64)| Ok(a + b)).unwrap()).unwrap();
            globals.set("length", lua.create_function(|_, text: String| Ok(text.len())).unwrap()).unwrap();
            (lua.load(source).eval::<$api::Function>().unwrap(), lua)
        };
        let from_lua = |name, step: &str| -> Case {
            let body = format!("local n = 0 for i = 1, {CALLS} do n = {step} end return n");
            let (run, lua) = function(&format!("function(counter, gauge) {body} end"));
            (name, CALLS, Box::new(move || (&lua, run.call((Counter(0), Gauge(1))).unwrap()).1))
        };
        let (integers, text) =
            (function("function(a, b) return a + b end"), function("function(s) return s end"));
        let cases: Vec<Case> = vec![
            (
                "Rust calls Lua, integers",
                CALLS,
                Box::new(move || {
                    let (function, _lua) = &integers;
                    (0..CALLS).fold(0, |sum, step| function.call((sum, step)).unwrap())
                }),
            ),
            (
                "Rust calls Lua, a string",
                CALLS,
                Box::new(move || {
                    let (function, _lua) = &text;
                    (0..CALLS).map(|_| function.call::<String>("a short text").unwrap().len() as i64).sum()
                }),
            ),
            from_lua("Lua calls Rust, integers", "sum(n, i)"),
            from_lua("Lua calls Rust, a string", "n + length('a short text')"),
            from_lua("A userdata's method", "counter:add(i)"),
            from_lua("… of a type with fields", "gauge:add(i)"),
            from_lua("A userdata's field", "n + gauge.level"),
            (
                "Creating and dropping an engine",
                ENGINES,
                Box::new(|| (0..ENGINES).map(|_| black_box($api::Lua::new())).count() as i64),
            ),
        ];
        cases
    }};
}

fn main() {
    println!("| Nanoseconds | mlua | Trufa | Speed-up |\n|---|--:|--:|--:|");
    for ((name, count, theirs), (_, _, ours)) in cases!(mlua).into_iter().zip(cases!(trufa)) {
        let mut best = [f64::INFINITY; 2];
        for _ in 0..ROUNDS {
            let checksums = [(0, &theirs), (1, &ours)].map(|(side, round)| {
                let start = Instant::now();
                let checksum = round();
                best[side] = best[side].min(start.elapsed().as_nanos() as f64 / count as f64);
                checksum
            });
            assert_eq!(checksums[0], checksums[1], "{name}");
        }
        println!("| {name} | {:.0} | {:.0} | {:.2} |", best[0], best[1], best[0] / best[1]);
    }
}
