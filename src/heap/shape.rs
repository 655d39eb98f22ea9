//! Shapes: which key lives in which slot of an object.
//!
//! A *shared* shape never changes. Objects that gained the same keys in the same order have the
//! same one, and it may also fix the values of some slots. An *own* shape belongs to one object
//! and grows in place; what a cache learns from it holds under an assumption that watches the key.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Assumption, Gc, Heap, Kind, Object, Str, Survivors, Tracer, Value};

/// Past this many successors a shape stops telling constant values apart, so that a fresh
/// closure per object does not mean a fresh shape per object.
const MAX_CONSTANT_TRANSITIONS: usize = 512;

/// Optional keys make a shape for each of their combinations. A *family*, the shapes with one first key,
/// may have this many of any kind.
const MAX_FAMILY: u32 = 512;
/// Past that it has room only for shapes with at most this many forks, as an ordinary class has.
const MAX_FORKS: u8 = 1;

type Transitions = FxHashMap<(Gc<Str>, Value), Gc<Shape>>;
type Watchers = FxHashMap<Option<Gc<Str>>, Vec<Gc<Assumption>>>;

/// The layout of an object's keyed slots.
#[derive(Default)]
pub struct Shape {
    /// Keeps the way from the root alive, so that equal objects go on meeting here.
    parent: Option<Gc<Shape>>,
    keys: Keys,
    /// Weak: the objects of this shape hold the values. One that has died becomes `MISSING`.
    constants: SmallVec<[(u32, Cell<Value>); 1]>,
    /// Weak. The value is `MISSING` for a slot that may vary.
    transitions: RefCell<Transitions>,
    /// Weak: the transition to a varying slot that was taken last, as it is likely to be again.
    latest: Cell<Option<(Gc<Str>, Gc<Shape>)>>,
    own: Option<Box<Own>>,
    /// The ancestor that has only the first key, if this has more. `parent` keeps it alive.
    founder: Option<Gc<Shape>>,
    /// In a founder: how many descendants it has ever had.
    family_size: Cell<u32>,
    /// How often the way from the founder takes a successor that was not the first of its shape.
    forks: u8,
}

#[derive(Default)]
struct Own {
    /// By slot: whether it has been overwritten, and so is no longer taken for a constant.
    varies: RefCell<Vec<bool>>,
    /// Weak. The key `None` stands for whatever else the language wants to watch.
    watchers: RefCell<Watchers>,
}

/// Keys in slot order, with an index by hash.
#[derive(Default)]
struct Keys {
    list: RefCell<Vec<Gc<Str>>>,
    /// Linear probing; at most half full. Built on the first search.
    index: RefCell<Vec<(Option<Gc<Str>>, u32)>>,
    count: Cell<u32>,
}

impl Keys {
    fn of(list: Vec<Gc<Str>>) -> Keys {
        Keys { count: Cell::new(list.len() as u32), list: list.into(), index: RefCell::default() }
    }

    #[inline]
    fn find(&self, key: Gc<Str>) -> Option<u32> {
        let index = self.index.borrow();
        if index.is_empty() {
            drop(index);
            return self.build_index_and_find(key);
        }
        let (found, slot) = index[probe(&index, key)];
        found.map(|_| slot)
    }

    #[cold]
    fn build_index_and_find(&self, key: Gc<Str>) -> Option<u32> {
        let list = self.list.borrow();
        let mut index = vec![(None, 0); (list.len() * 2 + 1).next_power_of_two()];
        for (slot, &key) in list.iter().enumerate() {
            let at = probe(&index, key);
            index[at] = (Some(key), slot as u32);
        }
        self.index.replace(index);
        self.find(key)
    }

    fn push(&self, key: Gc<Str>) {
        let slot = self.count.replace(self.count.get() + 1);
        self.list.borrow_mut().push(key);
        let mut index = self.index.borrow_mut();
        if index.len() > 2 * (slot as usize + 1) {
            let at = probe(&index, key);
            index[at] = (Some(key), slot);
        } else {
            index.clear();
        }
    }
}

#[inline]
fn probe(index: &[(Option<Gc<Str>>, u32)], key: Gc<Str>) -> usize {
    let mask = index.len() - 1;
    let mut at = key.hash_code() as usize & mask;
    while index[at].0.is_some_and(|other| other != key) {
        at = (at + 1) & mask;
    }
    at
}

impl Shape {
    /// How many slots an object of this shape uses.
    #[inline(always)]
    pub fn slot_count(&self) -> u32 {
        self.keys.count.get()
    }

    /// The slot of an interned key.
    #[inline]
    pub fn slot_of(&self, key: Gc<Str>) -> Option<u32> {
        self.keys.find(key)
    }

    /// The key of a slot.
    #[inline]
    pub fn key_of(&self, slot: u32) -> Gc<Str> {
        self.keys.list.borrow()[slot as usize]
    }

    /// Whether the shape belongs to one object.
    #[inline(always)]
    pub fn is_own(&self) -> bool {
        self.own.is_some()
    }

    /// The value that every object of this shared shape has in the slot.
    #[inline]
    pub fn constant(&self, slot: u32) -> Option<Value> {
        self.constants.iter().find(|constant| constant.0 == slot).map(|constant| constant.1.get())
    }

    /// Whether a plain store may change the slot, without a new shape or a broken assumption.
    #[inline]
    pub fn varies(&self, slot: u32) -> bool {
        match &self.own {
            Some(own) => own.varies.borrow()[slot as usize],
            None => self.constant(slot).is_none(),
        }
    }

    /// The successor that adds a varying slot, if it exists already.
    #[inline]
    pub fn known_successor(&self, key: Gc<Str>) -> Option<Gc<Shape>> {
        match self.latest.get() {
            Some((latest, next)) if latest == key => Some(next),
            _ => self.look_up_successor(key),
        }
    }

    #[inline(never)]
    fn look_up_successor(&self, key: Gc<Str>) -> Option<Gc<Shape>> {
        let next = *self.transitions.borrow().get(&(key, Value::MISSING))?;
        self.latest.set(Some((key, next)));
        Some(next)
    }

    /// Whether shapes have multiplied here, so that an object had better do without than get a new successor.
    pub(crate) fn is_prolific(&self) -> bool {
        self.founder.is_some_and(|founder| founder.family_size.get() >= MAX_FAMILY)
            && self.forks_of_new_successor() > MAX_FORKS
    }

    fn forks_of_new_successor(&self) -> u8 {
        let is_fork = self.parent.is_some() && !self.transitions.borrow().is_empty();
        self.forks.saturating_add(is_fork.into())
    }

    /// Stops taking a slot of an own shape for a constant.
    pub fn let_vary(&self, slot: u32) {
        if let Some(own) = &self.own {
            own.varies.borrow_mut()[slot as usize] = true;
        }
    }

    /// Whether an assumption that still holds watches the key of an own shape.
    pub fn is_watched(&self, key: Option<Gc<Str>>) -> bool {
        self.watcher(key).is_some()
    }

    /// The oldest such assumption.
    pub fn watcher(&self, key: Option<Gc<Str>>) -> Option<Gc<Assumption>> {
        self.own.as_ref()?.watchers.borrow().get(&key)?.iter().copied().find(|assumption| assumption.holds())
    }

    /// Removes the key's watchers, for the caller to break.
    pub fn take_watchers(&self, key: Option<Gc<Str>>) -> Vec<Gc<Assumption>> {
        self.own.as_ref().and_then(|own| own.watchers.borrow_mut().remove(&key)).unwrap_or_default()
    }

    /// Removes all watchers, for the caller to break.
    pub fn take_all_watchers(&self) -> Vec<Gc<Assumption>> {
        self.own.iter().flat_map(|own| own.watchers.take().into_values().flatten()).collect()
    }
}

impl Gc<Shape> {
    /// The shared shape with one more key, whose slot is fixed to `constant` if that is given
    /// and the bound on such successors allows.
    pub fn successor(self, heap: &mut Heap, key: Gc<Str>, constant: Option<Value>) -> Gc<Shape> {
        let forks = self.forks_of_new_successor();
        let mut transitions = self.transitions.borrow_mut();
        let constant = constant.filter(|&value| value != Value::MISSING).filter(|&value| {
            transitions.len() < MAX_CONSTANT_TRANSITIONS || transitions.contains_key(&(key, value))
        });
        *transitions.entry((key, constant.unwrap_or(Value::MISSING))).or_insert_with(|| {
            let keys = Keys::of([self.keys.list.borrow().as_slice(), &[key]].concat());
            let mut constants = self.constants.clone();
            constants.extend(constant.map(|value| (self.slot_count(), value.into())));
            let founder = self.parent.map(|_| self.founder.unwrap_or(self));
            if let Some(founder) = founder {
                founder.family_size.update(|size| size.saturating_add(1));
            }
            heap.touch(self);
            heap.allocate(Shape { parent: Some(self), keys, constants, founder, forks, ..Shape::default() })
        })
    }

    /// The shared shape that differs from this one only in letting `slot` vary.
    pub fn loosened(self, heap: &mut Heap, slot: u32) -> Gc<Shape> {
        let mut shape = self;
        while let Some(parent) = shape.parent.filter(|_| shape.slot_count() > slot) {
            shape = parent;
        }
        for next in slot..self.slot_count() {
            shape = shape.successor(heap, self.key_of(next), self.constant(next).filter(|_| next != slot));
        }
        shape
    }

    /// Adds a key to an own shape, in a new last slot.
    pub fn push(self, heap: &mut Heap, key: Gc<Str>) {
        let own = self.own.as_ref().expect("shared shapes never change");
        own.varies.borrow_mut().push(false);
        self.keys.push(key);
        heap.touch(self);
    }

    /// Registers an assumption about a key of an own shape, present or not.
    pub fn watch(self, heap: &mut Heap, key: Option<Gc<Str>>, assumption: Gc<Assumption>) {
        let own = self.own.as_ref().expect("shared shapes need no watching");
        own.watchers.borrow_mut().entry(key).or_default().push(assumption);
        heap.touch(self);
    }
}

impl Heap {
    /// A shared shape without keys, distinct from all others.
    pub fn root_shape(&mut self) -> Gc<Shape> {
        self.allocate(Shape::default())
    }

    /// A shape for one object, with these keys in slot order.
    pub fn own_shape(&mut self, keys: Vec<Gc<Str>>) -> Gc<Shape> {
        let own = Own { varies: vec![false; keys.len()].into(), ..Own::default() };
        self.allocate(Shape { keys: Keys::of(keys), own: Some(Box::new(own)), ..Shape::default() })
    }
}

impl Object for Shape {
    const KIND: Kind = Kind::SHAPE;

    fn trace(this: Gc<Self>, tracer: &mut Tracer) {
        tracer.optional(this.parent);
        this.keys.list.borrow().iter().for_each(|&key| tracer.object(key));
        if let Some(own) = &this.own {
            own.watchers.borrow().keys().for_each(|&key| tracer.optional(key));
        }
        tracer.revisit(this);
    }

    fn clear_weak(this: Gc<Self>, survivors: &Survivors) {
        if !survivors.is_final() {
            return;
        }
        let constants = this.constants.iter().map(|constant| &constant.1);
        constants
            .filter(|value| !survivors.has_value(value.get()))
            .for_each(|value| value.set(Value::MISSING));
        this.latest.update(|latest| latest.filter(|&(_, next)| survivors.has(next)));
        this.transitions
            .borrow_mut()
            .retain(|&(_, value), &mut next| survivors.has(next) && survivors.has_value(value));
        if let Some(own) = &this.own {
            own.watchers.borrow_mut().retain(|_, list| {
                list.retain(|&assumption| survivors.has(assumption) && assumption.holds());
                !list.is_empty()
            });
        }
    }

    fn outside_bytes(&self) -> usize {
        self.slot_count() as usize * 5 * size_of::<usize>()
    }
}
