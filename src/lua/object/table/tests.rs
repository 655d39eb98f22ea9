//! Tables and the collector against a plain map, under seeded random operations.

use std::collections::BTreeMap;

use super::{Origin, Table};
use crate::heap::{Collection, Str, Value};
use crate::host::NoHost;
use crate::lua::lang::{Lua, Vm};
use crate::options::Options;

/// A key that outlives collections.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Int(i64),
    Half(i64),
    Text(String),
}

impl Key {
    fn to_value(&self, vm: &mut Vm) -> Value {
        match self {
            Key::Int(int) => Value::int(*int),
            Key::Half(int) => Value::float(*int as f64 + 0.5),
            Key::Text(text) => vm.heap.string(text.as_bytes()).unwrap().into(),
        }
    }

    fn of(value: Value) -> Key {
        let text = value.get::<Str>().map(|string| Key::Text(string.to_text()));
        let half = value.as_float().map(|float| Key::Half(float.floor() as i64));
        value.as_int().map(Key::Int).or(half).or(text).unwrap()
    }
}

fn rooted_table() -> (Box<Vm>, Table) {
    let mut vm = Lua::start(Box::new(NoHost), Options::default());
    let table = Table::new(&mut vm);
    vm.language.globals.set_named(&mut vm, "subject", table).unwrap();
    (vm, table)
}

/// The entries by `next`, whose values are strings of digits.
fn contents(table: Table) -> BTreeMap<Key, u64> {
    let mut found = BTreeMap::new();
    let mut key = Value::NIL;
    while let Some((_, next, value)) = table.entry_from(table.position_after(key).unwrap()) {
        let number = value.get::<Str>().unwrap().to_text().parse().unwrap();
        assert_eq!(found.insert(Key::of(next), number), None, "a key came twice");
        key = next;
    }
    found
}

#[test]
fn a_table_agrees_with_a_map() {
    for seed in 0..60 {
        let (mut vm, table) = rooted_table();
        let mut model = BTreeMap::new();
        let mut state = seed;
        let mut below = |limit: u64| next(&mut state) % limit;
        let range = 4 << below(6);
        let kinds = 1 + below(7);
        let removals = below(4);
        for step in 0..600 {
            let key = match below(kinds) {
                0 => Key::Int(table.length() + 1),
                1 | 2 => Key::Int(below(range) as i64 - 1),
                3 | 4 => Key::Text(format!("k{}", below(range))),
                5 => Key::Text(format!("{:050}", below(range))),
                _ => Key::Half(below(range) as i64),
            };
            let name = key.to_value(&mut vm);
            let number = (below(5) >= removals).then_some(step);
            let value = number.map_or(Value::NIL, |number| Key::Text(number.to_string()).to_value(&mut vm));
            match super::short_string(name).filter(|_| seed % 2 == 0) {
                Some(name) => table.store_field(&mut vm, name, value, Origin::Source).unwrap(),
                None => table.set(&mut vm, name, value).unwrap(),
            }
            _ = match number {
                Some(number) => model.insert(key, number),
                None => model.remove(&key),
            };
            assert_eq!(table.get(name), value, "seed {seed}, step {step}");
            let border = table.length();
            assert!(border == 0 || model.contains_key(&Key::Int(border)), "seed {seed}, step {step}");
            assert!(!model.contains_key(&Key::Int(border + 1)), "seed {seed}, step {step}");
            match below(100) {
                0..3 => vm.collect(Collection::Young),
                3 => vm.collect(Collection::Full),
                4 if seed % 3 == 0 => _ = table.take_own_shape(&mut vm.heap, &vm.language.tables),
                5..10 => assert_eq!(contents(table), model, "seed {seed}, step {step}"),
                _ => {}
            }
        }
        assert_eq!(contents(table), model, "seed {seed}");
    }
}

fn next(state: &mut u64) -> u64 {
    *state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
    *state >> 33
}

#[test]
fn an_array_that_is_left_ending_in_nil_still_has_a_border() {
    let (mut vm, table) = rooted_table();
    (1..=1000).for_each(|index| table.set_item(&mut vm.heap, index, Value::int(index)).unwrap());
    (4..=1000).for_each(|index| table.set_item(&mut vm.heap, index, Value::NIL).unwrap());
    assert!(table.items().len() > 900, "one store scanned the whole array");
    assert_eq!(table.length(), 3);
    for _ in 0..20 {
        table.set_item(&mut vm.heap, 4, Value::int(4)).unwrap();
        assert_eq!(table.length(), 4);
        table.set_item(&mut vm.heap, 4, Value::NIL).unwrap();
    }
    assert_eq!((table.items().len(), table.hash_part().is_none()), (3, true));
}

#[test]
fn a_queue_stays_small() {
    let (mut vm, table) = rooted_table();
    for index in 1..100_000 {
        table.set_item(&mut vm.heap, index, Value::int(index)).unwrap();
        table.set_item(&mut vm.heap, index - 8, Value::NIL).unwrap();
    }
    let room = table.capacity() + table.hash_part().map_or(0, |part| part.entries().len());
    assert!(room <= 64, "eight values take room for {room}");
    assert_eq!(table.item(99_992), Value::int(99_992));
}

#[test]
fn taking_an_own_shape_keeps_a_traversal_in_step() {
    let (mut vm, table) = rooted_table();
    let keys: Vec<_> = (0..20).map(|number| Key::Text(format!("k{number}")).to_value(&mut vm)).collect();
    keys.iter().for_each(|&key| table.set(&mut vm, key, key).unwrap());
    assert!(table.is_dictionary(&vm.language.tables));
    let before: Vec<_> = (0..=20).map(|position| table.entry_from(position)).collect();
    assert!(table.take_own_shape(&mut vm.heap, &vm.language.tables));
    assert_eq!((0..=20).map(|position| table.entry_from(position)).collect::<Vec<_>>(), before);
}

#[test]
fn floats_of_every_size_are_keys_of_their_own() {
    let (mut vm, table) = rooted_table();
    let magnitudes = [5e-324, 1e-9, 0.5, 1.5, 4e15 + 0.5, 1e19, 2e19, f64::MAX, f64::INFINITY];
    let keys: Vec<_> = magnitudes.iter().flat_map(|&number| [number, -number]).map(Value::float).collect();
    keys.iter().for_each(|&key| table.set(&mut vm, key, key).unwrap());
    assert_eq!(keys.iter().map(|&key| table.get(key)).collect::<Vec<_>>(), keys);
    assert_eq!(table.get(Value::float(f64::NAN)), Value::NIL);
}
