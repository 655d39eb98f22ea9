//! A game's loop. Rust owns the world, and lends it to a script for each frame.
//!
//! cargo run -p trufa --example game

use trufa::{Error, Function, Lua, Members, Result, UserData};

const SCRIPT: &str = "
local gravity = vector(0, -9.8)
return function(world, seconds)
  for index = 1, #world do
    local position, velocity = world:ball(index)
    velocity = velocity + gravity * seconds
    position = position + velocity * seconds
    if position.y < 0 then
      position.y, velocity.y = 0, -0.9 * velocity.y
      world.bounces = world.bounces + 1
    end
    world:move(index, position, velocity)
  end
end";

#[derive(Clone, Copy)]
struct Vector(f64, f64);

impl UserData for Vector {
    fn register(members: &mut Members<Self>) {
        members.add_field_getter("x", |_, this| Ok(this.0));
        members.add_field_getter("y", |_, this| Ok(this.1));
        members.add_field_setter("y", |_, this, y| {
            this.1 = y;
            Ok(())
        });
        members.add_meta_method("__add", |_, this, other: Vector| {
            Ok(Vector(this.0 + other.0, this.1 + other.1))
        });
        members.add_meta_method("__mul", |_, this, factor: f64| Ok(Vector(this.0 * factor, this.1 * factor)));
    }
}

struct World {
    /// Positions and velocities.
    balls: Vec<(Vector, Vector)>,
    bounces: u32,
}

impl World {
    fn ball(&mut self, index: usize) -> Result<&mut (Vector, Vector)> {
        self.balls
            .get_mut(index.wrapping_sub(1))
            .ok_or_else(|| Error::runtime(format!("there is no ball {index}")))
    }
}

impl UserData for World {
    fn register(members: &mut Members<Self>) {
        members.add_meta_method("__len", |_, this, ()| Ok(this.balls.len()));
        members.add_method_mut("ball", |_, this, index| this.ball(index).copied());
        members.add_method_mut("move", |_, this, (index, position, velocity)| {
            this.ball(index).map(|ball| *ball = (position, velocity))
        });
        members.add_field_getter("bounces", |_, this| Ok(this.bounces));
        members.add_field_setter("bounces", |_, this, bounces| {
            this.bounces = bounces;
            Ok(())
        });
    }
}

fn main() -> Result<()> {
    let lua = Lua::new();
    lua.globals().set("vector", lua.create_function(|_, (x, y)| Ok(Vector(x, y)))?)?;
    let update: Function = lua.load(SCRIPT).set_name("balls.lua").call(())?;

    let balls = (1..=100).map(|height| (Vector(0.0, height.into()), Vector(1.0, 0.0))).collect();
    let mut world = World { balls, bounces: 0 };
    for frame in 1..=600 {
        lua.scope(|scope| update.call::<()>((scope.create_userdata_ref_mut(&mut world)?, 1.0 / 60.0)))?;
        if frame % 120 == 0 {
            println!("after {} s: {} bounces", frame / 60, world.bounces);
        }
    }
    Ok(())
}
