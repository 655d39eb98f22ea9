//! Objects. A node that names a field remembers the shapes that it has met, and the field's slot in each.

use std::mem::offset_of;

use trufa::attempt;
use trufa::heap::{Gc, Object, Shape, Str, Tracer, Value};
use trufa::node::{Address, AliasClass, Arm, Cache, Effects, Field, Helper, Machine, Miss, Slow};

use super::{Node, Step};
use crate::parser::MAX_FIELDS;
use crate::values::{Record, append, excerpt};
use crate::{Error, Mini, Vm};

/// Gives an object one more field.
pub const ADD: Arm = Arm::new(0, "Add");
/// More shapes than this cost more to test than to look up.
const MAX_ENTRIES: usize = 4;

const HEAD: AliasClass = AliasClass::of_language(1);
const SHAPE: Field<Address> = Field::of_object(offset_of!(Record, shape), HEAD);
const SLOTS: Field<Address> = Field::of_object(offset_of!(Record, slots), HEAD);
const STORING: Effects = Effects::READS.writing(HEAD).writing(AliasClass::ARRAY);

pub struct FieldEntry {
    shape: Gc<Shape>,
    slot: u32,
}

impl Cache for FieldEntry {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.object(self.shape);
    }
}

/// The node's object is the shape, and the fields are the `b` values from `a` up.
#[inline(always)]
pub fn new_record<M: Machine<Mini>>(m: &mut M, node: &Node) -> Step<M> {
    let (slots, shape) = (m.new_array(node.a.slot(), node.b.number())?, m.object(node.object::<Shape>()));
    let record = m.allocate(Record::KIND, Gc::<Record>::TAIL_OFFSET as usize);
    m.store_pointer(record, SHAPE, shape);
    m.store_pointer(record, SLOTS, slots);
    let record = m.box_pointer(Record::TAG, record);
    m.produce(node.a.slot(), record)
}

/// Misses unless the value is an object of the entry's shape. Gives its slots, and a pointer to the field.
#[inline(always)]
fn expect_field<M: Machine<Mini>>(
    m: &mut M,
    entry: &FieldEntry,
    owner: M::Value,
) -> Result<[M::Ptr; 2], Miss> {
    let record = m.expect_pointer(owner, Record::TAG)?;
    let shape = m.load_pointer(record, SHAPE);
    m.expect_object(shape, entry.shape)?;
    let (slots, slot) = (m.load_pointer(record, SLOTS), m.int(entry.slot.into()));
    Ok([slots, m.array_item(slots, slot)])
}

fn find(owner: Value, name: Value) -> Option<(Gc<Record>, u32)> {
    let record = owner.get::<Record>()?;
    Some((record, record.shape.get().slot_of(name.cast())?))
}

/// The node's object is the field's name.
#[inline(always)]
pub fn get_field<M: Machine<Mini>>(m: &mut M, node: &Node) -> Step<M> {
    const GET: Helper<Mini, 2> = Helper::define("field", Effects::READS, |_, [owner, name]| {
        find(owner, name)
            .map_or(Value::MISSING, |(record, slot)| record.slots.get().items()[slot as usize].get())
    });
    let (owner, name) = (m.get(node.b.slot()), m.value(node.object::<Str>().into()));
    for entry in node.caches.iter() {
        attempt!(m, {
            let [_, field] = expect_field(m, entry, owner)?;
            let value = m.load(field, Field::ITEM);
            m.produce(node.a.slot(), value)
        });
    }
    if node.has(Arm::GENERIC) {
        attempt!(m, m.try_helper(&GET, [owner, name]).and_then(|value| m.produce(node.a.slot(), value)));
    }
    m.slowly(node, learn)
}

#[inline(always)]
pub fn set_field<M: Machine<Mini>>(m: &mut M, node: &Node) -> Step<M> {
    const SET: Helper<Mini, 3> = Helper::define("set field", STORING, |cx, [owner, name, value]| {
        let Some((record, slot)) = find(owner, name) else { return Value::MISSING };
        record.slots.get().items()[slot as usize].set(value);
        cx.heap_mut().barrier(record.slots.get(), value);
        Value::NIL
    });
    const EXTEND: Helper<Mini, 3> = Helper::define("add field", STORING, |cx, [owner, name, value]| {
        let Some(record) = owner.get::<Record>().filter(|_| find(owner, name).is_none()) else {
            return Value::MISSING;
        };
        let (shape, used) = (record.shape.get(), record.shape.get().slot_count() as usize);
        if used == MAX_FIELDS || append(cx.heap_mut(), owner, &record.slots, used, value).is_err() {
            return Value::MISSING;
        }
        record.shape.set(shape.successor(cx.heap_mut(), name.cast(), None));
        Value::NIL
    });
    let (owner, value, name) =
        (m.get(node.b.slot()), m.get(node.c.slot()), m.value(node.object::<Str>().into()));
    for entry in node.caches.iter() {
        attempt!(m, {
            let [slots, field] = expect_field(m, entry, owner)?;
            m.store(field, Field::ITEM, value);
            m.barrier(slots, value);
            m.next()
        });
    }
    if node.has(Arm::GENERIC) {
        attempt!(m, m.try_helper(&SET, [owner, name, value]).and_then(|_| m.next()));
    }
    attempt!(m, node, ADD, m.try_helper(&EXTEND, [owner, name, value]).and_then(|_| m.next()));
    m.slowly(node, learn)
}

/// Teaches the node the shape that it has just met, or to give up on shapes.
fn learn(vm: &mut Vm, node: &Node) -> Result<Slow, Error> {
    let (owner, name) = (vm.slot(node.b.slot()), node.object::<Str>());
    let (record, slot) = find(owner, name.into()).ok_or_else(|| match (node.op, owner.tag()) {
        (super::Op::SetField, Record::TAG) => {
            Error::new(format!("an object has {MAX_FIELDS} fields at most"))
        }
        _ => Error::new(format!("{} has no field '{}'", excerpt(owner), name.to_text())),
    })?;
    match node.caches.len() < MAX_ENTRIES {
        true => vm.cache(node, FieldEntry { shape: record.shape.get(), slot }),
        false => vm.enable(node, Arm::GENERIC),
    }
    Ok(Slow::Again)
}
