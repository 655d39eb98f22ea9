//! The kinds of object that Mini adds to the core's strings and functions, and how values are shown.

use std::cell::Cell;

use num_bigint::BigInt;
use trufa::heap::{Gc, Heap, Kind, Object, OutOfMemory, Shape, Str, Tag, Tracer, Value, ValueArray};

/// An integer that needs more than 64 bits.
pub struct Big(pub BigInt);

/// A list that can grow. It uses the first `length` of its items.
#[repr(C)]
pub struct Array {
    pub items: Cell<Gc<ValueArray>>,
    pub length: Cell<u32>,
}

/// An object with fields. Its shape says which is in which slot.
#[repr(C)]
pub struct Record {
    pub shape: Cell<Gc<Shape>>,
    pub slots: Cell<Gc<ValueArray>>,
}

pub fn register(heap: &mut Heap) {
    heap.register::<Big>();
    heap.register::<Array>();
    heap.register::<Record>();
}

impl Object for Big {
    const KIND: Kind = Kind::of_language(0);
    const TAG: Tag = Tag::of_language(0);

    fn outside_bytes(&self) -> usize {
        self.0.bits() as usize / 8
    }
}

impl Object for Array {
    const KIND: Kind = Kind::of_language(1);
    const TAG: Tag = Tag::of_language(1);

    fn trace(this: Gc<Self>, tracer: &mut Tracer) {
        tracer.object(this.items.get());
    }
}

impl Object for Record {
    const KIND: Kind = Kind::of_language(2);
    const TAG: Tag = Tag::of_language(2);

    fn trace(this: Gc<Self>, tracer: &mut Tracer) {
        tracer.object(this.shape.get());
        tracer.object(this.slots.get());
    }
}

/// An integer is big only if it must be.
pub fn integer(heap: &mut Heap, number: BigInt) -> Value {
    i64::try_from(&number).map_or_else(|_| heap.allocate(Big(number)).into(), Value::int)
}

pub fn as_big(value: Value) -> Option<BigInt> {
    value.as_int().map(BigInt::from).or_else(|| Some(value.get::<Big>()?.0.clone()))
}

pub fn items_of<'a>(array: Gc<Array>) -> &'a [Cell<Value>] {
    &array.items.get().items()[..array.length.get() as usize]
}

/// Stores a value just past the used part of `storage`, which belongs to `owner` and is replaced if it is full.
pub fn append(
    heap: &mut Heap,
    owner: Value,
    storage: &Cell<Gc<ValueArray>>,
    used: usize,
    value: Value,
) -> Result<(), OutOfMemory> {
    if used == storage.get().items().len() {
        storage.set(heap.array(2 * used + 2, storage.get().items().iter().map(Cell::get))?);
    }
    storage.get().items()[used].set(value);
    heap.barrier(storage.get(), value);
    owner.as_ref().into_iter().for_each(|owner| heap.touch(owner));
    Ok(())
}

/// What `print` shows. Arrays and objects may hold themselves, so it is cut short.
pub fn show(value: Value) -> String {
    let mut text = String::new();
    write(&mut text, value, 0);
    text
}

/// The start of that, for messages.
pub fn excerpt(value: Value) -> String {
    let text = if value.get::<Str>().is_some() { format!("{:?}", show(value)) } else { show(value) };
    text.char_indices().nth(40).map_or(text.clone(), |(end, _)| format!("{}…", &text[..end]))
}

fn write(text: &mut String, value: Value, depth: u32) {
    const MAX_DEPTH: u32 = 20;
    const MAX_BYTES: usize = 1 << 20;
    let mut list = |[open, close]: [char; 2], entries: &mut dyn Iterator<Item = (String, Value)>| {
        text.push(open);
        for (index, (label, value)) in entries.enumerate() {
            *text += if index > 0 { ", " } else { "" };
            if depth == MAX_DEPTH || text.len() > MAX_BYTES {
                text.push('…');
                break;
            }
            *text += &label;
            write(text, value, depth + 1);
        }
        text.push(close);
    };
    if let Some(array) = value.get::<Array>() {
        return list(['[', ']'], &mut items_of(array).iter().map(|item| (String::new(), item.get())));
    } else if let Some(record) = value.get::<Record>() {
        let (shape, slots) = (record.shape.get(), record.slots.get().items());
        let field = |slot| (shape.key_of(slot).to_text() + ": ", slots[slot as usize].get());
        return list(['{', '}'], &mut (0..shape.slot_count()).map(field));
    }
    *text += &match (value.tag(), value.get::<Str>(), as_big(value)) {
        (_, Some(string), _) if depth > 0 => format!("{:?}", string.to_text()),
        (_, Some(string), _) => string.to_text(),
        (.., Some(integer)) => integer.to_string(),
        (Tag::FLOAT, ..) => format!("{:?}", f64::from_bits(value.bits())),
        (Tag::TRUE | Tag::FALSE, ..) => value.is_truthy().to_string(),
        (Tag::FUNCTION, ..) => "<function>".into(),
        (Tag::COROUTINE, ..) => "<generator>".into(),
        _ => "nil".into(),
    };
}
