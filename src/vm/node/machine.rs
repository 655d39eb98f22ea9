//! The interface over which a node's meaning is written.

use crate::abi::{After, Count};
use crate::base::{AliasClass, Binary, Compare, Unary};
use crate::heap::{Assumption, Gc, Kind, Object, Ref, Tag, Value};
use crate::vm::{Address, Arm, Field, Function, Helper, Integer, Language, Node, Slot, Target, Vm, Wrapper};

/// A guard failed, so the next link of the chain gets its turn.
#[derive(Clone, Copy, Debug)]
pub struct Miss;

/// How a node, or a part of one, ends.
pub type Step<L, M> = Result<<M as Machine<L>>::Done, Miss>;

/// How a [`SlowPath`] ends.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Slow {
    /// Run the node again.
    Again,
    /// Go on at the next node.
    Next,
    /// Take the node's jump.
    Jump,
    /// Call the value at this stack position with the values up to the stack's top.
    Call(usize, Count, After),
    /// End the function by calling likewise.
    TailCall(usize),
}

/// Plain Rust that runs in the interpreter alone, and may do anything to the top frame.
pub type SlowPath<L> = fn(&mut Vm<L>, &Node<L>) -> Result<Slow, <L as Language>::Error>;

/// No other crate can name this, so none can implement [`Machine`].
pub trait Sealed {}

/// Runs a node at once, or records it for the compiler.
///
/// Values are opaque, so plain Rust control flow can test only node state. Three rules:
/// guards come before a node's first side effect; a call is its last step; and loads, stores
/// and the `as_` conversions are unchecked, so a guard must have established what they assume.
pub trait Machine<L: Language>: Sized + Sealed {
    /// Whether this is the compiler's machine.
    const RECORDS: bool;

    /// A guest value.
    type Value: Copy;
    /// A 64-bit integer.
    type Int: Copy;
    /// A 64-bit float.
    type Float: Copy;
    /// A truth value.
    type Bool: Copy;
    /// A pointer to or into an object.
    type Ptr: Copy;
    /// Proof that the node has said where to go on.
    type Done;

    /// The engine. What a node reads here is a constant to compiled code.
    fn vm(&self) -> &Vm<L>;
    /// The target that the node belongs to.
    fn target(&self) -> Gc<Target<L>>;

    /// Reads a slot.
    fn get(&mut self, slot: Slot) -> Self::Value;
    /// Writes a slot.
    fn set(&mut self, slot: Slot, value: Self::Value);
    /// The running [`Function`].
    fn function(&mut self) -> Self::Ptr;

    /// A constant.
    fn value(&mut self, value: Value) -> Self::Value;
    /// A constant.
    fn int(&mut self, value: i64) -> Self::Int;
    /// A constant.
    fn float(&mut self, value: f64) -> Self::Float;
    /// A constant, which compiled code holds weakly. `None` is the null pointer.
    fn pointer(&mut self, object: Option<Ref>) -> Self::Ptr;
    /// The object, if the compiler knows it for a constant. The interpreter never does.
    fn known<T: Object>(&self, pointer: Self::Ptr) -> Option<Gc<T>>;
    /// The value, if the compiler knows it for a constant. The interpreter never does.
    fn known_value(&self, value: Self::Value) -> Option<Value>;

    /// A value from a tag and a payload.
    fn tagged(&mut self, tag: Tag, payload: Self::Int) -> Self::Value;
    /// A float as a value.
    fn box_float(&mut self, value: Self::Float) -> Self::Value;
    /// A truth value as a value.
    fn box_bool(&mut self, value: Self::Bool) -> Self::Value;
    /// An object as a value.
    fn box_pointer(&mut self, tag: Tag, object: Self::Ptr) -> Self::Value;
    /// The payload as an integer.
    fn as_int(&mut self, value: Self::Value) -> Self::Int;
    /// The payload as a float.
    fn as_float(&mut self, value: Self::Value) -> Self::Float;
    /// The payload as a pointer.
    fn as_pointer(&mut self, value: Self::Value) -> Self::Ptr;
    /// The tag's number.
    fn tag_number(&mut self, value: Self::Value) -> Self::Int;
    /// Whether the value has this tag.
    fn is(&mut self, value: Self::Value, tag: Tag) -> Self::Bool;
    /// Whether both values have the same tag.
    fn same_tag(&mut self, a: Self::Value, b: Self::Value) -> Self::Bool;
    /// Whether the value is neither nil nor false.
    fn is_truthy(&mut self, value: Self::Value) -> Self::Bool;

    /// Integer arithmetic. Guard divisions as [`Binary`] says.
    fn int_op(&mut self, op: Binary, a: Self::Int, b: Self::Int) -> Self::Int;
    /// `Add`, `Sub`, `Mul` or `Div`.
    fn float_op(&mut self, op: Binary, a: Self::Float, b: Self::Float) -> Self::Float;
    /// `Neg`, `Abs`, `Sqrt`, `Floor` or `Ceil`.
    fn float_unary(&mut self, op: Unary, a: Self::Float) -> Self::Float;
    /// The nearest float.
    fn int_to_float(&mut self, a: Self::Int) -> Self::Float;
    /// Truncates and saturates; NaN gives 0.
    fn float_to_int(&mut self, a: Self::Float) -> Self::Int;
    /// Compares integers.
    fn int_test(&mut self, op: Compare, a: Self::Int, b: Self::Int) -> Self::Bool;
    /// Compares floats.
    fn float_test(&mut self, op: Compare, a: Self::Float, b: Self::Float) -> Self::Bool;
    /// Compares pointers.
    fn same(&mut self, a: Self::Ptr, b: Self::Ptr) -> Self::Bool;
    /// Negation.
    fn not(&mut self, a: Self::Bool) -> Self::Bool;
    /// Conjunction, without a branch.
    fn and(&mut self, a: Self::Bool, b: Self::Bool) -> Self::Bool;
    /// Disjunction, without a branch.
    fn or(&mut self, a: Self::Bool, b: Self::Bool) -> Self::Bool;
    /// Chooses without a branch.
    fn select_int(&mut self, condition: Self::Bool, yes: Self::Int, no: Self::Int) -> Self::Int;
    /// Chooses without a branch.
    fn select_float(&mut self, condition: Self::Bool, yes: Self::Float, no: Self::Float) -> Self::Float;

    /// Reads an integer.
    fn load_int<T: Integer>(&mut self, from: Self::Ptr, field: Field<T>) -> Self::Int;
    /// Reads a pointer.
    fn load_pointer(&mut self, from: Self::Ptr, field: Field<Address>) -> Self::Ptr;
    /// Reads a value.
    fn load(&mut self, from: Self::Ptr, field: Field<Value>) -> Self::Value;
    /// Writes an integer's low bits.
    fn store_int<T: Integer>(&mut self, to: Self::Ptr, field: Field<T>, value: Self::Int);
    /// Writes a pointer, without a barrier.
    fn store_pointer(&mut self, to: Self::Ptr, field: Field<Address>, value: Self::Ptr);
    /// Writes a value, without a barrier.
    fn store(&mut self, to: Self::Ptr, field: Field<Value>, value: Self::Value);
    /// Tells the collector that `value` was stored in `object`, or in a buffer that it owns.
    fn barrier(&mut self, object: Self::Ptr, value: Self::Value);
    /// As [`Machine::barrier`], for one of what may be very many items. The others are then not traced again.
    fn item_barrier(&mut self, object: Self::Ptr, value: Self::Value);
    /// A pointer `bytes` further on.
    fn offset(&mut self, from: Self::Ptr, bytes: Self::Int) -> Self::Ptr;
    /// A small object of `bytes` bytes, header included, of a type that needs no dropping.
    /// The node must initialize its fields and the header's count.
    fn allocate(&mut self, kind: Kind, bytes: usize) -> Self::Ptr;
    /// Calls a helper.
    fn helper<const N: usize>(&mut self, helper: &Helper<L, N>, arguments: [Self::Value; N]) -> Self::Value;

    /// Misses unless the condition holds.
    fn guard(&mut self, condition: Self::Bool) -> Result<(), Miss>;
    /// Misses unless the value has the tag. The result is the value, with its tag now known.
    fn expect(&mut self, value: Self::Value, tag: Tag) -> Result<Self::Value, Miss>;
    /// Misses if the assumption is broken. Compiled code depends on it instead of checking.
    fn assume(&mut self, assumption: Gc<Assumption>) -> Result<(), Miss>;
    /// See [`attempt!`](crate::attempt).
    fn attempt(&mut self, body: impl FnOnce(&mut Self) -> Step<L, Self>) -> Step<L, Self>;
    /// See [`attempt!`](crate::attempt).
    fn specialization(
        &mut self,
        node: &Node<L>,
        arm: Arm,
        body: impl FnOnce(&mut Self) -> Step<L, Self>,
    ) -> Step<L, Self>;
    /// Runs `body` with the condition's truth. Compiled code has both cases.
    fn fork(
        &mut self,
        condition: Self::Bool,
        body: impl FnMut(&mut Self, bool) -> Step<L, Self>,
    ) -> Step<L, Self>;
    /// Like [`Machine::fork`], but a case that the node has never met compiles to an exit.
    /// A node has one such profile.
    fn branch(
        &mut self,
        node: &Node<L>,
        condition: Self::Bool,
        body: impl FnMut(&mut Self, bool) -> Step<L, Self>,
    ) -> Step<L, Self>;
    /// Keeps `body` out of the interpreter's loop, which is faster for being small.
    fn out_of_line(&mut self, body: impl FnOnce(&mut Self) -> Step<L, Self>) -> Step<L, Self>;

    /// Goes on at the next node.
    fn next(&mut self) -> Step<L, Self>;
    /// Goes on at the node's jump destination.
    fn jump(&mut self, node: &Node<L>) -> Step<L, Self>;
    /// Goes on at the loop's header, counting an iteration and polling.
    fn loop_back(&mut self, node: &Node<L>) -> Step<L, Self>;
    /// Calls the [`Function`] in a slot with the arguments after it. The results replace it,
    /// and all later slots die.
    fn call(
        &mut self,
        node: &Node<L>,
        function: Slot,
        arguments: Count,
        results: Count,
        after: After,
    ) -> Step<L, Self>;
    /// Like [`Machine::call`], for a slot that holds the wrapper's function, followed by the values that
    /// it keeps, a [`Function`] and that one's arguments. The node profiles and inlines the inner
    /// callee. With [`After::Return`] this is a tail call.
    fn call_through(
        &mut self,
        node: &Node<L>,
        wrapper: Wrapper<L>,
        function: Slot,
        arguments: usize,
        results: Count,
        after: After,
    ) -> Step<L, Self>;
    /// Ends the function by calling the [`Function`] in a slot.
    fn tail_call(&mut self, node: &Node<L>, function: Slot, arguments: Count) -> Step<L, Self>;
    /// Ends the function with the results from a slot up.
    fn finish(&mut self, node: &Node<L>, first: Slot, results: Count) -> Step<L, Self>;
    /// Copies the function's further arguments to a slot and up, and goes on at the next node.
    fn varargs(&mut self, node: &Node<L>, first: Slot, count: Count) -> Step<L, Self>;
    /// How many further arguments the function has.
    fn vararg_count(&mut self) -> Self::Int;
    /// One of them, counted from 0. A guard must have shown that it exists.
    fn vararg(&mut self, index: Self::Int) -> Self::Value;
    /// Runs a slow path. Compiled code leaves for it, and stays valid.
    fn interpret(&mut self, node: &Node<L>, slow: SlowPath<L>) -> Step<L, Self>;
    /// Runs a slow path that changes the node's state. Compiled code leaves for it, and is invalidated.
    fn respecialize(&mut self, node: &Node<L>, slow: SlowPath<L>) -> Step<L, Self>;

    /// How many values a count stands for, from a slot up. For an open count this may be `None`,
    /// once the node has met various numbers; until then the compiler speculates.
    /// Otherwise the node may use the values as slots, and one more above them.
    fn resolve(&mut self, node: &Node<L>, first: Slot, count: Count) -> Option<usize>;
    /// For an open count that did not resolve: puts a value in a slot, and moves those from there up by one.
    /// The node's next step must be to call that value. The interpreter misses if its stack is full.
    fn insert_before_open(&mut self, slot: Slot, value: Self::Value) -> Result<(), Miss>;
    /// Puts the values from a slot up where a helper can read them with [`Vm::span`]. Gives their
    /// stack position and their number.
    fn spill(&mut self, first: Slot, count: Count) -> (Self::Int, Self::Int);
    /// Says that the open values end before this slot.
    fn leave_open(&mut self, end: Slot);

    /// An object as a constant.
    #[inline(always)]
    fn object(&mut self, object: impl Into<Ref>) -> Self::Ptr {
        self.pointer(Some(object.into()))
    }

    /// An integer as a value.
    #[inline(always)]
    fn box_int(&mut self, value: Self::Int) -> Self::Value {
        self.tagged(Tag::INT, value)
    }

    /// Misses unless the value is an integer.
    #[inline(always)]
    fn expect_int(&mut self, value: Self::Value) -> Result<Self::Int, Miss> {
        let value = self.expect(value, Tag::INT)?;
        Ok(self.as_int(value))
    }

    /// Misses unless the value is a float.
    #[inline(always)]
    fn expect_float(&mut self, value: Self::Value) -> Result<Self::Float, Miss> {
        let value = self.expect(value, Tag::FLOAT)?;
        Ok(self.as_float(value))
    }

    /// Misses unless the value has this tag, [`Tag::INT`] or [`Tag::FLOAT`]. Gives it as a float.
    #[inline(always)]
    fn expect_number(&mut self, value: Self::Value, tag: Tag) -> Result<Self::Float, Miss> {
        if tag == Tag::FLOAT {
            return self.expect_float(value);
        }
        let int = self.expect_int(value)?;
        Ok(self.int_to_float(int))
    }

    /// Misses unless the value has this reference tag.
    #[inline(always)]
    fn expect_pointer(&mut self, value: Self::Value, tag: Tag) -> Result<Self::Ptr, Miss> {
        let value = self.expect(value, tag)?;
        Ok(self.as_pointer(value))
    }

    /// Misses unless the pointer is this object.
    #[inline(always)]
    fn expect_object(&mut self, pointer: Self::Ptr, object: impl Into<Ref>) -> Result<(), Miss> {
        let object = self.object(object);
        let same = self.same(pointer, object);
        self.guard(same)
    }

    /// Misses if the value has the tag.
    #[inline(always)]
    fn reject(&mut self, value: Self::Value, tag: Tag) -> Result<Self::Value, Miss> {
        let has_tag = self.is(value, tag);
        let lacks_tag = self.not(has_tag);
        self.guard(lacks_tag).map(|()| value)
    }

    /// Misses unless two integers compare so.
    #[inline(always)]
    fn require(&mut self, op: Compare, a: Self::Int, b: Self::Int) -> Result<(), Miss> {
        let holds = self.int_test(op, a, b);
        self.guard(holds)
    }

    /// Integer arithmetic with a constant.
    #[inline(always)]
    fn int_op_by(&mut self, op: Binary, a: Self::Int, b: i64) -> Self::Int {
        let b = self.int(b);
        self.int_op(op, a, b)
    }

    /// `Add`, `Sub`, `Mul`, `Div` or `Rem`. It misses where the result would overflow or the divisor is 0,
    /// and also for the divisor -1 and for products from 2^62 up.
    #[inline(always)]
    fn checked_int_op(&mut self, op: Binary, a: Self::Int, b: Self::Int) -> Result<Self::Int, Miss> {
        match op {
            Binary::Add | Binary::Sub => {
                let (result, zero) = (self.int_op(op, a, b), self.int(0));
                // A sum overflows if it differs in sign from both of its terms.
                let (sum, terms) = if op == Binary::Add { (result, [a, b]) } else { (a, [result, b]) };
                let signs =
                    (self.int_op(Binary::Xor, sum, terms[0]), self.int_op(Binary::Xor, sum, terms[1]));
                let both = self.int_op(Binary::And, signs.0, signs.1);
                return self.require(Compare::Le, zero, both).map(|()| result);
            }
            Binary::Mul => {
                let (a, b, limit) =
                    (self.int_to_float(a), self.int_to_float(b), self.float((1_u64 << 62) as f64));
                let product = self.float_op(op, a, b);
                let magnitude = self.float_unary(Unary::Abs, product);
                let fits = self.float_test(Compare::Lt, magnitude, limit);
                self.guard(fits)?;
            }
            _ => {
                let (one, successor) = (self.int(1), self.int_op_by(Binary::Add, b, 1));
                self.require(Compare::Below, one, successor)?;
            }
        }
        Ok(self.int_op(op, a, b))
    }

    /// A node's last link. Getting here invalidates compiled code, unless the node has [`Arm::SLOW`]: the slow
    /// path enables that for a case that the node cannot learn.
    #[inline(always)]
    fn slowly(&mut self, node: &Node<L>, slow: SlowPath<L>) -> Step<L, Self> {
        if Self::RECORDS && !node.has(Arm::SLOW) {
            self.respecialize(node, slow)
        } else {
            self.interpret(node, slow)
        }
    }

    /// Calls a helper, and misses if it refuses.
    #[inline(always)]
    fn try_helper<const N: usize>(
        &mut self,
        helper: &Helper<L, N>,
        arguments: [Self::Value; N],
    ) -> Result<Self::Value, Miss> {
        let result = self.helper(helper, arguments);
        self.reject(result, Tag::MISSING)
    }

    /// Writes a slot and goes on at the next node.
    #[inline(always)]
    fn produce(&mut self, slot: Slot, value: Self::Value) -> Step<L, Self> {
        self.set(slot, value);
        self.next()
    }

    /// Produces an integer.
    #[inline(always)]
    fn produce_int(&mut self, slot: Slot, value: Self::Int) -> Step<L, Self> {
        let value = self.box_int(value);
        self.produce(slot, value)
    }

    /// Produces a float.
    #[inline(always)]
    fn produce_float(&mut self, slot: Slot, value: Self::Float) -> Step<L, Self> {
        let value = self.box_float(value);
        self.produce(slot, value)
    }

    /// Produces a truth value.
    #[inline(always)]
    fn produce_bool(&mut self, slot: Slot, value: Self::Bool) -> Step<L, Self> {
        let value = self.box_bool(value);
        self.produce(slot, value)
    }

    /// A new [`ValueArray`](crate::heap::ValueArray) of the values in these slots. It misses for more than 100.
    #[inline(always)]
    fn new_array(&mut self, first: Slot, count: usize) -> Result<Self::Ptr, Miss> {
        if count > 100 {
            return Err(Miss);
        }
        let end = Field::ITEM.plus(count as i32 * Value::SIZE).offset;
        let (array, length) = (self.allocate(Kind::VALUE_ARRAY, end as usize), self.int(count as i64));
        self.store_int(array, Field::count(AliasClass::IMMUTABLE), length);
        for index in 0..count {
            let (position, value) = (self.int(index as i64), self.get(first + index));
            let item = self.array_item(array, position);
            self.store(item, Field::ITEM, value);
        }
        Ok(array)
    }

    /// A pointer whose [`Field::ITEM`] is the value at an index that a [`ValueArray`](crate::heap::ValueArray) has.
    #[inline(always)]
    fn array_item(&mut self, array: Self::Ptr, index: Self::Int) -> Self::Ptr {
        let bytes = self.int_op_by(Binary::ShiftLeft, index, Value::SIZE.ilog2().into());
        self.offset(array, bytes)
    }

    /// Jumps if the condition's truth equals `when`, and else goes on at the next node. Profiled.
    #[inline(always)]
    fn jump_if(&mut self, node: &Node<L>, condition: Self::Bool, when: bool) -> Step<L, Self> {
        self.branch(
            node,
            condition,
            #[inline(always)]
            |m, truth| if truth == when { m.jump(node) } else { m.next() },
        )
    }

    /// A new [`Function`] with room for `captures` values, which the node must store at
    /// [`Function::capture_field`]. The target must [have many closures](Target::has_many_closures).
    #[inline(always)]
    fn new_function(&mut self, target: Gc<Target<L>>, captures: usize) -> Self::Ptr {
        let function = self.allocate(Kind::FUNCTION, Function::<L>::capture_field(captures).offset as usize);
        let (count, target) = (self.int(captures as i64), self.object(target));
        self.store_int(function, Field::count(AliasClass::IMMUTABLE), count);
        self.store_pointer(function, Function::<L>::TARGET, target);
        function
    }
}
