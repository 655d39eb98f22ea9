//! The collector against plain reachability, on seeded random graphs. With debug assertions, dead
//! objects are poisoned.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::{Collection, Gc, Heap, Kind, Object, Roots, Slice, Survivors, Tracer, Value};
use crate::base::next_random;

type Link = Cell<Option<Gc<Thing>>>;

struct Thing {
    id: usize,
    strong: [Link; 2],
    weak: Link,
    /// The value lives as long as the key.
    ephemeron: Cell<Option<(Gc<Thing>, Gc<Thing>)>>,
    dropped: Rc<RefCell<Vec<usize>>>,
}

impl Drop for Thing {
    fn drop(&mut self) {
        self.dropped.borrow_mut().push(self.id);
    }
}

impl Object for Thing {
    const KIND: Kind = Kind::of_language(0);

    fn trace(this: Gc<Self>, tracer: &mut Tracer) {
        this.strong.iter().for_each(|link| tracer.optional(link.get()));
        if let Some((key, value)) = this.ephemeron.get() {
            tracer.ephemeron(key.into(), Value::from(value));
        }
        tracer.revisit(this);
    }

    fn clear_weak(this: Gc<Self>, survivors: &Survivors) {
        if survivors.is_final() {
            this.weak.set(this.weak.get().filter(|&thing| survivors.has(thing)));
            this.ephemeron.set(this.ephemeron.get().filter(|&(key, _)| survivors.has(key)));
        }
    }
}

/// A thing's links, by their numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Links {
    strong: [Option<usize>; 2],
    weak: Option<usize>,
    ephemeron: Option<(usize, usize)>,
}

#[derive(Default)]
struct World {
    roots: [Option<Gc<Thing>>; 6],
    /// Every thing that no collection has found dead.
    things: BTreeMap<usize, (Gc<Thing>, Links)>,
    /// Found dead, and not yet dropped.
    dying: BTreeSet<usize>,
    finalizable: BTreeSet<usize>,
    dropped: Rc<RefCell<Vec<usize>>>,
}

impl Roots for World {
    fn trace(&mut self, tracer: &mut Tracer) {
        self.roots.iter().for_each(|&root| tracer.optional(root));
    }

    fn clear_weak(&mut self, survivors: &Survivors) {
        let dead = self.things.extract_if(.., |_, (thing, _)| !survivors.has(*thing));
        self.dying.extend(dead.map(|(id, _)| id));
    }
}

impl World {
    fn reachable(&self, also: &BTreeSet<usize>) -> BTreeSet<usize> {
        let mut reached: BTreeSet<_> =
            self.roots.iter().flatten().map(|root| root.id).chain(also.clone()).collect();
        loop {
            let mut next = reached.clone();
            for (_, links) in reached.iter().map(|id| self.things[id]) {
                next.extend(links.strong.into_iter().flatten());
                next.extend(links.ephemeron.filter(|(key, _)| reached.contains(key)).map(|(_, value)| value));
            }
            if next == reached {
                return reached;
            }
            reached = next;
        }
    }

    /// Makes a thing of any size class, or a large one, and links it to things that a guest can reach.
    fn step(&mut self, heap: &mut Heap, id: usize, below: &mut impl FnMut(usize) -> usize) {
        let (strong, weak, ephemeron) = Default::default();
        let thing = Thing { id, strong, weak, ephemeron, dropped: self.dropped.clone() };
        let thing = heap.allocate_with_tail(thing, [0, below(300), below(4000)][below(3)]).unwrap();
        self.things.insert(id, (thing, Links::default()));
        if below(8) == 0 {
            heap.finalize_later(thing);
            self.finalizable.insert(id);
        }
        let known: Vec<_> = self.reachable(&[id].into()).into_iter().map(|id| self.things[&id].0).collect();
        let [owner, first, second] = [(); 3].map(|()| known[below(known.len())]);
        let (links, slot) = (&mut self.things.get_mut(&owner.id).unwrap().1, below(2));
        match below(8) {
            0 => self.roots[below(6)] = Some(thing),
            1 => (links.weak, ()) = (Some(first.id), owner.weak.set(Some(first))),
            2 => (links.ephemeron, ()) = (Some((first.id, id)), owner.ephemeron.set(Some((first, thing)))),
            3 => (links.strong[slot], ()) = (Some(second.id), owner.strong[slot].set(Some(second))),
            _ => (links.strong[slot], ()) = (Some(id), owner.strong[slot].set(Some(thing))),
        }
        heap.touch(owner);
    }

    fn collect(&mut self, heap: &mut Heap, slice: Slice) {
        let reached = self.reachable(&BTreeSet::new());
        let unreached = &self.finalizable - &reached;
        let kept = self.reachable(&unreached);
        let is_first = heap.collection_under_way().is_none();
        let is_exact = heap.collect(slice, self).ended == Some(Collection::Full) && is_first;

        let due: BTreeSet<_> = std::iter::from_fn(|| heap.next_to_finalize())
            .map(|it| it.downcast::<Thing>().unwrap().id)
            .collect();
        self.finalizable.retain(|id| !due.contains(id));
        for id in self.dropped.take() {
            assert!(self.dying.remove(&id), "thing {id} was dropped twice, or alive");
        }
        assert!(self.dying.is_empty() || heap.collection_under_way().is_some());
        let left: BTreeSet<_> = self.things.keys().copied().collect();
        assert!(left.is_superset(&kept) && due.is_subset(&unreached));
        assert!(!is_exact || (&left, &due) == (&kept, &unreached));
        for (&id, (thing, links)) in &mut self.things {
            links.weak = links.weak.filter(|id| left.contains(id));
            links.ephemeron = links.ephemeron.filter(|(key, _)| left.contains(key));
            let found = Links {
                strong: thing.strong.each_ref().map(|link| link.get().map(|it| it.id)),
                weak: thing.weak.get().map(|it| it.id),
                ephemeron: thing.ephemeron.get().map(|(key, value)| (key.id, value.id)),
            };
            assert_eq!((thing.id, found), (id, *links));
        }
    }
}

#[test]
fn a_collection_keeps_what_is_reachable_and_a_full_one_nothing_else() {
    for seed in 0..40 {
        println!("seed {seed}");
        let (mut heap, mut world, mut state) = (Heap::new(), World::default(), seed);
        let mut below = |limit: usize| (next_random(&mut state) % limit as u64) as usize;
        heap.register::<Thing>();
        for id in 0..600 {
            world.step(&mut heap, id, &mut below);
            match below(40) {
                0 => world.collect(&mut heap, Slice::whole(Collection::Full)),
                1..4 => world.collect(&mut heap, Slice::whole(Collection::Young)),
                4..20 if seed % 2 == 1 => {
                    let collection = [Collection::Young, Collection::Full][below(2)];
                    world.collect(&mut heap, Slice { collection, work: 1 + below(40) });
                }
                _ => {}
            }
        }
        drop(heap);
        let left = world.things.len() + world.dying.len();
        assert_eq!(world.dropped.borrow().len(), left, "a heap drops what it has left");
    }
}

#[test]
fn a_string_stays_interned_for_as_long_as_it_lives() {
    struct Kept(Vec<Gc<super::Str>>);
    impl Roots for Kept {
        fn trace(&mut self, tracer: &mut Tracer) {
            self.0.iter().for_each(|&string| tracer.object(string));
        }

        fn clear_weak(&mut self, _: &Survivors) {}
    }
    let (mut heap, mut kept, mut state) = (Heap::new(), Kept(Vec::new()), 1);
    for round in 0..300 {
        kept.0.extend((0..500).map(|_| heap.intern((next_random(&mut state) % 9000).to_string().as_bytes())));
        kept.0.retain(|_| !next_random(&mut state).is_multiple_of(3));
        let collection = if round % 7 == 0 { Collection::Full } else { Collection::Young };
        // In slices, strings are asked for while the dead ones are being swept.
        let slice = if round < 60 { Slice::whole(collection) } else { Slice { collection, work: 1500 } };
        heap.collect(slice, &mut kept);
        assert!(kept.0.iter().all(|&string| heap.intern(string.bytes()) == string));
    }
}

#[test]
fn any_byte_of_a_short_string_spreads_its_hash() {
    let mut heap = Heap::new();
    for length in 1..=20 {
        for place in 0..length {
            let mut bytes = vec![b'x'; length];
            let hashes = (0..=u8::MAX).map(|byte| {
                bytes[place] = byte;
                heap.intern(&bytes).hash_code()
            });
            let (low, high): (BTreeSet<_>, BTreeSet<_>) =
                hashes.map(|hash| (hash & 0xff, hash >> 24)).unzip();
            // Chance would give about 160 of the 256.
            assert!(low.len() > 100 && high.len() > 100, "byte {place} of {length}");
        }
    }
}
