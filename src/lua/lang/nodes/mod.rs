//! Lua's nodes. Each one's meaning is written once, over `Machine`: specializations first and the
//! generic case last.

mod arithmetic;
mod build;
pub mod cache;
mod calls;
mod comparison;
mod concat;
mod constructor;
mod data;
mod field_get;
mod field_set;
mod fuel;
pub mod index;
pub mod intrinsics;
mod lookup;
mod loops;
mod metamethod;
mod misses;
mod numbers;
mod packed;
mod stepping;
mod varargs;
mod variables;

pub use build::build;
pub use cache::Entry;
pub use constructor::Review;
pub use lookup::Watch;
pub use misses::explain_miss;
pub use stepping::stepping;
pub use varargs::unpacker;

use arithmetic::Form::{self, *};
use arithmetic::{FLOAT, FLOAT_INT, INT, INT_FLOAT};
use metamethod::{jump_on_result, store_result};

use super::Lua;
use crate::builder::basic;
use crate::lua::syntax::Arithmetic::{self, *};
use crate::vm::{Arm, Machine};

pub type Step<M> = crate::vm::Step<Lua, M>;

const NUMBERS: [Arm; 6] = [INT, FLOAT, INT_FLOAT, FLOAT_INT, arithmetic::VARIABLE, comparison::OTHER];
const CALLS: [Arm; 11] = [
    calls::FUNCTION,
    calls::OBJECT,
    intrinsics::INT,
    intrinsics::FLOAT,
    intrinsics::COMMON,
    intrinsics::OTHER,
    intrinsics::ANY_COUNT,
    intrinsics::COUNTS[0],
    intrinsics::COUNTS[1],
    intrinsics::COUNTS[2],
    intrinsics::COUNTS[3],
];
const READS: [Arm; 8] = {
    let [ints, floats, booleans] = packed::ITEMS;
    [index::ARRAY, ints, floats, booleans, index::FLOAT_KEY, index::HOLE, index::HASH, index::HANDLER]
};
const WRITES: [Arm; 11] = {
    let [ints, floats, booleans] = packed::ITEMS;
    let [int, float, boolean] = packed::APPENDS;
    [
        index::ARRAY,
        index::APPEND,
        ints,
        floats,
        booleans,
        int,
        float,
        boolean,
        index::FLOAT_KEY,
        index::HASH,
        index::HANDLER,
    ]
};
const LENGTHS: [Arm; 5] = [index::ARRAY, index::STRING, packed::LENGTH, numbers::LENGTH, index::HASH];
const EQUALS: [Arm; 6] =
    [INT, FLOAT, comparison::STRING, comparison::IDENTITY, comparison::TABLES, comparison::OTHER];
const ITERATORS: [Arm; 10] = {
    let [ints, floats, booleans] = packed::ITEMS;
    [
        loops::IPAIRS,
        loops::ARRAY,
        ints,
        floats,
        booleans,
        loops::NEXT,
        loops::CALL,
        loops::INHERITED,
        loops::LIBRARY,
        loops::OBJECT,
    ]
};
const CACHED: [Arm; 1] = [index::HANDLER];

macro_rules! lua_nodes {
    (
        arithmetic { $($operator:ident $class:literal $($op:ident $form:ident)*;)* }
        order { $($less:ident $or_equal:literal $less_form:ident;)* }
        $($others:tt)*
    ) => {
        crate::nodes! {
            pub enum Op for Lua {
                // The first opcode also tests for the end of the interpreter's loop, so it is a rare one.
                MarkClose "MarkClose" [calls::NOTHING, calls::OBJECT] => calls::mark_close;
                $($($op $class NUMBERS => arithmetic::binary(($operator, $form)), then store_result;)*)*
                $($less "Less" NUMBERS => comparison::less(($or_equal, $less_form)), then jump_on_result;)*
                $($others)*
            }
        }

        fn arithmetic_op(operator: Arithmetic, form: Form) -> Op {
            match (operator, form) {
                $($(($operator, $form) => Op::$op,)*)*
                _ => unreachable!("bitwise operators have no float constants"),
            }
        }

        fn less_op(or_equal: bool, form: Form) -> Op {
            match (or_equal, form) { $(($or_equal, $less_form) => Op::$less,)* }
        }
    };
}

lua_nodes! {
    arithmetic {
        Add "Add" Add Slots AddI SlotInt AddF SlotFloat IAdd IntSlot FAdd FloatSlot;
        Sub "Sub" Sub Slots SubI SlotInt SubF SlotFloat ISub IntSlot FSub FloatSlot;
        Mul "Mul" Mul Slots MulI SlotInt MulF SlotFloat IMul IntSlot FMul FloatSlot;
        Mod "Mod" Mod Slots ModI SlotInt ModF SlotFloat IMod IntSlot FMod FloatSlot;
        Pow "Pow" Pow Slots PowI SlotInt PowF SlotFloat IPow IntSlot FPow FloatSlot;
        Div "Div" Div Slots DivI SlotInt DivF SlotFloat IDiv IntSlot FDiv FloatSlot;
        FloorDiv "FloorDiv" Quot Slots QuotI SlotInt QuotF SlotFloat IQuot IntSlot FQuot FloatSlot;
        And "And" And Slots AndI SlotInt IAnd IntSlot;
        Or "Or" Or Slots OrI SlotInt IOr IntSlot;
        Xor "Xor" Xor Slots XorI SlotInt IXor IntSlot;
        ShiftLeft "ShiftLeft" Shl Slots ShlI SlotInt IShl IntSlot;
        ShiftRight "ShiftRight" Shr Slots ShrI SlotInt IShr IntSlot;
    }
    order {
        Lt false Slots; LtI false SlotInt; LtF false SlotFloat; ILt false IntSlot; FLt false FloatSlot;
        Le true Slots; LeI true SlotInt; LeF true SlotFloat; ILe true IntSlot; FLe true FloatSlot;
    }

    Move "Move" [] => basic::copy;
    Load "Constant" [] => basic::constant;
    LoadNils "Nils" [] => variables::nils;
    LoadData "Data" [] => data::load;
    NewCell "NewCell" [] => variables::new_cell;
    GetCell "GetCell" [] => variables::get_cell;
    SetCell "SetCell" [] => variables::set_cell;
    GetUpvalue "GetUpvalue" [] => variables::get_upvalue;
    SetUpvalue "SetUpvalue" [] => variables::set_upvalue;
    Closure "Closure" [] => variables::closure;

    GetUpvalueField "GetGlobal" CACHED => field_get::of_upvalue, then store_result;
    GetField "GetField" CACHED => field_get::of_slot, then store_result;
    Method "Method" CACHED => field_get::method, then store_result;
    SetUpvalueField "SetGlobal" CACHED => field_set::of_upvalue;
    SetField "SetField" CACHED => field_set::of_slot;
    GetIndex "GetIndex" READS => index::get(index::Key::Slot), then store_result;
    GetItem "GetIndex" READS => index::get(index::Key::Constant), then store_result;
    SetIndex "SetIndex" WRITES => index::set(index::Key::Slot);
    SetItem "SetIndex" WRITES => index::set(index::Key::Constant);
    NewTable "NewTable" CACHED => constructor::new_table;
    InitField "InitField" [] => constructor::init_field;
    InitItems "InitItems" [constructor::INLINE, constructor::BULK] => constructor::init_items;

    Negate "Negate" NUMBERS => arithmetic::negate, then store_result;
    BitNot "BitNot" NUMBERS => arithmetic::bit_not, then store_result;
    Not "Not" [] => comparison::not;
    Length "Length" LENGTHS => index::length, then store_result;
    Concat "Concat" [concat::TEXT] => concat::concat, then concat::resume;

    Jump "Jump" _ => basic::jump;
    Test "Test" [] => comparison::test;
    Equal "Equal" EQUALS => comparison::equal, then jump_on_result;
    EqualTag "Equal" [] => comparison::equal_tag;
    EqualString "Equal" [] => comparison::equal_string;
    EqualNumber "Equal" [INT, FLOAT, comparison::IDENTITY, comparison::OTHER] => comparison::equal_number;

    Burn "Burn" _ => fuel::burn;
    LoopBack "Loop" [] => basic::loop_back;
    ForPrepare "ForPrepare" [loops::UP, loops::DOWN, loops::STEPPED, FLOAT] => loops::prepare;
    ForLoop "For" [INT, FLOAT] => loops::numeric_step;
    IteratorCall "Iterate" ITERATORS => loops::call_iterator;
    IteratorLoop "ForIn" [] => loops::generic_step;

    Call "Call" CALLS => calls::call;
    TailCall "TailCall" CALLS => calls::tail_call;
    Return "Return" [] => calls::finish;
    Varargs "Varargs" [] => varargs::all;
    GetVararg "GetVararg" [varargs::ITEM, varargs::COUNT] => varargs::get;
    UnpackVarargs "Varargs" [] => varargs::unpack;
    CheckUndefined "CheckUndefined" [] => variables::check_undefined;
    Close "Close" [calls::NOTHING, calls::OBJECT] => calls::close;
}

/// Lua's state, whose objects are constants to compiled code.
#[inline(always)]
pub fn lua<M: Machine<Lua>>(m: &M) -> &Lua {
    &m.vm().language
}
